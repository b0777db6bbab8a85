"""Rubricator beside Label Studio, one after the other, each on its embedded defaults and through HTTP.

python -m benchmarks.side_by_side label_studio_bench.py LABEL_STUDIO_VENV train.jsonlines
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import requests

from benchmarks.workload import Corpus, Times, create_project, cycle, percentile, sign_in
from tests.client import Client, make_tokens
from tests.deployments import Embedded
from tests.installation import eventually

# As the other script has them.
SAMPLES, WARMING, ANNOTATORS, CYCLES = 60, 3, 8, 15


def ours(corpus: Corpus, size: int, folder: Path) -> dict[str, float]:
    marked = corpus.write(folder / "marked.jsonl", range(size))
    unmarked = corpus.write(folder / "unmarked.jsonl", range(size, size + 211), marked=False)
    times, started = Times(), time.perf_counter()
    with Embedded(folder / "home") as server:
        eventually(lambda: _answers(server.url))
        first_start = time.perf_counter() - started
        server.await_health()
        time.sleep(2)
        (master,) = server.processes("web")
        web = max(process.memory_info().rss for process in [master, *master.children()])
        family = psutil.Process(server.process.pid)
        everything = sum(process.memory_full_info().pss for process in [family, *family.children(recursive=True)])

        lead = Client(server.url, *make_tokens(server.installation, "", 0))
        create_project(lead, "bench")
        with times.of("import"):
            imported = lead.finish(lead.start_import("bench", marked, annotator="someone"))
        assert imported["result"]["new"] == size
        for format, ending in (("jsonl", b"\n"), ("bio", b"\n\n\n\n")):
            with times.of(format):
                exported = lead.download(lead.post("projects/bench/exports/", format=format))
            assert exported.count(ending) == size
        lead.finish(lead.start_import("bench", unmarked))

        alone, *team = sign_in(server.installation, server.url, "bench", 1 + ANNOTATORS)
        for number in range(WARMING + SAMPLES):
            cycle(alone, "bench", corpus, times if number >= WARMING else Times())
        with times.of("team"), ThreadPoolExecutor(ANNOTATORS) as threads:
            work = threads.map(lambda one: [cycle(one, "bench", corpus, Times()) for _ in range(CYCLES)], team)
            done = [id for ids in work for id in ids]

        create_project(lead, "theirs")
        untokenised = corpus.write(folder / "tasks.json", range(size), "label-studio")
        with times.of("import of its format"):
            lead.finish(lead.start_import("theirs", untokenised, annotator="someone"))
    return {
        **{work: times[work][0] for work in ("import", "import of its format", "jsonl", "bio")},
        **{work: percentile(times[work], 0.5) for work in ("next", "save")},
        "rate": len(done) / times["team"][0],
        "twice": len(done) - len(set(done)),
        "start": first_start,
        "web": web / 2**20,
        "all": everything / 2**20,
    }


def _answers(url: str) -> bool:
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=60).ok
    return False


def theirs(figures: dict[str, Any]) -> dict[str, float]:
    return {
        **dict.fromkeys(("import", "import of its format"), figures["import"]["wall_s"]),
        "jsonl": figures["export_json"]["wall_s"],
        "bio": figures["export_conll"]["wall_s"],
        "next": figures["next_task"]["p50_ms"],
        "save": figures["save_annotation"]["p50_ms"],
        "rate": figures["concurrent"]["saved_per_s"],
        "twice": figures["concurrent"]["same_task_twice"],
        "start": figures["cold_start_empty_dir"]["wall_s"],
        **dict.fromkeys(("web", "all"), figures["idle_rss_mib"]),
    }


TITLES = {
    "import": "Import, each its own format (s)",
    "import of its format": "Import, both Label Studio's format (s)",
    "jsonl": "Export as JSONL or JSON (s)",
    "bio": "Export as BIO or CoNLL (s)",
    "next": "Next context, median (ms)",
    "save": "Save, median (ms)",
    "rate": "Submissions a second from eight",
    "twice": "Contexts handed out twice",
    "start": "First start (s)",
    "web": "A web process at rest (MiB)",
    "all": "All processes at rest (MiB)",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("script", "venv", "jsonlines"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--contexts", type=int, default=10_000)
    given = parser.parse_args()
    command = [sys.executable, given.script, given.venv, given.jsonlines, str(given.contexts), "--submits", "0"]
    other = theirs(json.loads(subprocess.check_output(command)))
    with tempfile.TemporaryDirectory() as folder:
        own = ours(Corpus(given.jsonlines), given.contexts, Path(folder))

    def lead(key: str) -> str:
        return "" if key == "twice" else f"{own[key] / other[key] if key == 'rate' else other[key] / own[key]:.1f}"

    print("| | Rubricator | Label Studio | Times as good |")
    for key, title in TITLES.items():
        print(f"| {title} | {own[key]:.4g} | {other[key]:.4g} | {lead(key)} |")


if __name__ == "__main__":
    main()
