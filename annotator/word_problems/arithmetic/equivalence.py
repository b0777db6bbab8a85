"""Whether two expressions with the same value also get it in the same way."""

import random
from fractions import Fraction

from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Field
from annotator.corpus.text import Text
from annotator.word_problems.arithmetic.numbers import find_numbers
from annotator.word_problems.arithmetic.relevance import solution
from annotator.word_problems.arithmetic.trees import Leaf, Slot, slots_of, value_or_none, with_leaves


def method_of(markup: Markup, text: Text, field: Field) -> tuple[object, ...]:
    """The text's numbers that the expression uses, and its value if those were others.

    NUM0 + NUM1 and NUM1 + NUM0 share this. NUM0 * NUM1 doesn't, even where both numbers are 2.
    """
    if (tree := solution(markup, find_numbers(text.content), field)) is None:
        return ()

    def replaced(leaf: Leaf) -> Fraction:
        return Fraction(random.Random(leaf.index).randrange(11, 1000)) if isinstance(leaf, Slot) else leaf

    return *sorted(slots_of(tree)), value_or_none(with_leaves(tree, replaced), [])
