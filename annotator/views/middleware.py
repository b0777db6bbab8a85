from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from annotator import audit
from annotator.actions.annotating import InvalidMarkup
from annotator.corpus.errors import InputError
from annotator.views.errors import error_page
from annotator.views.forms import referring_page

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


def _name(request: HttpRequest) -> str:
    return request.user.get_username()


class CompressStatic(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_code = request.path.startswith(settings.STATIC_URL) and request.path.endswith((".js", ".css"))
        return super().process_response(request, response) if is_code else response


class PageMiddleware:
    """What all pages share: the content security policy, the upload limit, and what becomes of bad input."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdigit() and int(length) > settings.MAX_UPLOAD_BYTES:
            response = error_page(
                request, 413, "Too large", f"An upload may have {settings.MAX_UPLOAD_BYTES // 2**20} MB at most."
            )
        else:
            with audit.acting(audit.API if request.path.startswith("/api/") else audit.PAGE, lambda: _name(request)):
                response = self.get_response(request)
        if "HX-Request" in request.headers and urlsplit(response.get("Location", "")).path == reverse("sign-in"):
            # htmx must send the whole window to sign in, and then back to the page, not to the URL that it was posting
            # to.
            page = urlsplit(request.headers.get("HX-Current-URL", "/"))._replace(scheme="", netloc="").geturl()
            response = HttpResponseClientRedirect(redirect_to_login(page).url)
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, InputError | InvalidMarkup):
            return None
        if request.method == "POST" and (came_from := referring_page(request)):
            messages.error(request, str(error))
            return redirect(came_from)
        return error_page(request, 400, "That can't be done", str(error))
