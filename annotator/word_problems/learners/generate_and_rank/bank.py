"""The expressions that the ranker learns from: the generator's own, and the right one with a small change."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from annotator.word_problems.arithmetic.trees import Leaf, Operation, Slot, Tree, value_or_none
from annotator.word_problems.learners.generate_and_rank.problems import SolvedProblem, Symbols

_OPERATORS = "+-*/"
_DRAWN_FROM_BEAM, _DRAWN_IN_ALL = 2, 3

# An expression, and whether it has the right value.
Labelled = tuple[Tree, bool]
# Gives a changed part of a tree, or None where the change doesn't apply.
Disturbance = Callable[[Tree, Sequence[Leaf], random.Random], Tree | None]


def expand(part: Tree, leaves: Sequence[Leaf], chance: random.Random) -> Tree | None:
    if isinstance(part, Operation):
        return None
    return Operation(chance.choice(_OPERATORS), *chance.sample([part, chance.choice(leaves)], 2))


def edit(part: Tree, leaves: Sequence[Leaf], chance: random.Random) -> Tree | None:
    if isinstance(part, Operation):
        return replace(part, operator=chance.choice(_OPERATORS.replace(part.operator, "")))
    others = [leaf for leaf in leaves if leaf != part]
    return chance.choice(others) if others else None


def delete(part: Tree, leaves: Sequence[Leaf], chance: random.Random) -> Tree | None:
    """Deletes a leaf, and puts its sibling in their operator's place."""
    pairs = [(part.left, part.right), (part.right, part.left)] if isinstance(part, Operation) else []
    siblings = [sibling for one, sibling in pairs if not isinstance(one, Operation)]
    return chance.choice(siblings) if siblings else None


def swap(part: Tree, leaves: Sequence[Leaf], chance: random.Random) -> Tree | None:
    return replace(part, left=part.right, right=part.left) if isinstance(part, Operation) else None


DISTURBANCES: tuple[Disturbance, ...] = (expand, edit, delete, swap)


def disturbed(tree: Tree, change: Disturbance, leaves: Sequence[Leaf], chance: random.Random) -> Iterator[Tree]:
    """The tree with this change, made at each place where it applies."""
    if (changed := change(tree, leaves, chance)) is not None:
        yield changed
    if isinstance(tree, Operation):
        yield from (replace(tree, left=left) for left in disturbed(tree.left, change, leaves, chance))
        yield from (replace(tree, right=right) for right in disturbed(tree.right, change, leaves, chance))


@dataclass(frozen=True)
class Bank:
    """The ranker's training expressions for one problem."""

    generated: list[Labelled]
    disturbed: list[Labelled]

    @classmethod
    def build(cls, solved: SolvedProblem, generated: Iterable[Tree], symbols: Symbols, chance: random.Random) -> Self:
        numbers, right = solved.problem.numbers, solved.value
        leaves: list[Leaf] = [
            *map(Slot, range(len(numbers))),
            *chance.sample(symbols.constants, bool(symbols.constants)),
        ]

        def labelled(trees: Iterable[Tree]) -> list[Labelled]:
            values = {
                tree: value_or_none(tree, numbers) for tree in trees if tree != solved.tree and symbols.can_write(tree)
            }
            return [(tree, value == right) for tree, value in values.items() if value is not None]

        changed = ([*disturbed(solved.tree, change, leaves, chance)] for change in DISTURBANCES)
        return cls(labelled(generated), labelled(chance.choice(trees) for trees in changed if trees))

    def draw(self, chance: random.Random) -> list[Labelled]:
        drawn = chance.sample(self.generated, min(_DRAWN_FROM_BEAM, len(self.generated)))
        return drawn + chance.sample(self.disturbed, min(_DRAWN_IN_ALL - len(drawn), len(self.disturbed)))
