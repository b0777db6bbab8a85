"""Between a model's row and its fitted pipeline."""

import secrets
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from annotator.corpus.scheme import Scheme
from annotator.jobs.runner import Work
from annotator.models import Project
from mlbackend.learners.catalogue import SENTENCE_ENCODER
from mlbackend.learners.contract import Setup
from mlbackend.learners.pipeline import Pipeline
from mlbackend.models import TrainedModel
from mlbackend.queries import learning_of


def setup_for(scheme: Scheme, encoder: str, work: Work, sentence_encoder: str = "") -> Setup:
    sentences = sentence_encoder or settings.SENTENCE_ENCODER or SENTENCE_ENCODER
    return Setup(scheme, encoder, settings.HOME / "features", progress=work.progress, sentence_encoder=sentences)


def project_setup(project: Project, work: Work, encoder: str = "") -> Setup:
    return setup_for(project.scheme, encoder or learning_of(project).encoder or settings.ENCODER, work)


def new_folder(project: Project) -> str:
    return f"models/{project.pk}/{secrets.token_hex(8)}"


def folder_of(model: TrainedModel) -> Path:
    return Path(default_storage.path(model.folder))


def load(model: TrainedModel, work: Work) -> Pipeline:
    setup = setup_for(model.own_scheme, model.encoder, work, model.sentence_encoder)
    return Pipeline.load(model.learner, model.linker, folder_of(model), setup)
