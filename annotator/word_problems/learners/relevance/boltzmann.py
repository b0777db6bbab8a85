"""A Boltzmann machine: one distribution over which of a problem's sentences are irrelevant.

A state's log weight is α1 Σ score·[irrelevant] + α0 Σ [relevant] + Σ β(a, b) · similarity · score · score, where the
last sum is over pairs in reading order, and a and b are their two states. The question is always relevant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

EXACT_UP_TO, MEAN_FIELD_ROUNDS = 12, 50
# Sentences further apart than a block don't interact, which keeps the cost of a very long text linear.
BLOCK = 200
_START = np.array([1.0, 0, 0, 0, 0, 0])
_PULL_TO_START = 0.01


@dataclass(frozen=True)
class Sentences:
    scores: np.ndarray
    similarities: np.ndarray
    # Whether each sentence may be irrelevant.
    free: np.ndarray

    @property
    def couplings(self) -> np.ndarray:
        return np.triu(self.similarities * np.outer(self.scores, self.scores), 1)

    def states(self) -> np.ndarray:
        states = np.zeros((2 ** int(self.free.sum()), len(self.scores)))
        states[:, self.free] = _all_states(int(self.free.sum()))
        return states

    def features(self, states: np.ndarray) -> np.ndarray:
        """For each state, what α1, α0, β11, β10, β01 and β00 are multiplied by."""
        sides, couplings = (states, 1 - states), self.couplings
        pairs = [((one @ couplings) * other).sum(1) for one in sides for other in sides]
        return np.stack([states @ self.scores, (1 - states).sum(1), *pairs], 1)


@cache
def _all_states(count: int) -> np.ndarray:
    return (np.arange(2**count)[:, None] >> np.arange(count)) & 1


def fit_weights(problems: Sequence[tuple[Sentences, np.ndarray]]) -> list[float]:
    """By maximum likelihood, on the problems that are short enough to sum over exactly."""
    short = [(one, right * one.free) for one, right in problems if one.free.sum() <= EXACT_UP_TO]
    possible = [one.features(one.states()) for one, _ in short]
    seen = sum((one.features(right[None].astype(float))[0] for one, right in short), np.zeros(len(_START)))
    by_size = [np.stack([rows for rows in possible if len(rows) == size]) for size in {*map(len, possible)}]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value = _PULL_TO_START * ((weights - _START) ** 2).sum() - seen @ weights
        slope = 2 * _PULL_TO_START * (weights - _START) - seen
        for features in by_size:
            value += logsumexp(features @ weights, 1).sum()
            slope = slope + np.einsum("ps,psf->f", softmax(features @ weights, 1), features)
        return value, slope

    return minimize(loss, _START, jac=True, method="L-BFGS-B").x.tolist()


def marginals(sentences: Sentences, weights: Sequence[float]) -> np.ndarray:
    """The probability that each sentence is irrelevant."""
    return (exactly if sentences.free.sum() <= EXACT_UP_TO else by_mean_field)(sentences, weights)


def exactly(sentences: Sentences, weights: Sequence[float]) -> np.ndarray:
    states = sentences.states()
    return softmax(sentences.features(states) @ np.array(weights)) @ states


def by_mean_field(sentences: Sentences, weights: Sequence[float]) -> np.ndarray:
    alpha1, alpha0, both, first, second, neither = weights
    couplings, alone = sentences.couplings, alpha1 * sentences.scores - alpha0
    chances = expit(alone) * sentences.free
    for _ in range(MEAN_FIELD_ROUNDS):
        from_later = couplings @ ((both - second) * chances + (first - neither) * (1 - chances))
        from_earlier = couplings.T @ ((both - first) * chances + (second - neither) * (1 - chances))
        chances = (chances + expit(alone + from_later + from_earlier) * sentences.free) / 2
    return chances
