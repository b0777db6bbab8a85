"""The `expression` field type: arithmetic on the numbers of the text, compared by its exact value."""

from collections.abc import Hashable, Iterable, Iterator

from msgspec.structs import replace

from annotator.corpus.field_types import FieldType
from annotator.corpus.markup import Answer, Markup
from annotator.corpus.scheme import Field, Scheme
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation
from annotator.word_problems.arithmetic import relevance
from annotator.word_problems.arithmetic.equivalence import method_of
from annotator.word_problems.arithmetic.numbers import find_numbers, format_number
from annotator.word_problems.arithmetic.parsing import parse
from annotator.word_problems.arithmetic.trees import Slot, in_infix, slots_of, value_of, with_leaves, without_hundreds


def expression_field(scheme: Scheme) -> Field | None:
    """A scheme has one at most."""
    return next((field for field in scheme.fields if field.type == "expression"), None)


class Expression(FieldType):
    learner = "annotator.word_problems.learners.catalogue:GENERATE_AND_RANK"
    help = (
        "The text's numbers are NUM0, NUM1 and so on, and can also be typed as they are. "
        "Expressions with the same value are the same answer."
    )
    release_note = "NUM0, NUM1 and so on are the text's numbers in reading order. 15% is 0.15."
    compared_by = "its exact value"
    takes_labels = True

    def normalize(self, answer: str, text: Text) -> str:
        numbers = find_numbers(text.content)
        return f"= {format_number(value_of(parse(answer, numbers), numbers))}"

    def display(self, answer: str, text: Text) -> str:
        """With the text's numbers filled in, and its value."""
        numbers, value = find_numbers(text.content), self.normalize(answer, text)
        tree = parse(answer, numbers)
        filled = with_leaves(tree, lambda leaf: numbers[leaf.index].value if isinstance(leaf, Slot) else leaf)
        return answer if answer == value else f"{in_infix(filled)} {value}"

    def why_not_carried_over(self, theirs: Text, ours: Text) -> str:
        """An expression names numbers by their order, so both copies must have the same numbers."""
        one, other = ([number.value for number in find_numbers(text.content)] for text in (theirs, ours))
        return "" if one == other else "its text has other numbers, so the expression would mean something else"

    def scheme_faults(self, field: Field, scheme: Scheme) -> Iterator[str]:
        if field is not expression_field(scheme):
            yield f"field {field.name} is a second expression, and a scheme may have only one"

    def errors(self, field: Field, markup: Markup, text: Text) -> Iterable[Violation]:
        return relevance.contradictions(markup, text, field.labels) if field.labels else ()

    def gold_errors(self, field: Field, markup: Markup, text: Text) -> Iterable[Violation]:
        return relevance.number_errors(markup, text, field)

    def hints(self, field: Field, markup: Markup, text: Text) -> Iterable[Violation]:
        return relevance.number_hints(markup, text, field)

    def method(self, field: Field, markup: Markup, text: Text) -> Hashable:
        return method_of(markup, text, field)

    def labels_conflict(self, field: Field, labels: set[str]) -> bool:
        """A number is either used or not."""
        own = field.labels
        return bool(own and own.used_number in labels and labels & {own.unused_number, own.unused_sentence})

    def implied_markup(self, field: Field, answer: str, text: Text) -> Markup:
        numbers, tree = find_numbers(text.content), without_hundreds(parse(answer))
        used = {numbers[at] for at in slots_of(tree)}
        marks = relevance.implied_marks(text, numbers, used, field.labels, "imported") if field.labels else Markup()
        return replace(marks, answers={field.name: Answer(in_infix(tree), "imported")})


EXPRESSION = Expression()
