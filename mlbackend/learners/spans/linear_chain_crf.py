"""A linear-chain CRF over BIO tags."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from mlbackend.learners.spans.lattice import TagLattice, forbidden_transitions
from mlbackend.learners.spans.tags import ScoredSpan


class LinearChainCRF(nn.Module):
    barred: Tensor
    barred_first: Tensor

    def __init__(self, tags: int) -> None:
        super().__init__()
        # The learnt transition scores. Stored models have them under this name, so it must stay.
        self.moves = nn.Parameter(torch.zeros(tags, tags))
        barred, barred_first = (torch.from_numpy(scores).float() for scores in forbidden_transitions(tags))
        self.register_buffer("barred", barred, persistent=False)
        self.register_buffer("barred_first", barred_first, persistent=False)

    @property
    def transitions(self) -> Tensor:
        return self.moves + self.barred

    def loss(self, scores: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood of a batch, from scores shaped (sentence, token, tag)."""
        transitions = self.transitions
        gold = (scores.gather(2, tags[..., None])[..., 0] * mask).sum()
        gold = gold + (transitions[tags[:, :-1], tags[:, 1:]] * mask[:, 1:]).sum()
        # The forward pass, rescaled at each token, so that a step is one matrix product.
        peaks = scores.detach().amax(2, keepdim=True)
        weights, steps = ((scores - peaks).exp() + 1e-20).unbind(1), transitions.exp()
        forward, totals = weights[0] * self.barred_first.exp(), []
        for weight in (*weights[1:], None):
            totals.append(forward.sum(1, keepdim=True))
            if weight is not None:
                forward = (forward / totals[-1]) @ steps * weight
        return ((torch.cat(totals, 1).log() + peaks[..., 0]) * mask).sum() - gold

    def lattice(self, scores: np.ndarray) -> TagLattice:
        return TagLattice(scores, self.transitions.detach().cpu().double().numpy(), self.barred_first.cpu().numpy())

    def candidates(self, scores: np.ndarray, floor: float) -> Iterator[ScoredSpan]:
        return self.lattice(scores).candidates(floor)
