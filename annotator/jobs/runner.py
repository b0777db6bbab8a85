"""Runs one job: claims it, sends heartbeats, and commits its results only while it is still assigned to us."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotator import audit, disk
from annotator.corpus.errors import InputError
from annotator.extensions import job_kinds
from annotator.jobs.cleanup import shrink_write_ahead_log
from annotator.models import Job, Project
from annotator.models.write_lock import fair_atomic

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = settings.SILENCE_SECONDS / 9
MAX_ATTEMPTS = 3
# The database is restarting, is locked or has broken a deadlock. None of these is the job's fault.
TRANSIENT_DB_ERRORS = (OperationalError, InterfaceError)
_REPORT_SECONDS = 0.5
_RETRY_FOR_SECONDS = 120
_REQUEUED = {"state": Job.State.QUEUED, "sent": None, "progress": 0, "message": ""}


class Superseded(Exception):
    """The job was cancelled, or given to another worker."""


class Work:
    """What a long action is given to report progress and to commit results. Subclasses show or store the progress."""

    def progress(self, doing: str, done: float) -> None:
        pass

    @contextmanager
    def publishing(self) -> Iterator[None]:
        with fair_atomic():
            yield


class Attempt(Work):
    """One run of a job. Once the job is cancelled or reassigned, `progress` and `publishing` raise Superseded."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._reported = 0.0
        self._latest: dict[str, Any] = {}
        self._is_publishing = False

    def __str__(self) -> str:
        job = self.job
        return f"Job {job.pk} ({job.kind}{f' in {job.project.slug}' if job.project else ''}, attempt {job.attempt})"

    @property
    def project(self) -> Project:
        """Most kinds of job have a project. If it has been deleted, the job stops."""
        if self.job.project is None:
            raise Superseded
        return self.job.project

    def _ours(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    def is_ours(self) -> bool:
        return self._ours().exists()

    def update(self, **changes: Any) -> bool:
        return bool(self._ours().update(heartbeat=timezone.now(), **changes))

    def beat(self) -> bool:
        return self.update(**self._latest)

    def progress(self, doing: str, done: float) -> None:
        if doing == self._latest.get("message") and time.monotonic() - self._reported < _REPORT_SECONDS:
            return
        self._reported, self._latest = time.monotonic(), {"message": doing, "progress": done}
        try:
            # Inside a transaction, only read: nobody would see a write, and its row lock would block cancelling.
            is_ours = self.is_ours() if self._is_publishing else self.beat()
        except TRANSIENT_DB_ERRORS:
            if connection.in_atomic_block:
                raise
            connection.close()  # Reconnect later, so that a long training survives a database restart.
        else:
            if not is_ours:
                raise Superseded

    @contextmanager
    def publishing(self) -> Iterator[None]:
        if not _with_retries(self.is_ours):
            raise Superseded
        was_publishing, self._is_publishing = self._is_publishing, True
        try:
            with fair_atomic():
                yield
                if not self.beat():
                    raise Superseded
        finally:
            self._is_publishing = was_publishing


def run(job_id: int) -> None:
    """Claims and runs a job in this process. Workers use `JobProcess` instead."""
    if attempt := claim(job_id):
        perform(attempt)


def claim(job_id: int) -> Attempt | None:
    with transaction.atomic():
        waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
        if not waiting.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, heartbeat=timezone.now()):
            return None
        return Attempt(Job.objects.select_related("project", "author").get(pk=job_id))


def perform(attempt: Attempt) -> None:
    job, started = attempt.job, time.monotonic()
    named, author = str(attempt), job.author.username if job.author else ""
    logger.debug("%s starts", named)
    try:
        with _heartbeat_thread(attempt), audit.acting(audit.JOB, lambda: author):
            result = resolve_name(job_kinds()[job.kind].handler)(attempt)
    except Superseded:
        logger.info("%s was cancelled, or given to another worker", named)
        return
    except Exception as error:
        ending = _ending_after(error, job, named)
    else:
        ending = {"state": Job.State.DONE, "message": "", "progress": 1, "result": result or {}}
        ending["finished"] = timezone.now()
    try:
        _with_retries(lambda: attempt.update(**ending))
    except TRANSIENT_DB_ERRORS as error:
        logger.warning("%s could not store its end, and will run again: %s", named, disk.explain(error))
        return
    level = logging.DEBUG if ending["state"] == Job.State.DONE and job.is_routine else logging.INFO
    logger.log(level, "%s is %s after %.1f s", named, ending["state"], time.monotonic() - started)


def _ending_after(error: Exception, job: Job, named: str) -> dict[str, Any]:
    if disk.is_full_error(error):
        logger.error("%s failed: %s", named, disk.explain(error))
        shrink_write_ahead_log()
        return _failure(disk.FULL)
    if isinstance(error, InputError):
        return _failure(str(error))
    if isinstance(error, TRANSIENT_DB_ERRORS):
        logger.warning("%s lost the database: %s", named, disk.explain(error))
        return (
            _REQUEUED if job.attempt < MAX_ATTEMPTS else _failure(f"The database failed it {MAX_ATTEMPTS} times.", job)
        )
    logger.error("%s failed", named, exc_info=error)
    return _failure(f"Something went wrong ({type(error).__name__}).", job)


def retry_or_fail(job: Job, **unchanged: Any) -> None:
    """Requeues or fails a job whose process died. Does nothing unless its row still has the `unchanged` values."""
    message = f"Its worker stopped {MAX_ATTEMPTS} times. The machine may be short of memory."
    ending = _REQUEUED if job.attempt < MAX_ATTEMPTS else _failure(message)
    if Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING, **unchanged).update(**ending):
        logger.warning("Job %s (%s) lost its worker at attempt %s", job.pk, job.kind, job.attempt)


def _failure(message: str, logged: Job | None = None) -> dict[str, Any]:
    message += f" The server's log has the details, under job {logged.pk}." if logged else ""
    return {"state": Job.State.FAILED, "message": message, "finished": timezone.now()}


def _with_retries(query: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _RETRY_FOR_SECONDS
    while True:
        try:
            return query()
        except TRANSIENT_DB_ERRORS:
            if connection.in_atomic_block or time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(_REPORT_SECONDS)


@contextmanager
def _heartbeat_thread(attempt: Attempt) -> Iterator[None]:
    """Stores the heartbeat and progress from another thread, since the job's thread may be in a transaction."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            try:
                attempt.beat()
            except TRANSIENT_DB_ERRORS as error:
                logger.warning("Job %s missed a heartbeat: %s", attempt.job.pk, disk.explain(error))
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
