"""What all linkers share: the pairs of spans that a link could join, and drawing the likely ones within the rules."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.scores import LinkKey, link_key, link_keys, linkable_pairs
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup

# Long documents have too many pairs to try them all, and links are seldom further apart than this.
MAX_SENTENCES_APART = 10
# With overlap, ten sentences can hold any number of spans, so the distance in spans is limited too.
MAX_SPANS_APART = 16

Pair = tuple[Span, Span]
Scored = tuple[float, LinkType, Span, Span]


def pairs_of(markup: Markup, kind: LinkType, text: Text) -> list[Pair]:
    return [
        (source, target)
        for source, target in linkable_pairs(markup.spans, kind, text)
        if abs(text.sentence_at(source.start) - text.sentence_at(target.start)) <= MAX_SENTENCES_APART
    ]


def can_join(kind: LinkType, source: Span, target: Span, text: Text) -> bool:
    """Whether a link of this type may join them. A symmetric type is allowed in one direction only."""
    apart = abs(text.sentence_at(source.start) - text.sentence_at(target.start))
    return (
        kind.joins(source.label, target.label)
        and (source.key < target.key if kind.symmetric else source.key != target.key)
        and apart <= (0 if kind.reach == "sentence" else MAX_SENTENCES_APART)
    )


def candidate_pairs(example: Example, kind: LinkType, scheme: Scheme) -> list[Pair]:
    if not scheme.overlap:
        return pairs_of(example.markup, kind, example.text)
    spans = [span for span in linkable_spans(example, scheme) if span.label in (*kind.sources, *kind.targets)]
    return [
        (source, target)
        for at, source in enumerate(spans)
        for target in spans[max(at - MAX_SPANS_APART, 0) : at + MAX_SPANS_APART + 1]
        if can_join(kind, source, target, example.text)
    ]


def answered_pairs(
    examples: Sequence[Example], kind: LinkType, setup: Setup
) -> Iterator[tuple[Example, list[Pair], list[bool]]]:
    """Yields each example that has candidate pairs, with the pairs and whether each is linked."""
    for done, example in enumerate(examples):
        setup.progress("Learning the links", done / len(examples))
        if pairs := candidate_pairs(example, kind, setup.scheme):
            drawn = link_keys(example.markup, setup.scheme)
            yield example, pairs, [link_key(kind, source.key, target.key) in drawn for source, target in pairs]


def linkable_spans(example: Example, scheme: Scheme) -> list[Span]:
    """The spans that some link could join, each once and in reading order."""
    ends = {label for kind in scheme.relations.values() for label in (*kind.sources, *kind.targets)}
    distinct = {span.key: span for span in reversed(example.markup.spans) if span.label in ends}
    worded = (span for span in distinct.values() if example.text.tokens_in(span.start, span.end))
    return sorted(worded, key=lambda span: (span.start, -span.end, span.label))


class ScoringLinker(ABC):
    """Gives links a probability each, and draws the likely ones from the surest down, as far as limits allow."""

    setup: Setup

    @abstractmethod
    def scored(self, text: Text, markup: Markup) -> Iterable[Scored]:
        """Each link once, and only those that the scheme allows."""

    def likely(self, scored: list[Scored]) -> Iterable[Scored]:
        """Selects the links to draw. Both the input and the output have the most probable first."""
        return (one for one in scored if one[0] > 0.5)

    def chances(self, text: Text, markup: Markup) -> dict[LinkKey, float]:
        scored = self.scored(text, markup)
        return {link_key(kind, source.key, target.key): sure for sure, kind, source, target in scored}

    def link(self, text: Text, markup: Markup) -> Markup:
        links = [link for link in markup.links if link.type in self.setup.scheme.roles]
        used: Counter[tuple[str, str]] = Counter()
        for sure, kind, source, target in self.likely(sorted(self.scored(text, markup), key=lambda one: -one[0])):
            if kind.limit is None or used[kind.name, source.id] < kind.limit:
                used[kind.name, source.id] += 1
                id = f"r{len(links) + 1}"
                links.append(Link(id, kind.name, source.id, target.id, origin="model", confidence=round(sure, 3)))
        return replace(markup, links=tuple(links))


class PairLinker(ScoringLinker):
    """Decides each pair by itself, with one classifier for each link type."""

    @abstractmethod
    def probabilities(self, kind: LinkType, example: Example, pairs: list[Pair]) -> Sequence[float]: ...

    def scored(self, text: Text, markup: Markup) -> Iterator[Scored]:
        example = Example(text, markup)
        for kind in self.setup.scheme.relations.values():
            if pairs := candidate_pairs(example, kind, self.setup.scheme):
                for sure, pair in zip(self.probabilities(kind, example, pairs), pairs, strict=True):
                    yield float(sure), kind, *pair
