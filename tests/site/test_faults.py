"""Each part is killed in the middle of an import, an export and a training, while people go on saving."""

import json
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import psutil
import pytest

from tests.client import Client, make_tokens
from tests.deployments import OUTAGES, Embedded, Team
from tests.helpers import DEMO, PARSER, corpus, json_lines, write_files
from tests.installation import eventually

SIZE, POOL = 2500, 3000
NOTES = "[span.note for markup in Revision.objects.values_list('markup', flat=True) for span in markup.spans]"


class Annotator:
    """Saves a draft, reads it back and submits it, and keeps the note of each submission that was acknowledged."""

    def __init__(self, client, name):
        self.client, self.name, self.acknowledged, self.stop = client, name, [], threading.Event()

    def work(self):
        for number in count(1):
            if self.stop.wait(0.25):
                return
            held, note = self.client.post("projects/pool/next/")["next"], f"{self.name} {number}"
            markup = {"spans": [{"id": "s", "label": "SIGNAL", "fragments": [[3, 8]], "note": note}]}
            save = {"markup": markup, "base_version": held["version"], "writer": self.name}
            self.client.call("PUT", f"annotations/{held['id']}/draft/", json=save | {"sequence": 1})
            assert self.client.get(f"annotations/{held['id']}/")["markup"]["spans"][0]["note"] == note
            self.client.post(f"annotations/{held['id']}/submit/", **save, sequence=2)
            self.acknowledged.append(note)


class Study:
    def __init__(self, deployment, folder):
        self.deployment, installation = deployment, deployment.installation
        self.corpus = write_files(folder, corpus(*[f"{PARSER}\n" + "It runs on and on . " * 12] * SIZE)) / "corpus.txt"
        write_files(folder, {"pool.jsonl": json_lines(*[{"text": "It fails."}] * POOL)})
        deployment.await_health()
        installation.run("import", "pool", folder / "pool.jsonl", "--split", "test")
        installation.shell(
            "from annotator.actions.overlap import replan\nRound.objects.update(shared_percent=0)\n"
            "replan(Project.objects.get())"
        )
        lead, *self.tokens = make_tokens(installation, "pool", 2)
        self.lead, self.watcher = (Client(deployment.url, lead, patient=True) for _ in range(2))
        self.create("learnt")
        for copy in range(8):
            text = re.sub(r"(?m) S-\d+$", rf"{copy}\g<0>", (DEMO / "gold.txt").read_text())
            self.lead.finish(
                self.lead.start_import("learnt", write_files(folder, {"a.txt": text}) / "a.txt", gold=True)
            )

    def create(self, project):
        self.lead.post("projects/", name=project)
        self.lead.call("PATCH", f"projects/{project}/learning/", json={"automatic": False})

    @contextmanager
    def annotating(self, name):
        clients = [Client(self.deployment.url, token, patient=True) for token in self.tokens]
        self.people = [Annotator(client, f"{name} {number}") for number, client in enumerate(clients)]
        with ThreadPoolExecutor() as threads:
            working = [threads.submit(person.work) for person in self.people]
            try:
                yield
            finally:
                for person in self.people:
                    person.stop.set()
            for one in working:
                one.result()

    def await_saves(self):
        before = [len(person.acknowledged) for person in self.people]
        eventually(lambda: all(len(one.acknowledged) > had + 1 for one, had in zip(self.people, before, strict=True)))

    @contextmanager
    def counting(self, project):
        """Every number of contexts that the project is seen to have."""
        seen, stop = set(), threading.Event()

        def look():
            while not stop.wait(0.1):
                seen.add(self.watcher.get(f"projects/{project}/contexts/", page_size=1)["count"])

        with ThreadPoolExecutor() as threads:
            looking = threads.submit(look)
            try:
                yield seen
            finally:
                stop.set()
            looking.result()

    def interrupt(self, job, queue, stage, victim):
        """Its worker is held still for a moment, so that the job can't end between the look and the kill."""
        job = self.lead.follow(job, until=lambda job: job["message"].startswith(stage))
        workers = self.deployment.families(queue)
        assert job["state"] == "running", job
        for worker in workers:
            worker.suspend()
        with self.deployment.without(victim):
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.resume()
            if victim not in ("web", "database"):
                self.await_saves()
        return self.lead.finish(job)


@pytest.fixture(scope="module", params=[Embedded, pytest.param(Team, marks=pytest.mark.team)])
def study(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("home"), RUBRICATOR_SILENCE_SECONDS="5") as deployment:
        yield Study(deployment, tmp_path_factory.mktemp("files"))


# Each takes a minute, so `make test` has only the one that kills every embedded process.
@pytest.mark.parametrize(
    "victim", [*(pytest.param(one, marks=pytest.mark.team) for one in ("web", "default", "broker", "ml")), "database"]
)
def test_nothing_is_lost_doubled_or_half_done(study, victim, request):
    request.applymarker(pytest.mark.allow_log(*OUTAGES[victim]))
    lead, installation = study.lead, study.deployment.installation
    study.create(victim)
    with study.annotating(victim):
        with study.counting(victim) as sizes:
            study.interrupt(lead.start_import(victim, study.corpus, annotator="a"), "default", "Storing", victim)
        exported = study.interrupt(lead.post(f"projects/{victim}/exports/", format="bio"), "default", "Export", victim)
        trained = study.interrupt(lead.post("projects/learnt/models/", learner="crf"), "ml", "Training", victim)
        study.await_saves()
    assert sizes <= {0, SIZE}
    assert lead.download(exported).count(b"\tB-SOLUTION\n") == SIZE
    assert trained["result"]["model"] == max(one["number"] for one in lead.get("projects/learnt/models/")["results"])
    marked = lead.download(lead.post("projects/learnt/exports/", format="jsonl", origin="model"))
    assert any(json.loads(line)["markup"]["spans"] for line in marked.splitlines())

    notes, revisions, seats, whole_models = json.loads(
        installation.shell(
            "import json; from django.db.models import Count, Max; from mlbackend.actions.storage import folder_of\n"
            f"print(json.dumps([[note for note in {NOTES} if note.startswith({victim!r})],"
            f"Revision.objects.filter(annotation__project__slug={victim!r}).count(),"
            "Assignment.objects.values('context').annotate(n=Count('pk')).aggregate(most=Max('n'))['most'],"
            "[sorted(path.name for path in folder_of(model).iterdir()) for model in TrainedModel.objects.all()]]))"
        )
    )
    assert Counter(notes) == Counter(note for person in study.people for note in person.acknowledged)
    assert (revisions, seats) == (SIZE, 1)
    assert whole_models[0] and all(files == whole_models[0] for files in whole_models)
    study.deployment.await_health()
