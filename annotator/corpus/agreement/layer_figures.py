"""Everything that a report says about one layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import cast

import numpy as np

from annotator.corpus.agreement.estimation import Bootstrap, Comparisons
from annotator.corpus.agreement.evidence import Evidence
from annotator.corpus.agreement.figures import (
    NOTHING_SHARED,
    Basis,
    Coefficients,
    Confusion,
    Count,
    Kappa,
    LayerReport,
    PairKappa,
    TrendPoint,
)
from annotator.corpus.agreement.layers import UNMARKED, Rater
from annotator.corpus.agreement.measures import measures_for, reading
from annotator.corpus.wording import counted

_TREND_STEPS, _MIN_STEP_CONTEXTS = 8, 5
_MAX_CONFUSION_CATEGORIES = 16


def _distinct(*columns: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(np.concatenate(columns))))


_Pairs = dict[tuple[int, int], Comparisons]


@dataclass(frozen=True)
class LayerFigures:
    rater: Rater
    rows: Comparisons
    names: Sequence[str]
    completed: Sequence[datetime]
    bootstrap: Bootstrap
    evidence: Evidence

    def as_json(self) -> LayerReport:
        layer = self.rater.layer
        title = f"the {layer.name} layer"
        codes = np.flatnonzero(np.bincount(self.rows.person_a * len(self.names) + self.rows.person_b)).tolist()
        pairs = {pair: self.rows.between(*pair) for pair in (divmod(code, len(self.names)) for code in codes)}
        return {
            "unit": self.rater.describe_items(),
            **self._figures(self.rows, pairs, title),
            "left_out": self._left_out(),
            "unasked": self.rater.unasked,
            "forbidden_links": {
                "left_out": self.rater.forbidden_links[False],
                "counted": self.rater.forbidden_links[True],
            },
            "labels": {
                name: self._label_figures(name, pairs, f"{name} in {title}") for name in layer.labels or layer.links
            },
            "people": [
                {
                    "name": name,
                    **self._kappa("cohen", self.rows.against_the_rest(person), f"{name} and someone else", title),
                }
                for person, name in enumerate(self.names)
            ],
            "confusion": self._confusion(),
            "trend": self._trend(),
        }

    def _left_out(self) -> list[str]:
        reasons = [
            (self.rater.items_left_out, "span", "that not all marked with the same boundaries"),
            (self.rater.forbidden_links[False], "link", "that the present rubric doesn't allow"),
        ]
        return [f"{counted(count, noun)} {why}" for count, noun, why in reasons if count]

    def _label_figures(self, name: str, pairs: _Pairs, title: str) -> Coefficients:
        """The same items in two categories: with this label, or without."""
        has = np.array([any(label == name for label, _ in category) for category in self.rater.categories], np.int8)
        return self._figures(self.rows.recoded(has), {pair: rows.recoded(has) for pair, rows in pairs.items()}, title)

    def _figures(self, rows: Comparisons, pairs: _Pairs, title: str) -> Coefficients:
        measures = measures_for(self.rater.layer)
        # Fleiss' kappa is the main figure, so its interval and its reading have no prefix.
        fleiss = rows.estimate("fleiss", self.bootstrap)
        found: dict[str, object] = {"fleiss": fleiss.value, "interval": fleiss.interval}
        for name, measure in measures.items():
            if name != "fleiss" and not measure.pairwise:
                one = rows.estimate(name, self.bootstrap)
                found |= {name: one.value, f"{name}_interval": one.interval, f"{name}_reading": reading(one.value)}
        found |= self._basis(rows, rows.item_share, fleiss.value, f"Disagreements on {title}")
        found["ratings_per_item"] = [int(rows.people.min()), int(rows.people.max())] if pairs else None
        found |= {name: self._by_pair(name, pairs, title) for name, measure in measures.items() if measure.pairwise}
        return cast(Coefficients, found)

    def _by_pair(self, measure: str, pairs: _Pairs, title: str) -> list[PairKappa]:
        named = ((self.names[a], self.names[b], rows) for (a, b), rows in pairs.items())
        return [{"a": a, "b": b, **self._kappa(measure, rows, f"{a} and {b}", title)} for a, b, rows in named]

    def _kappa(self, measure: str, rows: Comparisons, people: str, title: str) -> Kappa:
        kappa = rows.estimate(measure, self.bootstrap)
        basis = self._basis(rows, rows.count, kappa.value, f"{people} differ on {title}")
        return {"kappa": kappa.value, "interval": kappa.interval, **basis}

    def _basis(self, rows: Comparisons, weight: np.ndarray, value: float | None, title: str) -> Basis:
        total = float(weight.sum())
        marked = float((weight * (rows.a != UNMARKED)).sum() + (weight * (rows.b != UNMARKED)).sum()) / 2
        return {
            "items": round(total),
            "categories": _distinct(rows.a, rows.b),
            "annotators": _distinct(rows.person_a, rows.person_b),
            "contexts": _distinct(rows.context),
            "observed": float(weight[rows.a == rows.b].sum()) / total if total else None,
            "prevalence": marked / total if total else None,
            "reading": reading(value),
            "reason": None if value is not None else self._why_undefined(total, marked),
            "evidence": self.evidence.add(title, rows.context[rows.a != rows.b]),
        }

    def _why_undefined(self, total: float, marked: float) -> str:
        if not self.completed:
            return NOTHING_SHARED
        if not total:
            return "There are no items to compare."
        if not marked:
            return "Nobody marked anything here, so there is no chance disagreement to compare with."
        return "Every item got the same category, so there is no chance disagreement to compare with."

    def _confusion(self) -> Confusion:
        """Pairs of ratings, over all pairs of people. Who gave which doesn't count, so the matrix is a triangle."""
        rows, rater, layer = self.rows, self.rater, self.rater.layer
        uses = np.bincount(np.concatenate([rows.a, rows.b]), np.tile(rows.count, 2))
        commonest = [int(number) for number in np.argsort(-uses)[:_MAX_CONFUSION_CATEGORIES] if uses[number]]
        if not all(rater.scheme.field[name].choices for name in layer.fields):
            # Free answers have no fixed categories to confuse.
            commonest = []
        order = (layer.fields if layer.items == "answers" else layer.labels or layer.links).index
        shown = sorted(
            commonest, key=lambda number: sorted((order(name), side) for name, side in rater.categories[number])
        )
        cells = [[self._cell(one, other) for other in shown[: at + 1]] for at, one in enumerate(shown)]
        hidden = int(np.count_nonzero(uses)) - len(shown)
        return {"categories": [rater.category_name(number) for number in shown], "cells": cells, "hidden": hidden}

    def _cell(self, one: int, other: int) -> Count:
        rows, name = self.rows, self.rater.category_name
        here = ((rows.a == one) & (rows.b == other)) | ((rows.a == other) & (rows.b == one))
        title = f"“{name(one)}” against “{name(other)}” in the {self.rater.layer.name} layer"
        return {"count": int(rows.count[here].sum()), "evidence": self.evidence.add(title, rows.context[here])}

    def _trend(self) -> list[TrendPoint]:
        """Fleiss' kappa in equal batches of contexts, in the order in which they were completed."""
        order = sorted(range(len(self.completed)), key=self.completed.__getitem__)
        steps = min(_TREND_STEPS, len(order) // _MIN_STEP_CONTEXTS)
        points: list[TrendPoint] = []
        for number, batch in enumerate(np.array_split(order, steps) if steps > 1 else [], 1):
            rows = self.rows.where(np.isin(self.rows.context, batch))
            fleiss = rows.estimate("fleiss", self.bootstrap)
            title = f"Disagreements on the {self.rater.layer.name} layer in batch {number} of {steps}"
            basis, until = self._basis(rows, rows.item_share, fleiss.value, title), self.completed[batch[-1]]
            points.append({"fleiss": fleiss.value, "interval": fleiss.interval, "until": until.isoformat(), **basis})
        return points
