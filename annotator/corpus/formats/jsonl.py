"""Our own lossless format: one JSON object for each context."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO, get_args

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.choices import Choices
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import SchemeBuilder
from annotator.corpus.formats.json_objects import Object, convert, objects, write_line
from annotator.corpus.formats.records import InputFile, Losses, Record, Split
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.text_rows import segmented
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.suggestion_outcomes import ShownSuggestion
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import quoted

_Trait = Literal["role", "symmetric", "transitive"]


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
    # Which link types are roles, symmetric or transitive. Inferring a scheme from the file needs this.
    link_types: dict[str, tuple[_Trait, ...]] = {}
    suggestion: ShownSuggestion | None = None
    before: str = ""
    after: str = ""
    metadata: dict[str, Any] = {}


KEYS = frozenset(_Line.__struct_fields__)
_DECODER = msgspec.json.Decoder(_Line)
_OPENING = re.compile(r'[\[ \t]*\{\s*("|$)')


def recognises(content: str) -> bool:
    return any(_OPENING.match(line) for line in content[:100_000].lstrip().split("\n", 5)[:5])


def _has_only_our_keys(lines: Iterator[Object], choices: Choices) -> bool:
    if choices.column or choices.id_column or choices.ignore_ids:
        return False
    return all(line.keys() <= KEYS and line.get("split", "") in get_args(Split) for line in lines)


def _lines(file: InputFile) -> Iterator[tuple[int, _Line]]:
    """Decodes line by line, which is twice as fast. If that fails, `objects` reads other layouts or explains why."""
    for number, row in enumerate(file.each_line(), 1):
        if not row or row.isspace():
            continue
        try:
            line = _DECODER.decode(row)
        except (msgspec.DecodeError, RecursionError):
            rest = ((at, values) for at, values in objects(file) if at >= number)
            yield from ((at, convert(values, _Line, "a context as jsonl has it", file, at)) for at, values in rest)
            return
        yield number, line


def read(file: InputFile, scheme: Scheme, ledger: ImportLog | None = None) -> Iterator[Record]:
    ledger = ledger or ImportLog()
    for position, (number, line) in enumerate(_lines(file), 1):
        if line.suggestion:
            ledger.leave_out("the suggestions that people were shown", file.name, number)
        if line.sentences is not None and line.tokens is not None:
            text = Text(line.text, line.sentences, line.tokens)
        elif line.sentences is not None or line.tokens is not None:
            raise InputError("give both sentences and tokens, or neither", file.name, number)
        else:
            text = segmented(line.text, file.name, number)
        if line.id is not None and ledger.choices.ignore_ids:
            line.id, line.metadata = None, {"id": line.id} | line.metadata
        for name, kind in _link_types(line).items():
            ledger.link_traits.setdefault(name, kind)
        id = f"{file.name}#{position}" if line.id is None else str(line.id)
        source = line.source or (file.name if line.id is None else id)
        markup = line.markup and _without_bad_marks(line.markup, line.text, ledger, file.name, number)
        yield Record(
            id, source, text, markup, line.split, line.before, line.after, line.metadata, file.name, number,
            line.annotator,
        )  # fmt: skip


def _link_types(line: _Line) -> dict[str, LinkType]:
    return {
        name: LinkType(name, (), (), role="role" in has, symmetric="symmetric" in has, transitive="transitive" in has)
        for name, has in line.link_types.items()
    }


def _without_bad_marks(markup: Markup, content: str, ledger: ImportLog, file: str, line: int) -> Markup:
    spans, links = [], []
    for span in markup.spans:
        edges = [0, *(edge for fragment in span.fragments for edge in fragment), len(content)]
        if edges == sorted(edges):
            spans.append(span)
        else:
            offsets = ";".join(f"{start}–{end}" for start, end in span.fragments)
            cause = f"Span {span.id} at {offsets} is out of order, or past the end of the text at {len(content)}"
            ledger.bad_marks.reject(cause, file, line)
    kept, given = {span.id for span in spans}, {span.id for span in markup.spans}
    for link in markup.links:
        if link.source in kept and link.target in kept:
            links.append(link)
        elif missing := {link.source, link.target} - given:
            cause = f"Link {link.id} points at {quoted(min(missing))}, which is no span of this context"
            ledger.bad_marks.reject(cause, file, line)
        else:
            ledger.leave_out("links to dropped spans", file, line)
    is_whole = (len(spans), len(links)) == (len(markup.spans), len(markup.links))
    return markup if is_whole else msgspec.structs.replace(markup, spans=tuple(spans), links=tuple(links))


def survey(file: InputFile, sketch: SchemeBuilder) -> None:
    sketch.overlap = sketch.gaps = True
    for _, line in _lines(file):
        sketch.observe(line.markup, _link_types(line))


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    written = 0
    traits = {link.name: tuple(trait for trait in get_args(_Trait) if getattr(link, trait)) for link in scheme.links}
    for record in records:
        links = record.markup.links if record.markup else ()
        line = _Line(
            version=1,
            id=record.id,
            source=record.source,
            split=record.split,
            text=record.text.content,
            sentences=tuple(record.text.sentences),
            tokens=tuple(record.text.tokens),
            annotator=record.annotator,
            markup=record.markup,
            link_types={link.type: traits[link.type] for link in links if traits.get(link.type)},
            suggestion=record.suggestion,
            before=record.before,
            after=record.after,
            metadata=record.metadata,
        )
        out.write(write_line(line))
        written += 1
    return written


FORMAT = Format(
    title="JSONL (lossless)",
    suffixes=(".jsonl",),
    any_suffix=True,
    in_release=lambda scheme: True,
    recognises_json=lambda values: isinstance(values.get("markup"), dict),
    is_json_fallback_for=_has_only_our_keys,
    read=read,
    survey=lambda file, sketch, ledger: survey(file, sketch),
    write=write,
    export_suffix=".jsonl",
    holds_annotators=True,
    holds_unmarked=True,
    holds_suggestions=True,
    omits_model_name=True,
)
