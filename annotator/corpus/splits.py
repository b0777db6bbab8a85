"""Random splits that keep a source, and equal texts, on one side."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from annotator.corpus.formats.records import Record


def inseparable(records: Sequence[Record]) -> list[list[int]]:
    """Groups of positions, joined by a shared source or text."""
    leader = list(range(len(records)))

    def find(at: int) -> int:
        while leader[at] != at:
            leader[at] = leader[leader[at]]
            at = leader[at]
        return at

    first: dict[tuple[str, str], int] = {}
    for at, record in enumerate(records):
        for trait in (("source", record.source), ("text", record.text.content)):
            root = find(first.setdefault(trait, at))
            leader[find(at)] = root
    groups = defaultdict(list)
    for at in range(len(records)):
        groups[find(at)].append(at)
    return list(groups.values())


def draw(groups: Sequence[list[int]], room: Mapping[str, int], seed: int) -> dict[int, str]:
    """Fill each split with whole groups, at random, up to its room. Positions that go nowhere are left out."""
    left, chosen = dict(room), {}
    for group in random.Random(seed).sample(list(groups), len(groups)):
        if split := next((split for split in left if len(group) <= left[split]), None):
            left[split] -= len(group)
            chosen.update(dict.fromkeys(group, split))
    return chosen
