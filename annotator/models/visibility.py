"""Hides the rows of an unfinished long write, and of a project that is being deleted.

Only SQLite needs this. See `annotator.actions.long_writes`.
"""

from __future__ import annotations

from functools import cache
from typing import Any, TypeVar, cast

from django.core.exceptions import FullResultSet
from django.db import models
from django.db.models import BooleanField, F, Func, Model, QuerySet

M = TypeVar("M", bound=Model)


class HiddenRange(models.Model):
    """The rows of a table with ids from `first` to `last`."""

    table = models.CharField(max_length=100)
    first = models.BigIntegerField()
    last = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["table", "last"], name="hidden_by_table")]


class IsVisible(Func):
    """Whether an id of this table lies in no hidden range."""

    output_field = BooleanField()

    def __init__(self, id: str, table: type[Model]) -> None:
        super().__init__(F(id))
        self.table = table._meta.db_table

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **options: Any) -> tuple[str, tuple[Any, ...]]:
        if connection.vendor != "sqlite":
            raise FullResultSet
        id, _ = compiler.compile(self.get_source_expressions()[0])
        ranges = f"FROM {HiddenRange._meta.db_table} hidden WHERE hidden.\"table\" = '{self.table}'"
        nearest = f"SELECT hidden.first > {id} {ranges} AND hidden.last >= {id} ORDER BY hidden.last LIMIT 1"
        # SQLite evaluates the first test once for the query. It is nearly always true, so the second rarely runs.
        return f"(NOT EXISTS (SELECT 1 {ranges}) OR coalesce(({nearest}), 1))", ()


@cache
def _visible_rows(model: type[M], fields: tuple[str, ...]) -> QuerySet[M]:
    """Built once and then copied, because nearly every query starts with it."""
    tables = {field: model if field == "pk" else model._meta.get_field(field).related_model for field in fields}
    return QuerySet(model).filter(*(IsVisible(field, cast(type[Model], table)) for field, table in tables.items()))


class Visible(models.Manager[M]):
    """The default manager of each table that a long write fills. `_base_manager` has every row."""

    # A row is hidden if the id in one of these fields is.
    hidden_by: tuple[str, ...] = ("pk",)

    def get_queryset(self) -> QuerySet[M]:
        return _visible_rows(self.model, self.hidden_by).using(self._db)


class VisibleWithItsProject(Visible[M]):
    """Also hides the rows of a project that is being deleted, so that saving one by its id is refused at once."""

    hidden_by = ("pk", "project")


class VisibleWithItsContext(Visible[M]):
    """Hides a row only with its context: an import's assignment on an existing context must take its seat at once."""

    hidden_by = ("context",)
