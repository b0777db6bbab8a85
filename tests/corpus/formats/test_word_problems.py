import csv
import io
import json
from collections import Counter
from dataclasses import replace

import msgspec
import pytest

from annotator.corpus.answers import normalize_answer
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Answer
from annotator.corpus.validation import validate
from annotator.word_problems.formats.equations import STATED
from tests.helpers import SCHEME, content_of, read, read_path, round_trip, words_of, written
from tests.word_problems import SOLUTION, WORD_PROBLEM, problem

HEADER = "Question,Numbers,Equation,Answer\n"
PENS = "A box has number0 pens . A cat has number1 toys . How many pens are in number2 boxes ?"
ROW = f"{PENS},12.0 5.0 3.0,* number0 number2,36.0\n"
MARKS = [
    ("QUANTITY", "12"),
    ("IRRELEVANT", "A cat has 5 toys ."),
    ("IRRELEVANT_NUMBER", "5"),
    ("QUESTION", "How many pens are in 3 boxes ?"),
    ("QUANTITY", "3"),
]
COGCOMP = {
    "iIndex": 7,
    "sQuestion": "A van has 4.0 wheels . It carries 4.0 crates of 6.0 jars . How many jars is that ?",
    "quants": [4.0, 4.0, 6.0],
    "lAlignments": [1, 2],
    "lEquations": ["X=(4.0*6.0)"],
    "lSolutions": [24.0],
    "rates": [2],
}


def one(name, content, format=""):
    [record] = read({name: content}, WORD_PROBLEM, format)
    return record


def expression(record):
    return record.markup.answers["solution"].value


def value(record):
    return normalize_answer(SOLUTION, expression(record), record.text)


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROW,
        "\ufeffMy problems\r\n\r\n" + (HEADER.upper() + "\n" + ROW).replace(",", ";").replace("\n", "\r\n"),
        f"answer\tequation\tnumbers\tquestion\n36\t'* number0 number2\t[12, 5, 3]\t{PENS}\n",
        f"{HEADER}{PENS},12 5 3,x = number0 * number2,\n",
        f"{HEADER}A box has 12 pens . A cat has 5 toys . How many pens are in 3 boxes ?,,12 * 3,36\n",
    ],
    ids=["clean", "as saved", "reordered", "infix", "unmasked"],
)
def test_mawps_as_people_save_it(content):
    record = one("problems.csv", content)
    assert (words_of(record), expression(record), record.metadata) == (MARKS, "NUM0 * NUM2", {})
    assert record.id == one("other.csv", HEADER + ROW).id


def test_a_percentage_keeps_its_value_both_ways():
    record = one("a.csv", HEADER + "What is number0 % of number1 ?,15.0 80.0,* * number0 0.01 number1,12.0\n")
    assert (expression(record), value(record)) == ("NUM0 * NUM1", "= 12")
    assert (
        "What is number0 % of number1 ?,15.0 80.0,* * number0 0.01 number1,12.0"
        in written([record], "mawps", WORD_PROBLEM)[0]
    )


def test_an_answer_that_disagrees_is_kept_and_flagged():
    record = one("a.csv", HEADER + ROW.replace("36.0", "35"))
    assert (value(record), record.metadata[STATED]) == ("= 36", "35")
    assert "“35”" in record.markup.answers["solution"].note
    assert ",* number0 number2,35," in written([record], "mawps", WORD_PROBLEM)[0]
    mended = replace(record, markup=msgspec.structs.replace(record.markup, answers={"solution": Answer("NUM0 + NUM2")}))
    assert ",+ number0 number2,15.0," in written([mended], "mawps", WORD_PROBLEM)[0]
    assert STATED not in one("a.csv", HEADER + "Halve number0 thrice .,1,/ number0 8,0.13\n").metadata


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Question,Equation\nWhat ?,1\n", "lacks Numbers and Answer"),
        (
            HEADER + ROW.replace(" 3.0", ""),
            "line 2: .*Numbers has 2 values, and the question has number0, number1 and number2",
        ),
        (HEADER + ROW.replace("12.0 5.0 3.0", '"1,2 5 3"'), "Numbers must be like 56 or 0.25"),
        (HEADER + ROW.replace("12.0", "1e999999999"), "Numbers must be like"),
        (HEADER + ROW.replace("* number0 number2", "* number0 number7"), "has number7"),
        (HEADER + ROW.replace("* number0 number2", "* number0"), "lacks a number"),
        (HEADER + ROW.replace("* number0 number2", "+ 1 " * 500 + "1"), "200 numbers and signs"),
    ],
)
def test_bad_mawps_names_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        one("a.csv", content, "mawps")


def test_an_equation_without_a_value_is_kept_and_flagged():
    record = one("a.csv", HEADER + ROW.replace("* number0 number2", "/ number0 0"))
    assert [found.code for found in validate(record.markup, record.text, WORD_PROBLEM)] == ["unusable"]
    assert record.metadata[STATED] == "36.0"


@pytest.mark.parametrize(
    ("stated", "agrees"),
    [
        ("3.33", True),
        ("3,333", True),
        ("３.３３", True),
        ("$3.33", True),
        ("3.33 kg", True),
        ("3.3", True),
        ("3.0", False),
        ("3.34", False),
        ("3", False),
    ],
)
def test_a_rounded_answer_agrees(stated, agrees):
    record = one("a.csv", f'{HEADER}Share number0 by number1 .,10 3,/ number0 number1,"{stated}"\n')
    assert (STATED not in record.metadata) == agrees


def test_masks_stay_apart_and_prose_is_no_header():
    record = one("a.csv", HEADER + "He ate number0/number1 of number2 pies .,1 2 8,* / number0 number1 number2,4\n")
    assert expression(record) == "NUM0 / NUM1 * NUM2"
    assert one("a.csv", "id,text\n1,Read the question and its numbers; write an equation and answer.\n").markup is None


def test_cogcomp_with_a_quantity_in_words_or_a_third():
    question = "He has two dogs. He has 5 cats and 7 fish. He buys 2 cats. How many cats?"
    given = {"sQuestion": question, "quants": [2, 5, 7, 2], "lAlignments": [1, 3], "lEquations": ["X=(5.0+2.0)"]}
    assert expression(one("q.json", json.dumps([given]))) == "NUM0 + NUM2"
    given = {"sQuestion": "What is 1/3 of 9?", "lEquations": ["X=0.3333333333333333*9"]}
    assert expression(one("q.json", json.dumps([given]))) == "NUM0 * NUM1"


def test_a_tag_on_part_of_a_sentence_spares_the_rest():
    record = one("a.txt", "He has 3 cats<irrel_S>, and 2 dogs<irrel_S>. How many cats?")
    assert words_of(record) == [("QUANTITY", "3"), ("IRRELEVANT_NUMBER", "2"), ("QUESTION", "How many cats?")]


def test_another_scheme_is_refused_with_the_remedy():
    with pytest.raises(InputError, match="such as word-problem"):
        read({"a.csv": HEADER + ROW}, SCHEME)
    with pytest.raises(InputError, match="such as word-problem"):
        written([], "cogcomp", SCHEME)


def test_cogcomp_tells_equal_numbers_apart():
    record = one("q.json", json.dumps([COGCOMP]))
    assert (record.id, expression(record)) == ("7", "NUM1 * NUM2")
    assert ("IRRELEVANT", "A van has 4.0 wheels .") in words_of(record)
    assert json.loads(written([record], "cogcomp", WORD_PROBLEM)[0]) == [COGCOMP]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lAlignments": [1]}, "for each of the equation's 2 numbers"),
        ({"lAlignments": [2, 1]}, "takes the equation's 4 for the text's 6"),
        ({"lEquations": ["X=1", "Y=2"]}, "2 equations"),
        ({"lEquations": ["2*X=4"]}, "can't be read"),
        ({"quants": "4"}, "not a CogComp problem"),
    ],
)
def test_bad_cogcomp_names_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        one("q.json", json.dumps([COGCOMP | change]))


@pytest.mark.parametrize("format", ["mawps", "cogcomp", "jsonl"])
def test_what_is_typed_here_comes_back(format):
    record = problem(
        "=1 shop has 1,200 cups. It is -3 outside. It sells 12.5% and then 3/4 of a cup. What is left?",
        "NUM1 * (1 - NUM3) - NUM4",
    )
    [back] = round_trip([record], format, WORD_PROBLEM)
    assert (back.id, value(back), expression(back)) == (record.id, "= 1049.25", expression(record))
    assert [span.label for span in back.markup.spans] == [span.label for span in record.markup.spans]
    assert back.text.content.startswith("=1 shop")


def test_a_question_stays_text_in_a_spreadsheet_and_losses_are_told():
    record = problem("=cmd() has 2 cats. It is late. How many?", "NUM0")
    spans = (
        *record.markup.spans,
        msgspec.structs.replace(
            record.markup.spans[0], id="x", label="IRRELEVANT", fragments=(record.text.sentences[1],)
        ),
    )
    content, losses = written(
        [replace(record, markup=msgspec.structs.replace(record.markup, spans=spans))], "mawps", WORD_PROBLEM
    )
    row = next(csv.DictReader(io.StringIO(content)))
    assert row["Question"].startswith("'=cmd") and row["Body"].startswith("'=cmd")
    assert losses == {"spans that the equation doesn't imply": 1}


TAGGED = """\
- <irrel_S>A family drove to the coast. <irrel_S>
 - <irrel_S>They rent a van for <irrel_N>\\$70<irrel_N> per day<irrel_S>.
 - They drove for 6 hours at 70 miles per hour.
 - How far did they drive?
 - (Grade 4, p. 12)

A hen lays 3 eggs and <IRREL_N>two</IRREL_N> ducks swim by. How many eggs do 4 hens lay?
"""


def test_the_slides_tags():
    drive, hens = read({"slides.txt": TAGGED}, WORD_PROBLEM)
    assert words_of(drive) == [
        ("IRRELEVANT", "A family drove to the coast."),
        ("IRRELEVANT", "They rent a van for $70 per day."),
        ("IRRELEVANT_NUMBER", "70"),
        ("QUANTITY", "6"),
        ("QUANTITY", "70"),
        ("QUESTION", "How far did they drive?"),
    ]
    assert drive.metadata == {"reference": "Grade 4, p. 12"}
    assert ("IRRELEVANT_NUMBER", "two") in words_of(hens)
    assert not validate(drive.markup, drive.text, WORD_PROBLEM)
    assert len(read({"lines.txt": "<irrel_S>It is 9.<irrel_S> What is 1 and 2?\nWhat is 3 and 4?"}, WORD_PROBLEM)) == 2
    with pytest.raises(InputError, match="line 2: <irrel_N> is opened and never closed"):
        read({"a.txt": "It rains.\nIt is <irrel_N>9. Why?"}, WORD_PROBLEM)


def test_the_published_corpora(data):
    records = read_path(data / "word-problems" / "cogcomp" / "questions.json", WORD_PROBLEM)
    labels = Counter(span.label for record in records for span in record.markup.spans)
    assert (len(records), labels["IRRELEVANT_NUMBER"], labels["QUANTITY"]) == (1492, 229, 3663 - 229)
    fold = read_path(data / "word-problems" / "mawps" / "fold0" / "dev.csv", WORD_PROBLEM)
    assert not any(validate(record.markup, record.text, WORD_PROBLEM) for record in records + fold)
    for format, before in (("cogcomp", records), ("mawps", fold)):
        after = round_trip(before, format, WORD_PROBLEM)
        assert [(one.id, one.text.content, value(one)) for one in after] == [
            (one.id, one.text.content, value(one)) for one in before
        ]
    assert [content_of(one.markup) for one in round_trip(records, "cogcomp", WORD_PROBLEM)] == [
        content_of(one.markup) for one in records
    ]
