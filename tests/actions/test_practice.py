"""People who practise on gold are judged only where it follows the rubric."""

import pytest
from django.urls import reverse
from msgspec.structs import replace

from annotator.actions.assignments import assign_next
from annotator.actions.schemes import add_version
from annotator.corpus.markup import Answer
from annotator.corpus.outdated_marks import without_outdated
from annotator.corpus.practice import comparable
from annotator.corpus.scheme import Field
from annotator.models import Round
from annotator.queries.overview import people_counts
from tests.helpers import PARSER, SCHEME, corpus, fresh, inline, load, plan, pool, submit


def retiring(name):
    return replace(SCHEME, labels=tuple(replace(one, retired=one.name == name) for one in SCHEME.labels))


NO_CONDITION = inline(PARSER.replace("//on tweets//CL", "on tweets")).markup
NARROWED = tuple(replace(one, sources=("ROOT",)) if one.name == "solved-by" else one for one in SCHEME.links)
CHANGES = {
    "retired label": (retiring("CONDITION"), NO_CONDITION),
    "merged label": (retiring("CONDITION"), inline(PARSER.replace("//CL", "//HL")).markup),
    "narrowed link": (replace(SCHEME, links=NARROWED), inline(PARSER.replace("S*", "S")).markup),
    "required field": (
        replace(SCHEME, fields=(Field("topic", required=True),)),
        replace(inline(PARSER).markup, answers={"topic": Answer("parsing")}),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_trainee_who_follows_a_changed_rubric_passes(client, project, lead, first, change):
    scheme, marks = CHANGES[change]
    load(project, corpus(PARSER), gold=True)
    plan(project, round=Round(project=project, name="Training", kind="training", size=1, pass_mark=1))
    add_version(project, scheme, lead, "")
    trained = submit(assign_next(fresh(project), first), marks)
    client.force_login(first)
    page = client.get(reverse("feedback", args=[project.slug, trained.pk])).text
    assert "The same as gold" in page and "You have passed" in page and "doesn't count" in page


def test_a_hidden_check_goes_by_the_rubric_under_which_it_was_marked(project, lead, first, second):
    load(project, corpus(PARSER, first=10), gold=True)
    pool(project, 1)
    project.rounds.update(check_percent=100)
    submit(assign_next(project, first), NO_CONDITION)
    add_version(project, retiring("CONDITION"), lead, "")
    submit(assign_next(fresh(project), second), NO_CONDITION)
    counts = people_counts(project)
    assert (counts[first.pk].checks_f1, counts[second.pk].checks_f1) == (pytest.approx(6 / 7), 1)


def test_a_statements_parts_are_left_out_with_its_anchor():
    record = inline(PARSER)
    for markup in comparable(record.markup, record.markup, record.text, retiring("SIGNAL")):
        assert ([span.label for span in markup.spans], markup.links) == (["SOLUTION"], ())


def test_only_marks_that_an_earlier_rubric_allowed_are_outdated():
    record = inline(PARSER)
    narrowed = replace(SCHEME, links=NARROWED)
    both = replace(retiring("CONDITION"), links=NARROWED)

    def left(scheme, *earlier):
        markup = without_outdated(record.markup, record.text, scheme, earlier)
        return len(markup.spans), any(link.type == "solved-by" for link in markup.links)

    assert left(both) == (4, True)
    assert left(both, narrowed) == (3, True)
    assert left(both, SCHEME, narrowed) == (3, False)
