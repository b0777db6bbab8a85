"""When to retrain and when to suggest."""

from datetime import timedelta
from enum import Enum, auto
from typing import Literal, NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotator.jobs.queue import cancel, enqueue_sole
from annotator.models import URGENT, Job, Project, User
from mlbackend.learners.catalogue import usual_learner
from mlbackend.models import Learning, TrainedModel
from mlbackend.queries.learning import SAMPLE, current_model, learning_of, models_of, training_contexts, waiting
from mlbackend.selection.policy import FIRST_MODEL_AFTER as FIRST_MODEL_AFTER
from mlbackend.selection.policy import MIN_CHANGES, changes_between_trainings

_PAUSE_AFTER_FAILURE = timedelta(minutes=10)


class Obstacle(Enum):
    UNDER_WAY = auto()
    SWITCHED_OFF = auto()
    TOO_FEW_MARKED = auto()
    TOO_FEW_CHANGES = auto()
    # The last training was, and the same data would only meet the same end.
    CANCELLED = auto()
    FAILED = auto()


class NextTraining(NamedTuple):
    """What keeps the loop from training now, if anything, and how many more submissions would clear it."""

    obstacle: Obstacle | None
    submissions: int = 0


def changes_until_retraining(model: TrainedModel, project: Project) -> int:
    return max(model.data_version + changes_between_trainings(model.contexts) - project.data_version, 0)


def latest_trained(project: Project) -> TrainedModel | None:
    return models_of(project).filter(imported_from="").first()


def start_training(
    project: Project,
    author: User | None = None,
    learner: str = "",
    linker: str = "",
    encoder: str = "",
    only_if_better: bool = False,
    generator: str = "",
) -> Job:
    """A person's training takes the place of one that the loop started with another method."""
    method = {
        "learner": learner or usual_learner(project.scheme),
        "linker": linker,
        "encoder": encoder,
        "generator": generator,
    }
    active = project.jobs.filter(kind="train", state__in=Job.ACTIVE, author=None).first() if author else None
    if active and any(active.arguments.get(name, "") != value for name, value in method.items()):
        cancel(active)
    arguments = {**method, "only_if_better": only_if_better, "data_version": project.data_version}
    return enqueue_sole(project, "train", author, **arguments)


def start_due_work() -> None:
    busy = Job.objects.filter(kind__in=("train", "suggest"), state__in=Job.ACTIVE).values("project")
    begun = Q(data_version__gt=0) | Exists(TrainedModel.objects.filter(project=OuterRef("pk")))
    for project in Project.objects.filter(begun).exclude(pk__in=busy):
        model, learning = current_model(project), learning_of(project)
        # Suggesting goes first, or a busy project would train for ever and suggest nothing.
        if model and model.is_suggesting(project) and (need := _need_of_suggestions(project, model, learning)):
            enqueue_sole(project, "suggest", model=model.number, strategy=learning.strategy, sample=need == "sample")
        elif next_training(project).obstacle is None:
            start_training(project, None, learning.learner, learning.linker, only_if_better=True)


def next_training(project: Project) -> NextTraining:
    """The loop goes by this, and so does all that the pages say of it."""
    last = project.jobs.filter(kind="train").order_by("pk").last()
    if last and last.is_active:
        return NextTraining(Obstacle.UNDER_WAY)
    if not learning_of(project).automatic:
        return NextTraining(Obstacle.SWITCHED_OFF)
    waits = []
    if last and last.state != Job.State.DONE:
        ending = Obstacle.CANCELLED if last.state == Job.State.CANCELLED else Obstacle.FAILED
        waits.append(NextTraining(ending, last.arguments["data_version"] + MIN_CHANGES - project.data_version))
    if (latest := latest_trained(project)) and latest.fits(project):
        waits.append(NextTraining(Obstacle.TOO_FEW_CHANGES, changes_until_retraining(latest, project)))
    marked = training_contexts(project)[:FIRST_MODEL_AFTER].count()
    waits.append(NextTraining(Obstacle.TOO_FEW_MARKED, FIRST_MODEL_AFTER - marked))
    longest = max(waits, key=lambda wait: wait.submissions)
    return longest if longest.submissions > 0 else NextTraining(None)


def submissions_until_retraining(project: Project) -> int | None:
    obstacle, submissions = next_training(project)
    return submissions if obstacle is not Obstacle.SWITCHED_OFF and latest_trained(project) else None


def _need_of_suggestions(
    project: Project, model: TrainedModel, learning: Learning
) -> Literal["sample", "requested", ""]:
    last = project.jobs.filter(kind="suggest").order_by("pk").last()
    if last is None or (last.arguments["model"], last.arguments.get("strategy")) != (model.number, learning.strategy):
        return "sample"
    if last.state != Job.State.DONE and timezone.now() - last.created < _PAUSE_AFTER_FAILURE:
        return ""
    queue = waiting(project).order_by("-priority", "draw").values_list("suggestion__model_number", flat=True)
    front = list(queue.filter(priority__lt=URGENT)[:SAMPLE])
    if front.count(model.number) < min(len(front), SAMPLE // 2):
        return "sample"
    return "requested" if set(queue.filter(priority__gte=URGENT)) - {model.number} else ""


def note_for_annotators(project: Project) -> str:
    """It has moved to `loop_status`, which imports this module."""
    from mlbackend.queries import loop_status

    return loop_status.note_for_annotators(project)
