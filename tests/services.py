"""PostgreSQL and Redis of our own, on loopback and in temporary folders.

`python -m tests.services COMMAND…` runs a command with RUBRICATOR_TEST_DATABASE_URL naming such a PostgreSQL.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil
import psycopg2
import redis

from tests.installation import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps PostgreSQL's servers off the path."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"{name} is not installed; docs/development.md says what `make test-team` needs."
    return str(found)


def kill(pid):
    """`kill -9` of a process that we started, and of all that it started."""
    with suppress(psutil.NoSuchProcess):
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Service:
    def __init__(self):
        self.port, self.password = free_port(), secrets.token_hex(16)
        self.folder = Path(tempfile.mkdtemp(prefix="rubricator-service-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)
        shutil.rmtree(self.folder)

    def start(self):
        """After a kill it may take a second try, while the last of the old processes goes."""
        self.process = self.launch()

        def is_up():
            if self.process.poll() is not None:
                self.process = self.launch()
            with suppress(psycopg2.OperationalError, redis.ConnectionError):
                return self.answers()

        eventually(is_up)

    def kill(self):
        kill(self.process.pid)
        self.process.wait(60)


class Postgres(Service):
    def __init__(self):
        super().__init__()
        self.url = f"postgres://rubricator:{self.password}@127.0.0.1:{self.port}/postgres"
        # It refuses to run as root.
        self.options = {
            "cwd": self.folder,
            "stdout": subprocess.DEVNULL,
            "user": "nobody" if os.getuid() == 0 else None,
        }
        (self.folder / "password").write_text(self.password)
        if self.options["user"]:
            shutil.chown(self.folder, self.options["user"])
        settings = ["--username=rubricator", "--pwfile=password", "--auth=scram-sha-256", "--locale=C.UTF-8"]
        subprocess.run([program("initdb"), "--no-sync", *settings, "data"], check=True, timeout=120, **self.options)

    def launch(self):
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return subprocess.Popen([*command, "-c", "log_min_messages=panic"], **self.options)

    def answers(self):
        with closing(psycopg2.connect(self.url, connect_timeout=30)):
            return True


class Redis(Service):
    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def launch(self):
        settings = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", self.password]
        return subprocess.Popen([program("redis-server"), *settings], cwd=self.folder, stdout=subprocess.DEVNULL)

    def answers(self):
        with redis.from_url(self.url, socket_timeout=30) as client:
            return client.ping()


if __name__ == "__main__":
    with Postgres() as database:
        code = subprocess.call(sys.argv[1:], env=os.environ | {"RUBRICATOR_TEST_DATABASE_URL": database.url})
    sys.exit(code)
