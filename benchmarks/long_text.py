"""Agreement, adjudication and a release on one text with thousands of linkable spans by each of two people.

python -m benchmarks.long_text [--spans 2500 5000 10000] [--sentence-words 12]

Each step runs in a process of its own, which reports its CPU time for that step and its peak memory.
"""

import argparse
import json
import random
from pathlib import Path

from annotator.corpus.formats import writing
from annotator.corpus.formats.records import Record
from annotator.corpus.markup import Markup, MarkupBuilder
from annotator.corpus.scheme_file import read_scheme
from annotator.corpus.text import Text
from benchmarks.setting import new_installation
from tests.installation import Installation

SCHEME = """
name = "long"
labels = [{ name = "CAUSE" }, { name = "EFFECT" }]
links = [{ name = "causes", sources = ["CAUSE", "EFFECT"], targets = ["CAUSE", "EFFECT"] }]
"""
WORDS_PER_SPAN = 3

SETUP = """
import resource, time
from django.test import Client
from annotator.actions import adjudication, agreement, releases
from annotator.corpus.release.contents import Recipe
from annotator.jobs.runner import Work
from annotator.queries.adjudication import case_of
from annotator.queries.agreement import scope_named
lead = User.objects.update_or_create(username="lead", defaults={"is_superuser": True})[0]
client = Client(SERVER_NAME="localhost")
client.force_login(lead)
differing, alike = (Project.objects.get(name=name) for name in ("differing", "alike"))
context = differing.contexts.get()
started = time.process_time()
"""
REPORT = "\nprint(time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)"
STEPS = {
    "agreement": "assert agreement.measure(scope_named(differing, 'blind'), Work()).figures['contexts'] == 1",
    "merge": "assert case_of(context).merge.disputes",
    "adjudication page": "assert client.get(f'/contexts/{context.pk}/').status_code == 200",
    "unanimous": "assert adjudication.accept_unanimous(alike, lead, Work()) == 1",
    "release": "releases.make_release(alike, Recipe('v1'), lead, Work())",
}


def marked(text: Text, seed: int, share_changed: float) -> Markup:
    """A chain of linked spans. In `share_changed` of the places the label, the end or the link is another."""
    chance, builder = random.Random(seed), MarkupBuilder("drawn")
    for at in range(0, len(text.tokens), WORDS_PER_SPAN):
        change = chance.choice(["label", "end", "link"]) if chance.random() < share_changed else ""
        end = text.tokens[at + 1 if change == "end" else at][1]
        builder.span("EFFECT" if change == "label" else "CAUSE", (text.tokens[at][0], end))
        if at and change != "link":
            builder.link("causes", builder.spans[-2], builder.spans[-1])
    return builder.build()


def load(installation: Installation, scratch: Path, spans: int, sentence_words: int) -> None:
    words = [f"w{at}" for at in range(spans * WORDS_PER_SPAN)]
    text = Text.from_words(words[at : at + sentence_words] for at in range(0, len(words), sentence_words))
    scheme, file = scratch / "scheme.toml", scratch / "long.jsonl"
    scheme.write_text(SCHEME, encoding="utf-8")
    for project, share_changed in (("differing", 0.2), ("alike", 0)):
        for seed, name in enumerate(("first", "second")):
            record = Record("long", "long", text, marked(text, seed, share_changed))
            writing.write([record], read_scheme(SCHEME), "jsonl", file)
            installation.run("import", project, file, "--scheme", scheme, "--annotator", name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, nargs="+", default=[2500, 5000, 10_000])
    parser.add_argument("--sentence-words", type=int, default=12)
    options = parser.parse_args()

    for spans in options.spans:
        results: dict[str, object] = {"spans": spans}
        with new_installation() as (installation, scratch):
            load(installation, scratch, spans, options.sentence_words)
            for name, step in STEPS.items():
                seconds, megabytes = map(float, installation.shell(SETUP + step + REPORT).split())
                results[name] = {"cpu_seconds": round(seconds, 2), "peak_mb": round(megabytes)}
        print(json.dumps(results), flush=True)


if __name__ == "__main__":
    main()
