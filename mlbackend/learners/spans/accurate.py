"""The `accurate` learner: the mean of `quick` and a copy that fine-tunes the transformer's upper layers.

Where spans may overlap, an ensemble of three takes the place of `quick`.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.devices import best_device
from mlbackend.learners.fine_tuning import Prepared, TunableEncoder
from mlbackend.learners.optimization import Batch, one_cycle, seeded
from mlbackend.learners.spans.crf_head import BATCH_SENTENCES, CrfHead, Sentence, plan_batches
from mlbackend.learners.spans.ensemble import Ensemble, weighted_mean
from mlbackend.learners.spans.layered_head import stored_head, targets_of
from mlbackend.learners.spans.quick import WEIGHT_DECAY, QuickTagger
from mlbackend.learners.spans.tags import ScoredSpan, TagSet

# Chosen on contexts held out of the problem-solving corpus's train split.
ENCODER_RATE, HEAD_RATE = 1e-4, 1e-3
TUNED_WEIGHT = 0.7
# On SciClaim's 284 sentences, fine-tuning took ten times as long as the ensemble and gained nothing.
TUNE_ENSEMBLE_FROM_SENTENCES, TUNED_WEIGHT_IN_ENSEMBLE = 1000, 0.4
# With more epochs, 800 contexts might take over 45 minutes on two cores.
EPOCHS, MIN_STEPS = 3, 150
_LAYERS, _HEAD = "tuned-layers.safetensors", "tuned-head.safetensors"


class AccurateTagger:
    def __init__(
        self,
        frozen: QuickTagger,
        encoder: TunableEncoder | None,
        head: CrfHead,
        setup: Setup,
        companions: Sequence[QuickTagger] = (),
    ) -> None:
        """With no encoder to fine-tune, the model is only the ensemble of `frozen` and its companions."""
        self.frozen, self.encoder, self.head, self.setup = frozen, encoder, head, setup
        self.panel, self.tags = Ensemble(frozen, *companions), TagSet(setup.scheme)
        self.tuned = _Tuned(encoder, head, setup) if encoder else None

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        tunes = (
            not setup.scheme.overlap or sum(len(one.text.sentences) for one in examples) >= TUNE_ENSEMBLE_FROM_SENTENCES
        )
        ensemble = Ensemble.fit(examples, setup.during(0, 0.15) if tunes else setup)
        encoder = TunableEncoder(setup.encoder) if tunes else None
        tagger = cls(ensemble.first, encoder, copy.deepcopy(ensemble.first.head), setup, ensemble.companions)
        if tagger.tuned:
            with seeded(setup.seed):
                tagger.tuned.tune(examples)
        return tagger

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        ensemble = Ensemble.load(folder, setup)
        if ensemble.companions and not (folder / _LAYERS).exists():
            return cls(ensemble.first, None, ensemble.first.head, setup, ensemble.companions)
        encoder = TunableEncoder(setup.encoder)
        encoder.tuned.load_state_dict(load_file(folder / _LAYERS))
        head = stored_head(load_file(folder / _HEAD), TagSet(setup.scheme))
        return cls(ensemble.first, encoder, head, setup, ensemble.companions)

    def save(self, folder: Path) -> None:
        self.panel.save(folder)
        if self.encoder:
            save_file(self.encoder.tuned.state_dict(), folder / _LAYERS)
            save_file(self.head.state_dict(), folder / _HEAD)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [
            self.tags.decide(text, self._blended(text, frozen), layered=True)
            for text, frozen in zip(texts, self.panel.candidates(texts), strict=True)
        ]

    def _blended(self, text: Text, frozen: list[ScoredSpan]) -> list[ScoredSpan]:
        weight = TUNED_WEIGHT_IN_ENSEMBLE if self.panel.companions else TUNED_WEIGHT
        return weighted_mean([(weight, self.tuned.candidates(text)), (1 - weight, frozen)]) if self.tuned else frozen


class _Tuned:
    def __init__(self, encoder: TunableEncoder, head: CrfHead, setup: Setup) -> None:
        self.encoder, self.head, self.setup = encoder, head.to(best_device()).eval(), setup

    def tune(self, examples: Sequence[Example]) -> None:
        prepared: list[Prepared] = []
        is_last: list[bool] = []
        for done, example in enumerate(examples):
            self.setup.progress("Preparing to fine-tune", 0.15 + 0.05 * done / len(examples))
            prepared += self.encoder.prepare(example.text.sentence_words())
            is_last += [False] * (len(example.text.sentences) - 1) + [True]
        targets = targets_of(examples, TagSet(self.setup.scheme))

        def loss(batch: Batch) -> Tensor:
            vectors = self.encoder.vectors([prepared[at] for at in batch])
            sentences = [Sentence(rows, is_last[at]) for at, rows in zip(batch, vectors, strict=True)]
            return self.head.loss(sentences, [targets[at] for at in batch])

        learning = nn.ModuleList([self.encoder.tuned, self.head]).train()
        groups = [
            {"params": self.encoder.tuned.parameters(), "lr": ENCODER_RATE, "weight_decay": 0.01},
            {"params": self.head.parameters(), "lr": HEAD_RATE, "weight_decay": WEIGHT_DECAY},
        ]
        batches = plan_batches(targets, EPOCHS, MIN_STEPS, self.setup.seed + 1)
        one_cycle(groups, batches, loss, "Fine-tuning", self.setup.during(0.2, 1))
        learning.eval().zero_grad()

    @torch.inference_mode()
    def candidates(self, text: Text) -> list[ScoredSpan]:
        prepared = self.encoder.prepare(text.sentence_words())
        vectors = [
            rows
            for at in range(0, len(prepared), BATCH_SENTENCES)
            for rows in self.encoder.vectors(prepared[at : at + BATCH_SENTENCES])
        ]
        sentences = [Sentence(rows, number == len(vectors)) for number, rows in enumerate(vectors, 1)]
        return list(self.head.candidates(text, sentences, self.setup.least_chance))
