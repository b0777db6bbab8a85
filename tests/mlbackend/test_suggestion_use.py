"""What people did with suggestions, as the Model page counts it and an export lists it."""

import json

import pytest
from django.core.management import call_command
from msgspec.structs import replace

from annotator.actions import annotating
from annotator.actions.assignments import assign_next
from annotator.corpus.markup import Markup, as_accepted
from annotator.jobs.runner import Work
from annotator.models import Annotation, Suggestion
from mlbackend.actions.model_report import build_report
from tests.helpers import load, pool, submit
from tests.mlbackend.projects import gold, settle

pytestmark = pytest.mark.usefixtures("no_encoder")


@pytest.fixture
def opened(project, first):
    load(project, gold(15), gold=True)
    pool(project, 2)
    settle()
    return assign_next(project, first)


def test_work_is_counted_against_the_suggestion_that_it_started_from(project, first, opened):
    taken = as_accepted(opened.suggestion)
    annotating.save_draft(opened, annotating.Save(taken, opened.version))
    solution = tuple(span for span in opened.suggestion.spans if span.label == "SOLUTION")
    Suggestion.objects.update(model_number=2, markup=Markup(spans=solution))
    reloaded = assign_next(project, first)
    assert (reloaded.model_number, reloaded.suggestion) == (1, opened.suggestion)
    submit(reloaded, taken)

    # Work whose suggestion was replaced all the same, as from a second tab, is left out.
    submit(assign_next(project, first), taken)
    assert Annotation.objects.filter(model_number=2).count() == 1
    use = build_report(project, Work()).figures["acceptance"]
    assert (use["annotations"], use["all"]["accepted"], use["all"]["added"]) == (1, 1, 0)


def test_an_export_lists_the_fates_that_the_page_counts(project, opened, tmp_path, capsys):
    offered = {span.label: span for span in opened.suggestion.spans}
    taken = as_accepted(opened.suggestion)

    def shortened(span, origin):
        return replace(span, fragments=((opened.context.content.index(" ", span.start) + 1, span.end),), origin=origin)

    changes = {"ROOT": "corrected", "SOLUTION": "drawn"}
    spans = tuple(shortened(span, changes[span.label]) if span.label in changes else span for span in taken.spans)
    submit(opened, replace(taken, spans=spans))

    rows = {row["title"]: row for row in build_report(project, Work()).figures["acceptance"]["rows"]}
    assert (rows["ROOT"]["corrected"], rows["ROOT"]["added"]) == (1, 0)
    assert (rows["SOLUTION"]["rejected"], rows["SOLUTION"]["added"]) == (1, 1)
    for options in ({}, {"by_annotator": True}):
        call_command("export", "Study", format="jsonl", out=(out := tmp_path / "out.jsonl"), **options)
        (shown,) = [line["suggestion"] for line in map(json.loads, out.open()) if "suggestion" in line]
        assert (shown["model"], len(shown["markup"]["spans"])) == (1, 4)
        assert {label: shown["fates"]["spans"][span.id] for label, span in offered.items()} == {
            "ROOT": "corrected", "SIGNAL": "accepted", "CONDITION": "accepted", "SOLUTION": "rejected"
        }  # fmt: skip
    for command in (("import", "Copy", out), ("export", "Study", "--format=bio", f"--out={tmp_path}/out.bio")):
        capsys.readouterr()
        call_command(*command)
        assert "the suggestions that people were shown (1)" in "".join(capsys.readouterr())
