"""The first release compiled these queries once. They give the same rows, now from plain querysets."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Row = TypeVar("Row")


def prepared(build: Callable[..., Iterable[Row]]) -> Callable[..., list[Row]]:
    return lambda *values: list(build(*values))


def first(rows: list[Row]) -> Row | None:
    return rows[0] if rows else None
