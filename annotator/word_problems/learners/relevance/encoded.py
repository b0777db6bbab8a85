"""The learner of the annotation loop for word problems: small networks on a frozen transformer's vectors."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from annotator.corpus.text import Text
from annotator.word_problems.learners.catalogue import labels_of
from annotator.word_problems.learners.relevance.clues import ClueFinder, Clues
from annotator.word_problems.learners.relevance.problem import SegmentedProblem
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.optimization import one_cycle, one_thread, seeded, shuffled_batches

# The threshold that maximises F1 is about half the F1 that the model reaches.
THRESHOLD = 0.4
_MEMBERS, _WIDTH, _PROJECTED = 3, 128, 32
_EPOCHS, _LEAST_STEPS, _BATCH, _RATE, _DECAY = 20, 200, 32, 2e-3, 0.1
_SCALED_ON = 500
_WEIGHTS = "relevance.safetensors"
_SAMPLE = Text.from_words([["1"]])


class _Seen(NamedTuple):
    problem: SegmentedProblem
    sentences: Clues
    numbers: Clues | None


class _Scorer(nn.Module):
    def __init__(self, measures: int, features: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(0.3), nn.Linear(features, _PROJECTED), nn.Tanh(), nn.Dropout(0.3))
        self.score = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(measures + 5 * _PROJECTED, _WIDTH),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(_WIDTH, 1),
        )

    def forward(self, clues: Sequence[Clues], *more: Tensor) -> Tensor:
        measures, vectors = (torch.from_numpy(np.concatenate(part)).float() for part in zip(*clues, strict=True))
        own, sentence, question = self.project(vectors).unbind(1)
        return self.score(
            torch.cat([measures, *more, own, sentence, question, own * question, sentence * question], 1)
        )[:, 0]


class _Member(nn.Module):
    """Scores the numbers first. A sentence's input includes the score of its most relevant number."""

    def __init__(self, features: int) -> None:
        super().__init__()
        finder = ClueFinder(SegmentedProblem(_SAMPLE), np.ones((1, features)))
        self.sentences = _Scorer(finder.for_sentences().measures.shape[1] + 1, features)
        self.numbers = _Scorer((finder.for_numbers() or finder.for_sentences()).measures.shape[1], features)

    def forward(self, seen: Sequence[_Seen]) -> Tensor:
        """The log odds of being unused: for all their sentences, and then for all their numbers."""
        starts = np.cumsum([0, *(len(one.sentences.measures) for one in seen)]).tolist()
        homes = [start + home for one, start in zip(seen, starts, strict=False) for home in one.problem.homes]
        numbers = self.numbers([one.numbers for one in seen if one.numbers]) if homes else torch.zeros(0)
        least = torch.zeros(starts[-1]).scatter_reduce(
            0, torch.tensor(homes).long(), numbers, "amin", include_self=False
        )
        return torch.cat([self.sentences([one.sentences for one in seen], least[:, None]), numbers])


class _Panel(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, centre: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("spread", spread)
        self.members = nn.ModuleList(_Member(len(centre)) for _ in range(_MEMBERS))

    def see(self, text: Text, vectors: np.ndarray) -> _Seen:
        finder = ClueFinder(SegmentedProblem(text), (vectors - self.centre.numpy()) / self.spread.numpy())
        return _Seen(finder.problem, finder.for_sentences(), finder.for_numbers())


class RelevanceTagger:
    def __init__(self, panel: _Panel, setup: Setup) -> None:
        self.panel, self.setup = panel.eval(), setup

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        labels = labels_of(setup.scheme)
        vectors = token_vectors([example.text for example in examples], setup)
        sample = torch.from_numpy(np.concatenate(vectors[:_SCALED_ON])).float()
        with seeded(setup.seed), one_thread():
            panel = _Panel(sample.mean(0), sample.std(0, correction=0).clamp(min=1e-2))
            seen = [panel.see(example.text, rows) for example, rows in zip(examples, vectors, strict=True)]
            right = [
                (
                    one.problem.unused_sentences(example.markup, labels),
                    one.problem.unused_numbers(example.markup, labels),
                )
                for one, example in zip(seen, examples, strict=True)
            ]
            for at, member in enumerate(panel.members):
                _train(
                    member,
                    seen,
                    right,
                    random.Random(f"{setup.seed} {at}"),
                    setup.during(at / _MEMBERS, (at + 1) / _MEMBERS),
                )
        return cls(panel, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        weights = load_file(folder / _WEIGHTS)
        panel = _Panel(weights["centre"], weights["spread"])
        panel.load_state_dict(weights)
        return cls(panel, setup)

    def save(self, folder: Path) -> None:
        save_file(self.panel.state_dict(), folder / _WEIGHTS)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        read = token_vectors(texts, self.setup)
        with one_thread():
            return [self._predict(self.panel.see(text, vectors)) for text, vectors in zip(texts, read, strict=True)]

    @torch.inference_mode()
    def _predict(self, seen: _Seen) -> Prediction:
        chances = torch.stack([member([seen]).sigmoid() for member in self.panel.members]).mean(0).tolist()
        count = len(seen.sentences.measures)
        return seen.problem.prediction(self.setup.scheme, chances[:count], chances[count:], THRESHOLD)


def _train(
    member: nn.Module,
    seen: list[_Seen],
    right: list[tuple[list[bool], list[bool]]],
    chance: random.Random,
    setup: Setup,
) -> None:
    def loss(batch: list[int]) -> Tensor:
        wanted = [flag for part in (0, 1) for at in batch for flag in right[at][part]]
        return binary_cross_entropy_with_logits(member([seen[at] for at in batch]), torch.tensor(wanted).float())

    batches: list[list[int]] = []
    while len(batches) < max(_LEAST_STEPS, _EPOCHS * len(seen) / _BATCH):
        batches += shuffled_batches(range(len(seen)), [1] * len(seen), _BATCH, chance)
    one_cycle([{"params": member.parameters(), "lr": _RATE, "weight_decay": _DECAY}], batches, loss, "Training", setup)
