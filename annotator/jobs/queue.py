"""Putting jobs on their way."""

import logging
from typing import Any

from celery import Celery
from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotator.apps import job_kinds
from annotator.models import Job, Project, User

logger = logging.getLogger(__name__)

RUN_JOB = "rubricator.run_job"

app = Celery("rubricator", broker=settings.CELERY_BROKER_URL, fixups=[])
app.conf.update(
    task_default_queue="default",
    task_ignore_result=True,
    # The sweeper, not the broker, repeats lost work: Redis would deliver a long training twice.
    task_acks_late=False,
    task_publish_retry=False,
    broker_connection_timeout=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)


def enqueue(project: Project, kind: str, author: User | None = None, **arguments: Any) -> Job:
    return _send_on_commit(Job.objects.create(project=project, kind=kind, author=author, arguments=arguments))


def enqueue_sole(project: Project, kind: str, author: User | None = None, **arguments: Any) -> Job:
    """Returns the project's active job of this kind if there is one, and else starts one."""
    if active := project.jobs.filter(kind=kind, state__in=Job.ACTIVE).first():
        return active
    try:
        with transaction.atomic():
            job = Job.objects.create(project=project, kind=kind, author=author, arguments=arguments, sole=True)
    except IntegrityError:
        return project.jobs.filter(kind=kind).latest("pk")
    return _send_on_commit(job)


def cancel(job: Job) -> None:
    """A running job stops at its next report of progress, and publishes nothing more."""
    Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE).update(
        state=Job.State.CANCELLED, message="", finished=timezone.now()
    )
    job.refresh_from_db()


def _send_on_commit(job: Job) -> Job:
    transaction.on_commit(lambda: send(job))
    return job


def send(job: Job) -> None:
    if not (kind := job_kinds().get(job.kind)):
        return
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(RUN_JOB, [job.pk], queue=kind.queue, connection=broker)
    except Exception as error:  # Each broker has errors of its own, and none may fail the request.
        logger.warning("Job %s could not be sent, and will be sent again: %s", job.pk, error)
    else:
        Job.objects.filter(pk=job.pk).update(sent=timezone.now())
