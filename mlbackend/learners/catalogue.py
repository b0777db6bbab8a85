"""The learners by name. They are dotted paths, so that reading this list loads no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    path: str
    summary: str
    linker: str = "logistic"
    uses_encoder: bool = False


DEFAULT_LEARNER = "quick"
OFFLINE_LEARNER = "crf"

LEARNERS = {
    "quick": Entry(
        "mlbackend.learners.spans.quick:QuickTagger", "a frozen transformer with a trained head", uses_encoder=True
    ),
    "crf": Entry("mlbackend.learners.spans.crf:WordCrf", "a CRF on word features"),
}
LINKERS = {
    "logistic": Entry("mlbackend.learners.links.logistic:LogisticLinker", "logistic regression on pairs of spans"),
}
