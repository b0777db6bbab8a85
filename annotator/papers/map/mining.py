"""Running a model over a project's papers."""

import time
from dataclasses import replace
from typing import Any

from annotator.corpus.cue_phrases import cue_scorer
from annotator.corpus.wording import counted
from annotator.jobs.queue import enqueue
from annotator.jobs.runner import Attempt, Work
from annotator.papers.map.actions import unmined
from annotator.papers.map.models import MapRow, MinedPaper
from annotator.papers.map.passages import mine
from annotator.papers.map.rows import new_row, supersede
from annotator.papers.map.semantic_search import embed_rows
from annotator.papers.models import Paper
from annotator.schemes import focus_of
from mlbackend.actions import storage
from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.models import TrainedModel
from mlbackend.queries.learning import require_model

# After this long a job queues its successor, so that training and suggesting get their turn on the same worker.
SECONDS_IN_A_JOB = 60


def mine_papers(model: TrainedModel, work: Work, seconds: float | None = None) -> int:
    """Mark papers until the time is up, saving each when it is done. Return how many are left."""
    project, started = model.project, time.monotonic()
    pipeline, focus = storage.load(model, Work()), focus_of(project.scheme)
    scorer = (storage.load_classifiers(model) or cue_scorer(focus)) if focus else None
    total, due = project.papers.count(), list(unmined(model).values_list("pk", flat=True))
    has_encoder = True
    for done, id in enumerate(due, total - len(due)):
        paper = Paper.objects.select_related("project").get(pk=id)
        setup = replace(pipeline.setup, progress=work.progress)
        setup = setup.during(done / total, (done + 1) / total, f"Marking paper {done + 1:,} of {total:,}")
        setup.progress("", 0)
        found = mine(paper.text, replace(pipeline, setup=setup), scorer)
        with work.publishing():
            MinedPaper.objects.update_or_create(paper=paper, defaults={"model_number": model.number})
            paper.map_rows.exclude(model_number=None).delete()
            MapRow.objects.bulk_create([new_row(paper, finding, model.number) for finding in found], batch_size=500)
            supersede(paper)
        # The map and its word search work without the encoder. A search by meaning will report the failure.
        try:
            if has_encoder:
                embed_rows(paper.map_rows.all(), Work())
        except EncoderUnavailable:
            has_encoder = False
        if seconds and time.monotonic() - started > seconds:
            return total - done - 1
    return 0


def summary(model: TrainedModel) -> str:
    rows = MapRow.objects.filter(project=model.project_id, model_number=model.number)
    found = counted(rows.count(), "statement" if model.own_scheme.anchors else "span")
    papers = counted(model.project.papers.count(), "paper")
    return f"Model {model.number} found {found} in {papers}, {rows.filter(is_linked=True).count():,} of them linked."


@storage.showing_downloads
def run_mining(attempt: Attempt) -> dict[str, Any]:
    job = attempt.job
    model = require_model(attempt.project, job.arguments["model"])
    if left := mine_papers(model, attempt, SECONDS_IN_A_JOB):
        with attempt.publishing():
            return {"papers_left": left, "next_job": enqueue(attempt.project, "mine", job.author, **job.arguments).pk}
    return {"papers_left": 0, "lines": [summary(model)]}
