"""Reads an expression as people type it. Nothing is ever executed. static/editor/arithmetic/parsing.js mirrors it."""

import re
from fractions import Fraction

from annotator.corpus.arithmetic.numbers import DECIMAL
from annotator.corpus.arithmetic.trees import PRECEDENCE, Leaf, Operation, Slot, Tree, Unworkable
from annotator.corpus.wording import quoted

MAX_SYMBOLS = 200

_SPELLINGS = {"**": "^", "×": "*", "x": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "[": "(", "]": ")"}
_NAMED = re.compile(r"\A[ \t]*(?:[a-z][ \t]*)?=", re.ASCII | re.IGNORECASE)
_SYMBOL = re.compile(
    rf"num(?:ber)?(?P<slot>\d{{1,6}})(?!\d)|\$?(?P<digits>{DECIMAL})(?!\d)(?P<percent> ?%)?"
    r"|(?P<other>\*\*|[a-z]{2,}|\d+|[^\s\xa0])",
    re.ASCII | re.IGNORECASE,
)


def symbols_of(source: str) -> list[str | Leaf]:
    symbols: list[str | Leaf] = []
    for found in _SYMBOL.finditer(_NAMED.sub("", source)):
        if len(symbols) == MAX_SYMBOLS:
            raise Unworkable(f"An expression may have {MAX_SYMBOLS} numbers and signs at most.")
        if found["slot"]:
            symbols.append(Slot(int(found["slot"])))
        elif found["digits"]:
            symbols.append(Fraction(found["digits"].replace(",", "")) / (100 if found["percent"] else 1))
        elif (sign := _SPELLINGS.get(found["other"].lower(), found["other"])) in (*PRECEDENCE, "(", ")"):
            symbols.append(sign)
        else:
            raise Unworkable(f"{quoted(sign)} is no number, and none of + - * / ^ ( ).")
    return symbols


def parse(source: str) -> Tree:
    ahead = symbols_of(source)[::-1]
    tree = _expression(ahead, 1)
    if ahead:
        raise Unworkable("A bracket is closed that was never opened.")
    return tree


def _expression(ahead: list[str | Leaf], least: int) -> Tree:
    tree = _operand(ahead)
    while ahead and (operator := ahead[-1]) != ")":
        if not isinstance(operator, str) or operator == "(":
            raise Unworkable("An operator is missing between two numbers.")
        if PRECEDENCE[operator] < least:
            break
        ahead.pop()
        tree = Operation(operator, tree, _expression(ahead, PRECEDENCE[operator] + (operator != "^")))
    return tree


def _operand(ahead: list[str | Leaf]) -> Tree:
    if not ahead:
        raise Unworkable("A number is missing at the end.")
    if not isinstance(symbol := ahead.pop(), str):
        return symbol
    if symbol == "-":
        negated = _expression(ahead, PRECEDENCE["^"])
        return -negated if isinstance(negated, Fraction) else Operation("-", Fraction(0), negated)
    if symbol != "(":
        raise Unworkable(f"A number is missing before {quoted(symbol)}.")
    tree = _expression(ahead, 1)
    if not ahead:
        raise Unworkable("A bracket is never closed.")
    ahead.pop()
    return tree
