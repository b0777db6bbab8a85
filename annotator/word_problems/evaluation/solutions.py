"""Shen and others' evaluation: the share of problems whose first expression has the right value."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypedDict, cast

import numpy as np
from scipy.stats import binomtest

from annotator.corpus.scheme import Field
from annotator.corpus.wording import figure, table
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


class SolutionRow(TypedDict):
    """A group of problems, and the share that is right under each of `ORDERS` and anywhere in the beam."""

    title: str
    problems: int
    generator: float
    ranker: float
    both: float
    in_beam: float


class SolutionFigures(TypedDict):
    generator: str
    rows: list[SolutionRow]
    # How many answers the ranker makes right and makes wrong, with McNemar's exact test.
    gained: int
    lost: int
    p: float | None


def solution_figures(model: "GenerateAndRank", examples: Sequence[Example], field: Field) -> SolutionFigures | None:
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
            f"Operators: {count}{' or more' if count == _POOLED_FROM else ''}": operators == count
            for count in np.unique(operators).tolist()
        },
    }
    gained, lost = (
        int((right[one] & ~right[other]).sum()) for one, other in (("both", "generator"), ("generator", "both"))
    )
    return {
        "generator": model.generator,
        "rows": [
            cast(
                SolutionRow,
                {"title": title, "problems": int(among.sum())}
                | {name: float(hits[among].mean()) for name, hits in right.items()},
            )
            for title, among in groups.items()
            if among.any()
        ],
        "gained": gained,
        "lost": lost,
        "p": float(binomtest(gained, gained + lost).pvalue) if gained + lost else None,
    }


def describe_solutions(figures: SolutionFigures) -> list[str]:
    rows = [
        [row["title"], str(row["problems"])]
        + [figure(100 * row[key], 1) for key in ("generator", "ranker", "both", "in_beam")]
        for row in figures["rows"]
    ]
    test = "" if figures["p"] is None else f" (McNemar's p = {figure(figures['p'], 3)})"
    return [
        table(["Right value first, %", "N", "Generator", "Ranker", "Both", "In the beam"], rows),
        f"Suggestions go by both. The ranker mends {figures['gained']} of the generator's answers, "
        f"and spoils {figures['lost']}{test}.",
    ]
