"""Static word vectors. They replace the Komninos, fastText and GloVe vectors that the published methods use."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor

from annotator.corpus.text import Text
from mlbackend.learners.glove import read_glove
from mlbackend.learners.pretrained import Pretrained, word_means

WORD_WIDTH = 300


class WordVectors:
    """A word's vector is the mean of its pieces' input embeddings in an encoder, reduced by PCA."""

    def __init__(self, name: str) -> None:
        self.encoder = Pretrained(name, depth=0)
        table = self.encoder.network.get_input_embeddings().weight.detach()
        table = table - table.mean(0)
        axes = torch.linalg.eigh((table.T @ table).double()).eigenvectors.flip(1)[:, :WORD_WIDTH]
        # A principal axis has an arbitrary sign. Fix it, so that a stored model works on every machine.
        axes = axes * axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()
        reduced = table @ axes.float()
        self.table = torch.nn.functional.pad(reduced / reduced.std(), (0, WORD_WIDTH - reduced.shape[1]))

    def of(self, sentences: Sequence[Sequence[str]]) -> list[Tensor]:
        return [
            word_means(len(words), windows, [self.table[window.pieces] for window in windows]).half()
            for words, windows in zip(sentences, self.encoder.windows(sentences), strict=True)
        ]


@lru_cache(maxsize=1)
def word_vectors(encoder: str) -> WordVectors:
    return WordVectors(encoder)


def fixed_vectors(text: Text, encoder: str, glove: Path | None) -> Tensor:
    """A row for each token."""
    return read_glove(glove).of(text.words) if glove else torch.cat(word_vectors(encoder).of(text.sentence_words()))
