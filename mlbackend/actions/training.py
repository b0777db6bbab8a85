"""Fitting a model, and deciding whether it takes over."""

import logging
import time
from dataclasses import replace
from typing import Any

from annotator.actions.file_jobs import unfinished_folder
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
from mlbackend.evaluation.outcomes import ContextOutcome
from mlbackend.learners.catalogue import (
    LEARNERS,
    LINKERS,
    all_options,
    answer_learner,
    default_learner,
    default_linker,
    offline_learner,
)
from mlbackend.learners.contract import AnswerModelUnavailable, EncoderUnavailable, Example, Setup
from mlbackend.learners.downloads import reporting_downloads
from mlbackend.learners.options import ENCODER, LearnerOption, Options, OptionValue, without_blanks
from mlbackend.learners.pipeline import Pipeline
from mlbackend.learners.sentences.classifiers import SentenceClassifiers
from mlbackend.models import TrainedModel, Trial
from mlbackend.queries.contexts import MarkedContext, examples_of, reported_on
from mlbackend.queries.learning import (
    current_model,
    installation_options,
    kept_model,
    model_state,
    project_options,
)
from mlbackend.selection.promotion import PromotionDecision, earns_suggesting, takes_over

logger = logging.getLogger(__name__)

# The features of this many contexts take about 1.3 GB. Without a limit, a large import would exhaust memory.
MOST_CONTEXTS_IN_A_JOB = 5000


def train(
    project: Project,
    work: Work,
    learner: str = "",
    linker: str = "",
    *,
    seed: int = 0,
    only_if_better: bool = False,
    most_contexts: int | None = None,
    **options: OptionValue | None,
) -> TrainedModel:
    """An option that is blank or not given is the project's, or else the installation's."""
    if unknown := options.keys() - all_options().keys():
        raise TypeError(f"No learner has the option {min(unknown)!r}.")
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
    chosen = project_options(project) | without_blanks(options)
    setup = storage.setup_for(project.scheme, str(chosen[ENCODER.name]), work)
    setup = replace(setup, seed=seed, held_out=examples_of(held_out), options=chosen)
    pipeline = _fit(model, examples_of(learnt), setup)
    model.sentence_encoder, model.options = setup.sentence_encoder, _options_used(model, pipeline)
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
    verdict = _against(incumbent, model, run, held_out, work) if only_if_better else PromotionDecision(True, "")
    model.verdict = verdict.reason

    folder = storage.folder_of(model)
    with unfinished_folder(folder):
        pipeline.save(folder)
        if classifiers:
            classifiers.save(folder)
        with work.publishing():
            lock(project)
            if kept := kept_model(project):
                verdict = PromotionDecision(not only_if_better, "")
                ousts = f"It was made the current one in place of model {kept.number}, which a lead had kept."
                model.verdict = kept_out_by(kept) if only_if_better else ousts
            elif only_if_better and current_model(project) != incumbent:
                verdict = PromotionDecision(False, "")
                model.verdict = "Another model became the current one while this one was being judged."
            add_model(model, as_current=bool(verdict.yes))
            Trial.objects.bulk_create(trials)
    if model.current and not model.suggests:
        withdraw_suggestions(project)
    prune_models(project)
    return model


def _fit(model: TrainedModel, examples: list[Example], setup: Setup) -> Pipeline:
    """Falls back when a default download fails, so the loop runs offline. What a person chose is never replaced."""
    try:
        with reporting_downloads(setup.progress):
            return Pipeline.fit(model.learner, model.linker, examples, setup)
    except EncoderUnavailable as error:
        answers = answer_learner(setup.scheme) if isinstance(error, AnswerModelUnavailable) else None
        if answers and (option := answers.pretrained) and _is_default(option, setup):
            setup = replace(setup, options=setup.options | {option.name: ""})
            outcome = f"no {answers.answers_are} are suggested"
        elif not answers and _is_default_method(model, setup.scheme) and _is_default(ENCODER, setup):
            model.learner = offline_learner(setup.scheme)
            model.linker = LEARNERS[model.learner].linker
            outcome = f"{LEARNERS[model.learner].method} stands in"
        else:
            raise InputError(f"{error}.") from error
        logger.warning("%s.", str(error))
        model.fallback = f"{model.fallback} {error}, so {outcome}.".strip()
    return _fit(model, examples, setup)


def _is_default(option: LearnerOption[str], setup: Setup) -> bool:
    return setup.option(option) == installation_options()[option.name]


def _is_default_method(model: TrainedModel, scheme: Scheme) -> bool:
    learner = default_learner(scheme)
    linkers = (LEARNERS[offline_learner(scheme)].linker, default_linker(learner, scheme))
    return model.learner == learner and model.linker in linkers


def _options_used(model: TrainedModel, pipeline: Pipeline) -> Options:
    declared = [*LEARNERS[model.learner].all_options, *LINKERS[model.linker].all_options]
    if pipeline.answers and (answers := answer_learner(pipeline.setup.scheme)):
        declared += answers.options
    return without_blanks({one.name: pipeline.setup.option(one) for one in declared if not one.command_only})


def _against(
    incumbent: TrainedModel | None,
    model: TrainedModel,
    run: list[ContextOutcome],
    held_out: list[MarkedContext],
    work: Work,
) -> PromotionDecision:
    if not incumbent or not incumbent.fits(model.project):
        return PromotionDecision(True, "")
    if kept := kept_model(model.project):
        return PromotionDecision(False, kept_out_by(kept))
    if incumbent.held_out is None:
        return PromotionDecision(
            model.suggests, f"Model {incumbent.number} held no contexts out, so they can't be compared."
        )
    try:
        old = outcomes_on(incumbent, held_out, work)
    except EncoderUnavailable:
        return PromotionDecision(True, f"The encoder of model {incumbent.number} could not be loaded.")
    _review(incumbent, old, work)
    return takes_over(run, old, old_suggests=incumbent.suggests, is_successor=incumbent.recipe == model.recipe)


def _review(incumbent: TrainedModel, run: list[ContextOutcome], work: Work) -> None:
    """Judges the current model again on more held-out contexts. It may lose the right to suggest."""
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
    options = {name: arguments[name] for name in (*all_options(), "only_if_better") if name in arguments}
    options["most_contexts"] = MOST_CONTEXTS_IN_A_JOB
    model = train(attempt.project, attempt, arguments["learner"], arguments["linker"], **options)
    trained = f"Trained model {model.number} on {counted(model.contexts, 'context')}."
    return {**model_state(model), "lines": [trained, *report_lines(model)]}
