"""The Celery app. Only workers load it."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from django.conf import settings
from django.utils import timezone
from kombu import Connection

from annotator.extensions import job_kinds
from annotator.jobs.runner import HEARTBEAT_SECONDS
from annotator.models import Job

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
    # A Redis that vanishes without closing its connections would otherwise hang the sweeper.
    broker_transport_options={} if settings.EMBEDDED_BROKER else {"socket_timeout": 10, "socket_connect_timeout": 2},
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)


@contextmanager
def _connection() -> Iterator[Connection]:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        channel = broker.default_channel
        try:
            yield broker
        finally:
            if settings.EMBEDDED_BROKER:
                # kombu closes an SQLAlchemy channel without its session, which keeps a pooled connection checked out.
                channel.session.close()


def send(job: Job) -> bool:
    if not (kind := job_kinds().get(job.kind)):
        return False
    # Mark it sent before publishing: a fast worker could requeue it first, and we would overwrite that. The update is
    # conditional, so only one of several sweepers sends it.
    if not Job.objects.filter(pk=job.pk, sent=job.sent).update(sent=timezone.now()):
        return True
    try:
        with _connection() as broker:
            app.send_task(RUN_JOB, [job.pk], queue=kind.queue, connection=broker)
    except Exception as error:  # Each broker has errors of its own, and the next sweep tries again.
        logger.warning("Job %s could not be sent, and will be sent again: %s", job.pk, error)
        Job.objects.filter(pk=job.pk).update(sent=None)
        time.sleep(HEARTBEAT_SECONDS)
        return False
    return True


def declare_queue() -> None:
    """On the embedded broker, this also makes its tables."""
    with _connection() as broker:
        broker.default_channel.queue_declare("default")


def is_reachable() -> bool:
    try:
        declare_queue()
    except Exception:
        return False
    return True
