"""The spans, links and answers on one context. People, models, gold and importers all produce this type."""

from collections.abc import Set
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from annotator.corpus.text import Range

MAX_MARKS = 20_000
MAX_NOTE_CHARACTERS = 10_000

Id = Annotated[str, Meta(min_length=1, max_length=64)]
Note = Annotated[str, Meta(max_length=MAX_NOTE_CHARACTERS)]
Confidence = Annotated[float, Meta(ge=0, le=1)]
Attributes = dict[str, str | bool]
# "model" marks a suggestion. Accepting one turns it into "accepted", or "corrected" if it was changed first.
Origin = Literal["drawn", "accepted", "corrected", "imported", "model"]
SpanKey = tuple[str, tuple[Range, ...]]


def _drawn() -> Origin:
    """msgspec omits a plain default when encoding. A factory makes it write the origin every time."""
    return "drawn"


class Value(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """The base of small immutable values. They form no cycles, so the garbage collector needn't track them."""


class Reference(Value, frozen=True):
    """An entry in an outside resource, such as Wikidata."""

    resource: str
    entry: str
    name: str = ""


class Span(Value, frozen=True):
    id: Id
    label: str
    fragments: Annotated[tuple[Range, ...], Meta(min_length=1)]
    attributes: Attributes = {}
    references: tuple[Reference, ...] = ()
    note: Note = ""
    origin: Origin = field(default_factory=_drawn)
    confidence: Confidence | None = None

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return self.fragments[-1][1]

    @property
    def key(self) -> SpanKey:
        """Two spans with the same key are the same mark, whoever made them."""
        return self.label, self.fragments


class Link(Value, frozen=True):
    id: Id
    type: str
    source: Id
    target: Id
    attributes: Attributes = {}
    note: Note = ""
    origin: Origin = field(default_factory=_drawn)
    confidence: Confidence | None = None


class Alternative(Value, frozen=True):
    value: Note
    confidence: Confidence


class Answer(Value, frozen=True):
    value: Note
    origin: Origin = field(default_factory=_drawn)
    confidence: Confidence | None = None
    note: Note = ""
    # A model's next best answers, the best first.
    alternatives: Annotated[tuple[Alternative, ...], Meta(max_length=20)] = ()


class Markup(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    version: Literal[1] = 1
    spans: Annotated[tuple[Span, ...], Meta(max_length=MAX_MARKS)] = ()
    links: Annotated[tuple[Link, ...], Meta(max_length=MAX_MARKS)] = ()
    answers: dict[str, Answer] = {}

    @property
    def is_empty(self) -> bool:
        return not (self.spans or self.answers)

    def spans_by_id(self) -> dict[str, Span]:
        return {span.id: span for span in self.spans}

    def without(self, spans: Set[str], links: Set[str] = frozenset()) -> "Markup":
        """Removes the marks with these ids, and the links of the removed spans."""
        kept = (one for one in self.links if one.id not in links and spans.isdisjoint((one.source, one.target)))
        return replace(self, spans=tuple(one for one in self.spans if one.id not in spans), links=tuple(kept))

    def notes(self) -> list[str]:
        return [mark.note for mark in self.marks() if mark.note]

    def marks(self) -> tuple[Span | Link | Answer, ...]:
        return (*self.spans, *self.links, *self.answers.values())


def used_suggestions(markup: Markup) -> bool:
    return any(mark.origin in ("accepted", "corrected") for mark in markup.marks())


def as_accepted(markup: Markup) -> Markup:
    """Changes each origin "model" to "accepted", for when a person accepts a suggestion."""
    if "model" not in [mark.origin for mark in markup.marks()]:
        return markup
    return replace(
        markup,
        spans=tuple(replace(span, origin="accepted") if span.origin == "model" else span for span in markup.spans),
        links=tuple(replace(link, origin="accepted") if link.origin == "model" else link for link in markup.links),
        answers={
            name: replace(answer, origin="accepted", alternatives=()) if answer.origin == "model" else answer
            for name, answer in markup.answers.items()
        },
    )


class MarkupBuilder:
    """Collects marks of one origin and numbers them."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.spans: list[Span] = []
        self.links: list[Link] = []

    def span(self, label: str, *fragments: Range, confidence: float | None = None) -> Span:
        span = Span(f"s{len(self.spans) + 1}", label, fragments, origin=self.origin, confidence=confidence)
        self.spans.append(span)
        return span

    def link(self, type: str, source: Span, target: Span, confidence: float | None = None) -> Link:
        link = Link(f"l{len(self.links) + 1}", type, source.id, target.id, origin=self.origin, confidence=confidence)
        self.links.append(link)
        return link

    def build(self) -> Markup:
        return Markup(spans=tuple(self.spans), links=tuple(self.links))
