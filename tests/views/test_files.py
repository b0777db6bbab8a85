"""An import that needs an answer, on the Files page, through the API and on the command line."""

import shutil
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils.html import escape

from annotator.actions.file_jobs import exported_file
from annotator.models import Job, Project, User
from tests.helpers import PARSER, corpus, fresh, json_lines, load, run_jobs, write_files
from tests.installation import Installation
from tests.papers import PDF, TEXT, TITLE

TAG = '<b hx-get="/x">'
DOCCANO = json_lines({"text": "It leaks a lot.", "label": [[0, 2, "Thing"], [3, 8, "Fault"], [9, 14, TAG]]})
TABLE = "key,question\nk1,Why so slow?\n"


@pytest.fixture
def client(client, lead):
    client.force_login(lead)
    return client


def finished():
    run_jobs()
    return Job.objects.filter(kind__in=["import", "export"]).latest("pk")


def upload(client, project, name, content, **fields):
    file = SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())
    client.post(reverse("files", args=[project.slug]), {"uploads": file, **fields})
    return finished()


def labels(project):
    return [span.label for span in project.contexts.get().gold.markup.spans]


def test_the_lead_decides_on_each_unknown_name_without_uploading_again(client, project):
    step = reverse("answer-import", args=[upload(client, project, "a.jsonl", DOCCANO).pk])
    assert step in client.get(reverse("files", args=[project.slug])).text
    page = client.get(step).text
    assert "Drop it, and lose 1 mark" in page and "&lt;b hx-get" in page and TAG not in page
    assert "Choose what becomes of 2 more names" in client.post(step, {"name-0": "map:ROOT"}).text
    client.post(step, {"name-0": "map:ROOT", "name-1": "add", "name-2": "drop"})
    assert (finished().state, labels(project), "Fault" in fresh(project).scheme.label) == (
        "done",
        ["ROOT", "Fault"],
        True,
    )
    assert step not in client.get(reverse("files", args=[project.slug])).text
    client.post(step, {"unknown": "add"})
    assert Job.objects.filter(kind="import").count() == 2


def test_the_lead_picks_the_column(client, project):
    step = reverse("answer-import", args=[upload(client, project, "a.csv", TABLE).pk])
    client.post(step, {"column": "question"})
    assert (finished().state, project.contexts.get().metadata) == ("done", {"key": "k1"})


def test_an_upload_that_is_gone_is_asked_for_again(client, project):
    job = upload(client, project, "a.csv", TABLE)
    shutil.rmtree(Path(default_storage.path(job.arguments["folder"])))
    assert "Upload the files again" in client.post(reverse("answer-import", args=[job.pk]), {"column": "key"}).text


def test_everyones_marks_download_as_a_zip(client, project):
    for name in "AB":
        load(project, corpus(PARSER), annotator=name)
    client.post(reverse("export", args=[project.slug]), {"export-format": "doccano", "export-origin": " everyone"})
    with zipfile.ZipFile(exported_file(finished())) as archive:
        assert archive.namelist() == ["A.jsonl", "B.jsonl"]


def test_the_api_gives_the_question_and_takes_answers_one_after_another(client, project):
    def retry(job, options):
        return client.post(reverse("api-job-retry", args=[job.pk]), options, "application/json").status_code

    files = [SimpleUploadedFile("a.jsonl", DOCCANO.encode())]
    client.post(reverse("api-imports", args=[project.slug]), {"files": files, "map": ["Thing=ROOT"], "split": "dev"})
    question = client.get(reverse("api-job", args=[finished().pk])).json()["result"]["question"]
    assert question["names"][0] == {"kind": "label", "name": "Fault", "count": 1}
    assert retry(finished(), {"map": ["Fault"]}) == 400
    assert retry(finished(), {"map": ["Fault=SIGNAL"]}) == retry(finished(), {"drop": [TAG]}) == 202
    assert retry(finished(), {}) == 400
    assert (labels(project), project.contexts.get().split) == (["ROOT", "SIGNAL"], "dev")


def test_the_command_says_which_flag_answers(project, tmp_path):
    write_files(tmp_path, {"a.csv": TABLE, "a.jsonl": DOCCANO})
    with pytest.raises(CommandError, match=r"the columns are “key” and “question”\. Use --column"):
        call_command("import", project.name, tmp_path / "a.csv")
    with pytest.raises(CommandError, match="Use --map OLD=NEW"):
        call_command("import", project.name, tmp_path / "a.jsonl")
    call_command("import", project.name, tmp_path / "a.jsonl", "--map", "Thing=ROOT", "--unknown", "drop")
    assert labels(project) == ["ROOT"]
    call_command("import", project.name, tmp_path / "a.csv", "--column", "question", "--id-column", "key")
    assert project.contexts.get(key="k1").content == "Why so slow?"


MODELS = {"spans": [{"id": "s", "label": "SIGNAL", "fragments": [[3, 8]], "origin": "model"}]}
SHORT = {"start_offset": 3, "end_offset": 7, "label": "SIGNAL", "text": "leaks"}
# A file for a project that has the context "1"; what its question shows; an answer; and the contexts that it adds.
QUESTIONS = [
    ("a.csv", "text\nGröße <b>".encode("cp1252"), "Größe <b>", "encoding", "cp1252", ["Größe <b>"]),
    ("a.txt", "One.\nTwo.\nThree.\n", "3 contexts", "context_per", "line", ["One.", "Two.", "Three."]),
    ("a.csv", "id,text\n1,Other.\n", "“Other.” here", "changed_texts", "new", ["Other."]),
    ("a.csv", "id,text,year\n1,So.,2020\n", "“2020” here", "changed_metadata", "update", []),
    ("a.csv", "id,text\n5,One.\n5,Two.\n", "file and position", "ignore_ids", "true", ["One.", "Two."]),
    ("a.jsonl", json_lines({"text": "It leaks", "entities": [SHORT]}), "“leak”", "bad_marks", "mend", ["It leaks"]),
    (
        "a.jsonl",
        json_lines({"text": "It leaks", "markup": MODELS}),
        "without these",
        "model_marks",
        "drop",
        ["It leaks"],
    ),
]


@pytest.mark.parametrize("way", ["page", "api", "command"])
@pytest.mark.parametrize("case", QUESTIONS, ids=lambda case: case[3])
def test_each_question_is_shown_and_answered_in_every_way(client, project, tmp_path, way, case):
    name, content, shown, option, answer, added = case
    load(project, {"earlier.csv": "id,text,year\n1,So.,2019\n"})
    path = write_files(tmp_path, {name: content}) / name
    if way == "page":
        step = reverse("answer-import", args=[upload(client, project, name, content).pk])
        assert escape(shown) in client.get(step).text
        client.post(step, {option: answer})
    elif way == "api":
        files = [SimpleUploadedFile(name, path.read_bytes())]
        client.post(reverse("api-imports", args=[project.slug]), {"files": files, "context_per": "ask"})
        question = client.get(reverse("api-job", args=[finished().pk])).json()["result"]["question"]
        assert question["option"] == option and answer in question["answers"] and shown in str(question)
        client.post(reverse("api-job-retry", args=[finished().pk]), {option: answer}, "application/json")
    else:
        flag = f"--{option.replace('_', '-')} {answer}".removesuffix(" true")
        with pytest.raises(CommandError) as raised:
            call_command("import", project.name, path, "--context-per", "ask")
        assert flag in str(raised.value) and shown in str(raised.value)
        call_command("import", project.name, path, *flag.split())
    assert way == "command" or finished().state == "done"
    assert [context.content for context in project.contexts.order_by("pk")] == ["So.", *added]


def test_files_that_share_ids_may_be_different_texts(client, project):
    files = [SimpleUploadedFile(f"{name}.csv", f"id,text\n1,{name}\n".encode()) for name in "AB"]
    client.post(reverse("files", args=[project.slug]), {"uploads": files})
    client.post(reverse("answer-import", args=[finished().pk]), {"by_annotator": "ignore_ids"})
    assert (finished().state, project.contexts.count()) == ("done", 2)


def test_an_encoding_that_is_not_offered_can_be_typed(client, project):
    step = reverse("answer-import", args=[upload(client, project, "a.txt", "Течь.".encode("koi8-r")).pk])
    assert "Choose one of the answers" in client.post(step, {}).text
    assert "There is no encoding “koi”" in client.post(step, {"other": "koi"}).text
    client.post(step, {"other": "koi8-r"})
    assert (finished().state, project.contexts.get().content) == ("done", "Течь.")


def test_the_scheme_can_be_built_under_decide_until_the_project_has_marks(client, project):
    steps = [
        reverse("answer-import", args=[upload(client, project, name, DOCCANO).pk]) for name in ("a.jsonl", "b.jsonl")
    ]
    assert "Build the scheme" in client.get(steps[0]).text
    client.post(steps[0], {"scheme": "auto"})
    assert (finished().state, [*fresh(project).scheme.label]) == ("done", ["Thing", "Fault", TAG])
    assert "Build the scheme" not in client.get(steps[1]).text + client.get(reverse("files", args=[project.slug])).text
    assert "has marks by now" in client.post(steps[1], {"scheme": "auto"}).text


def test_a_paper_goes_on_to_its_preview(client, project):
    assert upload(client, project, "a.pdf", PDF).state == "done"
    assert "Preview them" in client.get(reverse("files", args=[project.slug])).text
    assert TITLE in client.get(reverse("paper-upload", args=[project.slug, project.paper_uploads.get().pk])).text
    assert not project.contexts.exists()


def test_a_paper_in_plain_text_takes_an_encoding(project, tmp_path):
    path = write_files(tmp_path, {"a.txt": TEXT.replace("forty", "größere").encode("utf-16")}) / "a.txt"
    call_command("import", project.name, path, "--contexts", "documents", "--encoding", "utf-16")
    assert "größere" in project.contexts.get().content


@pytest.mark.parametrize(
    ("route", "files", "fields"),
    [
        ("papers", "upload-papers", {"upload-encoding": "cp1252", "upload-method": "documents", "upload-window": 6}),
        ("api-paper-uploads", "files", {"encoding": "cp1252"}),
        ("files", "uploads", {"encoding": "cp1252"}),
    ],
)
def test_an_upload_of_papers_takes_an_encoding(client, project, route, files, fields):
    text = SimpleUploadedFile("a.txt", TEXT.replace("forty", "größere").encode("cp1252", "replace"))
    client.post(reverse(route, args=[project.slug]), {files: [text, SimpleUploadedFile("b.pdf", PDF)], **fields})
    run_jobs()
    assert "größere" in project.paper_uploads.get().files.get(name="a.txt").paper.text.content


def test_papers_say_that_they_take_no_split_from_the_form(client, project):
    assert "The split that you chose" in upload(client, project, "a.pdf", PDF, split="test").result["lines"][-1]


def test_a_projects_archive_becomes_a_project_if_the_administrator_uploads_it(
    transactional_db, client, project, tmp_path
):
    load(project, corpus(PARSER))
    call_command("export-project", project.name, "--out", path := tmp_path / "study.zip")
    with pytest.raises(CommandError, match="rubricator import-project"):
        call_command("import", project.name, path)
    assert "Only the administrator can import one" in upload(client, project, path.name, path.read_bytes()).message
    client.force_login(User.objects.get(is_superuser=True))
    upload(client, project, path.name, path.read_bytes())
    assert "the new project “Study (2)”" in client.get(reverse("files", args=[project.slug])).text
    assert [one.contexts.count() for one in Project.objects.order_by("pk")] == [1, 1]


def test_a_report_prints_under_an_ascii_locale(tmp_path):
    installation = Installation(tmp_path / "home", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    report = installation.run("import", "Study", write_files(tmp_path, {"a.csv": "text,année\nSo.,1\n"}) / "a.csv")
    assert "ann\\xe9e" in report
