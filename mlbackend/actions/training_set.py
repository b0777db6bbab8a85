"""A project's training contexts, divided into those that models learn from and those that they are judged on."""

from collections import defaultdict
from typing import NamedTuple

from annotator.jobs.runner import Work
from annotator.models import Project
from annotator.queries.submissions import submitted
from mlbackend.actions.current_model import lock
from mlbackend.models import Placement
from mlbackend.queries.contexts import (
    MarkedContext,
    held_out_contexts,
    read_marked,
    read_training_contexts,
    training_contexts,
)
from mlbackend.selection.policy import HoldOutCandidate, apart_from, choose_held_out, held_out_size


class TrainingSet(NamedTuple):
    learnt: list[MarkedContext]
    held_out: list[MarkedContext]


def _at_most(project: Project, most: int) -> list[MarkedContext]:
    """All held-out contexts, and a random sample of the others that changes little between trainings."""
    drawn = training_contexts(project).order_by("draw").values_list("pk", flat=True)[:most]
    chosen = {*drawn, *held_out_contexts(project).values_list("pk", flat=True)}
    return read_marked(project, project.contexts.filter(pk__in=chosen))


def training_set(project: Project, work: Work, most: int | None = None) -> TrainingSet:
    contexts = (most and _at_most(project, most)) or read_training_contexts(project)
    assisted = set(submitted(project).filter(revision__assisted=True).values_list("context", flat=True))
    unfit = assisted | _overlapping(contexts)
    draws = dict(training_contexts(project).values_list("pk", "draw"))
    described = [
        HoldOutCandidate(one.id, one.source, one.example.text.content, one.id not in unfit)
        for one in sorted(contexts, key=lambda one: draws.get(one.id, 0))
    ]
    with work.publishing():
        lock(project)
        placed = dict(Placement.objects.filter(context__project=project).values_list("context", "held_out"))
        newcomers = [one for one in described if one.id not in placed]
        room = held_out_size(len(contexts)) - sum(placed.get(one.id, False) for one in contexts)
        chosen = choose_held_out(newcomers, room, [one for one in described if placed.get(one.id) is False])
        placed |= {one.id: one.id in chosen for one in newcomers}
        rows = [Placement(context_id=one.id, held_out=placed[one.id]) for one in newcomers]
        Placement.objects.bulk_create(rows, batch_size=2000)

    held_out = [one for one in contexts if placed[one.id]]
    learnt = apart_from(contexts, held_out, lambda one: one.example.text.content)
    return TrainingSet(learnt, held_out) if learnt else TrainingSet(contexts, [])


def _overlapping(contexts: list[MarkedContext]) -> set[int]:
    """Contexts that share a sentence of their paper with another. Holding one out would leak that sentence."""
    holders: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for one in contexts:
        for sentence in range(*one.stretch) if one.stretch else ():
            holders[one.source, sentence].append(one.id)
    return {id for ids in holders.values() if len(ids) > 1 for id in ids}
