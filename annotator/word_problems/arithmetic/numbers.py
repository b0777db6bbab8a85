"""The numbers of a text, which are NUM0, NUM1 and so on in reading order.

Stored expressions name numbers by that order, so what counts as a number must never change.
static/editor/arithmetic/numbers.js mirrors this, on shared test cases.
"""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from annotator.corpus.text import Range

FRACTION_SIGNS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
# No real problem has 60 digits, and the limit keeps exact arithmetic fast.
DECIMAL = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,20}(?!\d)|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60}"
_NUMBER = re.compile(
    rf"""
    (?P<minus>(?<![^ \t\r\n(=])[-−–][$£€]?)?
    (?:(?<![A-Za-z\d])|(?<=\dx))(?!(?<=\.)\.)
    (?:
        (?:(?P<whole>\d{{1,60}})[- \xa0])?(?<!\d/)(?P<above>\d{{1,60}})[/⁄](?P<below>[1-9]\d{{0,59}})(?!\d|[/.,]\d)
      | (?:(?P<before>\d{{1,60}})[ \xa0]?)?(?P<sign>[{FRACTION_SIGNS}])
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
    # How it would be typed, if the text has it as a fraction: "1 1/2" for 1½.
    fraction: str = ""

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
    value, fraction = (Fraction(found["decimal"].replace(",", "")), "") if found["decimal"] else read_fraction(found)
    value = (-value if found["minus"] else value) / (100 if found["percent"] else 1)
    return Number(*found.span(), value, found.start("percent") if found["percent"] else found.end(), fraction)


def read_fraction(found: re.Match[str]) -> tuple[Fraction, str]:
    """Its value, and how it would be typed."""
    sign, whole = found["sign"], found["whole"] or found["before"]
    part = unicodedata.normalize("NFKC", sign).replace("⁄", "/") if sign else f"{found['above']}/{found['below']}"
    joint = "-" if f"{whole}-" in found[0] else " "
    return int(whole or 0) + Fraction(part), f"{whole}{joint}{part}" if whole else part


def format_number(value: Fraction) -> str:
    """Writes the exact value: as a decimal if that ends, and otherwise as a fraction."""
    places = next((n for n in range(value.denominator.bit_length()) if 10**n % value.denominator == 0), None)
    if places is None:
        return str(value)
    digits = str(abs(value.numerator) * 10**places // value.denominator).rjust(places + 1, "0")
    return ("-" if value < 0 else "") + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)
