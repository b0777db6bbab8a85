"""Everything that a report says about one layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from annotator.corpus.agreement.evidence import Evidence
from annotator.corpus.agreement.layers import UNMARKED, Rater
from annotator.corpus.agreement.measures import Bootstrap, Comparisons
from annotator.corpus.wording import counted

NOTHING_SHARED = "No context has been submitted by two people."
_TREND_STEPS, _MIN_STEP_CONTEXTS = 8, 5
_MAX_CONFUSION_CATEGORIES = 16


def reading(kappa: float | None) -> str:
    """On Krippendorff's scale."""
    if kappa is None:
        return "undefined"
    return "reliable" if kappa >= 0.8 else "tentative" if kappa >= 2 / 3 else "not yet reliable"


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

    def as_json(self) -> dict[str, Any]:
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
                    **self._cohen(self.rows.against_the_rest(person), f"{name} and someone else differ on {title}"),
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

    def _label_figures(self, name: str, pairs: _Pairs, title: str) -> dict[str, Any]:
        """The same items in two categories: with this label, or without."""
        has = np.array([any(label == name for label, _ in category) for category in self.rater.categories], np.int8)
        return self._figures(self.rows.recoded(has), {pair: rows.recoded(has) for pair, rows in pairs.items()}, title)

    def _figures(self, rows: Comparisons, pairs: _Pairs, title: str) -> dict[str, Any]:
        fleiss, alpha = rows.estimate("fleiss", self.bootstrap), rows.estimate("alpha", self.bootstrap)
        return {
            "fleiss": fleiss.value,
            "interval": fleiss.interval,
            "alpha": alpha.value,
            "alpha_interval": alpha.interval,
            "alpha_reading": reading(alpha.value),
            **self._description(rows, rows.item_share, fleiss.value, f"Disagreements on {title}"),
            "ratings_per_item": [int(rows.people.min()), int(rows.people.max())] if pairs else None,
            "cohen": [
                {"a": self.names[a], "b": self.names[b]}
                | self._cohen(theirs, f"{self.names[a]} and {self.names[b]} differ on {title}")
                for (a, b), theirs in pairs.items()
            ],
        }

    def _cohen(self, rows: Comparisons, title: str) -> dict[str, Any]:
        kappa = rows.estimate("cohen", self.bootstrap)
        return {
            "kappa": kappa.value,
            "interval": kappa.interval,
            **self._description(rows, rows.count, kappa.value, title),
        }

    def _description(self, rows: Comparisons, weight: np.ndarray, value: float | None, title: str) -> dict[str, Any]:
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

    def _confusion(self) -> dict[str, Any]:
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
        cells = []
        for at, one in enumerate(shown):
            row = []
            for other in shown[: at + 1]:
                here = ((rows.a == one) & (rows.b == other)) | ((rows.a == other) & (rows.b == one))
                title = f"“{rater.category_name(one)}” against “{rater.category_name(other)}” in the {layer.name} layer"
                row.append(
                    {
                        "count": int(rows.count[here].sum()),
                        "evidence": self.evidence.add(title, rows.context[here]),
                    }
                )
            cells.append(row)
        hidden = int(np.count_nonzero(uses)) - len(shown)
        return {"categories": [rater.category_name(number) for number in shown], "cells": cells, "hidden": hidden}

    def _trend(self) -> list[dict[str, Any]]:
        """Fleiss' kappa in equal batches of contexts, in the order in which they were completed."""
        order = sorted(range(len(self.completed)), key=self.completed.__getitem__)
        steps = min(_TREND_STEPS, len(order) // _MIN_STEP_CONTEXTS)
        points = []
        for number, batch in enumerate(np.array_split(order, steps) if steps > 1 else [], 1):
            rows = self.rows.where(np.isin(self.rows.context, batch))
            fleiss = rows.estimate("fleiss", self.bootstrap)
            title = f"Disagreements on the {self.rater.layer.name} layer in batch {number} of {steps}"
            points.append(
                {"fleiss": fleiss.value, "interval": fleiss.interval, "until": self.completed[batch[-1]].isoformat()}
                | self._description(rows, rows.item_share, fleiss.value, title)
            )
        return points
