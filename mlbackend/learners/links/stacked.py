"""Hughes, Hastings and Britt's stacked model: logistic regression on the concepts that the tagger finds in a sentence.

It learns from what the tagger makes of contexts that it has not seen, since on its own it would seem never to err.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Self

import msgspec

from annotator.corpus.markup import Markup, Span
from annotator.corpus.splits import folds
from annotator.corpus.text import Text
from mlbackend.learners.catalogue import LEARNERS
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.logistic import fit_weights, probability
from mlbackend.learners.links.pair_features import Features
from mlbackend.learners.links.pairs import Scored, ScoringLinker
from mlbackend.learners.links.patterns import CandidateLink, LinkPattern, candidate_links, commonest_patterns

FOLDS, INVERSE_PENALTY = 3, 1.0
_WEIGHTS = "stacked.json"

Classifiers = list[tuple[LinkPattern, Features]]
# What the model classifies: a link pattern, and the sentence of the link's source.
Question = tuple[LinkPattern, int]


def out_of_fold(examples: Sequence[Example], setup: Setup) -> list[Markup]:
    """Each example's spans, as found by a tagger that learnt from the others."""
    texts = [example.text.content for example in examples]
    if len(parts := folds(texts, texts, FOLDS, setup.seed)) < 2:
        return [example.markup for example in examples]
    found: dict[int, Markup] = {}
    for number, part in enumerate(parts):
        stage = setup.during(number / len(parts), (number + 1) / len(parts), "Tagging for the stacked linker")
        learnt = [examples[at] for other in parts if other is not part for at in other]
        predictions = (
            resolve_name(LEARNERS[setup.learner].path).fit(learnt, stage).predict([examples[at].text for at in part])
        )
        found |= {at: prediction.markup for at, prediction in zip(part, predictions, strict=True)}
    return [found[at] for at in range(len(examples))]


class StackedLinker(ScoringLinker):
    def __init__(self, classifiers: Classifiers, setup: Setup) -> None:
        self.classifiers, self.setup = dict(classifiers), setup

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        asked: dict[LinkPattern, tuple[list[Features], list[bool]]]
        asked = {pattern: ([], []) for pattern in commonest_patterns(examples, setup.scheme)}
        for example, found in zip(examples, out_of_fold(examples, setup), strict=True) if asked else ():
            sentences, right = _by_sentence(example.text, found), _questions(example, setup)
            for pattern, here in _questions(Example(example.text, found), setup):
                if pattern in asked:
                    asked[pattern][0].append(_describe(sentences, here, pattern.apart))
                    asked[pattern][1].append(any(one.linked for one in right.get((pattern, here), ())))
        return cls([(pattern, fit_weights(*table, INVERSE_PENALTY)) for pattern, table in asked.items()], setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(msgspec.json.decode((folder / _WEIGHTS).read_bytes(), type=Classifiers), setup)

    def save(self, folder: Path) -> None:
        (folder / _WEIGHTS).write_bytes(msgspec.json.encode(list(self.classifiers.items())))

    def scored(self, text: Text, markup: Markup) -> Iterator[Scored]:
        """It decides only that a sentence has a link of some pattern. The nearest two spans that fit are its ends."""
        sentences = _by_sentence(text, markup)
        for (pattern, here), fitting in _questions(Example(text, markup), self.setup).items():
            if weights := self.classifiers.get(pattern):
                _, kind, source, target, _ = min(fitting, key=_gap)
                yield probability(weights, _describe(sentences, here, pattern.apart)), kind, source, target


def _gap(one: CandidateLink) -> tuple[int, int]:
    return max(one.source.start, one.target.start) - min(one.source.end, one.target.end), one.source.start


def _questions(example: Example, setup: Setup) -> dict[Question, list[CandidateLink]]:
    found = defaultdict(list)
    for one in candidate_links(example, setup.scheme):
        found[one.pattern, example.text.sentence_at(one.source.start)].append(one)
    return found


def _by_sentence(text: Text, markup: Markup) -> list[dict[str, list[Span]]]:
    """Each sentence's spans by label, in reading order."""
    sentences: list[dict[str, list[Span]]] = [{} for _ in text.sentences]
    for span in sorted(markup.spans, key=lambda span: span.start):
        sentences[text.sentence_at(span.start)].setdefault(span.label, []).append(span)
    return sentences


def _describe(sentences: list[dict[str, list[Span]]], here: int, apart: int) -> Features:
    features: Features = {}
    for side, number in (("source", here), ("target", here + apart))[: 2 if apart else 1]:
        for label, spans in sentences[number].items():
            sure = [1.0 if span.confidence is None else span.confidence for span in spans]
            features |= {f"{side}:most={label}": max(sure), f"{side}:least={label}": min(sure)}
            features[f"{side}:count={min(len(spans), 3)},{label}"] = 1
    for (label, ours), (other, theirs) in product(sentences[here].items(), sentences[here + apart].items()):
        if apart or ours[0].start < theirs[-1].start:
            features[f"pair={label}>{other}"] = 1
    return features
