"""The slides' evaluation: F1 for irrelevant sentences over folds, step by step, with tests of each step."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from annotator.corpus.markup import Markup
from annotator.corpus.scheme import ExpressionLabels
from mlbackend.evaluation.cross_validation import CrossValidation, Method
from mlbackend.evaluation.measures import Measure, Run, span_measures
from mlbackend.evaluation.outcomes import outcome_of

Figures = dict[str, Any]


def irrelevance_figures(study: CrossValidation, learners: Sequence[str], labels: ExpressionLabels) -> Figures:
    scheme = study.setup.scheme
    runs = {
        learner: [
            outcome_of(study.examples[at], found, Markup(), scheme)
            for fold, part in enumerate(study.parts)
            for at, found in zip(part, study.marked_in(Method(learner), fold), strict=True)
        ]
        for learner in learners
    }
    measures = {measure.key: measure for measure in span_measures(scheme)}
    return {
        "contexts": sum(map(len, study.parts)),
        "folds": [len(part) for part in study.parts],
        "sentences": _compared(measures[f"label:{labels.unused_sentence}"], runs),
        "numbers": _compared(measures[f"label:{labels.unused_number}"], runs),
    }


def _compared(measure: Measure, runs: Mapping[str, Run]) -> Figures:
    def scores(run: Run) -> Figures:
        precision, recall = measure.precision_and_recall(run)
        return {"precision": precision, "recall": recall, "f1": measure.of(run), "interval": measure.interval(run)}

    return {
        "support": measure.support(next(iter(runs.values()))),
        "scores": {name: scores(run) for name, run in runs.items()},
        "p": [{"a": a, "b": b, "p": measure.p_value([runs[a]], [runs[b]])} for a, b in combinations(runs, 2)],
    }
