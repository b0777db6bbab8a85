"""A link's probability, given the other links in its context. A link that differs from its neighbours stands out."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from annotator.corpus.scores import LinkKey
from annotator.corpus.text import Text


class Linking(NamedTuple):
    """One context: the linker's probability for each pair, and the links that the annotator drew."""

    text: Text
    chances: Mapping[LinkKey, float]
    drawn: set[LinkKey]


def chances_given_neighbours(contexts: Sequence[Linking]) -> list[dict[LinkKey, float]]:
    """The model has only 17 weights, so it can be fitted on the contexts that it judges without overfitting."""
    rows = [row for context in contexts for row in _rows(context)]
    answers = [key in context.drawn for context in contexts for key in context.chances]
    if len(set(answers)) < 2:
        return [dict(context.chances) for context in contexts]
    found = iter(LogisticRegression(max_iter=1000).fit(rows, answers).predict_proba(rows)[:, 1].tolist())
    return [{key: next(found) for key in context.chances} for context in contexts]


def _rows(context: Linking) -> list[list[float]]:
    text, chances, drawn = context
    sharing: defaultdict[tuple[object, ...], list[LinkKey]] = defaultdict(list)
    for key in chances:
        sharing["source", key[0], key[1]].append(key)
        sharing["target", key[0], key[2]].append(key)

    def place(key: LinkKey) -> int:
        return text.sentence_at(key[1][1][0][0])

    def summary(group: list[LinkKey]) -> list[float]:
        """Whether any is linked, whether any is not, and how much more they are linked than the linker expected."""
        linked = [key in drawn for key in group]
        surprise = sum(linked) - sum(chances[key] for key in group)
        return [any(linked), not all(linked), surprise / (len(group) + 1)]

    rows = []
    for key, chance in chances.items():
        rivals = [other for other in sharing["target", key[0], key[2]] if other != key]
        groups = [
            [other for other in rivals if place(other) == place(key)],
            [other for other in rivals if place(other) < place(key)],
            [other for other in rivals if place(other) > place(key)],
            rivals,
            [other for other in sharing["source", key[0], key[1]] if other != key],
        ]
        own = float(logit(np.clip(chance, 1e-3, 1 - 1e-3)))
        rows.append([own, *(number for group in groups for number in summary(group))])
    return rows
