"""The dashboard, the API and the paper's paragraph, whoever has marked what."""

import html
import json

import pytest
from django.urls import reverse
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.actions.agreement import compute_report
from annotator.actions.releases import make_release
from annotator.actions.schemes import add_example, add_version
from annotator.corpus.agreement import summary
from annotator.corpus.markup import Answer, Markup
from annotator.corpus.release.contents import ReleaseOptions
from annotator.corpus.scheme import Field
from annotator.jobs.runner import Work
from annotator.management.commands.agreement import _lines
from annotator.queries.agreement import BLIND, scope_named
from tests.helpers import PARSER, PLAIN, SCHEME, corpus, fresh, load, plan, pool, work_through
from tests.study import undone

MARKINGS = (
    PLAIN,
    PARSER,
    PARSER.replace("S*", "S"),
    PARSER.replace("//fails//S* //on tweets", "//fails on//S //tweets"),
)
# For each context, what each of its annotators marked.
STUDIES = st.lists(st.dictionaries(st.sampled_from("abcd"), st.sampled_from(MARKINGS), max_size=3), max_size=4)


@pytest.fixture
def as_lead(client, lead):
    client.force_login(lead)
    return client


def mark(project, contexts):
    for name in sorted({name for context in contexts for name in context}):
        theirs = [f"paper{at} S-1\n{context[name]}\n\n" for at, context in enumerate(contexts) if name in context]
        load(project, {"corpus.txt": "".join(theirs)}, annotator=name, format="inline")
    return compute_report(scope_named(fresh(project), BLIND), Work()).figures


@settings(max_examples=12)
@given(contexts=STUDIES)
@example(contexts=[])
@example(contexts=[{"a": PARSER}])
@example(contexts=[{"a": PLAIN, "b": PLAIN}])
@example(contexts=[{"a": PARSER, "b": PLAIN}, {"a": PARSER, "c": PARSER}])
@example(contexts=[{"a": PARSER, "b": PARSER}, {"c": PLAIN, "d": PLAIN}])
def test_agreement_is_shown_for_any_pattern_of_who_marked_what(as_lead, project, contexts):
    with undone():
        figures = mark(project, contexts)
        page = as_lead.get(reverse("agreement", args=[project.slug]))
        answer = as_lead.get(reverse("api-agreement", args=[project.slug]))
    shared = [context for context in contexts if len(context) > 1]
    pairs = {(a, b) for context in shared for a in context for b in context if a < b}
    assert (page.status_code, answer.status_code) == (200, 200)
    assert answer.json()["figures"]["contexts"] == len(shared)
    assert {(pair["a"], pair["b"]) for pair in figures["layers"]["problem"]["cohen"]} == pairs
    for written in (summary.as_markdown(figures), summary.as_latex(figures), "\n".join(_lines(figures))):
        assert "None" not in written and "nan" not in written.split()
    assert ("was not measured" in summary.paragraph(figures)) == (not shared)
    json.dumps(figures, allow_nan=False)


def test_the_figures_say_that_the_rubric_changed_under_them(as_lead, project, lead):
    assert "rubric" not in summary.paragraph(mark(project, [{"a": PARSER, "b": PARSER}]))
    add_example(project, "ROOT", "[It](ROOT) leaks.", lead)
    assert "rubric" not in summary.paragraph(mark(project, []))
    narrowed = [replace(one, reach="sentence") if one.name == "solved-by" else one for one in SCHEME.links]
    add_version(project, replace(SCHEME, links=tuple(narrowed)), lead, "")
    mark(project, [])
    page = html.unescape(as_lead.get(reverse("agreement", args=[project.slug])).text)
    load(project, corpus(PLAIN, first=9), gold=True, format="inline")
    released = make_release(fresh(project), ReleaseOptions("v1"), lead, Work()).summary["paragraph"]
    for shown in (page, released):
        assert "2 of the 2 annotations were made before the rubric changed its rules for the link solved-by" in shown
        assert "The link layer counts 2 links that the present rubric doesn't allow." in shown


def test_a_field_added_midway_is_compared_only_among_those_who_were_asked(project, lead, first, second, enrol):
    pool(project, 2)
    plan(project, core_percent=100)
    work_through(project, enrol("early"))
    add_version(
        project,
        replace(SCHEME, fields=(Field("topic", type="choice", choices=("parsing", "tagging")),), layers=()),
        lead,
        "",
    )
    work_through(fresh(project), first, second, marks=Markup(answers={"topic": Answer("parsing")}))
    figures = mark(project, [])
    layer = figures["layers"]["answers"]
    assert (layer["items"], layer["annotators"], layer["observed"]) == (2, 2, 1)
    assert not any(kind["count"] for kind in figures["disagreements"]["kinds"])
    load(project, corpus(PLAIN, first=9), gold=True, format="inline")
    released = make_release(fresh(project), ReleaseOptions("v1"), lead, Work()).summary["paragraph"]
    for shown in (summary.paragraph(figures), released):
        assert "The answers layer leaves out 2 missing answers" in shown
