"""PostgreSQL and Redis at two sizes of project, and then fifty annotators on the larger while a model trains.

python -m benchmarks.scale training_docs.txt
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from benchmarks.setting import session_cookie
from benchmarks.workload import Corpus, Times, as_browser, create_project, cycle, percentile, sign_in
from tests.client import Client, make_tokens
from tests.deployments import Team
from tests.installation import eventually

PAGES = (
    "overview", "annotate", "my-work", "rubric", "agreement", "adjudicate", "browse", "concordance", "model",
    "mistakes", "map", "people", "plan", "papers", "files", "releases", "jobs", "audit",
)  # fmt: skip
ROUNDS, PEOPLE, PAUSE_SECONDS, SAVES_A_CONTEXT = 40, 50, 2, 5


class Site:
    """One person has marked `size` contexts, and another a tenth of them too. A further tenth are unmarked."""

    def __init__(self, team: Team, corpus: Corpus, size: int, folder: Path) -> None:
        self.team, self.times, self.peaks = team, Times(), dict[str, int]()
        team.await_health()
        self.lead = lead = Client(team.url, *make_tokens(team.installation, "", 0))
        create_project(lead, "bench")
        marked = corpus.write(folder / "marked.jsonl", range(size))
        with self._measured("Import"):
            lead.finish(lead.start_import("bench", marked, annotator="first"))
        lead.finish(lead.start_import("bench", corpus.write(marked, range(0, size, 10)), annotator="second"))
        lead.finish(lead.start_import("bench", corpus.write(marked, range(size, size + size // 10), marked=False)))
        self.browser = as_browser(team.url, session_cookie(team.installation)).session
        (self.annotator,) = sign_in(team.installation, team.url, "bench", 1)
        self.open_pages(Times())
        eventually(lambda: not any(lead.get("jobs/", state=state)["count"] for state in ("queued", "running")), 300)

    @contextmanager
    def _measured(self, work: str) -> Iterator[None]:
        """With the most memory that any web or worker process had meanwhile."""
        (master,) = self.team.processes("web")
        processes = [Path(f"/proc/{one.pid}") for one in (*self.team.families("default"), *master.children())]
        for process in processes:
            (process / "clear_refs").write_text("5")
        with self.times.of(work):
            yield
        peaks = (int((process / "status").read_text().split("VmHWM:")[1].split()[0]) for process in processes)
        self.peaks[work] = max(peaks) // 1024

    def export(self, format: str) -> None:
        with self._measured(f"Export as {format}"):
            self.lead.download(self.lead.post("projects/bench/exports/", format=format, origin="first"))

    def open_pages(self, times: Times) -> None:
        for page, path in {"projects": "/", **{page: f"/projects/bench/{page}/" for page in PAGES}}.items():
            with times.of(f"Page: {page}"):
                self.browser.get(self.team.url + path).raise_for_status()


def compare(small: Site, large: Site, corpus: Corpus) -> None:
    """They take turns, so that a slow spell of the machine hits both."""
    for format in ("jsonl", "bio"):
        for site in (small, small, large, small):
            site.export(format)
    for _ in range(ROUNDS):
        for site in (small, large):
            site.open_pages(site.times)
            cycle(site.annotator, "bench", corpus, site.times)
    for work in small.times:
        one, other = (percentile(site.times[work], 0.5) for site in (small, large))
        memory = f"; {small.peaks[work]} and {large.peaks[work]} MiB at most" if work in small.peaks else ""
        print(f"{work}: {one} and {other} ms, {other / one:.2f} times{memory}", flush=True)


def crowd(site: Site, corpus: Corpus, seconds: int) -> None:
    people, times = sign_in(site.team.installation, site.team.url, "bench", PEOPLE), Times()
    training = site.lead.follow(site.lead.post("projects/bench/models/"), until=lambda job: job["progress"] > 0)
    end = time.monotonic() + seconds

    def work(person: Client) -> None:
        """On a fixed beat, so that a slow answer doesn't lighten the load. Any error ends the benchmark."""
        held, due = None, time.monotonic() + random.uniform(0, PAUSE_SECONDS)
        for sequence in count(1):
            time.sleep(max(due - time.monotonic(), 0))
            if (due := due + PAUSE_SECONDS) > end:
                return
            with times.of("request"):
                if not held:
                    held = person.post("projects/bench/next/")["next"]
                    continue
                markup = corpus.markup(held["context"]["id"])
                save = {"markup": markup, "base_version": 0, "writer": "tab", "sequence": sequence}
                if sequence % SAVES_A_CONTEXT:
                    person.call("PUT", f"annotations/{held['id']}/draft/", json=save)
                else:
                    held = person.post(f"annotations/{held['id']}/submit/?next=true", **save)["next"]

    with ThreadPoolExecutor(PEOPLE) as threads:
        list(threads.map(work, people))
    after = site.lead.get(f"jobs/{training['id']}/")
    assert after["state"] == "running", f"The training did not last: {after}"
    spread = ", ".join(f"{share:.0%} within {percentile(times['request'], share)} ms" for share in (0.5, 0.95, 0.99, 1))
    print(f"{len(times['request'])} requests from {PEOPLE} annotators, no error: {spread}")
    print(f"Meanwhile the training went from “{training['message']}” to “{after['message']}”.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--contexts", type=int, nargs=2, default=(10_000, 100_000))
    parser.add_argument("--seconds", type=int, default=120, help="for which the annotators work")
    given = parser.parse_args()
    corpus = Corpus(given.corpus)
    with ExitStack() as stack:
        sites = []
        for size in given.contexts:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            team = Team(folder / "home", {"DEFAULT_WORKERS": "1"}, RUBRICATOR_LOG_LEVEL="warning")
            sites.append(Site(stack.enter_context(team), corpus, size, folder))
        compare(*sites, corpus)
        crowd(sites[1], corpus, given.seconds)


if __name__ == "__main__":
    main()
