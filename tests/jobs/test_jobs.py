import os
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone

from annotator.actions.file_jobs import discard_unfinished, run_import, start_import, unfinished_folder
from annotator.actions.importing.pipeline import ImportOptions
from annotator.jobs import cleanup, periodic, queue, runner, sweeper
from annotator.models import Job, Worker
from tests.helpers import enlist


def upload(project, lead, content="It leaks."):
    return start_import(project, [SimpleUploadedFile("a.txt", content.encode())], ImportOptions(), lead)


def claimed(job, attempt=1, silent_for=0):
    Job.objects.filter(pk=job.pk).update(
        state="running", attempt=attempt, heartbeat=timezone.now() - timedelta(seconds=silent_for)
    )
    return runner.Attempt(Job.objects.get(pk=job.pk))


def test_a_message_that_comes_twice_runs_the_job_once(project, lead):
    job = upload(project, lead)
    runner.run(job.pk)
    runner.run(job.pk)
    job.refresh_from_db()
    assert (job.state, job.attempt, job.result["new"]) == ("done", 1, 1)


def test_bad_input_fails_the_job_with_its_message(project, lead):
    runner.run(upload(project, lead, "x S-1\nIt //leaks").pk)
    assert Job.objects.filter(state="failed", message__startswith="a.txt, line 2: ").exists()


@pytest.mark.allow_log("lost its worker")
def test_a_silent_job_is_requeued_up_to_a_cap(project, lead):
    jobs = [claimed(upload(project, lead), attempt, silence).job for attempt, silence in ((1, 1), (1, 600), (3, 600))]
    sweeper.sweep()
    assert [Job.objects.get(pk=job.pk).state for job in jobs] == ["running", "queued", "failed"]
    assert Job.objects.get(pk=jobs[1].pk).sent


@pytest.mark.parametrize("take_away", [queue.cancel, lambda job: claimed(job, attempt=2)])
def test_an_attempt_that_is_no_longer_ours_publishes_nothing(project, lead, take_away):
    attempt = claimed(upload(project, lead))
    attempt.progress = lambda doing, done: take_away(Job.objects.get())
    with pytest.raises(runner.Superseded):
        run_import(attempt)
    assert not project.contexts.exists()


def test_a_sole_job_is_not_started_twice(project):
    assert queue.enqueue_sole(project, "unanimous") == queue.enqueue_sole(project, "unanimous")


def test_a_job_cancelled_while_it_stores_leaves_nothing(project, lead):
    attempt = claimed(upload(project, lead))
    with pytest.raises(runner.Superseded), attempt.publishing():
        project.sources.create(name="half")
        queue.cancel(Job.objects.get())
    assert not project.sources.exists()


def test_silence_is_not_trusted_just_after_the_database_was_away(project, lead):
    claimed(upload(project, lead), silent_for=600)
    sweeper.sweep(trust_silence=False)
    assert Job.objects.get().state == "running"


def test_a_job_that_loses_the_database_runs_again_and_at_last_fails_visibly(project, lead, monkeypatch):
    def lose(attempt):
        raise OperationalError("server closed the connection")

    monkeypatch.setattr("annotator.actions.file_jobs.run_import", lose)
    job, states = upload(project, lead), []
    for _ in range(runner.MAX_ATTEMPTS):
        runner.run(job.pk)
        states.append(Job.objects.get().state)
    assert states == ["queued", "queued", "failed"] and "database" in Job.objects.get().message


def test_a_message_is_sent_again_only_when_a_worker_of_its_queue_is_idle(project, lead):
    long_ago = timezone.now() - timedelta(minutes=5)
    Job.objects.filter(pk=upload(project, lead).pk).update(sent=long_ago)
    enlist("ml"), enlist("default", job_id=99)
    sweeper.sweep()
    assert Job.objects.get().sent == long_ago
    Worker.objects.update(job_id=None)
    sweeper.sweep()
    assert Job.objects.get().sent > long_ago


def test_old_routine_jobs_go_but_the_last_of_each_kind_and_peoples_own_stay(project, lead):
    kinds = [("agreement", None), ("export", lead), ("export", lead), ("agreement", None)]
    jobs = [queue.enqueue(project, kind, author) for kind, author in kinds]
    Job.objects.update(state="done", finished=timezone.now() - timedelta(days=30))
    cleanup.discard_old_rows()
    assert list(Job.objects.order_by("pk")) == jobs[1:]


def test_only_folders_that_were_never_finished_are_swept(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    with unfinished_folder(tmp_path / "models" / "whole"):
        pass
    with unfinished_folder(tmp_path / "writing"):
        for name in ("killed", "claimed", "fresh"):
            shutil.copytree(tmp_path / "writing", tmp_path / "models" / name)
    for name in ("whole", "killed", "claimed"):
        os.utime(tmp_path / "models" / name, (0, 0))
    discard_unfinished("models/*", {"models/claimed"})
    assert {path.name for path in (tmp_path / "models").iterdir()} == {"whole", "claimed", "fresh"}


def test_periodic_work_that_costs_more_is_repeated_less_often(monkeypatch):
    clock, runs = SimpleNamespace(now=0, cpu=0), []
    monkeypatch.setattr(periodic, "time", SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: clock.cpu))

    def work():
        runs.append(clock.now)
        clock.cpu += clock.now >= 4

    sweep = periodic.Periodic(work, seconds=2)
    for clock.now in range(25):
        sweep.run_if_due()
    assert runs == [0, 2, 4, 14, 24]
