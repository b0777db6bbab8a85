"""Searching the map by meaning, in a worker."""

from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from annotator.jobs.runner import Attempt, Work
from annotator.models import Project
from annotator.papers.map.models import MapRow
from annotator.papers.map.rows import Filters, matching
from mlbackend.actions import storage
from mlbackend.learners.catalogue import SENTENCE_ENCODER
from mlbackend.learners.sentence_embeddings import embed

MOST_RANKED = 200
_ROWS_AT_ONCE = 256


def _encoder() -> str:
    return settings.SENTENCE_ENCODER or SENTENCE_ENCODER


def embed_rows(rows: QuerySet[MapRow], work: Work) -> None:
    """Embed each row's statement with its sentence, which often explains what an “it” or “this” refers to."""
    due = list(rows.filter(superseded=False).exclude(embedded_by=_encoder()).values_list("pk", flat=True))
    for at in range(0, len(due), _ROWS_AT_ONCE):
        work.progress("Reading the map", at / len(due))
        chunk = list(MapRow.objects.filter(pk__in=due[at : at + _ROWS_AT_ONCE]).only("finding"))
        phrases = embed([row.finding.phrase.split() or ["."] for row in chunk], _encoder())
        both = (phrases + embed([row.finding.excerpt.split() for row in chunk], _encoder())).astype(np.float32)
        for row, vector in zip(chunk, both / np.linalg.norm(both, axis=1, keepdims=True), strict=True):
            row.embedding, row.embedded_by = vector.astype("<f2").tobytes(), _encoder()
        with work.publishing():
            MapRow.objects.bulk_update(chunk, ["embedding", "embedded_by"], batch_size=100)


def rank(project: Project, question: str, filters: Filters, work: Work) -> list[int]:
    """The ids of the matching rows that are closest to the question, the closest first."""
    work.progress("Reading the question", 0)
    asked = embed([question.split()], _encoder())[0].astype(np.float32)
    embed_rows(project.map_rows.all(), work)
    rows = matching(project, filters).filter(embedded_by=_encoder()).order_by().values_list("pk", "embedding")
    closeness = {id: float(np.frombuffer(vector or b"", "<f2") @ asked) for id, vector in rows.iterator()}
    return sorted(closeness, key=lambda id: -closeness[id])[:MOST_RANKED]


@storage.showing_downloads
def run_search(attempt: Attempt) -> dict[str, Any]:
    given = attempt.job.arguments
    return {"rows": rank(attempt.project, given["question"], Filters(**given["filters"]), attempt)}
