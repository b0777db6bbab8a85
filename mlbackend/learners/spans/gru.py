"""Hughes, Hastings and Britt's recurrent tagger: two bidirectional GRU layers over word vectors, and a softmax."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from torch import Tensor, nn

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction, Setup
from mlbackend.learners.glove import note_vectors, with_noted_vectors
from mlbackend.learners.spans.lattice import TagLattice, forbidden_transitions, viterbi_prediction
from mlbackend.learners.spans.recurrent import Hyperparameters, RecurrentTagger, SentenceChunk, line_tags

_VECTORS = "gru-vectors.json"


class GruTagger(RecurrentTagger):
    shape = Hyperparameters(
        width=256, depth=2, dropout=0.25, character_embedding=0, character_filters=0, contextual=False,
        max_gradient_norm=5.0, epochs=20, patience=4, gated=True, glove=True,
    )  # fmt: skip
    file = "gru.safetensors"

    def __init__(self, features: int, setup: Setup) -> None:
        super().__init__(features, setup)
        self.score = nn.Linear(2 * self.shape.width, self.tags.size)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return super().load(folder, with_noted_vectors(folder / _VECTORS, setup))

    def save(self, folder: Path) -> None:
        super().save(folder)
        note_vectors(folder / _VECTORS, self.setup)

    def loss(self, lines: Sequence[SentenceChunk]) -> Tensor:
        states, mask = self.reader(lines)
        return nn.functional.cross_entropy(self.score(states[mask]), line_tags(lines, mask)[mask], reduction="sum")

    def mark(self, text: Text, lines: Sequence[SentenceChunk]) -> Prediction:
        barred = forbidden_transitions(self.tags.size)
        lattices = {
            line.start: TagLattice(scores[: len(line.words)], *barred)
            for batch in self.in_batches(lines)
            for line, scores in zip(batch, self.score(self.reader(batch)[0]).double().numpy(), strict=True)
        }
        return viterbi_prediction(text, lattices, self.tags, self.setup.least_chance)
