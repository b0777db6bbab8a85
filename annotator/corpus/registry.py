"""The table behind each thing that varies: formats, field types, agreement measures and learners."""

from collections.abc import Iterator, MutableMapping
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TypeVar

T = TypeVar("T")


class Registry(MutableMapping[str, T]):
    """Entries by name. One that is given as "module:name" is imported when it is first asked for.

    So a table can list a feature's entries without importing the feature. Another package adds an entry by declaring
    an entry point in `group`.
    """

    def __init__(self, group: str, built_in: dict[str, T | str]) -> None:
        self.group, self._built_in = group, built_in

    @cached_property
    def _entries(self) -> dict[str, T | str]:
        return self._built_in | {point.name: point.value for point in entry_points(group=self.group)}

    def __getitem__(self, name: str) -> T:
        if isinstance(entry := self._entries[name], str):
            loaded: T = resolve_name(entry)
            self._entries[name] = loaded
            return loaded
        return entry

    def __setitem__(self, name: str, entry: T | str) -> None:
        self._entries[name] = entry

    def __delitem__(self, name: str) -> None:
        del self._entries[name]

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
