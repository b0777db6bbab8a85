"""When to retrain and when to suggest."""

from datetime import timedelta

from django.utils import timezone

from annotator.corpus.scheme_changes import may_affect_work
from annotator.jobs.queue import enqueue_sole
from annotator.models import Job, Project, User
from mlbackend.learners.catalogue import DEFAULT_LEARNER
from mlbackend.models import TrainedModel
from mlbackend.queries import SAMPLE, current_model, training_contexts, waiting

FIRST_MODEL_AFTER = 5
_MIN_CHANGES = 3
_PAUSE_AFTER_FAILURE = timedelta(minutes=10)


def changes_until_retraining(model: TrainedModel, project: Project) -> int:
    """A tenth more data is about the least that changes a model's suggestions."""
    return max(model.data_version + max(_MIN_CHANGES, model.contexts // 10) - project.data_version, 0)


def start_training(
    project: Project, author: User | None = None, learner: str = DEFAULT_LEARNER, linker: str = ""
) -> Job:
    return enqueue_sole(project, "train", author, learner=learner, linker=linker, data_version=project.data_version)


def start_due_work() -> None:
    busy = Job.objects.filter(kind__in=("train", "suggest"), state__in=Job.ACTIVE).values("project")
    for project in Project.objects.filter(data_version__gt=0).exclude(pk__in=busy):
        model = current_model(project)
        fits = model is not None and (
            model.scheme_id == project.scheme_version.pk or not may_affect_work(model.scheme.definition, project.scheme)
        )
        # Suggesting goes first, or a busy project would train for ever and suggest nothing.
        if model and fits and _needs_suggestions(project, model):
            enqueue_sole(project, "suggest", model=model.number)
        elif (not model or not fits or not changes_until_retraining(model, project)) and _may_train(project):
            start_training(project)


def _needs_suggestions(project: Project, model: TrainedModel) -> bool:
    last = project.jobs.filter(kind="suggest").order_by("pk").last()
    if last is None or last.arguments["model"] != model.number:
        return True
    if last.state != Job.State.DONE and timezone.now() - last.created < _PAUSE_AFTER_FAILURE:
        return False
    front = list(
        waiting(project).order_by("-priority", "draw").values_list("suggestion__model_number", flat=True)[:SAMPLE]
    )
    return front.count(model.number) < min(len(front), SAMPLE // 2)


def _may_train(project: Project) -> bool:
    last = project.jobs.filter(kind="train").order_by("pk").last()
    given_up = (
        last and last.state != Job.State.DONE and project.data_version < last.arguments["data_version"] + _MIN_CHANGES
    )
    return not given_up and training_contexts(project)[:FIRST_MODEL_AFTER].count() == FIRST_MODEL_AFTER


def note_for_annotators(project: Project) -> str:
    if model := current_model(project):
        return model.fallback
    if project.jobs.filter(kind="train", state__in=Job.ACTIVE).exists():
        return "The first model is training. Its suggestions will appear here."
    return f"Suggestions begin once {FIRST_MODEL_AFTER} contexts are submitted."
