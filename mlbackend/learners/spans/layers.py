"""Small pieces of network that several taggers share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence


def locked_dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout with one mask for a whole sentence."""
    return values * nn.functional.dropout(torch.ones_like(values[:, :1]), rate) if training else values


def bidirectional(ahead: nn.Module, back: nn.Module, inputs: Tensor, mask: Tensor) -> Tensor:
    """Reversing each sentence by hand keeps padding out of the backward LSTM without packing, which is slow."""
    position = torch.arange(inputs.shape[1], device=inputs.device)
    rows = torch.arange(len(inputs), device=inputs.device)[:, None]
    mirror = (rows, torch.where(mask, mask.sum(1, keepdim=True) - 1 - position, position))
    return torch.cat([ahead(inputs)[0], back(inputs[mirror])[0][mirror]], 2)


class StackedBiLstm(nn.Module):
    """With `gated`, its cells are GRUs."""

    def __init__(self, features: int, width: int, depth: int, dropout: float, gated: bool = False) -> None:
        super().__init__()
        cell = nn.GRU if gated else nn.LSTM
        sizes = [features, *[2 * width] * (depth - 1)]
        self.ahead = nn.ModuleList(cell(size, width, batch_first=True) for size in sizes)
        self.back = nn.ModuleList(cell(size, width, batch_first=True) for size in sizes)
        self.dropout = dropout

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        for ahead, back in zip(self.ahead, self.back, strict=True):
            states = locked_dropout(bidirectional(ahead, back, states, mask), self.dropout, self.training)
        return states


class CharacterCnn(nn.Module):
    """Reads each word's UTF-8 bytes, so that it needs no alphabet. It sees the two ends of a long word."""

    _WIDTHS, _LONGEST = (3, 4, 5), 16

    def __init__(self, embedding: int, filters: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(257, embedding, padding_idx=0)
        self.filters = nn.ModuleList(nn.Conv1d(embedding, filters, width) for width in self._WIDTHS)
        self.width = filters * len(self._WIDTHS)

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        rows = {word: row for row, word in enumerate(dict.fromkeys(word for words in sentences for word in words))}
        letters = self.embed(torch.tensor([self._spell(word) for word in rows])).transpose(1, 2)
        read = torch.cat([convolve(letters).amax(2) for convolve in self.filters], 1).tanh()
        return read[pad_sequence([torch.tensor([rows[word] for word in words]) for words in sentences], True)]

    def _spell(self, word: str) -> list[int]:
        spelt, half = word.encode(errors="replace"), self._LONGEST // 2
        kept = spelt if len(spelt) <= self._LONGEST else spelt[:half] + spelt[-half:]
        return [0, *(byte + 1 for byte in kept), *[0] * (self._LONGEST + 1 - len(kept))]
