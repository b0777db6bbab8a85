"""Finds a stored model's files, and loads its pipeline from them."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.core.files.storage import default_storage

from annotator.corpus.cue_phrases import SentenceScorer
from annotator.corpus.scheme import Scheme
from annotator.jobs.runner import Attempt, Work
from annotator.models import Project
from mlbackend.learners.catalogue import SENTENCE_ENCODER, answer_learner
from mlbackend.learners.contract import Setup
from mlbackend.learners.downloads import reporting_downloads
from mlbackend.learners.options import ENCODER
from mlbackend.learners.pipeline import Pipeline
from mlbackend.learners.sentences.classifiers import SentenceClassifiers
from mlbackend.models import TrainedModel
from mlbackend.queries.learning import current_model, learning_of

T = TypeVar("T")


def setup_for(scheme: Scheme, encoder: str, work: Work, sentence_encoder: str = "") -> Setup:
    sentences = sentence_encoder or settings.SENTENCE_ENCODER or SENTENCE_ENCODER
    glove = Path(settings.GLOVE).expanduser() if settings.GLOVE else None
    cache = settings.HOME / "features"
    return Setup(scheme, encoder, cache, progress=work.progress, sentence_encoder=sentences, glove=glove)


def project_setup(project: Project, work: Work, encoder: str = "") -> Setup:
    """For studies and the search for mistakes. They train no answer learner, so its options are left out."""
    learning, answers = learning_of(project), answer_learner(project.scheme)
    left_out = {option.name for option in (ENCODER, *(answers.options if answers else ()))}
    options = {name: value for name, value in learning.options.items() if name not in left_out}
    return replace(setup_for(project.scheme, encoder or learning.encoder or settings.ENCODER, work), options=options)


def showing_downloads(handler: Callable[[Attempt], T]) -> Callable[[Attempt], T]:
    """Decorates a job that may download a pretrained model, so that it shows progress and can be cancelled."""

    @wraps(handler)
    def run(attempt: Attempt) -> T:
        with reporting_downloads(attempt.progress):
            return handler(attempt)

    return run


def new_folder(project: Project) -> str:
    return f"models/{project.pk}/{secrets.token_hex(8)}"


def folder_of(model: TrainedModel) -> Path:
    return Path(default_storage.path(model.folder))


def load(model: TrainedModel, work: Work) -> Pipeline:
    return Pipeline.load(model.learner, model.linker, folder_of(model), _setup_of(model, work))


def load_classifiers(model: TrainedModel) -> SentenceClassifiers | None:
    return SentenceClassifiers.load(folder_of(model), _setup_of(model, Work()))


def sentence_scorer(project: Project) -> SentenceScorer | None:
    model = current_model(project)
    return load_classifiers(model) if model else None


def _setup_of(model: TrainedModel, work: Work) -> Setup:
    return replace(setup_for(model.own_scheme, model.encoder, work, model.sentence_encoder), options=model.options)
