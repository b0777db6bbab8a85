"""Encoder output on disk, so that retraining never encodes a context twice."""

import hashlib
import json
import os
import tempfile
from pathlib import Path

import numpy as np

from annotator.corpus.text import Text

MAX_CACHE_BYTES = 4 * 2**30


class FeatureCache:
    def __init__(self, folder: Path, recipe: str) -> None:
        self.folder, self.recipe = folder, recipe
        folder.mkdir(parents=True, exist_ok=True)

    def _path(self, text: Text) -> Path:
        digest = hashlib.sha256(json.dumps([self.recipe, text.sentence_words()]).encode()).hexdigest()
        return self.folder / f"{digest}.npy"

    def get(self, text: Text) -> np.ndarray | None:
        path = self._path(text)
        try:
            os.utime(path)
            return np.load(path, allow_pickle=False)
        except (FileNotFoundError, ValueError, EOFError):
            return None

    def put(self, text: Text, features: np.ndarray) -> None:
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".part", delete=False) as part:
            np.save(part, features, allow_pickle=False)
        Path(part.name).replace(self._path(text))

    def prune(self, limit: int = MAX_CACHE_BYTES) -> None:
        """Drop the least recently used entries beyond the limit."""
        entries = [(entry.stat(), entry.path) for entry in os.scandir(self.folder) if entry.name.endswith(".npy")]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            limit -= status.st_size
            if limit < 0:
                Path(path).unlink(missing_ok=True)
