"""A frozen transformer that turns each token into a vector."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from annotator.corpus.text import Text
from mlbackend.learners.contract import Setup
from mlbackend.learners.devices import best_device
from mlbackend.learners.feature_cache import FeatureCache
from mlbackend.learners.pretrained import Pretrained, batches_by_length, word_means

# The top quarter of a masked language model is specialised for masking. The middle layers carry more syntax.
DEPTH_KEPT, _DEPTH_AVERAGED = 0.75, 0.5
ENSEMBLE_SIZE = 3
# The encoders that join each one in an ensemble. Stored models rely on this table staying as it is.
_COMPANIONS = dict.fromkeys(
    ("FacebookAI/roberta-base", "roberta-base"), ("google/flan-t5-base", "sentence-transformers/all-mpnet-base-v2")
)
_TEXTS_AT_ONCE = 16
_RECENT_SENTENCES = 2000
_recent: dict[tuple[str, ...], np.ndarray] = {}


def token_vectors(texts: Sequence[Text], setup: Setup) -> list[np.ndarray]:
    """For each text, a float16 row for each token. Sentences are read one at a time, long ones in windows."""
    cache = FeatureCache(setup.cache, f"{setup.encoder} {DEPTH_KEPT} {_DEPTH_AVERAGED} with spaces")
    vectors = {index: found for index, text in enumerate(texts) if (found := cache.get(text)) is not None}
    missing = [index for index in range(len(texts)) if index not in vectors]
    if missing:
        setup.progress(f"Loading {setup.encoder}", 0)
    for at in range(0, len(missing), _TEXTS_AT_ONCE):
        _load(setup.encoder)
        setup.progress("Reading the contexts", at / len(missing))
        chunk = missing[at : at + _TEXTS_AT_ONCE]
        rows = iter(_recalled([words for index in chunk for words in texts[index].sentence_words()], setup.encoder))
        for index in chunk:
            vectors[index] = np.concatenate([next(rows) for _ in texts[index].sentences])
            cache.put(texts[index], vectors[index])
    if missing:
        cache.prune()
    return [vectors[index] for index in range(len(texts))]


def ensemble_setups(setup: Setup) -> list[Setup]:
    """A setup for each member of an ensemble: the encoder and its companions, or else itself with other seeds."""
    names = (setup.encoder, *_COMPANIONS.get(setup.encoder, [setup.encoder] * (ENSEMBLE_SIZE - 1)))
    return [
        replace(setup.during(at / ENSEMBLE_SIZE, (at + 1) / ENSEMBLE_SIZE), encoder=name, seed=setup.seed + 1000 * at)
        for at, name in enumerate(names)
    ]


def averaged_layers(encoder: Pretrained) -> int:
    """How many of the top kept layers are averaged into a token's vector."""
    return max(1, round(encoder.layers * _DEPTH_AVERAGED / DEPTH_KEPT))


def _recalled(sentences: list[list[str]], name: str) -> list[np.ndarray]:
    """Encodes with a small cache in memory, since a paper's sentences are encoded again for each window."""
    keys = [(name, *words) for words in sentences]
    if unread := [key for key in dict.fromkeys(keys) if key not in _recent]:
        _recent.update(zip(unread, _encode([list(key[1:]) for key in unread], _load(name)), strict=True))
    found = [_recent[key] for key in keys]
    for key in list(_recent)[:-_RECENT_SENTENCES]:
        del _recent[key]
    return found


@lru_cache(maxsize=ENSEMBLE_SIZE)
def _load(name: str) -> Pretrained:
    encoder = Pretrained(name, DEPTH_KEPT)
    encoder.network.to(best_device())
    return encoder


@torch.inference_mode()
def _encode(sentences: list[list[str]], encoder: Pretrained) -> list[np.ndarray]:
    by_sentence = encoder.windows(sentences)
    windows = [window for found in by_sentence for window in found]
    states: dict[int, torch.Tensor] = {}
    for batch in batches_by_length([len(window.pieces) for window in windows]):
        layers = encoder.network(**encoder.inputs([windows[at] for at in batch]), output_hidden_states=True)
        states.update(zip(batch, encoder.mean_of(layers.hidden_states[-averaged_layers(encoder) :]), strict=True))
    in_order = (states[at] for at in range(len(windows)))
    return [
        word_means(len(words), found, [next(in_order) for _ in found]).half().cpu().numpy()
        for words, found in zip(sentences, by_sentence, strict=True)
    ]
