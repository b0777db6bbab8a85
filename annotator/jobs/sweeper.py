"""Sends queued jobs to the broker, requeues those that were lost, and runs the plugins' periodic tasks."""

import logging
from collections.abc import Callable, Iterable
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from annotator.extensions import job_kinds, plugins
from annotator.jobs.broker import declare_queue, send
from annotator.jobs.queue import requeue_interrupted
from annotator.jobs.runner import HEARTBEAT_SECONDS, TRANSIENT_DB_ERRORS, retry_or_fail
from annotator.models import Job, Worker

logger = logging.getLogger(__name__)

_HEARTBEAT_TIMEOUT = timedelta(seconds=settings.SILENCE_SECONDS)
_UNCLAIMED = timedelta(seconds=3 * HEARTBEAT_SECONDS)


def sweep(*, trust_silence: bool = True) -> None:
    if trust_silence:
        _requeue_stalled()
    _call(task for plugin in plugins() for task in plugin.frequent_tasks)
    _forget_lost_messages()
    send_waiting()


def run_hourly_tasks() -> None:
    _call(task for plugin in plugins() for task in plugin.hourly_tasks)


def _call(tasks: Iterable[Callable[[], object]]) -> None:
    """Runs each task. A failure is logged, and doesn't stop the other tasks or the sending of jobs."""
    for task in tasks:
        try:
            task()
        except TRANSIENT_DB_ERRORS:
            raise
        except Exception:
            logger.exception("%s failed, and will be tried again", task.__name__)


def _requeue_stalled() -> None:
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=timezone.now() - _HEARTBEAT_TIMEOUT):
        retry_or_fail(job, heartbeat=job.heartbeat)


def _forget_lost_messages() -> None:
    """If a job waits while a worker of its queue is idle, its message was lost. Sending a job twice is harmless."""
    overdue = Job.objects.filter(state=Job.State.QUEUED, sent__lt=timezone.now() - _UNCLAIMED)
    if overdue.exists():
        idle = set(Worker.objects.alive().filter(job_id=None).values_list("queue", flat=True))
        overdue.filter(kind__in=[name for name, kind in job_kinds().items() if kind.queue in idle]).update(sent=None)


def send_waiting() -> None:
    for job in Job.objects.filter(sent=None, state=Job.State.QUEUED, kind__in=job_kinds()).order_by("pk"):
        if not send(job):
            return


def requeue_all() -> None:
    """Call it at start-up, with an empty broker and no workers."""
    requeue_interrupted()
    Worker.objects.all().delete()
    # Workers that start together would race to make the broker's tables.
    declare_queue()
