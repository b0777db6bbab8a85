"""Roy and Roth's JSON: a question, its quantities, an equation, and the quantity behind each of its numbers."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from fractions import Fraction
from typing import TextIO

import msgspec

from annotator.corpus.errors import InputError
from annotator.corpus.formats import text_rows
from annotator.corpus.formats.import_log import ImportLog
from annotator.corpus.formats.json_objects import JSON_SUFFIXES, Object, convert, objects, write_list
from annotator.corpus.formats.records import InputFile, Losses, Record
from annotator.corpus.formats.registry import Format
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted
from annotator.word_problems.arithmetic.numbers import Number, find_numbers, format_number
from annotator.word_problems.arithmetic.parsing import parse
from annotator.word_problems.arithmetic.trees import (
    ExpressionError,
    Leaf,
    Operation,
    Slot,
    Tree,
    as_written,
    bind_numbers,
    in_prefix,
    with_leaves,
)
from annotator.word_problems.formats import equations

_NO_QUANTITY = -1
_KEYS = {
    "id": "iIndex",
    "question": "sQuestion",
    "alignments": "lAlignments",
    "equations": "lEquations",
    "solutions": "lSolutions",
}


class _Problem(msgspec.Struct, rename=_KEYS):
    question: str
    id: int | str | None = None
    quants: list[float] | None = None
    alignments: list[int] | None = None
    equations: list[str] = []
    solutions: list[float | str] = []


def is_problem(values: Object) -> bool:
    return "sQuestion" in values


def read(file: InputFile, scheme: Scheme, ledger: ImportLog) -> Iterator[Record]:
    equations.field_of(scheme, file.name)
    made = text_rows.RecordBuilder(file, ledger)
    for line, values in objects(file):
        problem = convert(values, _Problem, "a CogComp problem", file, line)
        if not made.has_text(problem.question, line):
            continue
        text, found = text_rows.segmented(problem.question, file.name, line), find_numbers(problem.question)
        record = made.record(text, problem.id, text_rows.without(values, "quants", *_KEYS.values()), line)
        if not problem.equations:
            yield record
            continue
        try:
            places = _places(problem.quants, found)
            tree = _tree(problem, places, found)
        except ExpressionError as error:
            raise InputError(f"this problem can't be read. {error}", file.name, line) from error
        quantities = [found[at] for at in places if at is not None]
        yield equations.solved(record, quantities, tree, "".join(map(str, problem.solutions[:1])), scheme, ledger)


def _rough(value: float) -> str:
    """Rounded for comparing, since these files store even a third as a float."""
    return f"{value:.9g}"


def _is(number: Number, value: Fraction) -> bool:
    return _rough(equations.as_float(value)) in (
        _rough(equations.as_float(one)) for one in (number.written, number.value)
    )


def _places(quants: list[float] | None, found: list[Number]) -> list[int | None]:
    """Which of the text's numbers each quantity is. One that is written as a word is none of them."""
    if quants is None:
        return list(range(len(found)))
    known = {_rough(equations.as_float(number.value)): _rough(equations.as_float(number.written)) for number in found}
    written = [_rough(equations.as_float(number.written)) for number in found]
    known |= {value: value for value in written}
    matcher = SequenceMatcher(None, [known.get(_rough(one)) for one in quants], written, autojunk=len(found) > 200)
    matched = {a + step: b + step for a, b, size in matcher.get_matching_blocks() for step in range(size)}
    return [matched.get(at) for at in range(len(quants))]


def _tree(problem: _Problem, places: list[int | None], found: list[Number]) -> Tree:
    if len(problem.equations) > 1:
        raise ExpressionError(f"It has {len(problem.equations)} equations, and a solution is one expression.")
    # Without quants, some of these files give character offsets as alignments.
    is_aligned = problem.alignments is not None and problem.quants is not None
    tree = parse(problem.equations[0], () if is_aligned else found)
    leaves = [symbol for symbol in in_prefix(tree) if not isinstance(symbol, str)]
    if any(isinstance(leaf, Slot) for leaf in leaves):
        raise ExpressionError("Its equation must have the numbers themselves.")
    if problem.alignments is None or not is_aligned:
        exact = {_rough(equations.as_float(number.written)): number.written for number in found}
        return bind_numbers(
            with_leaves(
                tree,
                lambda leaf: exact.get(_rough(equations.as_float(leaf)), leaf) if isinstance(leaf, Fraction) else leaf,
            ),
            found,
        )
    if len(problem.alignments) != len(leaves) or not all(_NO_QUANTITY <= at < len(places) for at in problem.alignments):
        raise ExpressionError(
            f"lAlignments must name one of the quants for each of the equation's {counted(len(leaves), 'number')}."
        )
    alignments = iter(problem.alignments)

    def aligned(leaf: Leaf) -> Tree:
        quantity = next(alignments)
        if quantity == _NO_QUANTITY or (at := places[quantity]) is None or isinstance(leaf, Slot):
            return leaf
        if not _is(found[at], leaf):
            ours, theirs = format_number(leaf), format_number(found[at].written)
            raise ExpressionError(f"lAlignments takes the equation's {ours} for the text's {theirs}.")
        return Slot(at) if leaf == found[at].value else as_written(at, found)

    return with_leaves(tree, aligned)


def write(records: Iterable[Record], scheme: Scheme, out: TextIO, losses: Losses) -> int:
    equations.field_of(scheme)
    return write_list((_problem(record, scheme, losses) for record in records), out)


def _problem(record: Record, scheme: Scheme, losses: Losses) -> Object:
    equation = equations.equation_of(record, scheme, losses)
    trees = [] if equation.tree is None else [equation.tree]
    leaves = (symbol for tree in trees for symbol in in_prefix(tree) if not isinstance(symbol, str))
    answer = equations.plain_number(equation.answer)
    problem = _Problem(
        record.text.content,
        int(record.id) if record.id.isascii() and record.id.isdecimal() and record.id[0] != "0" else record.id,
        [equations.as_float(number.written) for number in equation.numbers],
        [leaf.index if isinstance(leaf, Slot) else _NO_QUANTITY for leaf in leaves],
        [f"X={_bracketed(tree, equation.numbers)}" for tree in trees],
        [equation.answer if answer is None else equations.as_float(answer) for _ in trees],
    )
    others = text_rows.extra_fields(record, ("quants", *_KEYS.values()), losses)
    others = text_rows.without(
        others, equations.STATED, equations.EQUATION_VALUE, "source" if record.source == record.id else None
    )
    return dict(msgspec.to_builtins(problem), rates=[]) | others


def _bracketed(tree: Tree, numbers: list[Number]) -> str:
    if isinstance(tree, Operation):
        return f"({_bracketed(tree.left, numbers)}{tree.operator}{_bracketed(tree.right, numbers)})"
    value = numbers[tree.index].written if isinstance(tree, Slot) else tree
    decimal = Fraction(str(equations.as_float(value))) if "/" in format_number(value) else value
    digits = format_number(decimal) + (".0" if value.denominator == 1 else "")
    return f"({digits})" if value < 0 else digits


FORMAT = Format(
    title="CogComp (JSON)",
    suffixes=JSON_SUFFIXES,
    only_for=equations.suits,
    scheme="word-problem",
    recognises_json=is_problem,
    has_fixed_columns=True,
    read=read,
    write=write,
    export_suffix=".json",
)
