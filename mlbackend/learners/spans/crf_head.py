"""A BiLSTM-CRF over token vectors: the part of `quick` and `accurate` that tags."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from annotator.corpus.text import Text
from mlbackend.learners.optimization import Batch, shuffled_batches
from mlbackend.learners.spans.lattice import FORBIDDEN
from mlbackend.learners.spans.layers import bidirectional, locked_dropout
from mlbackend.learners.spans.linear_chain_crf import LinearChainCRF
from mlbackend.learners.spans.tags import ScoredSpan, TagSet

# Chosen on contexts held out of the problem-solving corpus's train split.
WIDTH = 128
INPUT_DROPOUT, DROPOUT = 0.2, 0.25
BATCH_SENTENCES = 16
# Half of all sentences have no span and teach little, so each epoch samples only this share of them.
UNMARKED_SHARE = 0.4


@dataclass(frozen=True)
class Sentence:
    vectors: Tensor
    is_last: bool


def sentences_of(text: Text, vectors: np.ndarray) -> list[Sentence]:
    stretches = map(text.sentence_tokens, range(len(text.sentences)))
    return [
        Sentence(torch.from_numpy(vectors[held.start : held.stop]), held.stop == len(vectors)) for held in stretches
    ]


class CrfHead(nn.Module):
    centre: Tensor
    spread: Tensor
    early_bar: Tensor

    def __init__(self, features: int, inlet: int, width: int, tags: TagSet) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("early_bar", torch.zeros(tags.size), persistent=False)
        self.early_bar[tags.last_sentence_only()] = FORBIDDEN
        self.project = nn.Linear(features, inlet)
        self.last = nn.Embedding(2, inlet)
        self.ahead = nn.LSTM(inlet, width, batch_first=True)
        self.back = nn.LSTM(inlet, width, batch_first=True)
        self.score = nn.Linear(width * 2, tags.size)
        self.chain = LinearChainCRF(tags.size)

    @classmethod
    def scaled_for(cls, sentences: Sequence[Sentence], inlet: int, tags: TagSet) -> Self:
        sample = torch.cat([sentence.vectors for sentence in sentences[:: len(sentences) // 1000 + 1]]).float()
        head = cls(sample.shape[1], inlet, WIDTH, tags)
        head.centre, head.spread = sample.mean(0), sample.std(0, correction=0).clamp(min=1e-2)
        return head

    @classmethod
    def from_weights(cls, weights: dict[str, Tensor], tags: TagSet) -> Self:
        inlet, features = weights["project.weight"].shape
        head = cls(features, inlet, weights["score.weight"].shape[1] // 2, tags)
        head.load_state_dict(weights)
        return head

    def read(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor, Tensor]:
        """Returns each token's hidden state, an offset for its tag scores, and the padding mask."""
        device = self.centre.device
        vectors = pad_sequence([sentence.vectors for sentence in sentences], batch_first=True).to(device).float()
        lengths = torch.tensor([len(sentence.vectors) for sentence in sentences], device=device)[:, None]
        is_last = torch.tensor([sentence.is_last for sentence in sentences], device=device)[:, None]
        mask = torch.arange(vectors.shape[1], device=device) < lengths
        scale = locked_dropout((1 / self.spread).expand(len(vectors), 1, -1), INPUT_DROPOUT, self.training)
        inputs = self.project((vectors - self.centre) * scale)
        inputs = locked_dropout(nn.functional.gelu(inputs + self.last(is_last.long())), DROPOUT, self.training)
        states = locked_dropout(bidirectional(self.ahead, self.back, inputs, mask), DROPOUT, self.training)
        return states, self.early_bar * ~is_last[..., None], mask

    def forward(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        states, barred, mask = self.read(sentences)
        return self.score(states) + barred, mask

    def loss(self, sentences: Sequence[Sentence], targets: Sequence[Tensor]) -> Tensor:
        scores, mask = self(sentences)
        tags = pad_sequence(list(targets), batch_first=True).to(scores.device)
        return self.chain.loss(scores, tags, mask) / BATCH_SENTENCES

    @torch.inference_mode()
    def candidates(self, text: Text, sentences: Sequence[Sentence], floor: float) -> Iterator[ScoredSpan]:
        for at in range(0, len(sentences), BATCH_SENTENCES):
            scores, _ = self(sentences[at : at + BATCH_SENTENCES])
            for number, rows in enumerate(scores.cpu().double().numpy(), at):
                held = text.sentence_tokens(number)
                for found in self.in_sentence(rows[: len(held)], floor):
                    yield found.moved(held.start)

    def in_sentence(self, scores: np.ndarray, floor: float) -> Iterator[ScoredSpan]:
        return self.chain.candidates(scores, floor)


def plan_batches(targets: Sequence[Tensor], epochs: int, min_steps: int, seed: int) -> list[Batch]:
    """Plans all the batches. A small training set gets up to six times the epochs, to reach `min_steps`."""
    shuffler, lengths = random.Random(seed), [len(row) for row in targets]
    marked = [at for at, row in enumerate(targets) if row.any()]
    unmarked = [at for at, row in enumerate(targets) if not row.any()]
    taken = math.ceil(len(unmarked) * UNMARKED_SHARE)
    shuffler.shuffle(unmarked)
    batches: list[Batch] = []
    for epoch in range(6 * epochs):
        if epoch >= epochs and len(batches) >= min_steps:
            break
        in_turn = [unmarked[at % len(unmarked)] for at in range(epoch * taken, (epoch + 1) * taken)]
        batches += shuffled_batches(marked + in_turn, lengths, BATCH_SENTENCES, shuffler)
    return batches
