from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from annotator.corpus.errors import InputError
from annotator.corpus.formats.bad_marks import fits
from annotator.corpus.formats.brat.index import INDEX_NAME, Entry, StoredIndex, checksum
from annotator.corpus.formats.brat.standoff import Remark, Standoff, TextBound, parse
from annotator.corpus.formats.brat.writer import pieces_of
from annotator.corpus.formats.flatten import Spellings
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Record
from annotator.corpus.markup import Attributes, Link, Markup, MarkupBuilder, Reference, Span
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import quoted


def read(texts: Sequence[InputFile], scheme: Scheme) -> Iterator[Record]:
    return (record for _, record in documents(texts, scheme, ImportLog()))


def read_folder(texts: Sequence[InputFile], scheme: Scheme, ledger: ImportLog) -> Iterator[tuple[InputFile, Record]]:
    """The documents that are not empty."""
    for file, record in documents(texts, scheme, ledger):
        if record.text.tokens or (record.markup and record.markup.spans):
            yield file, record
        else:
            ledger.passed_over.append(f"{record.file} (empty)")


def documents(texts: Sequence[InputFile], scheme: Scheme, ledger: ImportLog) -> Iterator[tuple[InputFile, Record]]:
    """Read each .txt with the .ann beside it. Documents that we exported come back in their old order."""
    entries, vocabulary = _indexed(texts), _Vocabulary(scheme, ledger)
    found = [(file, entries.get(str(file.path.resolve()))) for file in texts]
    for file, listed in sorted(found, key=lambda pair: pair[1].rank if pair[1] else len(entries)):
        yield file, _read_document(file, listed.stored.entry(listed.path) if listed else None, vocabulary)


class _Listed(NamedTuple):
    rank: int
    stored: StoredIndex
    path: str


def _indexed(texts: Sequence[InputFile]) -> dict[str, _Listed]:
    """Reads our index files. An export by annotator keeps its index one folder up, so the parents are searched too."""
    imported = {folder for file in texts for folder in file.folders()}
    entries: dict[str, _Listed] = {}
    for folder in sorted(imported | {folder.parent for folder in imported}):
        if (folder / INDEX_NAME).is_file():
            index = StoredIndex(InputFile(folder / INDEX_NAME, INDEX_NAME))
            for path in index.encoded:
                if folder in imported or index.entry(path).annotator:
                    entries[str(folder / path)] = _Listed(len(entries), index, path)
    return entries


class _Vocabulary:
    """What the documents of a collection share."""

    def __init__(self, scheme: Scheme, ledger: ImportLog) -> None:
        self.scheme, self.ledger = scheme, ledger
        self.labels, self.types = Spellings(scheme.label), Spellings(scheme.link)
        self.values = {attribute.name: attribute.values for attribute in scheme.attributes}
        self.attributes = Spellings(self.values)
        # For each type of relation, the names of its two arguments, in the order in which they first came.
        self.ends: dict[str, tuple[str, str]] = {}


def _read_document(file: InputFile, entry: Entry | None, vocabulary: _Vocabulary) -> Record:
    content, marks = file.read(), file.sibling(".ann")
    if len(content) > MAX_CONTEXT_CHARACTERS:
        raise InputError(f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most", file.name)
    markup = None
    if marks.path.is_file():
        standoff = parse(marks)
        content = _as_counted(content, standoff)
        if entry and entry.checksum == checksum(content):
            _restore_shapes(standoff, entry, content)
        markup = _Interpreter(standoff, content, vocabulary, marks.name).markup()
        markup = None if entry and entry.unmarked and markup.is_empty else markup
    if entry is None:
        id = Path(file.name).with_suffix("").as_posix()
        return Record(id, id, segment(content, lines_end_sentences=True), markup, file=file.name)
    if entry.checksum == checksum(content):
        text = Text(content, entry.sentences, entry.tokens)
    else:
        text = segment(content, lines_end_sentences=True)
    return Record(
        entry.id, entry.source, text, markup, entry.split, entry.before, entry.after, entry.metadata, file.name,
        annotator=entry.annotator,
    )  # fmt: skip


def _restore_shapes(standoff: Standoff, entry: Entry, content: str) -> None:
    """Restores the spans that our export had to split or trim, unless they were changed in brat since."""
    for id, fragments in entry.reshaped.items():
        if fragments and (bound := standoff.texts.get(id)) and bound.fragments == pieces_of(fragments, content):
            standoff.texts[id] = TextBound(bound.line, bound.label, fragments, None)


def _as_counted(content: str, standoff: Standoff) -> str:
    """The text that the offsets were counted on. A copy that came by way of Windows has gained carriage returns."""

    def fitting(text: str) -> int:
        return sum(fits(text, bound.fragments, bound.quote) for bound in standoff.texts.values())

    return max(content, content.replace("\r\n", "\n"), key=fitting) if "\r\n" in content else content


class _Interpreter:
    def __init__(self, standoff: Standoff, content: str, vocabulary: _Vocabulary, file: str) -> None:
        self.standoff, self.content, self.vocabulary, self.file = standoff, content, vocabulary, file
        self.scheme, self.ledger = vocabulary.scheme, vocabulary.ledger
        self.builder = MarkupBuilder("imported")
        # By their ids in the file. None stands for one that was left out.
        self.spans: dict[str, Span | None] = {}
        self.links: dict[str, Link | None] = {}
        self.remarks: defaultdict[str, list[Remark]] = defaultdict(list)

    def markup(self) -> Markup:
        self._add_spans()
        self._add_links()
        for remark in self.standoff.remarks:
            mark = self.links[remark.target] if remark.target in self.links else self._span(remark.target, remark.line)
            if not mark:
                is_dropped = remark.target in self.links or remark.target in self.spans
                self.ledger.leave_out("attributes and notes of dropped marks", self.file, remark.line, is_dropped)
            elif remark.kind == "N" and isinstance(mark, Link):
                self.ledger.leave_out("normalisations of relations", self.file, remark.line)
            else:
                self.remarks[mark.id].append(remark)
        return Markup(
            spans=tuple(replace(span, **self._details(span.id)) for span in self.builder.spans),
            links=tuple(replace(link, **self._details(link.id)) for link in self.builder.links),
        )

    def _add_spans(self) -> None:
        """An event is a span on its trigger's words, so a trigger that two events share makes two spans."""
        triggered: defaultdict[str, list[str]] = defaultdict(list)
        for id, event in self.standoff.events.items():
            if event.trigger not in self.standoff.texts:
                cause = f"{id} points at {event.trigger}, which this file lacks"
                self.ledger.bad_marks.reject(cause, self.file, event.line)
                self.spans[id] = None
                continue
            if event.label.casefold() != self.standoff.texts[event.trigger].label.casefold():
                self.ledger.leave_out("the types of events that differ from their trigger's", self.file, event.line)
            triggered[event.trigger].append(id)
        for id, bound in self.standoff.texts.items():
            if not (label := self.vocabulary.labels.get(bound.label)):
                label = self.ledger.note_unknown_label(bound.label, self.scheme, self.file, bound.line)
            fragments = self._fragments(bound)
            for owner in triggered[id] or [id]:
                self.spans[owner] = self.builder.span(label, *fragments) if fragments else None
                self.spans.setdefault(id, self.spans[owner])

    def _placed(self, bound: TextBound) -> Sequence[Range] | None:
        if fits(self.content, bound.fragments, bound.quote):
            return bound.fragments
        offsets = ";".join(f"{start} {end}" for start, end in bound.fragments)
        return self.ledger.bad_marks.misplaced(
            self.content, bound.fragments, bound.quote, offsets, self.file, bound.line
        )

    def _fragments(self, bound: TextBound) -> list[Range]:
        """brat parts a span at each line end. Unless the scheme allows gaps, that is still one span."""
        joined: list[Range] = []
        for start, end in sorted(self._placed(bound) or ()):
            gap = self.content[joined[-1][1] : start] if joined else "-"
            if not gap or (not self.scheme.gaps and gap.isspace() and gap.strip(" \t")):
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined

    def _add_links(self) -> None:
        for id, event in self.standoff.events.items():
            roles = {role for role, _ in event.arguments}
            for role, target in event.arguments:
                # brat numbers the repeats of a role: Theme, Theme2.
                stem, types = role.rstrip("0123456789"), self.vocabulary.types
                name = stem if not types.get(role) and (types.get(stem) or stem in roles) else role
                self._link(LinkType(name, (), (), role=True), id, target, event.line)
        for relation in self.standoff.relations:
            ends = [relation.source, relation.target]
            if relation.ends != ("arg1", "arg2"):
                self.ledger.leave_out("the names of a relation's two arguments", self.file, relation.line)
                usual = self.vocabulary.ends.setdefault(relation.type, relation.ends)
                if usual != relation.ends and usual == relation.ends[::-1]:
                    ends.reverse()
            kind = LinkType(relation.type, (), (), symmetric=relation.equivalence, transitive=relation.equivalence)
            self.links[relation.id] = self._link(kind, ends[0], ends[1], relation.line)

    def _link(self, kind: LinkType, source: str, target: str, line: int) -> Link | None:
        if not (name := self.vocabulary.types.get(kind.name)):
            if not self.ledger.collects:
                raise InputError(f"the scheme has no link type {quoted(kind.name)}", self.file, line)
            self.ledger.first_met.setdefault(kind.name, (self.file, line))
            self.ledger.link_traits.setdefault(kind.name, kind)
        start, end = self._span(source, line), self._span(target, line)
        if not (start and end):
            self.ledger.leave_out(
                "links to dropped spans", self.file, line, source in self.spans and target in self.spans
            )
            return None
        return self.builder.link(name or kind.name, start, end)

    def _span(self, id: str, line: int) -> Span | None:
        if id not in self.spans:
            cause = f"this line points at {id}, which is no span or event of this file"
            self.ledger.bad_marks.reject(cause, self.file, line)
        return self.spans.get(id)

    def _details(self, id: str) -> dict[str, object]:
        remarks = self.remarks.get(id, [])
        details = {
            "attributes": self._attributes([remark for remark in remarks if remark.kind == "A"]),
            "references": tuple(Reference(*remark.values) for remark in remarks if remark.kind == "N"),
            "note": "\n".join(remark.values[0] for remark in remarks if remark.kind == "#"),
        }
        return {name: value for name, value in details.items() if value}

    def _attributes(self, remarks: list[Remark]) -> Attributes:
        attributes: Attributes = {}
        for remark in remarks:
            spelling, value = remark.values
            name = self.vocabulary.attributes.get(spelling) or spelling
            values = self.vocabulary.values.get(name)
            is_flag = not values and value.lower() in ("", "true")
            if values is None:
                self.ledger.first_met.setdefault(name, (self.file, remark.line))
            elif not is_flag and not (values and value):
                raise InputError(f"{quoted(value)} is not a value of {name}", self.file, remark.line)
            if name in attributes:
                self.ledger.leave_out("repeats of an attribute on one mark, but the last", self.file, remark.line)
            attributes[name] = is_flag or Spellings(values or ()).get(value) or value
        return attributes
