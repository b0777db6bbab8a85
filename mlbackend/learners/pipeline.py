"""A span learner, a linker and perhaps a learner of answers, fitted, stored and used as one model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple, Self

import msgspec

from annotator.corpus.markup import Answer, Markup
from annotator.corpus.scores import Scorer
from annotator.corpus.text import Text
from mlbackend.learners.calibration import (
    Calibration,
    Platt,
    answer_observations,
    calibration_error,
    link_observations,
    span_observations,
)
from mlbackend.learners.catalogue import ANSWERS_FILE, LEARNERS, LINKERS, answer_learner
from mlbackend.learners.contract import AnswerLearner, Example, LinkLearner, ModelScores, Prediction, Setup, SpanLearner

_CALIBRATION = "calibration.json"
_TEXTS_AT_ONCE = 64


class PredictedExample(NamedTuple):
    """An example, with the prediction from its text alone, and the links predicted from its gold spans."""

    example: Example
    found: Markup
    given_spans: Markup


@dataclass(frozen=True)
class Pipeline:
    spans: SpanLearner
    links: LinkLearner
    setup: Setup
    calibration: Calibration | None = None
    answers: AnswerLearner | None = None

    @classmethod
    def fit(cls, learner: str, linker: str, examples: Sequence[Example], setup: Setup) -> Self:
        """Fits the linker first, so that a failed download for it is found before the slow span training."""
        LEARNERS[learner].check_scheme(setup.scheme)
        LINKERS[linker].check_scheme(setup.scheme)
        links = resolve_name(LINKERS[linker].path).fit(examples, replace(setup, learner=learner))
        spec = answer_learner(setup.scheme)
        if spec and spec.pretrained and not setup.option(spec.pretrained):
            spec = None
        spans = resolve_name(LEARNERS[learner].path).fit(examples, setup.during(0, 0.1) if spec else setup)
        answers = resolve_name(spec.path).fit(examples, setup.during(0.1, 1)) if spec else None
        raw = cls(spans, links, setup, answers=answers)
        if not setup.held_out:
            return raw
        texts = [example.text for example in setup.held_out]
        marked = [(one.markup, example.markup) for one, example in zip(raw.predict(texts), setup.held_out, strict=True)]
        of_answers = Platt.fit(answer_observations(texts, marked, setup.scheme))
        return replace(
            raw, calibration=msgspec.structs.replace(Calibration.fit(marked, setup.scheme), answers=of_answers)
        )

    @classmethod
    def load(cls, learner: str, linker: str, folder: Path, setup: Setup) -> Self:
        spans = resolve_name(LEARNERS[learner].path).load(folder, setup)
        stored = folder / _CALIBRATION
        calibration = msgspec.json.decode(stored.read_bytes(), type=Calibration) if stored.exists() else None
        spec = answer_learner(setup.scheme)
        answers = resolve_name(spec.path).load(folder, setup) if spec and (folder / ANSWERS_FILE).exists() else None
        return cls(spans, resolve_name(LINKERS[linker].path).load(folder, setup), setup, calibration, answers)

    def save(self, folder: Path) -> None:
        self.spans.save(folder)
        self.links.save(folder)
        if self.answers:
            self.answers.save(folder)
        if self.calibration:
            (folder / _CALIBRATION).write_bytes(msgspec.json.encode(self.calibration))

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        answers = self.answers.answer(texts) if self.answers else [None] * len(texts)
        return [self._completed(*parts) for parts in zip(texts, self.spans.predict(texts), answers, strict=True)]

    def _completed(self, text: Text, found: Prediction, answer: Answer | None) -> Prediction:
        scheme, markup, uncertainty = self.setup.scheme, self.links.link(text, found.markup), found.uncertainty
        if answer and scheme.learnt_field:
            markup = msgspec.structs.replace(markup, answers={scheme.learnt_field.name: answer})
            uncertainty += 1 - (answer.confidence or 0)
        return Prediction(
            self.calibration.apply(markup, scheme) if self.calibration else markup, uncertainty, found.chances
        )

    def attempt(self, examples: Sequence[Example]) -> Iterator[PredictedExample]:
        for at in range(0, len(examples), _TEXTS_AT_ONCE):
            self.setup.progress("Scoring", at / len(examples))
            cases = examples[at : at + _TEXTS_AT_ONCE]
            for case, found in zip(cases, self.predict([case.text for case in cases]), strict=True):
                yield PredictedExample(case, found.markup, self.links.link(case.text, case.markup))

    def evaluate(self, examples: Iterable[Example]) -> ModelScores:
        scheme = self.setup.scheme
        scorer, marked, texts = Scorer(scheme), [], []
        for case, found, given_spans in self.attempt(list(examples)):
            scorer.add(case.text, case.markup, found, given_spans)
            marked.append((found, case.markup))
            texts.append(case.text)
        errors = {"spans": span_observations(marked), "links": link_observations(marked, scheme, as_shown=True)}
        errors |= {"answers": answer_observations(texts, marked, scheme)} if self.answers else {}
        return {**scorer.as_json(), "calibration_error": {name: calibration_error(one) for name, one in errors.items()}}
