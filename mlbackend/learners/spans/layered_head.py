"""The head of `quick` and `accurate` for schemes whose spans may overlap.

One BiLSTM feeds several layers of CRF tags. A span goes to the first layer that has room for it, so spans may nest,
cross or share their words, and its probability is the sum over the layers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mlbackend.learners.contract import Example
from mlbackend.learners.spans.crf_head import BATCH_SENTENCES, CrfHead, Sentence
from mlbackend.learners.spans.tags import MOST_LAYERS, ScoredSpan, TagSet

# The upper layers' spans are rare. Starting with that bias saves the first steps.
_RARE = -4.0


def targets_of(examples: Sequence[Example], tags: TagSet) -> list[Tensor]:
    """Each sentence's tags. They are shaped (token, layer) if any spans overlap, and else (token)."""
    most = MOST_LAYERS if tags.scheme.overlap else 1
    targets = [
        torch.tensor(rows).T
        for example in examples
        for rows in zip(*tags.layers(example.text, example.markup, most), strict=True)
    ]
    filled = int(torch.cat(targets).any(0).nonzero().numel())
    return [target[:, :filled] if filled > 1 else target[:, 0] for target in targets]


def new_head(sentences: Sequence[Sentence], targets: Sequence[Tensor], inlet: int, tags: TagSet) -> CrfHead:
    if targets[0].dim() == 1:
        return CrfHead.scaled_for(sentences, inlet, tags)
    return LayeredCrfHead.scaled_for(sentences, inlet, tags).with_layers(targets[0].shape[1])


def stored_head(weights: dict[str, Tensor], tags: TagSet) -> CrfHead:
    (inlet, features), (scores, states) = weights["project.weight"].shape, weights["score.weight"].shape
    if scores <= tags.size:
        return CrfHead.from_weights(weights, tags)
    head = LayeredCrfHead(features, inlet, states // 2, tags).with_layers(min(scores // tags.size, MOST_LAYERS))
    head.load_state_dict(weights)
    return head


class LayeredCrfHead(CrfHead):
    def with_layers(self, layers: int) -> Self:
        self.score = nn.Linear(self.score.in_features, layers * self.score.out_features)
        self.score.bias.data.view(layers, -1)[1:, 1:] = _RARE
        return self

    def forward(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        """Scores shaped (sentence, token, layer, tag)."""
        states, barred, mask = self.read(sentences)
        return self.score(states).unflatten(2, (-1, barred.shape[2])) + barred[:, None], mask

    def loss(self, sentences: Sequence[Sentence], targets: Sequence[Tensor]) -> Tensor:
        scores, mask = self(sentences)
        tags = pad_sequence(list(targets), batch_first=True).to(scores.device)
        mask = mask.repeat_interleave(tags.shape[2], 0)
        return self.chain.loss(scores.transpose(1, 2).flatten(0, 1), tags.mT.flatten(0, 1), mask) / BATCH_SENTENCES

    def in_sentence(self, scores: np.ndarray, floor: float) -> Iterator[ScoredSpan]:
        sure: defaultdict[tuple[int, int, int], float] = defaultdict(float)
        for layer in scores.transpose(1, 0, 2):
            for found in self.chain.candidates(layer, floor):
                sure[found.first, found.stop, found.kind] += found.confidence
        return (ScoredSpan(*run, min(chance, 1)) for run, chance in sure.items())
