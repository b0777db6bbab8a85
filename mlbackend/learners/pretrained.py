"""A Hugging Face encoder, and the windows of word pieces in which it reads sentences of any length."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mlbackend.learners.contract import EncoderUnavailable
from mlbackend.learners.downloads import Unusable
from mlbackend.learners.loading import model_files

_WINDOW_PIECES = 256
_BATCH_PIECES = 768
_PROBE = ["The", "parser", "fails", "."]


@dataclass(frozen=True)
class Window:
    """Word pieces of one sentence, with the index of each one's word. Special tokens have -1."""

    pieces: Tensor
    words: Tensor


class Pretrained:
    """`depth` is the share of the layers to keep, counted from the bottom."""

    def __init__(self, name: str, depth: float = 1) -> None:
        with model_files(name, "encoder", EncoderUnavailable) as files:
            # Only the encoder of a model such as T5 or BART is used. Its top layers are not specialised for masking.
            self.had_decoder: bool = files.config.is_encoder_decoder
            self.layers = _keep_layers(files.config, 1 if self.had_decoder and depth else depth)
            self.width: int = files.config.hidden_size
            self.tokenizer = files.tokenizer(add_prefix_space=True)
            if not self.tokenizer.is_fast:
                raise Unusable("has a tokenizer that can't tell which word a piece belongs to")
            self._window_pieces = _window_pieces(files.config, self.tokenizer)
            by_word = self.tokenizer(_PROBE, is_split_into_words=True)["input_ids"]
            self._needs_spaces = by_word != self.tokenizer(" ".join(_PROBE))["input_ids"]
            self.network: Any = files.network(encoder_only=True).eval()
            self._try()

    @torch.no_grad()
    def _try(self) -> None:
        if self.tokenizer.vocab_size > len(self.network.get_input_embeddings().weight):
            raise Unusable("has a tokenizer with more pieces than its weights know, so the two don't belong together")
        (window,) = self.windows([_PROBE])[0]
        states = self.network(**self.inputs([window]), output_hidden_states=True).hidden_states
        if {tuple(state.shape[1:]) for state in states[-self.layers :]} != {(len(window.pieces), self.width)}:
            raise Unusable("does not give one vector for each word piece in every layer")

    def mean_of(self, layers: Sequence[Tensor]) -> Tensor:
        """Averages the layers. T5's states are normalised first, since they grow beyond the range of float16."""
        states = torch.stack(list(layers))
        return (torch.nn.functional.layer_norm(states, [self.width]) if self.had_decoder else states).mean(0)

    def windows(self, sentences: Sequence[Sequence[str]]) -> list[list[Window]]:
        """For each sentence, overlapping windows that together hold all of it.

        Most tokenizers take the words one by one, and stored models rely on those pieces. One that would lose the
        spaces that way, as ModernBERT's does, is given the whole sentence.
        """
        size, whole = self._window_pieces, self._needs_spaces
        cut = self.tokenizer(
            [" ".join(words) if whole else list(words) for words in sentences],
            is_split_into_words=not whole,
            truncation=True,
            max_length=size,
            stride=size // 8,
            return_overflowing_tokens=True,
        )
        found: list[list[Window]] = [[] for _ in sentences]
        for at, sentence in enumerate(cut["overflow_to_sample_mapping"]):
            owners = _words_by_offset(sentences[sentence], cut.encodings[at]) if whole else cut.word_ids(at)
            words = [-1 if word is None else word for word in owners]
            found[sentence].append(Window(torch.tensor(cut["input_ids"][at]), torch.tensor(words)))
        return found

    def inputs(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        pieces = [window.pieces for window in windows]
        padded = pad_sequence(pieces, batch_first=True, padding_value=self.tokenizer.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in pieces], batch_first=True)
        return {"input_ids": padded.to(self.network.device), "attention_mask": mask.to(self.network.device)}


def _keep_layers(config: Any, share: float) -> int:
    """Cuts the config down to this share of its layers, and returns how many that is."""
    layers = config.num_hidden_layers
    kept = config.num_hidden_layers = max(1, round(layers * share))
    # These have an entry for each layer.
    for name in ("layer_types", "attention_window"):
        if isinstance(entries := getattr(config, name, None), list) and len(entries) == layers:
            setattr(config, name, entries[:kept])
    # BigBird's sparse attention is for far longer inputs. Left on, it would turn itself off during a pass.
    if getattr(config, "attention_type", "") == "block_sparse":
        config.attention_type = "original_full"
    return kept


def _window_pieces(config: Any, tokenizer: Any) -> int:
    limit, positions = tokenizer.model_max_length, getattr(config, "max_position_embeddings", 0) or 0
    # A tokenizer may not know its model's limit. Models like RoBERTa reserve two positions for padding.
    return min(_WINDOW_PIECES, positions - 2 if 0 < positions < limit else limit)


def _words_by_offset(words: Sequence[str], encoding: Any) -> list[int | None]:
    """Each piece's word, in a sentence whose words were joined by spaces. A space belongs to the next word."""
    ends = list(accumulate((len(word) + 1 for word in words), initial=-1))[1:]
    return [
        None if sequence is None else min(bisect_right(ends, start), len(words) - 1)
        for (start, _), sequence in zip(encoding.offsets, encoding.sequence_ids, strict=True)
    ]


def word_means(words: int, windows: Sequence[Window], states: Sequence[Tensor]) -> Tensor:
    """A word's vector is the mean of its pieces', over every window that they are in."""
    owners = torch.cat([window.words for window in windows]).to(states[0].device)
    rows = torch.cat([state[: len(window.words)] for window, state in zip(windows, states, strict=True)])
    real = owners >= 0
    totals = rows.new_zeros(words, rows.shape[1]).index_add(0, owners[real], rows[real])
    return totals / torch.bincount(owners[real], minlength=words).clamp(min=1)[:, None]


def batches_by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Groups indices into batches of similar length, to keep padding small."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[at] > _BATCH_PIECES:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
