"""Writes many rows, all or none, while people keep saving.

On PostgreSQL that is one transaction. SQLite has a single write lock, so there we commit in parts, at each
`write_lock.pause`, and hide the new rows until the last part. If the write fails or is killed, its hidden rows are
purged. A purge can't undo an update, so a long write must only insert until its last pause, and update existing rows
after it. The one exception is `Context.taken`, which a purge counts again.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

from annotator.actions.backup.cascade_delete import purge_hidden
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt, Work
from annotator.models import HiddenRange, Job, write_lock

logger = logging.getLogger(__name__)

_PURGE = "purge"


@contextmanager
def long_write(work: Work, *, check_keys: bool = True) -> Iterator[None]:
    """Without `check_keys`, a row may point at one that a later part adds."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with work.publishing():
            yield
        return
    keys = nullcontext() if check_keys else connection.constraint_checks_disabled()
    with long_write_lock(work):
        try:
            with keys, work.publishing(), write_lock.pausable(_NewRows().hidden):
                yield
        except BaseException:
            try:
                purge_hidden()
            except DatabaseError as error:
                logger.warning("The rows of a failed write stay hidden, and will be purged later: %s", error)
            raise


@contextmanager
def long_write_lock(work: Work) -> Iterator[None]:
    """Allows one long write at a time. Any rows that are hidden when we get the lock are from one that died."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    lock = _lock()
    while not _acquire(lock, seconds=0.5):
        work.progress("Waiting for another import or deletion", 0)
    try:
        purge_hidden()
        yield
    finally:
        lock.release()


def _lock() -> FileLock:
    return FileLock(settings.HOME / "long-write.lock")


def _acquire(lock: FileLock, seconds: float) -> bool:
    with suppress(Timeout):
        lock.acquire(timeout=seconds)
    return lock.is_locked


class _NewRows:
    """Tracks the ids that a long write adds. While we hold SQLite's write lock, every new id in a table is ours."""

    def __init__(self) -> None:
        self._ranges: list[HiddenRange] = []
        self._highest = _highest_ids()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Hides our rows during a pause only, so that we can read them and the last commit shows them."""
        for table, last in _highest_ids().items():
            if last > (before := self._highest.get(table, 0)) and table != HiddenRange._meta.db_table:
                self._ranges.append(HiddenRange(table=table, first=before + 1, last=last))
        HiddenRange.objects.bulk_create(self._ranges)
        yield
        HiddenRange.objects.all().delete()
        self._highest = _highest_ids()


def _highest_ids() -> dict[str, int]:
    with connection.cursor() as cursor:
        return dict(cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall())


def purge_if_abandoned() -> None:
    """Start a job to purge what a killed write has left."""
    if HiddenRange.objects.exists() and _acquire(lock := _lock(), seconds=0):
        lock.release()
        if not Job.objects.filter(kind=_PURGE, state__in=Job.ACTIVE).exists():
            enqueue(None, _PURGE)


def run_purge(attempt: Attempt) -> dict[str, Any]:
    with long_write_lock(attempt):
        return {}
