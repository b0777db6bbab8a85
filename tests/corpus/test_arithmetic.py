"""Numbers and expressions, on which browser and server must agree."""

import json
import random
from datetime import UTC, datetime
from fractions import Fraction

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from annotator.corpus.adjudication import merge
from annotator.corpus.agreement.report import report
from annotator.corpus.agreement.versions import SharedContext
from annotator.corpus.errors import InputError
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Answer, Markup, Span
from annotator.corpus.scheme_file import read_scheme, write_scheme
from annotator.corpus.segmentation import segment
from annotator.word_problems.arithmetic.numbers import find_numbers, format_number
from annotator.word_problems.arithmetic.parsing import parse
from annotator.word_problems.arithmetic.relevance import solution
from annotator.word_problems.arithmetic.trees import (
    ExpressionError,
    Operation,
    Slot,
    from_prefix,
    in_infix,
    in_prefix,
    value_of,
)
from tests.checks import described, in_the_browser, on_the_server, run_script
from tests.helpers import written
from tests.word_problems import SOLUTION, WORD_PROBLEM, problem

NUMBERS = {
    "It costs $1,250.50, or 3.": {"1,250.50": "1250.5", "3": "3"},
    "🧪 15% of 20 percent and 7 per cent of .5": {
        "15%": "0.15",
        "20 percent": "0.2",
        "7 per cent": "0.07",
        ".5": "0.5",
    },
    "3/4, 2 1/2, ⅓ and 1½ cups": {"3/4": "0.75", "2 1/2": "2.5", "⅓": "1/3", "1½": "1.5"},
    "From -4 to 9-5 (−2)": {"-4": "-4", "9": "9", "5": "5", "−2": "-2"},
    "An mp3 on the 2nd or 21st weighs 5kg.Then 8": {"5": "5", "8": "8"},
    "On 12/25/2020, 1,2345 or 6/0": {
        "12": "12",
        "25": "25",
        "2020": "2020",
        "1": "1",
        "2345": "2345",
        "6": "6",
        "0": "0",
    },
    "A 2x3 rug, 1/3rd of 1-1/2 cups, -$5 at –4": {
        "2": "2",
        "3": "3",
        "1/3": "1/3",
        "1-1/2": "1.5",
        "-$5": "-5",
        "–4": "-4",
    },
    "Version 1.2.3 has " + "9" * 70: {},
}
WORKERS = "A job takes 25 days with 12 workers. It is 10% done. How many workers finish it in 20 days?"
VALUES = {
    "NUM0 * NUM1 / NUM3": "15",
    "x = 25 × 12 ÷ 20": "15",
    "num0 x [1 − NUM2]": "22.5",
    "0.1 + 0.2": "0.3",
    "1 / 3": "1/3",
    "$1,000 * 5%": "50",
    "2 ^ 3 ^ 2": "512",
    "-2 ** 2": "-4",
    "2 ^ -2 * 4": "1",
    "8 - 3 - 2": "3",
    "1 / (NUM0 - 25)": "It divides by zero.",
    "0 ^ -1": "It divides by zero.",
    "9 ^ 9 ^ 9": "That power is too large: 1000 is the most.",
    "(99 ^ 99) ^ 99": "A result has over 300 digits.",
    "2 ^ 0.5": "A power must be a whole number, so that the value is exact.",
    "NUM4": "The text has no NUM4: its last is NUM3.",
    "__import__('os')": "“_” is no number, and none of + - * / ^ ( ).",
    "1,5 + 2": "“,” is no number, and none of + - * / ^ ( ).",
    "2 (3)": "An operator is missing between two numbers.",
    "(1 + 2": "A bracket is never closed.",
    "1 + 2)": "A bracket is closed that was never opened.",
    "1 + * 2": "A number is missing before “*”.",
    "1 +": "A number is missing at the end.",
    "(" * 5000: "An expression may have 200 numbers and signs at most.",
    "-" * 199 + "1": "-1",
}


def worked_out(content, expression):
    numbers = find_numbers(content)
    try:
        result = format_number(value_of(parse(expression, numbers), numbers))
    except ExpressionError as error:
        result = str(error)
    return [[[*number.place, format_number(number.value)] for number in numbers], result]


def require_the_same_in_the_browser(cases):
    given = [described(segment(content)) | {"expression": expression} for content, expression in cases]
    assert json.loads(run_script("run-arithmetic.js", given)) == [worked_out(*case) for case in cases]


@pytest.mark.parametrize("content", NUMBERS)
def test_the_numbers_of_a_text(content):
    assert [(content[slice(*one.place)], format_number(one.value)) for one in find_numbers(content)] == [
        *NUMBERS[content].items()
    ]


@pytest.mark.parametrize("expression", VALUES, ids=lambda expression: expression[:20])
def test_an_exact_value_or_a_message(expression):
    assert worked_out(WORKERS, expression)[1] == VALUES[expression]


def test_browser_and_server_agree_on_any_text_and_expression():
    chance = random.Random(0)
    in_texts = [*"0123456789..,,/  -%½ax$\n(🧪٣\xa0", "000", "th", "percent", "1/2"]
    in_expressions = [*"+-*/^()+-*/ 127x=%🧪", "NUM0", "NUM1", "NUM0", "1.5", "1,000", "0", "1/2", "1/2", "½", "£"]
    cases = [
        (
            "a " + "".join(chance.choices(in_texts, k=14)),
            "".join(chance.choices(in_expressions, k=chance.randint(1, 6))),
        )
        for _ in range(3000)
    ]
    assert sum(not worked_out(*case)[1].endswith(".") for case in cases) > 200
    require_the_same_in_the_browser(
        [*cases, *((text, "NUM0") for text in NUMBERS), *((WORKERS, one) for one in VALUES)]
    )


def test_a_tree_is_read_back_from_either_notation():
    chance = random.Random(0)

    def tree(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([Slot(0), Slot(11), Fraction(-3), Fraction(1, 4), Fraction(0)])
        return Operation(chance.choice("+-*/^"), tree(depth - 1), tree(depth - 1))

    for one in (tree(4) for _ in range(300)):
        assert parse(in_infix(one)) == one == from_prefix([*in_prefix(one)])


CAR = problem("A car costs $50 a day. It goes for 50 hours at 40 miles an hour. How far does it go?", "NUM1 * NUM2")


def answered(expression, marks=CAR.markup):
    return replace(marks, answers={"solution": Answer(expression)})


@pytest.mark.parametrize(
    ("expression", "codes"),
    [
        ("NUM1 * NUM2", []),
        ("50 * 40", []),
        ("NUM0 * NUM2", ["marked-but-used", "unused-but-unmarked"]),
        ("NUM1 * NUM2 * 50 / 50", []),
        ("NUM1 * 2", ["unused-but-unmarked"]),
        ("NUM1 / 0", ["unusable"]),
        (" ", []),
    ],
)
def test_hints_hold_the_marks_against_the_expression(expression, codes):
    found = on_the_server(answered(expression), CAR.text, WORD_PROBLEM)
    assert [one.code for one in found] == codes
    assert in_the_browser([(answered(expression), CAR.text)], WORD_PROBLEM) == [found]


def marked(content, expression, **phrases):
    """Each label is on the last place where its phrase stands."""
    spans = [
        Span(label, label, ((content.rindex(words), content.rindex(words) + len(words)),))
        for label, words in phrases.items()
    ]
    return answered(expression, Markup(spans=tuple(spans))), segment(content)


def checked_alike(cases):
    found = [on_the_server(marks, text, WORD_PROBLEM) for marks, text in cases]
    assert in_the_browser(cases, WORD_PROBLEM) == found
    return [[one.code for one in problems] for problems in found]


def as_bound(marks, text):
    return in_infix(solution(marks, find_numbers(text.content), SOLUTION))


def test_a_number_typed_as_the_text_has_it_is_that_number():
    typed = {
        ("It is 2/3 full of 12 litres.", "2/3 * 12"): "NUM0 * NUM1",
        ("It is 2/3 full with 12 litres.", "12 / 2/3"): "NUM1 / NUM0",
        ("Use 2 1/2 cups 4 times.", "2 1/2 * 4"): "NUM0 * NUM1",
        ("Use 2-1/2 cups 4 times.", "4*2-1/2"): "NUM1 * NUM0",
        ("Use 1½ of 4 cups and ¼.", "1 1/2 * 4 + 1/4"): "NUM0 * NUM1 + NUM2",
        ("Use 1½ of 4 cups and ¼.", "1½ x 4 + ¼"): "NUM0 * NUM1 + NUM2",
        ("Take 1/2 from 5.", "5-1/2"): "NUM1 - NUM0",
        ("It is -3/4 of 8.", "-3/4 * 8"): "NUM0 * NUM1",
        ("Take 33 1/3% of £90, and 5 percent.", "33 1/3% * £90 + 5 percent"): "NUM0 * NUM1 + NUM2",
        ("Share 4 among 2.", "4/2"): "NUM0 / NUM1",
        ("Share 12 by 2 and by 3.", "12 / 2/3"): "NUM0 / NUM1 / NUM2",
    }
    cases = [marked(*case) for case in typed]
    assert [as_bound(*case) for case in cases] == list(typed.values())
    assert not any(checked_alike(cases))
    require_the_same_in_the_browser(list(typed))


def test_the_marks_decide_what_a_typed_number_stands_for():
    sweets, pets = "Tom has 2 dogs. He has 18 sweets and eats half.", "He has 2 dogs, 2 cats and 18 sweets."
    cases = [
        marked(sweets, "18 / 2", IRRELEVANT="Tom has 2 dogs."),
        marked(sweets, "18 / 2", IRRELEVANT_NUMBER="2"),
        marked(sweets, "18 / 2"),
        marked(pets, "18 / 2", QUANTITY="2"),
    ]
    assert [as_bound(*case) for case in cases] == ["NUM1 / 2", "NUM1 / 2", "NUM1 / NUM0", "NUM2 / NUM1"]
    assert checked_alike(cases) == [[], [], [], ["unused-but-unmarked"]]


def test_an_export_keeps_a_constant_apart_from_an_irrelevant_number():
    marks, text = marked("Tom has 2 dogs. He has 18 sweets and eats half.", "18 / 2", IRRELEVANT="Tom has 2 dogs.")
    assert ",/ number1 2.0,9.0," in written([Record("a", "a", text, marks)], "mawps", WORD_PROBLEM)[0]


def test_a_number_cannot_be_both_a_quantity_and_irrelevant():
    content = "Tom has three dogs. He has 2x18 sweets."
    cases = [
        marked(content, "", QUANTITY="18", IRRELEVANT_NUMBER="18"),
        marked(content, "", QUANTITY="three", IRRELEVANT="Tom has three dogs."),
        marked(content, "", QUANTITY="18", IRRELEVANT_NUMBER="2x", IRRELEVANT="Tom has three dogs."),
    ]
    assert checked_alike(cases) == [["contradiction"], ["contradiction"], []]


def test_equivalent_expressions_are_no_dispute():
    versions = {"A": answered("NUM1 * NUM2"), "B": answered("(40) × 50")}
    assert merge(versions, WORD_PROBLEM, {}, CAR.text).markup.answers["solution"].value == "NUM1 * NUM2"
    [dispute] = merge(versions | {"C": answered("NUM1 + NUM2")}, WORD_PROBLEM, {}, CAR.text).disputes
    assert (dispute.kind, [option.people for option in dispute.options]) == ("answer", [["A", "B"], ["C"]])


@pytest.mark.parametrize("size", [20, 400])
def test_agreement_on_answers_goes_by_value(size):
    values = [(at, at + (at % 5 == 0)) for at in range(size)]
    shared = [
        SharedContext(at, CAR.text, {"A": answered(f"NUM2 + {a}"), "B": answered(f"{b} + 40")}, datetime.now(UTC))
        for at, (a, b) in enumerate(values)
    ]
    figures = report(shared, ["A", "B"], WORD_PROBLEM, resamples=50).figures
    layer = figures["layers"]["solutions"]
    assert layer["observed"] == 0.8
    assert layer["fleiss"] == pytest.approx(fleiss_kappa(aggregate_raters(np.array(values))[0]))
    assert layer["interval"][0] < layer["fleiss"] < layer["interval"][1]
    assert figures["layers"]["sentences"]["items"] == 3 * size
    assert {kind["kind"]: kind["count"] for kind in figures["disagreements"]["kinds"]}["answer"] == size // 5
    msgspec.json.encode(figures)


def test_a_number_is_confused_with_a_number_and_not_with_its_sentence():
    other = problem(CAR.text.content, "NUM0 * NUM1 * NUM2").markup
    shared = [SharedContext(at, CAR.text, {"A": CAR.markup, "B": other}, datetime.now(UTC)) for at in range(2)]
    assert {
        one["pattern"] for one in report(shared, ["A", "B"], WORD_PROBLEM).figures["disagreements"]["recurring"]
    } == {
        "One marks IRRELEVANT_NUMBER where another marks QUANTITY",
        "IRRELEVANT: only one marks a phrase that opens with an article",
        "solution: the answers differ",
    }


def test_the_scheme_survives_its_file_and_its_field_is_checked():
    toml = write_scheme(WORD_PROBLEM)
    assert read_scheme(toml) == WORD_PROBLEM
    with pytest.raises(InputError, match="field solution names ASKED"):
        read_scheme(toml.replace('question = "QUESTION"', 'question = "ASKED"'))
    with pytest.raises(InputError, match="overlap = true"):
        read_scheme(toml.replace("overlap = true", ""))
