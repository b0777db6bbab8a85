"""Pairs the spans of one markup with those of another, one to one."""

from collections.abc import Collection

from annotator.corpus.markup import SpanKey
from annotator.corpus.text import Range


def shared_characters(one: tuple[Range, ...], other: tuple[Range, ...]) -> int:
    return sum(max(0, min(b, d) - max(a, c)) for a, b in one for c, d in other)


def match(ours: Collection[SpanKey], theirs: Collection[SpanKey]) -> dict[SpanKey, SpanKey]:
    """Equal spans first. Then as many of the rest as can be, among spans of one label that share a character."""
    pairs = {key: key for key in ours if key in theirs}
    if len(pairs) < len(ours) and len(pairs) < len(theirs):
        left, right = ([key for key in side if key not in pairs] for side in (ours, theirs))
        pairs |= match_overlapping(left, right, same_label=True)
    return pairs


def match_overlapping(ours: list[SpanKey], theirs: list[SpanKey], *, same_label: bool) -> dict[SpanKey, SpanKey]:
    """The largest matching; of several, the one that shares most characters."""
    edges = [
        (one, other, shared)
        for one in ours
        for other in theirs
        if one[1][0][0] < other[1][-1][1] and other[1][0][0] < one[1][-1][1] and (one[0] == other[0]) == same_label
        if (shared := shared_characters(one[1], other[1]))
    ]
    left, right = [edge[0] for edge in edges], [edge[1] for edge in edges]
    if len(edges) > 2 and any(left.count(one) > 1 and right.count(other) > 1 for one, other, _ in edges):
        return _best_assignment(edges)
    # No span's rival has a second choice, so each simply takes its best.
    pairs: dict[SpanKey, SpanKey] = {}
    for one, other, _ in sorted(edges, key=lambda edge: (-edge[2], edge)):
        if one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs


def _best_assignment(edges: list[tuple[SpanKey, SpanKey, int]]) -> dict[SpanKey, SpanKey]:
    from scipy.optimize import linear_sum_assignment  # Seldom needed, and large for a web process.

    rows, columns = sorted({edge[0] for edge in edges}), sorted({edge[1] for edge in edges})
    one_match = sum(edge[2] for edge in edges)
    worth = {(one, other): one_match + shared for one, other, shared in edges}
    chosen = linear_sum_assignment([[worth.get((one, other), 0) for other in columns] for one in rows], maximize=True)
    return {
        rows[row]: columns[column] for row, column in zip(*chosen, strict=True) if (rows[row], columns[column]) in worth
    }
