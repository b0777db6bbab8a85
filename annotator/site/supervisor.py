"""Runs the web server and the workers as child processes, restarts any that dies, and stops them together."""

import contextlib
import logging
import os
import signal
import subprocess
import threading
import time
from dataclasses import dataclass, field

from annotator.jobs.orphans import die_with_parent

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 3
_MAX_QUICK_DEATHS = 5
_QUICK_SECONDS = 20


class ChildFailed(Exception):
    pass


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    keep_open: tuple[int, ...] = ()
    niceness: int = 0
    _quick_deaths: int = 0

    def start(self) -> None:
        self._started = time.monotonic()
        # Give it its own process group, so that Ctrl-C reaches only the supervisor, which stops the children in order.
        # Don't give it its own session: Linux shares CPU time equally between sessions, and would ignore its niceness.
        self.process = subprocess.Popen(
            self.command,
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=self.keep_open,
            process_group=0,
            preexec_fn=die_with_parent,
        )
        if self.niceness:
            os.setpriority(os.PRIO_PROCESS, self.process.pid, max(self.niceness, os.nice(0)))

    def revive(self) -> None:
        if self.process.poll() is None:
            return
        self.signal(signal.SIGKILL)
        # A SIGKILL, as from the out-of-memory killer, doesn't count as a failure to start.
        failed_at_once = (
            time.monotonic() - self._started < _QUICK_SECONDS and self.process.returncode != -signal.SIGKILL
        )
        self._quick_deaths = self._quick_deaths + 1 if failed_at_once else 0
        if self._quick_deaths >= _MAX_QUICK_DEATHS:
            raise ChildFailed(f"The {self.name} keeps stopping. Its messages above say why.")
        logger.warning("The %s stopped with code %s. Starting it again.", self.name, self.process.returncode)
        self.start()

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)


def supervise(children: list[Child]) -> None:
    """Returns after an interrupt, once every child has gone. A job cut short runs again at the next start."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    started = []
    try:
        for child in children:
            child.start()
            started.append(child)
        while not stop.wait(0.5):
            for child in children:
                child.revive()
    finally:
        for child in started:
            child.signal(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        for child in started:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(max(deadline - time.monotonic(), 0))
            child.signal(signal.SIGKILL)
            child.process.wait()
