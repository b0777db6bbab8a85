from typing import Any, TypeVar

from django.db.models import QuerySet

Row = TypeVar("Row")


def get_or_none(unique: QuerySet[Any, Row]) -> Row | None:
    """The row of a queryset that has one at most. Unlike `first`, it adds no ordering, which is slow to build."""
    return next(iter(unique), None)
