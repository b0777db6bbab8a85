"""An ensemble that averages `quick` taggers on different encoders."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.encoder import ensemble_setups
from mlbackend.learners.spans.quick import QuickTagger
from mlbackend.learners.spans.tags import ScoredSpan

_COMPANION = "companion-{}.safetensors"


class Ensemble:
    """For a scheme without overlapping spans, it has only one member."""

    def __init__(self, first: QuickTagger, *companions: QuickTagger) -> None:
        self.first, self.companions = first, companions

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        return cls(
            *(QuickTagger.fit(examples, one) for one in (ensemble_setups(setup) if setup.scheme.overlap else [setup]))
        )

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        files = ((one, _COMPANION.format(at)) for at, one in enumerate(ensemble_setups(setup)[1:]))
        companions = (QuickTagger.load(folder, one, file) for one, file in files if (folder / file).exists())
        return cls(QuickTagger.load(folder, setup), *companions)

    def save(self, folder: Path) -> None:
        self.first.save(folder)
        for at, companion in enumerate(self.companions):
            companion.save(folder, _COMPANION.format(at))

    def candidates(self, texts: Sequence[Text]) -> list[list[ScoredSpan]]:
        opinions = [member.candidates(texts) for member in (self.first, *self.companions)]
        return [weighted_mean((1 / len(found), one) for one in found) for found in zip(*opinions, strict=True)]


def weighted_mean(opinions: Iterable[tuple[float, Iterable[ScoredSpan]]]) -> list[ScoredSpan]:
    """Takes pairs of a weight and one member's candidates."""
    totals: defaultdict[tuple[int, int, int], float] = defaultdict(float)
    for weight, candidates in opinions:
        for found in candidates:
            totals[found.first, found.stop, found.kind] += weight * found.confidence
    return [ScoredSpan(*stretch, confidence) for stretch, confidence in totals.items()]
