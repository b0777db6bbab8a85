"""The process in which a worker's jobs run, one at a time. `job_process.py` starts and ends it."""

import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import django
from django.db import close_old_connections

from annotator.jobs.orphans import die_with_parent

STOP_SIGNAL = signal.SIGUSR1
# These signals reach the whole process group. We ignore them, since the worker lets the job finish before it exits.
SHUTDOWN_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main(worker: Connection) -> None:
    die_with_parent()
    for number in SHUTDOWN_SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SHUTDOWN_SIGNALS)
    django.setup()
    from annotator.jobs import runner

    # SystemExit breaks into a loop or a wait, runs the job's `finally` blocks, and passes every `except Exception`.
    signal.signal(STOP_SIGNAL, lambda *_: sys.exit())
    with suppress(SystemExit, EOFError, ConnectionError):
        while job := worker.recv():
            close_old_connections()
            runner.perform(runner.Attempt(job))
            worker.send(True)
    # A normal exit would wait for any thread that a library has left hanging.
    os._exit(0)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
