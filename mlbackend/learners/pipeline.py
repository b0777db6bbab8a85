"""A span learner and a linker, fitted, stored and used as one model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

import msgspec

from annotator.corpus.markup import Markup
from annotator.corpus.scores import Scorer
from annotator.corpus.text import Text
from mlbackend.learners.calibration import Calibration, calibration_error, link_trials, span_trials
from mlbackend.learners.catalogue import LEARNERS, LINKERS
from mlbackend.learners.contract import Example, LinkLearner, Prediction, Setup, SpanLearner

_CALIBRATION = "calibration.json"
_TEXTS_AT_ONCE = 64


class Attempted(NamedTuple):
    """A marked context, with what the model made of its bare text, and of its spans without their links."""

    example: Example
    found: Markup
    given_spans: Markup


@dataclass(frozen=True)
class Pipeline:
    spans: SpanLearner
    links: LinkLearner
    setup: Setup
    calibration: Calibration | None = None

    @classmethod
    def fit(cls, learner: str, linker: str, examples: Sequence[Example], setup: Setup) -> Self:
        """The linker goes first: it is quick, and a download that it lacks should not be found out an hour in."""
        links = resolve_name(LINKERS[linker].path).fit(examples, replace(setup, learner=learner))
        raw = cls(resolve_name(LEARNERS[learner].path).fit(examples, setup), links, setup)
        if not setup.held_out:
            return raw
        found = raw.predict([example.text for example in setup.held_out])
        marked = [(one.markup, example.markup) for one, example in zip(found, setup.held_out, strict=True)]
        return replace(raw, calibration=Calibration.fit(marked, setup.scheme))

    @classmethod
    def load(cls, learner: str, linker: str, folder: Path, setup: Setup) -> Self:
        spans = resolve_name(LEARNERS[learner].path).load(folder, setup)
        stored = folder / _CALIBRATION
        calibration = msgspec.json.decode(stored.read_bytes(), type=Calibration) if stored.exists() else None
        return cls(spans, resolve_name(LINKERS[linker].path).load(folder, setup), setup, calibration)

    def save(self, folder: Path) -> None:
        self.spans.save(folder)
        self.links.save(folder)
        if self.calibration:
            (folder / _CALIBRATION).write_bytes(msgspec.json.encode(self.calibration))

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [
            replace(found, markup=self._calibrated(self.links.link(text, found.markup)))
            for text, found in zip(texts, self.spans.predict(texts), strict=True)
        ]

    def _calibrated(self, markup: Markup) -> Markup:
        return self.calibration.apply(markup, self.setup.scheme) if self.calibration else markup

    def attempt(self, examples: Sequence[Example]) -> Iterator[Attempted]:
        for at in range(0, len(examples), _TEXTS_AT_ONCE):
            self.setup.progress("Scoring", at / len(examples))
            cases = examples[at : at + _TEXTS_AT_ONCE]
            for case, found in zip(cases, self.predict([case.text for case in cases]), strict=True):
                yield Attempted(case, found.markup, self.links.link(case.text, case.markup))

    def evaluate(self, examples: Iterable[Example]) -> dict[str, Any]:
        scheme = self.setup.scheme
        scorer, marked = Scorer(scheme), []
        for case, found, given_spans in self.attempt(list(examples)):
            scorer.add(case.text, case.markup, found, given_spans)
            marked.append((found, case.markup))
        errors = {"spans": span_trials(marked), "links": link_trials(marked, scheme, as_shown=True)}
        return scorer.as_json() | {"calibration_error": {name: calibration_error(one) for name, one in errors.items()}}
