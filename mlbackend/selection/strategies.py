"""Active-learning strategies, which rank the contexts that a model has scored."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction

# Costs in edits. Reading 100 words counts as one edit, and checking a suggested span as a fifth of one.
WORD_COST, CHECK_COST = 0.01, 0.2

Scored = Sequence[tuple[Text, Prediction]]


def priorities(strategy: str, scored: Scored) -> list[float]:
    """A higher priority is assigned first, and none is negative. The random strategy doesn't call this."""
    return _STRATEGIES[strategy](scored) if scored else []


def _by_uncertainty(scored: Scored) -> list[float]:
    return [found.uncertainty for _, found in scored]


def _by_uncertainty_for_cost(scored: Scored) -> list[float]:
    """Expected mistakes per unit of work. This favours short contexts in which the model is sure of little."""
    return [
        found.uncertainty / (WORD_COST * len(text.tokens) + CHECK_COST * len(found.markup.spans) + found.uncertainty)
        for text, found in scored
    ]


def _by_uncertainty_and_difference(scored: Scored) -> list[float]:
    """Picks greedily. A context's uncertainty is discounted by its similarity to those already picked."""
    words = TfidfVectorizer(analyzer=lambda text: [word.lower() for word in text.words], sublinear_tf=True)
    vectors = words.fit_transform([text for text, _ in scored])
    similarity = (vectors @ vectors.T).toarray().clip(0, 1)
    uncertainty, nearest = np.array(_by_uncertainty(scored)), np.zeros(len(scored))
    found = np.full(len(scored), -1.0)
    for _ in scored:
        worth = np.where(found < 0, uncertainty * (1 - nearest), -1)
        best = int(worth.argmax())
        found[best], nearest = worth[best], np.maximum(nearest, similarity[best])
    return found.tolist()


_STRATEGIES: dict[str, Callable[[Scored], list[float]]] = {
    "uncertainty": _by_uncertainty,
    "diverse": _by_uncertainty_and_difference,
    "cost-aware": _by_uncertainty_for_cost,
}
