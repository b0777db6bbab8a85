"""Random splits that keep a source, and equal texts, on one side."""

import random
from collections.abc import Mapping, Sequence

from annotator.corpus.formats.records import Record
from annotator.corpus.union_find import connected_groups


def inseparable(records: Sequence[Record]) -> list[list[int]]:
    """Groups of positions, joined by a shared source or text."""
    return grouped_by([record.source for record in records], [record.text.content for record in records])


def grouped_by(*traits: Sequence[str]) -> list[list[int]]:
    """Groups the positions that have an equal value in any of the traits."""
    first: dict[tuple[int, str], int] = {}
    pairs = ((first.setdefault((n, value), at), at) for n, trait in enumerate(traits) for at, value in enumerate(trait))
    return connected_groups(len(traits[0]), pairs)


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
    groups = grouped_by(sources, texts)
    if max(map(len, groups), default=0) * count > 2 * len(texts):
        groups = grouped_by(texts)
    random.Random(seed).shuffle(groups)
    parts: list[list[int]] = [[] for _ in range(count)]
    for group in sorted(groups, key=len, reverse=True):
        min(parts, key=len).extend(group)
    return [sorted(part) for part in parts if part]
