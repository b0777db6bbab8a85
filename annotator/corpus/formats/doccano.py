"""doccano's JSONL. We read the shapes that its versions have had, and write the one that holds relations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TextIO

import msgspec

from annotator.corpus.formats import text_rows
from annotator.corpus.formats.flatten import without_gapped_spans
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, Object, convert, objects, write_line
from annotator.corpus.formats.offsets import ASTRAL, Offsets, Stretch
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.spool import Spool
from annotator.corpus.markup import Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Range
from annotator.corpus.wording import quoted

SPAN_KEYS = ("label", "labels", "entities", "annotations")
_TRIPLE = ("start_offset", "end_offset", "label", "text")
_OWN_KEYS = {"id", "text", "source", "split", "relations", "username", "meta", "metadata", *SPAN_KEYS}


class _Entity(msgspec.Struct):
    start_offset: int
    end_offset: int
    label: str | int
    id: str | int | None = None
    user: str | int | None = None
    text: str | None = None


class _Relation(msgspec.Struct):
    from_id: str | int
    to_id: str | int
    type: str | int


@dataclass(frozen=True)
class _Example:
    line: int
    values: Object
    content: str
    span_keys: list[str]
    entities: list[_Entity]

    @property
    def stretches(self) -> list[Stretch]:
        return [Stretch(one.start_offset, one.end_offset, one.text) for one in self.entities]


def span_keys(values: Object) -> list[str]:
    """The keys that hold spans. A list of plain words is left out, since it holds the text's categories."""
    lists = {key: values[key] for key in values if key.lower() in SPAN_KEYS and isinstance(values[key], list)}
    return [key for key, items in lists.items() if not items or any(isinstance(item, list | dict) for item in items)]


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    rows, made = Spool(objects(file)), text_rows.RecordBuilder(file, ledger)
    if not rows:
        return
    keys, wanted = text_rows.keys_of(values for _, values in rows), ledger.choices.column
    if not (column := text_rows.text_column(keys, wanted) or text_rows.text_column(keys, wanted or "data")):
        raise text_rows.which_column(keys, wanted, file.name)
    id_key = text_rows.id_column(keys, ledger.choices.id_column, file.name) or text_rows.column_named("doc_id", keys)
    examples = Spool(_example(row, column, file, line) for line, row in rows if made.has_text(row.get(column), line))
    offsets = Offsets(((one.content, one.stretches) for one in examples), file.name, ledger)
    for example in examples:
        values, line = example.values, example.line
        others = text_rows.without(values, column, id_key, "relations", "username", *example.span_keys)
        for key in ("meta", "metadata"):
            if isinstance(others.get(key), dict):
                others = others.pop(key) | others
        record = made.record(
            text_rows.segmented(example.content, file.name, line), values.get(id_key or ""), others, line
        )
        versions = _versions(example, offsets.ranges(example.content, example.stretches, line), file, ledger)
        yield from [replace(record, markup=markup, annotator=name) for name, markup in versions.items()] or [record]


def _example(values: Object, column: str, file: InputFile, line: int) -> _Example:
    keys = span_keys(values)
    items = [
        dict(zip(_TRIPLE, item, strict=False)) if isinstance(item, list) else item
        for key in keys
        for item in values[key]
    ]
    return _Example(line, values, values[column], keys, convert(items, list[_Entity], "a list of spans", file, line))


def _versions(example: _Example, ranges: list[Range | None], file: InputFile, ledger: ImportLog) -> dict[str, Markup]:
    """Each person's markup, by name. The key "" is for marks that name nobody."""
    builders: defaultdict[str, MarkupBuilder] = defaultdict(lambda: MarkupBuilder("imported"))
    username = str(example.values.get("username") or "")
    # Under "annotations" each span names its user, so an empty list is nobody's work.
    if not example.entities and example.span_keys not in ([], ["annotations"]):
        builders[username] = MarkupBuilder("imported")
    # By id: whose it is, and the span unless it was left out.
    spans: defaultdict[str, list[tuple[str, Span | None]]] = defaultdict(list)
    for entity, stretch in zip(example.entities, ranges, strict=True):
        name = f"doccano user {entity.user}" if isinstance(entity.user, int) else entity.user or username
        builder = builders[name]
        spans[str(entity.id)].append((name, builder.span(str(entity.label).strip(), stretch) if stretch else None))
    relations = example.values.get("relations") or []
    for relation in convert(relations, list[_Relation], "a list of relations", file, example.line):
        ids = str(relation.from_id), str(relation.to_id)
        if unclear := [id for id in ids if len(spans[id]) != 1]:
            count = "several" if spans[unclear[0]] else "no"
            cause = f"a relation points at {quoted(unclear[0])}, which is the id of {count} spans of this text"
            ledger.bad_marks.reject(cause, file.name, example.line)
            continue
        (name, source), (other, target) = (spans[id][0] for id in ids)
        if name != other:
            ledger.bad_marks.reject("a relation joins the spans of two different users", file.name, example.line)
        elif source and target:
            builders[name].link(str(relation.type).strip(), source, target)
        else:
            ledger.leave_out("links to dropped spans", file.name, example.line)
    return {name: builder.build() for name, builder in builders.items()}


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    written = 0
    for record in records:
        losses.add_details(record.markup or Markup())
        markup, content = without_gapped_spans(record.markup or Markup(), losses), record.text.content
        if first := ASTRAL.search(content):
            shifted = sum(span.end > first.start() for span in markup.spans)
            losses.add("the place in its editor of spans after an emoji, which it counts as two characters", shifted)
        losses.add("spans that overlap another, unless its project is set to allow that", _overlapping(markup))
        ids = {span.id: number for number, span in enumerate(markup.spans)}
        # The quoted words tell a reader how the offsets were counted.
        spans = [
            {"id": ids[one.id], "label": one.label, "start_offset": one.start, "end_offset": one.end}
            | {"text": content[one.start : one.end]}
            for one in markup.spans
        ]
        relations = [
            {"id": number, "from_id": ids[link.source], "to_id": ids[link.target], "type": link.type}
            for number, link in enumerate(markup.links)
        ]
        line: dict[str, Any] = {"id": record.id, "text": content, "entities": spans, "relations": relations}
        out.write(write_line(line | text_rows.extra_fields(record, _OWN_KEYS, losses)))
        written += 1
    return written


def _overlapping(markup: Markup) -> int:
    """How many spans doccano's importer would drop: each that starts before the last one that it kept has ended."""
    dropped = reached = 0
    for span in sorted(markup.spans, key=lambda span: span.start):
        if span.start < reached:
            dropped += 1
        else:
            reached = span.end
    return dropped


FORMAT = Format(
    title="doccano",
    suffixes=JSON_SUFFIXES,
    recognises_json=lambda values: any(values[key] for key in span_keys(values)),
    is_json_fallback_for=lambda lines, choices: any(map(span_keys, lines)),
    detection_order=2,
    read=read,
    write=write,
    export_suffix=".jsonl",
)
