"""Holds an import between reading and storing. It is encoded here, so that the write lock is held only to insert."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from annotator.actions.search_index import IndexEntry, entries_of, flagged_ids
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record, Split
from annotator.corpus.formats.spool import Spool
from annotator.corpus.markup import Markup, used_suggestions
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import count_linkable_pairs
from annotator.corpus.statements import relations
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation

_VIOLATIONS_SHOWN = 5


@dataclass(frozen=True)
class Incoming:
    """A record, with the rules of the scheme that its markup breaks."""

    record: Record
    problems: list[Violation]


@dataclass(slots=True, eq=False)
class Outline:
    """The small part of a record that stays in memory. Its text and marks wait on disk."""

    # In `Staging.texts` and `Staging.marks`.
    position: int
    id: str
    alias: str
    source: str
    split: Split
    annotator: str
    digest: str
    has_markup: bool
    file: str
    line: int | None

    @property
    def is_text_only(self) -> bool:
        return not (self.has_markup or self.annotator)

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.file, self.line)


class TextColumns(NamedTuple):
    """Columns of `Context`, as the database stores them."""

    content: str
    sentences: str
    tokens: str
    before: str
    after: str
    metadata: str


TEXT_FIELDS = TextColumns._fields


class Marks(NamedTuple):
    """One markup as JSON, with its rows for the search index."""

    encoded: str
    entries: list[IndexEntry]
    assisted: bool


def text_digest(content: str) -> str:
    return hashlib.blake2b(content.encode(), digest_size=12).hexdigest()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def marks_in(markup: Markup, text: Text, scheme: Scheme, flagged: set[str]) -> Marks:
    return Marks(_json(markup), list(entries_of(markup, text, scheme, flagged)), used_suggestions(markup))


class Staging:
    def __init__(self, scheme: Scheme, incoming: Iterable[Incoming]) -> None:
        self.scheme = scheme
        self.outlines: list[Outline] = []
        self.texts: Spool[TextColumns] = Spool()
        # Each comes with the ids of its spans that break a rule.
        self.marks: Spool[tuple[Marks, set[str]]] = Spool()
        # The files and the annotators that have at least one mark.
        self.marked_files: set[str] = set()
        self.busy: set[str] = set()

        # The rest are counts for the report.
        self.tokens: dict[str, int] = {}
        self.spans, self.details = Counter(dict.fromkeys(scheme.label, 0)), Counter[str]()
        self.links = self.pairs = self.broken = 0
        self.first_broken: list[str] = []
        for item in incoming:
            self._add(item.record, item.problems)
            self._count(item.record, item.problems)

    def _add(self, record: Record, problems: list[Violation]) -> None:
        text, markup, flagged = record.text, record.markup, flagged_ids(problems)
        sentences, tokens, metadata = map(_json, (text.sentences, text.tokens, record.metadata))
        at = self.texts.append(TextColumns(text.content, sentences, tokens, record.before, record.after, metadata))
        self.marks.append((marks_in(markup or Markup(), text, self.scheme, flagged), flagged))
        outline = Outline(
            at, record.id, record.alias, record.source, record.split, record.annotator,
            digest=text_digest(text.content), has_markup=markup is not None, file=record.file, line=record.line,
        )  # fmt: skip
        self.outlines.append(outline)
        if markup and not markup.is_empty:
            self.marked_files.add(record.file)
            self.busy.add(record.annotator)

    def _count(self, record: Record, problems: list[Violation]) -> None:
        self.tokens.setdefault(record.id, len(record.text.tokens))
        self.broken += len(problems)
        for violation in problems[: _VIOLATIONS_SHOWN - len(self.first_broken)]:
            self.first_broken.append(f"{record.id}: {violation.message}")
        if not (markup := record.markup):
            return
        scheme, details = self.scheme, self.details
        self.spans.update([span.label for span in markup.spans])
        self.links += len(relations(markup, scheme))
        self.pairs += sum(count_linkable_pairs(markup.spans, kind, record.text) for kind in scheme.relations.values())
        details["statement"] += sum(span.label in scheme.anchors for span in markup.spans)
        details["attribute"] += sum(len(mark.attributes) for marks in (markup.spans, markup.links) for mark in marks)
        details["note"] += len(markup.notes())
        details["outside reference"] += sum(len(span.references) for span in markup.spans)


def staged(scheme: Scheme, incoming: Staging | Iterable[Incoming]) -> Staging:
    return incoming if isinstance(incoming, Staging) else Staging(scheme, incoming)
