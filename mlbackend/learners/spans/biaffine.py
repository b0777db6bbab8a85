"""Yu, Bohnet and Poesio's biaffine model, at the sizes of Heffernan and Teufel's Table 8.

It classifies every stretch of a sentence by its first and last word, so its spans may nest.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction, Setup
from mlbackend.learners.spans.recurrent import Hyperparameters, RecurrentTagger, SentenceChunk
from mlbackend.learners.spans.tags import ScoredSpan

_END_WIDTH, _END_DROPOUT = 150, 0.2
_NO_SPAN, _NO_STRETCH = 0, -100


class Biaffine(RecurrentTagger):
    shape = Hyperparameters(
        width=200, depth=3, dropout=0.4, character_embedding=8, character_filters=50, contextual=True,
        max_gradient_norm=5.0, epochs=12, patience=3,
    )  # fmt: skip
    file = "biaffine.safetensors"

    def __init__(self, features: int, setup: Setup) -> None:
        super().__init__(features, setup)
        self.first, self.last = self._end(), self._end()
        # The extra row and column are multiplied by a constant 1, so they hold the linear terms and the bias.
        self.pairing = nn.Parameter(torch.zeros(len(self.tags.kinds) + 1, _END_WIDTH + 1, _END_WIDTH + 1))
        # Nearly every range of words is not a span. Starting with that bias saves the first epochs.
        self.pairing.data[_NO_SPAN, -1, -1] = 7.0

    def _end(self) -> nn.Module:
        return nn.Sequential(
            nn.Linear(2 * self.shape.width, _END_WIDTH),
            nn.ReLU(),
            nn.Dropout(_END_DROPOUT),
            nn.Linear(_END_WIDTH, _END_WIDTH),
            nn.ConstantPad1d((0, 1), 1.0),
        )

    def _scores(self, lines: Sequence[SentenceChunk]) -> tuple[Tensor, Tensor]:
        """Shaped (line, class, first word, last word), with a mask of the pairs of words that are stretches."""
        states, mask = self.reader(lines)
        halfway = torch.einsum("bxi,cij->bcxj", self.first(states), self.pairing)
        return halfway @ self.last(states)[:, None].mT, (mask[:, :, None] & mask[:, None]).triu()

    def loss(self, lines: Sequence[SentenceChunk]) -> Tensor:
        scores, stretches = self._scores(lines)
        classes = torch.where(stretches, _NO_SPAN, _NO_STRETCH)
        for grid, line in zip(classes, lines, strict=True):
            for first, stop, kind in line.marks:
                grid[first, stop - 1] = kind + 1
        return nn.functional.cross_entropy(scores, classes, ignore_index=_NO_STRETCH, reduction="sum")

    def mark(self, text: Text, lines: Sequence[SentenceChunk]) -> Prediction:
        weighed: list[ScoredSpan] = []
        picked: list[ScoredSpan] = []
        for batch in self.in_batches(lines):
            scores, stretches = self._scores(batch)
            chances = scores.softmax(1) * stretches[:, None]
            for row, kind, first, last in (chances[:, 1:] >= self.setup.least_chance).nonzero().tolist():
                of_stretch = chances[row, :, first, last]
                weighed.append(ScoredSpan(first, last + 1, kind, float(of_stretch[kind + 1])).moved(batch[row].start))
                if of_stretch.argmax() == kind + 1:
                    picked.append(weighed[-1])
        return self.tags.decide(text, weighed, picked, nested=True)
