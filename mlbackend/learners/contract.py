"""What a learner must offer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

from annotator.corpus.errors import InputError
from annotator.corpus.markup import Answer, Markup, SpanKey
from annotator.corpus.scheme import Scheme
from annotator.corpus.scores import LinkKey, Scores
from annotator.corpus.text import Text
from mlbackend.learners.catalogue import SENTENCE_ENCODER
from mlbackend.learners.options import LearnerOption, Options, T

# A callback that takes the current step and its progress from 0 to 1. It raises to cancel the work.
Progress = Callable[[str, float], None]


class EncoderUnavailable(InputError):
    """The pretrained encoder can't be downloaded, or its files can't be used. The message names the cause."""


class AnswerModelUnavailable(EncoderUnavailable):
    """The pretrained model of an answer learner can't be downloaded or used."""


@dataclass(frozen=True)
class Example:
    text: Text
    markup: Markup


@dataclass(frozen=True)
class Prediction:
    markup: Markup
    # The expected number of errors, counting both wrong and missed spans and answers.
    uncertainty: float
    # The probability of each candidate span, whether or not it is suggested.
    chances: Mapping[SpanKey, float] = field(default_factory=dict)


class ModelScores(Scores):
    calibration_error: dict[str, float | None]


@dataclass(frozen=True)
class Setup:
    scheme: Scheme
    encoder: str
    cache: Path
    seed: int = 0
    progress: Progress = lambda doing, done: None
    # Examples for a learner's own choices, such as early stopping. It must not train on them.
    held_out: Sequence[Example] = ()
    sentence_encoder: str = SENTENCE_ENCODER
    # Less probable spans than this are not candidates.
    least_chance: float = 0.05
    # A text file of word vectors, for the methods that were published with GloVe's.
    glove: Path | None = None
    # The learner whose spans the linker will be given.
    learner: str = "gru"
    # The first release had these two options as fields. They still work as a way to set the options.
    generator: str = ""
    epochs: int = 0
    options: Options = field(default_factory=dict)

    def option(self, option: LearnerOption[T]) -> T:
        """The value that was chosen for this option, or else its default."""
        fields: dict[str, Any] = {"encoder": self.encoder, "generator": self.generator, "epochs": self.epochs}
        return fields.get(option.name) or self.options.get(option.name, option.default)  # type: ignore[return-value]

    def during(self, start: float, end: float, doing: str = "") -> "Setup":
        """A setup for one stage of a job. The stage's progress is mapped onto `start` to `end` of the whole."""
        return replace(self, progress=lambda step, done: self.progress(doing or step, start + done * (end - start)))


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

    def chances(self, text: Text, markup: Markup) -> dict[LinkKey, float]:
        """The probability of each link that could join these spans."""


class AnswerLearner(Learner, Protocol):
    """Its `fit` may return None, if the examples have no answers. Its `save` must write `ANSWERS_FILE`."""

    def answer(self, texts: Sequence[Text]) -> list[Answer | None]:
        """An answer to the scheme's `learnt_field` for each text, with the next best as alternatives."""

    def evaluate(self, examples: Sequence[Example], scheme: Scheme) -> Mapping[str, Any]:
        """Its own figures, which `rubricator evaluate` adds to the scores."""

    @staticmethod
    def describe(scores: Mapping[str, Any]) -> list[str]:
        """Those figures as paragraphs of text."""
