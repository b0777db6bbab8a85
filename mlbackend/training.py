"""Fitting a model and making it the current one."""

import logging
import secrets
import shutil
import time
from typing import Any

from django.conf import settings
from django.db.models import Max, QuerySet

from annotator.corpus.errors import InputError
from annotator.corpus.wording import counted
from annotator.jobs.runner import Attempt, Work
from annotator.models import Context, Project, Split
from annotator.queries.work import best_markup
from mlbackend import storage
from mlbackend.learners.catalogue import DEFAULT_LEARNER, LEARNERS, OFFLINE_LEARNER
from mlbackend.learners.contract import EncoderUnavailable, Example
from mlbackend.learners.pipeline import Pipeline
from mlbackend.models import TrainedModel
from mlbackend.queries import marked, require_model, training_contexts

logger = logging.getLogger(__name__)


def _examples(project: Project, contexts: QuerySet[Context]) -> list[Example]:
    return [Example(context.text, markup) for context, markup in best_markup(project, contexts)]


def train(project: Project, work: Work, learner: str = DEFAULT_LEARNER, linker: str = "") -> TrainedModel:
    started = time.monotonic()
    model = TrainedModel(
        project=project,
        learner=learner,
        linker=linker or LEARNERS[learner].linker,
        scheme=project.scheme_version,
        data_version=Project.objects.values_list("data_version", flat=True).get(pk=project.pk),
        folder=f"models/{project.pk}/{secrets.token_hex(8)}",
    )
    if not (examples := _examples(project, training_contexts(project))):
        raise InputError(
            "There is nothing to learn from: no context of the train split, or without a split, is marked."
        )
    setup = storage.setup_for(project.scheme, settings.ENCODER, work)
    try:
        pipeline = Pipeline.fit(model.learner, model.linker, examples, setup)
    except EncoderUnavailable as error:
        logger.warning("%s: %s", error, str(error.__cause__).strip().split("\n")[0])
        model.learner = OFFLINE_LEARNER
        model.fallback = f"The encoder {settings.ENCODER} could not be downloaded, so a CRF on word features stands in."
        pipeline = Pipeline.fit(model.learner, model.linker, examples, setup)
    model.encoder = settings.ENCODER if LEARNERS[model.learner].uses_encoder else ""
    model.contexts, model.seconds = len(examples), time.monotonic() - started
    if tests := _examples(project, marked(project).filter(split=Split.TEST)):
        model.scores = pipeline.evaluate(tests)
    _publish(model, pipeline, work)
    return model


def _publish(model: TrainedModel, pipeline: Pipeline, work: Work) -> None:
    folder = storage.folder_of(model)
    folder.mkdir(parents=True)
    try:
        pipeline.save(folder)
        with work.publishing():
            Project.objects.select_for_update().get(pk=model.project_id)
            others = TrainedModel.objects.filter(project=model.project_id)
            others.filter(current=True).update(current=False)
            model.number, model.current = (others.aggregate(last=Max("number"))["last"] or 0) + 1, True
            model.save()
    except BaseException:
        shutil.rmtree(folder)
        raise


def run_training(attempt: Attempt) -> dict[str, Any]:
    arguments = attempt.job.arguments
    model = train(attempt.job.project, attempt, arguments["learner"], arguments["linker"])
    return {"model": model.number, "lines": [f"Trained model {model.number} on {counted(model.contexts, 'context')}."]}


def evaluate(project: Project, split: str, work: Work) -> dict[str, Any]:
    model = require_model(project)
    if not (examples := _examples(project, marked(project).filter(split=split))):
        raise InputError(f"No context of the {split} split is marked.")
    scores = storage.load(model, work).evaluate(examples)
    return {"model": model.number, "learner": model.learner, "linker": model.linker, "split": split, **scores}
