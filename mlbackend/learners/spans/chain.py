"""A linear-chain CRF over BIO tags: its loss, and the probability of each whole span."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.special import logsumexp
from torch import Tensor, nn

from mlbackend.learners.spans.tags import Candidate

FORBIDDEN = -1e4


class Chain(nn.Module):
    barred: Tensor
    barred_first: Tensor

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.moves = nn.Parameter(torch.zeros(tags, tags))
        barred, barred_first = torch.zeros(tags, tags), torch.zeros(tags)
        for inside in range(2, tags, 2):
            barred[:, inside] = barred_first[inside] = FORBIDDEN
            barred[inside - 1 : inside + 1, inside] = 0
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

    def candidates(self, scores: np.ndarray, floor: float) -> Iterator[Candidate]:
        """Every span of one sentence whose probability, summed over all taggings that hold it, reaches `floor`."""
        moves = (self.moves + self.barred).detach().double().numpy()
        steps = np.exp(moves)
        forward, backward = np.zeros_like(scores), np.zeros_like(scores)
        forward[0] = scores[0] + self.barred_first.numpy()
        for at in range(1, len(scores)):
            forward[at] = _log_product(forward[at - 1], steps) + scores[at]
            backward[-at - 1] = _log_product(backward[-at] + scores[-at], steps.T)
        total, least = logsumexp(forward[-1]), np.log(floor)

        for first, kind in np.argwhere((forward + backward - total)[:, 1::2] >= least):
            tag, inside = 2 * kind + 1, 2 * kind + 2
            path = forward[first, tag] - total
            for last in range(first, len(scores)):
                reaches = np.exp(path + backward[last, tag])
                goes_on = 0.0
                if last + 1 < len(scores):
                    path += moves[tag, inside] + scores[last + 1, inside]
                    tag, goes_on = inside, np.exp(path + backward[last + 1, inside])
                if reaches - goes_on >= floor:
                    yield Candidate(int(first), last + 1, int(kind), float(reaches - goes_on))
                if goes_on < floor:
                    break


def _log_product(logs: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    peak = logs.max()
    return np.log(np.exp(logs - peak) @ matrix + 1e-300) + peak
