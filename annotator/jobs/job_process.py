"""A worker runs its jobs in a child process, so that it can kill one that is stuck.

The child is reused from job to job, so that models stay loaded. `child.py` is the child's code.
"""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from multiprocessing import Pipe

from django.db import connection

from annotator.jobs import runner
from annotator.jobs.child import SHUTDOWN_SIGNALS, STOP_SIGNAL

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
# How long a cancelled job has to stop at its next report of progress, and then to clean up once it is interrupted.
WAIT_SECONDS, CLEANING_SECONDS = 3.0, 3.0


class JobProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._resources = ExitStack()

    def run(self, job_id: int) -> None:
        """Returns when the job has ended, or is no longer ours and has been stopped."""
        if not (attempt := runner.claim(job_id)):
            return
        try:
            if not self._process or self._process.poll() is not None:
                self._start()
            self._pipe.send(attempt.job)
            if not self._watch(attempt) and not self._has_finished(WAIT_SECONDS):
                self._interrupt()
                logger.info("%s was cancelled or given to another worker, and had to be interrupted", attempt)
        except (EOFError, ConnectionError):
            self.close()
            runner.retry_or_fail(attempt.job)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._resources.close()
        self._process = None

    def _start(self) -> None:
        self.close()
        # A child that is killed can't remove its own temporary files.
        scratch = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="rubricator-jobs-"))
        self._pipe, theirs = Pipe()
        self._resources.enter_context(self._pipe)
        # Block these signals until the child has its handlers. It inherits the mask, and then unblocks them.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, SHUTDOWN_SIGNALS)
        try:
            command = [sys.executable, "-m", "annotator.jobs.child", str(theirs.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=os.environ | {"TMPDIR": scratch})
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
        self._resources.enter_context(self._process)
        self._resources.callback(self._process.kill)

    def _watch(self, attempt: runner.Attempt) -> bool:
        """Sends the job's heartbeat until it finishes (True), or is cancelled or reassigned (False)."""
        beaten = time.monotonic()
        while not self._has_finished(_POLL_SECONDS):
            try:
                if not attempt.is_ours():
                    return False
                if time.monotonic() - beaten >= runner.HEARTBEAT_SECONDS:
                    beaten = time.monotonic()
                    attempt.update()
            except runner.TRANSIENT_DB_ERRORS:
                connection.close()  # The sweeper's thread logs the outage.
        return True

    def _has_finished(self, within_seconds: float) -> bool:
        """Raises EOFError if the child has died."""
        return self._pipe.poll(within_seconds) and self._pipe.recv()

    def _interrupt(self) -> None:
        if self._process:
            self._process.send_signal(STOP_SIGNAL)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(CLEANING_SECONDS)
        self.close()
