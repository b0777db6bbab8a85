"""The shapes of the reports on models, as they are stored and as `--json` prints them."""

from typing import NotRequired, TypedDict

from annotator.corpus.scores import Score
from mlbackend.learners.contract import ModelScores


class EvaluationFigures(ModelScores):
    """`rubricator evaluate`. An answer learner adds keys of its own."""

    model: int
    learner: str
    linker: str
    split: str
    # By the means of finding sentences, and then by the kind of sentence.
    sentences: NotRequired[dict[str, dict[str, Score] | None]]


class PairTest(TypedDict):
    a: str
    b: str
    p: float | None


class SeedScores(TypedDict):
    mean: float | None
    spread: float | None
    runs: list[float]


class MeasureComparison(TypedDict):
    title: str
    f1: dict[str, SeedScores]
    p: list[PairTest]


class ComparisonFigures(TypedDict):
    """`rubricator compare`."""

    contexts: int
    seeds: int
    marking: list[MeasureComparison]
    linking: MeasureComparison | None
    confusion: dict[str, list[list[float]]]


class MethodScores(TypedDict, total=False):
    learner: str
    linker: str
    words: Score
    sentences: Score
    exact: Score


class CrossValidationFigures(TypedDict):
    """`rubricator cross-validate`."""

    contexts: int
    sources: int
    folds: list[int]
    by_source: bool
    seed: int
    concepts: list[MethodScores]
    links: list[MethodScores]
    out_of_parsers_reach: dict[str, int]


class ModelRow(Score):
    number: int
    learner: str
    contexts: int
    imported: bool
    statements: float | None
    # Its F1 minus the current model's, and the p-value of that difference.
    lead: NotRequired[float]
    p: NotRequired[float | None]


class MeasureRow(Score):
    title: str
    human: float | None


class AdviceFigures(TypedDict):
    verdict: str
    headline: str
    evidence: list[str]
    learner: str
    model: int | None


class AcceptanceRow(TypedDict):
    title: str
    suggested: int
    added: int
    accepted: float | None
    corrected: float | None
    rejected: float | None


class AcceptanceFigures(TypedDict):
    annotations: int
    all: AcceptanceRow
    rows: list[AcceptanceRow]
    edit_share: float | None


class EffectRow(TypedDict):
    title: str
    places: int
    difference: float
    assisted: float
    blind: float
    interval: list[float]
    clear: bool


class EffectFigures(TypedDict):
    assisted: int
    blind: int
    needed: int
    rows: list[EffectRow]


class ReportFigures(TypedDict):
    """`ModelReport.figures`, which the Model page shows."""

    basis: str
    contexts: int
    current: int
    human: float | None
    runs: list[ModelRow]
    scores: list[MeasureRow]
    advice: AdviceFigures
    acceptance: AcceptanceFigures
    effects: EffectFigures
