"""Jobs that never report progress. Each first writes the name of its temporary folder to the file `started`."""

import itertools
import os
import signal
import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def _started(attempt):
    started = Path(attempt.job.arguments["started"])
    with tempfile.TemporaryDirectory() as scratch:
        started.write_text(scratch)
        try:
            yield
        finally:
            started.with_name("cleaned up").touch()


def silent_socket(attempt):
    ours, _theirs = socket.socketpair()
    with _started(attempt):
        while True:
            try:
                ours.recv(1)
            except Exception:  # As a library that tries again would.
                continue


def library_call(attempt):
    """It holds the interpreter's lock, so no other thread or signal handler runs."""
    with _started(attempt):
        sum(itertools.repeat(0))


def out_of_memory(attempt):
    os.kill(os.getpid(), signal.SIGKILL)


def process_id(attempt):
    return {"process": os.getpid()}
