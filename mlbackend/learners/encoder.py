"""A frozen transformer that turns each token into a vector."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from annotator.corpus.text import Text
from mlbackend.learners.contract import EncoderUnavailable, Setup
from mlbackend.learners.feature_cache import FeatureCache

# The top quarter of a masked language model serves its own task; the middle layers carry the syntax we need.
_DEPTH_KEPT, _DEPTH_AVERAGED = 0.75, 0.5
_WINDOW_PIECES, _WINDOW_OVERLAP = 256, 32
_BATCH_PIECES = 768
_TEXTS_AT_ONCE = 16


def token_vectors(texts: Sequence[Text], setup: Setup) -> list[np.ndarray]:
    """For each text, a float16 row for each token. Sentences are read one at a time, long ones in windows."""
    cache = FeatureCache(setup.cache, f"{setup.encoder} {_DEPTH_KEPT} {_DEPTH_AVERAGED}")
    vectors = {index: found for index, text in enumerate(texts) if (found := cache.get(text)) is not None}
    missing = [index for index in range(len(texts)) if index not in vectors]
    if missing:
        setup.progress(f"Loading {setup.encoder}", 0)
    for at in range(0, len(missing), _TEXTS_AT_ONCE):
        tokenizer, network = _load(setup.encoder)
        setup.progress("Reading the contexts", at / len(missing))
        chunk = missing[at : at + _TEXTS_AT_ONCE]
        rows = iter(_encode([words for index in chunk for words in texts[index].sentence_words()], tokenizer, network))
        for index in chunk:
            vectors[index] = np.concatenate([next(rows) for _ in texts[index].sentences])
            cache.put(texts[index], vectors[index])
    if missing:
        cache.prune()
    return [vectors[index] for index in range(len(texts))]


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any]:
    import transformers  # Takes seconds, and cached features don't need it.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        depth = transformers.AutoConfig.from_pretrained(name).num_hidden_layers
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
        network = transformers.AutoModel.from_pretrained(
            name, num_hidden_layers=max(1, round(depth * _DEPTH_KEPT)), use_safetensors=True
        )
    except (OSError, ValueError) as error:
        raise EncoderUnavailable(f"The encoder {name} could not be downloaded") from error
    return tokenizer, network.eval()


@torch.inference_mode()
def _encode(sentences: list[list[str]], tokenizer: Any, network: Any) -> list[np.ndarray]:
    """A word's vector is the mean of its pieces', over every window that they are in."""
    windows = tokenizer(
        sentences,
        is_split_into_words=True,
        truncation=True,
        max_length=_WINDOW_PIECES,
        stride=_WINDOW_OVERLAP,
        return_overflowing_tokens=True,
    )
    pieces = windows["input_ids"]
    sums = [torch.zeros(len(words), network.config.hidden_size) for words in sentences]
    counts = [torch.zeros(len(words)) for words in sentences]
    averaged = max(1, round(network.config.num_hidden_layers * _DEPTH_AVERAGED / _DEPTH_KEPT))
    for batch in _batches([len(window) for window in pieces]):
        padded = tokenizer.pad({"input_ids": [pieces[window] for window in batch]}, return_tensors="pt")
        layers = network(**padded, output_hidden_states=True).hidden_states
        for window, states in zip(batch, torch.stack(layers[-averaged:]).mean(0), strict=True):
            sentence = windows["overflow_to_sample_mapping"][window]
            word_of = torch.tensor([-1 if word is None else word for word in windows.word_ids(window)])
            real = word_of >= 0
            sums[sentence].index_add_(0, word_of[real], states[: len(word_of)][real])
            counts[sentence].index_add_(0, word_of[real], torch.ones(int(real.sum())))
    return [(total / count.clamp(min=1)[:, None]).half().numpy() for total, count in zip(sums, counts, strict=True)]


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Windows of like length together, so that little is padding."""
    batch: list[int] = []
    for window in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[window] > _BATCH_PIECES:
            yield batch
            batch = []
        batch.append(window)
    yield batch
