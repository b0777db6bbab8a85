"""Between a model's row and its fitted pipeline."""

from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from annotator.corpus.scheme import Scheme
from annotator.jobs.runner import Work
from mlbackend.learners.contract import Setup
from mlbackend.learners.pipeline import Pipeline
from mlbackend.models import TrainedModel


def setup_for(scheme: Scheme, encoder: str, work: Work) -> Setup:
    return Setup(scheme, encoder, settings.HOME / "features", progress=work.progress)


def folder_of(model: TrainedModel) -> Path:
    return Path(default_storage.path(model.folder))


def load(model: TrainedModel, work: Work) -> Pipeline:
    return Pipeline.load(
        model.learner, model.linker, folder_of(model), setup_for(model.scheme.definition, model.encoder, work)
    )
