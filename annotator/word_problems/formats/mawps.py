"""MAWPS as CSV: a question with number0, number1 and so on in it, their values, and an equation in prefix order."""

import csv
import hashlib
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, TextIO

from annotator.corpus.errors import InputError
from annotator.corpus.formats import text_rows
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.formats.spreadsheet import escape_formula, unescape_formula
from annotator.corpus.formats.tables import reader as tables
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted, listed, quoted
from annotator.word_problems.arithmetic.numbers import Number, find_numbers, format_number
from annotator.word_problems.arithmetic.parsing import MAX_SYMBOLS, parse
from annotator.word_problems.arithmetic.relevance import question_of
from annotator.word_problems.arithmetic.trees import (
    PRECEDENCE,
    ExpressionError,
    Leaf,
    Slot,
    Tree,
    as_written,
    bind_numbers,
    from_prefix,
    in_prefix,
    with_leaves,
)
from annotator.word_problems.formats import equations

COLUMNS = ("Question", "Numbers", "Equation", "Answer")
# What the published files add. Their values are written back while the question is as it was.
_EXTRA = ("group_nums", "Body", "Ques_Statement")
_MASK = re.compile(r"(?<![A-Za-z])number(\d{1,6})", re.ASCII | re.IGNORECASE)
_TOUCHING = re.compile(r"(?<=number\d)([/,])(?=number\d)", re.IGNORECASE)
_HEADER_LINES = 30


def recognises(content: str) -> bool:
    rows = (re.split(r"[,;\t|]", line) for line in content.split("\n")[:_HEADER_LINES])
    return any(
        {text_rows.folded(cell.strip('" ')) for cell in cells} >= {*map(text_rows.folded, COLUMNS)} for cells in rows
    )


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    equations.field_of(scheme, file.name)
    columns, rows = tables.read_rows(file, ledger, COLUMNS)
    names = [text_rows.column_named(name, columns) for name in COLUMNS]
    id_column = text_rows.id_column(columns, ledger.choices.id_column, file.name)
    made = text_rows.RecordBuilder(file, ledger)
    for position, (line, values) in enumerate(rows, 1):
        question, numbers, equation, answer = (unescape_formula(values.get(name or "") or "") for name in names)
        if not made.has_text(question, line):
            continue
        try:
            content, given = _filled(question, numbers)
            text, found = text_rows.segmented(content, file.name, line), find_numbers(content)
            tree = _tree(equation, given, found) if equation else None
        except ExpressionError as error:
            raise InputError(f"this problem can't be read. {error}", file.name, line) from error
        # The published folds all have one file name, so that can't tell their rows apart.
        id = (
            unescape_formula(values.get(id_column or "") or "")
            or f"mawps-{position}-{hashlib.sha256(content.encode()).hexdigest()[:8]}"
        )
        others = {name: unescape_formula(value) for name, value in text_rows.without(values, *names, id_column).items()}
        record = made.record(text, id, others | ({equations.STATED: answer} if tree is None else {}), line)
        places = {place for place, _ in given} - {-1}
        quantities = [number for number in found if not places or number.start in places]
        yield record if tree is None else equations.solved(record, quantities, tree, answer, scheme, ledger)


def _filled(question: str, numbers: str) -> tuple[str, list[tuple[int, Fraction]]]:
    """The question with its numbers in it, and for each mask in the order of their names, its place and value."""
    written = [one for one in re.split(r",?\s+", numbers.strip("[] ")) if one]
    values = [value for value in map(equations.plain_number, written) if value is not None]
    if len(values) < len(written):
        raise ExpressionError(f"Numbers must be like 56 or 0.25, with spaces between them, and is {quoted(numbers)}.")
    # Two masks must not run together into one number.
    question = _TOUCHING.sub(r" \1 ", question)
    masks = list(_MASK.finditer(question))
    if masks and {int(mask[1]) for mask in masks} != set(range(len(values))):
        named = listed(dict.fromkeys(mask[0] for mask in masks[:10]))
        raise ExpressionError(f"Numbers has {counted(len(values), 'value')}, and the question has {named}.")
    places: dict[int, int] = {}
    pieces, reached, length = [], 0, 0
    for mask in masks:
        before, digits = question[reached : mask.start()], format_number(values[int(mask[1])])
        places.setdefault(int(mask[1]), length + len(before))
        pieces += [before, digits]
        reached, length = mask.end(), length + len(before) + len(digits)
    return "".join([*pieces, question[reached:]]), [(places.get(at, -1), value) for at, value in enumerate(values)]


def _tree(equation: str, given: list[tuple[int, Fraction]], found: list[Number]) -> Tree:
    at_place = {(number.start, number.written): at for at, number in enumerate(found)}

    def resolved(leaf: Leaf) -> Tree:
        if not isinstance(leaf, Slot):
            return leaf
        if leaf.index >= len(given):
            raise ExpressionError(
                f"The equation has number{leaf.index}, and Numbers has {counted(len(given), 'value')}."
            )
        at = at_place.get(given[leaf.index])
        return given[leaf.index][1] if at is None else as_written(at, found)

    # A spreadsheet takes an equation that opens with a sign only after an apostrophe.
    words = (equation := equation.lstrip("'")).split() or [""]
    symbols = [word if word in PRECEDENCE else _leaf(word) for word in words]
    if words[0] in PRECEDENCE and len(words) <= MAX_SYMBOLS and None not in symbols:
        tree = from_prefix([symbol for symbol in symbols if symbol is not None])
    else:
        tree = parse(equation, found)
    is_masked = any(isinstance(symbol, Slot) for symbol in in_prefix(tree)) and any(place >= 0 for place, _ in given)
    return with_leaves(tree, resolved) if is_masked else bind_numbers(with_leaves(tree, resolved), found)


def _leaf(word: str) -> Leaf | None:
    return Slot(int(mask[1])) if (mask := _MASK.fullmatch(word)) else equations.plain_number(word)


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    """Only the equation and the numbers may open with a sign, and they hold nothing that a user typed."""
    equations.field_of(scheme)
    writer, written = csv.writer(out), 0
    writer.writerow([*COLUMNS, *_EXTRA, "id", "split"])
    for record in records:
        equation = equations.equation_of(record, scheme, losses)
        if _MASK.search(record.text.content):
            losses.add("contexts whose own words look like number0")
            continue
        body, asked = (_masked(record, equation.numbers, *stretch) for stretch in _parts(record))
        question = _masked(record, equation.numbers, 0, len(record.text.content))
        extra: list[Any] = [record.metadata.get(name, "") for name in _EXTRA]
        extra = extra if f"{extra[1]} {extra[2]}".strip() == question else ["", body, asked]
        symbols = () if equation.tree is None else in_prefix(equation.tree)
        answer = equation.answer or record.metadata.get(equations.STATED, "")
        writer.writerow(
            [
                escape_formula(question),
                " ".join(_spelt(number.written) for number in equation.numbers),
                " ".join(f"number{one.index}" if isinstance(one, Slot) else _spelt(one) for one in symbols),
                escape_formula(answer) if equations.plain_number(str(answer)) is None else answer,
                *map(escape_formula, [*extra, record.id, record.split]),
            ]
        )
        kept = (*_EXTRA, equations.STATED, equations.EQUATION_VALUE)
        losses.add(
            "other metadata, and the surrounding text",
            bool(text_rows.without(record.metadata, *kept) or record.before or record.after),
        )
        written += 1
    return written


def _parts(record: Record) -> list[tuple[int, int]]:
    start = record.text.sentences[question_of(record.text)][0]
    return [(0, start), (start, len(record.text.content))]


def _masked(record: Record, numbers: list[Number], start: int, end: int) -> str:
    pieces, content = [], record.text.content
    for at, number in enumerate(numbers):
        if start <= number.start < end:
            pieces += [content[start : number.start], f"number{at}"]
            start = number.digits_end
    return "".join([*pieces, content[start:end]]).strip()


def _spelt(symbol: str | Fraction) -> str:
    """The published files have floats, even for a third."""
    if isinstance(symbol, str):
        return symbol
    if "/" in (digits := format_number(symbol)):
        return str(equations.as_float(symbol))
    return f"{digits}.0" if symbol.denominator == 1 else digits


FORMAT = Format(
    title="MAWPS (CSV)",
    suffixes=(*tables.DELIMITED_SUFFIXES, ".xlsx"),
    only_for=equations.suits,
    scheme="word-problem",
    recognises_text=lambda sample: sample.suffix in tables.DELIMITED_SUFFIXES and recognises(sample.head),
    has_fixed_columns=True,
    read=read,
    write=write,
    export_suffix=".csv",
)
