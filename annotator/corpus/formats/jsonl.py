"""Our own lossless format: one JSON object for each context."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Losses, Record, Split
from annotator.corpus.formats.sketch import Sketch
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Range, Text


class _Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] | None = None
    id: str | int | None = None
    source: str = ""
    split: Split = ""
    text: str
    sentences: tuple[Range, ...] | None = None
    tokens: tuple[Range, ...] | None = None
    markup: Markup | None = None
    before: str = ""
    after: str = ""
    metadata: dict[str, Any] = {}


_DECODER = msgspec.json.Decoder(_Line)


def recognises(content: str) -> bool:
    return any(
        line.lstrip("[ \t").startswith(('{"', '{ "')) or line.strip() == "{"
        for line in content.lstrip().split("\n", 5)[:5]
    )


def _lines(file: InputFile) -> Iterator[tuple[int, _Line]]:
    for number, row in enumerate(file.lines(), 1):
        if not row.strip():
            continue
        try:
            yield number, _DECODER.decode(row)
        except msgspec.ValidationError as error:
            raise InputError(f"this is not a context as jsonl has it: {error}", file.name, number) from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"each line must be one whole JSON object: {error}", file.name, number) from error


def read(file: InputFile, scheme: Scheme) -> Iterator[Record]:
    for position, (number, line) in enumerate(_lines(file), 1):
        if line.sentences is not None and line.tokens is not None:
            text = Text(line.text, line.sentences, line.tokens)
        elif line.sentences is not None or line.tokens is not None:
            raise InputError("give both sentences and tokens, or neither", file.name, number)
        elif len(line.text) > MAX_CONTEXT_CHARACTERS:
            raise InputError(f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most", file.name, number)
        else:
            text = segment(line.text)
        id = f"{file.name}#{position}" if line.id is None else str(line.id)
        source = line.source or (file.name if line.id is None else id)
        yield Record(
            id, source, text, line.markup, line.split, line.before, line.after, line.metadata, file.name, number
        )


def survey(file: InputFile, sketch: Sketch) -> None:
    sketch.overlap = sketch.gaps = True
    for markup in (line.markup for _, line in _lines(file) if line.markup):
        label_of = {span.id: span.label for span in markup.spans}
        sketch.fields |= dict.fromkeys(markup.answers)
        for span in markup.spans:
            sketch.label(span.label)
        for link in markup.links:
            if link.source in label_of and link.target in label_of:
                sketch.link(LinkType(link.type, (label_of[link.source],), (label_of[link.target],)))
        owners = [(span.label, span.attributes) for span in markup.spans]
        for owner, attributes in owners + [(link.type, link.attributes) for link in markup.links]:
            for name, value in attributes.items():
                sketch.attribute(name, [owner], [value] if isinstance(value, str) else [])


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    written = 0
    for record in records:
        line = _Line(
            version=1,
            id=record.id,
            source=record.source,
            split=record.split,
            text=record.text.content,
            sentences=tuple(record.text.sentences),
            tokens=tuple(record.text.tokens),
            markup=record.markup,
            before=record.before,
            after=record.after,
            metadata=record.metadata,
        )
        out.write(msgspec.json.encode(line).decode() + "\n")
        written += 1
    return written
