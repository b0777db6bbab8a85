"""What a change of the rubric promises, against what Browse and a release then show."""

import json
import zipfile

import pytest
from django.urls import reverse
from msgspec.structs import replace

from annotator.actions import adjudication
from annotator.actions.assignments import assign_next
from annotator.actions.releases import make_release
from annotator.actions.schemes import change_scheme, impact_of
from annotator.corpus.markup import Answer
from annotator.corpus.release.contents import ReleaseOptions
from annotator.corpus.scheme import Field
from annotator.jobs.queue import cancel
from annotator.jobs.runner import Work
from annotator.queries.adjudication import case_of
from annotator.queries.search import flagged
from tests.helpers import PARSER, SCHEME, corpus, fresh, inline, load, markup, plan, pool, run_jobs, submit

MARKS = inline(PARSER).markup
ASKING = replace(SCHEME, fields=(Field("topic", required=True),))
NARROWED = replace(SCHEME, links=tuple(replace(link, reach="sentence") for link in SCHEME.links))


@pytest.fixture
def browse(client, project, lead):
    client.force_login(lead)
    return lambda: client.get(reverse("browse", args=[project.slug]), {"flag": "rule"}).text


def test_a_new_required_field_flags_what_was_promised_until_there_is_valid_gold(project, lead, browse):
    for name in ("one", "other"):
        load(project, corpus(PARSER, PARSER), annotator=name)
    impact = impact_of(project, ASKING)
    assert (impact.summary, impact.flagged) == ("4 annotations", 2)
    change_scheme(project, ASKING, lead, "", accept_breaks=True)
    cancel(project.jobs.get(kind="reindex"))
    assert "still being checked" in browse()
    run_jobs()
    page = browse()
    assert "2 contexts" in page and "<strong>one and other</strong>: topic needs an answer." in page
    assert "still being checked" not in page

    context = fresh(project).contexts.first()
    adjudication.settle(context, case_of(context).revisions, lead, replace(MARKS, answers={"topic": Answer("parsing")}))
    assert flagged(project) == 1


def test_later_work_under_an_older_version_is_flagged_too(project, lead, first):
    pool(project, 1)
    plan(project, scheme=project.scheme_version)
    change_scheme(project, ASKING, lead, "")
    run_jobs()
    submit(assign_next(fresh(project), first), MARKS)
    assert flagged(project) == 1


def test_a_release_warns_of_marks_that_its_scheme_forbids_and_its_card_owns_up(client, project, lead, first, browse):
    pool(project, 2)
    submit(assign_next(project, first), markup(("SIGNAL", 11, 16), ("SOLUTION", 40, 52), links=[("solved-by", 0, 1)]))
    change_scheme(project, NARROWED, lead, "", accept_breaks=True)
    submit(assign_next(project, first))
    run_jobs()
    assert "1 context</a> breaks a rule" in client.get(reverse("releases", args=[project.slug])).text
    with zipfile.ZipFile(make_release(fresh(project), ReleaseOptions("v1"), lead, Work()).archive) as archive:
        card, breaks = (archive.read(f"study-v1/{name}").decode() for name in ("README.md", "rule-breaks.jsonl"))
    assert "is version 2, and `gold/` has 1 context under version 1 and 1 context under version 2" in card
    assert "kept in 1 context in `gold/` and 1 annotation in `annotations/`" in card
    assert [json.loads(line)["code"] for line in breaks.splitlines()] == ["link-reach"] * 2


def test_the_preview_and_browse_name_every_rule_that_is_broken(project, lead, browse):
    load(project, corpus(*[PARSER] * 6), annotator="one")
    both = replace(NARROWED, fields=ASKING.fields)
    messages = {message for _, message in impact_of(project, both).examples}
    assert len(messages) == 2
    change_scheme(project, both, lead, "", accept_breaks=True)
    run_jobs()
    page = browse()
    assert all(page.count(message) == 6 for message in messages)
    assert "1 link" not in page
