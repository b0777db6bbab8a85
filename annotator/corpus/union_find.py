from collections import defaultdict
from collections.abc import Iterable


def connected_groups(size: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The positions below `size`, grouped so that each pair is together."""
    leader = list(range(size))

    def find(at: int) -> int:
        while leader[at] != at:
            leader[at] = leader[leader[at]]
            at = leader[at]
        return at

    for one, other in pairs:
        root = find(one)
        leader[find(other)] = root
    groups = defaultdict(list)
    for at in range(size):
        groups[find(at)].append(at)
    return list(groups.values())
