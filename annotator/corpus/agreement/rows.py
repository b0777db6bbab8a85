"""Reads the measures out of a report, as the rows that the dashboard and the command show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from annotator.corpus.agreement.figures import Basis, Coefficients
from annotator.corpus.agreement.measures import MEASURES, Measure, reading


@dataclass(frozen=True)
class MeasureRow:
    measure: Measure
    value: float | None
    interval: Sequence[float] | None
    basis: Basis
    # The pair, person or label that it is about. Blank for a whole layer.
    subject: str = ""

    @property
    def reading(self) -> str:
        return reading(self.value)


def group_rows(figures: Coefficients) -> list[MeasureRow]:
    """A row for each measure of all the annotators together. Fleiss' kappa is the first."""
    stored = cast(Mapping[str, Any], figures)
    return [
        MeasureRow(measure, stored[name], stored["interval" if name == "fleiss" else f"{name}_interval"], figures)
        for name, measure in MEASURES.items()
        if name in stored and not measure.pairwise
    ]


def pair_rows(figures: Coefficients) -> dict[str, list[MeasureRow]]:
    """A row for each pair of annotators, by the name of each pairwise measure."""
    stored = cast(Mapping[str, Any], figures)
    return {
        name: [
            MeasureRow(measure, one["kappa"], one["interval"], one, f"{one['a']} – {one['b']}") for one in stored[name]
        ]
        for name, measure in MEASURES.items()
        if name in stored and measure.pairwise
    }


def label_rows(labels: Mapping[str, Coefficients]) -> list[MeasureRow]:
    """None for a single label, whose figure is that of its layer."""
    rows = [MeasureRow(MEASURES["fleiss"], one["fleiss"], one["interval"], one, name) for name, one in labels.items()]
    return rows if len(rows) > 1 else []
