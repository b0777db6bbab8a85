"""A large annotated corpus made from the real one, and annotators who work on it as the editor does."""

import math
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from annotator.corpus.formats import reading, writing
from annotator.corpus.formats.records import Record
from annotator.schemes import DEFAULT_SCHEME, built_in
from tests.client import Client
from tests.installation import Installation

SCHEME = built_in(DEFAULT_SCHEME)


class Corpus:
    """Its contexts are repeated under new ids."""

    def __init__(self, path: Path) -> None:
        self.originals = list(reading.gather([path], "", path.parent).records(SCHEME))

    def records(self, numbers: range, *, marked: bool = True) -> Iterator[Record]:
        for number in numbers:
            copy, at = divmod(number, len(self.originals))
            one = self.originals[at]
            yield replace(one, id=f"{at}#{copy}", source=f"{one.source}#{copy}", markup=one.markup if marked else None)

    def write(self, out: Path, numbers: range, format: str = "jsonl", *, marked: bool = True) -> Path:
        writing.write(self.records(numbers, marked=marked), SCHEME, format, out)
        return out

    def markup(self, id: str) -> Any:
        return msgspec.to_builtins(self.originals[int(id.partition("#")[0])].markup)


def sign_in(installation: Installation, url: str, project: str, count: int) -> list[Client]:
    """New annotators of the project, each with a browser's cookies."""
    keys = installation.shell(
        "import secrets; from django.test import Client\n"
        f"for number in range({count}):\n"
        "    user, client = User.objects.create(username=secrets.token_hex()), Client()\n"
        f"    Membership.objects.create(project=Project.objects.get(slug={project!r}), user=user)\n"
        "    client.force_login(user); print(client.session.session_key)"
    )
    return [as_browser(url, key) for key in keys.split()]


def as_browser(url: str, session: str) -> Client:
    client, csrf = Client(url, ""), secrets.token_hex(16)
    client.session.headers = {"X-CSRFToken": csrf, "Cookie": f"rubricator_session={session}; rubricator_csrf={csrf}"}
    return client


def create_project(lead: Client, name: str) -> None:
    """It trains only when asked, and each context goes to one person."""
    lead.post("projects/", name=name)
    lead.call("PATCH", f"projects/{name}/learning/", json={"automatic": False})
    (main,) = lead.get(f"projects/{name}/rounds/")["results"]
    lead.call("PATCH", f"projects/{name}/rounds/{main['id']}/", json={"shared_percent": 0})


class Times(dict[str, list[float]]):
    @contextmanager
    def of(self, work: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.setdefault(work, []).append(time.perf_counter() - started)


def cycle(client: Client, project: str, corpus: Corpus, times: Times) -> str:
    """Ask for the next context and submit its markup. Returns its id."""
    with times.of("next"):
        held = client.post(f"projects/{project}/next/")["next"]
    markup = corpus.markup(held["context"]["id"])
    with times.of("save"):
        client.post(f"annotations/{held['id']}/submit/", markup=markup, base_version=held["version"])
    return str(held["context"]["id"])


def percentile(seconds: Sequence[float], share: float) -> float:
    """In milliseconds, by nearest rank."""
    return round(1000 * sorted(seconds)[math.ceil(share * len(seconds)) - 1], 1)
