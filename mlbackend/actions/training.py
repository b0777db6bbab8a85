"""Fitting a model, and deciding whether it takes over."""

import logging
import time
from dataclasses import replace
from typing import Any

from django.conf import settings

from annotator.actions.file_jobs import unfinished
from annotator.corpus.errors import InputError
from annotator.corpus.scheme import Scheme
from annotator.corpus.wording import counted
from annotator.jobs.runner import Attempt, Work
from annotator.models import Project, Split
from annotator.schemes import focus_of
from mlbackend.actions import storage
from mlbackend.actions.current_model import add_model, kept_out_by, lock, withdraw_suggestions
from mlbackend.actions.pruning import prune_models
from mlbackend.actions.score_cache import outcomes_on, score_contexts
from mlbackend.actions.training_set import training_set
from mlbackend.evaluation.outcomes import Outcome
from mlbackend.learners.catalogue import LEARNERS, LINKERS, default_learner, default_linker, offline_learner
from mlbackend.learners.contract import AnswerModelUnavailable, EncoderUnavailable, Example, Setup
from mlbackend.learners.downloads import reporting_downloads
from mlbackend.learners.pipeline import Pipeline
from mlbackend.learners.sentences.classifiers import SentenceClassifiers
from mlbackend.models import TrainedModel, Trial
from mlbackend.queries.contexts import MarkedContext, examples_of, reported_on
from mlbackend.queries.learning import current_model, kept_model, learning_of, model_state
from mlbackend.selection.promotion import Decision, earns_suggesting, takes_over

logger = logging.getLogger(__name__)

# Their features take about 1.3 GB. Without a bound, importing a large corpus would start a training that fills memory.
MOST_CONTEXTS_IN_A_JOB = 5000


def train(
    project: Project,
    work: Work,
    learner: str = "",
    linker: str = "",
    *,
    encoder: str = "",
    seed: int = 0,
    only_if_better: bool = False,
    most_contexts: int | None = None,
    generator: str = "",
    epochs: int = 0,
) -> TrainedModel:
    started, learner = time.monotonic(), learner or default_learner(project.scheme)
    model = TrainedModel(
        project=project,
        learner=learner,
        linker=linker or default_linker(learner, project.scheme),
        scheme=project.scheme_version,
        data_version=Project.objects.values_list("data_version", flat=True).get(pk=project.pk),
        folder=storage.new_folder(project),
    )
    learnt, held_out = training_set(project, work, most_contexts)
    setup = replace(storage.project_setup(project, work, encoder), seed=seed, held_out=examples_of(held_out))
    setup = replace(setup, generator=generator or learning_of(project).generator or settings.GENERATOR, epochs=epochs)
    pipeline = _fit(model, examples_of(learnt), setup)
    model.generator = setup.generator if pipeline.answers else ""
    model.contexts, model.held_out = len(learnt) + len(held_out), len(held_out)

    focus = focus_of(project.scheme)
    classifiers = None
    if focus:
        classifiers = SentenceClassifiers.fit(examples_of(learnt), focus, replace(setup, encoder=model.encoder))
    trials = score_contexts(model, pipeline, held_out)
    run = [trial.outcome for trial in trials]
    earned = earns_suggesting(run)
    model.suggests, model.standing = bool(earned.yes), earned.reason
    model.seconds = time.monotonic() - started
    if tests := reported_on(project, Split.TEST, most_contexts):
        model.scores = pipeline.evaluate(examples_of(tests))
    incumbent = current_model(project)
    verdict = _against(incumbent, model, run, held_out, work) if only_if_better else Decision(True, "")
    model.verdict = verdict.reason

    folder = storage.folder_of(model)
    with unfinished(folder):
        pipeline.save(folder)
        if classifiers:
            classifiers.save(folder)
        with work.publishing():
            lock(project)
            if kept := kept_model(project):
                verdict = Decision(not only_if_better, "")
                ousts = f"It was made the current one in place of model {kept.number}, which a lead had kept."
                model.verdict = kept_out_by(kept) if only_if_better else ousts
            elif only_if_better and current_model(project) != incumbent:
                verdict = Decision(False, "")
                model.verdict = "Another model became the current one while this one was being judged."
            add_model(model, as_current=bool(verdict.yes))
            Trial.objects.bulk_create(trials)
    if model.current and not model.suggests:
        withdraw_suggestions(project)
    prune_models(project)
    return model


def _fit(model: TrainedModel, examples: list[Example], setup: Setup) -> Pipeline:
    """The loop must run without a network. But whoever names another method or encoder gets that, or an error."""
    model.sentence_encoder = setup.sentence_encoder
    uses_encoder = LEARNERS[model.learner].uses_encoder or LINKERS[model.linker].uses_encoder
    model.encoder = setup.encoder if uses_encoder else ""
    try:
        with reporting_downloads(setup.progress):
            return Pipeline.fit(model.learner, model.linker, examples, setup)
    except EncoderUnavailable as error:
        cause, is_generator = str(error), isinstance(error, AnswerModelUnavailable)
        if not (setup.generator == settings.GENERATOR if is_generator else _is_usual(model, setup.scheme)):
            raise InputError(f"{cause}.") from error
        logger.warning("%s.", cause)
    if is_generator:
        setup, note = replace(setup, generator=""), f"{cause}, so no expressions are suggested."
    else:
        model.learner = offline_learner(setup.scheme)
        model.linker = LEARNERS[model.learner].linker
        note = f"{cause}, so {LEARNERS[model.learner].method} stands in."
    model.fallback = f"{model.fallback} {note}".strip()
    return _fit(model, examples, setup)


def _is_usual(model: TrainedModel, scheme: Scheme) -> bool:
    learner = default_learner(scheme)
    linkers = (LEARNERS[offline_learner(scheme)].linker, default_linker(learner, scheme))
    return (model.learner, model.encoder) == (learner, settings.ENCODER) and model.linker in linkers


def _against(
    incumbent: TrainedModel | None, model: TrainedModel, run: list[Outcome], held_out: list[MarkedContext], work: Work
) -> Decision:
    if not incumbent or not incumbent.fits(model.project):
        return Decision(True, "")
    if kept := kept_model(model.project):
        return Decision(False, kept_out_by(kept))
    if incumbent.held_out is None:
        return Decision(model.suggests, f"Model {incumbent.number} held no contexts out, so they can't be compared.")
    try:
        old = outcomes_on(incumbent, held_out, work)
    except EncoderUnavailable:
        return Decision(True, f"The encoder of model {incumbent.number} could not be loaded.")
    _review(incumbent, old, work)
    return takes_over(run, old, old_suggests=incumbent.suggests, is_successor=incumbent.recipe == model.recipe)


def _review(incumbent: TrainedModel, run: list[Outcome], work: Work) -> None:
    """As more contexts are held out, a model can lose the right to suggest. Until then an imported one is trusted."""
    earned = earns_suggesting(run, on_trust=bool(incumbent.imported_from))
    if earned.yes is not None:
        with work.publishing():
            incumbent.suggests, incumbent.standing = earned.yes, earned.reason
            incumbent.save(update_fields=["suggests", "standing"])
        if not earned.yes:
            withdraw_suggestions(incumbent.project)


def report_lines(model: TrainedModel) -> list[str]:
    lines = [model.fallback, "" if model.suggests else f"It makes no suggestions. {model.standing}"]
    lines.append(model.verdict if model.current else f"It does not take over. {model.verdict}")
    return [line for line in lines if line]


@storage.showing_downloads
def run_training(attempt: Attempt) -> dict[str, Any]:
    arguments = attempt.job.arguments
    options = {name: arguments[name] for name in ("encoder", "generator", "only_if_better") if name in arguments}
    options["most_contexts"] = MOST_CONTEXTS_IN_A_JOB
    model = train(attempt.project, attempt, arguments["learner"], arguments["linker"], **options)
    trained = f"Trained model {model.number} on {counted(model.contexts, 'context')}."
    return {**model_state(model), "lines": [trained, *report_lines(model)]}
