"""Makes long background writes share SQLite's single write lock with people's saves. On PostgreSQL none pauses."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

from django.db import connection, transaction

T = TypeVar("T")
AroundPause = Callable[[], AbstractContextManager[object]]

# A turn is how long background work keeps the lock before it lets others write.
TURN_SECONDS = 0.3
_BATCH_SECONDS = 0.1
_SMALLEST_BATCH, _LARGEST_BATCH = 10, 500
# SQLite has no queue: a waiting writer tries again every 100 ms, and misses a gap that is any shorter.
_RETRY_SECONDS = 0.11
_MOST_RETRIES = 4


class _Turn(threading.local):
    began = ended = 0.0
    around_pause: AroundPause | None = None


_turn = _Turn()


def let_others_write() -> None:
    """Waits until no other connection has committed for one retry interval, or for half a second at most."""
    seen = None
    for _ in range(_MOST_RETRIES):
        # It changes whenever another connection commits.
        (version,) = connection.connection.execute("PRAGMA data_version").fetchone()
        if version == seen:
            return
        seen = version
        time.sleep(_RETRY_SECONDS)


@contextmanager
def fair_atomic() -> Iterator[None]:
    """Like `transaction.atomic`, for background work. A series of these leaves gaps for people's saves."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    was_idle = time.monotonic() - _turn.ended > _RETRY_SECONDS
    is_over = not was_idle and _is_turn_over()
    if is_over:
        connection.ensure_connection()
        let_others_write()
    try:
        with transaction.atomic():
            if was_idle or is_over:
                _turn.began = time.monotonic()
            yield
    finally:
        _turn.ended = time.monotonic()


@contextmanager
def pausable(around_pause: AroundPause) -> Iterator[None]:
    """Inside a transaction, lets `pause` commit it in parts."""
    outer, _turn.around_pause = _turn.around_pause, around_pause
    try:
        yield
    finally:
        _turn.around_pause = outer


@contextmanager
def in_parts() -> Iterator[None]:
    """A transaction that `pause` may commit in parts. Inside a long write, it joins that write's transaction."""
    if _turn.around_pause:
        yield
    else:
        with fair_atomic(), pausable(nullcontext):
            yield


def pause(share: float = 1) -> None:
    """If this share of our turn has passed, commits, lets others write, and begins again. Close all cursors first."""
    if _turn.around_pause and _may_pause() and _is_turn_over(share):
        # Use raw SQL, since Django forbids a commit inside `atomic`, and we need that block to end the last part.
        with _turn.around_pause(), connection.cursor() as cursor:
            cursor.execute("COMMIT")
            let_others_write()
            cursor.execute("BEGIN IMMEDIATE")
        _turn.began = time.monotonic()


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Yields batches, with a `pause` before each. Their size adapts to their time, since one text can be a book."""
    done, size = 0, _SMALLEST_BATCH if _may_pause() else _LARGEST_BATCH
    while batch := items[done : done + size]:
        pause()
        # Use CPU time: by the wall clock, every batch would look too large on a busy machine.
        started = time.thread_time()
        yield batch
        done += len(batch)
        is_slow = _may_pause() and time.thread_time() - started > _BATCH_SECONDS
        size = max(size // 2, _SMALLEST_BATCH) if is_slow else min(size * 2, _LARGEST_BATCH)


def _may_pause() -> bool:
    """We never commit inside a nested `atomic`, since its caller expects all or nothing."""
    return bool(_turn.around_pause) and connection.vendor == "sqlite" and len(connection.atomic_blocks) == 1


def _is_turn_over(share: float = 1) -> bool:
    return time.monotonic() - _turn.began >= share * TURN_SECONDS
