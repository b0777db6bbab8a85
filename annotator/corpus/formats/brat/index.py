"""What brat has no place for (ids, sources, order, sentences, tokens), kept in a file that brat ignores."""

import hashlib
from typing import Any

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import InputFile, Split
from annotator.corpus.text import Range

INDEX_NAME = "rubricator-index.json"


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


class Index(msgspec.Struct):
    version: int
    # By the path of the .txt file below the index, in the order of the contexts.
    contexts: dict[str, Entry]


def checksum(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def read_index(file: InputFile) -> Index:
    try:
        return msgspec.json.decode(file.read(), type=Index)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"this index is damaged ({error}); delete it to import without it", file.name) from error
