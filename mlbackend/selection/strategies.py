"""Putting scored contexts in the order in which they should be marked."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction

# In edits: reading a hundred words is taken to cost as much as one, and checking a suggested span a fifth of one.
WORD_COST, CHECK_COST = 0.01, 0.2

Scored = Sequence[tuple[Text, Prediction]]


def priorities(strategy: str, scored: Scored) -> list[float]:
    """Higher goes out first, and none is negative. The random strategy has none: it leaves contexts as drawn."""
    return _STRATEGIES[strategy](scored) if scored else []


def _by_uncertainty(scored: Scored) -> list[float]:
    return [found.uncertainty for _, found in scored]


def _by_uncertainty_for_cost(scored: Scored) -> list[float]:
    """Every expected mistake is also an edit, so this favours contexts with little to read that is already known."""
    return [
        found.uncertainty / (WORD_COST * len(text.tokens) + CHECK_COST * len(found.markup.spans) + found.uncertainty)
        for text, found in scored
    ]


def _by_uncertainty_and_difference(scored: Scored) -> list[float]:
    """Greedily: a context's uncertainty counts for less, the closer its wording is to one that goes out before it."""
    words = TfidfVectorizer(analyzer=lambda text: [word.lower() for word in text.words], sublinear_tf=True)
    vectors = words.fit_transform([text for text, _ in scored])
    likeness = (vectors @ vectors.T).toarray().clip(0, 1)
    doubt, nearest = np.array(_by_uncertainty(scored)), np.zeros(len(scored))
    found = np.full(len(scored), -1.0)
    for _ in scored:
        worth = np.where(found < 0, doubt * (1 - nearest), -1)
        best = int(worth.argmax())
        found[best], nearest = worth[best], np.maximum(nearest, likeness[best])
    return found.tolist()


_STRATEGIES: dict[str, Callable[[Scored], list[float]]] = {
    "uncertainty": _by_uncertainty,
    "diverse": _by_uncertainty_and_difference,
    "cost-aware": _by_uncertainty_for_cost,
}
