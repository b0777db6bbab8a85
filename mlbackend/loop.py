"""When to retrain and when to suggest."""

from datetime import timedelta
from typing import Literal

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotator.jobs.queue import cancel, enqueue_sole
from annotator.models import URGENT, Job, Project, User
from annotator.models.prepared import prepared
from mlbackend.learners.catalogue import usual_learner
from mlbackend.models import Learning, TrainedModel
from mlbackend.queries import SAMPLE, current_model, learning_of, models_of, training_contexts, waiting
from mlbackend.selection.policy import FIRST_MODEL_AFTER as FIRST_MODEL_AFTER
from mlbackend.selection.policy import MIN_CHANGES, changes_between_trainings

_PAUSE_AFTER_FAILURE = timedelta(minutes=10)
_trainings = prepared(
    lambda project: Job.objects.filter(project=project, kind="train", state__in=Job.ACTIVE).values("pk")
)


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
        if (
            model
            and model.suggests
            and model.fits(project)
            and (need := _need_of_suggestions(project, model, learning))
        ):
            enqueue_sole(project, "suggest", model=model.number, strategy=learning.strategy, sample=need == "sample")
        elif learning.automatic and _is_due(project) and _may_train(project):
            start_training(project, None, learning.learner, learning.linker, only_if_better=True)


def _is_due(project: Project) -> bool:
    latest = latest_trained(project)
    return not latest or not latest.fits(project) or not changes_until_retraining(latest, project)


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


def _may_train(project: Project) -> bool:
    last = project.jobs.filter(kind="train").order_by("pk").last()
    given_up = (
        last and last.state != Job.State.DONE and project.data_version < last.arguments["data_version"] + MIN_CHANGES
    )
    return not given_up and training_contexts(project)[:FIRST_MODEL_AFTER].count() == FIRST_MODEL_AFTER


def note_for_annotators(project: Project) -> str:
    if (model := current_model(project)) and model.suggests:
        return model.fallback
    if model:
        return "The model is still learning. Its suggestions will appear once they save work."
    if _trainings(project.pk):
        return "The first model is training. Its suggestions will appear once they save work."
    if not learning_of(project).automatic:
        return ""
    return f"A model starts learning once {FIRST_MODEL_AFTER} contexts are submitted."
