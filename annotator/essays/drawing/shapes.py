"""The boxes and arrows of a drawn graph, in pixels."""

import unicodedata
from dataclasses import dataclass

# Points are complex numbers, x + y·i, which gives us vector arithmetic.
Curve = tuple[complex, complex, complex, complex]

BOX_WIDTH, LINE_HEIGHT = 172, 16
_TEXT_WIDTH, _MAX_LINES, _PADDING = 150, 3, 14
_HEAD_LENGTH, _HEAD_WIDTH = 8, 4.5


def _width(text: str) -> float:
    """Estimate the text's width, since the server has no fonts to measure it with."""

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

    def edge_towards(self, point: complex) -> complex:
        way = point - self.centre
        return self.centre + way / max(abs(way.real) / (self.width / 2), abs(way.imag) / (self.height / 2))


def _written(*points: complex) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _along(curve: Curve, share: float) -> complex:
    (a, b, c, d), rest = curve, 1 - share
    return rest * rest * (rest * a + 3 * share * b) + share * share * (3 * rest * c + share * d)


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
        """The SVG path. It ends inside the arrowhead, so that a thick line doesn't blunt the tip."""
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
        """The straight-line distance between the arrow's ends."""
        return abs(self.curves[-1][3] - self.curves[0][0])

    def points(self) -> list[complex]:
        steps = max(24 // len(self.curves), 3)
        return [_along(curve, step / steps) for curve in self.curves for step in range(steps + 1)]


def straight(source: Box, target: Box) -> Route:
    start, end = source.edge_towards(target.centre), target.edge_towards(source.centre)
    return Route(((start, (2 * start + end) / 3, (start + 2 * end) / 3, end),))
