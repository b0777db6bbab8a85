"""The numbers of a text, which are NUM0, NUM1 and so on in reading order.

Stored expressions name numbers by that order, so what counts as a number must never change.
static/editor/arithmetic/numbers.js mirrors this, on shared test cases.
"""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from annotator.corpus.text import Range

_SIGNS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
# Sixty digits are more than any problem has, and keep every value cheap.
DECIMAL = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}"
_NUMBER = re.compile(
    rf"""
    (?P<minus>(?<![^ \t\r\n(=])[-−–][$£€]?)?
    (?:(?<![A-Za-z\d])|(?<=\dx))(?!(?<=\.)\.)
    (?:
        (?:(?P<whole>\d{{1,60}})[- \xa0])?(?<!\d/)(?P<above>\d{{1,60}})[/⁄](?P<below>[1-9]\d{{0,59}})(?!\d|[/.,]\d)
      | (?:(?P<before>\d{{1,60}})[ \xa0]?)?(?P<sign>[{_SIGNS}])
      | (?<!\d\.)(?P<decimal>{DECIMAL})(?!(?:st|nd|rd|th)\b)
    )
    (?!\d|\.\d)
    (?P<percent>[ \xa0]?(?:%|per[ ]?cent\b))?
    """,
    re.ASCII | re.VERBOSE,
)


class Number(NamedTuple):
    start: int
    end: int
    value: Fraction
    # Where the digits end. A percentage goes on after that, and its value is a hundredth of theirs.
    digits_end: int

    @property
    def place(self) -> Range:
        return self.start, self.end

    @property
    def is_percentage(self) -> bool:
        return self.digits_end < self.end

    @property
    def written(self) -> Fraction:
        return self.value * 100 if self.is_percentage else self.value


def find_numbers(content: str) -> list[Number]:
    return [_number(found) for found in _NUMBER.finditer(content)]


def _number(found: re.Match[str]) -> Number:
    if found["above"]:
        value = int(found["whole"] or 0) + Fraction(int(found["above"]), int(found["below"]))
    elif found["sign"]:
        value = int(found["before"] or 0) + Fraction(unicodedata.normalize("NFKC", found["sign"]).replace("⁄", "/"))
    else:
        value = Fraction(found["decimal"].replace(",", ""))
    value = (-value if found["minus"] else value) / (100 if found["percent"] else 1)
    return Number(*found.span(), value, found.start("percent") if found["percent"] else found.end())


def spelt(value: Fraction) -> str:
    """Exactly: as a decimal where it has one, and otherwise as a fraction."""
    places = next((n for n in range(value.denominator.bit_length()) if 10**n % value.denominator == 0), None)
    if places is None:
        return str(value)
    digits = str(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    return "-" * (value < 0) + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)
