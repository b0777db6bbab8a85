"""Tabulates ratings and estimates a measure on them, with an interval from a bootstrap over contexts.

Every measure is a ratio of sums over contexts, so all resamples together are one matrix product.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from annotator.corpus.agreement.measures import MEASURES, Totals

Interval = tuple[float, float]

RESAMPLES = 1000
_DENSE_UP_TO = 200


@dataclass(frozen=True)
class Estimate:
    value: float | None
    interval: Interval | None


class Bootstrap:
    """One seeded set of resamples, which all the figures of a report share."""

    def __init__(self, contexts: int, resamples: int = RESAMPLES) -> None:
        generator = np.random.default_rng(0)
        self.contexts = contexts
        drawn = np.zeros((resamples, contexts), np.float32)
        for resample in drawn if contexts else ():
            resample[:] = np.bincount(generator.integers(contexts, size=contexts), minlength=contexts)
        # How often each context is in each resample.
        self.weights = drawn.T

    def estimate(
        self,
        shape: int,
        contexts: np.ndarray,
        parts: Sequence[tuple[np.ndarray | int, np.ndarray]],
        ratio: Callable[[np.ndarray], np.ndarray],
    ) -> Estimate:
        """Applies `ratio` to `shape` sums, over all the contexts and then over each resample.

        Each of `parts` holds the numbers of some sums, and the values that `contexts` add to them. `ratio` gets the
        sums with a column for each sample, and gives NaN where it is undefined.
        """
        used = np.bincount(contexts, minlength=self.contexts) > 0
        involved = int(used.sum())
        # Copying out the weights of the contexts involved pays only when they are under a tenth of all.
        used |= 10 * involved > self.contexts
        width = int(used.sum())
        columns = (np.cumsum(used) - 1)[contexts]
        sums = _added_up([(rows, columns, values) for rows, values in parts], shape, width)
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(ratio(sums.sum(axis=1)[:, None])[0])
            if not np.isfinite(value):
                return Estimate(None, None)
            weights = self.weights if used.all() else self.weights.T[:, used].T
            resampled = ratio((sums.astype(np.float32) @ weights).astype(np.float64))
        defined = resampled[np.isfinite(resampled)]
        if involved < 2 or 2 * len(defined) < len(resampled):
            return Estimate(value, None)
        low, high = np.percentile(defined, [2.5, 97.5])
        return Estimate(value, (float(low), float(high)))


def _added_up(cells: list[tuple[np.ndarray | int, np.ndarray, np.ndarray]], height: int, width: int) -> Any:
    """Sums the cells into a matrix, which is sparse if it is tall: each free answer can be its own category."""
    if height <= _DENSE_UP_TO:
        added = [
            np.bincount(rows * np.int64(width) + columns, values, height * width) for rows, columns, values in cells
        ]
        return np.sum(added, axis=0).reshape(height, width)
    from scipy.sparse import csr_array  # Slow to load, and seldom needed.

    return sum(
        csr_array((values, np.broadcast_arrays(rows, columns)), (height, width)) for rows, columns, values in cells
    )


@dataclass(frozen=True)
class Comparisons:
    """Pairs of ratings, as the columns of a table.

    In `context`, `count` items got category `a` from `person_a` and `b` from `person_b`. `people` rated them in all.
    """

    context: np.ndarray
    people: np.ndarray
    count: np.ndarray
    person_a: np.ndarray
    person_b: np.ndarray
    a: np.ndarray
    b: np.ndarray

    def where(self, keep: np.ndarray) -> "Comparisons":
        return Comparisons(*(column[keep] for column in vars(self).values()))

    def between(self, a: int, b: int) -> "Comparisons":
        return self.where((self.person_a == a) & (self.person_b == b))

    def against_the_rest(self, person: int) -> "Comparisons":
        """The rows with this person, with their rating in `a` and the other's in `b`."""
        own = self.where((self.person_a == person) | (self.person_b == person))
        first = own.person_a == person
        return replace(own, a=np.where(first, own.a, own.b), b=np.where(first, own.b, own.a))

    def recoded(self, codes: np.ndarray) -> "Comparisons":
        return replace(self, a=codes[self.a], b=codes[self.b])

    @property
    def item_share(self) -> np.ndarray:
        """Weights under which each item adds up to one, however many people rated it."""
        return 2 * self.count / (self.people * (self.people - 1))

    @property
    def rating_share(self) -> np.ndarray:
        """Weights under which an item counts in proportion to its number of ratings."""
        return self.count / (self.people - 1)

    def estimate(self, measure: str, bootstrap: Bootstrap) -> Estimate:
        """`measure` names an entry of MEASURES."""
        if not len(self.count):
            return Estimate(None, None)
        size = int(max(self.a.max(), self.b.max())) + 1
        weight, formula = MEASURES[measure].weight(self), MEASURES[measure].formula

        def ratio(sums: np.ndarray) -> np.ndarray:
            return formula(Totals(sums[0], sums[1 : size + 1], sums[size + 1 :]))

        parts = [(0, weight * (self.a != self.b)), (1 + self.a, weight), (1 + size + self.b, weight)]
        return bootstrap.estimate(1 + 2 * size, self.context, parts, ratio)


class Tabulation:
    """Collects ratings context by context. Not everyone need have rated every context."""

    def __init__(self) -> None:
        self._rows: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)

    def add(self, context: int, people: tuple[int, ...], ratings: Mapping[tuple[int, ...], int]) -> None:
        """`people` in rising order, and how many items got each combination of their categories."""
        rows = self._rows[people]
        for categories, count in ratings.items():
            rows += (context, count, *categories)

    def comparisons(self) -> Comparisons:
        blocks = [np.zeros((7, 0), np.int32)]
        for people, rows in self._rows.items():
            context, count, *given = np.array(rows, np.int32).reshape(-1, 2 + len(people)).T
            ones = np.ones_like(count)
            blocks += [
                np.stack([context, ones * len(people), count, ones * people[a], ones * people[b], given[a], given[b]])
                for a, b in combinations(range(len(people)), 2)
            ]
        return Comparisons(*np.concatenate(blocks, axis=1))
