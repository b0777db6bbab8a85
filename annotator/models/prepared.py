"""Queries that are compiled once. Building one takes Django ten times as long as the database takes to answer it.

They are for what every save and every next context needs. Elsewhere a plain queryset is fast enough.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Expression, IntegerField, QuerySet, Subquery

Row = TypeVar("Row")
_LARGEST_ID = 2**63 - 1


class _Slot(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(output_field=IntegerField())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class Counted(Subquery):
    """How many rows a queryset has, which may be sliced."""

    template = "(SELECT count(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """`build` is called once, with stand-ins for its arguments, which are ids or strings to compare with."""

    @cache
    def compiled() -> tuple[QuerySet[Any, Row], Any, str, Sequence[Any]]:
        rows = build(*map(_Slot, range(build.__code__.co_argcount)))
        compiler = rows.query.get_compiler(connection=connection)
        sql, parameters = compiler.as_sql()
        return rows, compiler, sql, parameters

    def run(*values: int | str) -> list[Row]:
        if any(isinstance(value, int) and abs(value) > _LARGEST_ID for value in values):
            return []
        template, compiler, sql, parameters = compiled()
        bound = [values[one.position] if isinstance(one, _Slot) else one for one in parameters]
        rows, compiler = template.all(), copy(compiler)
        compiler.as_sql = lambda: (sql, bound)
        rows.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(rows)

    return run


def first(rows: list[Row]) -> Row | None:
    return rows[0] if rows else None
