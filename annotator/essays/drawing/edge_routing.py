"""Routing extra arrows around a graph that is already laid out."""

from collections.abc import Iterable
from itertools import pairwise, product

from annotator.essays.drawing.shapes import Box, Route

_CELL, _CLEARANCE, _BADGE_RADIUS = 8, 4, 11
# How far an arrow keeps its direction on leaving or entering a box.
_REACHES = (24, 80, 170)
# The cost of an arrow's pixel that crosses a box, a badge or an arrow. In free space it costs 1.
_ON_BOX, _ON_BADGE, _ON_ARROW = 14, 8, 3


def _cell(point: complex) -> tuple[float, float]:
    return point.real // _CELL, point.imag // _CELL


def _ports(box: Box) -> list[tuple[complex, complex]]:
    """Return points on the box's edge, each with its outward direction."""
    across, down = box.width / 2, box.height / 2 * 1j
    sides = [(box.centre + side * across, complex(side)) for side in (-1, 1)]
    return sides + [(box.centre + x * across + y * down, y * 1j) for x in (-0.7, 0.45) for y in (-1, 1)]


class EdgeRouter:
    """Routes arrows over a coarse grid that records where the boxes, badges and other arrows are."""

    def __init__(self, boxes: Iterable[Box], routes: Iterable[Route], badges: Iterable[complex]) -> None:
        self._costs: dict[tuple[float, float], int] = {}
        self._used: set[complex] = set()
        for route in routes:
            self._costs |= dict.fromkeys(map(_cell, route.points()), _ON_ARROW)
        for badge in badges:
            self._cover(badge, complex(_BADGE_RADIUS, _BADGE_RADIUS), _ON_BADGE)
        for box in boxes:
            self._cover(box.centre, complex(box.width / 2 + _CLEARANCE, box.height / 2 + _CLEARANCE), _ON_BOX)

    def _cover(self, centre: complex, reach: complex, cost: int) -> None:
        (left, top), (right, bottom) = (map(int, _cell(corner)) for corner in (centre - reach, centre + reach))
        self._costs |= dict.fromkeys(product(range(left, right + 1), range(top, bottom + 1)), cost)

    def _cost(self, route: Route) -> float:
        return sum(abs(end - start) * self._costs.get(_cell(end), 1) for start, end in pairwise(route.points()))

    def _crowding(self, point: complex) -> int:
        return sum(self._costs.get(_cell(point + _BADGE_RADIUS * way), 0) for way in (0, 1, -1, 1j, -1j))

    def _free_ports(self, box: Box) -> list[tuple[complex, complex]]:
        """Prefer unused ports, since two arrows at one port would hide which of them comes and which goes."""
        return [port for port in _ports(box) if port[0] not in self._used] or _ports(box)

    def detour(self, source: Box, target: Box) -> tuple[Route, complex]:
        """Return the cheapest candidate curve and a free spot on it for a badge. Later routes avoid both."""
        curves = (
            Route(((start, start + out * leaving, end + back * entering, end),))
            for (start, out), (end, back) in product(self._free_ports(source), self._free_ports(target))
            for leaving, entering in product(_REACHES, _REACHES)
        )
        route = min(curves, key=self._cost)
        points = route.points()
        self._used |= {points[0], points[-1]}
        spot = min(points, key=lambda point: (self._crowding(point), abs(point - route.middle)))
        self._costs = dict.fromkeys(map(_cell, points), _ON_ARROW) | self._costs
        self._cover(spot, complex(_BADGE_RADIUS, _BADGE_RADIUS), _ON_BADGE)
        return route, spot
