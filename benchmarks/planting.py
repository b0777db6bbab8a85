"""Puts one mistake into a context's markup. The result is still valid under the scheme, as a submission must be."""

import random
from collections.abc import Iterator

from msgspec.structs import replace

from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import linkable_pairs
from annotator.corpus.text import Text
from annotator.corpus.validation import validate

KINDS = ("missing span", "boundary", "label", "link")


def plant(kind: str, text: Text, markup: Markup, scheme: Scheme, chance: random.Random) -> Markup | None:
    """Any of the valid mistakes of this kind, each as likely as the next."""
    ways = {"missing span": _without_a_span, "boundary": _rebounded, "label": _relabelled, "link": _relinked}[kind]
    valid = [one for one in ways(text, markup, scheme) if not validate(one, text, scheme)]
    return chance.choice(valid) if valid else None


def _swapped(markup: Markup, span: Span) -> Markup:
    return replace(markup, spans=tuple(span if other.id == span.id else other for other in markup.spans))


def _without_a_span(text: Text, markup: Markup, scheme: Scheme) -> Iterator[Markup]:
    for span in markup.spans:
        links = tuple(link for link in markup.links if span.id not in (link.source, link.target))
        yield Markup(spans=tuple(other for other in markup.spans if other is not span), links=links)


def _rebounded(text: Text, markup: Markup, scheme: Scheme) -> Iterator[Markup]:
    """One end is off by one or two tokens."""
    for span in markup.spans:
        held = text.tokens_in(span.start, span.end)
        for off in (-2, -1, 1, 2):
            for first, last in ((held[0] + off, held[-1]), (held[0], held[-1] + off)):
                if 0 <= first <= last < len(text.tokens):
                    yield _swapped(markup, replace(span, fragments=((text.tokens[first][0], text.tokens[last][1]),)))


def _relabelled(text: Text, markup: Markup, scheme: Scheme) -> Iterator[Markup]:
    """An element keeps its statement if its new label has a role. Any other link that no longer fits goes."""
    for span in markup.spans:
        for label in [label for label in scheme.label if label != span.label]:
            changed, role = _swapped(markup, replace(span, label=label)), scheme.element_roles.get(label)
            ends = changed.spans_by_id()
            links = [
                replace(link, type=role.name) if role and link.type in scheme.roles and link.target == span.id else link
                for link in markup.links
            ]
            fitting = (
                link for link in links if scheme.link[link.type].joins(ends[link.source].label, ends[link.target].label)
            )
            yield replace(changed, links=tuple(fitting))


def _relinked(text: Text, markup: Markup, scheme: Scheme) -> Iterator[Markup]:
    """A link is taken away, or one is added."""
    for kind in scheme.relations.values():
        for source, target in linkable_pairs(markup.spans, kind, text):
            others = [
                link
                for link in markup.links
                if (link.type, link.source, link.target) != (kind.name, source.id, target.id)
            ]
            added = [Link("planted", kind.name, source.id, target.id)] * (len(others) == len(markup.links))
            yield replace(markup, links=(*others, *added))
