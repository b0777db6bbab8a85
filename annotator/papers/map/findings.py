"""Turning the markup of a passage into self-contained rows of the map."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.statements import Statement, relations, statements
from annotator.corpus.text import Range, Text


class Mark(Struct, frozen=True):
    """A span, with offsets into the paper's text."""

    label: str
    words: str
    start: int
    end: int
    confidence: float | None


class Linked(Struct, frozen=True):
    type: str
    to: Mark
    confidence: float | None


class Finding(Struct, frozen=True):
    """A statement; or, in a scheme without statements, a span."""

    head: Mark
    parts: list[Mark]
    linked: list[Linked]
    # The text of the sentences that hold the head and parts, and its offset in the paper.
    excerpt: str
    excerpt_start: int
    # Sentence indices in the paper: the head's sentence, and the window in which it was marked.
    sentence: int
    window: Range

    @property
    def marks(self) -> list[Mark]:
        return sorted([self.head, *self.parts], key=lambda mark: mark.start)

    @property
    def phrase(self) -> str:
        return " ".join(mark.words for mark in self.marks)


def findings(paper: Text, window: Range, markup: Markup, scheme: Scheme) -> Iterator[Finding]:
    """The markup's offsets count from the start of the window."""
    origin, spans = paper.sentences[window[0]][0], markup.spans_by_id()

    def mark(span: Span) -> Mark:
        words = paper.quote((origin + start, origin + end) for start, end in span.fragments)
        return Mark(span.label, words, origin + span.start, origin + span.end, span.confidence)

    linked: defaultdict[str, list[Linked]] = defaultdict(list)
    for link in relations(markup, scheme):
        linked[link.source].append(Linked(link.type, mark(spans[link.target]), link.confidence))
    for statement in statements(markup, scheme) if scheme.anchors else (Statement(span, []) for span in markup.spans):
        head, parts = mark(statement.anchor), [mark(span) for _, span in statement.parts]
        start = paper.sentences[paper.sentence_at(min(one.start for one in (head, *parts)))][0]
        end = paper.sentences[paper.sentence_at(max(one.end for one in (head, *parts)) - 1)][1]
        sentence = paper.sentence_at(head.start)
        yield Finding(head, parts, linked[statement.anchor.id], paper.content[start:end], start, sentence, window)
