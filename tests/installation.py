"""A real installation in a folder of its own, driven as a user would: by the `rubricator` command."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

COMMAND = Path(sys.executable).with_name("rubricator")
_ONLY_FOR_TESTS = ("DATABASE_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen


class Installation:
    def __init__(self, home, **environment):
        self.home, self.command = home, COMMAND
        inherited = {name: value for name, value in os.environ.items() if name not in _ONLY_FOR_TESTS}
        self.environment = inherited | {"RUBRICATOR_HOME": str(home), **environment}

    def run(self, *arguments):
        command = [self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True).stdout

    def shell(self, code):
        return self.run("shell", "-v", "0", "-c", code).strip()

    @contextmanager
    def serving(self):
        command = [self.command, "serve", "--port", "0"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Server(re.search(r"http://\S+(?=/ )", process.stdout.readline())[0], process)
            finally:
                process.terminate()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return result
