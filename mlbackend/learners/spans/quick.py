"""The learner of the annotation loop: a BiLSTM-CRF head on a frozen transformer's cached features."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from safetensors.torch import load_file, save_file

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.optimization import one_cycle, one_thread, seeded
from mlbackend.learners.spans.crf_head import CrfHead, plan_batches, sentences_of
from mlbackend.learners.spans.layered_head import new_head, stored_head, targets_of
from mlbackend.learners.spans.tags import ScoredSpan, TagSet

# Chosen on contexts held out of the problem-solving corpus's train split.
LEARNING_RATE, WEIGHT_DECAY = 2e-3, 0.1
MIN_STEPS = 400
# The head's input width and epochs. The light one is for the start, when the loop retrains very often.
LIGHT, FULL, FULL_FROM_SENTENCES = (128, 9), (256, 11), 2500
_WEIGHTS = "quick.safetensors"


class QuickTagger:
    def __init__(self, head: CrfHead, setup: Setup) -> None:
        self.head, self.setup, self.tags = head.eval(), setup, TagSet(setup.scheme)

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        tags = TagSet(setup.scheme)
        texts = [example.text for example in examples]
        sentences = [
            sentence
            for text, vectors in zip(texts, token_vectors(texts, setup), strict=True)
            for sentence in sentences_of(text, vectors)
        ]
        targets = targets_of(examples, tags)
        inlet, epochs = FULL if len(sentences) >= FULL_FROM_SENTENCES else LIGHT
        with seeded(setup.seed), one_thread():
            head = new_head(sentences, targets, inlet, tags)
            one_cycle(
                [{"params": head.parameters(), "lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}],
                plan_batches(targets, epochs, MIN_STEPS, setup.seed),
                lambda batch: head.loss([sentences[at] for at in batch], [targets[at] for at in batch]),
                "Training",
                setup,
            )
        return cls(head, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup, file: str = _WEIGHTS) -> Self:
        return cls(stored_head(load_file(folder / file), TagSet(setup.scheme)), setup)

    def save(self, folder: Path, file: str = _WEIGHTS) -> None:
        save_file(self.head.state_dict(), folder / file)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        weighed = zip(texts, self.candidates(texts), strict=True)
        return [self.tags.decide(text, found, layered=True) for text, found in weighed]

    def candidates(self, texts: Sequence[Text]) -> list[list[ScoredSpan]]:
        read = token_vectors(texts, self.setup)
        with one_thread():
            return [
                list(self.head.candidates(text, sentences_of(text, vectors), self.setup.least_chance))
                for text, vectors in zip(texts, read, strict=True)
            ]
