"""An import between reading and storing: checked, counted and encoded, with its bulk on disk."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import msgspec

from annotator.actions.search_index import Entry, entries_of, flagged_ids
from annotator.corpus.formats.records import Record
from annotator.corpus.formats.spool import Spool
from annotator.corpus.markup import Markup, used_suggestions
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import count_linkable_pairs
from annotator.corpus.statements import relations
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation

TEXT_FIELDS = ("content", "sentences", "tokens", "before", "after", "metadata")
_BROKEN_KEPT = 5
_EMPTY, _NO_METADATA = Markup(), dict[str, Any]()


@dataclass(frozen=True)
class Incoming:
    record: Record
    problems: list[Violation]


class Marks(NamedTuple):
    """One markup, as the tables hold it."""

    encoded: str
    entries: list[Entry]
    assisted: bool


def text_digest(content: str) -> str:
    return hashlib.blake2b(content.encode(), digest_size=12).hexdigest()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def marks_in(markup: Markup, text: Text, scheme: Scheme, flagged: set[str]) -> Marks:
    return Marks(_json(markup), list(entries_of(markup, text, scheme, flagged)), used_suggestions(markup))


class Staging:
    """An outline is a record without its bulk: a digest stands for its text, and an empty markup for any markup."""

    def __init__(self, scheme: Scheme, incoming: Iterable[Incoming]) -> None:
        self.scheme = scheme
        self.outlines: list[Record] = []
        # By the place of the outline: the values of TEXT_FIELDS, and the marks with the ids of spans that break a rule.
        self.texts: Spool[tuple[str, ...]] = Spool()
        self.marks: Spool[tuple[Marks, set[str]]] = Spool()
        # The files and the annotators that have at least one mark.
        self.marked_files: set[str] = set()
        self.busy: set[str] = set()

        self.tokens: dict[str, int] = {}
        self.spans, self.details = Counter(dict.fromkeys(scheme.label, 0)), Counter[str]()
        self.links = self.pairs = self.broken = 0
        self.first_broken: list[str] = []
        for item in incoming:
            self._add(item.record, item.problems)
            self._count(item.record, item.problems)

    def _add(self, record: Record, problems: list[Violation]) -> None:
        text, markup = record.text, record.markup
        sentences, tokens, metadata = map(_json, (text.sentences, text.tokens, record.metadata))
        self.texts.append((text.content, sentences, tokens, record.before, record.after, metadata))
        flagged = flagged_ids(problems)
        self.marks.append((marks_in(markup or _EMPTY, text, self.scheme, flagged), flagged))
        digest = Text(text_digest(text.content), (), ())
        self.outlines.append(
            replace(record, text=digest, markup=markup and _EMPTY, before="", after="", metadata=_NO_METADATA)
        )
        if markup and not markup.is_empty:
            self.marked_files.add(record.file)
            self.busy.add(record.annotator)

    def _count(self, record: Record, problems: list[Violation]) -> None:
        self.tokens.setdefault(record.id, len(record.text.tokens))
        self.broken += len(problems)
        self.first_broken += [
            f"{record.id}: {one.message}" for one in problems[: _BROKEN_KEPT - len(self.first_broken)]
        ]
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
