"""Word vectors from a text file that the installation supplies, as GloVe, word2vec and fastText write them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from annotator.corpus.errors import InputError
from mlbackend.learners.contract import Setup

# The files list the commonest words first.
MOST_WORDS = 500_000


@dataclass(frozen=True)
class Glove:
    rows: dict[str, int]
    # The last row, of zeros, is for every other word.
    table: Tensor
    digest: str

    def of(self, words: Sequence[str]) -> Tensor:
        return self.table[[self.rows.get(word, self.rows.get(word.lower(), -1)) for word in words]]


@lru_cache(maxsize=1)
def read_glove(path: Path) -> Glove:
    vectors: dict[str, np.ndarray] = {}
    digest, width, number = hashlib.sha256(), 0, 0
    try:
        with path.open(encoding="utf-8-sig", newline="\n") as file:
            for number, line in enumerate(file, 1):
                line = line.rstrip()
                if not line or (number == 1 and line.count(" ") == 1 and line.replace(" ", "").isdecimal()):
                    continue
                # A few of GloVe's words have spaces in them.
                word, *values = line.rsplit(" ", width or -1)
                width = width or len(values)
                if not values or len(values) != width or not np.isfinite(vector := np.array(values, np.float32)).all():
                    raise ValueError
                vectors.setdefault(word, vector)
                digest.update(line.encode())
                if len(vectors) == MOST_WORDS:
                    break
    except OSError as error:
        raise InputError(f"these word vectors can't be read: {error.strerror}", str(path)) from error
    except ValueError as error:
        cause = "word vectors must be UTF-8 text, each line a word and as many numbers as the first line has"
        raise InputError(cause, str(path), number or None) from error
    if not vectors:
        raise InputError("this file holds no word vectors", str(path))
    table = torch.from_numpy(np.stack([*vectors.values(), np.zeros(width, np.float32)]))
    scaled = (table / table.std().clamp(min=1e-6)).half()
    return Glove({word: row for row, word in enumerate(vectors)}, scaled, digest.hexdigest())


def note_vectors(file: Path, setup: Setup) -> None:
    """Records which vectors a model learnt from. With other vectors its predictions would be meaningless."""
    file.write_text(json.dumps(read_glove(setup.glove).digest if setup.glove else None), encoding="utf-8")


def with_noted_vectors(file: Path, setup: Setup) -> Setup:
    if (digest := json.loads(file.read_bytes())) is None:
        return replace(setup, glove=None)
    if not setup.glove or read_glove(setup.glove).digest != digest:
        raise InputError("This model learnt from a file of word vectors. Name that same file in RUBRICATOR_GLOVE.")
    return setup
