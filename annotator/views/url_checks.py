from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from annotator.views.errors import error_page


def refuse_nul(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. No name or text has a NUL character, and PostgreSQL's driver raises when asked to look for one."""

    def respond(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return error_page(request, 400, "This address can't be read", "It has a NUL character, %00.")
        return get_response(request)

    return respond
