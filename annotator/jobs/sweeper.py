"""Mends what a dead worker or a lost message leaves behind, and starts work that has fallen due."""

import logging
from datetime import timedelta
from pkgutil import resolve_name

from django.db.models import F, Q
from django.utils import timezone

from annotator.apps import plugs
from annotator.jobs.broker import app, send
from annotator.jobs.runner import HEARTBEAT_SECONDS
from annotator.models import Job

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
_SILENCE = timedelta(seconds=9 * HEARTBEAT_SECONDS)
_UNCLAIMED = timedelta(minutes=2)


def sweep() -> None:
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=now - _SILENCE):
        still_silent = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, heartbeat=job.heartbeat)
        if job.attempt < MAX_ATTEMPTS:
            still_silent.update(state=Job.State.QUEUED, sent=None, progress=0, message="")
        else:
            message = f"Its worker stopped {MAX_ATTEMPTS} times. The machine may be short of memory."
            still_silent.update(state=Job.State.FAILED, message=message, finished=now)
    for watcher in (watcher for plug in plugs() for watcher in plug.watchers):
        resolve_name(watcher)()
    send_waiting()


def send_waiting() -> None:
    """New jobs, and those whose message seems lost. One that is sent twice is claimed once."""
    overdue = timezone.now() - _UNCLAIMED
    for job in Job.objects.filter(Q(sent=None) | Q(sent__lt=overdue), state=Job.State.QUEUED).order_by("pk"):
        send(job)


def requeue_all() -> None:
    """For a start with an empty broker and no worker running. Being stopped doesn't count against a job."""
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED, attempt=F("attempt") - 1, message="")
    Job.objects.filter(state=Job.State.QUEUED).update(sent=None, progress=0)
    # Workers that start together would race to make the broker's tables.
    with app.connection_for_write() as broker:
        broker.default_channel.queue_declare("default")
