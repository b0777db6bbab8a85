"""Lets each figure of a report open the contexts behind it."""

import hashlib
from collections.abc import Sequence

import numpy as np

from annotator.corpus.agreement.figures import EvidenceEntry


class Evidence:
    """The contexts behind each figure, under a key that stays the same from one report to the next."""

    def __init__(self, context_ids: Sequence[int]) -> None:
        self._ids = np.array(context_ids, np.int64)
        self.entries: dict[str, EvidenceEntry] = {}

    def add(self, title: str, contexts: Sequence[int] | np.ndarray) -> str:
        """Returns the key. `contexts` are positions in `context_ids`, and may repeat."""
        key = hashlib.sha256(title.encode()).hexdigest()[:12]
        listed = np.bincount(np.asarray(contexts, np.int64), minlength=len(self._ids)) > 0
        self.entries[key] = {"title": title, "contexts": self._ids[listed].tolist()}
        return key
