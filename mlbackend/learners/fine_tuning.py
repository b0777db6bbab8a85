"""A transformer whose upper layers learn. The lower ones stay frozen, so each sentence passes through them once."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mlbackend.learners.devices import best_device
from mlbackend.learners.encoder import DEPTH_KEPT, averaged_layers
from mlbackend.learners.pretrained import Pretrained, Window, batches_by_length, word_means


@dataclass(frozen=True)
class Prepared:
    """A sentence, with the frozen layers' output for each of its windows."""

    words: int
    windows: list[Window]
    lower_states: list[Tensor]


class TunableEncoder:
    """Before any tuning its vectors are those of `token_vectors`, so a head trained on them is a good start."""

    def __init__(self, name: str) -> None:
        self.pretrained = Pretrained(name, DEPTH_KEPT)
        self.network = self.pretrained.network.to(best_device())
        self.averaged = averaged_layers(self.pretrained)
        stacks = (
            (parent, attribute, child)
            for parent in self.network.modules()
            for attribute, child in parent.named_children()
            if isinstance(child, nn.ModuleList) and len(child) == self.pretrained.layers
        )
        # An encoder that shares its layers, as ALBERT does, has no stack to split, and all of it learns.
        # So does all of T5's, whose first layer works out the positions for the others.
        splits = self.averaged < self.pretrained.layers and not self.pretrained.had_decoder
        self.stack = next(stacks, None) if splits else None
        if self.stack and not self._splits_cleanly():
            self.stack = None
        self.tuned: nn.Module = self.stack[2][-self.averaged :] if self.stack else self.network
        self.network.requires_grad_(False)
        self.tuned.requires_grad_(True)

    @torch.no_grad()
    def _splits_cleanly(self) -> bool:
        """False if the layers reshape their input, as Longformer's and XLNet's do."""
        windows = [window for found in self.pretrained.windows([["One", "two", "three"]]) for window in found]
        inputs = self.pretrained.inputs(windows)
        with self._only(slice(None)) as outputs:
            self.network(**inputs)
        return bool(outputs[-1].shape[:2] == inputs["input_ids"].shape)

    @torch.no_grad()
    def prepare(self, sentences: Sequence[Sequence[str]]) -> list[Prepared]:
        by_sentence = self.pretrained.windows(sentences)
        windows = [window for found in by_sentence for window in found]
        states: dict[int, Tensor] = {}
        for batch in batches_by_length([len(window.pieces) for window in windows]) if self.stack else ():
            with self._only(slice(-self.averaged)) as outputs:
                self.network(**self.pretrained.inputs([windows[at] for at in batch]))
            for at, state in zip(batch, outputs[-1], strict=True):
                states[at] = state[: len(windows[at].pieces)].half().cpu()
        in_order = (states[at] for at in range(len(windows)))
        return [
            Prepared(len(words), found, [next(in_order) for _ in found] if self.stack else [])
            for words, found in zip(sentences, by_sentence, strict=True)
        ]

    def vectors(self, sentences: Sequence[Prepared]) -> list[Tensor]:
        inputs = self.pretrained.inputs([window for sentence in sentences for window in sentence.windows])
        if self.stack:
            lower = pad_sequence([state for sentence in sentences for state in sentence.lower_states], batch_first=True)
            with self._only(slice(-self.averaged, None), lower.to(self.network.device).float()) as outputs:
                # Some encoders normalise what their last layer gives, and `token_vectors` has it in that form.
                top = self.network(**inputs).last_hidden_state
            outputs[-1] = top
        else:
            outputs = list(self.network(**inputs, output_hidden_states=True).hidden_states[-self.averaged :])
        states = iter(self.pretrained.mean_of(outputs))
        return [
            word_means(sentence.words, sentence.windows, [next(states) for _ in sentence.windows])
            for sentence in sentences
        ]

    @contextmanager
    def _only(self, part: slice, first_input: Tensor | None = None) -> Iterator[list[Tensor]]:
        """Run just these layers, collecting what each gives. The network still builds its own masks and positions."""
        assert self.stack
        parent, attribute, layers = self.stack
        running, outputs = layers[part], []

        def collect(layer: nn.Module, arguments: Any, output: Any) -> None:
            outputs.append(output[0] if isinstance(output, tuple | list) else output)

        with ExitStack() as undo:
            for layer in running:
                undo.enter_context(layer.register_forward_hook(collect))
            if first_input is not None:
                undo.enter_context(running[0].register_forward_pre_hook(lambda _, given: (first_input, *given[1:])))
            setattr(parent, attribute, running)
            undo.callback(setattr, parent, attribute, layers)
            yield outputs
