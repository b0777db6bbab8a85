"""Tables that several commands print."""

from collections.abc import Sequence

from annotator.corpus.wording import p_value, table
from mlbackend.evaluation.figures import PairTest


def p_value_table(title: str, methods: Sequence[str], tests: Sequence[PairTest]) -> str:
    """A triangle with a cell for each pair of methods."""
    cells = {(test["a"], test["b"]): p_value(test["p"]) for test in tests}
    return table([title, *methods[:-1]], [[b, *(cells.get((a, b), "") for a in methods[:-1])] for b in methods[1:]])
