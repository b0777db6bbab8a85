"""The two set-ups as processes that a test can kill: `rubricator serve`, and the services of docker-compose.yml."""

import re
import secrets
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import requests
import yaml

from tests.installation import COMMAND, Installation, eventually, first_line, stop
from tests.services import Postgres, Redis, free_port, kill

COMPOSE_FILE = Path(__file__).parents[1] / "docker-compose.yml"
# What the log may have while each part is away.
OUTAGES = {
    "web": ("The web server stopped with code -9",),
    "default": ("The default worker stopped with code -9", "lost its worker"),
    "ml": ("The ml worker stopped with code -9", "lost its worker"),
    "broker": ("database is locked", "redis.exceptions.ConnectionError", "Cannot connect to redis"),
    "database": ("Service Unavailable", "lost its worker"),
}


class Deployment:
    def health(self, which=""):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/health/{which}", timeout=30).json()
        return {"ok": False}

    def families(self, role):
        """Its processes, with those in which their jobs run."""
        return [member for process in self.processes(role) for member in (process, *process.children(recursive=True))]

    def await_health(self):
        eventually(lambda: self.health()["ok"], 90)


class Embedded(Deployment):
    def __init__(self, home, **environment):
        self.installation, self.port = Installation(home, **environment), free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.process = self.installation.start("serve", "--port", self.port)
        return self

    def __exit__(self, *_):
        stop(self.process)

    def processes(self, role):
        word = "gunicorn" if role == "web" else f"{role}@%h"
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE and word in child.cmdline()]

    @contextmanager
    def without(self, victim):
        """The broker and the database are files. One is down while it is locked, and the other with all its users."""
        if victim == "broker":
            lock = "import sqlite3, sys; held = sqlite3.connect(sys.argv[1])\n"
            lock += "held.execute('BEGIN EXCLUSIVE'); print(); input()"
            command = [sys.executable, "-uc", lock, self.installation.home / "broker.sqlite3"]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
                assert first_line(holder)
                yield
                holder.kill()
        elif victim == "database":
            family = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            self.process.wait(60)
            eventually(lambda: not any(map(_is_running, family)))
            yield
            self.__enter__()
        else:
            (process,) = self.processes(victim)
            kill(process.pid)
            yield


def _is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


class Team(Deployment):
    """The compose file's own commands and environment, with the addresses of servers on loopback."""

    def __init__(self, home, variables=None, **environment):
        self.database, self.broker, port = Postgres(), Redis(), free_port()
        self.url = f"http://127.0.0.1:{port}"
        values = {
            "POSTGRES_PASSWORD": self.database.password,
            "REDIS_PASSWORD": self.broker.password,
            "RUBRICATOR_SECRET_KEY": secrets.token_hex(32),
            "RUBRICATOR_ENCODER": Installation(home).environment.get("RUBRICATOR_ENCODER", ""),
        } | (variables or {})
        text = re.sub(
            r"\$\{(\w+):([-?])([^}]*)\}",
            lambda found: values[found[1]] if found[2] == "?" else values.get(found[1]) or found[3],
            COMPOSE_FILE.read_text(),
        )
        for theirs, ours in {
            "postgres:5432/rubricator": f"127.0.0.1:{self.database.port}/postgres",
            "redis:6379": f"127.0.0.1:{self.broker.port}",
            "0.0.0.0": "127.0.0.1",
            '"8000"': f'"{port}"',
            ":8000/": f":{port}/",
        }.items():
            assert theirs in text
            text = text.replace(theirs, ours)
        self.services = yaml.safe_load(text)["services"]
        given = {name: value or "" for name, value in self.services["web"]["environment"].items()}
        self.installation, self.running = Installation(home, **given | environment), {}

    def __enter__(self):
        with ExitStack() as self.stack:
            self.stack.enter_context(self.database)
            self.stack.enter_context(self.broker)
            self.stack.callback(lambda: [self.stop(role) for role in list(self.running)])
            for role in ("web", "default", "ml"):
                self.start(role)
            self.stack = self.stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def command(self, words):
        return [COMMAND.with_name(words[0]), *words[1:]]

    def start(self, role):
        service = self.services[role]
        program, *arguments = service["command"]
        assert program == COMMAND.name
        self.running[role] = [
            self.installation.start(*arguments) for _ in range(service.get("deploy", {}).get("replicas", 1))
        ]

    def stop(self, role):
        for process in self.running.pop(role):
            kill(process.pid)
            process.wait(60)

    def processes(self, role):
        return [psutil.Process(process.pid) for process in self.running[role]]

    def is_healthy(self, role, **environment):
        """By the service's own health check."""
        command = self.command(self.services[role]["healthcheck"]["test"][1:])
        environment = self.installation.environment | environment
        return not subprocess.run(command, env=environment, capture_output=True, timeout=120).returncode

    @contextmanager
    def without(self, victim):
        """What comes back afterwards is what `restart: unless-stopped` would bring back."""
        if service := {"database": self.database, "broker": self.broker}.get(victim):
            service.kill()
            yield
            service.start()
        else:
            self.stop(victim)
            yield
            self.start(victim)
