"""The learner of the annotation loop: a BiLSTM-CRF head on a frozen transformer's cached features."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.spans.chain import FORBIDDEN, Chain
from mlbackend.learners.spans.tags import Candidate, TagSet

# Chosen on contexts held out of the problem-solving corpus's train split.
WIDTH = 128
INPUT_DROPOUT, DROPOUT = 0.2, 0.25
LEARNING_RATE, WEIGHT_DECAY = 2e-3, 0.1
BATCH_SENTENCES = 16
EPOCHS, MIN_STEPS = 10, 300
SUGGEST_FROM, DOUBT_FROM = 0.35, 0.05
_WEIGHTS = "quick.safetensors"


@dataclass(frozen=True)
class _Sentence:
    vectors: Tensor
    is_last: bool


class _Head(nn.Module):
    centre: Tensor
    spread: Tensor
    early_bar: Tensor

    def __init__(self, features: int, tags: TagSet) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("early_bar", torch.zeros(tags.size), persistent=False)
        self.early_bar[tags.last_sentence_only()] = FORBIDDEN
        self.project = nn.Linear(features, WIDTH * 2)
        self.last = nn.Embedding(2, WIDTH * 2)
        self.ahead = nn.LSTM(WIDTH * 2, WIDTH, batch_first=True)
        self.back = nn.LSTM(WIDTH * 2, WIDTH, batch_first=True)
        self.score = nn.Linear(WIDTH * 2, tags.size)
        self.chain = Chain(tags.size)

    def forward(self, sentences: Sequence[_Sentence]) -> tuple[Tensor, Tensor]:
        vectors = pad_sequence([sentence.vectors for sentence in sentences], batch_first=True).float()
        lengths = torch.tensor([len(sentence.vectors) for sentence in sentences])[:, None]
        is_last = torch.tensor([sentence.is_last for sentence in sentences])[:, None]
        position = torch.arange(vectors.shape[1])
        mask = position < lengths
        inputs = self.project(self._drop((vectors - self.centre) / self.spread, INPUT_DROPOUT))
        inputs = self._drop(nn.functional.gelu(inputs + self.last(is_last.long())), DROPOUT)
        # Reversing each sentence by hand keeps padding out of the backward LSTM without packing, which is slow.
        mirror = (torch.arange(len(sentences))[:, None], torch.where(mask, lengths - 1 - position, position))
        states = torch.cat([self.ahead(inputs)[0], self.back(inputs[mirror])[0][mirror]], 2)
        return self.score(self._drop(states, DROPOUT)) + self.early_bar * ~is_last[..., None], mask

    def _drop(self, values: Tensor, rate: float) -> Tensor:
        """One dropout mask for a whole sentence."""
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), rate, self.training)


class QuickTagger:
    def __init__(self, head: _Head, setup: Setup) -> None:
        self.head, self.setup, self.tags = head.eval(), setup, TagSet(setup.scheme)

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        tags = TagSet(setup.scheme)
        texts = [example.text for example in examples]
        sentences = [
            sentence
            for text, vectors in zip(texts, token_vectors(texts, setup), strict=True)
            for sentence in _sentences(text, vectors)
        ]
        targets = [torch.tensor(row) for example in examples for row in tags.encode(example.text, example.markup)]
        with torch.random.fork_rng(devices=[]), _one_thread():
            torch.manual_seed(setup.seed)
            head = _Head(sentences[0].vectors.shape[1], tags)
            sample = torch.cat([sentence.vectors for sentence in sentences[:: len(sentences) // 1000 + 1]]).float()
            head.centre, head.spread = sample.mean(0), sample.std(0, correction=0).clamp(min=1e-2)
            _train(head, sentences, targets, setup)
        return cls(head, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        weights = load_file(folder / _WEIGHTS)
        head = _Head(len(weights["centre"]), TagSet(setup.scheme))
        head.load_state_dict(weights)
        return cls(head, setup)

    def save(self, folder: Path) -> None:
        save_file(self.head.state_dict(), folder / _WEIGHTS)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        predictions = []
        for text, vectors in zip(texts, token_vectors(texts, self.setup), strict=True):
            candidates = list(self._candidates(text, vectors))
            likely = (candidate for candidate in candidates if candidate.confidence >= SUGGEST_FROM)
            # The number of spans that we expect to get wrong, by suggesting them or by not.
            doubt = sum(min(candidate.confidence, 1 - candidate.confidence) for candidate in candidates)
            predictions.append(Prediction(self.tags.assemble(text, likely), doubt))
        return predictions

    @torch.inference_mode()
    def _candidates(self, text: Text, vectors: np.ndarray) -> Iterator[Candidate]:
        sentences = _sentences(text, vectors)
        for at in range(0, len(sentences), BATCH_SENTENCES):
            scores, _ = self.head(sentences[at : at + BATCH_SENTENCES])
            for number, rows in enumerate(scores.double().numpy(), at):
                held = text.sentence_tokens(number)
                for found in self.head.chain.candidates(rows[: len(held)], DOUBT_FROM):
                    yield replace(found, first=held.start + found.first, stop=held.start + found.stop)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The head's steps are too small to share out, and threads that wait for a busy core slow it many times over."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _sentences(text: Text, vectors: np.ndarray) -> list[_Sentence]:
    stretches = map(text.sentence_tokens, range(len(text.sentences)))
    return [
        _Sentence(torch.from_numpy(vectors[held.start : held.stop]), held.stop == len(vectors)) for held in stretches
    ]


def _train(head: _Head, sentences: list[_Sentence], targets: list[Tensor], setup: Setup) -> None:
    shuffler = random.Random(setup.seed)
    per_epoch = math.ceil(len(sentences) / BATCH_SENTENCES)
    epochs = max(EPOCHS, min(math.ceil(MIN_STEPS / per_epoch), 6 * EPOCHS))
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=epochs * per_epoch, pct_start=0.15, anneal_strategy="linear"
    )
    for epoch in range(epochs):
        # Sentences of about the same length share a batch, but not the same ones each time.
        order = sorted(range(len(sentences)), key=lambda at: len(targets[at]) * shuffler.uniform(0.85, 1.15))
        batches = [order[at : at + BATCH_SENTENCES] for at in range(0, len(order), BATCH_SENTENCES)]
        shuffler.shuffle(batches)
        for step, batch in enumerate(batches):
            setup.progress("Training", (epoch + step / per_epoch) / epochs)
            scores, mask = head([sentences[at] for at in batch])
            loss = head.chain.loss(scores, pad_sequence([targets[at] for at in batch], batch_first=True), mask)
            optimiser.zero_grad()
            (loss / BATCH_SENTENCES).backward()
            nn.utils.clip_grad_norm_(head.parameters(), 5.0)
            optimiser.step()
            schedule.step()
