"""What the processes of a running server hold, to see whether it grows."""

from contextlib import suppress
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    # To the embedded database and broker.
    connections: int
    descriptors: int
    threads: int
    megabytes: int


def usage_of(server):
    """By each process's role and id."""
    found = {}
    for process in (psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            connections = sum(file.path.endswith(".sqlite3") for file in process.open_files())
            held = Usage(connections, process.num_fds(), process.num_threads(), process.memory_info().rss // 2**20)
            found[_role(process), process.pid] = held
    return found


def _role(process):
    words = process.cmdline()
    if "--queues" in words:
        return f"{words[words.index('--queues') + 1]} worker"
    if "annotator.jobs.child" in words:
        return f"{_role(process.parent())}'s jobs"
    return "web" if "gunicorn" in words else "supervisor"


def growth(early, late):
    """For each process in all the samples: the least that it held late, less the most that it held early."""
    return {
        process: Usage(
            *(
                min(sample[process][at] for sample in late) - max(sample[process][at] for sample in early)
                for at in range(len(Usage._fields))
            )
        )
        for process in early[0]
        if all(process in sample for sample in (*early, *late))
    }


def leaks(grown, megabytes):
    """A web process opens a connection for each of its four threads, when they are first needed together."""
    return {
        (role, pid): held
        for (role, pid), held in grown.items()
        if any(map(int.__gt__, held, Usage(4, 12, 8, megabytes) if role == "web" else Usage(1, 3, 1, megabytes)))
    }
