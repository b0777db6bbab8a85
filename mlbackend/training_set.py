"""A project's training contexts, divided into those that models learn from and those that they are judged on."""

from typing import NamedTuple

from annotator.corpus.errors import InputError
from annotator.jobs.runner import Work
from annotator.models import Project
from annotator.queries.work import submitted
from mlbackend.learners.contract import Example
from mlbackend.models import Placement
from mlbackend.queries import Marked, read_marked, training_contexts
from mlbackend.selection.policy import Newcomer, choose_held_out, held_out_size


class TrainingSet(NamedTuple):
    learnt: list[Marked]
    held_out: list[Marked]


def examples_of(contexts: list[Marked]) -> list[Example]:
    return [context.example for context in contexts]


def read_training_contexts(project: Project) -> list[Marked]:
    if not (contexts := read_marked(project, training_contexts(project))):
        raise InputError(
            "There is nothing to learn from: no context of the train split, or without a split, is marked."
        )
    return contexts


def training_set(project: Project, work: Work) -> TrainingSet:
    contexts = read_training_contexts(project)
    assisted = set(submitted(project).filter(revision__assisted=True).values_list("context", flat=True))
    draws = dict(training_contexts(project).values_list("pk", "draw"))
    described = [
        Newcomer(one.id, one.source, one.example.text.content, one.id not in assisted)
        for one in sorted(contexts, key=lambda one: draws.get(one.id, 0))
    ]
    with work.publishing():
        Project.objects.select_for_update().get(pk=project.pk)
        placed = dict(Placement.objects.filter(context__project=project).values_list("context", "held_out"))
        newcomers = [one for one in described if one.id not in placed]
        room = held_out_size(len(contexts)) - sum(placed.get(one.id, False) for one in contexts)
        chosen = choose_held_out(newcomers, room, [one for one in described if placed.get(one.id) is False])
        placed |= {one.id: one.id in chosen for one in newcomers}
        Placement.objects.bulk_create([Placement(one.id, placed[one.id]) for one in newcomers], batch_size=2000)

    held_out = [one for one in contexts if placed[one.id]]
    # A later copy of a held-out text would give its answers away.
    unseen = {one.example.text.content for one in held_out}
    learnt = [one for one in contexts if one.example.text.content not in unseen]
    return TrainingSet(learnt, held_out) if learnt else TrainingSet(contexts, [])
