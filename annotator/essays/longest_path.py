"""The longest simple path through a directed graph."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

# With cycles the problem is NP-hard, so the search tries this many steps and no more.
MAX_STEPS = 20_000


class Chain(NamedTuple):
    concepts: tuple[str, ...]
    # False if the search gave up, so that a longer chain may exist.
    is_longest: bool = True

    @property
    def links(self) -> int:
        return max(len(self.concepts) - 1, 0)


def longest_chain(links: Iterable[tuple[str, str]]) -> Chain:
    after: dict[str, list[str]] = {}
    for source, target in dict.fromkeys(links):
        after.setdefault(source, []).append(target)
        after.setdefault(target, [])
    try:
        last_first = list(TopologicalSorter(after).static_order())
    except CycleError:
        return _searched(after)
    onward: dict[str, tuple[str, ...]] = {}
    for node in last_first:
        onward[node] = (node, *max((onward[target] for target in after[node]), key=len, default=()))
    return Chain(max((onward[node] for node in after), key=len, default=()))


def _searched(after: Mapping[str, list[str]]) -> Chain:
    reached = {target for targets in after.values() for target in targets}
    best: tuple[str, ...] = ()
    path: dict[str, None] = {}
    choices = [iter(sorted(after, key=reached.__contains__))]
    for _ in range(MAX_STEPS):
        node = next((one for one in choices[-1] if one not in path), None)
        if node is not None:
            path[node] = None
            choices.append(iter(after[node]))
            best = tuple(path) if len(path) > len(best) else best
        elif not path or len(best) == len(after):
            return Chain(best)
        else:
            path.popitem()
            choices.pop()
    return Chain(best, len(best) == len(after))
