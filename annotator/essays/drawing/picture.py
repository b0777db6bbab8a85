"""The drawing of a scheme's ideal explanation, which templates/essays/graph.svg renders."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypedDict

from annotator.corpus.scheme import Label
from annotator.essays.drawing.edge_routing import EdgeRouter
from annotator.essays.drawing.layout import MARGIN, lay_out
from annotator.essays.drawing.shapes import LINE_HEIGHT, Box, Route, wrapped
from annotator.essays.feedback import Ideal, Part

# A wider graph is drawn small and scrolls, since shrinking it to fit would make it unreadable.
_SHRINKS_UP_TO, _SMALL = 900, 0.78
# An arrow shorter than this has its badge beside it, since the badge would hide it.
_SHORT_ARROW = 64


@dataclass(frozen=True)
class PartStyle:
    """How a page shows one part. `says` explains its style and badge in words."""

    classes: str = ""
    badge: str = ""
    says: str = ""
    url: str = ""
    is_turned: bool = False


class DrawnPart(TypedDict, total=False):
    """A concept has a `box`, a `label` and `lines` of text, and a link has a `route`."""

    part: Part
    look: PartStyle
    title: str
    badge: dict[str, int]
    box: Box
    label: Label
    lines: list[tuple[int, int, str]]
    route: Route


class Picture(TypedDict):
    nodes: list[DrawnPart]
    arrows: list[DrawnPart]
    shrinks: bool
    view: str
    width: int
    height: int


def picture(ideal: Ideal, looks: Mapping[Part, PartStyle] | None = None) -> Picture:
    """Lay out the graph. Extra links in `looks` are routed around it, so that the ideal's parts never move."""
    looks = looks or {}
    layout = lay_out(tuple(ideal.labels), tuple((link.source, link.target) for link in ideal.links))
    routes = dict(zip(ideal.links, layout.routes, strict=True))
    spots: dict[Part, complex] = {}
    for name, box in layout.boxes.items():
        spots[Part(name)] = complex(box.x + box.width - _badge_width(looks.get(Part(name), PartStyle())) / 2 + 5, box.y)
    for part, route in routes.items():
        spots[part] = _badge_spot(route, looks.get(part, PartStyle()), spots.values())
    if extras := [part for part in looks if part.is_link and part not in routes and part.source != part.target]:
        badges = [spot for part, spot in spots.items() if looks.get(part, PartStyle()).badge]
        router = EdgeRouter(layout.boxes.values(), layout.routes, badges)
        for part in extras:
            routes[part], spots[part] = router.detour(layout.boxes[part.source], layout.boxes[part.target])

    def shown(part: Part) -> DrawnPart:
        look, spot = looks.get(part, PartStyle()), spots[part]
        width = _badge_width(look)
        badge = {"x": round(spot.real), "y": round(spot.imag), "width": width, "left": -width // 2}
        title = ideal.name(part) + (f": {look.says}" if look.says else "")
        return {"part": part, "look": look, "title": title, "badge": badge}

    nodes = [
        shown(Part(name)) | {"box": box, "label": ideal.labels[name], "lines": _lines(name, box)}
        for name, box in layout.boxes.items()
    ]
    arrows = [
        shown(part) | {"route": route.turned if looks.get(part, PartStyle()).is_turned else route}
        for part, route in routes.items()
    ]
    corners = [complex(x, box.y + box.height) for box in layout.boxes.values() for x in (box.x, box.x + box.width)]
    points = [complex(MARGIN, MARGIN), *corners, *(point for route in routes.values() for point in route.points())]
    left, top = (round(min(values)) - MARGIN for values in zip(*((one.real, one.imag) for one in points), strict=True))
    width = round(max(one.real for one in points)) + MARGIN - left
    height = round(max(one.imag for one in points)) + MARGIN - top
    scale = 1 if width <= _SHRINKS_UP_TO else _SMALL
    view, width, height = f"{left} {top} {width} {height}", round(width * scale), round(height * scale)
    return Picture(nodes=nodes, arrows=arrows, shrinks=scale == 1, view=view, width=width, height=height)


def _badge_width(look: PartStyle) -> int:
    return max(18, 8 + 2 * round(3.3 * len(look.badge)))


def _badge_spot(route: Route, look: PartStyle, taken: Collection[complex]) -> complex:
    """Place the badge as near to the arrow's middle as other badges allow."""
    middle, room = route.middle, _badge_width(look) / 2 + 6
    if not look.badge:
        return middle
    if route.length < _SHORT_ARROW:
        places = [middle + complex(side * room, -3) for side in (1, -1)]
    else:
        places = sorted(route.points()[3:-3], key=lambda point: abs(point - middle))
    near = [spot for spot in taken if abs(spot - middle) < route.length + 2 * room]
    return next((place for place in places if all(abs(place - spot) > room + 7 for spot in near)), places[0])


def _lines(name: str, box: Box) -> list[tuple[int, int, str]]:
    lines = wrapped(name)
    first = box.centre.imag - (len(lines) - 1) * LINE_HEIGHT / 2 + 4
    return [(round(box.centre.real) + 2, round(first + at * LINE_HEIGHT), line) for at, line in enumerate(lines)]
