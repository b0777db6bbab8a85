"""Gives an archive's rows new ids, so that they can be copied into an installation that has its own."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
from django.apps import apps
from django.db import connection
from django.db.models import AutoField, Field, ForeignKey, Model

from annotator.actions.backup import table_rows
from annotator.actions.backup.databases import SCRATCH
from annotator.actions.backup.inventory import inventories
from annotator.models.fields import ValueField

Converter = Callable[[Any], Any]


def reserve_ids(model: type[Model], count: int) -> Sequence[int]:
    """Takes ids that no other writer will get, since an archive's rows point at later ones. Use it in a transaction."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = %s", [table])
            highest = cursor.fetchone()[0]
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, highest + count])
            return range(highest + 1, highest + count + 1)
        cursor.execute("SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)", [table, count])
        return sorted(id for (id,) in cursor.fetchall())


class IdMap:
    """Maps old ids to new ones. It keeps their order, which is the order of import and of revisions."""

    def __init__(self, table: type[Model]) -> None:
        """Create it inside the long write that stores the rows, since it reserves their ids."""
        self._old = array(
            "q", table_rows.every_row(table, SCRATCH).order_by("pk").values_list("pk", flat=True).iterator()
        )
        self._new = array("q", reserve_ids(table, len(self._old)))

    def __call__(self, old: int) -> int:
        at = bisect_left(self._old, old)
        if at == len(self._old) or self._old[at] != old:
            raise ValueError(f"there is no row {old} for it to point at")
        return self._new[at]


def has_own_ids(table: type[Model]) -> bool:
    return isinstance(table._meta.pk, AutoField)


def renumbered(
    table: type[Model], ids: dict[type[Model], Converter], changes: dict[str, Converter]
) -> Iterator[table_rows.Row]:
    """Yields the rows with new ids. `changes` converts other columns. An invalid value raises ValueError."""
    fields = table_rows.columns_of(table)
    steps = [
        (at, step) for at, field in enumerate(fields) if (step := changes.get(field.name) or _converter(field, ids))
    ]
    for row in table_rows.read(table_rows.every_row(table, SCRATCH)):
        values = list(row)
        for at, step in steps:
            try:
                values[at] = None if values[at] is None else step(values[at])
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                raise ValueError(f"in {fields[at]}, {error}") from error
        yield values


def _converter(field: Field, ids: dict[type[Model], Converter]) -> Converter | None:
    if isinstance(field, ForeignKey):
        return _converter(field.target_field, ids)
    if isinstance(field, AutoField):
        return ids[field.model]
    if target := next((one.hidden_ids[str(field)] for one in inventories() if str(field) in one.hidden_ids), None):
        new_id = ids[apps.get_model(target)]
        return lambda old: old and new_id(old)
    if isinstance(field, ValueField):
        return partial(_checked_json, field)
    if field.get_internal_type() in ("CharField", "TextField"):
        return partial(_checked_text, field.max_length, {"", *dict(field.flatchoices)} if field.choices else None)
    return None


def _checked_json(field: ValueField, text: str) -> str:
    field.decoder.decode(text)
    return text


def _checked_text(max_length: int | None, choices: set[str] | None, text: str) -> str:
    if (max_length and len(text) > max_length) or (choices and text not in choices):
        raise ValueError(f"{text[:40]!r} is not a value that it can have")
    return text
