"""The shape of an agreement report, as it is stored and as `agreement --json` prints it.

Each `evidence` is the key under which the contexts behind a figure are listed. Each `reason` says why it is undefined.
"""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from annotator.corpus.wording import counted

BLIND_WORK, ASSISTED_WORK = "All blind work", "Work with suggestions"
NOTHING_SHARED = "No context has been submitted by two people."


class Basis(TypedDict):
    """The ratings that a figure rests on."""

    items: int
    categories: int
    annotators: int
    contexts: int
    observed: float | None
    prevalence: float | None
    reading: str
    reason: str | None
    evidence: str


class Kappa(Basis):
    kappa: float | None
    interval: Sequence[float] | None


class PairKappa(Kappa):
    a: str
    b: str


class PersonKappa(Kappa):
    name: str


class Coefficients(Basis):
    """A further measure adds keys like alpha's, or a list like Cohen's if it is pairwise."""

    fleiss: float | None
    interval: Sequence[float] | None
    alpha: float | None
    alpha_interval: Sequence[float] | None
    alpha_reading: str
    ratings_per_item: list[int] | None
    cohen: list[PairKappa]


class TrendPoint(Basis):
    fleiss: float | None
    interval: Sequence[float] | None
    until: str


class Count(TypedDict):
    count: int
    evidence: str


class Confusion(TypedDict):
    categories: list[str]
    cells: list[list[Count]]
    hidden: int


class LayerReport(Coefficients):
    unit: str
    left_out: list[str]
    # Reports that earlier versions stored lack these two.
    unasked: NotRequired[int]
    forbidden_links: NotRequired[dict[str, int]]
    labels: dict[str, Coefficients]
    people: list[PersonKappa]
    confusion: Confusion
    trend: list[TrendPoint]


class PairF1(TypedDict):
    a: str
    b: str
    f1: float
    evidence: str


class MeanF1(TypedDict):
    title: str
    f1: float | None
    interval: Sequence[float] | None
    reason: str | None
    matched: int
    compared: int
    pairs: list[PairF1]
    evidence: str


class SpanF1(TypedDict):
    exact_f1: float | None
    overlap_f1: float | None
    reason: str | None
    exact: MeanF1
    overlap: MeanF1
    labels: dict[str, MeanF1]


class F1Figures(TypedDict):
    spans: SpanF1
    statements: MeanF1 | None
    links: dict[str, MeanF1] | None


class DisagreementCount(Count):
    kind: str
    pattern: NotRequired[str]


class Disagreements(TypedDict):
    kinds: list[DisagreementCount]
    recurring: list[DisagreementCount]


class Figures(F1Figures):
    contexts: int
    annotators: list[str]
    resamples: int
    layers: dict[str, LayerReport]
    disagreements: Disagreements
    # Only a report on a project's work has these.
    scope: NotRequired[str]
    left_out: NotRequired[list[str]]
    rubric_changes: NotRequired[list[str]]


class EvidenceEntry(TypedDict):
    title: str
    contexts: list[int]


def left_out_lines(alone: int, assisted: int = 0, skipped: int = 0, drafts: int = 0) -> list[str]:
    reasons = [
        (alone, "context", "with only one annotation to compare"),
        (assisted, "annotation", "made with suggestions, which are reported apart"),
        (skipped, "annotation", "skipped"),
        (drafts, "draft", "not yet submitted"),
    ]
    return [f"{counted(count, noun)} {why}" for count, noun, why in reasons if count]
