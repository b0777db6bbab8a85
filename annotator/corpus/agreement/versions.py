"""Several people's markup on one context, in the form that comparing needs."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from annotator.corpus.answers import answer_keys
from annotator.corpus.markup import Markup, SpanKey
from annotator.corpus.matching import Details, details_of, match_overlapping
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import LinkKey, link_key
from annotator.corpus.text import Text


@dataclass(frozen=True)
class SharedContext:
    """A context with the markup of each person who submitted it, and when the last of them did."""

    id: int
    text: Text
    markups: dict[str, Markup]
    completed: datetime
    # For each person, the fields that were added to the scheme after they submitted.
    unasked: dict[str, frozenset[str]] = field(default_factory=dict)


class Version:
    """Markup as sets, without its ids. A mark that is there twice counts once."""

    def __init__(self, markup: Markup, scheme: Scheme, text: Text | None = None, unasked: Collection[str] = ()) -> None:
        self.unasked = unasked
        self.answers = dict(answer_keys(markup, scheme, text)) if markup.answers else {}
        keys = {span.id: (span.label, span.fragments) for span in markup.spans}
        self.spans: set[SpanKey] = set(keys.values())
        self.labels = [key[0] for key in self.spans]
        self.links: set[LinkKey] = set()
        self.anchor_of: dict[SpanKey, SpanKey] = {}
        # The role links to spans that need no anchor. Such a span can be in any number of statements.
        self.arguments: set[LinkKey] = set()
        self.details = {span.key: details_of(span) for span in markup.spans if span.attributes or span.references}
        self.link_details: dict[LinkKey, Details] = {
            link_key(scheme.link[link.type], keys[link.source], keys[link.target]): details_of(link)
            for link in (markup.links if scheme.attributes else ())
        }
        roles, anchors, elements = scheme.roles, scheme.anchors, scheme.element_roles
        parts: dict[str, list[tuple[str, SpanKey]]] = {id: [] for id, key in keys.items() if key[0] in anchors}
        for link in markup.links:
            target = keys[link.target]
            if link.type not in roles:
                self.links.add(link_key(scheme.link[link.type], keys[link.source], target))
            elif link.source in parts:
                parts[link.source].append((link.type, target))
                if target[0] in elements:
                    self.anchor_of[target] = keys[link.source]
                else:
                    self.arguments.add(link_key(roles[link.type], keys[link.source], target))
        self.memberships = set(self.anchor_of.items())
        self.statements = {(keys[id], frozenset(its_parts)) for id, its_parts in parts.items()}


class ComparisonSide(NamedTuple):
    """One person's part in a comparison of two."""

    version: Version
    # Their spans that the other has with other boundaries, each with the other's span.
    near: dict[SpanKey, SpanKey]
    # Their spans that have no counterpart.
    lone: set[SpanKey]

    def counterpart(self, key: SpanKey) -> SpanKey | None:
        return None if key in self.lone else self.near.get(key, key)


def compare(ours: Version, theirs: Version) -> tuple[ComparisonSide, ComparisonSide]:
    """Matches up the spans that differ. People mostly agree, so later steps need look only at these few."""
    only_ours, only_theirs = ours.spans - theirs.spans, theirs.spans - ours.spans
    near = match_overlapping(only_ours, only_theirs, same_label=True) if only_ours and only_theirs else {}
    back = {other: one for one, other in near.items()}
    return ComparisonSide(ours, near, only_ours.difference(near)), ComparisonSide(
        theirs, back, only_theirs.difference(back)
    )
