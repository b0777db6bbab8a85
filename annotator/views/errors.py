from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from annotator.access import NotAdministrator


def error_page(request: HttpRequest, status: int, title: str, advice: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{title}. {advice}"}, status=status)
    return render(request, "error.html", {"title": title, "advice": advice}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "It had too many files or fields (put many files in one zip), or came by a host name that is not allowed."
    return error_page(request, 400, "This request can't be read", advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    remedy = "" if isinstance(exception, NotAdministrator) else " A lead can change your role."
    return error_page(request, 403, "This isn't open to you", f"{exception}{remedy}")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(
        request, 404, "There is nothing here", "The address is wrong, or is in a project that you aren't in."
    )


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(
        request, 403, "This form has gone stale", "Nothing was changed. Go back, reload the page and try again."
    )
