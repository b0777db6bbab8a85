"""F1 scores over contexts, with their intervals, and tests of whether two models differ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import Score
from mlbackend.evaluation.figures import PairTest
from mlbackend.evaluation.outcomes import ContextOutcome, Counts

RESAMPLES, PERMUTATIONS = 1000, 9999
_FEWEST_FOR_AN_INTERVAL = 5
_NOTHING = (0, 0, 0)
_PERMUTATIONS_AT_ONCE = 500

# The outcomes of one model on some contexts.
Run = Sequence[ContextOutcome]


@dataclass(frozen=True)
class F1Measure:
    """The mean F1 of some tallies, leaving out those with nothing in them. Most measures have only one."""

    key: str
    title: str
    tallies: Callable[[ContextOutcome], list[Counts]]

    def counts(self, run: Run) -> np.ndarray:
        """A row for each context."""
        return np.array([np.ravel(self.tallies(outcome)) for outcome in run], float)

    def of(self, run: Run) -> float | None:
        return _defined(_f1(self.counts(run).sum(0))) if run else None

    def precision_and_recall(self, run: Run) -> tuple[float | None, float | None]:
        """Both are None for a macro average."""
        matched, found, expected, *others = self.counts(run).sum(0).tolist()
        return (
            matched / found if found and not others else None,
            matched / expected if expected and not others else None,
        )

    def support(self, run: Run) -> int:
        return int(self.counts(run)[:, 2::3].sum()) if run else 0

    def interval(self, run: Run, baseline: Run | None = None) -> tuple[float, float] | None:
        """The 95% bootstrap interval of the score, or of its difference from a `baseline` on the same contexts."""
        return f1_interval(self.counts(run), self.counts(baseline) if baseline else None)

    def score(self, run: Run) -> Score:
        precision, recall = self.precision_and_recall(run)
        return {"precision": precision, "recall": recall, "f1": self.of(run), "interval": self.interval(run)}

    def pairwise_tests(self, methods: Mapping[str, Sequence[Run]]) -> list[PairTest]:
        return [{"a": a, "b": b, "p": self.p_value(methods[a], methods[b])} for a, b in combinations(methods, 2)]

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


MICRO = F1Measure("micro", "All spans (micro)", lambda outcome: _pooled(*outcome.spans.values()))
MARKS = F1Measure(
    "marks",
    "Spans, links and answers",
    lambda outcome: _pooled(*outcome.spans.values(), outcome.links, outcome.answers),
)
ANSWERS = F1Measure("answers", "Answers, by value", lambda outcome: [outcome.answers])
STATEMENTS = F1Measure("statements", "Statements", lambda outcome: [outcome.statements])
LINKS = F1Measure("links", "Links, end to end", lambda outcome: [outcome.links])
LINKING = F1Measure(
    "linking", "Linked or not, given the spans (macro)", lambda outcome: [outcome.linked, outcome.unlinked]
)


def span_measures(scheme: Scheme) -> list[F1Measure]:
    def of_labels(*labels: str) -> Callable[[ContextOutcome], list[Counts]]:
        return lambda outcome: [outcome.spans.get(label, _NOTHING) for label in labels]

    return [
        *(F1Measure(f"label:{label}", label, of_labels(label)) for label in scheme.label),
        *([STATEMENTS] if scheme.roles else []),
        MICRO,
        F1Measure("macro", "All spans (macro)", of_labels(*scheme.label)),
    ]


def all_measures(scheme: Scheme) -> list[F1Measure]:
    return (
        span_measures(scheme)
        + ([LINKS, LINKING] if scheme.relations else [])
        + ([ANSWERS] if scheme.learnt_field else [])
    )
