"""Calibrates confidences, so that about 80% of the marks given 0.8 are right."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit, logit

from annotator.corpus.markup import Answer, Link, Markup, Span
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import answer_tally, link_key, link_keys
from annotator.corpus.text import Text

# A confidence, and whether its mark was right.
Observation = tuple[float, bool]

# Confidences are rounded to three places. They are clipped by this much, to keep their log odds finite.
_EDGE = 5e-4
_BINS = 10


class Platt(Struct, frozen=True):
    """Platt scaling: a linear map from a model's log odds to calibrated ones."""

    slope: float = 1
    shift: float = 0

    @classmethod
    def fit(cls, trials: Sequence[Observation]) -> Self:
        """The fit is regularised towards the identity, so that a few observations can't make anything certain."""
        odds = logit(np.clip([sure for sure, _ in trials], _EDGE, 1 - _EDGE))
        signs = np.array([1 if right else -1 for _, right in trials])

        def loss(line: np.ndarray) -> float:
            return np.logaddexp(0, -signs * (line[0] * odds + line[1])).sum() + (line[0] - 1) ** 2 + line[1] ** 2 / 2

        return cls(*minimize(loss, [1, 0], bounds=[(0.01, None), (None, None)]).x.tolist())

    def __call__(self, sure: float) -> float:
        return round(float(expit(self.slope * logit(min(max(sure, _EDGE), 1 - _EDGE)) + self.shift)), 3)


class Calibration(Struct, frozen=True):
    spans: Platt = Platt()
    # This applies to the product of a link's confidence and those of its two ends.
    links: Platt = Platt()
    answers: Platt = Platt()

    @classmethod
    def fit(cls, marked: Sequence[tuple[Markup, Markup]], scheme: Scheme) -> Self:
        """`marked` has pairs of a predicted markup and the gold one."""
        return cls(Platt.fit(span_observations(marked)), Platt.fit(link_observations(marked, scheme)))

    def apply(self, markup: Markup, scheme: Scheme) -> Markup:
        spans = markup.spans_by_id()

        def of_link(link: Link) -> float:
            if link.type in scheme.roles:
                return self.spans(_confidence(link))
            return self.links(_whole_link(link, spans))

        def of_answer(answer: Answer) -> Answer:
            others = tuple(replace(one, confidence=self.answers(one.confidence)) for one in answer.alternatives)
            return replace(answer, confidence=self.answers(_confidence(answer)), alternatives=others)

        return replace(
            markup,
            answers={name: of_answer(answer) for name, answer in markup.answers.items()},
            spans=tuple(replace(span, confidence=self.spans(_confidence(span))) for span in markup.spans),
            links=tuple(replace(link, confidence=of_link(link)) for link in markup.links),
        )


def _confidence(mark: Span | Link | Answer) -> float:
    return 1.0 if mark.confidence is None else mark.confidence


def _whole_link(link: Link, spans: dict[str, Span]) -> float:
    return _confidence(link) * _confidence(spans[link.source]) * _confidence(spans[link.target])


def span_observations(marked: Iterable[tuple[Markup, Markup]]) -> list[Observation]:
    return [
        (_confidence(span), span.key in right)
        for found, expected in marked
        for right in [{span.key for span in expected.spans}]
        for span in found.spans
    ]


def link_observations(
    marked: Iterable[tuple[Markup, Markup]], scheme: Scheme, as_shown: bool = False
) -> list[Observation]:
    """A link's confidence is multiplied by its ends', unless `as_shown` says that it includes them already."""
    trials = []
    for found, expected in marked:
        spans, right = found.spans_by_id(), link_keys(expected, scheme)
        for link in found.links:
            if kind := scheme.relations.get(link.type):
                key = link_key(kind, spans[link.source].key, spans[link.target].key)
                trials.append((_confidence(link) if as_shown else _whole_link(link, spans), key in right))
    return trials


def answer_observations(
    texts: Iterable[Text], marked: Iterable[tuple[Markup, Markup]], scheme: Scheme
) -> list[Observation]:
    tallies = (
        (found, answer_tally(found, right, scheme, text)) for text, (found, right) in zip(texts, marked, strict=True)
    )
    return [
        (_confidence(answer), bool(tally.matched))
        for found, tally in tallies
        if tally.found
        for answer in found.answers.values()
    ]


def calibration_error(trials: Sequence[Observation]) -> float | None:
    """Expected calibration error, over ten bins of equal width."""
    if not trials:
        return None
    sure, right = np.array(trials, float).T
    gaps = np.bincount(np.minimum(sure * _BINS, _BINS - 1).astype(int), sure - right)
    return float(np.abs(gaps).sum() / len(trials))
