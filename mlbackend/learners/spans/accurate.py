"""`quick`, and beside it a copy that goes on to fine-tune the transformer's upper layers."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.fitting import Batch, best_device, one_cycle, seeded
from mlbackend.learners.spans.head import BATCH_SENTENCES, Head, Sentence, plan_batches
from mlbackend.learners.spans.quick import WEIGHT_DECAY, QuickTagger
from mlbackend.learners.spans.tags import Candidate, TagSet
from mlbackend.learners.tunable import Prepared, TunableEncoder

# Chosen on contexts held out of the problem-solving corpus's train split.
ENCODER_RATE, HEAD_RATE = 1e-4, 1e-3
TUNED_SAY = 0.7
# More would not leave a safe margin to 45 minutes for 800 contexts on two cores.
EPOCHS, MIN_STEPS = 3, 150
_LAYERS, _HEAD = "tuned-layers.safetensors", "tuned-head.safetensors"


class AccurateTagger:
    def __init__(self, frozen: QuickTagger, encoder: TunableEncoder, head: Head, setup: Setup) -> None:
        self.frozen, self.encoder, self.head = frozen, encoder, head.to(best_device()).eval()
        self.setup, self.tags = setup, TagSet(setup.scheme)

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        frozen = QuickTagger.fit(examples, setup.during(0, 0.15))
        tagger = cls(frozen, TunableEncoder(setup.encoder), copy.deepcopy(frozen.head), setup)
        with seeded(setup.seed):
            tagger._tune(examples)
        return tagger

    def _tune(self, examples: Sequence[Example]) -> None:
        prepared: list[Prepared] = []
        is_last: list[bool] = []
        for done, example in enumerate(examples):
            self.setup.progress("Preparing to fine-tune", 0.15 + 0.05 * done / len(examples))
            prepared += self.encoder.prepare(example.text.sentence_words())
            is_last += [False] * (len(example.text.sentences) - 1) + [True]
        targets = [torch.tensor(row) for example in examples for row in self.tags.encode(example.text, example.markup)]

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

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        encoder = TunableEncoder(setup.encoder)
        encoder.tuned.load_state_dict(load_file(folder / _LAYERS))
        head = Head.from_weights(load_file(folder / _HEAD), TagSet(setup.scheme))
        return cls(QuickTagger.load(folder, setup), encoder, head, setup)

    def save(self, folder: Path) -> None:
        self.frozen.save(folder)
        save_file(self.encoder.tuned.state_dict(), folder / _LAYERS)
        save_file(self.head.state_dict(), folder / _HEAD)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [
            self.tags.decide(text, _blend(self._tuned_candidates(text), frozen))
            for text, frozen in zip(texts, self.frozen.candidates(texts), strict=True)
        ]

    @torch.inference_mode()
    def _tuned_candidates(self, text: Text) -> list[Candidate]:
        prepared = self.encoder.prepare(text.sentence_words())
        vectors = [
            rows
            for at in range(0, len(prepared), BATCH_SENTENCES)
            for rows in self.encoder.vectors(prepared[at : at + BATCH_SENTENCES])
        ]
        sentences = [Sentence(rows, number == len(vectors)) for number, rows in enumerate(vectors, 1)]
        return list(self.head.candidates(text, sentences, self.setup.least_chance))


def _blend(tuned: Iterable[Candidate], frozen: Iterable[Candidate]) -> list[Candidate]:
    sure: defaultdict[tuple[int, int, int], float] = defaultdict(float)
    for say, candidates in ((TUNED_SAY, tuned), (1 - TUNED_SAY, frozen)):
        for found in candidates:
            sure[found.first, found.stop, found.kind] += say * found.confidence
    return [Candidate(*stretch, confidence) for stretch, confidence in sure.items()]
