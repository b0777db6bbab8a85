"""Deleting old models, of which the loop trains dozens. Nothing here loads torch."""

import shutil

from django.core.files.storage import default_storage
from django.db import transaction

from annotator import audit
from annotator.corpus.wording import listed
from annotator.models import Job, Project
from mlbackend.actions.current_model import lock
from mlbackend.models import TrainedModel
from mlbackend.queries.learning import models_of

LATEST_KEPT = 6
_READING_MODELS = ("assess", "export-project")
RULE = (
    f"After each training, older models are deleted. These stay: the current one, the latest {LATEST_KEPT}, the latest "
    "of each method, one for each doubling of the contexts, and any that was imported or chosen by a lead."
)


def worth_keeping(project: Project) -> list[TrainedModel]:
    """The models that `RULE` keeps, newest first."""
    models = list(models_of(project).select_related("scheme"))
    trained = [model for model in models if not model.imported_from]
    latest_of_method = {model.recipe: model for model in reversed(trained)}
    # Keep the first model of each size, not the last, so that the learning curve's points don't move.
    curve = {(model.learner, model.contexts.bit_length()): model for model in trained if model.fits(project)}
    kept = {*trained[:LATEST_KEPT], *latest_of_method.values(), *curve.values()}
    return [model for model in models if model in kept or model.current or model.chosen or model.imported_from]


def prune_models(project: Project) -> None:
    """Does nothing while another job may be reading model files. The next training then catches up."""
    with transaction.atomic():
        lock(project)
        jobs = list(project.jobs.filter(state__in=Job.ACTIVE).exclude(kind="train"))
        if any(job.state == Job.State.RUNNING and job.kind in _READING_MODELS for job in jobs):
            return
        needed = {model.number for model in worth_keeping(project)} | {job.arguments.get("model") for job in jobs}
        old = list(models_of(project).exclude(number__in=needed - {None}).order_by("number"))
        if old:
            models_of(project).filter(pk__in=[model.pk for model in old]).delete()
            audit.record(project, "model.deleted", listed([f"model {model.number}" for model in old]).capitalize())
    for model in old:
        shutil.rmtree(default_storage.path(model.folder), ignore_errors=True)
