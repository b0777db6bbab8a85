"""Having the current model mark contexts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from annotator.corpus.formats.records import Record
from annotator.jobs.runner import Attempt, Work
from annotator.models import Assignment, Context, Project, Suggestion
from mlbackend import storage
from mlbackend.queries import SAMPLE, require_model, waiting

# Published a few at a time, so that the first suggestions come within seconds.
_BATCH = 16


def suggest(project: Project, work: Work) -> int:
    """Score the contexts that people have open, and a random sample of those that wait."""
    model = require_model(project)
    pipeline = storage.load(model, Work())
    in_hand = project.assignments.filter(state=Assignment.State.OPEN, blind=False, context__blind=False)
    # Those that an earlier model scored come first: their features are cached, and they are next to go out.
    sample = waiting(project).order_by("-priority", "draw").values_list("pk", flat=True)[:SAMPLE]
    ids = [*in_hand.values_list("context", flat=True), *sample]
    for at in range(0, len(ids), _BATCH):
        work.progress("Suggesting", at / len(ids))
        contexts = list(
            Context.objects.filter(pk__in=ids[at : at + _BATCH]).exclude(suggestion__model_number=model.number)
        )
        predictions = pipeline.predict([context.text for context in contexts])
        with work.publishing():
            for context, prediction in zip(contexts, predictions, strict=True):
                if Context.objects.filter(pk=context.pk, blind=False).update(priority=prediction.uncertainty):
                    values = {"markup": prediction.markup, "model_number": model.number}
                    Suggestion.objects.update_or_create(context=context, defaults=values)
    return len(ids)


def run_suggesting(attempt: Attempt) -> dict[str, Any]:
    return {"contexts": suggest(attempt.job.project, attempt)}


def mark_records(project: Project, records: Iterable[Record]) -> Iterator[Record]:
    pipeline = storage.load(require_model(project), Work())
    remaining = iter(records)
    while batch := list(islice(remaining, _BATCH)):
        for record, prediction in zip(batch, pipeline.predict([record.text for record in batch]), strict=True):
            yield replace(record, markup=prediction.markup)
