"""Reads an expression as people type it. Nothing is ever executed. static/editor/arithmetic/parsing.js mirrors it."""

import re
from collections.abc import Collection, Sequence
from fractions import Fraction

from annotator.corpus.wording import quoted
from annotator.word_problems.arithmetic.numbers import DECIMAL, FRACTION_SIGNS, Number, read_fraction
from annotator.word_problems.arithmetic.trees import PRECEDENCE, ExpressionError, Leaf, Operation, Slot, Tree

MAX_SYMBOLS = 200

_SPELLINGS = {"**": "^", "×": "*", "x": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")"}
_NAMED = re.compile(r"\A[ \t]*(?:[a-z][ \t]*)?=", re.ASCII | re.IGNORECASE)
_PERCENT = r"(?P<percent>[ \xa0]?(?:%|per ?cent\b))?"
_SYMBOL = re.compile(
    rf"num(?:ber)?(?P<slot>\d{{1,6}})(?!\d)|[$£€]?(?P<digits>{DECIMAL})(?!\d){_PERCENT}"
    r"|(?P<other>\*\*|[a-z]{2,}|\d+|[^\s\xa0])",
    re.ASCII | re.IGNORECASE,
)
_FRACTION = re.compile(
    r"[$£€]?(?:(?:(?P<whole>\d{1,60})[- \xa0])?(?P<above>\d{1,60})[/⁄](?P<below>[1-9]\d{0,59})(?!\d|[.,]\d)"
    rf"|(?:(?P<before>\d{{1,60}})[ \xa0]?)?(?P<sign>[{FRACTION_SIGNS}])){_PERCENT}",
    re.ASCII | re.IGNORECASE,
)


def symbols_of(source: str, numbers: Sequence[Number] = ()) -> list[str | Leaf]:
    source, fractions = _NAMED.sub("", source), {number.fraction for number in numbers}
    symbols: list[str | Leaf] = []
    reached = 0
    while found := _SYMBOL.search(source, reached):
        if len(symbols) == MAX_SYMBOLS:
            raise ExpressionError(f"An expression may have {MAX_SYMBOLS} numbers and signs at most.")
        symbol, reached = _fraction_at(source, found.start(), fractions) or (_symbol(found), found.end())
        symbols.append(symbol)
    return symbols


def _fraction_at(source: str, start: int, in_the_text: Collection[str]) -> tuple[Fraction, int] | None:
    """The fraction and its end. 2/3 and 2-1/2 could be arithmetic, so they count only if the text has them."""
    if not (found := _FRACTION.match(source, start)):
        return None
    value, typed = read_fraction(found)
    if "/" in found[0] and " " not in typed and typed not in in_the_text:
        return None
    return value / (100 if found["percent"] else 1), found.end()


def _symbol(found: re.Match[str]) -> str | Leaf:
    if found["slot"]:
        return Slot(int(found["slot"]))
    if found["digits"]:
        return Fraction(found["digits"].replace(",", "")) / (100 if found["percent"] else 1)
    if (sign := _SPELLINGS.get(found["other"].lower(), found["other"])) not in (*PRECEDENCE, "(", ")"):
        raise ExpressionError(f"{quoted(sign)} is no number, and none of + - * / ^ ( ).")
    return sign


def parse(source: str, numbers: Sequence[Number] = ()) -> Tree:
    """A fraction that is typed as one of the text's `numbers` is one number, so 12 / 2/3 is then 18."""
    ahead = symbols_of(source, numbers)[::-1]
    tree = _expression(ahead, 1)
    if ahead:
        raise ExpressionError("A bracket is closed that was never opened.")
    return tree


def _expression(ahead: list[str | Leaf], least: int) -> Tree:
    tree = _operand(ahead)
    while ahead and (operator := ahead[-1]) != ")":
        if not isinstance(operator, str) or operator == "(":
            raise ExpressionError("An operator is missing between two numbers.")
        if PRECEDENCE[operator] < least:
            break
        ahead.pop()
        tree = Operation(operator, tree, _expression(ahead, PRECEDENCE[operator] + (operator != "^")))
    return tree


def _operand(ahead: list[str | Leaf]) -> Tree:
    if not ahead:
        raise ExpressionError("A number is missing at the end.")
    if not isinstance(symbol := ahead.pop(), str):
        return symbol
    if symbol == "-":
        negated = _expression(ahead, PRECEDENCE["^"])
        return -negated if isinstance(negated, Fraction) else Operation("-", Fraction(0), negated)
    if symbol != "(":
        raise ExpressionError(f"A number is missing before {quoted(symbol)}.")
    tree = _expression(ahead, 1)
    if not ahead:
        raise ExpressionError("A bracket is never closed.")
    ahead.pop()
    return tree
