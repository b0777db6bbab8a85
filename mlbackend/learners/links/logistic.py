"""A logistic regression for each link type, over the pairs of spans that it could join."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from annotator.corpus.scheme import LinkType
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.pair_features import Features, PairDescriber
from mlbackend.learners.links.pairs import MAX_SENTENCES_APART, Pair, PairLinker, answered_pairs

__all__ = ["INVERSE_PENALTY", "MAX_SENTENCES_APART", "LogisticLinker"]

# A strong penalty, since features far outnumber pairs. It was chosen by cross-validation within train.
INVERSE_PENALTY = 0.08
_BIAS = "bias"


class LogisticLinker(PairLinker):
    file: ClassVar[str] = "logistic.json"

    def __init__(self, weights: dict[str, Features], setup: Setup) -> None:
        self.weights, self.setup = weights, setup

    @staticmethod
    def describe(example: Example, pairs: list[Pair], setup: Setup) -> list[Features]:
        describer = PairDescriber(example.text, example.markup, setup.scheme)
        return [describer.describe(source, target) for source, target in pairs]

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        weights = {}
        for kind in setup.scheme.relations.values():
            rows, answers = [], []
            for example, pairs, linked in answered_pairs(examples, kind, setup):
                rows += cls.describe(example, pairs, setup)
                answers += linked
            weights[kind.name] = fit_weights(rows, answers)
        return cls(weights, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(json.loads((folder / cls.file).read_bytes()), setup)

    def save(self, folder: Path) -> None:
        (folder / self.file).write_text(json.dumps(self.weights), encoding="utf-8")

    def probabilities(self, kind: LinkType, example: Example, pairs: list[Pair]) -> Sequence[float]:
        weights = self.weights[kind.name]
        return [probability(weights, features) for features in self.describe(example, pairs, self.setup)]


def probability(weights: Features, features: Features) -> float:
    return float(expit(weights.get(_BIAS, 0) + sum(weights.get(name, 0) * value for name, value in features.items())))


def fit_weights(rows: list[Features], answers: list[bool], inverse_penalty: float = INVERSE_PENALTY) -> Features:
    if len(set(answers)) < 2:
        return {_BIAS: 1.0 if any(answers) else -1.0}
    vectoriser = DictVectorizer()
    fitted = LogisticRegression(C=inverse_penalty, max_iter=1000).fit(vectoriser.fit_transform(rows), answers)
    weights = dict(zip(vectoriser.feature_names_, fitted.coef_[0].tolist(), strict=True))
    return weights | {_BIAS: float(fitted.intercept_[0])}
