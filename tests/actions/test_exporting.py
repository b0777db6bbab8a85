import itertools
import json

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotator.actions import annotating
from annotator.actions.agreement import compute_report
from annotator.actions.assignments import assign_next
from annotator.actions.exporting import export
from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.queries.agreement import scope_named
from annotator.queries.submissions import Selection, best_markup
from tests.helpers import PARSER, PLAIN, corpus, inline, load, plan, pool, read_path, run_jobs, submit


def exported(project, out, **options):
    report = export(Selection(project, **options), "jsonl", out / "out.jsonl", Work())
    return [json.loads(line) for line in (out / "out.jsonl").read_text().splitlines()], " ".join(report.lines)


def test_gold_or_the_only_annotation_goes_out_and_the_rest_is_counted(project, tmp_path):
    pool(project, 4)
    load(project, corpus(f"{PARSER} 1", f"{PARSER} 2", f"{PARSER} 3"), annotator="A")
    load(project, corpus(f"{PLAIN} 2", f"{PLAIN} 3", first=2), annotator="B")
    load(project, corpus(f"{PARSER} 3", first=3), gold=True, split="dev")
    lines, report = exported(project, tmp_path)
    assert [line["id"] for line in lines] == ["paper1 S-1", "paper3 S-1"]
    assert (
        "1 context with several annotations and no gold" in report and "1 context that nobody has submitted" in report
    )
    assert [line["markup"]["spans"] for line in exported(project, tmp_path, origin="b")[0]] == [[], []]
    assert len(exported(project, tmp_path, origin="gold")[0]) == len(exported(project, tmp_path, split="dev")[0]) == 1


def test_an_export_that_fails_leaves_the_old_file(project, tmp_path):
    pool(project, 1)
    (tmp_path / "out.jsonl").write_text("earlier")
    for options, cause in (
        ({}, "nothing to export"),
        ({"origin": "nobody"}, "is nobody in this project"),
        ({"origin": "model"}, "no model yet"),
    ):
        with pytest.raises(InputError, match=cause):
            exported(project, tmp_path, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_of_empty_skipped_and_untouched_only_the_empty_one_counts(project, first, second, tmp_path):
    pool(project, 3)
    plan(project, core_percent=100)
    for person in (first, second):
        empty = submit(assign_next(project, person))
        skipped = assign_next(project, person)
        annotating.save_draft(skipped, annotating.Save(inline(PARSER).markup, 0))
        annotating.skip(skipped, "garbled")
    assert [context.pk for context, _ in best_markup(project, project.contexts.all())] == [empty.context_id]
    assert [line["id"] for line in exported(project, tmp_path, origin=first.username)[0]] == [empty.context.key]
    figures = compute_report(scope_named(project, "blind"), Work()).figures
    assert (figures["contexts"], figures["left_out"]) == (1, ["2 annotations skipped"])


def test_a_model_learns_from_the_most_central_annotation(project):
    for name, body in (("A", PLAIN), ("B", PARSER), ("C", PARSER.replace("S*", "S"))):
        load(project, corpus(body), annotator=name)
    ((_, chosen),) = best_markup(project, project.contexts.all())
    assert len(chosen.spans) == 4


def test_unmarked_texts_go_out_when_asked_and_come_back_unmarked(client, project, lead, tmp_path):
    load(project, corpus(f"{PARSER} 1", f"{PLAIN} 2"), gold=True)
    pool(project, 2, first=3)
    for format, by_annotator in itertools.product(("brat", "jsonl", "label-studio"), (False, True)):
        out = tmp_path / f"{format}-{by_annotator}"
        report = export(Selection(project, include_unmarked=True), format, out, Work(), by_annotator=by_annotator)
        assert report.written == 4 and "Wrote the text alone of 2 contexts that nobody has submitted." in report.lines
        assert [one.markup and one.markup.is_empty for one in read_path(out)] == [False, True, None, None]
    said = call_command("export", project.slug, "--format", "bio", "--out", tmp_path / "a.bio", "--include-unmarked")
    assert "Exported 4" in said and "unmarked texts and those with nothing to mark (2)" in said

    client.force_login(lead)
    client.post(reverse("export", args=[project.slug]), {"export-format": "brat", "export-include_unmarked": "on"})
    client.post(
        reverse("api-exports", args=[project.slug]), {"format": "hf", "include_unmarked": True}, "application/json"
    )
    run_jobs()
    assert [job.result["contexts"] for job in project.jobs.filter(kind="export")] == [4, 4]


def test_label_studio_is_told_which_marks_are_gold(project, tmp_path):
    load(project, corpus(f"{PARSER} 1"), gold=True)
    load(project, corpus(f"{PARSER} 2", first=2), annotator="A")
    export(Selection(project), "label-studio", tmp_path / "a.json", Work())
    assert [task["annotations"][0]["ground_truth"] for task in json.loads((tmp_path / "a.json").read_text())] == [
        True,
        False,
    ]
