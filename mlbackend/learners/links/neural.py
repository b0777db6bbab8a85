"""The neural classifiers that Heffernan and Teufel try on pairs, at the sizes of their Tables 7 and 9."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from mlbackend.learners.contract import Setup
from mlbackend.learners.links.classical import Rows, Weights
from mlbackend.learners.optimization import one_thread, seeded, step

TOPICS = TOPIC_EMBEDDING = 30
_BATCH_PAIRS, _MIN_STEPS = 64, 60
# Starting at 0, sampling noise would hide the topics for so long that the MLP would learn to ignore them.
_FIRST_LOG_VARIANCE = -6


def _stack(sizes: Sequence[int]) -> nn.Sequential:
    """Linear layers of these sizes, with a ReLU between them."""
    return nn.Sequential(*[part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())][:-1])


class PairNetwork(nn.Module, ABC):
    """Its forward pass gives the log odds of a link."""

    epochs: int

    @abstractmethod
    def optimiser(self) -> torch.optim.Optimizer: ...

    def loss(self, rows: Tensor, linked: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(self(rows), linked)


class Mlp(PairNetwork):
    epochs = 5

    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = _stack([features, 500, 250, 50, 1])

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.NAdam(self.parameters(), lr=0.01, foreach=True)

    def forward(self, rows: Tensor) -> Tensor:
        return self.layers(rows)[:, 0]


class RelationalTopicModel(PairNetwork):
    """Bai et al.'s NRTM: a variational autoencoder finds the topics of each end, and an MLP links by them."""

    epochs = 10

    def __init__(self, features: int) -> None:
        super().__init__()
        self.infer = _stack([features // 2, 500, 200, 100, 2 * TOPICS])
        self.generate = _stack([TOPICS, 100, 200, 500, features // 2])
        self.embed = nn.Linear(TOPICS, TOPIC_EMBEDDING, bias=False)
        self.relate = _stack([2 * TOPIC_EMBEDDING, 1000, 250, 50, 8, 1])
        # With torch's default initialisation, the signal would vanish over these ten layers.
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=1e-3, fused=True)

    def _link(self, topics: Tensor) -> Tensor:
        return self.relate(self.embed(topics).flatten(1))[:, 0]

    def forward(self, rows: Tensor) -> Tensor:
        return self._link(self.infer(rows.unflatten(1, (2, -1)))[..., :TOPICS])

    def loss(self, rows: Tensor, linked: Tensor) -> Tensor:
        words = rows.unflatten(1, (2, -1))
        mean, log_variance = self.infer(words).chunk(2, dim=2)
        log_variance = log_variance + _FIRST_LOG_VARIANCE
        topics = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        rebuilding = -(self.generate(topics).log_softmax(2) * words).sum()
        straying = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        # Dividing by the number of words keeps the topic model's loss from dominating the link's.
        per_word = (rebuilding + straying) / words.sum().clamp(min=1)
        return per_word + binary_cross_entropy_with_logits(self._link(topics), linked)


class NeuralClassifier:
    def __init__(self, kind: type[Mlp | RelationalTopicModel]) -> None:
        self.kind = kind

    def fit(self, rows: Rows, linked: np.ndarray, setup: Setup) -> Weights:
        shuffler, order = random.Random(setup.seed), list(range(len(linked)))
        with seeded(setup.seed), one_thread():
            network = self.kind(rows.shape[1])
            optimiser = network.optimiser()
            epochs = max(network.epochs, _MIN_STEPS // math.ceil(len(order) / _BATCH_PAIRS))
            for epoch in range(epochs):
                shuffler.shuffle(order)
                for at in range(0, len(order), _BATCH_PAIRS):
                    setup.progress("Learning the links", (epoch + at / len(order)) / epochs)
                    batch = order[at : at + _BATCH_PAIRS]
                    step(optimiser, network.loss(_tensor(rows[batch]), _tensor(linked[batch])), 5.0)
        return {name: value.numpy() for name, value in network.state_dict().items()}

    @torch.inference_mode()
    def probabilities(self, weights: Weights, rows: Rows) -> np.ndarray:
        with torch.device("meta"):
            network = self.kind(rows.shape[1])
        network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()}, assign=True)
        return network(_tensor(rows)).sigmoid().numpy()


def _tensor(rows: Rows) -> Tensor:
    return torch.from_numpy(rows if isinstance(rows, np.ndarray) else rows.toarray()).float()
