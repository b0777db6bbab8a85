"""The trivial baseline for links: adjacent spans get the link that adjacent spans with their labels usually have."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

import msgspec

from annotator.corpus.markup import Markup, Span
from annotator.corpus.scheme import LinkType, Scheme
from annotator.corpus.scores import link_key, link_keys
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.pairs import Scored, ScoringLinker, can_join, linkable_spans

_SHARES = "adjacent.json"

Shares = dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]]


class AdjacentLinker(ScoringLinker):
    def __init__(self, shares: Shares, setup: Setup) -> None:
        self.shares, self.setup = shares, setup

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        answers: defaultdict[str, Counter[bool]] = defaultdict(Counter)
        for example in examples:
            drawn = link_keys(example.markup, setup.scheme)
            for case, kind, source, target in _neighbours(example, setup.scheme):
                answers[case][link_key(kind, source.key, target.key) in drawn] += 1
        return cls({case: counts[True] / counts.total() for case, counts in answers.items()}, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(msgspec.json.decode((folder / _SHARES).read_bytes(), type=Shares), setup)

    def save(self, folder: Path) -> None:
        (folder / _SHARES).write_bytes(msgspec.json.encode(self.shares))

    def scored(self, text: Text, markup: Markup) -> Iterator[Scored]:
        for case, kind, source, target in _neighbours(Example(text, markup), self.setup.scheme):
            yield self.shares.get(case, 0.0), kind, source, target


def _neighbours(example: Example, scheme: Scheme) -> Iterator[tuple[str, LinkType, Span, Span]]:
    text = example.text
    for earlier, later in pairwise(linkable_spans(example, scheme)):
        together = text.sentence_at(earlier.start) == text.sentence_at(later.start)
        for kind in scheme.relations.values():
            for way, source, target in ((">", earlier, later), ("<", later, earlier)):
                if can_join(kind, source, target, text):
                    yield f"{earlier.label} {way}{kind.name} {later.label} {together}", kind, source, target
