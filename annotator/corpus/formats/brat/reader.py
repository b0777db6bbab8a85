from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from annotator.corpus.errors import InputError
from annotator.corpus.formats.brat.index import INDEX_NAME, Entry, checksum, read_index
from annotator.corpus.formats.brat.standoff import Remark, Standoff, TextBound, parse
from annotator.corpus.formats.flat import Spellings, unknown_label
from annotator.corpus.formats.records import MAX_CONTEXT_CHARACTERS, InputFile, Record
from annotator.corpus.markup import Link, Markup, MarkupBuilder, Reference, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.segmentation import segment
from annotator.corpus.text import Range, Text
from annotator.corpus.wording import quoted


def read(texts: Sequence[InputFile], scheme: Scheme) -> Iterator[Record]:
    """Read each .txt with the .ann beside it. Documents that we exported come back in their old order."""
    entries = _indexed(texts)
    rank = {path: position for position, path in enumerate(entries)}
    for file in sorted(texts, key=lambda file: rank.get(file.path.resolve(), len(rank))):
        yield _read_document(file, entries.get(file.path.resolve()), scheme)


def _indexed(texts: Sequence[InputFile]) -> dict[Path, Entry]:
    folders = {folder for file in texts for folder in file.folders()}
    return {
        folder / name: entry
        for folder in sorted(folders)
        if (folder / INDEX_NAME).is_file()
        for name, entry in read_index(InputFile(folder / INDEX_NAME, INDEX_NAME)).contexts.items()
    }


def _read_document(file: InputFile, entry: Entry | None, scheme: Scheme) -> Record:
    content, marks = file.read(), file.sibling(".ann")
    if len(content) > MAX_CONTEXT_CHARACTERS:
        raise InputError(f"a context may have {MAX_CONTEXT_CHARACTERS:,} characters at most", file.name)
    markup = None
    if marks.path.is_file():
        standoff = parse(marks)
        content = _as_counted(content, standoff, marks.name)
        markup = _Interpreter(standoff, content, scheme, marks.name).markup()
    if entry is None:
        id = Path(file.name).with_suffix("").as_posix()
        return Record(id, id, segment(content, lines_end_sentences=True), markup, file=file.name)
    if entry.checksum == checksum(content):
        text = Text(content, entry.sentences, entry.tokens)
    else:
        text = segment(content, lines_end_sentences=True)
    return Record(
        entry.id, entry.source, text, markup, entry.split, entry.before, entry.after, entry.metadata, file.name
    )


def _as_counted(content: str, standoff: Standoff, file: str) -> str:
    """The text that the offsets were counted on. A copy that came by way of Windows has gained carriage returns."""
    wrong = [bound for bound in standoff.texts.values() if not _fits(bound, content)]
    if not wrong:
        return content
    unix = content.replace("\r\n", "\n")
    if all(_fits(bound, unix) for bound in standoff.texts.values()):
        return unix
    bound = wrong[0]
    offsets = ";".join(f"{start} {end}" for start, end in bound.fragments)
    if any(not start <= end <= len(content) for start, end in bound.fragments):
        raise InputError(f"the offsets {offsets} don't fit a text of {len(content):,} characters", file, bound.line)
    found = " ".join(content[start:end] for start, end in bound.fragments)
    cause = f"the text at {offsets} is {quoted(found)}, not {quoted(bound.quote or '')}; has the .txt file changed?"
    raise InputError(cause, file, bound.line)


def _fits(bound: TextBound, content: str) -> bool:
    found = "".join(content[start:end] for start, end in bound.fragments)
    inside = all(start <= end <= len(content) for start, end in bound.fragments)
    return inside and (bound.quote is None or "".join(found.split()) == "".join(bound.quote.split()))


class _Interpreter:
    def __init__(self, standoff: Standoff, content: str, scheme: Scheme, file: str) -> None:
        self.standoff, self.content, self.scheme, self.file = standoff, content, scheme, file
        self.builder = MarkupBuilder("imported")
        self.spans: dict[str, Span] = {}
        self.links: dict[str, Link] = {}
        self.remarks: defaultdict[str, list[Remark]] = defaultdict(list)

    def markup(self) -> Markup:
        self._add_spans()
        self._add_links()
        for remark in self.standoff.remarks:
            mark = self.links.get(remark.target) or self._span(remark.target, remark.line)
            if remark.kind == "N" and isinstance(mark, Link):
                raise InputError("a normalisation can't be kept on a relation", self.file, remark.line)
            self.remarks[mark.id].append(remark)
        return Markup(
            spans=tuple(replace(span, **self._details(span.id)) for span in self.builder.spans),
            links=tuple(replace(link, **self._details(link.id)) for link in self.builder.links),
        )

    def _add_spans(self) -> None:
        """An event is a span on its trigger's words, so a trigger that two events share makes two spans."""
        labels = Spellings(self.scheme.label)
        triggered: defaultdict[str, list[str]] = defaultdict(list)
        for id, event in self.standoff.events.items():
            if event.trigger not in self.standoff.texts:
                raise InputError(f"{id} points at {event.trigger}, which this file lacks", self.file, event.line)
            triggered[event.trigger].append(id)
        for id, bound in self.standoff.texts.items():
            if not (label := labels.get(bound.label)):
                raise unknown_label(bound.label, self.scheme, self.file, bound.line)
            for owner in triggered[id] or [id]:
                self.spans[owner] = self.builder.span(label, *self._fragments(bound))
                self.spans.setdefault(id, self.spans[owner])

    def _fragments(self, bound: TextBound) -> list[Range]:
        """brat parts a span at each line end. Unless the scheme allows gaps, that is still one span."""
        joined: list[Range] = []
        for start, end in sorted(bound.fragments):
            gap = self.content[joined[-1][1] : start] if joined else "-"
            if not gap or (not self.scheme.gaps and gap.isspace() and gap.strip(" \t")):
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined

    def _add_links(self) -> None:
        types = Spellings(self.scheme.link)

        def add(name: str, source: str, target: str, line: int) -> Link:
            # brat numbers the repeats of a role: Theme, Theme2.
            if not (type := types.get(name) or types.get(name.rstrip("0123456789"))):
                raise InputError(f"the scheme has no link type {quoted(name)}", self.file, line)
            return self.builder.link(type, self._span(source, line), self._span(target, line))

        for id, event in self.standoff.events.items():
            for role, target in event.arguments:
                add(role, id, target, event.line)
        for relation in self.standoff.relations:
            self.links[relation.id] = add(relation.type, relation.source, relation.target, relation.line)

    def _span(self, id: str, line: int) -> Span:
        if id not in self.spans:
            raise InputError(f"this line points at {id}, which is no span or event of this file", self.file, line)
        return self.spans[id]

    def _details(self, id: str) -> dict[str, object]:
        remarks = self.remarks.get(id, [])
        details = {
            "attributes": dict(self._attribute(remark) for remark in remarks if remark.kind == "A"),
            "references": tuple(Reference(*remark.values) for remark in remarks if remark.kind == "N"),
            "note": "\n".join(remark.values[0] for remark in remarks if remark.kind == "#"),
        }
        return {name: value for name, value in details.items() if value}

    def _attribute(self, remark: Remark) -> tuple[str, str | bool]:
        declared = {attribute.name: attribute.values for attribute in self.scheme.attributes}
        spelling, value = remark.values
        if not (name := Spellings(declared).get(spelling)):
            raise InputError(f"the scheme has no attribute {quoted(spelling)}", self.file, remark.line)
        if not declared[name] and value.lower() in ("", "true"):
            return name, True
        if not (choice := Spellings(declared[name]).get(value)):
            raise InputError(f"{quoted(value)} is not a value of {name}", self.file, remark.line)
        return name, choice
