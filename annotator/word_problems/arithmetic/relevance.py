"""Which numbers and sentences an expression has no use for. static/editor/arithmetic/relevance.js mirrors it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from annotator.corpus.markup import Markup, MarkupBuilder, Origin, Span
from annotator.corpus.scheme import ExpressionLabels, Field
from annotator.corpus.text import Text
from annotator.corpus.violations import Violation
from annotator.corpus.wording import quoted
from annotator.word_problems.arithmetic.numbers import Number, find_numbers
from annotator.word_problems.arithmetic.parsing import parse
from annotator.word_problems.arithmetic.trees import ExpressionError, Tree, bind_numbers, slots_of, value_of

RULE = "a sentence is irrelevant when it has quantities, uses none and isn't the question"


def question_of(text: Text) -> int:
    """The last sentence with a question mark, or else the last."""
    asking = [at for at, (start, end) in enumerate(text.sentences) if {"?", "？"} & {*text.content[start:end]}]
    return asking[-1] if asking else len(text.sentences) - 1


def implied_marks(
    text: Text, quantities: Sequence[Number], used: Collection[Number], labels: ExpressionLabels, origin: Origin
) -> Markup:
    question = question_of(text)
    needed = {question, *(text.sentence_at(number.start) for number in used)}
    spare = {text.sentence_at(number.start) for number in quantities} - needed
    marks = [
        (text.sentences[question], labels.question),
        *((text.sentences[at], labels.unused_sentence) for at in spare),
        *((one.place, labels.used_number if one in used else labels.unused_number) for one in quantities),
    ]
    builder = MarkupBuilder(origin)
    for place, label in sorted(marks):
        builder.span(label, place)
    return builder.build()


def covering(numbers: Sequence[Number], markup: Markup, *labels: str) -> list[list[Span]]:
    """For each number, the spans with these labels that touch it."""
    found: list[list[Span]] = [[] for _ in numbers]
    starts, ends = [number.start for number in numbers], [number.end for number in numbers]
    for span in (span for span in markup.spans if span.label in labels):
        for at in {
            at for start, end in span.fragments for at in range(bisect_right(ends, start), bisect_left(starts, end))
        }:
            found[at].append(span)
    return found


def solution(markup: Markup, numbers: Sequence[Number], field: Field) -> Tree | None:
    """The answer's tree, with typed numbers bound to the text's as the marks allow. None if it has no value."""
    if not (answer := markup.answers.get(field.name)):
        return None
    try:
        value_of(tree := parse(answer.value, numbers), numbers)
    except ExpressionError:
        return None
    if not (labels := field.labels):
        return bind_numbers(tree, numbers)

    def marked(*names: str) -> set[int]:
        return {at for at, marks in enumerate(covering(numbers, markup, *names)) if marks}

    needed = marked(labels.used_number)
    return bind_numbers(tree, numbers, marked(labels.unused_number, labels.unused_sentence) - needed, needed)


def contradictions(markup: Markup, text: Text, labels: ExpressionLabels) -> Iterator[Violation]:
    """Each number that is marked as used, and also as irrelevant, whether by itself or with its sentence."""
    spans = sorted(markup.spans, key=lambda span: (span.start, span.end))
    spare = [span for span in spans if span.label in (labels.unused_number, labels.unused_sentence)]
    reached = list(accumulate((span.end for span in spare), max))
    for span in (span for span in spans if span.label == labels.used_number):
        if (at := bisect_right(reached, span.start)) < len(spare) and spare[at].start < span.end:
            message = f"{quoted(text.quote(span.fragments))} can't be both {span.label} and {spare[at].label}."
            yield Violation("contradiction", "error", message, (span.id, spare[at].id))


def _number_marks(markup: Markup, text: Text, field: Field) -> Iterator[tuple[str, bool, list[Span], list[Span]]]:
    """For each number: its name, whether the expression uses it, and the spans that mark it as used and as unused."""
    numbers = find_numbers(text.content)
    if not (labels := field.labels) or (tree := solution(markup, numbers, field)) is None:
        return
    used, as_used = slots_of(tree), covering(numbers, markup, labels.used_number)
    as_unused = covering(numbers, markup, labels.unused_number, labels.unused_sentence)
    for at, number in enumerate(numbers):
        yield f"{quoted(text.quote([number.place]))} (NUM{at})", at in used, as_used[at], as_unused[at]


def number_hints(markup: Markup, text: Text, field: Field) -> Iterator[Violation]:
    for name, is_used, as_used, as_unused in _number_marks(markup, text, field):
        if is_used and as_unused:
            message = f"{name} is marked {as_unused[0].label}, but the {field.name} uses it."
            yield Violation("marked-but-used", "hint", message, tuple(span.id for span in as_unused))
        elif field.labels and not is_used and not as_unused:
            message = f"{name} is not used in the {field.name}, and not marked {field.labels.unused_number}."
            yield Violation("unused-but-unmarked", "hint", message, tuple(span.id for span in as_used))


def number_errors(markup: Markup, text: Text, field: Field) -> Iterator[Violation]:
    """Each number whose only marks say the opposite of the expression."""
    for name, is_used, as_used, as_unused in _number_marks(markup, text, field):
        right, wrong = (as_used, as_unused) if is_used else (as_unused, as_used)
        if wrong and not right:
            verb = "uses" if is_used else "doesn't use"
            message = f"{name} is marked {wrong[0].label}, but the {field.name} {verb} it."
            yield Violation("contradiction", "error", message, tuple(span.id for span in wrong))
