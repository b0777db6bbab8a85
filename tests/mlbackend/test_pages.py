"""What a lead does with models, through the pages, the API and the commands."""

import json
import random
import zipfile
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from msgspec.structs import replace

from annotator.actions import adjudication
from annotator.actions.assignments import assign_next
from annotator.actions.projects import create_project
from annotator.models import Context, Job, Project, Role, Suggestion
from mlbackend.actions import current_model
from mlbackend.models import TrainedModel, Trial
from tests.helpers import OPEN_SCHEME, PARSER, SCHEME, corpus, inline, load, pool, run_jobs, submit
from tests.mlbackend.projects import gold, settle, varied_bodies

pytestmark = pytest.mark.usefixtures("no_encoder")


def figures(site):
    for _ in range(2):
        site.get(site.url("model"))
        run_jobs()
    answer = site.get(site.url("api-model-report")).json()
    assert answer["job"] is None
    return answer["figures"]


def test_models_are_compared_on_the_same_test_contexts_beside_the_people(site, project):
    load(project, corpus(*varied_bodies(30)), gold=True)
    tests = corpus(*varied_bodies(12, seed=1), first=100)
    load(project, tests, annotator="one", split="test")
    load(project, tests, annotator="other")
    call_command("train", "Study", learner="crf")
    load(
        project,
        corpus(*(body.replace("//on tweets//CL", "on tweets") for body in varied_bodies(90, 2)), first=200),
        gold=True,
    )
    call_command("train", "Study", learner="crf")
    found = figures(site)
    later, first = found["runs"]
    assert (found["basis"], found["contexts"], found["human"]) == ("test", 12, 1)
    assert first["f1"] == 1 and later["interval"][0] <= later["f1"] < 0.9 and first["p"] < 0.01
    assert {row["title"]: row["f1"] for row in found["scores"]}["CONDITION"] < 0.5
    page = site.get(site.url("model")).text
    assert "Two people agree at 1.00" in page and ">better<" in page and "Roll back" in page

    trials = list(Trial.objects.order_by("pk").values_list("pk", "digest"))
    site.post(site.url("use-model"), {"model": 1})
    assert figures(site)["runs"][0]["lead"] < 0
    assert list(Trial.objects.order_by("pk").values_list("pk", "digest")) == trials


def test_the_page_shows_what_suggestions_do(site, project, first):
    assert (
        site.patch(site.url("api-learning"), {"blind_percent": 50}, "application/json").json()["strategy"] == "diverse"
    )
    project.refresh_from_db()
    load(project, gold(15), gold=True)
    pool(project, 30)
    settle()
    random.seed(0)
    # With a suggestion this person takes it all. Without, they see no condition.
    unaided = inline(PARSER.replace("//on tweets//CL", "on tweets")).markup
    for _ in range(30):
        annotation = assign_next(project, first)
        submit(annotation, inline(PARSER).markup if annotation.suggestion else unaided)
    found = figures(site)
    assert (found["acceptance"]["all"]["accepted"], found["acceptance"]["edit_share"]) == (1, 0)
    rows = {row["title"]: (row["assisted"], row["blind"], row["clear"]) for row in found["effects"]["rows"]}
    assert rows["CONDITION, share of spans"] == (0.25, 0, True)
    assert rows["Closeness to the model, as span F1"] == (1, pytest.approx(6 / 7), True)
    assert "Closeness to the model" in site.get(site.url("model")).text


def test_an_exported_model_starts_another_project_and_is_not_ousted_by_a_novice(site, project, lead, first, tmp_path):
    load(create_project("Old", SCHEME), gold(15), gold=True)
    call_command("train", "Old", learner="crf")
    call_command("export-model", "Old", out=tmp_path / "model.zip")
    pool(project, 12)
    with (tmp_path / "model.zip").open("rb") as file:
        site.post(site.url("model-methods"), {"upload": "import", "upload-file": file})
    settle()
    assert len(assign_next(project, first).suggestion.spans) == 4
    for _ in range(5):
        submit(assign_next(project, first), inline(PARSER).markup)
    settle()
    assert list(project.models.order_by("number").values_list("imported_from", "current")) == [
        ("Old", True),
        ("", False),
    ]

    job = site.post(site.url("api-export-model", 1)).json()
    run_jobs()
    again = b"".join(site.get(reverse("api-job-file", args=[job["id"]])).streaming_content)
    assert again == (tmp_path / "model.zip").read_bytes()


def test_a_model_that_is_uploaded_under_files_goes_on_to_its_import(site, project, tmp_path):
    load(create_project("Old", SCHEME), gold(15), gold=True)
    call_command("train", "Old", learner="hmm")
    call_command("export-model", "Old", out=(archive := tmp_path / "model.zip"))
    with pytest.raises(CommandError, match="rubricator import-model"):
        call_command("import", project.name, archive)
    with archive.open("rb") as file:
        site.post(site.url("files"), {"uploads": file})
    settle()
    assert project.models.get().imported_from == "Old"
    assert f'href="{site.url("model")}">Follow it' in site.get(site.url("files")).text


def test_a_model_makes_its_project_and_serves_a_reordered_scheme_but_no_other(project, tmp_path):
    load(project, gold(15), gold=True)
    call_command("train", "Study", learner="hmm")
    call_command("export-model", "Study", out=(archive := tmp_path / "model.zip"))
    call_command("import-model", "New", archive)
    assert Project.objects.get(name="New").scheme == SCHEME
    pool(reordered := create_project("Reordered", replace(SCHEME, labels=SCHEME.labels[::-1])), 1)
    call_command("import-model", "Reordered", archive)
    settle()
    suggested = Suggestion.objects.filter(context__project=reordered).first()
    assert [span.label for span in suggested.markup.spans][:3] == ["ROOT", "SIGNAL", "CONDITION"]

    create_project("Other", OPEN_SCHEME)
    with zipfile.ZipFile(archive) as whole, zipfile.ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, b"{}" if name.endswith("hmm.json") else whole.read(name))
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as texts:
        texts.writestr("a.txt", "It fails.")
    for name, file, cause in (
        ("Other", archive, "only one of them has"),
        ("None", tmp_path / "damaged.zip", "weights are damaged"),
        ("None", tmp_path / "texts.zip", "not a model"),
    ):
        with pytest.raises(CommandError, match=cause):
            call_command("import-model", name, file)
    assert not Project.objects.filter(name="None").exists() and TrainedModel.objects.count() == 3


def test_planted_mistakes_head_the_queue_and_leave_it_once_looked_at(site, project, enrol, lead):
    bodies = list(varied_bodies(60))
    bodies[3] = bodies[3].replace("//on tweets//CL", "on tweets")
    bodies[17] = bodies[17].replace("//The ", "The //")
    bodies[40] = bodies[40].replace("//CL", "//HL")
    load(project, corpus(*bodies), gold=True)
    ranked = json.loads(call_command("mistakes", "Study", learner="crf", linker="logistic", json=True))
    assert len(ranked) == 60
    assert {row["id"] for row in ranked[:3]} == {"paper4 S-1", "paper18 S-1", "paper41 S-1"}

    site.force_login(enrol("adjudicator", Role.ADJUDICATOR))
    assert "CONDITION “on tweets” may be missing." in site.get(site.url("mistakes")).text
    missing, boundary = (Context.objects.get(key=f"paper{number} S-1") for number in (4, 18))
    assert "may be missing" in site.get(reverse("context", args=[missing.pk])).text
    adjudication.settle(missing, [], lead, inline(list(varied_bodies(4))[3]).markup)
    site.post(site.url("mistakes"), {"right": boundary.pk})
    assert site.get(site.url("api-mistakes")).json()["results"][0]["id"] == "paper41 S-1"
    call_command("mistakes", "Study", learner="crf", linker="logistic")
    assert "paper18 S-1" not in site.get(site.url("mistakes")).text


def test_a_doubt_that_was_settled_or_dismissed_stays_out_until_that_is_undone(site, project, lead):
    bodies = list(varied_bodies(24))
    bodies[3], bodies[17] = bodies[3].replace("//on tweets//CL", "on tweets"), bodies[17].replace("//The ", "The //")
    load(project, corpus(*bodies), gold=True)
    settled, kept = (Context.objects.get(key=f"paper{number} S-1") for number in (4, 18))

    def look_again():
        call_command("mistakes", "Study", learner="hmm", linker="most-frequent")

    def queue(**filters):
        return {row["number"] for row in site.get(site.url("api-mistakes"), filters).json()["results"]}

    look_again()
    assert {settled.pk, kept.pk} <= queue()
    from_queue = f"{reverse('context', args=[settled.pk])}?queue=mistakes"
    assert from_queue in site.get(site.url("mistakes")).text
    adjudication.settle(settled, [], lead, settled.gold.markup)
    assert "Back to probable mistakes" in site.get(from_queue).text
    assert site.post(site.url("mistakes"), {"right": kept.pk, "digest": "of other marks"}).status_code == 400
    site.post(site.url("mistakes"), {"right": kept.pk, "digest": kept.doubt.digest})
    for _ in range(2):
        look_again()
        assert queue(dismissed=True) == {settled.pk, kept.pk} and not {settled.pk, kept.pk} & queue()
    site.post(site.url("api-dismiss-mistake"), {"number": kept.pk, "dismissed": False}, "application/json")
    assert kept.pk in queue()


def test_too_few_contexts_to_look_for_mistakes(site, project):
    load(project, gold(5), gold=True)
    site.post(site.url("api-mistakes"))
    run_jobs()
    assert "takes 20 different marked contexts" in Job.objects.get().message


def test_the_settings_page_saves_and_refuses(site, project):
    given = {"loop": "save", "loop-learner": "hmm", "loop-strategy": "cost-aware", "loop-blind_percent": 20}
    assert site.post(site.url("model-methods"), given | {"loop-blind_percent": 90}).status_code == 200
    assert site.post(site.url("model-methods"), given).status_code == 302
    assert site.get(site.url("api-learning")).json() == {
        "automatic": False, "learner": "hmm", "linker": "", "encoder": "", "strategy": "cost-aware",
        "generator": "", "blind_percent": 20, "pinned": False,
    }  # fmt: skip


def test_one_command_prints_the_tables_and_another_plots_a_simulation(project, tmp_path):
    random.seed(0)  # It decides which contexts are held out.
    load(project, corpus(*varied_bodies(40)), gold=True)
    load(project, corpus(*varied_bodies(12, seed=1), first=100), gold=True, split="dev")
    methods = {"learners": ["crf", "hmm"], "linkers": ["most-frequent", "nb-bow", "mlp-bow"], "seeds": 2}
    printed = call_command("compare", "Study", keep=tmp_path, **methods)
    assert all(f"Table {number}" in printed for number in ("3a", "3b", "4a", "4b", "5"))
    found = json.loads(call_command("compare", "Study", keep=tmp_path, json=True, **methods))
    assert [len(method["runs"]) for method in found["linking"]["f1"].values()] == [1, 1, 2]
    assert len(list(tmp_path.iterdir())) == 6 and not TrainedModel.objects.exists()
    (right, wrong), (missed, linked) = found["confusion"]["nb-bow"]
    assert (right + linked, wrong + missed) == (12, 0)

    current_model.change_learning(project, blind_percent=0)
    said = call_command("simulate", "Study", learner="crf", contexts=12, batch=6, seeds=2, out=tmp_path / "plot.svg")
    assert "At random, 12 contexts take" in said
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}path")) == 4
