"""Grouping a PDF's lines into blocks, and dropping page headers, footers and numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from annotator.papers.readers import conventions
from annotator.papers.readers.body import Body

_EDGE_ROWS = 3


class Font(NamedTuple):
    face: str
    size: float


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    page: int
    left: float
    right: float
    # The baseline's distance from the top of the page.
    depth: float
    # The line's commonest font, and all the typefaces that occur in it.
    font: Font
    faces: frozenset[str]
    # The number of parts that wide gaps divide it into, as in a row of a table.
    cells: int


@dataclass(frozen=True, eq=False)
class Block:
    lines: list[Line]
    # Whether it starts a column, or has more room above it than a line has.
    is_set_off: bool

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @cached_property
    def right(self) -> float:
        return max(line.right for line in self.lines)

    @property
    def first(self) -> Line:
        return self.lines[0]


@dataclass(frozen=True)
class Typography:
    """How the running text is set."""

    font: Font
    # From one baseline to the next, as a multiple of the size.
    leading: float
    width: float

    @classmethod
    def of(cls, lines: list[Line]) -> "Typography":
        # Stop at the references, which in a short paper may be longer than the body.
        lines = list(takewhile(lambda line: conventions.kind_left_out(line.text) != "references", lines)) or lines
        fonts: Counter[Font] = Counter()
        for line in lines:
            fonts[line.font] += len(line.text) * (line.cells < 3) + 1
        font = fonts.most_common(1)[0][0]
        usual = [line for line in lines if line.font == font]
        steps = Counter(round((two.depth - one.depth) / font.size, 1) for one, two in pairwise(usual))
        leading = next((step for step, _ in steps.most_common() if 0.8 < step < 3), 1.2)
        widths = sorted(line.right - line.left for line in usual)
        return cls(font, leading, widths[len(widths) * 2 // 3])

    def is_small(self, line: Line) -> bool:
        return line.font.size < 0.94 * self.font.size

    def is_large(self, line: Line) -> bool:
        return line.font.size > 1.06 * self.font.size

    def is_short(self, line: Line) -> bool:
        return line.right - line.left < 0.8 * self.width

    def stands_out(self, line: Line) -> bool:
        is_capitals = line.text.isupper() and len(line.text) > 5
        return self.is_large(line) or is_capitals or bool(line.faces and self.font.face not in line.faces)


def without_headers_and_footers(pages: list[list[Line]], typography: Typography, body: Body) -> list[list[Line]]:
    """Drop page numbers, and lines that come back at the same height in the margin of other pages."""
    edges = [line for page in pages for line in _in_margins(page, typography)]
    seen: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for line in edges:
        for nearby in (-1, 0, 1):
            seen[conventions.without_digits(line.text), round(line.depth / 2) + nearby].add(line.page)
    # In a two-page paper a running head occurs only once. It still lies above where other pages' text starts.
    tops = sorted(min(line.depth for line in page) for page in pages if page)
    dropped = set()
    for line in edges:
        is_repeated = len(seen[conventions.without_digits(line.text), round(line.depth / 2)]) > 1
        is_above_all = line.page > 1 and len(pages) <= 4 and line.depth <= tops[0] + 1 < tops[-1] - line.font.size
        is_unlike_text = typography.is_small(line) and not conventions.is_caption(line.text)
        if conventions.is_page_number(line.text):
            body.drop("page numbers", line.text)
        elif is_repeated or (is_above_all and is_unlike_text and not conventions.is_usual_heading(line.text)):
            body.drop("running heads", line.text)
        else:
            continue
        dropped.add(line)
    return [[line for line in page if line not in dropped] for page in pages]


def _in_margins(page: list[Line], typography: Typography) -> list[Line]:
    """Return the few lines at the top and bottom of the page that a gap separates from the rest."""
    ordered = sorted(page, key=lambda line: line.depth)
    gap = 1.25 * typography.leading * typography.font.size
    found: list[Line] = []
    for lines in (ordered, ordered[::-1]):
        steps = (abs(two.depth - one.depth) for one, two in pairwise(lines[: 2 * _EDGE_ROWS]))
        found += lines[: next((at for at, step in enumerate(steps, 1) if step > gap), len(lines) == 1)]
    return list(dict.fromkeys(found))


def blocks(page: list[Line], typography: Typography) -> Iterator[Block]:
    start, is_set_off = 0, True
    for at, (above, line) in enumerate(pairwise(page), 1):
        step = (line.depth - above.depth) / max(line.font.size, above.font.size)
        leading = max(typography.leading, 1.3) if typography.is_large(line) else typography.leading
        is_next = 0.5 < step < 1.2 * leading + 0.05 and line.left < above.right and above.left < line.right
        is_alike = abs(line.font.size - above.font.size) < 0.06 * line.font.size
        is_apart = _parts_display(above, line, typography) or _parts_heading(above, line, typography, at - 1 == start)
        if is_apart or not (is_next and is_alike):
            yield Block(page[start:at], is_set_off)
            start, is_set_off = at, not is_next
    if page:
        yield Block(page[start:], is_set_off)


def _parts_display(above: Line, line: Line, typography: Typography) -> bool:
    """Whether a table, formula or caption starts or ends between two normally spaced lines."""
    if typography.stands_out(above) and typography.stands_out(line):
        return False
    if conventions.is_caption(line.text) and typography.is_short(above):
        return True
    # The last line of a caption may be centred, or hang.
    is_centred = typography.is_short(line) and line.left > above.left + 4 * line.font.size
    starts = is_centred and not conventions.ends_sentence(line.text) and not typography.is_short(above)
    ends = typography.is_short(above) and above.left > line.left + 4 * line.font.size and not typography.is_short(line)
    return starts or ends


def _parts_heading(above: Line, line: Line, typography: Typography, opens_block: bool) -> bool:
    """Whether a heading starts or ends between two close lines of the same size."""
    if opens_block and conventions.is_usual_heading(above.text) and not line.text[0].islower():
        return True
    if typography.stands_out(above) and typography.stands_out(line):
        return conventions.is_numbered(line.text) or (opens_block and not above.faces & line.faces)
    if typography.is_small(line):
        return False
    if typography.stands_out(above):
        return not line.text[0].islower() and not conventions.is_caption(above.text)
    return typography.stands_out(line) and conventions.ends_sentence(above.text)
