"""Rubricator beside Label Studio, one after the other, each on its embedded defaults and through HTTP.

python -m benchmarks.side_by_side CORPUS/train/training_docs.txt [--contexts 10000] [--label-studio VENV]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import requests

from benchmarks import label_studio
from benchmarks.workload import Corpus, Times, create_project, cycle, percentile, sign_in
from tests.client import Client, make_tokens
from tests.deployments import Embedded
from tests.installation import eventually

SAMPLES, WARMING, ANNOTATORS, CYCLES = 60, 3, 8, 15
# Enough unmarked contexts for every cycle, with some to spare.
TO_DO = 211

# Asks for the next context and submits it, as one person. Returns the context's id.
Annotator = Callable[[Times], str]


def annotate(alone: Annotator, team: Sequence[Annotator]) -> dict[str, float]:
    """One person works alone, and then the whole team at once, with no pauses."""
    times, done = Times(), list[str]()
    for number in range(WARMING + SAMPLES):
        alone(times if number >= WARMING else Times())

    def work(annotator: Annotator) -> None:
        for _ in range(CYCLES):
            # Label Studio answers 500 when its database is locked. Such a cycle counts as failed.
            with suppress(requests.HTTPError):
                done.append(annotator(Times()))

    with times.of("team"), ThreadPoolExecutor(len(team)) as threads:
        list(threads.map(work, team))
    return {
        **{step: percentile(times[step], 0.5) for step in ("next", "save")},
        "rate": len(done) / times["team"][0],
        "twice": len(done) - len(set(done)),
        "failed": len(team) * CYCLES - len(done),
    }


def ours(corpus: Corpus, size: int, folder: Path) -> dict[str, float]:
    marked = corpus.write(folder / "marked.jsonl", range(size))
    unmarked = corpus.write(folder / "unmarked.jsonl", range(size, size + TO_DO), marked=False)
    times, started = Times(), time.perf_counter()
    with Embedded(folder / "home") as server:
        eventually(lambda: label_studio.answers(server.url))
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

        people = sign_in(server.installation, server.url, "bench", 1 + ANNOTATORS)
        alone, *team = (partial(cycle, person, "bench", corpus) for person in people)
        annotating = annotate(alone, team)

        create_project(lead, "theirs")
        untokenised = corpus.write(folder / "tasks.json", range(size), "label-studio")
        with times.of("import of its format"):
            lead.finish(lead.start_import("theirs", untokenised, annotator="someone"))
    return {
        **{work: times[work][0] for work in ("import", "import of its format", "jsonl", "bio")},
        **annotating,
        "start": first_start,
        "web": web / 2**20,
        "all": everything / 2**20,
    }


def theirs(corpus: Corpus, size: int, folder: Path, python: Path) -> dict[str, float]:
    to_do = range(size, size + TO_DO)
    marked = corpus.write(folder / "marked.json", range(size), "label-studio")
    unmarked = corpus.write(folder / "unmarked.json", to_do, "label-studio", marked=False)
    results = label_studio.results_by_id(corpus.write(folder / "results.json", to_do, "label-studio"))
    times = Times()
    with label_studio.serving(python, folder / "label-studio") as server:
        time.sleep(2)
        memory = psutil.Process(server.process.pid).memory_info().rss / 2**20

        lead = label_studio.Account(server)
        print(f"Label Studio {lead.call('GET', 'api/version').json()['release']}, {size:,} annotated contexts\n")
        project = lead.create_project()
        with times.of("import"):
            imported = lead.import_tasks(project, marked)
        assert imported["task_count"] == imported["annotation_count"] == size
        with times.of("jsonl"):
            exported = lead.export(project, "JSON")
        assert len(exported.json()) == size
        with times.of("bio"):
            exported = lead.export(project, "CONLL2003")
        assert exported.content.count(b"\n\n") == size
        lead.import_tasks(project, unmarked)

        alone, *team = (partial(label_studio.Account(server).cycle, project, results) for _ in range(1 + ANNOTATORS))
        annotating = annotate(alone, team)
    return {
        **{work: times[work][0] for work in ("import", "jsonl", "bio")},
        "import of its format": times["import"][0],
        **annotating,
        "start": server.seconds_to_start,
        "web": memory,
        "all": memory,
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
    "failed": "Submissions that failed",
    "start": "First start (s)",
    "web": "A web process at rest (MiB)",
    "all": "All processes at rest (MiB)",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    # Earlier releases took SCRIPT VENV before the corpus. The venv is still used, and the script is not needed.
    parser.add_argument("earlier", nargs="*", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("corpus", type=Path, help="a file of the problem-solving corpus")
    label_studio.add_arguments(parser)
    given = parser.parse_args()
    corpus = Corpus(given.corpus)
    python = label_studio.python_with_label_studio(given.earlier[-1] if given.earlier else given.label_studio)
    with tempfile.TemporaryDirectory() as folder:
        other = theirs(corpus, given.contexts, Path(folder), python)
        own = ours(corpus, given.contexts, Path(folder))

    def lead(key: str) -> str:
        if key in ("twice", "failed"):
            return ""
        return f"{own[key] / other[key] if key == 'rate' else other[key] / own[key]:.1f}"

    print("| | Rubricator | Label Studio | Times as good |\n|---|---:|---:|---:|")
    for key, title in TITLES.items():
        print(f"| {title} | {own[key]:.4g} | {other[key]:.4g} | {lead(key)} |")


if __name__ == "__main__":
    main()
