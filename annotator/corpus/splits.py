"""Random splits that keep a source, and equal texts, on one side."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

from annotator.corpus.formats.records import Record


def inseparable(records: Sequence[Record]) -> list[list[int]]:
    """Groups of positions, joined by a shared source or text."""
    return _joined([record.source for record in records], [record.text.content for record in records])


def _joined(*traits: Sequence[str]) -> list[list[int]]:
    leader = list(range(len(traits[0])))

    def find(at: int) -> int:
        while leader[at] != at:
            leader[at] = leader[leader[at]]
            at = leader[at]
        return at

    for trait in traits:
        first: dict[str, int] = {}
        for at, value in enumerate(trait):
            root = find(first.setdefault(value, at))
            leader[find(at)] = root
    groups = defaultdict(list)
    for at in range(len(leader)):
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


def folds(sources: Sequence[str], texts: Sequence[str], count: int, seed: int) -> list[list[int]]:
    """Positions in up to `count` parts of like size. Sources are divided only if one is too large for a part."""
    groups = _joined(sources, texts)
    if max(map(len, groups), default=0) * count > 2 * len(texts):
        groups = _joined(texts)
    random.Random(seed).shuffle(groups)
    parts: list[list[int]] = [[] for _ in range(count)]
    for group in sorted(groups, key=len, reverse=True):
        min(parts, key=len).extend(group)
    return [sorted(part) for part in parts if part]
