"""Pairs the spans of one markup with those of another, one to one."""

from collections.abc import Collection

from annotator.corpus.markup import SpanKey
from annotator.corpus.text import Range


def shared_characters(one: tuple[Range, ...], other: tuple[Range, ...]) -> int:
    return sum([min(b, d) - max(a, c) for a, b in one for c, d in other if a < d and c < b])


def match(ours: Collection[SpanKey], theirs: Collection[SpanKey]) -> dict[SpanKey, SpanKey]:
    """Equal spans first. Then as many of the rest as can be, among spans of one label that share a character."""
    pairs = {key: key for key in ours if key in theirs}
    left, right = ([key for key in side if key not in pairs] for side in (ours, theirs))
    return pairs | match_overlapping(left, right, same_label=True)


def match_overlapping(
    ours: Collection[SpanKey], theirs: Collection[SpanKey], *, same_label: bool
) -> dict[SpanKey, SpanKey]:
    """A largest matching, which prefers the pairs that share most characters."""
    edges = sorted(
        (-shared, one, other)
        for one in ours
        for other in theirs
        if one[1][0][0] < other[1][-1][1] and other[1][0][0] < one[1][-1][1] and (one[0] == other[0]) == same_label
        if (shared := shared_characters(one[1], other[1]))
    )
    if len(edges) < 2:
        return {one: other for _, one, other in edges}
    partner: dict[SpanKey, SpanKey] = {}
    choices: dict[SpanKey, list[SpanKey]] = {}
    for _, one, other in edges:
        choices.setdefault(one, []).append(other)
    for one in choices:
        _augment(one, choices, partner)
    return {one: other for other, one in partner.items()}


def _augment(newcomer: SpanKey, choices: dict[SpanKey, list[SpanKey]], partner: dict[SpanKey, SpanKey]) -> None:
    """Find the newcomer a partner, moving as few of the matched as possible on to their other choices."""
    seen: set[SpanKey] = set()
    routes: list[tuple[SpanKey, dict[SpanKey, SpanKey]]] = [(newcomer, {})]
    for one, moves in routes:
        for other in choices[one]:
            if other not in partner:
                partner |= moves | {other: one}
                return
            if other not in seen:
                seen.add(other)
                routes.append((partner[other], moves | {other: one}))
