"""A list that is kept in a temporary file, so that a large corpus needn't fit in memory."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Pickle is safe here: the file has no name, so nothing else can write to it, and a crash leaves nothing."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._file = tempfile.TemporaryFile(buffering=2**20)  # noqa: SIM115
        self._edges = [0]
        for value in values:
            self.append(value)

    def append(self, value: T) -> int:
        """Returns its position."""
        self._edges.append(self._edges[-1] + self._file.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))
        return len(self) - 1

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __getitem__(self, at: int) -> T:
        self._file.flush()
        start, end = self._edges[at : at + 2]
        return pickle.loads(os.pread(self._file.fileno(), end - start, start))

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))

    def __del__(self) -> None:
        self._file.close()
