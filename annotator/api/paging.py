from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response


class _Paging(PageNumberPagination):
    page_size, page_size_query_param, max_page_size = 100, "page_size", 1000


def page_of(rows: QuerySet[Any], request: Request, serializer: type[serializers.Serializer]) -> Response:
    paging = _Paging()
    return paging.get_paginated_response(serializer(paging.paginate_queryset(rows, request), many=True).data)


def paged(serializer: type[serializers.Serializer], *filters: OpenApiParameter) -> Callable[[Any], Any]:
    """Describes a GET that answers with `page_of`."""
    name = serializer.__name__.removesuffix("Serializer")
    neighbours = {side: serializers.URLField(allow_null=True) for side in ("next", "previous")}
    page = inline_serializer(
        f"{name}Page", {"count": serializers.IntegerField(), **neighbours, "results": serializer(many=True)}
    )
    parameters = [OpenApiParameter("page", int), OpenApiParameter("page_size", int), *filters]
    return extend_schema(methods=["GET"], operation_id=f"list{name}", responses=page, parameters=parameters)
