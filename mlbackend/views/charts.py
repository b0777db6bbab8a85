"""Where the lines of a chart go. templates/model/chart.svg draws them, in a page or in a file of their own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

WIDTH, HEIGHT = 560, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 16, 30, 40
# They stay apart for the colour-blind and on both themes, and each has its own dashes too.
_STYLES = [
    ("#2f7bd0", ""),
    ("#d2691e", "6 3"),
    ("#1f9a78", "2 3"),
    ("#b05fc0", "8 3 2 3"),
    ("#8a8a30", "4 4"),
    ("#c44", "1 4"),
]
_LEGEND_CHARACTER, _LEGEND_GAP = 6.5, 44


class Spot(NamedTuple):
    x: float
    y: float
    bounds: Sequence[float] | None = None
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """Scores from 0 to 1 against a count. `level` is a named horizontal line to measure them by."""

    title: str
    x_title: str
    series: dict[str, list[Spot]]
    level: tuple[str, float] | None = None
    y_title: str = "Span F1"
    size: tuple[int, int] = field(default=(WIDTH, HEIGHT), init=False)

    def layout(self) -> dict[str, object]:
        spots = [spot for line in self.series.values() for spot in line]
        heights = [y for spot in spots for y in (spot.y, *(spot.bounds or ()))] + (
            [self.level[1]] if self.level else []
        )
        low, high = math.floor(min(heights) * 10) / 10, min(math.floor(max(heights) * 10 + 1) / 10, 1)
        low = max(min(low, high - 0.2), 0)
        step = _round_step(max(spot.x for spot in spots))
        far = step * math.ceil(max(spot.x for spot in spots) / step) or 1

        def x(value: float) -> float:
            return round(_LEFT + (WIDTH - _LEFT - _RIGHT) * value / far, 1)

        def y(value: float) -> float:
            return round(HEIGHT - _BOTTOM - (HEIGHT - _TOP - _BOTTOM) * (value - low) / (high - low), 1)

        lines, legend_at = [], float(_LEFT)
        for at, (name, line) in enumerate(self.series.items()):
            colour, dashes = _STYLES[at % len(_STYLES)]
            placed = [Spot(x(one.x), y(one.y), [y(edge) for edge in one.bounds or ()], one.note) for one in line]
            lines.append({"name": name, "colour": colour, "dashes": dashes, "spots": placed, "legend_at": legend_at})
            legend_at += _LEGEND_GAP + _LEGEND_CHARACTER * len(name)
        return {
            "lines": lines,
            "x_ticks": [(f"{value:,}", x(value)) for value in range(0, far + 1, step)],
            "y_ticks": [(f"{tenth / 10:.1f}", y(tenth / 10)) for tenth in range(round(low * 10), round(high * 10) + 1)],
            "level": self.level and (self.level[0], y(self.level[1])),
            "left": _LEFT,
            "right": WIDTH - _RIGHT,
            "top": _TOP,
            "bottom": HEIGHT - _BOTTOM,
        }


def _round_step(largest: float) -> int:
    """1, 2 or 5 times a power of ten, that reaches `largest` in six steps at most."""
    power = 10 ** max(math.floor(math.log10(max(largest, 1) / 6)), 0)
    return next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= largest)
