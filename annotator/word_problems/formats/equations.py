"""What the formats with an equation share: from it to markup, and from markup back to it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import Losses, Record
from annotator.corpus.markup import Answer, Markup
from annotator.corpus.scheme import ExpressionLabels, Field, Scheme
from annotator.corpus.wording import quoted
from annotator.word_problems.arithmetic.numbers import Number, find_numbers
from annotator.word_problems.arithmetic.relevance import RULE, implied_marks, solution
from annotator.word_problems.arithmetic.trees import (
    ExpressionError,
    Leaf,
    Operation,
    Slot,
    Tree,
    in_infix,
    slots_of,
    value_of,
    with_leaves,
    without_hundreds,
)
from annotator.word_problems.field_type import expression_field

# The metadata of a context whose file gave an answer that its equation doesn't have.
STATED, EQUATION_VALUE = "stated answer", "value of the imported equation"
_UNITS = re.compile(r"\A[$£€] ?|(?<=\d)(?: ?%| [^\d]+)\Z")
_PLAIN = re.compile(r"[-+]?(?:\d{1,60}(?:\.\d{0,60})?|\.\d{1,60})(?:[eE][-+]?\d{1,2})?(?:/[1-9]\d{0,59})?", re.ASCII)


def suits(scheme: Scheme) -> bool:
    return bool((field := expression_field(scheme)) and field.labels)


def field_of(scheme: Scheme, file: str = "") -> tuple[Field, ExpressionLabels]:
    if not ((field := expression_field(scheme)) and field.labels):
        cause = "word problems need a scheme with an expression field and its labels, such as word-problem"
        raise InputError(f"{cause}, and this project's has none", file)
    return field, field.labels


def plain_number(written: str) -> Fraction | None:
    """Parses a number as a program or a spreadsheet writes it."""
    above, _, below = written.partition("/")
    return Fraction(above) / int(below or 1) if _PLAIN.fullmatch(written) else None


def as_float(value: Fraction) -> float:
    return value.numerator / value.denominator


def _agrees(stated: str, value: Fraction) -> bool:
    """The file's answer may be rounded or truncated, have a decimal or thousands comma, and come with a unit."""
    digits = _UNITS.sub("", unicodedata.normalize("NFKC", stated)).replace(" ", "")
    decimals = "".join(re.split("[.,]", digits)[1:][-1:]).rstrip("0")
    step = Fraction(1, 10 ** min(len(decimals) or 2, 60))
    readings = map(
        plain_number, (digits.replace(",", ""), digits.replace(".", "").replace(",", ".") if "," in digits else "")
    )
    return any(
        abs(reading - value) <= max(step / 2, abs(value) / 10**9) or reading == int(value / step) * step
        for reading in readings
        if reading is not None
    )


def solved(
    record: Record, quantities: Sequence[Number], tree: Tree, stated: str, scheme: Scheme, ledger: ImportLog
) -> Record:
    """`quantities` are those of the text's numbers that the file counts as such."""
    field, labels = field_of(scheme, record.file)
    numbers, tree, note = find_numbers(record.text.content), without_hundreds(tree), ""
    try:
        value = value_of(tree, numbers)
    except ExpressionError:
        # It is kept, and flagged with the other marks that break the scheme.
        value = None
        record = replace(record, metadata=record.metadata | ({STATED: stated} if stated else {}))
    if stated and value is not None and not _agrees(stated, value):
        ledger.warn("and flagged answers that disagree with their equation", record.file, record.line or 1)
        note = f"The file gives the answer {quoted(stated)}, which is not this equation's value."
        record = replace(record, metadata=record.metadata | {STATED: stated, EQUATION_VALUE: str(value)})
    ledger.remark(f"What is irrelevant was derived from the equations: {RULE}.")
    used = {numbers[at] for at in slots_of(tree)}
    marks = implied_marks(record.text, sorted({*quantities, *used}), used, labels, "imported")
    answers = {field.name: Answer(in_infix(tree), "imported", note=note)}
    return replace(record, markup=msgspec.structs.replace(marks, answers=answers))


@dataclass(frozen=True)
class Equation:
    """For writing. Its slots stand for the numbers as written, so a percentage is multiplied by 0.01."""

    numbers: list[Number]
    tree: Tree | None
    answer: str


def equation_of(record: Record, scheme: Scheme, losses: Losses) -> Equation:
    field, labels = field_of(scheme)
    numbers, markup = find_numbers(record.text.content), record.markup or Markup()
    tree = solution(markup, numbers, field)
    implied = (
        Markup()
        if tree is None
        else implied_marks(record.text, numbers, {numbers[at] for at in slots_of(tree)}, labels, "imported")
    )
    losses.add(
        "spans that the equation doesn't imply",
        len({span.key for span in markup.spans} - {span.key for span in implied.spans}),
    )
    losses.add("links", len(markup.links))
    losses.add("answers that are no usable expression", len(markup.answers) - (tree is not None))
    losses.add_details(msgspec.structs.replace(markup, answers={}))
    if tree is None:
        return Equation(numbers, None, "")

    def written(leaf: Leaf) -> Tree:
        return (
            Operation("*", leaf, Fraction(1, 100))
            if isinstance(leaf, Slot) and numbers[leaf.index].is_percentage
            else leaf
        )

    value = value_of(tree, numbers)
    stated = record.metadata.get(STATED) if record.metadata.get(EQUATION_VALUE) == str(value) else None
    return Equation(numbers, without_hundreds(with_leaves(tree, written)), str(stated or as_float(value)))
