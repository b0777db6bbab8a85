"""Having the current model mark contexts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from annotator.corpus.formats.records import Record
from annotator.corpus.text import Text
from annotator.jobs.runner import Attempt, Work
from annotator.models import URGENT, Assignment, Context, Project, Suggestion
from mlbackend.actions import storage
from mlbackend.learners.contract import Prediction
from mlbackend.models import TrainedModel
from mlbackend.queries.contexts import waiting
from mlbackend.queries.learning import learning_of, require_model
from mlbackend.selection.policy import RANDOM, SAMPLE, rescored
from mlbackend.selection.strategies import priorities

# Suggestions are saved in small batches, so that the first ones appear within seconds.
_BATCH = 16


def suggest(project: Project, work: Work, with_sample: bool = True) -> int:
    """Suggests for the contexts that people have open or asked for, then for a sample of the queue, and ranks it."""
    model, strategy = require_model(project), learning_of(project).strategy
    if not model.is_suggesting(project):
        return 0
    pipeline = storage.load(model, Work())
    in_hand = project.assignments.filter(state=Assignment.State.OPEN, blind=False, context__blind=False)
    pressing = [
        *in_hand.values_list("context", flat=True),
        *waiting(project).filter(priority__gte=URGENT).values_list("pk", flat=True),
    ]
    done = set(Suggestion.objects.filter(context__in=pressing, model_number=model.number).values_list("pk", flat=True))
    ids = [id for id in dict.fromkeys(pressing) if id not in done] + (_sample(project, strategy) if with_sample else [])
    scored: dict[int, tuple[Text, Prediction]] = {}
    for at in range(0, len(ids), _BATCH):
        work.progress("Suggesting", at / len(ids))
        contexts = Context.objects.in_bulk(ids[at : at + _BATCH])
        texts = [context.text for context in contexts.values()]
        batch = dict(zip(contexts, zip(texts, pipeline.predict(texts), strict=True), strict=True))
        scored |= batch
        with work.publishing():
            if not _still_wanted(model, strategy):
                return len(scored)
            for id in Context.objects.filter(pk__in=batch, blind=False).values_list("pk", flat=True):
                values = {"markup": batch[id][1].markup, "model_number": model.number}
                Suggestion.objects.update_or_create(context_id=id, defaults=values)
            if strategy != RANDOM:
                _set_priorities(batch, priorities(strategy, list(batch.values())))
    if strategy != RANDOM and with_sample:
        # A context's priority may depend on the other contexts, so the final order needs all the batches.
        order = priorities(strategy, list(scored.values()))
        with work.publishing():
            if _still_wanted(model, strategy):
                waiting(project).filter(priority__gt=0, priority__lt=URGENT).update(priority=0)
                _set_priorities(scored, order)
    return len(ids)


def _sample(project: Project, strategy: str) -> list[int]:
    """The contexts that earlier models ranked highest, whose features are cached, and then some unscored ones."""
    queue = waiting(project).filter(priority__lt=URGENT).order_by("-priority", "draw").values_list("pk", flat=True)
    if strategy == RANDOM:
        return list(queue[:SAMPLE])
    return [*queue.filter(priority__gte=0)[: rescored(SAMPLE)], *queue.filter(priority__lt=0)[:SAMPLE]]


def _still_wanted(model: TrainedModel, strategy: str) -> bool:
    """False if a lead has rolled back, or changed the rules or the strategy, since the job began."""
    now = TrainedModel.objects.filter(pk=model.pk).first()
    return now is not None and now.is_suggesting(now.project) and learning_of(now.project).strategy == strategy


def _set_priorities(ids: Iterable[int], values: list[float]) -> None:
    for id, value in zip(ids, values, strict=True):
        Context.objects.filter(pk=id, blind=False, priority__lt=URGENT).update(priority=value)


@storage.showing_downloads
def run_suggesting(attempt: Attempt) -> dict[str, Any]:
    return {"contexts": suggest(attempt.project, attempt, attempt.job.arguments.get("sample", True))}


def mark_records(project: Project, records: Iterable[Record]) -> Iterator[Record]:
    pipeline = storage.load(require_model(project), Work())
    remaining = iter(records)
    while batch := list(islice(remaining, _BATCH)):
        for record, prediction in zip(batch, pipeline.predict([record.text for record in batch]), strict=True):
            yield replace(record, markup=prediction.markup)
