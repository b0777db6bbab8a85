"""Writes many rows in plain SQL. With Django's `bulk_create`, an import takes nearly three times as long."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from django.db import connection
from django.db.models import Field, Model
from psycopg2.extras import execute_batch

_VALUES_AT_ONCE = 999


def insert(model: type[Model], names: Sequence[str], rows: Iterable[tuple[Any, ...]], **shared: Any) -> list[int]:
    """Returns the new ids. `rows` hold the named fields as stored. Other fields are `shared`, or get their defaults."""
    fields = {field.name: field for field in model._meta.concrete_fields if not field.generated}
    others = [field for name, field in fields.items() if name not in names and not field.primary_key]
    rest = tuple(_stored(field, shared) for field in others)
    columns = [connection.ops.quote_name(str(field.column)) for field in [*map(fields.__getitem__, names), *others]]
    statement = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES "
    places, remaining = f"({', '.join(['%s'] * len(columns))})", iter(rows)
    ids: list[int] = []
    with connection.cursor() as cursor:
        while batch := list(islice(remaining, _VALUES_AT_ONCE // len(columns))):
            values = list(chain.from_iterable([row + rest for row in batch]))
            sql = statement + ", ".join([places] * len(batch))
            if connection.vendor == "sqlite":
                # SQLite numbers a statement's rows consecutively. It has RETURNING only from version 3.35.
                cursor.execute(sql, values)
                ids += range(cursor.lastrowid - len(batch) + 1, cursor.lastrowid + 1)
            else:
                cursor.execute(f"{sql} RETURNING {model._meta.pk.column}", values)
                ids += [id for (id,) in cursor.fetchall()]
    return ids


def _stored(field: Field[Any, Any], shared: dict[str, Any]) -> Any:
    return field.get_db_prep_save(shared[field.name] if field.name in shared else field.get_default(), connection)


def update(model: type[Model], names: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row has the new values of the named fields, and then its id."""
    fields = {field.name: field for field in model._meta.concrete_fields}
    changes = ", ".join(f"{connection.ops.quote_name(str(fields[name].column))} = %s" for name in names)
    statement = f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(statement, rows)
        else:
            execute_batch(cursor, statement, rows)


def analyse(*models: type[Model]) -> None:
    """Updates PostgreSQL's statistics. Until autovacuum does, queries are planned as if the tables were empty."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(model._meta.db_table for model in models)}")
