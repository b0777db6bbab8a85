"""What a learner must offer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from annotator.corpus.errors import InputError
from annotator.corpus.markup import Markup
from annotator.corpus.scheme import Scheme
from annotator.corpus.text import Text

# Told what is going on and how far along it is, from 0 to 1. It raises to cancel the work.
Progress = Callable[[str, float], None]


class EncoderUnavailable(InputError):
    """The pretrained encoder is not on disk and can't be downloaded."""


@dataclass(frozen=True)
class Example:
    text: Text
    markup: Markup


@dataclass(frozen=True)
class Prediction:
    markup: Markup
    uncertainty: float


@dataclass(frozen=True)
class Setup:
    scheme: Scheme
    encoder: str
    cache: Path
    seed: int = 0
    progress: Progress = lambda doing, done: None


class Learner(Protocol):
    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self: ...

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self: ...

    def save(self, folder: Path) -> None:
        """Write safetensors, JSON or a library's own plain format, never pickle."""


class SpanLearner(Learner, Protocol):
    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        """Spans and their role links, valid under the scheme."""


class LinkLearner(Learner, Protocol):
    def link(self, text: Text, markup: Markup) -> Markup:
        """The markup with the links that the model would draw in place of its own. Role links stay."""
