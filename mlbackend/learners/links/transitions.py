"""The transitions of the shift-reduce parser, and its oracle. Spans are numbered in reading order.

An arc joins the top of the stack and the next span, either way round, and moves neither. So a span may have any number
of links, or none, and the transitions reach exactly those sets of links in which no two cross.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Arc(NamedTuple):
    type: str
    source: int
    target: int

    @property
    def ends(self) -> tuple[int, int]:
        return min(self.source, self.target), max(self.source, self.target)


class Move(NamedTuple):
    """A "right" arc goes from the top of the stack to the next span, and a "left" arc back."""

    action: Literal["shift", "reduce", "left", "right"]
    type: str = ""


SHIFT, REDUCE = Move("shift"), Move("reduce")


@dataclass
class State:
    spans: int
    next: int = 0
    stack: list[int] = field(default_factory=list)
    arcs: set[Arc] = field(default_factory=set)

    @property
    def is_final(self) -> bool:
        return self.next == self.spans

    def arc_of(self, move: Move) -> Arc:
        top = self.stack[-1]
        return Arc(move.type, top, self.next) if move.action == "right" else Arc(move.type, self.next, top)

    def allows(self, move: Move) -> bool:
        if self.is_final or move == SHIFT:
            return not self.is_final
        return bool(self.stack) and (move == REDUCE or self.arc_of(move) not in self.arcs)

    def make(self, move: Move) -> None:
        if move == SHIFT:
            self.stack.append(self.next)
            self.next += 1
        elif move == REDUCE:
            self.stack.pop()
        else:
            self.arcs.add(self.arc_of(move))


def oracle(spans: int, gold: Collection[Arc]) -> Iterator[Move]:
    """The moves that build the gold, or as much of it as any moves can. A span leaves the stack once it is done."""
    between: defaultdict[tuple[int, int], list[Arc]] = defaultdict(list)
    last_partner: dict[int, int] = {}
    for arc in sorted(reachable(gold)):
        left, right = arc.ends
        between[left, right].append(arc)
        last_partner[left] = max(right, last_partner.get(left, right))
    stack: list[int] = []
    for next in range(spans):
        while stack:
            for arc in between.get((stack[-1], next), ()):
                yield Move("left" if arc.source == next else "right", arc.type)
            if last_partner.get(stack[-1], 0) > next:
                break
            stack.pop()
            yield REDUCE
        stack.append(next)
        yield SHIFT


def reachable(gold: Collection[Arc]) -> list[Arc]:
    """A largest subset in which no two arcs cross."""
    between: defaultdict[tuple[int, int], list[Arc]] = defaultdict(list)
    for arc in sorted(set(gold)):
        if arc.source != arc.target:
            between[arc.ends].append(arc)
    # By right end and then left end: the largest set of non-crossing arcs between the two ends.
    covered: defaultdict[int, dict[int, _Choice]] = defaultdict(dict)

    def side_by_side(first: int, last: int) -> _Choice:
        best = {first: _Choice(0, (), ())}
        for right in range(first + 1, last + 1):
            ways = (
                _Choice(best[left].size + one.size, (), (best[left], one))
                for left, one in covered[right].items()
                if left >= first
            )
            best[right] = max([best[right - 1], *ways], key=lambda way: way.size)
        return best[last]

    for (left, right), arcs in sorted(between.items(), key=lambda item: item[0][1] - item[0][0]):
        beneath = side_by_side(left, right)
        covered[right][left] = _Choice(beneath.size + len(arcs), tuple(arcs), (beneath,))
    kept: list[Arc] = []
    waiting = [side_by_side(0, max(covered, default=0))]
    while waiting:
        choice = waiting.pop()
        kept += choice.arcs
        waiting += choice.parts
    return kept


class _Choice(NamedTuple):
    size: int
    arcs: tuple[Arc, ...]
    parts: tuple["_Choice", ...]
