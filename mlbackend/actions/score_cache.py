"""Scoring stored models on marked contexts. A model marks each context once, and again only if its gold changes."""

from collections.abc import Sequence

from annotator.jobs.runner import Work
from mlbackend.actions import storage
from mlbackend.evaluation.outcomes import ContextOutcome, outcome_of
from mlbackend.learners.pipeline import Pipeline
from mlbackend.models import TrainedModel, Trial
from mlbackend.queries.contexts import MarkedContext


def score_contexts(model: TrainedModel, pipeline: Pipeline, contexts: Sequence[MarkedContext]) -> list[Trial]:
    """Returns unsaved rows."""
    attempts = pipeline.attempt([context.example for context in contexts])
    return [
        Trial(model=model, context_id=context.id, digest=context.digest, outcome=outcome_of(*tried, model.own_scheme))
        for context, tried in zip(contexts, attempts, strict=True)
    ]


def outcomes_on(model: TrainedModel, contexts: Sequence[MarkedContext], work: Work) -> list[ContextOutcome]:
    trials = {trial.context_id: trial for trial in model.trials.all()}
    if due := [one for one in contexts if one.id not in trials or trials[one.id].digest != one.digest]:
        fresh = score_contexts(model, storage.load(model, Work()), due)
        with work.publishing():
            Trial.objects.bulk_create(
                fresh, update_conflicts=True, unique_fields=["model", "context"], update_fields=["digest", "outcome"]
            )
        trials |= {trial.context_id: trial for trial in fresh}
    return [trials[context.id].outcome for context in contexts]
