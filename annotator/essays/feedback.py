"""Which parts of the ideal explanation one essay has. docs/explanations.md gives the definitions."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec.structs import replace

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.essays.ideal import concepts
from annotator.essays.longest_path import Chain, longest_chain

State = Literal["present", "missing", "reversed", "extra"]
STATES: tuple[State, ...] = ("present", "missing", "reversed", "extra")


class Part(NamedTuple):
    """A link or a concept of an explanation. A concept has only a `source`."""

    source: str
    target: str = ""
    type: str = ""

    @property
    def id(self) -> str:
        return hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:10]

    @property
    def is_link(self) -> bool:
        return bool(self.type)

    @property
    def turned(self) -> "Part":
        return Part(self.target, self.source, self.type)


@dataclass(frozen=True)
class Finding:
    part: Part
    state: State
    # Each place where the essay says it: (span,) for a concept, and (source, target) for a link.
    mentions: tuple[tuple[Span, ...], ...] = ()
    # The mentions of the reverse link, if the essay has the link in both directions.
    contrary: tuple[tuple[Span, ...], ...] = ()


@dataclass(frozen=True)
class Feedback:
    findings: list[Finding]
    chain: Chain

    def those(self, state: State, *, links: bool) -> list[Finding]:
        return [one for one in self.findings if one.state == state and one.part.is_link == links]


class Ideal:
    """A scheme's ideal explanation. A concept that none of its links touches is not expected of an essay."""

    def __init__(self, scheme: Scheme) -> None:
        self.labels = concepts(scheme)
        self.links = [Part(link.source, link.target, link.type) for link in scheme.ideal]
        ends = {end for link in self.links for end in (link.source, link.target)}
        self.concepts = [Part(name) for name in self.labels if name in ends]
        self.parts = dict.fromkeys(self.concepts + self.links)
        self.types = {link.type for link in self.links}

    def name(self, part: Part) -> str:
        if not part.is_link:
            return part.source
        return f"{part.source} → {part.target}" + (f" ({part.type})" if len(self.types) > 1 else "")

    def chain(self) -> Chain:
        return longest_chain((link.source, link.target) for link in self.links)

    def feedback(self, markup: Markup) -> Feedback:
        said, findings = self._said(markup), []
        for part in self.parts:
            against = tuple(said.pop(part.turned, ())) if part.is_link and part.turned not in self.parts else ()
            if mentions := tuple(said.pop(part, ())):
                findings.append(Finding(part, "present", mentions, against))
            else:
                findings.append(Finding(part, "reversed" if against else "missing", against))
        findings += [Finding(part, "extra", tuple(mentions)) for part, mentions in said.items()]
        given = (one.part for one in findings if one.state == "present" and one.part.is_link)
        return Feedback(findings, longest_chain((link.source, link.target) for link in given))

    def _said(self, markup: Markup) -> dict[Part, list[tuple[Span, ...]]]:
        """Return each part's mentions in reading order, ignoring retired labels and links that no ideal could have.

        Those are links of a type that the ideal doesn't use, and links from a concept to itself.
        """
        spans = {span.id: span for span in markup.spans if span.label in self.labels}
        said: defaultdict[Part, list[tuple[Span, ...]]] = defaultdict(list)
        for span in sorted(spans.values(), key=lambda span: span.fragments):
            said[Part(span.label)].append((span,))
        links = [
            link for link in markup.links if link.type in self.types and {link.source, link.target} <= spans.keys()
        ]
        for link in sorted(links, key=lambda link: spans[link.source].fragments):
            source, target = spans[link.source], spans[link.target]
            if source.label != target.label:
                said[Part(source.label, target.label, link.type)].append((source, target))
        return said


def readable(markup: Markup, scheme: Scheme) -> Markup:
    """Drop the marks whose label or link type has left the scheme since the model made them."""
    spans = tuple(span for span in markup.spans if span.label in scheme.label)
    kept = {span.id for span in spans}
    links = tuple(link for link in markup.links if link.type in scheme.link and {link.source, link.target} <= kept)
    return replace(markup, spans=spans, links=links)
