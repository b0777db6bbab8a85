"""What brat has no place for (ids, sources, order, sentences, tokens), kept in a file that brat ignores."""

import codecs
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import InputFile, Split
from annotator.corpus.text import Range

INDEX_NAME = "rubricator-index.json"
T = TypeVar("T")


class Entry(msgspec.Struct, omit_defaults=True):
    id: str
    source: str
    checksum: str
    sentences: tuple[Range, ...]
    tokens: tuple[Range, ...]
    split: Split = ""
    before: str = ""
    after: str = ""
    metadata: dict[str, Any] = {}
    annotator: str = ""
    # Its .ann file is empty since nobody has marked it, and not because there was nothing to mark.
    unmarked: bool = False
    # By their ids in the .ann file, the true fragments of the spans that brat can't have as they are.
    reshaped: dict[str, tuple[Range, ...]] = {}


class Index(msgspec.Struct):
    version: int
    # By the path of the .txt file below the index, in the order of the contexts.
    contexts: dict[str, Entry]


def checksum(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]


class _EncodedIndex(msgspec.Struct):
    version: int
    contexts: dict[str, msgspec.Raw]


class StoredIndex:
    """Each entry is decoded when it is asked for. All at once, their tokens would take ten times the file's size."""

    def __init__(self, file: InputFile) -> None:
        self._name = file.name
        outline = self._decoded(file.path.read_bytes().removeprefix(codecs.BOM_UTF8), _EncodedIndex)
        self.version, self.encoded = outline.version, outline.contexts

    def entry(self, path: str) -> Entry:
        return self._decoded(self.encoded[path], Entry)

    def _decoded(self, content: bytes | msgspec.Raw, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"this index is damaged ({error}); delete it to import without it", self._name) from error


def read_index(file: InputFile) -> Index:
    stored = StoredIndex(file)
    return Index(stored.version, {path: stored.entry(path) for path in stored.encoded})


def write_index(entries: Iterable[tuple[str, Entry]], path: Path) -> int:
    """Writes an `Index` one entry at a time. Returns how many entries it wrote."""
    written = 0
    with path.open("wb") as out:
        out.write(b'{"version":1,"contexts":{')
        for written, (name, entry) in enumerate(entries, 1):
            out.write((b"," if written > 1 else b"") + msgspec.json.encode(name) + b":" + msgspec.json.encode(entry))
        out.write(b"}}")
    return written
