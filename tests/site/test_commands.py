"""The command line, as separate processes on a new installation."""

import json
import subprocess
import sys

import pytest

from tests.helpers import DEMO
from tests.installation import Installation


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("home"))


def test_the_three_annotators_give_the_published_agreement(installation, data):
    for number in (1, 2, 3):
        said = installation.run(
            "import", "dev", data / f"problem-solving/dev/annotations/Annotator_{number}.txt", "--annotator", number
        )
    assert "Aligned 18 contexts by token" in said and "W14-2102 S-5: SIGNAL “hindered” may have 1 Complement" in said
    figures = json.loads(installation.run("agreement", "dev", "--json"))
    rows = {
        name: [
            layer["items"],
            *(
                round(value, 4)
                for value in (layer["fleiss"], layer["alpha"], *(pair["kappa"] for pair in layer["cohen"]))
            ),
        ]
        for name, layer in figures["layers"].items()
    }
    assert rows == {
        "problem": [16493, 0.8744, 0.8744, 0.8777, 0.8619, 0.8836],
        "solution": [2599, 0.9851, 0.9851, 0.9777, 0.9832, 0.9945],
        "link": [279, 0.6568, 0.6572, 0.7059, 0.6558, 0.6106],
    }
    assert round(figures["spans"]["exact_f1"], 4) == 0.8347
    assert "0.6568" in installation.run("agreement", "dev")


def test_four_brat_annotators_give_the_published_span_f1(installation, data):
    for folder in (data / "brat/four-annotators/project").glob("*/"):
        installation.run("import", "four", folder, "--scheme", "auto", "--annotator", folder.name)
    figures = json.loads(installation.run("agreement", "four", "--json"))
    assert (round(figures["spans"]["exact_f1"], 3), list(figures["layers"])) == (0.890, ["spans"])


def test_train_evaluate_export_and_release(installation, tmp_path):
    installation.run("import", "demo", DEMO / "gold.txt", "--gold", "--split", "train")
    installation.run("import", "demo", DEMO / "gold-test.txt", "--gold", "--split", "dev")
    assert "on 16 contexts" in installation.run("train", "demo", "--learner", "crf")
    scores = json.loads(installation.run("evaluate", "demo", "--split", "dev", "--json"))
    assert all(
        0 < f1 <= 1
        for f1 in (scores["spans"]["micro"]["f1"], scores["spans"]["SOLUTION"]["f1"], scores["links"]["macro_f1"])
    )
    assert "All spans (micro)" in installation.run("evaluate", "demo", "--split", "dev")
    installation.run(
        "export", "demo", "--format", "brat", "--out", tmp_path / "brat", "--from", "model", "--split", "dev"
    )
    assert "Imported 4 contexts (4 new)" in installation.run(
        "import", "copy", tmp_path / "brat", "--annotator", "a model"
    )
    for name in "ab":
        installation.run("release", "demo", "v1", "--out", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_bad_input_exits_with_a_message_and_no_project(installation, tmp_path):
    (tmp_path / "bad.txt").write_text("x S-1\nIt //fails//S .\nIt //leaks .")
    for arguments, message in (
        (["import", "bad", tmp_path / "bad.txt"], "bad.txt, line 3: "),
        (["agreement", "bad"], "no project “bad”"),
    ):
        with pytest.raises(subprocess.CalledProcessError) as failure:
            installation.run(*arguments)
        assert message in failure.value.stderr and "Traceback" not in failure.value.stderr


def test_a_web_process_loads_no_learning_libraries(installation):
    probe = "import sys, annotator.site.wsgi\n"
    probe += "print({'torch', 'transformers', 'sklearn', 'numpy', 'celery'} & set(sys.modules))"
    command = [sys.executable, "-c", probe]
    assert subprocess.check_output(command, env=installation.environment, text=True, timeout=120) == "set()\n"
