"""Reimers and Gurevych's BiLSTM-CRF with a character CNN, at the sizes of Heffernan and Teufel's Table 6."""

from collections.abc import Sequence

from torch import Tensor, nn

from annotator.corpus.text import Text
from mlbackend.learners.contract import Prediction, Setup
from mlbackend.learners.spans.lattice import viterbi_prediction
from mlbackend.learners.spans.linear_chain_crf import LinearChainCRF
from mlbackend.learners.spans.recurrent import Hyperparameters, RecurrentTagger, SentenceChunk, line_tags


class BiLstmCrf(RecurrentTagger):
    shape = Hyperparameters(
        width=100, depth=2, dropout=0.25, character_embedding=30, character_filters=30, contextual=False,
        max_gradient_norm=1.0, epochs=25, patience=5,
    )  # fmt: skip
    file = "bilstm-crf.safetensors"

    def __init__(self, features: int, setup: Setup) -> None:
        super().__init__(features, setup)
        self.score = nn.Linear(2 * self.shape.width, self.tags.size)
        self.chain = LinearChainCRF(self.tags.size)

    def loss(self, lines: Sequence[SentenceChunk]) -> Tensor:
        states, mask = self.reader(lines)
        return self.chain.loss(self.score(states), line_tags(lines, mask), mask)

    def mark(self, text: Text, lines: Sequence[SentenceChunk]) -> Prediction:
        lattices = {
            line.start: self.chain.lattice(scores[: len(line.words)])
            for batch in self.in_batches(lines)
            for line, scores in zip(batch, self.score(self.reader(batch)[0]).double().numpy(), strict=True)
        }
        return viterbi_prediction(text, lattices, self.tags, self.setup.least_chance)
