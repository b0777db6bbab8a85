"""Shen and others' evaluation: the share of problems whose first expression has the right value."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import binomtest

from annotator.corpus.scheme import Field
from annotator.word_problems.arithmetic.trees import count_operators
from annotator.word_problems.learners.generate_and_rank.problems import solved_among
from mlbackend.learners.contract import Example

if TYPE_CHECKING:
    from annotator.word_problems.learners.generate_and_rank.learner import GenerateAndRank, ScoredExpression

ORDERS: dict[str, Callable[["ScoredExpression"], float]] = {
    "generator": lambda one: one.generated,
    "ranker": lambda one: one.ranked,
    "both": lambda one: one.both,
}
_POOLED_FROM = 3


def solution_figures(model: "GenerateAndRank", examples: Sequence[Example], field: Field) -> dict[str, Any] | None:
    if not (solved := solved_among(examples, field)):
        return None
    found = list(zip(solved, model.candidates([one.problem for one in solved]), strict=True))
    right = {
        name: np.array(
            [bool(candidates) and max(candidates, key=score).value == one.value for one, candidates in found]
        )
        for name, score in ORDERS.items()
    }
    right["in_beam"] = np.array([one.value in {other.value for other in candidates} for one, candidates in found])
    operators = np.array([min(count_operators(one.tree), _POOLED_FROM) for one in solved])
    groups = {
        "All": np.ones(len(solved), bool),
        "Not in training": np.array([one.problem.wording not in model.wordings for one in solved]),
        **{
            f"Operators: {count}{' or more' * (count == _POOLED_FROM)}": operators == count
            for count in np.unique(operators).tolist()
        },
    }
    gained, lost = (
        int((right[one] & ~right[other]).sum()) for one, other in (("both", "generator"), ("generator", "both"))
    )
    return {
        "generator": model.generator,
        "rows": [
            {
                "title": title,
                "problems": int(among.sum()),
                **{name: float(hits[among].mean()) for name, hits in right.items()},
            }
            for title, among in groups.items()
            if among.any()
        ],
        # What the ranker changes, with McNemar's exact test.
        "gained": gained,
        "lost": lost,
        "p": float(binomtest(gained, gained + lost).pvalue) if gained + lost else None,
    }
