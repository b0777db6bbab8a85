"""Several people's markup on one context, in the form that comparing needs."""

from dataclasses import dataclass
from datetime import datetime

from annotator.corpus.markup import Markup, SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import LinkKey, link_key
from annotator.corpus.text import Text


@dataclass(frozen=True)
class Shared:
    """A context with the markup of each person who submitted it, and when the last of them did."""

    id: int
    text: Text
    markups: dict[str, Markup]
    completed: datetime


class Version:
    """Markup without its ids. A mark that is there twice counts once."""

    __slots__ = ("anchor_of", "links", "parts", "spans")

    def __init__(self, markup: Markup, scheme: Scheme) -> None:
        keys = {span.id: (span.label, span.fragments) for span in markup.spans}
        self.spans: dict[SpanKey, None] = dict.fromkeys(keys.values())
        self.links: set[LinkKey] = set()
        self.parts: dict[SpanKey, set[tuple[str, SpanKey]]] = {
            key: set() for key in self.spans if key[0] in scheme.anchors
        }
        self.anchor_of: dict[SpanKey, SpanKey] = {}
        for link in markup.links:
            source, target = keys[link.source], keys[link.target]
            if link.type not in scheme.roles:
                self.links.add(link_key(scheme.link[link.type], source, target))
            elif source in self.parts:
                self.parts[source].add((link.type, target))
                if target[0] in scheme.element_roles:
                    self.anchor_of[target] = source
