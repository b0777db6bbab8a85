from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotator.actions.importing import ImportOptions
from annotator.actions.transfers import run_import, start_import
from annotator.jobs import queue, runner, sweeper
from annotator.models import Job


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
