"""Queues and cancels jobs. Queuing only adds a row, which the sweeper sends, so no request waits for the broker."""

from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from annotator import audit
from annotator.models import Job, Project, User


def enqueue(project: Project | None, kind: str, author: User | None = None, **arguments: Any) -> Job:
    return Job.objects.create(project=project, kind=kind, author=author, arguments=arguments)


def enqueue_sole(project: Project, kind: str, author: User | None = None, **arguments: Any) -> Job:
    """Like `enqueue`, but returns the project's queued or running job of this kind if it has one."""
    if active := project.jobs.filter(kind=kind, state__in=Job.ACTIVE).first():
        return active
    try:
        with transaction.atomic():
            return Job.objects.create(project=project, kind=kind, author=author, arguments=arguments, sole=True)
    except IntegrityError:
        return project.jobs.filter(kind=kind).latest("pk")


def cancel(job: Job) -> None:
    """A running job can commit nothing after this. It stops when it next reports progress, or its worker kills it."""
    active = Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE)
    if active.update(state=Job.State.CANCELLED, message="", finished=timezone.now()):
        audit.record(job.project, "job.cancelled", f"{job.title} (job {job.pk})")
    job.refresh_from_db()


def requeue_interrupted() -> None:
    """Has every unfinished job sent again. A running one doesn't lose an attempt."""
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED, attempt=F("attempt") - 1, message="")
    Job.objects.filter(state=Job.State.QUEUED).update(sent=None, progress=0)
