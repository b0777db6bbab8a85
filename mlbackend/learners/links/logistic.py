"""A logistic regression for each link type, over the pairs of spans that it could join."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import replace
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from annotator.corpus.markup import Link, Markup, Span
from annotator.corpus.scheme import LinkType
from annotator.corpus.scores import link_key, link_keys, linkable_pairs
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.pair_features import Features, PairDescriber

# Strong, since there are far more word features than pairs.
INVERSE_PENALTY = 0.3
# Long documents have too many pairs to try them all, and links are seldom further apart than this.
MAX_SENTENCES_APART = 10
_BIAS = "bias"
_WEIGHTS = "logistic.json"


class LogisticLinker:
    def __init__(self, weights: dict[str, Features], setup: Setup) -> None:
        self.weights, self.scheme = weights, setup.scheme

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        weights = {}
        for kind in setup.scheme.relations.values():
            rows, answers = [], []
            for done, example in enumerate(examples):
                setup.progress("Learning the links", done / len(examples))
                describer = PairDescriber(example.text, example.markup, setup.scheme)
                drawn = link_keys(example.markup, setup.scheme)
                for source, target in _pairs(example.markup, kind, example.text):
                    rows.append(describer.describe(source, target))
                    answers.append(link_key(kind, source.key, target.key) in drawn)
            weights[kind.name] = _fit(rows, answers)
        return cls(weights, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(json.loads((folder / _WEIGHTS).read_bytes()), setup)

    def save(self, folder: Path) -> None:
        (folder / _WEIGHTS).write_text(json.dumps(self.weights), encoding="utf-8")

    def link(self, text: Text, markup: Markup) -> Markup:
        describer = PairDescriber(text, markup, self.scheme)
        links = [link for link in markup.links if link.type in self.scheme.roles]
        for name, weights in self.weights.items():
            kind = self.scheme.link[name]
            scored = [
                (_probability(describer.describe(source, target), weights), source.id, target.id)
                for source, target in _pairs(markup, kind, text)
            ]
            used: Counter[str] = Counter()
            for sure, source_id, target_id in sorted(scored, reverse=True):
                if sure > 0.5 and (kind.limit is None or used[source_id] < kind.limit):
                    used[source_id] += 1
                    id = f"r{len(links) + 1}"
                    links.append(Link(id, name, source_id, target_id, origin="model", confidence=round(sure, 3)))
        return replace(markup, links=tuple(links))


def _pairs(markup: Markup, kind: LinkType, text: Text) -> list[tuple[Span, Span]]:
    return [
        (source, target)
        for source, target in linkable_pairs(markup.spans, kind, text)
        if abs(text.sentence_at(source.start) - text.sentence_at(target.start)) <= MAX_SENTENCES_APART
    ]


def _fit(rows: list[Features], answers: list[bool]) -> Features:
    if len(set(answers)) < 2:
        return {_BIAS: 1.0 if any(answers) else -1.0}
    vectoriser = DictVectorizer()
    fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(vectoriser.fit_transform(rows), answers)
    weights = dict(zip(vectoriser.feature_names_, fitted.coef_[0].tolist(), strict=True))
    return weights | {_BIAS: float(fitted.intercept_[0])}


def _probability(features: Features, weights: Features) -> float:
    return float(expit(weights[_BIAS] + sum(weights.get(name, 0) * value for name, value in features.items())))
