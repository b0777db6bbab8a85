"""Querysets whose SQL is built once. They serve “submit and next” alone, where building SQL takes most of the time.

Each `build` function is called once, with placeholders for its integer arguments.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Expression, IntegerField, Model, QuerySet

M = TypeVar("M", bound=Model)


class _Placeholder(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(output_field=IntegerField())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


@cache
def _compile(build: Callable[..., QuerySet[Any, Any]], arity: int) -> tuple[Any, str, Sequence[Any]]:
    queryset = build(*map(_Placeholder, range(arity)))
    return queryset.model, *queryset.query.sql_with_params()


def _bound(parameters: Sequence[Any], values: Sequence[int]) -> list[Any]:
    return [values[one.position] if isinstance(one, _Placeholder) else one for one in parameters]


def fetch_rows(build: Callable[..., QuerySet[Any, Any]], *values: int) -> list[Any]:
    """The tuples of a `values_list`, as the database gives them."""
    _, sql, parameters = _compile(build, len(values))
    with connection.cursor() as cursor:
        cursor.execute(sql, _bound(parameters, values))
        return cursor.fetchall()


def fetch_objects(build: Callable[..., QuerySet[M]], *values: int) -> list[M]:
    """Model instances. `select_related` is not supported."""
    model, sql, parameters = _compile(build, len(values))
    return list(model.objects.raw(sql, _bound(parameters, values)))


def fetch_one(build: Callable[..., QuerySet[M]], *values: int) -> M | None:
    return next(iter(fetch_objects(build, *values)), None)
