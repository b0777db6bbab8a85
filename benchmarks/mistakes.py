"""Plants one mistake in each of 5% of the training contexts, and counts those in the first tenth of the queue.

python -m benchmarks.mistakes CORPUS [--seeds 1] [--features FOLDER]
"""

import argparse
import json
import random
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from annotator.corpus.formats import inline, writing
from annotator.corpus.formats.records import InputFile, Record
from annotator.schemes import built_in
from benchmarks.planting import KINDS, plant
from benchmarks.setting import learning_installation

SCHEME = built_in("problem-solving")
PLANTED_SHARE, READ_SHARE = 0.05, 0.1


def with_mistakes(records: list[Record], seed: int) -> tuple[list[Record], dict[str, str]]:
    """The records, and the kind of mistake in each spoilt one by its id."""
    chance, spoilt, kinds = random.Random(seed), list(records), {}
    untried = chance.sample(range(len(records)), len(records))
    for kind in islice(cycle(KINDS), round(PLANTED_SHARE * len(records))):
        while not (markup := plant(kind, records[at := untried.pop()].text, records[at].markup, SCHEME, chance)):
            pass
        spoilt[at], kinds[records[at].id] = replace(records[at], markup=markup), kind
    return spoilt, kinds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the problem-solving corpus's folder")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--features", type=Path)
    options = parser.parse_args()

    records = list(inline.read(InputFile(options.corpus / "train" / "training_docs.txt", "train"), SCHEME))
    for seed in options.seeds:
        spoilt, kinds = with_mistakes(records, seed)
        with learning_installation(options.features) as (installation, scratch):
            writing.write(spoilt, SCHEME, "jsonl", scratch / "spoilt.jsonl")
            installation.run("import", "spoilt", scratch / "spoilt.jsonl", "--gold", "--split", "train")
            ranked = [row["id"] for row in json.loads(installation.run("mistakes", "spoilt", "--json"))]
        found = Counter(kinds[id] for id in ranked[: round(READ_SHARE * len(ranked))] if id in kinds)
        counts = {"contexts": len(ranked), "planted": len(kinds), "in_the_first_tenth": found.total()}
        print(json.dumps({"seed": seed, **counts, "by_kind": {kind: found[kind] for kind in KINDS}}), flush=True)


if __name__ == "__main__":
    main()
