"""The first training's download, from a hub that is slow, silent or hangs up."""

import pytest
from django.urls import reverse
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from torch import zeros

from annotator.actions.assignments import assign_next
from annotator.jobs.queue import cancel
from annotator.jobs.runner import Attempt
from annotator.models import Job
from annotator.queries.editor import editor_state
from mlbackend.actions import loop
from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.learners.downloads import reporting_downloads
from mlbackend.learners.pretrained import Pretrained
from mlbackend.models import TrainedModel
from tests.helpers import load, pool, run_jobs
from tests.mlbackend.mock_hub import WEIGHTS, serving
from tests.mlbackend.projects import gold
from tests.mlbackend.tiny_encoders import save_encoder

NAME = "tests/tiny-encoder"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = save_encoder(tmp_path_factory.mktemp("published"))
    save_file(load_file(folder / WEIGHTS) | {"ballast": zeros(500_000)}, folder / WEIGHTS)
    return folder


@pytest.fixture
def hub(published, tmp_path, monkeypatch, settings):
    settings.ENCODER = NAME
    with serving(published) as hub:
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        for name, value in {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        for name in ("HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield hub


def test_a_slow_download_reports_its_progress_and_is_not_repeated(hub):
    hub.manner, reports = "stall", []

    def listen(doing, done):
        reports.append((doing, done))
        if done > 0.4:
            hub.go_on.set()

    with reporting_downloads(listen):
        assert Pretrained(NAME).width == 16
    assert any(doing == f"Downloading {NAME} (2 MB)" and 0.4 < done <= 0.5 for doing, done in reports)
    hub.manner, hub.requests = "silent", []
    assert Pretrained(NAME).width == 16 and not hub.requests


def test_annotators_see_the_download_and_cancel_ends_it(hub, project, first, client, tmp_path, monkeypatch):
    client.force_login(first)
    load(project, gold(5), gold=True)
    pool(project, 1)
    hub.manner, job, notes, report = "stall", loop.queue_training(project), [], Attempt.progress

    def watch(attempt, doing, done):
        report(attempt, doing, done)
        job.refresh_from_db()
        if job.progress > 0.4 and not notes:
            notes.append(editor_state(assign_next(project, first))["model_note"])
            notes.append(client.get(reverse("my-work", args=[project.slug])).text)
            cancel(job)

    monkeypatch.setattr(Attempt, "progress", watch)
    run_jobs()
    assert all(f"Downloading {NAME} (2 MB), 4" in note for note in notes) and len(notes) == 2
    assert job.state == Job.State.CANCELLED and not TrainedModel.objects.exists()
    assert not list(tmp_path.rglob("*.incomplete"))


def test_a_silent_hub_times_out_and_the_crf_stands_in(hub, project, monkeypatch):
    monkeypatch.setenv("RUBRICATOR_DOWNLOAD_TIMEOUT", "1.5")
    hub.manner = "silent"
    load(project, gold(5), gold=True)
    loop.start_due_work()
    run_jobs()
    model = TrainedModel.objects.get()
    assert model.learner == "crf" and "the hub sent nothing for 1.5 s" in model.fallback


def test_a_cut_download_leaves_nothing_that_passes_for_a_model(hub):
    hub.manner = "cut"
    with pytest.raises(EncoderUnavailable, match=r"could not be downloaded \(.*410"):
        Pretrained(NAME)
    hub.manner = ""
    assert Pretrained(NAME).width == 16


def test_a_model_with_only_pickled_weights_is_refused_and_nothing_is_posted(hub):
    hub.files["pytorch_model.bin"] = hub.files.pop(WEIGHTS)
    with pytest.raises(EncoderUnavailable, match="has no safetensors weights"):
        Pretrained(NAME)
    assert all(path.startswith(f"/{NAME}/resolve/") and ".bin" not in path for _, path in hub.requests)
