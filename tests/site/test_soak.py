"""The default set-up at work, with its heartbeat 15 times as fast. benchmarks/soak.py does the same for an hour."""

import time

from tests.client import Client, make_tokens
from tests.helpers import PLAIN, corpus, write_files
from tests.installation import Installation, eventually
from tests.usage import growth, leaks, usage_of

ROUNDS, HEARTBEAT_SECONDS = 14, 0.4
MARKUP = {"spans": [{"id": "s", "label": "SIGNAL", "fragments": [[11, 16]]}]}


def work(lead):
    """Returns an export that it has started."""
    lead.session.close()  # A new connection, which either web process may take.
    held = lead.post("projects/p/next/")["next"]
    lead.post(f"annotations/{held['id']}/submit/", markup=MARKUP, base_version=held["version"])
    assert lead.call("GET", "projects/p/map/map.csv").text.count("\n") == 1
    return lead.post("projects/p/exports/", format="bio")


def test_connections_descriptors_and_memory_stay_flat(tmp_path):
    installation = Installation(tmp_path / "home", RUBRICATOR_SILENCE_SECONDS="3")
    with installation.serving() as server:
        lead = Client(server.url, *make_tokens(installation, "", 0))
        lead.post("projects/", name="p")
        lead.call("PATCH", "projects/p/learning/", json={"automatic": False})
        texts = write_files(tmp_path, corpus(*[PLAIN] * (ROUNDS + 1))) / "corpus.txt"
        lead.finish(lead.start_import("p", texts, split="train"))
        lead.finish(work(lead))
        eventually(lambda: not lead.get("projects/p/workers/")["troubles"])
        samples = []
        for _ in range(ROUNDS):
            due, export = time.monotonic() + HEARTBEAT_SECONDS, work(lead)
            time.sleep(max(due - time.monotonic(), 0))
            samples.append(usage_of(server.process))
        grown = growth(samples[:3], samples[-3:])
        assert {role for role, _ in grown} >= {"web", "default worker", "default worker's jobs", "ml worker"}
        assert not leaks(grown, megabytes=30) and grown.keys() == samples[-1].keys()
        assert lead.download(export).count(b"\tB-SIGNAL\n") == ROUNDS + 1
