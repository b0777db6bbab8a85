"""The models of a project, and the contexts that they learn from and suggest for. Nothing here loads torch."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.errors import InputError
from annotator.models import Context, Project, Queue, Split
from annotator.queries.work import submitted
from mlbackend.models import TrainedModel

# How many waiting contexts each model scores. It bounds the time and the cached features that a large pool takes.
SAMPLE = 200


def current_model(project: Project) -> TrainedModel | None:
    return TrainedModel.objects.filter(project=project, current=True).first()


def require_model(project: Project) -> TrainedModel:
    if not (model := current_model(project)):
        raise InputError(f"{project.name} has no model yet. Train one first.")
    return model


def marked(project: Project) -> QuerySet[Context]:
    return project.contexts.filter(Q(gold__isnull=False) | Exists(submitted(project).filter(context=OuterRef("pk"))))


def training_contexts(project: Project) -> QuerySet[Context]:
    return marked(project).filter(split__in=("", Split.TRAIN))


def waiting(project: Project) -> QuerySet[Context]:
    """Contexts that may be handed out with a suggestion."""
    return Context.objects.filter(round__in=list(project.rounds.filter(is_open=True)), queue=Queue.ORDINARY)
