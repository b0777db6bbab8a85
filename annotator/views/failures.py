"""What a request gets when the fault is the server's. Nothing here may need the database."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from annotator.jobs.runner import DATABASE_TROUBLE


def server_error(request: HttpRequest) -> HttpResponse:
    status = 503 if isinstance(sys.exception(), DATABASE_TROUBLE) else 500
    headers = {"Retry-After": "2"} if status == 503 else {}
    if not request.path.startswith("/api/"):
        return HttpResponse(render_to_string(f"{status}.html"), status=status, headers=headers)
    detail = "The database can't be reached just now." if status == 503 else "The server's log says what went wrong."
    return JsonResponse({"detail": detail}, status=status, headers=headers)
