"""Pairs the spans of one markup with those of another, one to one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from annotator.corpus.markup import Link, Span, SpanKey
from annotator.corpus.text import Range


class Details(NamedTuple):
    """What can differ between two marks with the same label and place. A reference's name is only for display."""

    attributes: tuple[tuple[str, str | bool], ...] = ()
    references: tuple[tuple[str, str], ...] = ()


def details_of(mark: Span | Link) -> Details:
    references = {(one.resource, one.entry) for one in mark.references} if isinstance(mark, Span) else ()
    return Details(tuple(sorted(mark.attributes.items())), tuple(sorted(references)))


def shared_characters(one: tuple[Range, ...], other: tuple[Range, ...]) -> int:
    return sum([min(b, d) - max(a, c) for a, b in one for c, d in other if a < d and c < b])


def overlapping(keys: Sequence[SpanKey]) -> Iterator[tuple[int, int, int]]:
    """For each pair of overlapping spans, yields their two indices in `keys` and how many characters they share."""
    still_open: list[int] = []
    for at in sorted(range(len(keys)), key=lambda at: keys[at][1]):
        fragments = keys[at][1]
        still_open = [earlier for earlier in still_open if keys[earlier][1][-1][1] > fragments[0][0]]
        for earlier in still_open:
            if shared := shared_characters(keys[earlier][1], fragments):
                yield min(earlier, at), max(earlier, at), shared
        still_open.append(at)


def match(ours: Collection[SpanKey], theirs: Collection[SpanKey]) -> dict[SpanKey, SpanKey]:
    """Pairs equal spans, and then as many as possible of the overlapping spans that have the same label."""
    equal = set(theirs)
    pairs = {key: key for key in ours if key in equal}
    left, right = ([key for key in side if key not in pairs] for side in (ours, theirs))
    return pairs | match_overlapping(left, right, same_label=True)


def match_overlapping(
    ours: Collection[SpanKey], theirs: Collection[SpanKey], *, same_label: bool
) -> dict[SpanKey, SpanKey]:
    """A maximum bipartite matching, which prefers the pairs that share most characters."""
    if not ours or not theirs:
        return {}
    keys = [*ours, *theirs]
    edges = sorted(
        (-shared, keys[one], keys[other])
        for one, other, shared in overlapping(keys)
        if one < len(ours) <= other and (keys[one][0] == keys[other][0]) == same_label
    )
    partner: dict[SpanKey, SpanKey] = {}
    choices: dict[SpanKey, list[SpanKey]] = {}
    for _, one, other in edges:
        choices.setdefault(one, []).append(other)
    dead_ends: set[SpanKey] = set()
    for one in choices:
        _augment(one, choices, partner, dead_ends)
    return {one: other for other, one in partner.items()}


def _augment(
    newcomer: SpanKey, choices: dict[SpanKey, list[SpanKey]], partner: dict[SpanKey, SpanKey], dead_ends: set[SpanKey]
) -> None:
    """Matches the newcomer by the shortest augmenting path, which moves matched spans to their other choices."""
    # A breadth-first search. For each span reached: the span that would take it, and the partner that this would free.
    taker: dict[SpanKey, tuple[SpanKey, SpanKey | None]] = {}
    queue: list[tuple[SpanKey, SpanKey | None]] = [(newcomer, None)]
    for seeker in queue:
        for other in choices[seeker[0]]:
            if other in taker or other in dead_ends:
                continue
            taker[other] = seeker
            if other not in partner:
                free: SpanKey | None = other
                while free is not None:
                    partner[free], free = taker[free]
                return
            queue.append((partner[other], other))
    # No later search can find a free span by way of these either.
    dead_ends.update(taker)
