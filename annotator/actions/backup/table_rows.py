"""Any table's rows as plain values, which mean the same on SQLite and on PostgreSQL."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any, Literal
from uuid import UUID

import msgspec
from django.apps.registry import Apps
from django.db import connections
from django.db.models import ExpressionWrapper, F, Field, ForeignKey, Model, QuerySet, TextField

from annotator.models.fields import ValueField

Row = Sequence[Any]
_ROWS_AT_ONCE = 100
_FLOAT = float | Literal["inf", "-inf", "nan"]
_TYPES: dict[str, Any] = {
    "BinaryField": bytes,
    "BooleanField": bool,
    "DateField": date,
    "DateTimeField": datetime,
    "DecimalField": Decimal,
    "DurationField": timedelta,
    "FloatField": _FLOAT,
    "JSONField": Any,
    "TimeField": time,
    "UUIDField": UUID,
}


def tables_of(registry: Apps) -> list[type[Model]]:
    tables = registry.get_models(include_auto_created=True)
    return [table for table in tables if table._meta.managed and not table._meta.proxy]


def columns_of(table: type[Model]) -> list[Field]:
    """The stored columns, without generated ones."""
    return [field for field in table._meta.local_fields if field.concrete and not field.generated]


def every_row(table: type[Model], alias: str) -> QuerySet:
    return table._base_manager.using(alias)


def read(rows: QuerySet) -> Iterator[Row]:
    """Yields the rows as tuples. JSON columns are left as text, which saves decoding them."""
    values = (
        ExpressionWrapper(F(field.name), TextField()) if isinstance(field, ValueField) else field.attname
        for field in columns_of(rows.model)
    )
    return rows.order_by("pk").values_list(*values).iterator(chunk_size=2 * _ROWS_AT_ONCE)


def insert(table: type[Model], rows: Iterable[Row], alias: str) -> None:
    """Inserts the rows exactly as given, including their ids and creation times."""
    database, fields = connections[alias], columns_of(table)
    quote, slots = database.ops.quote_name, f"({', '.join(['%s'] * len(fields))})"
    start = f"INSERT INTO {quote(table._meta.db_table)} ({', '.join(quote(str(one.column)) for one in fields)}) VALUES "
    adapted = [(at, field) for at, field in enumerate(fields) if _type_of(field) not in (str, int, bool)]

    def for_database(row: Row) -> Row:
        values = list(row)
        for at, field in adapted:
            values[at] = field.get_db_prep_save(values[at], database)
        return values

    with database.cursor() as cursor:
        for batch in _batches(map(for_database, rows) if adapted else rows):
            if database.vendor == "sqlite":
                cursor.executemany(start + slots, batch)
            else:
                cursor.execute(start + ", ".join([slots] * len(batch)), [value for row in batch for value in row])


def as_lines(table: type[Model], rows: Iterable[Row]) -> Iterator[bytes]:
    encoder = msgspec.json.Encoder()
    floats = {at for at, field in enumerate(columns_of(table)) if _type_of(field) is _FLOAT}

    def spelt_out(row: Row) -> Row:
        """Writes infinity and NaN as strings, since JSON would turn them into null."""
        if all(row[at] is None or math.isfinite(row[at]) for at in floats):
            return row
        return [str(one) if at in floats and one and not math.isfinite(one) else one for at, one in enumerate(row)]

    return map(encoder.encode_lines, _batches(map(spelt_out, rows) if floats else rows))


def from_lines(table: type[Model], columns: Sequence[str], pieces: Iterable[bytes]) -> Iterator[Row]:
    """Decodes JSON lines whose values are in the order of `columns`. Each piece must end with a whole line."""
    fields = {field.column: field for field in columns_of(table)}
    if sorted(columns) != sorted(map(str, fields)):
        raise ValueError("its columns are not those of its release")
    types = tuple(_type_of(fields[name]) | None if fields[name].null else _type_of(fields[name]) for name in columns)
    decoder = msgspec.json.Decoder(tuple[types])  # type: ignore[valid-type]
    order = None if list(columns) == list(fields) else [columns.index(name) for name in fields]
    for piece in pieces:
        rows: Sequence[Row] = decoder.decode_lines(piece)
        yield from ([row[at] for at in order] for row in rows) if order else rows


def _type_of(field: Field) -> Any:
    if isinstance(field, ForeignKey):
        return _type_of(field.target_field)
    kind = field.get_internal_type()
    return int if kind.endswith(("IntegerField", "AutoField")) else _TYPES.get(kind, str)


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        yield batch
