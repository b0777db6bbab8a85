"""What the published neural taggers share: a BiLSTM over words and characters, trained until it stops improving."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from annotator.corpus.markup import Markup
from annotator.corpus.scores import Tally
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.optimization import one_thread, seeded, shuffled_batches, step, train_with_early_stopping
from mlbackend.learners.spans.layers import CharacterCnn, StackedBiLstm, locked_dropout
from mlbackend.learners.spans.tags import TagSet
from mlbackend.learners.word_vectors import fixed_vectors

LEARNING_RATE, EMBEDDING_DROPOUT = 1e-3, 0.5
# Longer sentences are read in parts, since a span model's memory grows with the square of the length.
LONGEST_LINE = 200
_BATCH_LINES = 16
_MIN_EPOCH_STEPS = 20
_MOST_FEATURES = 20_000


@dataclass(frozen=True)
class SentenceChunk:
    """A sentence, or a part of a very long one. `start` counts tokens from the beginning of the context."""

    start: int
    words: list[str]
    vectors: Tensor
    is_last: bool
    # The first token, stop and kind of each marked span, counted within the line.
    marks: Sequence[tuple[int, int, int]] = ()


@dataclass(frozen=True)
class Hyperparameters:
    width: int
    depth: int
    dropout: float
    character_embedding: int
    character_filters: int
    # Whether the encoder's contextual vectors are given as well as the fixed ones.
    contextual: bool
    max_gradient_norm: float
    epochs: int
    patience: int
    # GRUs in place of LSTMs, and GloVe's vectors where the installation has them.
    gated: bool = False
    glove: bool = False


class RecurrentEncoder(nn.Module):
    def __init__(self, features: int, shape: Hyperparameters) -> None:
        super().__init__()
        self.register_buffer("features", torch.tensor(features))
        spells = shape.character_filters > 0
        self.characters = CharacterCnn(shape.character_embedding, shape.character_filters) if spells else None
        inputs = features + (self.characters.width if self.characters else 0) + 1
        self.lstm = StackedBiLstm(inputs, shape.width, shape.depth, shape.dropout, shape.gated)

    def forward(self, lines: Sequence[SentenceChunk]) -> tuple[Tensor, Tensor]:
        vectors = pad_sequence([line.vectors for line in lines], batch_first=True).float()
        mask = torch.arange(vectors.shape[1]) < torch.tensor([len(line.words) for line in lines])[:, None]
        words = torch.cat([vectors, self.characters([line.words for line in lines])], 2) if self.characters else vectors
        is_last = torch.tensor([line.is_last for line in lines])[:, None, None] * mask[..., None]
        inputs = torch.cat([locked_dropout(words, EMBEDDING_DROPOUT, self.training), is_last.float()], 2)
        return self.lstm(inputs, mask), mask


class RecurrentTagger(nn.Module, ABC):
    shape: ClassVar[Hyperparameters]
    file: ClassVar[str]

    def __init__(self, features: int, setup: Setup) -> None:
        super().__init__()
        self.reader, self.setup, self.tags = RecurrentEncoder(features, self.shape), setup, TagSet(setup.scheme)

    @abstractmethod
    def loss(self, lines: Sequence[SentenceChunk]) -> Tensor: ...

    @abstractmethod
    def mark(self, text: Text, lines: Sequence[SentenceChunk]) -> Prediction: ...

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        lines = [line for found in cls._lines(examples, setup) for line in found]
        with seeded(setup.seed), one_thread():
            tagger = cls(lines[0].vectors.shape[1], setup)
            held_out = list(zip(setup.held_out, cls._lines(setup.held_out, setup), strict=True))
            learn(tagger, cls.shape, lines, tagger.loss, lambda: tagger._score(held_out), setup)
        return tagger

    def _score(self, held_out: list[tuple[Example, list[SentenceChunk]]]) -> float | None:
        marked = ((self.mark(example.text, found).markup, example.markup) for example, found in held_out)
        tallies = (Tally.of(*({span.key for span in markup.spans} for markup in pair)) for pair in marked)
        return sum(tallies, Tally()).f1

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        weights = load_file(folder / cls.file)
        tagger = cls(stored_features(weights), setup)
        tagger.load_state_dict(weights)
        return tagger.eval()

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / self.file)

    @torch.inference_mode()
    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        read = self._lines([Example(text, Markup()) for text in texts], self.setup)
        return [self.mark(text, lines) for text, lines in zip(texts, read, strict=True)]

    def in_batches(self, lines: Sequence[SentenceChunk]) -> Iterator[Sequence[SentenceChunk]]:
        return in_batches(lines)

    @classmethod
    def _lines(cls, examples: Sequence[Example], setup: Setup) -> Iterator[list[SentenceChunk]]:
        tags = TagSet(setup.scheme)
        contextual = token_vectors([example.text for example in examples], setup) if cls.shape.contextual else None
        for at, example in enumerate(examples):
            vectors = fixed_vectors(example.text, setup.encoder, setup.glove if cls.shape.glove else None)
            if contextual:
                scaled = nn.functional.layer_norm(torch.from_numpy(contextual[at]).float(), contextual[at].shape[1:])
                vectors = torch.cat([vectors, scaled.half()], 1)
            yield list(cut(example.text, vectors, list(tags.stretches(example.text, example.markup))))


def learn(
    network: nn.Module,
    shape: Hyperparameters,
    lines: Sequence[SentenceChunk],
    loss: Callable[[Sequence[SentenceChunk]], Tensor],
    score: Callable[[], float | None],
    setup: Setup,
) -> None:
    shuffler, lengths = random.Random(setup.seed), [len(line.words) for line in lines]
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    # A tiny training set is repeated within an epoch, or an epoch would change too little for early stopping.
    turns = list(range(len(lines))) * max(1, min(_MIN_EPOCH_STEPS * _BATCH_LINES // len(lines), 5))

    def run_epoch(epoch: int) -> None:
        batches = shuffled_batches(turns, lengths, _BATCH_LINES, shuffler)
        for done, batch in enumerate(batches):
            setup.progress("Training", (epoch + done / len(batches)) / shape.epochs)
            step(optimiser, loss([lines[at] for at in batch]) / _BATCH_LINES, shape.max_gradient_norm)

    train_with_early_stopping(network, run_epoch, torch.inference_mode()(score), shape.epochs, shape.patience)


def stored_features(weights: dict[str, Tensor]) -> int:
    """The input width of stored weights. It is checked, since a damaged value could allocate a huge network."""
    if not 0 < (features := int(weights["reader.features"])) <= _MOST_FEATURES:
        raise ValueError("The weights state a size that no word vectors have.")
    return features


def in_batches(lines: Sequence[SentenceChunk]) -> Iterator[Sequence[SentenceChunk]]:
    return (lines[at : at + _BATCH_LINES] for at in range(0, len(lines), _BATCH_LINES))


def line_tags(lines: Sequence[SentenceChunk], mask: Tensor) -> Tensor:
    """BIO tags in the shape of the mask. Of overlapping marks, the first is learnt."""
    tags = torch.zeros_like(mask, dtype=torch.long)
    for row, line in zip(tags, lines, strict=True):
        for first, stop, kind in line.marks:
            if not row[first:stop].any():
                row[first], row[first + 1 : stop] = 2 * kind + 1, 2 * kind + 2
    return tags


def cut(text: Text, vectors: Tensor, stretches: Sequence[tuple[range, int]]) -> Iterator[SentenceChunk]:
    for sentence in map(text.sentence_tokens, range(len(text.sentences))):
        for start in range(sentence.start, sentence.stop, LONGEST_LINE):
            stop = min(start + LONGEST_LINE, sentence.stop)
            marks = [
                (max(held.start, start) - start, min(held.stop, stop) - start, kind)
                for held, kind in stretches
                if held.start < stop and start < held.stop
            ]
            yield SentenceChunk(
                start, text.words[start:stop], vectors[start:stop], sentence.stop == len(text.tokens), marks
            )
