"""The command lines of the web server and the workers, which are the same under `serve` and on their own."""

import os
import sys


def web_server(bind: str, processes: int = 2, grace_seconds: int = 2) -> list[str]:
    return [
        *(sys.executable, "-m", "gunicorn", "annotator.site.wsgi", "--preload", "--no-control-socket"),
        *("--bind", bind, "--workers", str(processes)),
        # gunicorn starts these threads as needed, and they only wait for Django's few. See request_pool.py.
        *("--threads", "500", "--worker-connections", "1000"),
        *("--log-level", "warning", "--graceful-timeout", str(grace_seconds)),
        # Outlast a proxy's idle timeout. With the default of 2 s, a save can be sent on a connection as we close it.
        *("--keep-alive", "150"),
    ]


def worker(queue: str) -> list[str]:
    return [
        *(sys.executable, "-m", "celery", "--app", "annotator.site.worker", "--quiet", "worker"),
        *("--queues", queue, "--hostname", f"{queue}@%h", "--pool", "solo"),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def worker_environment(queue: str) -> dict[str, str]:
    """Limits torch's threads, so that training leaves a core to the web server."""
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(_cores() - 1, 1))
    return {"OMP_NUM_THREADS": threads if queue == "ml" else "1"}


def _cores() -> int:
    """The number of cores that this process may use. macOS has no CPU affinity, so there it is all of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def niceness(queue: str) -> int:
    return 10 if queue == "ml" else 5
