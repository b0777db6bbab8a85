"""Installs, starts and drives a stock Label Studio, for the benchmarks that compare with it.

On its own it times Label Studio's editor, and prints JSON for `benchmarks.editor --beside`:

python -m benchmarks.label_studio CORPUS/train/training_docs.txt [--contexts 10000] [--label-studio VENV]
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
from playwright.sync_api import Page, Request, sync_playwright

from annotator.corpus.formats.label_studio.writer import ID_KEY
from benchmarks.editor import SUBMISSIONS
from benchmarks.setting import spread
from benchmarks.workload import SCHEME, Corpus, Times
from tests.browser.driver import QUIET
from tests.installation import eventually, stop
from tests.services import free_port

VERSION = "1.23.2"
OWN_VENV = Path(__file__).parents[1] / ".venv-label-studio"

_NO_TELEMETRY = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
# No setting stops it from looking for Redis, or from fetching tips from GitHub. So it is run without connections.
_RUN_OFFLINE = """
import socket, sys

def refuse(*_):
    raise ConnectionRefusedError("This benchmark makes no outgoing connections.")

look_up = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **named: look_up(host, *rest, **named) if host == "127.0.0.1" else refuse()
socket.socket.connect = refuse

from label_studio.server import main
sys.exit(main())
"""
_TEXT = ".lsf-htx-richtext"
# From the next click until the frame after the one that shows another text. In between, its page shows none.
_UNTIL_NEXT_TEXT = """(selector) => {
    const read = () => document.querySelector(selector)?.innerText;
    const before = read();
    const isNext = () => read() && read() !== before && document.querySelector(selector).checkVisibility();
    window.timing = new Promise((resolve) => document.addEventListener("click", ({ timeStamp }) => {
        const done = () => resolve(performance.now() - timeStamp);
        const look = () => requestAnimationFrame(isNext() ? done : look);
        look();
    }, { once: true, capture: true }));
}"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--contexts", type=int, default=10_000, help="how many are annotated already")
    parser.add_argument(
        "--label-studio",
        type=Path,
        metavar="VENV",
        help=f"a virtual environment that has it. By default {VERSION} is installed into {OWN_VENV.name}",
    )


def python_with_label_studio(venv: Path | None) -> Path:
    python = (venv or OWN_VENV).absolute() / "bin" / "python"
    if venv is None:
        subprocess.run([sys.executable, "-m", "venv", OWN_VENV], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", f"label-studio=={VERSION}"], check=True, stdout=sys.stderr
        )
    elif not python.with_name("label-studio").is_file():
        sys.exit(f"{venv} is not a virtual environment with Label Studio. Leave it out to have one installed.")
    return python


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    seconds_to_start: float


@contextmanager
def serving(python: Path, home: Path) -> Iterator[Server]:
    """`label-studio start` on loopback, with its default SQLite database in a new folder."""
    home.mkdir()
    port, log = free_port(), home / "server.log"
    url = f"http://127.0.0.1:{port}"
    options = ["--no-browser", "--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", str(home)]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **_NO_TELEMETRY}
    started = time.perf_counter()
    with log.open("wb") as out:
        command = [str(python), "-c", _RUN_OFFLINE, "start", *options]
        process = subprocess.Popen(command, env=environment, cwd=home, stdout=out, stderr=out)
    try:
        eventually(lambda: process.poll() is not None or answers(f"{url}/user/login/"), 900)
        assert process.poll() is None, f"Label Studio did not start:\n{log.read_text()[-3000:]}"
        yield Server(url, process, time.perf_counter() - started)
    finally:
        stop(process)


def answers(url: str) -> bool:
    with requests.Session() as session, suppress(requests.ConnectionError):
        session.trust_env = False
        return session.get(url, timeout=120).ok
    return False


class Account:
    """A newly signed-up user, who sends the requests that Label Studio's own pages send."""

    def __init__(self, server: Server) -> None:
        self.url, self.session = server.url, requests.Session()
        self.session.trust_env = False
        self.call("GET", "user/signup/")
        form = {"email": f"{secrets.token_hex(6)}@example.org", "password": secrets.token_hex(12)}
        form["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        self.call("POST", "user/signup/", data=form, allow_redirects=False)

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.session.request(method, f"{self.url}/{path}", timeout=900, **options)
        response.raise_for_status()
        return response

    def create_project(self) -> int:
        labels = "".join(f'<Label value="{name}"/>' for name in SCHEME.label)
        relations = "".join(f'<Relation value="{name}"/>' for name in SCHEME.link)
        config = (
            f'<View><Relations>{relations}</Relations><Labels name="label" toName="text">{labels}</Labels>'
            '<Text name="text" value="$text" granularity="word"/></View>'
        )
        return int(self.call("POST", "api/projects", json={"title": "bench", "label_config": config}).json()["id"])

    def import_tasks(self, project: int, file: Path) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        return self.call("POST", f"api/projects/{project}/import", data=file.read_bytes(), headers=headers).json()

    def export(self, project: int, kind: str) -> requests.Response:
        return self.call("GET", f"api/projects/{project}/export", params={"exportType": kind})

    def cycle(self, project: int, results: dict[str, Any], times: Times) -> str:
        """Asks for the next task and submits its result. Returns the context's id."""
        with times.of("next"):
            task = self.call("POST", "api/dm/actions", params={"id": "next_task", "project": project}, json={}).json()
        id = task["data"][ID_KEY]
        with times.of("save"):
            path = f"api/tasks/{task['id']}/annotations/"
            self.call("POST", path, params={"project": project}, json={"result": results[id], "lead_time": 1}).json()
        return str(id)


def results_by_id(file: Path) -> dict[str, Any]:
    return {task["data"][ID_KEY]: task["annotations"][0]["result"] for task in json.loads(file.read_bytes())}


def time_submissions(page: Page, project: int) -> dict[str, Any]:
    """Marks a span and submits it, as `benchmarks.editor` does in our editor."""
    finished: list[Request] = []
    page.on("requestfinished", lambda request: finished.append(request))
    page.goto(f"/projects/{project}/data?labeling=1")
    page.locator(_TEXT).wait_for()
    page.wait_for_timeout(2000)
    weight = {"requests": len(finished), "bytes_sent": sum(one.sizes()["responseBodySize"] for one in finished[:])}
    times = []
    for _ in range(SUBMISSIONS):
        page.keyboard.press("1")
        page.locator(_TEXT).dblclick(position={"x": 4, "y": 10})
        page.locator(".htx-highlight").first.wait_for()
        page.evaluate(_UNTIL_NEXT_TEXT, _TEXT)
        page.get_by_role("button", name="Submit current annotation").click()
        times.append(page.evaluate("window.timing"))
        page.wait_for_timeout(700)
    return {"cold_page": weight, "submit_to_next_text": spread(times)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file of the problem-solving corpus")
    add_arguments(parser)
    given = parser.parse_args()
    corpus, python = Corpus(given.corpus), python_with_label_studio(given.label_studio)
    with tempfile.TemporaryDirectory() as folder, serving(python, Path(folder) / "home") as server:
        lead, tasks = Account(server), Path(folder) / "tasks.json"
        project, to_do = lead.create_project(), range(given.contexts, given.contexts + SUBMISSIONS + 1)
        lead.import_tasks(project, corpus.write(tasks, range(given.contexts), "label-studio"))
        lead.import_tasks(project, corpus.write(tasks, to_do, "label-studio", marked=False))
        with sync_playwright() as playwright:
            only_loopback = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET + only_loopback)
            profile = browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 900})
            profile.set_default_timeout(120_000)
            for cookie in lead.session.cookies:
                profile.add_cookies([{"name": cookie.name, "value": cookie.value or "", "url": server.url}])
            print(json.dumps(time_submissions(profile.new_page(), project), indent=2))


if __name__ == "__main__":
    main()
