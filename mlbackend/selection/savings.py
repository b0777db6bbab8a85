"""What simulated runs show: their mean over seeds, and how much sooner a strategy gets as far as random choice."""

from collections.abc import Sequence
from statistics import mean
from typing import NamedTuple

from mlbackend.selection.simulation import Point


class MeanPoint(NamedTuple):
    """Means over seeds, after the same number of contexts."""

    contexts: int
    edits: float
    f1: float
    f1_range: tuple[float, float]
    # Edits to correct suggestions, as a share of those from scratch: on the scored contexts, and on those just marked.
    edit_share: float | None
    edit_share_in_the_loop: float | None


class Reached(NamedTuple):
    contexts: float
    edits: float


def mean_curve(runs: Sequence[Sequence[Point]]) -> list[MeanPoint]:
    means, before = [], (0, 0)
    for points in zip(*runs, strict=True):
        scores = [point.f1 for point in points]
        shares = [point.edit_share for point in points if point.edit_share is not None]
        so_far = sum(point.corrections for point in points), sum(point.corrections_from_scratch for point in points)
        made, scratch = so_far[0] - before[0], so_far[1] - before[1]
        means.append(
            MeanPoint(
                points[0].contexts, mean(point.edits for point in points), mean(scores), (min(scores), max(scores)),
                mean(shares) if shares else None, made / scratch if scratch else None,
            )
        )  # fmt: skip
        before = so_far
    return means


def reaching(curve: Sequence[MeanPoint], f1: float) -> Reached | None:
    """The cost from which the curve stays at or above this F1, interpolated between two trainings."""
    last_below = max((at for at, point in enumerate(curve) if point.f1 < f1), default=None)
    if last_below is None:
        return Reached(curve[0].contexts, curve[0].edits)
    if last_below == len(curve) - 1:
        return None
    below, above = curve[last_below : last_below + 2]
    way = (f1 - below.f1) / (above.f1 - below.f1)
    return Reached(
        below.contexts + way * (above.contexts - below.contexts), below.edits + way * (above.edits - below.edits)
    )
