"""The OpenAPI schema, and the page that shows it."""

from functools import cache
from importlib.metadata import version
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularAPIView


@cache
def _whole_schema() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


class _Once(SchemaGenerator):
    """Anyone may ask for the schema, and it is slow to work out."""

    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        return _whole_schema()


class Schema(SpectacularAPIView):
    """This API's OpenAPI schema. It is YAML, or JSON for `Accept: application/json`."""

    generator_class = _Once


@require_safe
@ensure_csrf_cookie
def docs(request: HttpRequest) -> HttpResponse:
    # Browsers keep static files for a year, and the hash in their prefix covers only our own.
    return render(request, "api/docs.html", {"swagger_version": version("drf-spectacular-sidecar")})
