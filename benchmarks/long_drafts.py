"""A web process's memory while a text of 499,000 characters with 5,000 spans is saved again and again.

python -m benchmarks.long_drafts
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.setting import new_installation
from tests.client import Client, make_tokens
from tests.installation import eventually, stop
from tests.services import free_port

SENTENCE = "The old parser fails on short tweets from the web. "
CHARACTERS, SPANS = 499_000, 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--saves", type=int, default=140)
    saves = parser.parse_args().saves
    starts = range(0, SPANS * len(SENTENCE), len(SENTENCE))
    spans = [{"id": f"s{start}", "label": "SIGNAL", "fragments": [[start + 15, start + 20]]} for start in starts]
    with new_installation() as (installation, scratch):
        (scratch / "long.jsonl").write_text(json.dumps({"text": SENTENCE * (CHARACTERS // len(SENTENCE))}))
        installation.run("import", "long", scratch / "long.jsonl", "--split", "train")
        port, megabytes = free_port(), {}
        (token,) = make_tokens(installation, "", 0)
        lead = Client(f"http://127.0.0.1:{port}", token, patient=True)
        with installation.start("web", "--port", port, "--processes", 1) as web:
            try:
                held = lead.post("projects/long/next/")["next"]
                with ThreadPoolExecutor() as threads:  # Together, so that the saves then go round all its threads.
                    list(threads.map(lambda _: Client(lead.url, token).get(f"annotations/{held['id']}/"), range(4)))
                (process,) = eventually(psutil.Process(web.pid).children)
                version, seconds = held["version"], process.cpu_times().user
                for save in range(saves + 1):
                    if save % 20 == 0 or save == 1:
                        megabytes[save] = process.memory_info().rss // 2**20
                    spans[0]["note"] = str(save)
                    body = {"markup": {"spans": spans}, "base_version": version}
                    version = lead.call("PUT", f"annotations/{held['id']}/draft/", json=body).json()["version"]
                each = round(1000 * (process.cpu_times().user - seconds) / (saves + 1))
            finally:
                stop(web)
    print(json.dumps({"megabytes_after_saves": megabytes, "cpu_ms_a_save": each}, indent=2))


if __name__ == "__main__":
    main()
