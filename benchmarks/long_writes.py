"""How long a save waits on SQLite, while ten people save and a long write is under way.

python -m benchmarks.long_writes training_docs.txt
"""

import argparse
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks.setting import learning_installation
from benchmarks.workload import Corpus, Times, create_project, percentile, sign_in
from tests.client import Client, make_tokens

PEOPLE, SAVES_A_CONTEXT = 10, 5


def save_until(over: threading.Event, person: Client, corpus: Corpus, times: Times, pause: float) -> None:
    held = person.post("projects/bench/next/")["next"]
    for sequence in count(1):
        if over.wait(random.uniform(0, 2 * pause)):
            return
        markup = corpus.markup(held["context"]["id"])
        save = {"markup": markup, "base_version": held["version"], "writer": "tab", "sequence": sequence}
        with times.of("save"):
            if sequence % SAVES_A_CONTEXT:
                person.call("PUT", f"annotations/{held['id']}/draft/", json=save)
            else:
                held = person.post(f"annotations/{held['id']}/submit/?next=true", **save)["next"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--contexts", type=int, default=20_000)
    parser.add_argument("--pause", type=float, default=0.5, help="mean seconds between one person's saves")
    parser.add_argument("--papers", type=int, default=300)
    given = parser.parse_args()
    corpus, numbers = Corpus(given.corpus), range(given.contexts)

    with learning_installation(None) as (installation, folder), installation.serving() as server:
        lead = Client(server.url, make_tokens(installation, "", 0)[0], patient=True)
        for name in ("bench", "other"):
            create_project(lead, name)
        unmarked = corpus.write(folder / "unmarked.jsonl", range(given.contexts, given.contexts + 3000), marked=False)
        lead.finish(lead.start_import("bench", unmarked))
        people = sign_in(installation, server.url, "bench", PEOPLE)
        marked, archive = corpus.write(folder / "marked.jsonl", numbers), folder / "bench.zip"
        papers = write_papers(corpus, given.papers, folder / "papers")

        def measure(name: str, write: Callable[[], object]) -> None:
            over, times, started = threading.Event(), Times(), time.monotonic()
            with ThreadPoolExecutor(PEOPLE) as threads:
                saving = [threads.submit(save_until, over, one, corpus, times, given.pause) for one in people]
                try:
                    write()
                finally:
                    over.set()
                for one in saving:
                    one.result()
            half, most, slowest = (percentile(times["save"], share) for share in (0.5, 0.99, 1))
            waits = f"half within {half:.0f} ms, 99% within {most:.0f}, the slowest {slowest:.0f}"
            print(f"{name}, {time.monotonic() - started:.0f} s: {len(times['save'])} saves, {waits}", flush=True)

        def importing(**owner: str) -> Callable[[], object]:
            return lambda: lead.finish(lead.start_import("bench", marked, **owner))

        measure("Nothing", lambda: time.sleep(10))
        measure("Importing one person's work", importing(annotator="first"))
        measure("Importing a second person's on the same contexts", importing(annotator="second"))
        measure("Accepting unanimous contexts", lambda: accept_unanimous(lead, seconds=30))
        measure("Reindexing", lambda: installation.run("reindex", "bench"))
        installation.run("export-project", "bench", "--out", archive)
        measure("Importing the project's archive", lambda: installation.run("import-project", archive, "--name", "c"))
        measure("Deleting that copy", lambda: installation.run("delete-project", "c", "--yes"))
        installation.run("import", "other", corpus.write(folder / "texts.jsonl", numbers, marked=False))
        measure("Importing gold on older contexts", lambda: installation.run("import", "other", marked, "--gold"))
        measure("Adding papers", lambda: installation.run("import", "other", papers, "--contexts", "paragraphs"))


def accept_unanimous(lead: Client, seconds: int) -> None:
    """It is cancelled then, since every context is like the last."""
    job, end = lead.post("projects/bench/adjudication/unanimous/"), time.monotonic() + seconds
    job = lead.follow(job, until=lambda _: time.monotonic() > end)
    assert job["state"] != "failed", job
    lead.call("POST", f"jobs/{job['id']}/cancel/")


def write_papers(corpus: Corpus, number: int, folder: Path) -> Path:
    """Each has 40 of the corpus's contexts as paragraphs, with their words shuffled so that none is a repeat."""
    folder.mkdir()
    for at in range(number):
        words = [record.text.content.split() for record in random.sample(corpus.originals, 40)]
        paragraphs = (" ".join(random.sample(one, len(one))) for one in words)
        (folder / f"{at}.txt").write_text("\n\n".join([f"Paper {at}", "Introduction", *paragraphs]), encoding="utf-8")
    return folder


if __name__ == "__main__":
    main()
