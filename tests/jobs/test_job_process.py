"""A worker's jobs run in a process that it can end."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from annotator.jobs import job_process, queue, runner
from annotator.models import Job
from tests.installation import eventually
from tests.logs import faults


@pytest.fixture
def worker(transactional_db, monkeypatch, capfd):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.jobs.stuck.settings")
    monkeypatch.setenv("TEST_DATABASE_NAME", str(connection.settings_dict["NAME"]))
    monkeypatch.setattr(job_process, "_POLL_SECONDS", 0.05)
    monkeypatch.setattr(runner, "HEARTBEAT_SECONDS", 0.05)
    with closing(job_process.JobProcess()) as worker:
        yield worker
    assert not faults(capfd.readouterr().err, ["lost its worker"])


def run(worker, kind):
    worker.run((job := queue.enqueue(None, kind)).pk)
    job.refresh_from_db()
    return job


@pytest.mark.parametrize(("kind", "can_clean_up"), [("silent_socket", True), ("library_call", False)])
def test_cancel_frees_the_worker_from_a_job_that_never_reports(worker, kind, can_clean_up, tmp_path, monkeypatch):
    monkeypatch.setattr(job_process, "WAIT_SECONDS", 0.1)
    monkeypatch.setattr(job_process, "CLEANING_SECONDS", 30 if can_clean_up else 0.1)
    job = queue.enqueue(None, kind, started=str(started := tmp_path / "started"))

    def cancel():
        with closing(connection):
            try:
                eventually(lambda: started.exists() and started.read_text())
                beaten = Job.objects.get().heartbeat
                eventually(lambda: Job.objects.get().heartbeat > beaten, 10)
            finally:
                queue.cancel(job)

    with ThreadPoolExecutor() as threads:
        cancelling = threads.submit(cancel)
        worker.run(job.pk)
        cancelling.result()
    assert Job.objects.get().state == "cancelled" and not Path(started.read_text()).exists()
    assert (tmp_path / "cleaned up").exists() == can_clean_up


@pytest.mark.allow_log("lost its worker")
def test_jobs_share_a_process_until_it_dies_and_then_its_job_is_queued_again(worker):
    first, second, killed, third = (run(worker, kind) for kind in ("process_id",) * 2 + ("out_of_memory", "process_id"))
    assert first.result["process"] == second.result["process"] != third.result["process"]
    assert (killed.state, killed.attempt) == ("queued", 1)
