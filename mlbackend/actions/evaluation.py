"""Scores a stored model on a split."""

from typing import cast

from annotator.corpus.cue_phrases import cue_scorer
from annotator.jobs.runner import Work
from annotator.models import Project
from annotator.schemes import focus_of
from mlbackend.actions import storage
from mlbackend.evaluation.figures import EvaluationFigures
from mlbackend.learners.sentences.classifiers import score_sentences
from mlbackend.queries.contexts import examples_of, marked_split
from mlbackend.queries.learning import require_model


def evaluate(project: Project, split: str, work: Work, number: int | None = None) -> EvaluationFigures:
    model = require_model(project, number)
    examples = examples_of(marked_split(project, split))
    pipeline = storage.load(model, work)
    names = {"model": model.number, "learner": model.learner, "linker": model.linker, "split": split}
    answers = (
        pipeline.answers.evaluate(examples, project.scheme) if pipeline.answers and project.scheme.learnt_field else {}
    )
    figures = cast(EvaluationFigures, {**names, **pipeline.evaluate(examples), **answers})
    if focus := focus_of(project.scheme):
        scorers = {"classifiers": storage.load_classifiers(model), "cues": cue_scorer(focus)}
        figures["sentences"] = {
            name: score_sentences(one, examples, focus) if one else None for name, one in scorers.items()
        }
    return figures
