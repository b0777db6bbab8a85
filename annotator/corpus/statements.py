"""Statements: an anchor span with the spans that role links attach to it."""

from collections.abc import Sequence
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


def nearest_anchor(element: Span, side: Side, spans: Sequence[Span], text: Text, scheme: Scheme) -> Span | None:
    """The anchor that a side points to: the closest there, within the role's reach."""
    role = scheme.element_roles[element.label]
    sentence = text.sentence_at(element.start)
    candidates = (
        span
        for span in spans
        if span.label in role.sources
        and (span.start < element.start) == (side == "LEFT")
        and (role.reach == "context" or text.sentence_at(span.start) == sentence)
    )
    return min(candidates, key=lambda span: abs(span.start - element.start), default=None)


def attach_by_side(builder: MarkupBuilder, elements: Sequence[tuple[Span, Side]], text: Text, scheme: Scheme) -> None:
    """Add the role links that sides imply. An element with no anchor on its side stays loose."""
    anchors = [span for span in builder.spans if span.label in scheme.anchors]
    for element, side in elements:
        if anchor := nearest_anchor(element, side, anchors, text, scheme):
            builder.link(scheme.element_roles[element.label].name, anchor, element)


def roles_lost_to_sides(markup: Markup, text: Text, scheme: Scheme) -> int:
    """How many role links a reader could not rebuild from the sides alone."""
    spans, side_of = markup.spans_by_id(), sides(markup, scheme)
    anchors = [span for span in markup.spans if span.label in scheme.anchors]
    return sum(
        link.target not in side_of
        or nearest_anchor(spans[link.target], side_of[link.target], anchors, text, scheme) is not spans[link.source]
        for link in markup.links
        if link.type in scheme.roles
    )
