"""The table of agreement measures, with their formulas. docs/agreement.md defines each, and shows how to add one.

The dashboard reads this table, and a web process never loads numpy, so the formulas use only the methods of arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, get_args

from annotator.corpus.registry import Registry
from annotator.corpus.scheme import Layer, LayerItems

if TYPE_CHECKING:
    from numpy import ndarray

    from annotator.corpus.agreement.estimation import Comparisons


class Totals(NamedTuple):
    """Weighted counts of pairs of ratings. The last axis of each runs over the bootstrap samples."""

    # The pairs whose two ratings differ.
    differing: ndarray
    # With a row for each category: the pairs whose first rating is in it, and those whose second is.
    first: ndarray
    second: ndarray

    @property
    def pairs(self) -> ndarray:
        return self.first.sum(0)


@dataclass(frozen=True)
class Measure:
    title: str
    # A value for each sample. One that isn't finite counts as undefined.
    formula: Callable[[Totals], ndarray]
    # By default each item weighs the same, however many people rated it.
    weight: Callable[[Comparisons], ndarray] = lambda rows: rows.item_share
    # The layers that it suits, by their `items`.
    layers: Collection[LayerItems] = get_args(LayerItems)
    # Whether it is given for each pair of annotators, and not once for them all.
    pairwise: bool = False
    short_title: str = ""

    @property
    def heading(self) -> str:
        """What the dashboard calls it."""
        return self.short_title or self.title


def _chance_disagreement(totals: Totals, *, pooled: bool) -> ndarray:
    """How many pairs would differ if ratings were random. With `pooled`, everyone has the same category shares."""
    first, second = totals.first, totals.second
    if pooled:
        first = second = (first + second) / 2
    return (first * (second.sum(0) - second)).sum(0) / totals.pairs


def _fleiss(totals: Totals) -> ndarray:
    return 1 - totals.differing / _chance_disagreement(totals, pooled=True)


def _cohen(totals: Totals) -> ndarray:
    return 1 - totals.differing / _chance_disagreement(totals, pooled=False)


def _alpha(totals: Totals) -> ndarray:
    """Krippendorff draws the two ratings without replacement."""
    ratings = 2 * totals.pairs
    return 1 - totals.differing / (_chance_disagreement(totals, pooled=True) * (ratings / (ratings - 1)))


MEASURES: Registry[Measure] = Registry(
    "rubricator.agreement_measures",
    {
        "fleiss": Measure("Fleiss' kappa", _fleiss, short_title="Fleiss' κ"),
        "alpha": Measure(
            "Krippendorff's alpha", _alpha, lambda rows: rows.rating_share, short_title="Krippendorff's α"
        ),
        "cohen": Measure("Cohen's kappa", _cohen, lambda rows: rows.count, pairwise=True, short_title="Cohen's κ"),
    },
)


def measures_for(layer: Layer) -> dict[str, Measure]:
    return {name: measure for name, measure in MEASURES.items() if layer.items in measure.layers}


def reading(kappa: float | None) -> str:
    """A value in words, on Krippendorff's scale."""
    if kappa is None:
        return "undefined"
    return "reliable" if kappa >= 0.8 else "tentative" if kappa >= 2 / 3 else "not yet reliable"
