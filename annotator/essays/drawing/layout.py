"""Lays a directed graph out in rows, causes above effects, in the manner of Sugiyama, Tagawa and Toda."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean

from annotator.essays.drawing.shapes import BOX_WIDTH, Box, Curve, Route, height_of, straight

# A node is a concept's name, or a (link number, row number) where a link passes through a row.
_Node = str | tuple[int, int]
_Neighbours = defaultdict[_Node, list[_Node]]

MARGIN = 14
_ROW_GAP, _BOX_GAP, _LANE, _PORT_GAP, _CORNER = 34, 26, 18, 46, 26
_SWEEPS, _LOOSE_ABREAST, _LEAST_SPREAD = 8, 3, 440
# If the links pass through more rows than this in all, they are drawn straight, to bound the work.
_MAX_PASSAGES = 3000


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, Box]
    # In the order of the links.
    routes: list[Route]


@lru_cache(maxsize=32)
def lay_out(names: tuple[str, ...], links: tuple[tuple[str, str], ...]) -> Layout:
    rank = _ranks(links)
    paths = _paths(links, rank)
    rows: list[list[_Node]] = [[] for _ in range(max(rank.values(), default=-1) + 1)]
    above: _Neighbours = defaultdict(list)
    below: _Neighbours = defaultdict(list)
    for name in names:
        if name in rank:
            rows[rank[name]].append(name)
    for path in paths.values():
        for upper, lower in pairwise(path):
            below[upper].append(lower)
            above[lower].append(upper)
            if not isinstance(lower, str):
                rows[lower[1]].append(lower)
    rows = _untangled(rows, above, below)
    centres = _centres(rows, above, below)
    _add_loose([name for name in names if name not in rank], rows, centres)

    left = min((x - _width(node) / 2 for node, x in centres.items()), default=0) - MARGIN
    places: dict[_Node, Box] = {}
    top = MARGIN
    for row in rows:
        height = max((height_of(node) for node in row if isinstance(node, str)), default=0)
        places |= {node: Box(round(centres[node] - _width(node) / 2 - left), top, height, _width(node)) for node in row}
        top += height + _ROW_GAP
    boxes = {name: places[name] for name in names}
    routed = dict(_routes(paths, places))
    routes = []
    for at, (source, target) in enumerate(links):
        route = routed.get(at) or straight(boxes[source], boxes[target])
        routes.append(route.turned if at in routed and rank[source] > rank[target] else route)
    return Layout(boxes, routes)


def _width(node: _Node) -> int:
    return BOX_WIDTH if isinstance(node, str) else _LANE


def _ranks(links: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Assign a row to each linked concept. A link that would close a cycle points upwards."""
    after: dict[str, list[str]] = {end: [] for link in links for end in link}
    for source, target in links:
        upper, lower = (target, source) if _reaches(after, target, source) else (source, target)
        after[upper].append(lower)
    last_first = list(TopologicalSorter(after).static_order())
    rank = dict.fromkeys(after, 0)
    for name in reversed(last_first):
        for target in after[name]:
            rank[target] = max(rank[target], rank[name] + 1)
    # Move a short chain down, towards the place where it joins a longer one.
    for name in last_first:
        rank[name] = min((rank[target] - 1 for target in after[name]), default=rank[name])
    return rank


def _reaches(after: dict[str, list[str]], start: str, goal: str) -> bool:
    seen, waiting = {start}, [start]
    while waiting and goal not in seen:
        fresh = set(after[waiting.pop()]) - seen
        seen |= fresh
        waiting += fresh
    return goal in seen


def _paths(links: Sequence[tuple[str, str]], rank: dict[str, int]) -> dict[int, list[_Node]]:
    """Map each link's number to its nodes: one in each row, from its upper end to its lower end."""
    paths: dict[int, list[_Node]] = {}
    room = _MAX_PASSAGES
    for at in sorted(range(len(links)), key=lambda at: abs(rank[links[at][0]] - rank[links[at][1]])):
        upper, lower = sorted(links[at], key=rank.__getitem__)
        between = range(rank[upper] + 1, rank[lower])
        if (room := room - len(between)) >= 0:
            paths[at] = [upper, *((at, row) for row in between), lower]
    return paths


def _crossings(rows: list[list[_Node]], below: _Neighbours) -> int:
    total = 0
    for upper, lower in pairwise(rows):
        place = {node: at for at, node in enumerate(lower)}
        reached: list[int] = []
        for end in (end for node in upper for end in sorted(place[other] for other in below[node])):
            total += len(reached) - bisect_right(reached, end)
            insort(reached, end)
    return total


def _untangled(rows: list[list[_Node]], above: _Neighbours, below: _Neighbours) -> list[list[_Node]]:
    """Sweeps down and up, sorting each row by where its neighbours are, and keeps the order that crosses least."""
    tried = [rows]
    place = {node: at - len(row) / 2 for row in rows for at, node in enumerate(row)}
    for sweep in range(_SWEEPS):
        rows, fixed = [list(row) for row in rows], below if sweep % 2 else above
        for row in reversed(rows) if sweep % 2 else rows:
            row.sort(key={node: fmean(place[other] for other in fixed[node] or [node]) for node in row}.__getitem__)
            place |= {node: at - len(row) / 2 for at, node in enumerate(row)}
        tried.append(rows)
    return min(tried, key=lambda order: _crossings(order, below))


def _spaced(wishes: Sequence[float], gaps: Sequence[float], low: float, high: float) -> list[float]:
    """Find the positions nearest to `wishes` that keep their order, gaps and bounds, by isotonic regression."""
    offsets = [0.0, *accumulate(gaps)]
    blocks: list[tuple[float, int]] = []
    for wish, offset in zip(wishes, offsets, strict=False):
        total, size = wish - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / size:
            before = blocks.pop()
            total, size = total + before[0], size + before[1]
        blocks.append((total, size))
    levels = (min(max(total / size, low), high - offsets[-1]) for total, size in blocks for _ in range(size))
    return [level + offset for level, offset in zip(levels, offsets, strict=False)]


def _centres(rows: list[list[_Node]], above: _Neighbours, below: _Neighbours) -> dict[_Node, float]:
    """Each node moves towards its neighbours, down and up in turn. A last sweep straightens chains and their ends."""
    centres = {node: 0.0 for row in rows for node in row}
    in_line: _Neighbours = defaultdict(list)
    for node in centres:
        if not below[node] or [below[upper] for upper in above[node]] == [[node]]:
            in_line[node] = above[node]
    gaps = [[(_width(one) + _width(other)) / 2 + _BOX_GAP for one, other in pairwise(row)] for row in rows]
    # Limit the spread, or a deep graph would drift sideways.
    reach = max([*map(sum, gaps), _LEAST_SPREAD]) / 2
    for fixed in [*[above, below] * (_SWEEPS // 2), in_line]:
        for row, its_gaps in list(zip(rows, gaps, strict=True))[:: -1 if fixed is below else 1]:
            wishes = [fmean(centres[other] for other in fixed[node] or [node]) for node in row]
            centres |= dict(zip(row, _spaced(wishes, its_gaps, -reach, reach), strict=True))
    return centres


def _add_loose(names: list[str], rows: list[list[_Node]], centres: dict[_Node, float]) -> None:
    """Concepts without a link fill the free corner at the top right, and then rows of their own at the foot."""
    first, last = min(centres.values(), default=0), max(centres.values(), default=0)
    step = BOX_WIDTH + _BOX_GAP
    for row, following in pairwise(rows):
        if not names or max(centres[row[-1]], centres[following[-1]]) + step > last + _BOX_GAP / 2:
            break
        row.append(names.pop(0))
        centres[row[-1]] = last
    abreast = max(_LOOSE_ABREAST + (len(names) > 24), int((last - first) // step) + 1)
    for at in range(0, len(names), abreast):
        row = [*names[at : at + abreast]]
        rows.append(row)
        centres |= {name: (first + last) / 2 + (turn - (len(row) - 1) / 2) * step for turn, name in enumerate(row)}


def _routes(paths: dict[int, list[_Node]], places: dict[_Node, Box]) -> Iterator[tuple[int, Route]]:
    """Route each link from the top down. Links that share a side of a box are spread along that side."""
    sides: defaultdict[tuple[_Node, bool], list[tuple[float, int]]] = defaultdict(list)
    for at, path in paths.items():
        sides[path[0], True].append((places[path[1]].centre.real, at))
        sides[path[-1], False].append((places[path[-2]].centre.real, at))
    ports: dict[tuple[_Node, int], float] = {}
    for (node, _), ends in sides.items():
        ends.sort()
        box = places[node]
        low, high = box.x + _CORNER, box.x + box.width - _CORNER
        gap = min(_PORT_GAP, (high - low) / len(ends))
        wishes = [(x + box.centre.real) / 2 for x, _ in ends]
        for x, (_, at) in zip(_spaced(wishes, [gap] * (len(ends) - 1), low, high), ends, strict=True):
            ports[node, at] = x
    for at, path in paths.items():
        points = [
            complex(ports.get((node, at), places[node].centre.real), y)
            for node in path
            for y in (places[node].y, places[node].y + places[node].height)
        ]
        yield at, Route(tuple(_downwards(start, end) for start, end in pairwise(points[1:-1])))


def _downwards(start: complex, end: complex) -> Curve:
    half = (end - start).imag / 2 * 1j
    return start, start + half, end - half, end
