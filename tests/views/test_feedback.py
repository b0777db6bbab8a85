import csv
import json
import textwrap
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from annotator.actions import annotating
from annotator.actions.assignments import assign_next
from annotator.actions.demo import create_demo
from annotator.actions.projects import create_project
from annotator.actions.schemes import SchemeConflict
from annotator.essays.actions import feedback
from annotator.essays.actions.ideal import save_ideal
from annotator.essays.feedback import Part
from annotator.essays.ideal import Edit
from annotator.essays.models import ModelMarks
from annotator.extensions import job_kinds
from annotator.jobs.runner import Work
from annotator.models import Job, Mark, Suggestion
from annotator.queries.adjudication import awaiting_gold
from annotator.queries.submissions import Selection
from mlbackend.actions.loop import queue_training
from tests.explanations import CORAL, FULL, ICE, add_essays, essay, ice_project, link
from tests.helpers import content_of, fresh, load, round_trip, run_jobs

RAIN_FLOODS = Part("Rain", "Flood", "causes")


@pytest.fixture
def ice(lead, client):
    client.force_login(lead)
    return ice_project(lead)


def url(route, *more):
    return reverse(route, args=["ice", *more])


def counts(client, **query):
    answer = client.get(url("api-class-feedback"), query).json()
    part = next((one for one in answer["parts"] if one["id"] == RAIN_FLOODS.id), {})
    return answer["essays"], part.get("missing"), part.get("reversed")


def test_the_demo_is_valid_varied_and_survives_brat(lead):
    demo = create_demo(lead, CORAL.name)
    assert (demo.contexts.count(), awaiting_gold(demo).count(), demo.contexts.filter(queue=1).count()) == (42, 8, 6)
    assert not Mark.objects.filter(breaks_a_rule=True).exists()
    assert not [text for text in demo.contexts.values_list("content", flat=True) if set(text) & set("[]{}|>")]
    assert {state for _, state in feedback.sum_up(demo, Work()).roll.findings} == {"present", "reversed", "extra"}
    gold = list(Selection(demo, "gold").records())
    assert [content_of(one.markup) for one in round_trip(gold, "brat", CORAL)] == [
        content_of(one.markup) for one in gold
    ]


def test_brat_essays_with_other_names_are_mapped_or_added(lead):
    project = create_project("Brat", CORAL, lead)
    marks = "T1\tC50 14 20\tbleach\nT2\tAcid 0 4\tAcid\nR1\tCauses Arg1:T2 Arg2:T1\n"
    files = {"e.txt": "Acid makes it bleach.", "e.ann": marks}
    load(project, files, gold=True, mapping={"C50": "Coral bleaches"}, add=["Acid"])
    assert not Mark.objects.filter(breaks_a_rule=True).exists()
    found = feedback.sum_up(fresh(project), Work()).roll.findings
    assert (Part("Acid", "Coral bleaches", "causes"), "extra") in found


def test_a_class_is_counted_filtered_and_opened(client, ice):
    assert [counts(client), counts(client, group="a/"), counts(client, group="A/"), counts(client, split="test")] == [
        (3, 2, 1), (1, 1, 0), (0, 0, 0), (0, 0, 0),
    ]  # fmt: skip
    for state, keys in {"reversed": ["b/muddled"], "missing": ["a/full", "=b/none"], "present": []}.items():
        query = {"part": RAIN_FLOODS.id, "state": state}
        assert [one["id"] for one in client.get(url("api-feedback-essays"), query).json()["results"]] == keys
        assert [key for _, key, _ in client.get(url("class-feedback"), query).context["essays"]] == keys


def test_the_table_is_the_same_from_the_api_and_the_command(client, ice, tmp_path):
    said = call_command("feedback", "ice", out=tmp_path / "table.csv")
    assert "3 essays" in said and "Left out 1 essay" in said
    assert client.get(url("api-feedback-table")).getvalue() == (tmp_path / "table.csv").read_bytes()
    full, muddled, none = csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())
    assert (full["longest chain"], full["links present"], full["Rain"]) == ("Sun → Heat → Melt → Flood", "3", "missing")
    assert (muddled["Rain → Flood"], muddled["extras"]) == ("reversed", "Magic; Magic → Melt")
    assert none["essay"] == "'=b/none"
    with pytest.raises(CommandError, match="can't be written"):
        call_command("feedback", "ice", out=tmp_path)


def test_essays_from_a_table_have_their_students_names_and_classes(client, lead):
    project = create_project("Ice", ICE, lead)
    pupils = [("First pupil", "7A", 7), ("Second pupil", "7a", 71), ("=Third pupil", "7A", 7)]
    rows = "".join(f"{name},{group},school,Sun brings heat.\n" for name, group, _ in pupils)
    load(project, {"essays.csv": f"Student,class,source,text\n{rows}"})
    for context, (*_, year) in zip(project.contexts.order_by("pk"), pupils, strict=True):
        project.contexts.filter(pk=context.pk).update(metadata=context.metadata | {"year: then": year})
        ModelMarks.objects.create(context=context, model_number=1, markup=essay("[Sun](Sun) brings heat.").markup)
    client.force_login(lead)

    groups = client.get(url("api-class-feedback")).json()["groups"]
    assert groups == ["class: 7A", "class: 7a", "source: school", "year: then: 7", "year: then: 71", "essays.csv"]
    assert [counts(client, group=group)[0] for group in groups] == [2, 1, 3, 2, 1, 3]
    page = client.get(url("class-feedback"), {"group": "class: 7A"})
    assert [name for _, name, _ in page.context["essays"]] == ["First pupil", "=Third pupil"]
    [listed] = client.get(url("api-feedback-essays"), {"group": "class: 7a"}).json()["results"]
    assert (listed["student"], listed["metadata"]["class"]) == ("Second pupil", "7a")
    page = client.get(reverse("essay-feedback", args=[listed["number"]])).text
    assert "Feedback on Second pupil" in page and "class: 7a" in page
    *_, last = csv.DictReader(client.get(url("api-feedback-table")).getvalue().decode("utf-8-sig").splitlines())
    assert (last["Student"], last["class"], last["source (imported)"]) == ("'=Third pupil", "7A", "school")


def test_a_large_class_is_summed_up_by_a_job(client, ice, lead, monkeypatch):
    monkeypatch.setattr(feedback, "SUMMED_UP_AT_ONCE", 2)
    assert counts(client)[0] is None and b"Summing up" in client.get(url("class-feedback")).content
    run_jobs()
    add_essays(ice, {"c/late": FULL}, gold=True)
    assert counts(client) == (3, 2, 1)
    assert [client.get(url("api-feedback-table"), {"may_lag": lag}).status_code for lag in (False, True)] == [409, 200]
    run_jobs()
    assert counts(client) == (4, 3, 1)
    save_ideal(fresh(ice), [link("Sun", "Melt")], 1, lead)
    assert counts(client)[0] is None


def test_an_essay_is_read_by_gold_or_a_chosen_annotator(client, ice):
    add_essays(ice, {"a/full": FULL.replace(">Melt", "")}, annotator="second")
    address = reverse("api-essay-feedback", args=[ice.contexts.get(key="a/full").pk])
    by_gold, by_second = (client.get(address, {"marks": name}).json()["feedback"] for name in ("", "second"))
    assert (by_gold["marked_by"], len(by_gold["longest_chain"]), len(by_second["longest_chain"])) == ("gold", 4, 2)
    first_link = next(part for part in by_gold["parts"] if part["link"])
    assert first_link["mentions"] == [
        [{"fragments": [[0, 3]], "words": "Sun"}, {"fragments": [[11, 15]], "words": "heat"}]
    ]
    assert "Choose gold or second" in client.get(address, {"marks": "third"}).json()["detail"]


def test_a_model_marks_pasted_and_unmarked_essays(client, ice, lead, settings, tmp_path):
    def paste(text):
        return client.post(url("api-paste-essay"), {"text": text}, "application/json").json()

    unmarked = reverse("essay-feedback", args=[ice.contexts.get(key="a/new").pk])
    assert "no model yet" in paste("Sun brings heat.")["detail"] and "no model yet" in client.get(unmarked).text
    settings.ENCODER = str(tmp_path / "no-such-encoder")
    add_essays(ice, {f"c/{at}": f"{FULL} Essay {at}." for at in range(8)}, gold=True)
    queue_training(fresh(ice), lead, "crf")
    run_jobs()
    assert "20,000 characters at most" in paste("word " * 4001)["detail"] and "no words" in paste("…")["detail"]

    job = paste("Sun brings heat, so ice melts and it floods.")["id"]
    assert job_kinds()[Job.objects.get(pk=job).kind].queue == "default"
    assert client.get(url("api-pasted-essay", job)).json()["feedback"] is None
    assert "Waiting for a worker" in client.get(url("pasted-essay", job)).text
    assert "Waiting for a worker" in client.post(url("class-feedback"), follow=True).text
    marked = reverse("essay-feedback", args=[ice.contexts.get(key="a/full").pk])
    assert "Waiting for a worker" in client.post(marked, follow=True).text
    run_jobs()
    found = client.get(url("api-pasted-essay", job)).json()["feedback"]
    present = [part["concept"] for part in found["parts"] if part["concept"] and part["state"] == "present"]
    assert (found["model"], present) == (1, ["Sun", "Heat", "Melt", "Flood"])
    clean = "Sun brings heat, so ice melts and it floods. " * 2 + "That is all."
    pasted = [paste(text)["id"] for text in (clean, textwrap.fill(clean, 32))]
    run_jobs()
    one, other = (client.get(url("api-pasted-essay", id)).json()["feedback"] for id in pasted)
    assert one == other
    page = client.get(url("pasted-essay", job)).text
    assert "These marks are model 1's" in page and "still weak" in page
    assert (ice.contexts.count(), counts(client)[0], counts(client, marks="model")[0]) == (12, 12, 1)
    by_model = ["marks are model 1" in client.get(one).text for one in (unmarked, marked, f"{marked}?marks=model")]
    assert by_model == [True, False, True] and not Suggestion.objects.exists()

    save_ideal(fresh(ice), [link("Sun", "Melt")], 1, lead)
    assert "id" in paste("Sun.")
    save_ideal(fresh(ice), [Edit("add", "Wind")], 2, lead)
    assert "needs retraining" in paste("Sun.")["detail"]
    Job.objects.filter(pk=job).update(created=timezone.now() - timedelta(hours=25))
    feedback.discard_old_essays()
    assert client.get(url("pasted-essay", job)).status_code == 404


def test_a_concept_that_only_a_draft_uses_is_retired_not_lost(lead):
    project = create_project("Ice", ICE, lead)
    add_essays(project, {"new": "Sun brings heat."})
    annotation = assign_next(project, lead)
    annotating.save_draft(annotation, annotating.Save(essay("[Sun](Sun) brings heat.").markup, annotation.version))
    version = save_ideal(project, [Edit("remove", "Sun"), Edit("remove", "Magic")], 1, lead)
    assert version.definition.label["Sun"].retired and "Magic" not in version.definition.label
    assert version.note == "The ideal explanation: 1 concept removed, 1 concept retired and 1 link removed"


def test_edits_made_meanwhile_are_neither_lost_nor_overwritten(client, ice, lead):
    save_ideal(fresh(ice), [Edit("add", "Wind")], 1, lead)
    with pytest.raises(SchemeConflict):
        save_ideal(ice, [Edit("add", "Snow")], 1, lead)
    edits = [{"action": "add", "name": name} for name in ("Wind", "Snow")]
    assert client.post(url("api-ideal"), {"based_on": 1, "edits": edits}, "application/json").status_code == 409
    page = client.post(url("ideal"), {"based_on": 1, "edits": json.dumps(edits), "do": "save"})
    assert "Version 2 was saved meanwhile" in page.text and "no longer applies" in page.text
    client.post(url("ideal"), {"based_on": 2, "edits": page.context["edits"], "do": "save"})
    assert list(fresh(ice).scheme.label)[-2:] == ["Wind", "Snow"] and fresh(ice).scheme_version.number == 3


@pytest.mark.parametrize("junk", ["\0", "9" * 30, "[" * 2000, '{"action": "link"}'])
def test_no_input_is_a_server_error(client, ice, junk):
    context = ice.contexts.first().pk
    pages = [*map(url, ["class-feedback", "api-class-feedback", "api-feedback-essays", "api-feedback-table"])]
    pages += [reverse(route, args=[context]) for route in ("essay-feedback", "api-essay-feedback")]
    answers = [client.get(page, {name: junk}) for page in pages for name in ("marks", "group", "part", "page")]
    form = {"based_on": 1, "edits": "[]", "do": "add", "new": "Snow", "concept": "Magic", "name": "Magic"}
    answers += [client.post(url("ideal"), form | {name: junk}) for name in (*form, "tag", "definition", "choose")]
    answers += [
        client.post(url("ideal"), form | {"do": "", "edit": junk}),
        client.post(url("paste-essay"), {"text": junk}),
    ]
    for body in (junk, {"text": [junk]}, {"based_on": 1, "edits": [{"action": "add", "name": junk}, junk]}):
        answers += [client.post(url(route), body, "application/json") for route in ("api-ideal", "api-paste-essay")]
    assert {answer.status_code for answer in answers} <= {200, 400, 404}


def test_it_stays_out_of_a_project_with_statements(client, project, lead):
    client.force_login(lead)
    page = client.get(reverse("rubric", args=[project.slug])).text
    assert "Feedback" not in page and "ideal" not in page
    assert "no ideal explanation" in client.get(reverse("api-class-feedback", args=[project.slug])).json()["detail"]
