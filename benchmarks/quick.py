"""`quick` on little data, its time to retrain in a real worker, and what that does to annotators' saves.

python -m benchmarks.quick CORPUS [--samples 3] [--runs 3] [--features FOLDER]
"""

import argparse
import http.client
import json
import random
import time
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

from benchmarks.setting import learning_installation, spread
from tests.installation import Installation, eventually

FEW, RETRAINED_ON = 50, 200
_SECONDS_BETWEEN_SAVES = 0.1


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.address = url.removeprefix("http://")
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def __call__(self, method: str, path: str, body: Any = None) -> Any:
        connection = http.client.HTTPConnection(self.address)
        connection.request(method, f"/api/v1/{path}", body and json.dumps(body), self.headers)
        with connection.getresponse() as response:
            if response.status >= 300:
                raise SystemExit(f"{path}: {response.status} {response.read()!r}")
            return json.load(response)


def import_sample(installation: Installation, name: str, corpus: Path, size: int, seed: int, scratch: Path) -> None:
    blocks = (corpus / "train" / "training_docs.txt").read_text(encoding="utf-8").strip().split("\n\n")
    (scratch / "sample.txt").write_text("\n\n".join(random.Random(seed).sample(blocks, size)), encoding="utf-8")
    installation.run("import", name, scratch / "sample.txt", "--gold", "--split", "train")


def score_from_few(installation: Installation, corpus: Path, seed: int, scratch: Path) -> float:
    import_sample(installation, name := f"few{seed}", corpus, FEW, seed, scratch)
    installation.run("import", name, corpus / "dev" / "dev_docs.txt", "--gold", "--split", "dev")
    installation.run("train", name, "--seed", seed)
    return json.loads(installation.run("evaluate", name, "--split", "dev", "--json"))["spans"]["micro"]["f1"]


def time_retraining(installation: Installation, corpus: Path, runs: int, scratch: Path) -> dict[str, Any]:
    import_sample(installation, "loop", corpus, RETRAINED_ON, 0, scratch)
    installation.run("train", "loop")  # Fills the cache.
    started = time.perf_counter()
    installation.run("train", "loop")
    whole_command = time.perf_counter() - started
    (scratch / "open.txt").write_text("The parser fails on tweets. We propose a new one.")
    installation.run("import", "loop", scratch / "open.txt", "--split", "train")
    token = installation.shell(
        "from annotator.actions.accounts import issue_token\n"
        "print(issue_token(User.objects.create_superuser('lead'), 'benchmark'))"
    )
    with installation.serving() as server:
        api = Api(server.url, token)
        eventually(lambda: api("POST", "projects/loop/next/")["next"])
        draft = api("POST", "projects/loop/next/")["next"]
        # Until the worker has loaded its libraries and done its first suggesting.
        eventually(
            lambda: (
                installation.shell("print(Job.objects.exclude(state='done').count(), Suggestion.objects.count())")
                == "0 1"
            ),
            300,
        )

        def save() -> float:
            time.sleep(_SECONDS_BETWEEN_SAVES)
            span = {"id": "s", "label": "SIGNAL", "fragments": [[11, 12 + draft["version"] % 5]]}
            body, asked = {"markup": {"spans": [span]}, "base_version": draft["version"]}, time.perf_counter()
            draft["version"] = api("PUT", f"annotations/{draft['id']}/draft/", body)["version"]
            return 1000 * (time.perf_counter() - asked)

        idle, busy, seconds = [], [], []
        for _ in range(runs):
            time.sleep(3)
            idle += [save() for _ in range(50)]
            job, asked = api("POST", "projects/loop/models/", {"only_if_better": True}), time.perf_counter()
            while (state := api("GET", f"jobs/{job['id']}/")["state"]) in ("queued", "running"):
                busy += [save() for _ in range(3)]
            if state != "done":
                raise SystemExit("The training failed.")
            seconds.append(round(time.perf_counter() - asked, 1))

    def described(times: list[float]) -> dict[str, float]:
        return spread(times) | {"p95_ms": round(quantiles(times, n=20)[-1], 1)}

    return {
        "seconds_in_a_worker": seconds,
        "seconds_as_a_command": round(whole_command, 1),
        "saves_idle": described(idle),
        "saves_while_training": described(busy),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the problem-solving corpus's folder")
    parser.add_argument("--samples", type=int, default=3, help=f"of {FEW} contexts, each scored on dev")
    parser.add_argument("--runs", type=int, default=3, help="of retraining")
    parser.add_argument("--features", type=Path)
    options = parser.parse_args()

    if options.samples:
        with learning_installation(options.features) as (installation, scratch):
            scores = [score_from_few(installation, options.corpus, seed, scratch) for seed in range(options.samples)]
        print(json.dumps({"contexts": FEW, "span_f1": scores, "mean": mean(scores)}), flush=True)
    if options.runs:
        with learning_installation(options.features) as (installation, scratch):
            print(json.dumps(time_retraining(installation, options.corpus, options.runs, scratch), indent=2))


if __name__ == "__main__":
    main()
