"""`serve` as `make run` starts it, for an hour. It exits with 1 on a fault in the log, a restart or a leak.

The problem-solving demo goes from the first visit through annotating, retraining, agreement, adjudication and export.
Then someone saves, reads pages and exports now and then.

python -m benchmarks.soak [--minutes 60]
"""

import argparse
import itertools
import json
import sys
import time
from typing import Any

import requests

from benchmarks.setting import learning_installation
from tests.client import Client
from tests.installation import eventually
from tests.logs import faults
from tests.usage import growth, leaks, usage_of

PAGES = ("overview/", "agreement/", "adjudicate/", "browse/", "model/", "my-work/", "files/", "jobs/")
PAUSE_SECONDS, TRAINING_SECONDS, MAX_GROWTH_MEGABYTES = 3, 1800, 50


class Lead(Client):
    """Signed in as a browser is, by the form of the first visit."""

    def __init__(self, url: str) -> None:
        super().__init__(url, "")
        del self.session.headers["Authorization"]
        self.session.get(url, timeout=120).raise_for_status()
        form = {"name": "lead", "password": "a long test phrase", "demo": "on"}
        self.session.headers["X-CSRFToken"] = self.session.cookies["rubricator_csrf"]
        self.page = self.session.post(f"{url}/welcome/", form, timeout=120).url.removesuffix("overview/")
        self.session.headers["X-CSRFToken"] = self.session.cookies["rubricator_csrf"]
        (demo,) = self.get("projects/")["results"]
        self.project = f"projects/{demo['slug']}"

    def read(self, page: str) -> requests.Response:
        response = self.session.get(self.page + page, timeout=120)
        assert response.status_code == 200 and not response.history, (page, response.status_code)
        return response

    def models(self) -> int:
        return int(self.get(f"{self.project}/models/")["count"])

    def has_done(self, kind: str) -> bool:
        return any(job["kind"] == kind for job in self.get(f"{self.project}/jobs/", state="done")["results"])

    def is_idle(self) -> bool:
        return all(job["state"] not in ("queued", "running") for job in self.get(f"{self.project}/jobs/")["results"])

    def annotate(self) -> dict[str, Any]:
        """Submit one context: its last word as a solution. Returns it, as it was dealt."""
        held: dict[str, Any] = self.post(f"{self.project}/next/")["next"]
        markup = {"spans": [{"id": "s", "label": "SOLUTION", "fragments": held["context"]["tokens"][-2:-1]}]}
        saved = self.call(
            "PUT", f"annotations/{held['id']}/draft/", json={"markup": markup, "base_version": held["version"]}
        )
        self.post(f"annotations/{held['id']}/submit/", markup=markup, base_version=saved.json()["version"])
        return held

    def adjudicate(self, context: int) -> None:
        """By the first option of each disagreement. Where that breaks a rule, by rejecting them all."""
        for take_first in (True, False):
            case, decided = self.get(f"contexts/{context}/disputes/"), set()
            while dispute := next((one for one in case["disputes"] if one["id"] not in decided), None):
                decided.add(dispute["id"])
                choice = dispute["options"][0]["key"] if take_first else "reject"
                case = self.call("PUT", f"contexts/{context}/disputes/{dispute['id']}/", json={"choice": choice}).json()
            if not case["problems"]:
                break
        self.post(f"contexts/{context}/settle/", revisions=case["revisions"], fingerprint=case["fingerprint"])

    def export(self) -> int:
        return len(self.download(self.post(f"{self.project}/exports/", format="jsonl")).splitlines())


def work_through(lead: Lead) -> dict[str, Any]:
    eventually(lambda: lead.has_done("suggest") and lead.is_idle(), TRAINING_SECONDS)
    models, dealt = lead.models(), [lead.annotate() for _ in range(6)]
    eventually(lambda: lead.models() > models and lead.is_idle(), TRAINING_SECONDS)
    figures = eventually(lambda: lead.get(f"{lead.project}/agreement/")["figures"], 300)
    waiting = lead.get(f"{lead.project}/adjudication/")["results"]
    for context in waiting:
        lead.adjudicate(context["number"])
    assert waiting and not lead.get(f"{lead.project}/adjudication/")["count"]
    exported = lead.export()
    lead.finish(lead.post(f"{lead.project}/releases/", name="v1"))
    for page in PAGES:
        lead.read(page)
    eventually(lead.is_idle, TRAINING_SECONDS)
    return {
        "annotated": len(dealt),
        "with_suggestions": sum(bool(held["suggestion"]) for held in dealt),
        "models": lead.models(),
        "fleiss": {name: layer["fleiss"] for name, layer in figures["layers"].items()},
        "adjudicated": len(waiting),
        "exported": exported,
    }


def light_traffic(lead: Lead, number: int) -> None:
    lead.session.close()  # A new connection, which either web process may take.
    held = lead.post(f"{lead.project}/next/")["next"]
    span = {"id": "s", "label": "SOLUTION", "fragments": held["context"]["tokens"][-2:-1], "note": str(number)}
    lead.call(
        "PUT", f"annotations/{held['id']}/draft/", json={"markup": {"spans": [span]}, "base_version": held["version"]}
    )
    lead.read(PAGES[number % len(PAGES)])
    assert lead.session.get(f"{lead.url}/health/", timeout=120).ok
    if not number % 10:
        lead.export()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of light traffic, after the demo")
    minutes = parser.parse_args().minutes
    with learning_installation(None) as (installation, _):
        try:
            with installation.serving() as server:
                lead, started = Lead(server.url), time.monotonic()
                results = work_through(lead) | {"demo_seconds": round(time.monotonic() - started)}
                print(f"The demo is done. {minutes:g} minutes of light traffic follow.", file=sys.stderr)
                samples, end = [], time.monotonic() + 60 * minutes
                for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
                    light_traffic(lead, number)
                    time.sleep(PAUSE_SECONDS)
                    samples.append(usage_of(server.process))
                failed = lead.get(f"{lead.project}/jobs/", state="failed")["count"]
        finally:
            print(*(found := faults(installation.log.text())), sep="\n", file=sys.stderr)
    tenth = max(len(samples) // 10, 1)
    grown = growth(samples[:tenth], samples[-tenth:])
    troubles = {
        "faults_in_the_log": len(found),
        "failed_jobs": failed,
        "restarted": [role for role, _ in samples[0].keys() - samples[-1].keys()],
        "leaking": [role for role, _ in leaks(grown, MAX_GROWTH_MEGABYTES)],
    }
    print(json.dumps(results | {"minutes": minutes} | troubles, indent=2))
    for process in sorted(grown):
        print(f"{process[0]:22} {samples[0][process]} -> {tuple(samples[-1][process])}")
    sys.exit(any(troubles.values()))


if __name__ == "__main__":
    main()
