"""Cross-validated F1 for irrelevant sentences and numbers, with a test for each pair of learners."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from annotator.corpus.markup import Markup
from annotator.corpus.scheme import ExpressionLabels
from annotator.corpus.scores import Score
from mlbackend.evaluation.cross_validation import CrossValidation, Method
from mlbackend.evaluation.figures import PairTest
from mlbackend.evaluation.measures import F1Measure, Run, span_measures
from mlbackend.evaluation.outcomes import outcome_of


class LabelComparison(TypedDict):
    support: int
    scores: dict[str, Score]
    p: list[PairTest]


class IrrelevanceFigures(TypedDict):
    contexts: int
    folds: list[int]
    sentences: LabelComparison
    numbers: LabelComparison


def irrelevance_figures(
    study: CrossValidation, learners: Sequence[str], labels: ExpressionLabels
) -> IrrelevanceFigures:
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


def _compared(measure: F1Measure, runs: Mapping[str, Run]) -> LabelComparison:
    return {
        "support": measure.support(next(iter(runs.values()))),
        "scores": {name: measure.score(run) for name, run in runs.items()},
        "p": measure.pairwise_tests({name: [run] for name, run in runs.items()}),
    }
