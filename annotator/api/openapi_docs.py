"""The OpenAPI schema, and the page that shows it."""

from functools import cache
from importlib.metadata import version
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request


@cache
def _rendered(renderer: type) -> bytes:
    """Cached, since anyone may ask for the schema and it takes most of a second to generate."""
    return renderer().render(SchemaGenerator().get_schema(public=True), renderer_context={})


class Schema(SpectacularAPIView):
    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **options: Any) -> HttpResponse:
        renderer: Any = type(request.accepted_renderer)
        return HttpResponse(_rendered(renderer), renderer.media_type)


@require_safe
@ensure_csrf_cookie
def docs(request: HttpRequest) -> HttpResponse:
    # Browsers keep static files for a year, and the hash in their prefix covers only our own.
    return render(request, "api/docs.html", {"swagger_version": version("drf-spectacular-sidecar")})
