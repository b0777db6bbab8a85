"""The responses for server errors. Nothing here may use the database, which could be the cause."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from annotator import disk
from annotator.jobs.runner import TRANSIENT_DB_ERRORS


def server_error(request: HttpRequest) -> HttpResponse:
    headers = {}
    if disk.is_full_error(sys.exception()):
        status, detail = 507, disk.FULL
    elif isinstance(sys.exception(), TRANSIENT_DB_ERRORS):
        status, detail, headers = 503, "The database can't be reached just now.", {"Retry-After": "2"}
    else:
        status, detail = 500, "The server's log says what went wrong."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(render_to_string(f"{status}.html", {"detail": detail}), status=status, headers=headers)
