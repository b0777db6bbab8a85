"""A small network that classifies a sentence by its most indicative tokens."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.utils.rnn import pad_sequence

from mlbackend.learners.contract import Setup
from mlbackend.learners.optimization import Batch, one_cycle, one_thread, seeded, shuffled_batches
from mlbackend.learners.spans.layers import locked_dropout

# Chosen by cross-validation within the problem-solving corpus's train split.
WIDTH, DROPOUT, LEARNING_RATE, TOKEN_LOSS_WEIGHT = 64, 0.3, 2e-3, 0.3
EPOCHS, MIN_STEPS, BATCH_SENTENCES = 3, 100, 32
_KINDS = 2


class SentenceNetwork(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.read = nn.Linear(features, WIDTH)
        self.token = nn.Linear(WIDTH, _KINDS)
        self.whole = nn.Linear(2 * WIDTH, _KINDS)
        # Few tokens are in a span, so the bias starts low.
        self.token.bias.data -= 3

    def forward(self, sentences: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The log odds of each kind for each sentence, and for each token, with a mask of the real tokens."""
        vectors = pad_sequence(list(sentences), batch_first=True).float()
        mask = (torch.arange(vectors.shape[1]) < torch.tensor([len(rows) for rows in sentences])[:, None])[..., None]
        scale = locked_dropout((1 / self.spread).expand(len(vectors), 1, -1), DROPOUT, self.training)
        states = nn.functional.gelu(self.read((vectors - self.centre) * scale)) * mask
        tokens = self.token(states)
        highest = states.masked_fill(~mask, -1).amax(1)
        pooled = nn.functional.dropout(torch.cat([highest, states.sum(1) / mask.sum(1)], 1), DROPOUT, self.training)
        return self.whole(pooled) + tokens.masked_fill(~mask, -1e4).logsumexp(1), tokens, mask

    @torch.inference_mode()
    def odds(self, sentences: Sequence[Tensor]) -> Tensor:
        starts = range(0, len(sentences), BATCH_SENTENCES)
        return torch.cat([self(sentences[at : at + BATCH_SENTENCES])[0] for at in starts])


def fit_network(sentences: Sequence[Tensor], in_spans: Sequence[Tensor], setup: Setup) -> SentenceNetwork:
    """`in_spans` says for each token of each sentence whether it lies in a span of each kind."""
    shuffler, lengths = random.Random(setup.seed), [len(rows) for rows in sentences]
    epochs = max(EPOCHS, MIN_STEPS * BATCH_SENTENCES // len(sentences))
    batches = [
        batch
        for _ in range(epochs)
        for batch in shuffled_batches(range(len(lengths)), lengths, BATCH_SENTENCES, shuffler)
    ]

    def loss(batch: Batch) -> Tensor:
        whole, tokens, mask = network([sentences[at] for at in batch])
        truth = pad_sequence([in_spans[at] for at in batch], batch_first=True)
        of_tokens = (cross_entropy(tokens, truth, reduction="none") * mask).sum()
        return (cross_entropy(whole, truth.amax(1), reduction="sum") + TOKEN_LOSS_WEIGHT * of_tokens) / BATCH_SENTENCES

    with seeded(setup.seed), one_thread():
        network = SentenceNetwork(sentences[0].shape[1])
        sample = torch.cat(list(sentences[:: len(sentences) // 300 + 1])).float()
        network.centre, network.spread = sample.mean(0), sample.std(0, correction=0).clamp(min=1e-2)
        groups = [{"params": network.parameters(), "lr": LEARNING_RATE, "weight_decay": 0.1}]
        one_cycle(groups, batches, loss, "Learning to choose contexts", setup)
    return network.eval()
