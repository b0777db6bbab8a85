"""A project's trained models, and the settings of its loop."""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from annotator.corpus.errors import InputError
from annotator.models import AgreementReport, Job, Project
from annotator.queries.agreement import BLIND
from annotator.queries.compiled import fetch_one
from mlbackend.learners.catalogue import all_options, default_learner, stored_options
from mlbackend.learners.options import Options
from mlbackend.models import Learning, TrainedModel


def learning_of(project: Project) -> Learning:
    stored = fetch_one(_learning, project.pk)
    return stored or Learning(project=project, learner=default_learner(project.scheme))


def _learning(project: int) -> QuerySet[Learning]:
    return Learning.objects.filter(project=project)


def loop_settings(project: Project) -> dict[str, Any]:
    """All that a lead can set about the loop, flat, as the form and the API show it."""
    learning, blanks = learning_of(project), {name: option.blank for name, option in stored_options().items()}
    return blanks | learning.options | vars(learning) | {"blind_percent": project.blind_percent}


def installation_options() -> Options:
    return {name: getattr(settings, option.setting, option.default) for name, option in all_options().items()}


def project_options(project: Project) -> Options:
    return installation_options() | learning_of(project).options


def models_of(project: Project) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(project=project).order_by("-number")


def current_model(project: Project) -> TrainedModel | None:
    return fetch_one(_current_model, project.pk)


def _current_model(project: int) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(project=project, current=True)


def last_training(project: Project) -> Job | None:
    return fetch_one(_last_training, project.pk)


def _last_training(project: int) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind="train").order_by("-pk")[:1]


def require_model(project: Project, number: int | None = None) -> TrainedModel:
    """The model with this number, or else the current one."""
    if number is None and (model := current_model(project)):
        return model
    if number is None:
        raise InputError(f"{project.name} has no model yet. Train one first.")
    if not (0 <= number < 2**31 and (model := models_of(project).filter(number=number).first())):
        raise InputError(f"{project.name} has no model {number}.")
    return model


def model_state(model: TrainedModel) -> dict[str, int | bool]:
    """Stored in a job's result. The Model page hides the job's message once this state has changed."""
    return {"model": model.number, "current": model.current, "suggesting": model.is_suggesting(model.project)}


def kept_model(project: Project) -> TrainedModel | None:
    """The model that a lead has pinned. The pin lapses if the scheme's rules change."""
    model = current_model(project) if learning_of(project).pinned else None
    return model if model and model.fits(project) else None


def latest_trained(project: Project) -> TrainedModel | None:
    return models_of(project).filter(imported_from="").first()


def report_stamp(project: Project) -> str:
    current = current_model(project)
    agreed = AgreementReport.objects.filter(project=project, scope=BLIND).values_list("data_version", flat=True).first()
    version = Project.objects.values_list("data_version", flat=True).get(pk=project.pk)
    newest = models_of(project).values_list("number", flat=True).first()
    return f"{version} {project.scheme_version.number} {newest} {current and current.number} {agreed}"
