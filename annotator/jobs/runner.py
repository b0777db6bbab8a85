"""Running one job: claim it, keep its heart beating, and publish only while the attempt is still ours."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import F
from django.utils import timezone

from annotator.apps import job_kinds
from annotator.corpus.errors import InputError
from annotator.models import Job

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
_REPORT_SECONDS = 0.5


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


class Work:
    """How long work tells of its progress and stores its result. This plain kind is silent, and is not a job."""

    def progress(self, doing: str, done: float) -> None:
        pass

    @contextmanager
    def publishing(self) -> Iterator[None]:
        with transaction.atomic():
            yield


class Attempt(Work):
    def __init__(self, job: Job) -> None:
        self.job = job
        self._reported = 0.0
        self._doing = ""

    def update(self, **changes: Any) -> bool:
        ours = Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)
        return bool(ours.update(heartbeat=timezone.now(), **changes))

    def progress(self, doing: str, done: float) -> None:
        if doing != self._doing or time.monotonic() - self._reported >= _REPORT_SECONDS:
            self._reported, self._doing = time.monotonic(), doing
            if not self.update(message=doing, progress=done):
                raise Superseded

    @contextmanager
    def publishing(self) -> Iterator[None]:
        with transaction.atomic():
            if not self.update():
                raise Superseded
            yield
            self.update()


def run(job_id: int) -> None:
    with transaction.atomic():
        waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
        if not waiting.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, heartbeat=timezone.now()):
            return
        attempt = Attempt(Job.objects.select_related("project").get(pk=job_id))
    job = attempt.job
    try:
        with _beating(attempt):
            result = resolve_name(job_kinds()[job.kind].handler)(attempt)
    except Superseded:
        return
    except InputError as error:
        attempt.update(state=Job.State.FAILED, message=str(error), finished=timezone.now())
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        message = (
            f"Something went wrong ({type(error).__name__}). The server's log has the details, under job {job.pk}."
        )
        attempt.update(state=Job.State.FAILED, message=message, finished=timezone.now())
    else:
        attempt.update(state=Job.State.DONE, message="", progress=1, result=result or {}, finished=timezone.now())


@contextmanager
def _beating(attempt: Attempt) -> Iterator[None]:
    """A thread of its own, since a download or a library call may be silent for minutes."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            try:
                attempt.update()
            except DatabaseError as error:
                logger.warning("Job %s missed a heartbeat: %s", attempt.job.pk, error)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
