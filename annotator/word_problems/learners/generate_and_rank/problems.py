"""A word problem as the network sees it, and the symbols in which it writes an expression."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from annotator.corpus.scheme import Field
from annotator.corpus.text import Range, Text
from annotator.word_problems.arithmetic.numbers import Number, find_numbers, format_number
from annotator.word_problems.arithmetic.relevance import solution
from annotator.word_problems.arithmetic.trees import PRECEDENCE, Leaf, Slot, Tree, from_prefix, in_prefix, value_of
from mlbackend.learners.contract import Example

MOST_CONSTANTS, MOST_OPERATORS = 100, 12
START, END = 0, 1
OPERATORS = range(2, 2 + len(PRECEDENCE))


@dataclass(frozen=True)
class MaskedProblem:
    # The text with NUM0, NUM1 and so on for its numbers, and where each of those stands in it.
    masked: str
    places: tuple[Range, ...]
    numbers: tuple[Number, ...]

    @classmethod
    def of(cls, text: Text) -> Self:
        numbers, pieces, places, reached, length = find_numbers(text.content), [], [], 0, 0
        for at, number in enumerate(numbers):
            before, name = text.content[reached : number.start], f"NUM{at}"
            pieces += [before, name]
            places.append((length + len(before), length + len(before) + len(name)))
            reached, length = number.digits_end, places[-1][1]
        return cls("".join([*pieces, text.content[reached:]]), tuple(places), tuple(numbers))

    @property
    def wording(self) -> str:
        """The same for problems that differ only in their numbers, letter case and spacing."""
        return hashlib.sha256("".join(self.masked.casefold().split()).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class SolvedProblem:
    problem: MaskedProblem
    tree: Tree

    @property
    def value(self) -> Fraction:
        return value_of(self.tree, self.problem.numbers)


def solved_among(examples: Iterable[Example], field: Field) -> list[SolvedProblem]:
    problems = ((MaskedProblem.of(example.text), example.markup) for example in examples)
    trees = ((problem, solution(markup, problem.numbers, field)) for problem, markup in problems)
    return [SolvedProblem(problem, tree) for problem, tree in trees if tree is not None]


class Symbols:
    """Numbered in this order: start, end, the operators, the constants, and then a problem's own numbers."""

    def __init__(self, constants: Sequence[Fraction]) -> None:
        self.constants = list(constants)
        self.fixed: list[str | Leaf] = ["<s>", "</s>", *PRECEDENCE, *constants]
        self._ids = {symbol: at for at, symbol in enumerate(self.fixed)}

    @classmethod
    def needed_for(cls, solved: Iterable[SolvedProblem]) -> Self:
        uses = Counter(leaf for one in solved for leaf in in_prefix(one.tree) if isinstance(leaf, Fraction))
        return cls(sorted(constant for constant, _ in uses.most_common(MOST_CONSTANTS)))

    def spellings(self) -> list[str]:
        return [format_number(symbol) if isinstance(symbol, Fraction) else str(symbol) for symbol in self.fixed]

    def can_write(self, tree: Tree) -> bool:
        symbols = list(in_prefix(tree))
        return len(symbols) <= 2 * MOST_OPERATORS + 1 and all(
            isinstance(one, Slot) or one in self._ids for one in symbols
        )

    def ids(self, tree: Tree) -> list[int]:
        return [len(self.fixed) + one.index if isinstance(one, Slot) else self._ids[one] for one in in_prefix(tree)]

    def tree(self, ids: Sequence[int]) -> Tree:
        return from_prefix([self.fixed[id] if id < len(self.fixed) else Slot(id - len(self.fixed)) for id in ids])
