"""The boxes and arrows of a drawn graph, in pixels."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

# Points are complex numbers, x + y·i, for their arithmetic.
Curve = tuple[complex, complex, complex, complex]

BOX_WIDTH, LINE_HEIGHT = 172, 16
_TEXT_WIDTH, _MAX_LINES, _PADDING = 150, 3, 14
_HEAD_LENGTH, _HEAD_WIDTH = 8, 4.5
_BOWS = (0, 30, -30, 60, -60, 100, -100, 150, -150, 210, -210, 280, -280)


def _width(text: str) -> float:
    """An estimate for the graph's typeface, since the server has no fonts."""

    def of(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "MW@":
            return 13.5
        return 3.8 if letter in " ijlft.,'" else 10.5 if letter in "mw" else 7 if letter.islower() else 8.2

    return sum(map(of, text))


def wrapped(name: str) -> tuple[str, ...]:
    lines = [""]
    for word in name.split():
        if lines[-1] and _width(f"{lines[-1]} {word}") > _TEXT_WIDTH:
            lines.append("")
        for letter in f" {word}" if lines[-1] else word:
            if _width(lines[-1] + letter) > _TEXT_WIDTH:
                lines.append("")
            lines[-1] += letter
    return (*lines[: _MAX_LINES - 1], lines[_MAX_LINES - 1][:-1] + "…") if len(lines) > _MAX_LINES else tuple(lines)


def height_of(name: str) -> int:
    return LINE_HEIGHT * len(wrapped(name)) + _PADDING


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    height: int
    width: int = BOX_WIDTH

    @property
    def centre(self) -> complex:
        return complex(self.x + self.width / 2, self.y + self.height / 2)

    def holds(self, point: complex, margin: float = 4) -> bool:
        offset = point - self.centre
        return abs(offset.real) < self.width / 2 + margin and abs(offset.imag) < self.height / 2 + margin

    def edge_towards(self, point: complex) -> complex:
        way = point - self.centre
        return self.centre + way / max(abs(way.real) / (self.width / 2), abs(way.imag) / (self.height / 2))


def _written(*points: complex) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _along(curve: Curve, share: float) -> complex:
    return sum((math.comb(3, at) * share**at * (1 - share) ** (3 - at) * point for at, point in enumerate(curve)), 0j)


@dataclass(frozen=True)
class Route:
    """An arrow along cubic curves."""

    curves: tuple[Curve, ...]

    @property
    def turned(self) -> "Route":
        return Route(tuple((d, c, b, a) for a, b, c, d in reversed(self.curves)))

    @property
    def _way_in(self) -> complex:
        way = self.curves[-1][3] - self.curves[-1][2]
        return way / abs(way) if way else 1j

    @property
    def path(self) -> str:
        """It stops inside the head, so that a thick line doesn't blunt the tip."""
        *others, (_, b, c, tip) = self.curves
        back = self._way_in * (_HEAD_LENGTH - 1)
        rest = [*(_written(*curve[1:]) for curve in others), _written(b, c - back, tip - back)]
        return f"M {_written(self.curves[0][0])} C {' '.join(rest)}"

    @property
    def head(self) -> str:
        tip = self.curves[-1][3]
        return _written(tip, *(tip - self._way_in * complex(_HEAD_LENGTH, side * _HEAD_WIDTH) for side in (1, -1)))

    @property
    def middle(self) -> complex:
        half, is_odd = divmod(len(self.curves), 2)
        return _along(self.curves[half], is_odd / 2)

    @property
    def length(self) -> float:
        """As the crow flies."""
        return abs(self.curves[-1][3] - self.curves[0][0])

    def points(self) -> list[complex]:
        return [_along(curve, step / 16) for curve in self.curves for step in range(17)]


def arc(source: Box, target: Box, boxes: Iterable[Box], taken: Iterable[complex] = ()) -> Route:
    """An arrow that the layout made no room for. It takes the gentlest bow that runs clear of boxes and badges."""
    others = [box for box in boxes if box is not source and box is not target]
    badges, way = list(taken), target.centre - source.centre

    def bowed(bow: int) -> Route:
        aside = bow * 1j * way / abs(way)
        near, far = source.centre + way / 4 + aside, target.centre - way / 4 + aside
        start, end = source.edge_towards(near), target.edge_towards(far)
        return Route(((start, start + (end - start) / 3 + aside / 2, end - (end - start) / 3 + aside / 2, end),))

    def cost(route: Route) -> int:
        points = route.points()
        crossed = sum(box.holds(point) for box in others for point in points)
        return crossed + sum(abs(point - badge) < 16 for badge in badges for point in points)

    return min(map(bowed, _BOWS), key=cost)
