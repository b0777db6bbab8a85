"""Starts the loop's training and suggesting jobs when they are due."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Literal

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotator.jobs.queue import cancel, enqueue_sole
from annotator.models import URGENT, Job, Project, User
from mlbackend.learners.catalogue import all_options, default_learner
from mlbackend.learners.options import OptionValue, without_blanks
from mlbackend.models import Learning, TrainedModel
from mlbackend.queries.contexts import waiting
from mlbackend.queries.learning import current_model, learning_of
from mlbackend.queries.schedule import next_training
from mlbackend.selection.policy import SAMPLE

_PAUSE_AFTER_FAILURE = timedelta(minutes=10)


def queue_training(
    project: Project,
    author: User | None = None,
    learner: str = "",
    linker: str = "",
    only_if_better: bool = False,
    **options: OptionValue | None,
) -> Job:
    """A person's training cancels one that the loop started with another method. Blank options are the project's."""
    method = {"learner": learner or default_learner(project.scheme), "linker": linker, **options}
    active = _automatic_training(project) if author else None
    if active and not trains_with(active, method):
        cancel(active)
    arguments = {**method, "only_if_better": only_if_better, "data_version": project.data_version}
    return enqueue_sole(project, "train", author, **arguments)


def follow_settings(project: Project, before: Learning) -> None:
    """Keeps the loop from finishing a training by settings that a lead has just changed."""
    if not (job := _automatic_training(project)):
        return
    now = learning_of(project)
    if (now.learner, now.linker, now.options) != (before.learner, before.linker, before.options):
        cancel(job)
        if now.automatic:
            _queue_automatic_training(project, now)
    elif before.automatic and not now.automatic and job.state == Job.State.QUEUED:
        cancel(job)


def _automatic_training(project: Project) -> Job | None:
    return project.jobs.filter(kind="train", state__in=Job.ACTIVE, author=None).first()


def _queue_automatic_training(project: Project, learning: Learning) -> None:
    queue_training(project, None, learning.learner, learning.linker, only_if_better=True)


def trains_with(job: Job, method: Mapping[str, OptionValue | None]) -> bool:
    """Whether a training job has this learner, this linker and these options."""
    asked = {name: job.arguments.get(name) for name in ("learner", "linker", *all_options())}
    return without_blanks(asked) == without_blanks(method)


def start_due_work() -> None:
    busy = Job.objects.filter(kind__in=("train", "suggest"), state__in=Job.ACTIVE).values("project")
    begun = Q(data_version__gt=0) | Exists(TrainedModel.objects.filter(project=OuterRef("pk")))
    for project in Project.objects.filter(begun).exclude(pk__in=busy):
        model, learning = current_model(project), learning_of(project)
        # Suggesting goes first, or a busy project would train for ever and suggest nothing.
        if model and model.is_suggesting(project) and (need := _need_of_suggestions(project, model, learning)):
            enqueue_sole(project, "suggest", model=model.number, strategy=learning.strategy, sample=need == "sample")
        elif next_training(project).obstacle is None:
            _queue_automatic_training(project, learning)


def _need_of_suggestions(
    project: Project, model: TrainedModel, learning: Learning
) -> Literal["sample", "requested", ""]:
    last = project.last_job("suggest")
    if last is None or (last.arguments["model"], last.arguments.get("strategy")) != (model.number, learning.strategy):
        return "sample"
    if last.state != Job.State.DONE and timezone.now() - last.created < _PAUSE_AFTER_FAILURE:
        return ""
    queue = waiting(project).order_by("-priority", "draw").values_list("suggestion__model_number", flat=True)
    front = list(queue.filter(priority__lt=URGENT)[:SAMPLE])
    if front.count(model.number) < min(len(front), SAMPLE // 2):
        return "sample"
    return "requested" if set(queue.filter(priority__gte=URGENT)) - {model.number} else ""
