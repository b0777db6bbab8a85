"""A span learner and a linker, fitted, stored and used as one model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from annotator.corpus.scores import Scorer
from annotator.corpus.text import Text
from mlbackend.learners.catalogue import LEARNERS, LINKERS
from mlbackend.learners.contract import Example, LinkLearner, Prediction, Setup, SpanLearner


@dataclass(frozen=True)
class Pipeline:
    spans: SpanLearner
    links: LinkLearner
    setup: Setup

    @classmethod
    def fit(cls, learner: str, linker: str, examples: Sequence[Example], setup: Setup) -> Self:
        spans = resolve_name(LEARNERS[learner].path).fit(examples, setup)
        return cls(spans, resolve_name(LINKERS[linker].path).fit(examples, setup), setup)

    @classmethod
    def load(cls, learner: str, linker: str, folder: Path, setup: Setup) -> Self:
        spans = resolve_name(LEARNERS[learner].path).load(folder, setup)
        return cls(spans, resolve_name(LINKERS[linker].path).load(folder, setup), setup)

    def save(self, folder: Path) -> None:
        self.spans.save(folder)
        self.links.save(folder)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [
            Prediction(self.links.link(text, found.markup), found.uncertainty)
            for text, found in zip(texts, self.spans.predict(texts), strict=True)
        ]

    def evaluate(self, examples: Iterable[Example]) -> dict[str, Any]:
        scorer = Scorer(self.setup.scheme)
        cases = list(examples)
        for case, found in zip(cases, self.predict([case.text for case in cases]), strict=True):
            scorer.add(case.text, case.markup, found.markup, self.links.link(case.text, case.markup))
        return scorer.as_json()
