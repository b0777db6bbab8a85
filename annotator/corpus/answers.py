"""What an answer means, whatever the type of its field. The rest of the product asks here."""

from collections.abc import Iterator

from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Field, Scheme
from annotator.corpus.text import Text
from annotator.corpus.violations import Problem
from annotator.word_problems.arithmetic.numbers import find_numbers, spelt
from annotator.word_problems.arithmetic.parsing import parse
from annotator.word_problems.arithmetic.relevance import number_hints
from annotator.word_problems.arithmetic.trees import Slot, Unworkable, in_infix, value_of, with_leaves


def _exact_value(answer: str, text: Text) -> str:
    numbers = find_numbers(text.content)
    return spelt(value_of(parse(answer, numbers), numbers))


def why_unusable(field: Field, answer: str, text: Text) -> str:
    try:
        if field.type == "expression" and answer.strip():
            _exact_value(answer, text)
    except Unworkable as error:
        return str(error)
    return ""


def meaning(field: Field, answer: str, text: Text | None) -> str:
    """What two answers share when they are the same. For expressions, that is their exact value."""
    if text and field.type == "expression" and answer.strip() and not why_unusable(field, answer, text):
        return f"= {_exact_value(answer, text)}"
    return answer


def answer_keys(markup: Markup, scheme: Scheme, text: Text | None) -> set[tuple[str, str]]:
    """Each answered field, with its answer's meaning."""
    return {
        (field.name, meaning(field, answer.value, text))
        for field in scheme.fields
        if (answer := markup.answers.get(field.name)) and answer.value.strip()
    }


def answers_carry_over(markup: Markup, theirs: Text, ours: Text, scheme: Scheme) -> bool:
    """Whether they mean the same on another copy of the text. An expression names numbers by their order."""
    if not (scheme.expression and scheme.expression.name in markup.answers):
        return True
    one, other = ([number.value for number in find_numbers(text.content)] for text in (theirs, ours))
    return one == other


def in_words(field: Field, answer: str, text: Text) -> str:
    """For a reader: an expression with the text's numbers in it, and its value."""
    if (value := meaning(field, answer, text)) == answer:
        return answer
    numbers = find_numbers(text.content)
    tree = parse(answer, numbers)
    filled = with_leaves(tree, lambda leaf: numbers[leaf.index].value if isinstance(leaf, Slot) else leaf)
    return f"{in_infix(filled)} {value}"


def answer_hints(markup: Markup, text: Text, scheme: Scheme) -> Iterator[Problem]:
    for field in scheme.fields:
        if field.type == "expression":
            yield from number_hints(markup, text, field)
