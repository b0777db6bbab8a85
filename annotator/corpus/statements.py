"""Statements: an anchor span with the spans that role links attach to it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from annotator.corpus.markup import Link, Markup, MarkupBuilder, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text

# Where an element's anchor lies, seen from the element.
Side = Literal["LEFT", "RIGHT"]


@dataclass(frozen=True)
class Statement:
    anchor: Span
    parts: list[tuple[str, Span]]


def statements(markup: Markup, scheme: Scheme) -> list[Statement]:
    """In reading order of their anchors."""
    spans = markup.spans_by_id()
    anchors = sorted((span for span in markup.spans if span.label in scheme.anchors), key=lambda span: span.fragments)
    found = {anchor.id: Statement(anchor, []) for anchor in anchors}
    for link in markup.links:
        if link.type in scheme.roles and link.source in found:
            found[link.source].parts.append((link.type, spans[link.target]))
    return list(found.values())


def relations(markup: Markup, scheme: Scheme) -> list[Link]:
    return [link for link in markup.links if link.type not in scheme.roles]


def sides(markup: Markup, scheme: Scheme) -> dict[str, Side]:
    """The side of each attached element, by span id."""
    spans = markup.spans_by_id()
    return {
        link.target: "LEFT" if spans[link.source].start < spans[link.target].start else "RIGHT"
        for link in markup.links
        if link.type in scheme.roles and spans[link.target].label in scheme.element_roles
    }


class Anchors:
    """Finds an element's nearest anchor on a given side, within the role's reach."""

    def __init__(self, spans: Iterable[Span], text: Text, scheme: Scheme) -> None:
        self.text, self.scheme = text, scheme
        in_order = sorted((span for span in spans if span.label in scheme.anchors), key=lambda span: span.start)
        self.by_role = {
            name: [span for span in in_order if span.label in role.sources] for name, role in scheme.roles.items()
        }

    def nearest(self, element: Span, side: Side) -> Span | None:
        role = self.scheme.element_roles[element.label]
        anchors = self.by_role[role.name]
        at = bisect_left(anchors, element.start, key=lambda span: span.start) - (side == "LEFT")
        if not 0 <= at < len(anchors):
            return None
        in_one_sentence = self.text.sentence_at(anchors[at].start) == self.text.sentence_at(element.start)
        return anchors[at] if in_one_sentence or role.reach == "context" else None


def attach_by_side(builder: MarkupBuilder, elements: Sequence[tuple[Span, Side]], text: Text, scheme: Scheme) -> None:
    """Add the role links that sides imply. An element with no anchor on its side stays loose."""
    anchors = Anchors(builder.spans, text, scheme)
    for element, side in elements:
        if anchor := anchors.nearest(element, side):
            builder.link(scheme.element_roles[element.label].name, anchor, element)


def roles_lost_to_sides(markup: Markup, text: Text, scheme: Scheme, side_of: dict[str, Side] | None = None) -> int:
    """How many role links a reader could not rebuild from the sides alone."""
    spans, anchors = markup.spans_by_id(), Anchors(markup.spans, text, scheme)
    side_of = sides(markup, scheme) if side_of is None else side_of
    return sum(
        link.target not in side_of
        or anchors.nearest(spans[link.target], side_of[link.target]) is not spans[link.source]
        for link in markup.links
        if link.type in scheme.roles
    )
