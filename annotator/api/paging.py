from collections.abc import Callable, Mapping
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.api.serializers import validated


class _Paging(PageNumberPagination):
    page_size, page_size_query_param, max_page_size = 100, "page_size", 1000


def paginate(
    rows: QuerySet[Any, Any],
    request: Request,
    serializer: type[serializers.Serializer],
    complete: Callable[[list[Any]], list[Any]] = list,
) -> Response:
    """`complete` adds details to the rows of this page that would be too slow to compute for all rows."""
    paging = _Paging()
    shown = complete(paging.paginate_queryset(rows, request) or [])
    return paging.get_paginated_response(serializer(shown, many=True, context={"request": request}).data)


def query_filters(request: Request, serializer: type[serializers.Serializer]) -> dict[str, Any]:
    # Pass a plain dict: in a QueryDict, DRF reads a missing boolean as False.
    return validated(serializer, request.query_params.dict())


def paginated(
    serializer: type[serializers.Serializer],
    *filters: OpenApiParameter | type[serializers.Serializer],
    refusals: Mapping[int, Any] = {},
) -> Callable[[Any], Any]:
    """Adds the OpenAPI description of a paginated GET."""
    name = serializer.__name__.removesuffix("Serializer")
    neighbours = {side: serializers.URLField(allow_null=True) for side in ("next", "previous")}
    page = inline_serializer(
        f"{name}Page", {"count": serializers.IntegerField(), **neighbours, "results": serializer(many=True)}
    )
    size = f"{_Paging.page_size} by default, and {_Paging.max_page_size} at most."
    parameters = [
        OpenApiParameter("page", {"type": "integer", "minimum": 1}),
        OpenApiParameter("page_size", {"type": "integer", "minimum": 1}, description=size),
        *filters,
    ]
    return extend_schema(
        methods=["GET"], operation_id=f"list{name}", responses={200: page, **refusals}, parameters=parameters
    )
