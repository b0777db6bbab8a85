"""An expression as a tree, with its exact value. static/editor/arithmetic/trees.js mirrors the value."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from annotator.corpus.errors import InputError
from annotator.word_problems.arithmetic.numbers import Number, format_number

MAX_EXPONENT, MAX_DIGITS = 1000, 300
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_TOO_LARGE = 10**MAX_DIGITS
_HUNDRED, _HUNDREDTH = Fraction(100), Fraction(1, 100)


class ExpressionError(InputError):
    """The expression can't be read, or has no value."""


@dataclass(frozen=True)
class Slot:
    """A number of the text, by its place among them."""

    index: int


@dataclass(frozen=True)
class Operation:
    operator: str
    left: "Tree"
    right: "Tree"


Leaf = Slot | Fraction
Tree = Operation | Leaf


def value_of(tree: Tree, numbers: Sequence[Number]) -> Fraction:
    if isinstance(tree, Fraction):
        return tree
    if isinstance(tree, Slot):
        if tree.index >= len(numbers):
            has = f"its last is NUM{len(numbers) - 1}" if numbers else "it has no numbers"
            raise ExpressionError(f"The text has no NUM{tree.index}: {has}.")
        return numbers[tree.index].value
    value = _applied(tree.operator, value_of(tree.left, numbers), value_of(tree.right, numbers))
    if max(abs(value.numerator), value.denominator) >= _TOO_LARGE:
        raise ExpressionError(f"A result has over {MAX_DIGITS} digits.")
    return value


def _applied(operator: str, left: Fraction, right: Fraction) -> Fraction:
    if (operator == "/" and not right) or (operator == "^" and not left and right < 0):
        raise ExpressionError("It divides by zero.")
    if operator == "^":
        if right.denominator != 1:
            raise ExpressionError("A power must be a whole number, so that the value is exact.")
        if abs(right) > MAX_EXPONENT:
            raise ExpressionError(f"That power is too large: {MAX_EXPONENT} is the most.")
        return left**right.numerator
    if operator in "+-":
        return left + right if operator == "+" else left - right
    return left * right if operator == "*" else left / right


def value_or_none(tree: Tree, numbers: Sequence[Number]) -> Fraction | None:
    try:
        return value_of(tree, numbers)
    except ExpressionError:
        return None


def in_prefix(tree: Tree) -> Iterator[str | Leaf]:
    if isinstance(tree, Operation):
        yield tree.operator
        yield from in_prefix(tree.left)
        yield from in_prefix(tree.right)
    else:
        yield tree


def from_prefix(symbols: Sequence[str | Leaf]) -> Tree:
    stack: list[Tree] = []
    for symbol in reversed(symbols):
        if isinstance(symbol, str) and len(stack) < 2:
            raise ExpressionError(f"{symbol} lacks a number to work on.")
        stack.append(Operation(symbol, stack.pop(), stack.pop()) if isinstance(symbol, str) else symbol)
    if len(stack) != 1:
        raise ExpressionError("An operator is missing.")
    return stack[0]


def count_operators(tree: Tree) -> int:
    return sum(isinstance(symbol, str) for symbol in in_prefix(tree))


def slots_of(tree: Tree) -> set[int]:
    return {symbol.index for symbol in in_prefix(tree) if isinstance(symbol, Slot)}


def with_leaves(tree: Tree, change: Callable[[Leaf], Tree]) -> Tree:
    """Leaves are changed from left to right."""
    if isinstance(tree, Operation):
        return Operation(tree.operator, with_leaves(tree.left, change), with_leaves(tree.right, change))
    return change(tree)


def as_written(index: int, numbers: Sequence[Number]) -> Tree:
    """What the digits of a number stand for: the 15 of “15%” is a hundred times its value."""
    return Operation("*", Slot(index), _HUNDRED) if numbers[index].is_percentage else Slot(index)


def bind_numbers(
    tree: Tree, numbers: Sequence[Number], spare: Collection[int] = (), needed: Collection[int] = ()
) -> Tree:
    """Replaces each typed number by the slot of an equal number of the text, other than the `spare` ones.

    Where several are equal, it prefers those that are not yet used, and among them the `needed` ones.
    """
    used = slots_of(tree)
    open_to = [(at, number) for at, number in enumerate(numbers) if at not in spare]

    def bind(leaf: Leaf) -> Tree:
        equals = [at for at, number in open_to if leaf in (number.value, number.written)]
        if not equals:
            return leaf
        used.add(at := min(equals, key=lambda at: (at in used, at not in needed)))
        return Slot(at) if leaf == numbers[at].value else as_written(at, numbers)

    return with_leaves(tree, bind)


def without_hundreds(tree: Tree) -> Tree:
    """Cancels each factor of 100 against a 0.01 or a division by 100, which percentages leave behind."""
    if not isinstance(tree, Operation):
        return tree
    tree = Operation(tree.operator, without_hundreds(tree.left), without_hundreds(tree.right))
    divides = tree.operator == "/" and tree.right == _HUNDRED
    factors = [*_factors(tree.left), _HUNDREDTH] if divides else _factors(tree)
    if _HUNDRED not in factors or _HUNDREDTH not in factors or len(factors) < 3:
        return tree
    factors.remove(_HUNDRED)
    factors.remove(_HUNDREDTH)
    return reduce(lambda left, right: Operation("*", left, right), factors)


def _factors(tree: Tree) -> list[Tree]:
    if isinstance(tree, Operation) and tree.operator == "*":
        return [*_factors(tree.left), *_factors(tree.right)]
    return [tree]


def in_infix(tree: Tree) -> str:
    """Writes the tree with only the brackets that are needed to parse it back."""
    if isinstance(tree, Slot):
        return f"NUM{tree.index}"
    if isinstance(tree, Fraction):
        return f"({format_number(tree)})" if tree < 0 or "/" in format_number(tree) else format_number(tree)
    rank, is_power = PRECEDENCE[tree.operator], tree.operator == "^"

    def side(part: Tree, least: int) -> str:
        is_loose = isinstance(part, Operation) and PRECEDENCE[part.operator] < least
        return f"({in_infix(part)})" if is_loose else in_infix(part)

    return f"{side(tree.left, rank + is_power)} {tree.operator} {side(tree.right, rank + (not is_power))}"
