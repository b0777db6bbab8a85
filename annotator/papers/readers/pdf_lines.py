"""The lines of a PDF, in the order in which PDFium reads them, with their place and type."""

import ctypes
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2
import regex
from pypdfium2 import raw

from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted, listed
from annotator.papers.paper import MAX_PAGES
from annotator.papers.readers.body import Body, check_length
from annotator.papers.readers.conventions import ends_sentence
from annotator.papers.readers.normalize import cleaned, raised
from annotator.papers.readers.pdf_layout import Font, Line

_UNREADABLE = regex.compile(r"[\p{Cc}\p{Co}\ufffd]")
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_MOST_ACCENTS_IN_A_ROW = 40
# A page with fewer characters holds only a stamp or a page number.
_FEWEST_CHARACTERS = 15


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    # The baseline's distance from the top of the page.
    depth: float
    font: Font
    follows_space: bool


@dataclass(frozen=True)
class _Setting:
    font: Font
    # The rotation in quarter turns, or None for any other angle.
    turns: int | None


def read_lines(path: Path, body: Body) -> list[list[Line]]:
    """Return the lines of each page. Whatever can't be read is noted on `body`."""
    pages, blank, garbled, characters = [], [], [], 0
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"a PDF may have {MAX_PAGES:,} pages at most, and this has {len(document):,}")
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    check_length(characters)
                    glyphs = _upright_glyphs(text, page.get_bbox(), body)
                if len(glyphs) < _FEWEST_CHARACTERS and not ends_sentence(_spelt(glyphs)):
                    blank.append(number)
                elif sum(bool(_UNREADABLE.match(glyph.text)) for glyph in glyphs) > len(glyphs) / 4:
                    garbled.append(number)
                    glyphs = []
                lines = (_line(row, number) for row in _in_columns(list(_rows(glyphs)), body))
                pages.append([line for line in lines if line.text])
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("this PDF is encrypted; save a copy without its password") from error
        raise InputError("this PDF is damaged or incomplete; download or save it again") from error
    for numbers, fault in ((garbled, "fonts that don't say which letters they show"), (blank, "no text")):
        if numbers and len(blank) + len(garbled) == len(pages):
            raise InputError(f"this PDF has {fault}, as with a scan; run it through OCR first")
        if numbers:
            which = listed([*map(str, numbers[:10]), *(["more"] if numbers[10:] else [])])
            body.warnings.append(f"Nothing was read from {counted(len(numbers), 'page')} with {fault}: {which}.")
    return pages


def _upright_glyphs(text: Any, box: tuple[float, ...], body: Body) -> list[_Glyph]:
    """Keep the glyphs that run in the page's main direction. The rest are stamps, watermarks and axis labels."""
    by_turns: dict[int | None, list[_Glyph]] = {}
    settings: dict[int | None, _Setting] = {}
    handle, rectangle, x, y = text.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    follows_space = False
    for at in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, at)
        character = "-" if raw.FPDFText_IsHyphen(handle, at) == 1 else chr(code if code < 0x110000 else 0xFFFD)
        if character.isspace():
            follows_space = True
            continue
        run = ctypes.cast(raw.FPDFText_GetTextObject(handle, at), ctypes.c_void_p).value
        setting = settings.get(run) or settings.setdefault(run, _setting(handle, at))
        raw.FPDFText_GetLooseCharBox(handle, at, rectangle)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        left, right, depth = (
            (rectangle.left, rectangle.right, box[3] - y.value),
            (rectangle.bottom, rectangle.top, x.value - box[0]),
            (box[2] - rectangle.right, box[2] - rectangle.left, y.value - box[1]),
            (box[3] - rectangle.top, box[3] - rectangle.bottom, box[2] - x.value),
        )[setting.turns or 0]
        glyph = _Glyph(character, left, right, depth, setting.font, follows_space)
        by_turns.setdefault(setting.turns, []).append(glyph)
        follows_space = False
    upright = max(by_turns.values(), key=len, default=[])
    for glyphs in by_turns.values():
        if glyphs is not upright:
            body.drop("sideways text", _spelt(glyphs))
    return upright


def _setting(handle: Any, at: int) -> _Setting:
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(200)
    raw.FPDFText_GetMatrix(handle, at, matrix)
    raw.FPDFText_GetFontInfo(handle, at, name, len(name), None)
    # Measure the height at right angles to the baseline, so that slanted type has the same size.
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = round(abs(raw.FPDFText_GetFontSize(handle, at)) * scale, 1) or 1
    turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    # A plus sign separates a font's name from its subset tag, which may stand on either side.
    face = max(regex.sub(r"^[A-Z]{6}\+", "", name.value.decode("latin-1")).split("+"), key=len)
    return _Setting(Font(face, size), round(turns) % 4 if abs(turns - round(turns)) < 0.05 else None)


def _rows(glyphs: list[_Glyph]) -> Iterator[list[_Glyph]]:
    """Group glyphs into rows. Superscripts and inline formulas stay in their row."""
    start, anchor = 0, None
    for at, glyph in enumerate(glyphs):
        if anchor:
            size = max(glyph.font.size, anchor.font.size)
            step = abs(glyph.depth - anchor.depth) / size
            if step > 1.1 or (step > 0.55 and glyph.left < glyphs[at - 1].left - 2 * size):
                yield glyphs[start:at]
                start, anchor = at, None
        # A drop cap doesn't sit on the row's baseline, so the glyph after it sets the baseline.
        if not anchor or at == start + 1 or (glyph.text.isalpha() and glyph.font.size >= anchor.font.size):
            anchor = glyph
    if glyphs:
        yield glyphs[start:]


def _gaps(row: list[_Glyph], ems: float) -> list[int]:
    return [at for at, (one, two) in enumerate(pairwise(row), 1) if two.left - one.right > ems * two.font.size]


def _in_columns(rows: list[list[_Glyph]], body: Body) -> list[list[_Glyph]]:
    """Restore column order where a PDF writes each row straight across its columns and line numbers."""
    rows = _without_line_numbers(rows, body)
    starts = Counter(round(row[at].left) for row in rows for at in _gaps(row, 1) if 20 <= at <= len(row) - 20)
    gutters = sorted(left - 2 for left, count in starts.items() if count >= max(4, len(rows) / 4))
    if not gutters:
        return rows

    def column(glyph: _Glyph) -> int:
        return sum(glyph.left >= gutter for gutter in gutters)

    def spans_columns(row: list[_Glyph]) -> bool:
        return any(column(one) != column(two) and two.left - one.right < one.font.size for one, two in pairwise(row))

    ordered: list[list[_Glyph]] = []
    for is_wide, group in groupby(rows, key=spans_columns):
        band = list(group)
        pieces = (list(piece) for row in band for _, piece in groupby(row, key=column))
        ordered += band if is_wide else sorted(pieces, key=lambda piece: column(piece[0]))
    return ordered


def _without_line_numbers(rows: list[list[_Glyph]], body: Body) -> list[list[_Glyph]]:
    numbers = {}
    for at, row in enumerate(rows):
        end = next(iter(_gaps(row[:6], 0.8)), len(row))
        if end < 6 and (digits := _spelt(row[:end])).isdecimal():
            numbers[at] = (int(digits), end)
    counting = sum(two[0] == one[0] + 1 for one, two in pairwise(numbers.values()))
    if counting < max(8, len(rows) / 3):
        return rows
    body.drop("line numbers", " ".join(str(number) for number, _ in numbers.values()))
    return [rest for at, row in enumerate(rows) if (rest := row[numbers[at][1] :] if at in numbers else row)]


def _spelt(glyphs: list[_Glyph]) -> str:
    text = "".join(f" {glyph.text}" if glyph.follows_space else glyph.text for glyph in glyphs)
    # PDFium gives a character outside the Basic Multilingual Plane as a surrogate pair.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _with_accents_placed(row: list[_Glyph]) -> list[_Glyph]:
    """Combine accents with their letters. TeX draws an accent as a separate glyph, anywhere in the order."""
    for accent in [glyph for glyph in row if glyph.text in _ACCENTS][:_MOST_ACCENTS_IN_A_ROW]:
        middle = (accent.left + accent.right) / 2
        under = (
            one for one in row if one.text not in _ACCENTS and one.text.isalpha() and one.left < middle < one.right
        )
        if letter := next(under, None):
            starts_word = accent.follows_space and row.index(letter) == row.index(accent) + 1
            text = letter.text.replace("ı", "i") + _ACCENTS[accent.text]
            accented = letter._replace(text=text, follows_space=letter.follows_space or starts_word)
            row = [accented if glyph is letter else glyph for glyph in row if glyph is not accent]
    return row


def _line(row: list[_Glyph], page: int) -> Line:
    row = _with_accents_placed(row)
    fonts = Counter(glyph.font for glyph in row)
    font = fonts.most_common(1)[0][0]
    depth = next(glyph.depth for glyph in row if glyph.font == font)

    def is_raised(glyph: _Glyph) -> bool:
        return glyph.font.size < 0.9 * font.size and glyph.depth < depth - 0.2 * font.size

    parts, reached = [], -math.inf
    for is_up, group in groupby(row, key=is_raised):
        run = list(group)
        # PDFium puts a space before a superscript that touches its word.
        is_spaced = run[0].follows_space and not (is_up and run[0].left - reached < 0.15 * font.size)
        parts.append((" " if is_spaced else "") + (raised(_spelt(run)) if is_up else _spelt(run)))
        reached = run[-1].right
    text = cleaned("".join(parts))
    faces = frozenset(glyph.font.face for glyph in row if glyph.text.isalpha())
    left, right = min(glyph.left for glyph in row), max(glyph.right for glyph in row)
    return Line(text, page, left, right, depth, font, faces, cells=len(_gaps(row, 1.6)) + 1)
