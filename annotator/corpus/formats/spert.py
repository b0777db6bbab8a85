"""SpERT's JSON: tokens, with entities by token offset, and relations and attributes by place in the entity list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, TextIO

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats import text_rows
from annotator.corpus.formats.flatten import without_gapped_spans
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.infer_scheme import NO_SCHEME, SchemeBuilder
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, Object, convert, objects, write_list
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.markup import Attributes, Markup, MarkupBuilder, Span
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.text import Text
from annotator.corpus.wording import counted, quoted

_ID_KEYS = ("id", "uuid", "orig_id")


class _Entity(msgspec.Struct):
    type: str
    start: int
    end: int


class _Relation(msgspec.Struct):
    type: str
    head: int
    tail: int


class _Attribute(msgspec.Struct):
    type: str
    entity: int
    value: str | bool = True


class _Document(msgspec.Struct):
    tokens: list[str]
    entities: list[_Entity] | None = None
    relations: list[_Relation] | None = None
    attributes: list[_Attribute] | None = None
    sentence_lengths: list[int] | None = None


class _RelationType(msgspec.Struct):
    head: list[str] = []
    tail: list[str] = []
    symmetric: bool = False


class _Types(msgspec.Struct):
    entities: dict[str, Any]
    relations: dict[str, _RelationType]


def is_document(values: Object) -> bool:
    """An object without entities counts only if it has no text that another format would read."""
    if not (isinstance(values.get("tokens"), list) and isinstance(found := values.get("entities"), list)):
        return False
    return isinstance(found[0], dict) and "start" in found[0] if found else "text" not in values


def is_types(values: Object) -> bool:
    return "tokens" not in values and all(isinstance(values.get(key), dict) for key in ("entities", "relations"))


def survey(file: InputFile, sketch: SchemeBuilder) -> None:
    """Takes note of what a types file declares."""
    line, values = next(objects(file), (0, {}))
    if not is_types(values):
        return
    types = convert(values, _Types, "SpERT's list of types", file, line)
    for name in types.entities:
        sketch.label(name)
    for name, kind in types.relations.items():
        if kind.symmetric or (kind.head and kind.tail):
            sources, targets = (tuple(ends or types.entities) for ends in (kind.head, kind.tail))
            sketch.link(LinkType(name, sources, targets, symmetric=kind.symmetric))


def _survey_types_and_marks(file: InputFile, sketch: SchemeBuilder, ledger: ImportLog) -> None:
    survey(file, sketch)
    sketch.observe_all(read(file, NO_SCHEME, ledger))


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    made = text_rows.RecordBuilder(file, ledger)
    for line, values in objects(file):
        if is_types(values):
            ledger.remark(f"{file.name} declares types and holds no text. Only the scheme “auto” reads it.")
            continue
        document = convert(values, _Document, "a document as SpERT has it", file, line)
        if not (document.entities or made.has_text("".join(document.tokens), line)):
            continue
        try:
            text = _text(document)
            markup = _markup(document, text, ledger, file.name, line)
        except ValueError as error:
            raise InputError(str(error), file.name, line) from error
        ledger.leave_out("other keys of entities, relations and attributes", file.name, line, _other_keys(values))
        if wanted := ledger.choices.id_column:
            id_key = text_rows.id_column(values, wanted, file.name)
        else:
            id_key = next((key for key in _ID_KEYS if key in values), None)
        others = text_rows.without(values, id_key, *_Document.__struct_fields__)
        yield replace(made.record(text, values.get(id_key or ""), others, line), markup=markup)


def _text(document: _Document) -> Text:
    words, lengths = document.tokens, document.sentence_lengths or [len(document.tokens)]
    if not words:
        raise ValueError("the list of entities doesn't fit the 0 tokens")
    if "" in words:
        raise ValueError(f"token {words.index('')}, counting from 0, is empty")
    if document.sentence_lengths and (sum(lengths) != len(words) or min(lengths) < 1):
        raise ValueError(f"sentence_lengths doesn't add up to the {counted(len(words), 'token')}")
    return Text.from_words(words[first:stop] for first, stop in pairwise([0, *accumulate(lengths)]))


def _markup(document: _Document, text: Text, ledger: ImportLog, file: str, line: int) -> Markup | None:
    if document.entities is None and not (document.relations or document.attributes):
        return None
    builder, attributes = MarkupBuilder("imported"), defaultdict[str, Attributes](dict)
    # By place in the file's list. None stands for one that was left out.
    listed: list[Span | None] = []
    for entity in document.entities or ():
        if 0 <= entity.start < entity.end <= len(text.tokens):
            stretch = text.tokens[entity.start][0], text.tokens[entity.end - 1][1]
            listed.append(builder.span(entity.type.strip(), stretch))
            continue
        cause = f"the entity {quoted(entity.type)} at {entity.start}–{entity.end} doesn't fit the "
        cause += f"{counted(len(text.tokens), 'token')}; offsets count tokens from 0, and the end is exclusive"
        ledger.bad_marks.reject(cause, file, line)
        listed.append(None)

    def spans_at(what: str, *places: int) -> list[Span]:
        """Returns nothing if any of the entities is missing."""
        if missing := [at for at in places if not 0 <= at < len(listed)]:
            cause = f"{what} points at entity {missing[0]}, but the list has {len(listed)}, counted from 0"
            ledger.bad_marks.reject(cause, file, line)
        elif len(found := [span for at in places if (span := listed[at])]) == len(places):
            return found
        else:
            ledger.leave_out("links and attributes of dropped spans", file, line)
        return []

    for relation in document.relations or ():
        if ends := spans_at(f"the relation {quoted(relation.type)}", relation.head, relation.tail):
            builder.link(relation.type.strip(), ends[0], ends[1])
    for one in document.attributes or ():
        for span in spans_at(f"the attribute {quoted(one.type)}", one.entity):
            if one.value is not False and attributes[span.id].setdefault(one.type.strip(), one.value) != one.value:
                raise ValueError(f"entity {one.entity} has two values of the attribute {quoted(one.type)}")
    spans = (msgspec.structs.replace(span, attributes=attributes[span.id]) for span in builder.spans)
    return Markup(spans=tuple(spans), links=tuple(builder.links))


def _other_keys(values: Object) -> int:
    shapes = {"entities": _Entity, "relations": _Relation, "attributes": _Attribute}
    return sum(
        len(item.keys() - shape.__struct_fields__) for key, shape in shapes.items() for item in values.get(key) or ()
    )


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    """One list, as SpERT reads it, with a document a line."""
    return write_list((_document(record, losses) for record in records), out)


def _document(record: Record, losses: Losses) -> Object:
    sentences = record.text.sentence_words()
    losses.add("the spacing of contexts", Text.from_words(sentences).content != record.text.content)
    losses.add("the surrounding text of contexts", bool(record.before or record.after))
    document: Object = {"orig_id": record.id, "tokens": record.text.words}
    if record.markup:
        document |= _marks(record.markup, record.text, losses)
    if len(sentences) > 1:
        document["sentence_lengths"] = [*map(len, sentences)]
    metadata = text_rows.without(record.metadata, "source", "split", *_ID_KEYS, *_Document.__struct_fields__)
    losses.add("metadata under a name that the format uses", len(record.metadata) - len(metadata))
    return document | {"source": record.source} | ({"split": record.split} if record.split else {}) | metadata


def _marks(markup: Markup, text: Text, losses: Losses) -> Object:
    bare = tuple(msgspec.structs.replace(span, attributes={}) for span in markup.spans)
    losses.add_details(msgspec.structs.replace(markup, spans=bare))
    markup = without_gapped_spans(markup, losses)
    entities: list[_Entity] = []
    attributes, places = [], {}
    for span in markup.spans:
        if not (held := text.tokens_in(span.start, span.end)):
            losses.add("spans that cover no token")
            continue
        whole = (text.tokens[held[0]][0], text.tokens[held[-1]][1])
        losses.add("the edges of spans that end inside a token", whole != (span.start, span.end))
        places[span.id] = at = len(entities)
        entities.append(_Entity(span.label, held.start, held.stop))
        attributes += [
            {"type": name, "entity": at} | ({} if value is True else {"value": value})
            for name, value in span.attributes.items()
        ]
    links = [link for link in markup.links if link.source in places and link.target in places]
    losses.add("links", len(markup.links) - len(links))
    relations = [_Relation(link.type, places[link.source], places[link.target]) for link in links]
    return {"entities": entities, "relations": relations, "attributes": attributes}


FORMAT = Format(
    title="SpERT JSON",
    suffixes=JSON_SUFFIXES,
    recognises_json=lambda values: is_document(values) or is_types(values),
    read=read,
    survey=_survey_types_and_marks,
    write=write,
    export_suffix=".json",
)
