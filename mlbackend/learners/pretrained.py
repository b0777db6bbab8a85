"""A Hugging Face encoder, and the windows of word pieces in which it reads sentences of any length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mlbackend.learners.contract import EncoderUnavailable

_WINDOW_PIECES = 256
_BATCH_PIECES = 768


@dataclass(frozen=True)
class Window:
    """Pieces of one sentence, and the word that each belongs to: -1 for the encoder's own markers."""

    pieces: Tensor
    words: Tensor


class Pretrained:
    """`depth` is the share of the layers to keep, counted from the bottom."""

    def __init__(self, name: str, depth: float = 1) -> None:
        import transformers  # Takes seconds, and cached features don't need it.

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            # Of T5 and its kin only the encoder is read. It has no task of its own to spoil its top layers.
            self.had_decoder: bool = config.is_encoder_decoder
            kept = 1 if self.had_decoder and depth else depth
            config.num_hidden_layers = max(1, round(config.num_hidden_layers * kept))
            family = transformers.AutoModelForTextEncoding if self.had_decoder else transformers.AutoModel
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            self.network: Any = family.from_pretrained(
                name, config=config, use_safetensors=True, dtype=torch.float32, trust_remote_code=False
            ).eval()
        except (OSError, ValueError, AttributeError) as error:
            raise EncoderUnavailable(f"The encoder {name} could not be downloaded") from error
        self.width: int = config.hidden_size
        self.layers: int = config.num_hidden_layers

    def mean_of(self, layers: Sequence[Tensor]) -> Tensor:
        """T5 lets its states grow from layer to layer, past what float16 holds."""
        states = torch.stack(list(layers))
        return (torch.nn.functional.layer_norm(states, [self.width]) if self.had_decoder else states).mean(0)

    def windows(self, sentences: Sequence[Sequence[str]]) -> list[list[Window]]:
        """For each sentence, overlapping windows that together hold all of it."""
        size = min(_WINDOW_PIECES, self.tokenizer.model_max_length)
        cut = self.tokenizer(
            list(sentences),
            is_split_into_words=True,
            truncation=True,
            max_length=size,
            stride=size // 8,
            return_overflowing_tokens=True,
        )
        found: list[list[Window]] = [[] for _ in sentences]
        for at, sentence in enumerate(cut["overflow_to_sample_mapping"]):
            words = [-1 if word is None else word for word in cut.word_ids(at)]
            found[sentence].append(Window(torch.tensor(cut["input_ids"][at]), torch.tensor(words)))
        return found

    def inputs(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        pieces = [window.pieces for window in windows]
        padded = pad_sequence(pieces, batch_first=True, padding_value=self.tokenizer.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in pieces], batch_first=True)
        return {"input_ids": padded.to(self.network.device), "attention_mask": mask.to(self.network.device)}


def word_means(words: int, windows: Sequence[Window], states: Sequence[Tensor]) -> Tensor:
    """A word's vector is the mean of its pieces', over every window that they are in."""
    owners = torch.cat([window.words for window in windows]).to(states[0].device)
    rows = torch.cat([state[: len(window.words)] for window, state in zip(windows, states, strict=True)])
    real = owners >= 0
    totals = rows.new_zeros(words, rows.shape[1]).index_add(0, owners[real], rows[real])
    return totals / torch.bincount(owners[real], minlength=words).clamp(min=1)[:, None]


def like_lengths(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Positions in batches of like length, so that little is padding."""
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[at] > _BATCH_PIECES:
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch
