import contextlib
import ipaddress
import os
import socket
import sqlite3
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from filelock import FileLock, Timeout

from annotator.actions.accounts import needs_first_account
from annotator.extensions import job_kinds
from annotator.jobs.sweeper import requeue_all
from annotator.site import processes
from annotator.site.supervisor import Child, ChildFailed, supervise


class Command(BaseCommand):
    help = "Run the web server and the workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: this machine only)")
        parser.add_argument(
            "--port", type=int, default=8000, help="port to listen on (default: 8000; 0 picks a free one)"
        )

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        try:
            with FileLock(settings.HOME / "serve.lock", timeout=0), _listen(host, port) as listener:
                if settings.EMBEDDED_BROKER:
                    _renew_broker()
                self._announce(host, listener)
                connection.close()
                supervise([_web_server(host, listener), *_workers()])
        except Timeout:
            raise CommandError(f"Rubricator is already running on {settings.HOME}.") from None
        except ChildFailed as error:
            raise CommandError(error) from None

    def _announce(self, host: str, listener: socket.socket) -> None:
        address, port = listener.getsockname()[:2]
        shown = f"[{host}]" if ":" in host else host
        self.stdout.write(
            f"Rubricator is at http://{shown}:{port}/ and keeps its data in {settings.HOME}. Ctrl-C stops it."
        )
        if needs_first_account() and not ipaddress.ip_address(address).is_loopback:
            self.stdout.write("Open it now: whoever comes first makes the administrator's account.")
        self.stdout.flush()


def _listen(host: str, port: int) -> socket.socket:
    """The supervisor holds the socket, so that requests wait instead of failing while the web server starts."""
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512
        )
    except (OSError, OverflowError) as error:
        raise CommandError(f"Can't listen on {host}, port {port}: {error}. Try another --port.") from None


def _renew_broker() -> None:
    """The embedded broker never deletes a delivered message, so it starts empty and the jobs are sent again."""
    for suffix in ("", "-wal", "-shm"):
        settings.HOME.joinpath(f"{settings.EMBEDDED_BROKER}{suffix}").unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(str(settings.EMBEDDED_BROKER))) as broker:
        broker.execute("PRAGMA journal_mode=WAL")
    requeue_all()


def _web_server(host: str, listener: socket.socket) -> Child:
    everywhere = ipaddress.ip_address(listener.getsockname()[0]).is_unspecified
    names = os.environ.get("RUBRICATOR_ALLOWED_HOSTS") or ("*" if everywhere else f"[{host}]" if ":" in host else host)
    command = processes.web_server(f"fd://{listener.fileno()}")
    return Child("web server", command, {"RUBRICATOR_ALLOWED_HOSTS": names}, keep_open=(listener.fileno(),))


def _workers() -> list[Child]:
    return [
        Child(
            f"{queue} worker",
            processes.worker(queue),
            processes.worker_environment(queue),
            niceness=processes.niceness(queue),
        )
        for queue in sorted({kind.queue for kind in job_kinds().values()})
    ]
