"""A linear-chain CRF over BIO tags."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from mlbackend.learners.spans.lattice import FORBIDDEN, Lattice, barred_moves
from mlbackend.learners.spans.tags import Candidate

__all__ = ["FORBIDDEN", "Chain"]


class Chain(nn.Module):
    barred: Tensor
    barred_first: Tensor

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.moves = nn.Parameter(torch.zeros(tags, tags))
        barred, barred_first = (torch.from_numpy(scores).float() for scores in barred_moves(tags))
        self.register_buffer("barred", barred, persistent=False)
        self.register_buffer("barred_first", barred_first, persistent=False)

    def loss(self, scores: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood of a batch, from scores shaped (sentence, token, tag)."""
        moves = self.moves + self.barred
        gold = (scores.gather(2, tags[..., None])[..., 0] * mask).sum()
        gold = gold + (moves[tags[:, :-1], tags[:, 1:]] * mask[:, 1:]).sum()
        # The forward pass, rescaled at each token, so that a step is one matrix product.
        peaks = scores.detach().amax(2, keepdim=True)
        weights, steps = ((scores - peaks).exp() + 1e-20).unbind(1), moves.exp()
        forward, totals = weights[0] * self.barred_first.exp(), []
        for weight in (*weights[1:], None):
            totals.append(forward.sum(1, keepdim=True))
            if weight is not None:
                forward = (forward / totals[-1]) @ steps * weight
        return ((torch.cat(totals, 1).log() + peaks[..., 0]) * mask).sum() - gold

    def lattice(self, scores: np.ndarray) -> Lattice:
        moves = (self.moves + self.barred).detach().cpu().double().numpy()
        return Lattice(scores, moves, self.barred_first.cpu().numpy())

    def candidates(self, scores: np.ndarray, floor: float) -> Iterator[Candidate]:
        return self.lattice(scores).candidates(floor)
