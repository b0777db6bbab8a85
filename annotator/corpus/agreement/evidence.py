import hashlib
from collections.abc import Iterable, Sequence
from typing import Any


class Evidence:
    """The contexts behind each figure, under a key that stays the same from one report to the next."""

    def __init__(self, context_ids: Sequence[int]) -> None:
        self._ids = context_ids
        self.entries: dict[str, dict[str, Any]] = {}

    def add(self, title: str, contexts: Iterable[int]) -> str:
        """`contexts` are positions in the report's list, and may repeat."""
        key = hashlib.sha256(title.encode()).hexdigest()[:12]
        self.entries[key] = {"title": title, "contexts": [self._ids[at] for at in sorted(set(contexts))]}
        return key
