"""Lays out a line chart. templates/chart.svg draws it, in a page or in a file of its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH, HEIGHT = 560, 300
# Colours that colour-blind readers can tell apart on both themes, each with a dash pattern of its own.
_STYLES = [
    ("#2f7bd0", ""),
    ("#d2691e", "6 3"),
    ("#1f9a78", "2 3"),
    ("#b05fc0", "8 3 2 3"),
    ("#8a8a30", "4 4"),
    ("#c44", "1 4"),
]
_LEGEND_CHARACTER, _LEGEND_GAP = 6.5, 44


class DataPoint(NamedTuple):
    x: float
    y: float
    bounds: Sequence[float] | None = None
    note: str = ""
    url: str = ""


class Axis(NamedTuple):
    low: float
    high: float
    ticks: dict[float, str]

    def position(self, value: float, start: int, end: int) -> float:
        return round(start + (end - start) * (max(value, self.low) - self.low) / (self.high - self.low), 1)


class Frame(NamedTuple):
    """A chart's CSS class, its size, and the edges of the plot within it."""

    css_class: str = "chart"
    size: tuple[int, int] = (WIDTH, HEIGHT)
    left: int = 44
    right: int = WIDTH - 16
    top: int = 30
    bottom: int = HEIGHT - 40
    dot_radius: float = 3


@dataclass(frozen=True)
class Chart:
    """Scores against a count. `level` is a named horizontal line. An axis that isn't given is fitted to the data."""

    title: str
    x_title: str
    series: dict[str, list[DataPoint]]
    level: tuple[str, float] | None = None
    y_title: str = "Span F1"
    x_axis: Axis | None = None
    y_axis: Axis | None = None
    frame: Frame = Frame()  # noqa: RUF009

    @property
    def size(self) -> tuple[int, int]:
        return self.frame.size

    def layout(self) -> dict[str, object]:
        frame, points = self.frame, [point for line in self.series.values() for point in line]
        scores = [y for point in points for y in (point.y, *(point.bounds or ()))]
        x_axis = self.x_axis or _count_axis(max(point.x for point in points))
        y_axis = self.y_axis or _score_axis([*scores, self.level[1]] if self.level else scores)

        def x(value: float) -> float:
            return x_axis.position(value, frame.left, frame.right)

        def y(value: float) -> float:
            return y_axis.position(value, frame.bottom, frame.top)

        lines, legend_at = [], float(frame.left)
        for at, (name, line) in enumerate(self.series.items()):
            colour, dashes = _STYLES[at % len(_STYLES)]
            placed = [one._replace(x=x(one.x), y=y(one.y), bounds=[*map(y, one.bounds or ())]) for one in line]
            lines.append({"name": name, "colour": colour, "dashes": dashes, "spots": placed, "legend_at": legend_at})
            legend_at += _LEGEND_GAP + _LEGEND_CHARACTER * len(name)
        return {
            "lines": lines,
            "x_ticks": [(label, x(value)) for value, label in x_axis.ticks.items()],
            "y_ticks": [(label, y(value)) for value, label in y_axis.ticks.items()],
            "level": self.level and (self.level[0], y(self.level[1])),
            **frame._asdict(),
        }


def _score_axis(scores: list[float]) -> Axis:
    """Whole tenths around the scores, at least two."""
    high = min(math.floor(max(scores) * 10 + 1), 10)
    low = max(min(math.floor(min(scores) * 10), high - 2), 0)
    return Axis(low / 10, high / 10, {tenth / 10: f"{tenth / 10:.1f}" for tenth in range(low, high + 1)})


def _count_axis(largest: float) -> Axis:
    """From 0 to `largest` in at most six steps, each 1, 2 or 5 times a power of ten."""
    power = 10 ** max(math.floor(math.log10(max(largest, 1) / 6)), 0)
    step = next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= largest)
    end = step * math.ceil(largest / step) or 1
    return Axis(0, end, {value: f"{value:,}" for value in range(0, end + 1, step)})
