"""Expressions in the parts of the product that every scheme shares."""

import json
import zipfile

import pytest
from django.urls import reverse
from msgspec.structs import replace

from annotator.actions.annotating import InvalidMarkup
from annotator.actions.assignments import assign_next
from annotator.actions.demo import create_demo
from annotator.actions.projects import create_project
from annotator.actions.releases import make_release
from annotator.corpus.errors import InputError
from annotator.corpus.markup import Answer
from annotator.corpus.release.contents import ReleaseOptions
from annotator.jobs.runner import Work
from annotator.models import Annotation, Round
from annotator.queries import search
from annotator.queries.rounds import first_attempt_scores
from tests.helpers import load, plan, submit, written
from tests.word_problems import WORD_PROBLEM, problem

APPLES = problem(
    "A boy has 3 dogs at home. He has 12 apples and eats 5 of them. How many apples are left?", "NUM1 - NUM2"
)
FILE = {"a.jsonl": written([APPLES], "jsonl", WORD_PROBLEM)[0]}


@pytest.fixture
def sums(lead):
    return create_project("Sums", WORD_PROBLEM, lead)


def test_an_expression_never_moves_to_a_text_with_other_numbers(sums):
    load(sums, FILE, gold=True)
    other = problem(APPLES.text.content.replace("3 dogs", "three dogs"), "NUM0 - NUM1")
    with pytest.raises(InputError, match="has other numbers"):
        load(sums, {"b.jsonl": written([other], "jsonl", WORD_PROBLEM)[0]}, annotator="someone")


def test_flagged_solutions_can_be_found(sums):
    rows = [
        f"Share number0 by number1 .,{numbers},/ number0 number1,{answer}"
        for numbers, answer in (("6 2", 3), ("6 3", 9), ("6 0", 1))
    ]
    load(sums, {"a.csv": "\n".join(["Question,Numbers,Equation,Answer", *rows])})
    assert {one.content for one in search.search(sums, search.SearchFilters(flag="rule"))} == {
        "Share 6 by 3 .",
        "Share 6 by 0 .",
    }


def test_training_counts_the_expression_and_a_suggestion_must_be_accepted(sums, lead):
    load(sums, FILE, gold=True, split="train")
    plan(sums, round=Round(project=sums, name="Training", kind=Round.Kind.TRAINING, size=1), people=[lead])
    annotation = assign_next(sums, lead)
    with pytest.raises(InvalidMarkup, match="An answer has the origin “model”"):
        submit(annotation, replace(APPLES.markup, answers={"solution": Answer("NUM1", "model")}))
    submit(annotation, replace(APPLES.markup, answers={"solution": Answer("NUM1 + NUM2")}))
    [tally] = first_attempt_scores(Annotation.objects.all()).values()
    assert (tally.matched, tally.expected) == (5, 6)


def test_a_release_has_the_solutions_without_their_notes(sums, lead):
    noted = json.loads(FILE["a.jsonl"])
    noted["markup"]["answers"]["solution"]["note"] = "private"
    load(sums, {"a.jsonl": json.dumps(noted)}, annotator="someone")
    with zipfile.ZipFile(make_release(sums, ReleaseOptions("v1"), lead, Work()).archive.path) as zipped:
        content = "".join(zipped.read(name).decode() for name in zipped.namelist())
    assert all(words in content for words in ("NUM1 - NUM2", "solution answers", "Which expression solves it?"))
    assert "private" not in content


def test_the_demo_s_pages_show_expressions(client, lead):
    project = create_demo(lead, "word-problem")
    assert "model-labelled" in project.name
    client.force_login(lead)
    kitten = project.contexts.get(content__startswith="A kitten")
    page = client.get(reverse("context", args=[kitten.pk])).content.decode()
    assert "18 - (2 + 5) = 11" in page and "18 - 5 = 13" in page
