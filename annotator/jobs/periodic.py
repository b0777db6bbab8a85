import time
from collections.abc import Callable

_MAX_CPU_SHARE = 0.1


class Periodic:
    """Repeats work at an interval, which grows if the work would use over 10% of a core."""

    def __init__(self, work: Callable[[], None], seconds: float) -> None:
        self._work, self._seconds, self._due = work, seconds, 0.0
        self._has_run = False

    def run_if_due(self) -> None:
        if time.monotonic() < self._due:
            return
        started, self._due = time.thread_time(), time.monotonic() + self._seconds
        self._work()
        # Don't time the first run, which is slow because it imports modules.
        if self._has_run:
            self._due = max(self._due, time.monotonic() + (time.thread_time() - started) / _MAX_CPU_SHARE)
        self._has_run = True
