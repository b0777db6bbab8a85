"""A learner declares its options once, and the command, the pages, the API and stored models follow."""

import json
import re
import subprocess
import zipfile

import pytest
from django.core.management import call_command

from mlbackend.learners.catalogue import LEARNERS, LearnerSpec
from mlbackend.learners.options import LearnerOption
from mlbackend.models import Learning, TrainedModel
from tests.extensions import install_package
from tests.helpers import corpus, load, run_jobs, write_files
from tests.installation import Installation
from tests.mlbackend.projects import varied_bodies

TOY = """
from annotator.corpus.markup import Markup, Span
from mlbackend.learners.catalogue import LearnerSpec
from mlbackend.learners.contract import Prediction
from mlbackend.learners.options import LearnerOption

WIDTH = LearnerOption("root_width", 1, "Characters in a ROOT, up to 100% of a short text.", bounds=(1, 20))
SPEC = LearnerSpec("toy:Opening", "marks the opening of each text", options=(WIDTH,))


class Opening:
    def __init__(self, setup):
        self.width = setup.option(WIDTH)

    fit = load = classmethod(lambda cls, _, setup: cls(setup))

    def save(self, folder):
        pass

    def predict(self, texts):
        return [Prediction(Markup(spans=(Span("a", "ROOT", ((0, self.width),)),)), 0) for _ in texts]
"""


def test_a_learner_with_an_option_comes_from_another_package(tmp_path, monkeypatch):
    install_package(tmp_path / "site", monkeypatch, TOY, "[rubricator.learners]\nopening = toy:SPEC\n")
    write_files(tmp_path / "corpus", corpus(*varied_bodies(8)))
    run = Installation(tmp_path / "home", RUBRICATOR_ENCODER=str(tmp_path / "none")).run
    run("import", "study", tmp_path / "corpus", "--gold")
    assert "up to 100% of" in " ".join(run("train", "--help").split())
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        run("train", "study", "--learner", "opening", "--root-width", "21")
    assert "give a whole number from 1 to 20" in refusal.value.stderr

    assert "(opening, logistic)" in run("train", "study", "--learner", "opening", "--root-width", "3")
    run("export-model", "study", "--out", tmp_path / "model.zip")
    run("import-model", "study", tmp_path / "model.zip")
    run("export", "study", "--from", "model", "--format", "brat", "--out", tmp_path / "marked")
    assert {path.read_text().strip() for path in (tmp_path / "marked").rglob("*.ann")} == {"T1\tROOT 0 3\tThe"}


@pytest.fixture
def smoothing(monkeypatch, no_encoder, project):
    option = LearnerOption("smoothing", 0.5, "Added to every count.", bounds=(0, 1))
    monkeypatch.setitem(LEARNERS, "hmm", LearnerSpec(LEARNERS["hmm"].path, "a smoothed HMM", options=(option,)))
    load(project, corpus(*varied_bodies(8)), gold=True)


def test_the_api_takes_and_shows_an_option(smoothing, site):
    def change(**options):
        return site.patch(site.url("api-learning"), options, content_type="application/json")

    assert change(smoothing=2).status_code == 400
    assert change(encoder="mine").json()["smoothing"] is None
    assert change(smoothing=0).json().items() >= {"smoothing": 0, "encoder": "mine"}.items()
    for asked in ({"learner": "hmm"}, {"learner": "hmm", "smoothing": 0.25}, {"learner": "crf"}):
        site.post(site.url("api-models"), asked, content_type="application/json")
        run_jobs()
    assert [model["smoothing"] for model in site.get(site.url("api-models")).json()["results"]] == [None, 0.25, 0]
    change(smoothing=None)
    assert Learning.objects.get().options == {"encoder": "mine"}


def test_the_page_offers_an_option(smoothing, site):
    page = site.get(site.url("model-methods")).text
    assert re.search('name="loop-smoothing"[^>]* placeholder="0.5"', page) and "generator" not in page
    site.post(site.url("model-methods"), {"once": "train", "once-learner": "hmm", "once-smoothing": "0.75"})
    run_jobs()
    assert TrainedModel.objects.get().options == {"smoothing": 0.75}


def test_a_model_without_options_has_the_released_manifest(smoothing, tmp_path):
    call_command("train", "Study", learner="crf")
    call_command("export-model", "Study", out=tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        manifest = json.loads(archive.read(next(name for name in archive.namelist() if name.endswith("model.json"))))
    assert " ".join(manifest) == "format version project learner linker encoder sentence_encoder contexts"


def test_the_released_columns_are_options_too(smoothing):
    call_command("train", "Study", learner="hmm", smoothing=0.25)
    TrainedModel.objects.update(encoder="bert", generator="t5")
    model = TrainedModel.objects.get()
    assert model.options == {"encoder": "bert", "generator": "t5", "smoothing": 0.25}
    model.options = {"generator": "bart"}
    model.save()
    assert TrainedModel.objects.get(encoder="", generator="bart").options == {"generator": "bart"}
