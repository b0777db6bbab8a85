"""Scores all the links of a passage together, from the encoder's vectors of its words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, gelu, one_hot, pad
from torch.nn.utils.rnn import pad_sequence

from mlbackend.learners.links.passages import SpanPassage
from mlbackend.learners.spans.layers import bidirectional, locked_dropout

INLET, WIDTH, PAIR_WIDTH, ROUNDS = 128, 96, 64, 2
INPUT_DROPOUT, DROPOUT, PAIR_DROPOUT = 0.3, 0.25, 0.1
# Training hides this share of the spans, to imitate a tagger that misses some.
HIDDEN_SPANS = 0.05
_STEPS = torch.tensor([-16, -8, -5, -3, -2, -1, 0, 1, 2, 3, 4, 6, 9, 17])


class MessagePassing(nn.Module):
    """Updates each pair from its reverse, its ends' other pairs, and the two-step paths between its ends."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(PAIR_WIDTH)
        self.legs = nn.Linear(2 * PAIR_WIDTH, 2 * PAIR_WIDTH)
        self.path_norm = nn.LayerNorm(PAIR_WIDTH)
        self.rivals = nn.Linear(PAIR_WIDTH, 2 * PAIR_WIDTH)
        self.mix = nn.Linear(3 * PAIR_WIDTH, PAIR_WIDTH)
        self.out = nn.Linear(PAIR_WIDTH, PAIR_WIDTH)

    def forward(self, pairs: Tensor, real: Tensor) -> Tensor:
        normal = self.norm(pairs)
        both = torch.cat([normal, normal.transpose(1, 2)], 3)
        there, onward = (self.legs(both).relu() * real).permute(0, 3, 1, 2).chunk(2, 1)
        paths = self.path_norm((there @ onward).permute(0, 2, 3, 1))
        of_source, of_target = (self.rivals(normal).relu() * real).chunk(2, 3)
        heard = self.mix(torch.cat([both, paths], 3)) + of_source.amax(2, True) + of_target.amax(1, True)
        return pairs + self.out(dropout(gelu(heard), PAIR_DROPOUT, self.training))


class GraphNetwork(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, labels: int, kinds: int) -> None:
        super().__init__()
        self.labels = labels
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.project = nn.Linear(features, INLET)
        self.marks = nn.Parameter(torch.randn(3, labels, INLET) * 0.5)
        self.ahead = nn.LSTM(INLET, WIDTH, batch_first=True)
        self.back = nn.LSTM(INLET, WIDTH, batch_first=True)
        self.ends = nn.Linear(4 * WIDTH + INLET + labels, 4 * PAIR_WIDTH)
        self.words_between = nn.Linear(2 * WIDTH, PAIR_WIDTH)
        self.spans_between = nn.Linear(labels + 2, PAIR_WIDTH)
        self.apart = nn.Parameter(torch.randn(3, len(_STEPS) + 1, PAIR_WIDTH) * 0.2)
        self.rounds = nn.ModuleList(MessagePassing() for _ in range(ROUNDS))
        self.score = nn.Sequential(nn.LayerNorm(PAIR_WIDTH), nn.Linear(PAIR_WIDTH, kinds))
        # Most pairs have no link. Starting with that bias saves the first steps.
        nn.init.constant_(self.score[1].get_parameter("bias"), -2.0)

    def forward(self, passages: Sequence[SpanPassage], vectors: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Log odds shaped (passage, source, target, link type), and a mask of the pairs whose spans are not hidden."""
        first, last, label, sentence = pad_sequence([one.places for one in passages], True, -1).unbind(2)
        seen = label >= 0
        if self.training:
            seen &= torch.rand(seen.shape) >= HIDDEN_SPANS
        labels = one_hot(label.clamp(min=0), self.labels).float() * seen[..., None]
        words = pad_sequence(list(vectors), batch_first=True).float()
        position = torch.arange(words.shape[1])
        mask = position < torch.tensor([len(rows) for rows in vectors])[:, None]

        # Shaped (passage, span, token). The BiLSTM reads the words together with the marks on them.
        starts, stops = ((position == end[..., None]).float() for end in (first, last))
        covers = ((position >= first[..., None]) & (position <= last[..., None])).float()
        scale = locked_dropout((1 / self.spread).expand(len(words), 1, -1), INPUT_DROPOUT, self.training)
        inputs = locked_dropout(gelu(self.project((words - self.centre) * scale)), DROPOUT, self.training)
        marks = sum(where.mT @ (labels @ mark) for where, mark in zip((starts, covers, stops), self.marks, strict=True))
        states = locked_dropout(bidirectional(self.ahead, self.back, inputs + marks, mask), DROPOUT, self.training)
        means = covers @ inputs / covers.sum(2, keepdim=True).clamp(min=1)
        source, target, left, right = self.ends(torch.cat([starts @ states, stops @ states, means, labels], 2)).chunk(
            4, 2
        )
        pairs = source[:, :, None] + target[:, None] + left[:, :, None] * right[:, None]

        order = seen.cumsum(1)
        # Spans are in reading order, so what lies between two is found for the earlier one and mirrored.
        gap = _mirrored(first[:, None] - last[:, :, None] - 1).clamp(min=0)
        told = self.words_between(states)
        sums, counted = told.cumsum(1), labels.cumsum(1)
        between = _mirrored((starts @ (sums - told))[:, None] - (stops @ sums)[:, :, None])
        pairs = pairs + between * ((gap > 0) / gap.clamp(min=1))[..., None]
        others = _mirrored((counted - labels)[:, None] - counted[:, :, None]).clamp(0, 2)
        sharing = covers @ covers.mT / covers.sum(2, keepdim=True).clamp(min=1)
        pairs = pairs + self.spans_between(torch.cat([others, sharing[..., None], sharing.mT[..., None]], 3))
        steps = order[:, None] - order[:, :, None]
        distances = (steps, (gap + 1) * steps.sign(), sentence[:, None] - sentence[:, :, None])
        for table, distance in zip(self.apart, distances, strict=True):
            pairs = pairs + nn.functional.embedding(torch.bucketize(distance, _STEPS, right=True), table)

        real = (seen[:, :, None] & seen[:, None])[..., None]
        for one_round in self.rounds:
            pairs = one_round(pairs, real)
        return self.score(pairs), real

    def loss(self, passages: Sequence[SpanPassage], vectors: Sequence[Tensor]) -> Tensor:
        odds, real = self(passages, vectors)
        allowed, linked = _stacked([one.allowed for one in passages]), _stacked([one.linked for one in passages])
        return binary_cross_entropy_with_logits(odds, linked, allowed * real, reduction="sum") / len(passages)


def _mirrored(values: Tensor) -> Tensor:
    upper = torch.ones(values.shape[1:3], dtype=torch.bool).triu()
    return torch.where(upper if values.dim() == 3 else upper[..., None], values, values.transpose(1, 2))


def _stacked(grids: Sequence[Tensor]) -> Tensor:
    size = max(map(len, grids))
    return torch.stack([pad(grid, (0, 0, 0, size - len(grid), 0, size - len(grid))) for grid in grids]).float()
