"""The scheme's errors and hints, on which browser and server must agree."""

import json
import random
from pathlib import Path

import pytest
from msgspec.structs import replace

from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Field
from annotator.corpus.scheme_file import read_scheme, write_scheme
from annotator.corpus.text import Text
from annotator.corpus.validation import RULE_CODES, validate
from tests.checks import in_the_browser, on_the_server
from tests.helpers import OPEN_SCHEME, SCHEME, markup, read_path

TESTS = Path(__file__).parents[1]
CASES = json.loads((TESTS / "cases" / "checks.json").read_bytes())
SENTENCES = ["🧪 The parser often fails on tweets .", "It is very slow , too .", "Here we propose a new tagger ."]
TEXT = Text.from_words(sentence.split() for sentence in SENTENCES)


def markup_of(case):
    def edges(phrase):
        at = TEXT.content.index(phrase)
        return at, at + len(phrase)

    spans = [span.split(" ", 1) for span in case["spans"]]
    spans = [(label, *(edge for part in words.split("|") for edge in edges(part))) for label, words in spans]
    return markup(*spans, links=[(type, int(a), int(b)) for type, a, b in map(str.split, case.get("links", []))])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shared_case(case):
    scheme, marks = OPEN_SCHEME if "scheme" in case else SCHEME, markup_of(case)
    found = on_the_server(marks, TEXT, scheme)
    assert [problem.code for problem in found] == case["expect"]
    assert [TEXT.quote([problem.fix]) for problem in found if problem.fix] == case.get("fixed", [])
    assert in_the_browser([(marks, TEXT)], scheme) == [found]


def test_the_cases_plant_a_breach_of_every_rule():
    planted = {code for case in CASES for code in case["expect"]}
    of_fields = {"unanswered", "unusable", "contradiction"}
    assert planted == {*RULE_CODES, *(hint.name for hint in SCHEME.hints)} - of_fields


@pytest.mark.parametrize("type", ["text", "of a package that is not installed"])
def test_a_required_field_must_be_answered(type):
    scheme = replace(SCHEME, fields=(Field("topic", type=type, required=True),))
    found = validate(markup(), TEXT, scheme)
    assert [problem.code for problem in found] == ["unanswered"]
    assert in_the_browser([(markup(), TEXT)], scheme) == [found]


@pytest.mark.parametrize("scheme", [SCHEME, OPEN_SCHEME], ids=lambda scheme: scheme.name)
def test_browser_and_server_agree_on_random_markup(scheme):
    chance = random.Random(1)

    def random_markup():
        starts = chance.choices(range(len(TEXT.tokens) - 3), k=chance.randint(1, 6))
        spans = [
            (chance.choice(list(scheme.label)), TEXT.tokens[at][0], TEXT.tokens[at + chance.randrange(4)][1])
            for at in starts
        ]
        links = [(chance.choice(list(scheme.link)), *chance.choices(range(len(spans)), k=2)) for _ in range(4)]
        return markup(*spans, links=links)

    markups = [random_markup() for _ in range(500)]
    found = in_the_browser([(marks, TEXT) for marks in markups], scheme)
    assert found == [on_the_server(marks, TEXT, scheme) for marks in markups]


def test_published_gold_raises_no_error_and_few_hints(data):
    files = ["train/training_docs.txt", "dev/dev_docs.txt"]
    records = [record for file in files for record in read_path(data / "problem-solving" / file)]
    found = [on_the_server(record.markup, record.text, SCHEME) for record in records]
    assert {problem.severity for problems in found for problem in problems} == {"hint"}
    hinted = sum(len({problem.spans for problem in problems}) for problems in found)
    assert hinted < 0.02 * sum(len(record.markup.spans) for record in records)
    assert in_the_browser([(record.markup, record.text) for record in records], SCHEME) == found


@pytest.mark.parametrize("scheme", [SCHEME, OPEN_SCHEME], ids=lambda scheme: scheme.name)
def test_a_scheme_survives_its_file(scheme):
    assert read_scheme(write_scheme(scheme)) == scheme


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('name = "x"\nlabels = [', "not a valid scheme"),
        ('name = "x"\nlabels = [{name = "A", color = "red"}]', "unknown field `color`"),
        ('name = "x"\nlabels = [{name = "A", colour = "red;x"}]', "colour"),
        ('name = "x"\nlabels = [{name = "A"}, {name = "A"}]', "two labels are named A"),
        ('name = "x"\nlabels = [{name = "A", key = "j"}]', "the key of A must be one of"),
        ('name = "x"\nlabels = [{name = "A"}]\nlinks = [{name = "r", sources = ["A"], targets = ["B"]}]', "names B"),
        (
            'name = "x"\nlabels = [{name = "A"}]\nfields = [{name = "f", type = "date"}]',
            "“date”.*text, choice and expr",
        ),
        ("a = " + "[" * 5000, "not a valid scheme"),
    ],
)
def test_a_bad_scheme_is_refused_with_its_cause(toml, cause):
    with pytest.raises(InputError, match=cause):
        read_scheme(toml)
