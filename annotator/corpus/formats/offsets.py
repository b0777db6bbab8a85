"""Offsets from tools that run in a browser, where an emoji or 𝛼 may count as two (UTF-16), and CR LF as one."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from annotator.corpus.formats.bad_marks import without_spaces
from annotator.corpus.formats.choices import CODE_POINTS, UTF_16, ask
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.text import Range
from annotator.corpus.wording import quoted

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_UNITS = {CODE_POINTS: "As one character (code points)", UTF_16: "As two characters (UTF-16, as in doccano's editor)"}


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    quote: str | None = None


class _Readings:
    """Where the stretches of one text lie under each way of counting. None where that way doesn't fit."""

    def __init__(self, content: str, stretches: Sequence[Stretch]) -> None:
        self.content, self.stretches = content, stretches
        # In UTF-16 units, where each character that takes two of them starts.
        self._pairs = [found.start() + before for before, found in enumerate(ASTRAL.finditer(content))]
        self.under = {unit: [self._range(one, unit) for one in stretches] for unit in _UNITS}

    def in_code_points(self, stretch: Stretch, unit: str) -> Range:
        if unit == CODE_POINTS:
            return stretch.start, stretch.end
        return self._from_utf_16(stretch.start), self._from_utf_16(stretch.end)

    def _range(self, stretch: Stretch, unit: str) -> Range | None:
        start, end = self.in_code_points(stretch, unit)
        if not 0 <= start <= end <= len(self.content):
            return None
        return (
            (start, end)
            if stretch.quote is None or _normalized(stretch.quote) == _normalized(self.content[start:end])
            else None
        )

    def _from_utf_16(self, offset: int) -> int:
        before = bisect_left(self._pairs, offset)
        return -1 if before and self._pairs[before - 1] == offset - 1 else offset - before

    def differ(self) -> bool:
        return self.under[CODE_POINTS] != self.under[UTF_16]

    def evident_unit(self) -> str:
        """The only unit that fits the text, or else the only one that matches the quotes or whole words, or ""."""
        fitting = [unit for unit, ranges in self.under.items() if all(ranges)]
        if len(fitting) == 2:
            fitting = [unit for unit in fitting if all(map(self._is_telling, self.stretches, self.under[unit]))]
        return fitting[0] if len(fitting) == 1 else ""

    def merit(self) -> tuple[int, int]:
        """For the better unit: how many stretches fit the text, and how many match their quote or cover whole words."""
        return max(
            (sum(map(bool, ranges)), sum(map(self._is_telling, self.stretches, ranges)))
            for ranges in self.under.values()
        )

    def _is_telling(self, stretch: Stretch, found: Range | None) -> bool:
        words = self.content[slice(*found or (0, 0))]
        if stretch.quote is not None:
            return words == stretch.quote
        return bool(
            found and words and words == words.strip() and not any(map(str.isalnum, _edges(self.content, found)))
        )


def _edges(content: str, stretch: Range) -> list[str]:
    """The two characters on either side of its start, and of its end."""
    return [content[at - 1 : at + 1] for at in stretch if 0 < at < len(content)]


def _normalized(words: str) -> str:
    """Label Studio quotes a line end as a backslash and n, and runs spaces together."""
    return without_spaces(words.replace("\\n", ""))


class Offsets:
    """Turns the offsets of one file into code points."""

    def __init__(self, texts: Iterable[tuple[str, Sequence[Stretch]]], file: str, ledger: ImportLog) -> None:
        self.file, self.ledger = file, ledger
        units = {_Readings(*text).evident_unit() for text in texts if text[1] and ASTRAL.search(text[0])} - {""}
        self._usual = units.pop() if len(units) == 1 else ""

    def ranges(self, content: str, stretches: Sequence[Stretch], line: int) -> list[Range | None]:
        """None for a stretch that doesn't fit, and is left out."""
        readings = _Readings(content, stretches)
        if "\r\n" not in content:
            return self._ranges(readings, line)
        unix = _Readings(content.replace("\r\n", "\n"), stretches)
        is_evident = any(one.quote for one in stretches) or unix.merit()[1] == len(stretches)
        if not (is_evident and unix.merit() > readings.merit()):
            return self._ranges(readings, line)
        self.ledger.remark(f"Read offsets in {self.file} with each line end (CR LF) counted as one character.")
        line_ends = [found.start() - before for before, found in enumerate(re.finditer("\r\n", content))]
        return [
            found and (found[0] + bisect_left(line_ends, found[0]), found[1] + bisect_left(line_ends, found[1]))
            for found in self._ranges(unix, line)
        ]

    def _ranges(self, readings: _Readings, line: int) -> list[Range | None]:
        content, stretches = readings.content, readings.stretches
        unit = self.ledger.choices.offsets or (self._unit(readings, line) if readings.differ() else CODE_POINTS)
        if unit == UTF_16 and readings.differ():
            self.ledger.remark(f"Read offsets in {self.file} as UTF-16 units, in which an emoji counts as two.")
        other = readings.under[CODE_POINTS if unit == UTF_16 else UTF_16]
        ranges: list[Range | None] = []
        for stretch, found, otherwise in zip(stretches, readings.under[unit], other, strict=True):
            # Quotes decide the unit for each span, since a script may have made some spans and the editor others.
            if not (found := found or (otherwise if stretch.quote else None)):
                ranges.append(self._misplaced(readings, stretch, unit, line))
                continue
            # Word edges count only in alphabets with capitals, since others may be written without spaces.
            cut = any(pair.isalpha() and pair.lower() != pair.upper() for pair in _edges(content, found))
            if cut and stretch.quote is None:
                self.ledger.warn(
                    "spans that start or end inside a word, which may mean shifted offsets", self.file, line
                )
            ranges.append(found)
        return ranges

    def _unit(self, readings: _Readings, line: int) -> str:
        if unit := readings.evident_unit() or self._usual:
            return unit
        if all(one.quote is not None for one in readings.stretches) or not all(readings.under[CODE_POINTS]):
            return CODE_POINTS
        both = zip(readings.under[CODE_POINTS], readings.under[UTF_16], strict=True)
        pair = next(pair for pair in both if pair[0] != pair[1])
        one, two = (quoted(readings.content[slice(*found or (0, 0))]) for found in pair)
        cause = f"a span is {one} if an emoji or the like counts as one character, and {two} if as two"
        raise ask("offsets", _UNITS, cause, self.file, line)

    def _misplaced(self, readings: _Readings, stretch: Stretch, unit: str, line: int) -> Range | None:
        quote = stretch.quote and stretch.quote.replace("\\n", "\n")
        stated, offsets = [readings.in_code_points(stretch, unit)], f"{stretch.start}–{stretch.end}"
        place = self.ledger.bad_marks.misplaced(readings.content, stated, quote, offsets, self.file, line)
        return place[0] if place else None
