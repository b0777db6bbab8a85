"""Our own lossless format: one JSON object for each context."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO, cast

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.entries import segmented
from annotator.corpus.formats.json_objects import objects, shaped, write_line
from annotator.corpus.formats.ledger import Ledger
from annotator.corpus.formats.records import InputFile, Losses, Record, Split
from annotator.corpus.formats.sketch import Sketch
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.suggestion_fates import ShownSuggestion
from annotator.corpus.text import Range, Text


class _Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] | None = None
    id: str | int | None = None
    source: str = ""
    split: Split = ""
    text: str
    sentences: tuple[Range, ...] | None = None
    tokens: tuple[Range, ...] | None = None
    annotator: str = ""
    markup: Markup | None = None
    suggestion: ShownSuggestion | None = None
    before: str = ""
    after: str = ""
    metadata: dict[str, Any] = {}


KEYS = frozenset(_Line.__struct_fields__)
_DECODER = msgspec.json.Decoder(_Line)
_OPENING = re.compile(r'[\[ \t]*\{\s*("|$)')


def recognises(content: str) -> bool:
    return any(_OPENING.match(line) for line in content[:100_000].lstrip().split("\n", 5)[:5])


def _lines(file: InputFile) -> Iterator[tuple[int, _Line]]:
    """As we write it, the file decodes at twice the speed. The general way takes other layouts, and explains faults."""
    for number, row in enumerate(file.each_line(), 1):
        if not row or row.isspace():
            continue
        try:
            line = _DECODER.decode(row)
        except (msgspec.DecodeError, RecursionError):
            rest = ((at, values) for at, values in objects(file) if at >= number)
            yield from ((at, shaped(values, _Line, "a context as jsonl has it", file, at)) for at, values in rest)
            return
        yield number, line


def read(file: InputFile, scheme: Scheme, ledger: Ledger | None = None) -> Iterator[Record]:
    for position, (number, line) in enumerate(_lines(file), 1):
        if ledger and line.suggestion:
            ledger.leave_out("the suggestions that people were shown", file.name, number)
        if line.sentences is not None and line.tokens is not None:
            text = Text(line.text, line.sentences, line.tokens)
        elif line.sentences is not None or line.tokens is not None:
            raise InputError("give both sentences and tokens, or neither", file.name, number)
        else:
            text = segmented(line.text, file.name, number)
        id = f"{file.name}#{position}" if line.id is None else str(line.id)
        source = line.source or (file.name if line.id is None else id)
        yield Record(
            id, source, text, line.markup, line.split, line.before, line.after, line.metadata, file.name, number,
            line.annotator,
        )  # fmt: skip


def survey(file: InputFile, sketch: Sketch) -> None:
    sketch.overlap = sketch.gaps = True
    for _, line in _lines(file):
        sketch.observe(line.markup)


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    written = 0
    for record in records:
        sentences, tokens = cast(tuple[Any, Any], record.text.offsets_as_json)
        line = _Line(
            version=1,
            id=record.id,
            source=record.source,
            split=record.split,
            text=record.text.content,
            sentences=sentences,
            tokens=tokens,
            annotator=record.annotator,
            markup=record.markup,
            suggestion=record.suggestion,
            before=record.before,
            after=record.after,
            metadata=record.metadata,
        )
        out.write(write_line(line))
        written += 1
    return written
