"""Making a confidence mean what it says: of the marks given 0.8, about 80% are right."""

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

# Confidences are kept to three places, so 1 stands for anything from here up.
_EDGE = 5e-4
_BINS = 10


class Platt(Struct, frozen=True):
    """A straight line from the log odds that a model gives to those that it has earned."""

    slope: float = 1
    shift: float = 0

    @classmethod
    def fit(cls, trials: Sequence[Observation]) -> Self:
        """Held lightly to the identity, so that a handful of trials can't make anything certain."""
        odds = logit(np.clip([sure for sure, _ in trials], _EDGE, 1 - _EDGE))
        signs = np.array([1 if right else -1 for _, right in trials])

        def loss(line: np.ndarray) -> float:
            return np.logaddexp(0, -signs * (line[0] * odds + line[1])).sum() + (line[0] - 1) ** 2 + line[1] ** 2 / 2

        return cls(*minimize(loss, [1, 0], bounds=[(0.01, None), (None, None)]).x.tolist())

    def __call__(self, sure: float) -> float:
        return round(float(expit(self.slope * logit(min(max(sure, _EDGE), 1 - _EDGE)) + self.shift)), 3)


class Calibration(Struct, frozen=True):
    spans: Platt = Platt()
    # A link is right only if both its ends are.
    links: Platt = Platt()
    answers: Platt = Platt()

    @classmethod
    def fit(cls, marked: Sequence[tuple[Markup, Markup]], scheme: Scheme) -> Self:
        """From pairs of a model's markup and the right one."""
        return cls(Platt.fit(span_observations(marked)), Platt.fit(link_observations(marked, scheme)))

    def apply(self, markup: Markup, scheme: Scheme) -> Markup:
        spans = markup.spans_by_id()

        def of_link(link: Link) -> float:
            if link.type in scheme.roles:
                return self.spans(_sure(link))
            return self.links(_whole_link(link, spans))

        def of_answer(answer: Answer) -> Answer:
            others = tuple(replace(one, confidence=self.answers(one.confidence)) for one in answer.alternatives)
            return replace(answer, confidence=self.answers(_sure(answer)), alternatives=others)

        return replace(
            markup,
            answers={name: of_answer(answer) for name, answer in markup.answers.items()},
            spans=tuple(replace(span, confidence=self.spans(_sure(span))) for span in markup.spans),
            links=tuple(replace(link, confidence=of_link(link)) for link in markup.links),
        )


def _sure(mark: Span | Link | Answer) -> float:
    return 1.0 if mark.confidence is None else mark.confidence


def _whole_link(link: Link, spans: dict[str, Span]) -> float:
    return _sure(link) * _sure(spans[link.source]) * _sure(spans[link.target])


def span_observations(marked: Iterable[tuple[Markup, Markup]]) -> list[Observation]:
    return [
        (_sure(span), span.key in right)
        for found, expected in marked
        for right in [{span.key for span in expected.spans}]
        for span in found.spans
    ]


def link_observations(
    marked: Iterable[tuple[Markup, Markup]], scheme: Scheme, as_shown: bool = False
) -> list[Observation]:
    """A linker takes the ends for granted, so theirs are counted in unless the confidence is taken `as_shown`."""
    trials = []
    for found, expected in marked:
        spans, right = found.spans_by_id(), link_keys(expected, scheme)
        for link in found.links:
            if kind := scheme.relations.get(link.type):
                key = link_key(kind, spans[link.source].key, spans[link.target].key)
                trials.append((_sure(link) if as_shown else _whole_link(link, spans), key in right))
    return trials


def answer_observations(
    texts: Iterable[Text], marked: Iterable[tuple[Markup, Markup]], scheme: Scheme
) -> list[Observation]:
    tallies = (
        (found, answer_tally(found, right, scheme, text)) for text, (found, right) in zip(texts, marked, strict=True)
    )
    return [
        (_sure(answer), bool(tally.matched))
        for found, tally in tallies
        if tally.found
        for answer in found.answers.values()
    ]


def calibration_error(trials: Sequence[Observation]) -> float | None:
    """The mean gap between confidence and the share that is right, over ten bins of equal width."""
    if not trials:
        return None
    sure, right = np.array(trials, float).T
    gaps = np.bincount(np.minimum(sure * _BINS, _BINS - 1).astype(int), sure - right)
    return float(np.abs(gaps).sum() / len(trials))
