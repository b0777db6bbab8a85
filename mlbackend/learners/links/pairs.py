"""What all linkers share: the pairs of spans that a link could join, and drawing the likely ones within the rules."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.scheme import LinkType
from annotator.corpus.scores import LinkKey, link_key, link_keys, linkable_pairs
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup

# Long documents have too many pairs to try them all, and links are seldom further apart than this.
MAX_SENTENCES_APART = 10

Pair = tuple[Span, Span]


def pairs_of(markup: Markup, kind: LinkType, text: Text) -> list[Pair]:
    return [
        (source, target)
        for source, target in linkable_pairs(markup.spans, kind, text)
        if abs(text.sentence_at(source.start) - text.sentence_at(target.start)) <= MAX_SENTENCES_APART
    ]


def answered_pairs(
    examples: Sequence[Example], kind: LinkType, setup: Setup
) -> Iterator[tuple[Example, list[Pair], list[bool]]]:
    """Each example that has pairs, with them and whether each is linked."""
    for done, example in enumerate(examples):
        setup.progress("Learning the links", done / len(examples))
        if pairs := pairs_of(example.markup, kind, example.text):
            drawn = link_keys(example.markup, setup.scheme)
            yield example, pairs, [link_key(kind, source.key, target.key) in drawn for source, target in pairs]


class PairLinker(ABC):
    """Decides each pair by itself, with one classifier for each link type."""

    setup: Setup

    @abstractmethod
    def probabilities(self, kind: LinkType, example: Example, pairs: list[Pair]) -> Sequence[float]: ...

    def _scored(self, text: Text, markup: Markup) -> Iterator[tuple[float, LinkType, Span, Span]]:
        for kind in self.setup.scheme.relations.values():
            if pairs := pairs_of(markup, kind, text):
                for sure, pair in zip(self.probabilities(kind, Example(text, markup), pairs), pairs, strict=True):
                    yield float(sure), kind, *pair

    def chances(self, text: Text, markup: Markup) -> dict[LinkKey, float]:
        scored = self._scored(text, markup)
        return {link_key(kind, source.key, target.key): sure for sure, kind, source, target in scored}

    def link(self, text: Text, markup: Markup) -> Markup:
        links = [link for link in markup.links if link.type in self.setup.scheme.roles]
        used: Counter[tuple[str, str]] = Counter()
        for sure, kind, source, target in sorted(self._scored(text, markup), key=lambda scored: -scored[0]):
            if sure > 0.5 and (kind.limit is None or used[kind.name, source.id] < kind.limit):
                used[kind.name, source.id] += 1
                id = f"r{len(links) + 1}"
                links.append(Link(id, kind.name, source.id, target.id, origin="model", confidence=round(sure, 3)))
        return replace(markup, links=tuple(links))
