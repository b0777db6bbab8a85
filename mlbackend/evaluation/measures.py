"""F1 scores over contexts, with their intervals, and tests of whether two models differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.corpus.scheme import Scheme
from mlbackend.evaluation.outcomes import Counts, Outcome

RESAMPLES, PERMUTATIONS = 1000, 9999
_FEWEST_FOR_AN_INTERVAL = 5
_NOTHING = (0, 0, 0)
_PERMUTATIONS_AT_ONCE = 500

# The outcomes of one model on some contexts.
Run = Sequence[Outcome]


@dataclass(frozen=True)
class Measure:
    """The mean F1 of some tallies, leaving out those with nothing in them. Most measures have only one."""

    key: str
    title: str
    tallies: Callable[[Outcome], list[Counts]]

    def counts(self, run: Run) -> np.ndarray:
        """A row for each context."""
        return np.array([np.ravel(self.tallies(outcome)) for outcome in run], float)

    def of(self, run: Run) -> float | None:
        return _defined(_f1(self.counts(run).sum(0))) if run else None

    def precision_and_recall(self, run: Run) -> tuple[float | None, float | None]:
        """A mean of several tallies has neither."""
        matched, found, expected, *others = self.counts(run).sum(0).tolist()
        return (
            matched / found if found and not others else None,
            matched / expected if expected and not others else None,
        )

    def support(self, run: Run) -> int:
        return int(self.counts(run)[:, 2::3].sum()) if run else 0

    def interval(self, run: Run, baseline: Run | None = None) -> tuple[float, float] | None:
        """95%, by resampling contexts: of the score, or of its lead over a `baseline` on the same contexts."""
        return f1_interval(self.counts(run), self.counts(baseline) if baseline else None)

    def p_value(self, ours: Sequence[Run], theirs: Sequence[Run]) -> float | None:
        """A two-tailed permutation test, which swaps two methods' outcomes context by context.

        Each method has a run for each seed, and is judged by their mean counts.
        """
        one, other = (np.mean([self.counts(run) for run in runs], axis=0) for runs in (ours, theirs))
        if not len(one) or np.isnan(seen := abs(_f1(one.sum(0)) - _f1(other.sum(0)))):
            return None
        chance, as_large = np.random.default_rng(0), 0
        for done in range(0, PERMUTATIONS, _PERMUTATIONS_AT_ONCE):
            moved = chance.integers(2, size=(min(_PERMUTATIONS_AT_ONCE, PERMUTATIONS - done), len(one))) @ (other - one)
            as_large += int((abs(_f1(one.sum(0) + moved) - _f1(other.sum(0) - moved)) >= seen - 1e-12).sum())
        return (as_large + 1) / (PERMUTATIONS + 1)


def f1_interval(counts: np.ndarray, baseline: np.ndarray | None = None) -> tuple[float, float] | None:
    if len(counts) < _FEWEST_FOR_AN_INTERVAL:
        return None
    times = np.random.default_rng(0).multinomial(len(counts), [1 / len(counts)] * len(counts), RESAMPLES)
    scores = _f1(times @ counts) - (0 if baseline is None else _f1(times @ baseline))
    if np.isnan(scores).all():
        return None
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    return float(low), float(high)


def _f1(totals: np.ndarray) -> np.ndarray:
    matched, marks = totals[..., 0::3], totals[..., 1::3] + totals[..., 2::3]
    present = marks > 1e-9
    with np.errstate(invalid="ignore"):
        return (2 * matched / np.where(present, marks, 1)).sum(-1) / present.sum(-1)


def _defined(value: np.ndarray) -> float | None:
    return None if np.isnan(value) else float(value)


def _pooled(*tallies: Counts) -> list[Counts]:
    matched, found, expected = map(sum, zip(_NOTHING, *tallies, strict=True))
    return [(matched, found, expected)]


MICRO = Measure("micro", "All spans (micro)", lambda outcome: _pooled(*outcome.spans.values()))
MARKS = Measure(
    "marks",
    "Spans, links and answers",
    lambda outcome: _pooled(*outcome.spans.values(), outcome.links, outcome.answers),
)
ANSWERS = Measure("answers", "Answers, by value", lambda outcome: [outcome.answers])
STATEMENTS = Measure("statements", "Statements", lambda outcome: [outcome.statements])
LINKS = Measure("links", "Links, end to end", lambda outcome: [outcome.links])
LINKING = Measure(
    "linking", "Linked or not, given the spans (macro)", lambda outcome: [outcome.linked, outcome.unlinked]
)


def span_measures(scheme: Scheme) -> list[Measure]:
    def of_labels(*labels: str) -> Callable[[Outcome], list[Counts]]:
        return lambda outcome: [outcome.spans.get(label, _NOTHING) for label in labels]

    return [
        *(Measure(f"label:{label}", label, of_labels(label)) for label in scheme.label),
        *([STATEMENTS] if scheme.roles else []),
        MICRO,
        Measure("macro", "All spans (macro)", of_labels(*scheme.label)),
    ]


def all_measures(scheme: Scheme) -> list[Measure]:
    return (
        span_measures(scheme)
        + ([LINKS, LINKING] if scheme.relations else [])
        + ([ANSWERS] if scheme.learnt_field else [])
    )
