"""A real installation in a folder of its own, driven as a user would: by the `rubricator` command."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.logs import Log

COMMAND = Path(sys.executable).with_name("rubricator")
_ONLY_FOR_TESTS = ("DATABASE_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen


class Installation:
    """Every process of it is started here, so that all that they log is checked."""

    timeout = 300

    def __init__(self, home, **environment):
        self.home, self.command, self.log = home, COMMAND, Log()
        inherited = {name: value for name, value in os.environ.items() if name not in _ONLY_FOR_TESTS}
        self.environment = inherited | {"RUBRICATOR_HOME": str(home), **environment}

    def run(self, *arguments):
        command = [self.command, *map(str, arguments)]
        ended = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=self.timeout)
        self.log.file.write(ended.stderr.encode())
        ended.check_returncode()
        return ended.stdout

    def shell(self, code):
        return self.run("shell", "-v", "0", "-c", code).strip()

    def start(self, *arguments, stdout=subprocess.DEVNULL):
        command = [self.command, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, stdout=stdout, stderr=self.log.file, text=True)

    @contextmanager
    def serving(self):
        with self.start("serve", "--port", "0", stdout=subprocess.PIPE) as process:
            try:
                address = re.search(r"http://\S+(?=/ )", first_line(process))
                assert address, f"It did not start:\n{self.log.text()}"
                yield Server(address[0], process)
            finally:
                stop(process)


def first_line(process, seconds=120):
    assert select.select([process.stdout], [], [], seconds)[0], f"{process.args} printed nothing."
    return process.stdout.readline()


def stop(process, seconds=60):
    process.terminate()
    try:
        process.wait(seconds)
    finally:
        process.kill()


def eventually(condition, seconds=60, pause=time.sleep):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        pause(0.2)
    return result


def pausing(page):
    """A pause for `eventually` during which Playwright goes on handling the page's routes and events."""
    return lambda seconds: page.wait_for_timeout(1000 * seconds)
