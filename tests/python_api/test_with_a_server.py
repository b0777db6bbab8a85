"""The client against `rubricator serve`, and a model that the command exported."""

import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import rubricator
from annotator.actions.accounts import issue_token
from tests.client import make_tokens
from tests.installation import Installation
from tests.python_api.examples import MODELS, SERVER, blocks, run_examples

pytestmark = pytest.mark.filterwarnings("ignore::rubricator.DataLossWarning")


def test_the_model_of_the_docs_marks_as_export_does(demo_folder):
    installation = Installation(demo_folder / "home")
    (commands,) = blocks(MODELS, "sh")
    for line in commands.splitlines():
        installation.run(*shlex.split(line)[1:])
    run_examples([MODELS])

    installation.run("export", "demo", "--format", "jsonl", "--from", "model", "--out", "command.jsonl")
    model = rubricator.load_model("model.zip")
    contexts = model.mark(rubricator.read("gold.txt"))
    assert any(context.spans for context in contexts)
    assert rubricator.write(contexts, "python.jsonl").path.read_bytes() == Path("command.jsonl").read_bytes()
    assert model.predict(["", contexts[0]]) == [rubricator.Markup(), contexts[0].markup]
    with pytest.raises(TypeError, match="Pass a list"):
        model.predict("One text.")
    code = (
        "import sys, rubricator; rubricator.load_model('model.zip').predict(['A']); sys.exit('django' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


def test_the_client(demo_folder):
    installation = Installation(demo_folder / "home")
    (token,) = make_tokens(installation, "", 0)
    with installation.serving() as server:
        run_examples([SERVER], url=server.url, token=token)
        client = rubricator.Client(server.url + "/", token)
        project = client.project("STUDY")
        local = rubricator.agreement({"a": "model-a.txt", "b": "model-b.txt"})
        assert project.agreement()["spans"] == local["spans"]
        assert project.scheme() == rubricator.read("gold.txt").scheme
        assert project.overview()

        # A folder goes out and in with the ids that the command would give it.
        project.export("folder", "brat", origin="a")
        again = client.create_project("again")
        again.import_files("folder", gold=True)
        assert [(one.id, one.spans) for one in again.contexts()] == [
            (one.id, one.spans) for one in rubricator.read("folder")
        ]

        with pytest.raises(rubricator.InputError, match="choose a new or empty one"):
            project.export("folder", "brat")
        with pytest.raises(rubricator.ImportQuestion, match="by_annotator=True"):
            again.import_files(["model-a.txt", "model-b.txt"])
        with pytest.raises(rubricator.JobFailed, match="nothing to export"):
            client.create_project("empty").export("out.bio")
        assert not Path("out.bio").exists()
        with pytest.raises(rubricator.ServerError, match=r"no project “other”, but in .*“study”"):
            client.project("other")
        with pytest.raises(rubricator.ServerError, match="no round “Pilot”"):
            project.agreement("Pilot")
        with pytest.raises(rubricator.AuthenticationError, match="Make a token"):
            rubricator.Client(server.url, "wrong").projects()


def test_a_server_that_is_down_or_silent():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        client = rubricator.Client(f"http://127.0.0.1:{own.getsockname()[1]}", "token", timeout=0.2)
        with pytest.raises(rubricator.ServerUnavailable, match="can't be reached"):
            client.projects()
        own.listen()
        with pytest.raises(rubricator.ServerUnavailable, match=r"did not answer within 0\.2 seconds"):
            client.projects()


def test_a_job_that_no_worker_takes(live_server, project, lead, demo_folder):
    client = rubricator.Client(live_server.url, issue_token(lead, "test"))
    with pytest.raises(rubricator.JobTimeout, match="workers are running") as waiting:
        client.project(project.name).import_files("gold.txt", timeout=0.1)
    with pytest.raises(rubricator.JobFailed, match="was cancelled"):
        waiting.value.job.cancel().wait()
