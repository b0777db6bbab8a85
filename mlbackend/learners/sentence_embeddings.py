"""Sentence embeddings: one unit vector for a phrase, close to those of phrases that mean the same."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from annotator.corpus.text import Text
from mlbackend.learners.contract import Setup
from mlbackend.learners.devices import best_device
from mlbackend.learners.feature_cache import FeatureCache
from mlbackend.learners.pretrained import Pretrained, batches_by_length


@torch.inference_mode()
def embed(phrases: Sequence[Sequence[str]], name: str) -> np.ndarray:
    """The mean of each phrase's pieces, which is how Sentence-BERT models are trained to be read."""
    encoder = _load(name)
    totals = torch.zeros(len(phrases), encoder.width)
    windows = [(at, window) for at, found in enumerate(encoder.windows(phrases) if phrases else ()) for window in found]
    for batch in batches_by_length([len(window.pieces) for _, window in windows]):
        inputs = encoder.inputs([windows[at][1] for at in batch])
        sums = (encoder.network(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
        totals.index_add_(0, torch.tensor([windows[at][0] for at in batch]), sums.cpu())
    return torch.nn.functional.normalize(totals).half().numpy()


def cached_embeddings(phrases: Sequence[Sequence[str]], setup: Setup) -> np.ndarray:
    """Embeds one context's phrases, and caches them on disk for the next training."""
    cache, key = FeatureCache(setup.cache, f"{setup.sentence_encoder} mean with spaces"), Text.from_words(phrases)
    if (found := cache.get(key)) is None:
        found = embed(phrases, setup.sentence_encoder)
        cache.put(key, found)
    return found.astype(np.float32)


@lru_cache(maxsize=1)
def _load(name: str) -> Pretrained:
    encoder = Pretrained(name)
    encoder.network.to(best_device())
    return encoder
