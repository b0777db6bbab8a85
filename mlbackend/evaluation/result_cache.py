"""Results of long runs in a folder, so that a study can be stopped, resumed or shared among processes."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from annotator.corpus.errors import InputError
from mlbackend.learners.contract import Example, Setup

T = TypeVar("T")


class ResultCache:
    """Without a folder it keeps nothing. A result is used again only for the same data, scheme and options."""

    def __init__(self, folder: Path | None, setup: Setup, *data: Iterable[Example]) -> None:
        self.folder = folder
        facts = (setup.scheme.labels, setup.encoder, setup.sentence_encoder, *sorted(setup.options.items()))
        self.digest = hashlib.sha256(repr(facts).encode())
        for examples in data if folder else ():
            self.digest.update(msgspec.json.encode([(example.text.content, example.markup) for example in examples]))
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"this folder can't be made: {error.strerror}", str(folder)) from error

    def only_with(self, *facts: object) -> None:
        """Adds to the cache key whatever else the results depend on."""
        self.digest.update(repr(facts).encode())

    def result(self, name: str, kind: Any, work_out: Callable[[], T]) -> T:
        if not self.folder:
            return work_out()
        path = self.folder / f"{name}-{self.digest.hexdigest()[:12]}.json"
        if path.exists():
            return msgspec.json.decode(path.read_bytes(), type=kind)
        found = work_out()
        path.with_suffix(".part").write_bytes(msgspec.json.encode(found))
        path.with_suffix(".part").replace(path)
        return found
