"""A CRF on word features. It needs no download, so it is the fallback when the encoder is unavailable."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import pycrfsuite

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.spans.tags import ScoredSpan, TagSet, runs_of

_ITERATIONS = 100
_MODEL = "words.crfsuite"


class _CrfTrainer(pycrfsuite.Trainer):
    setup: Setup

    def on_iteration(self, log: str, info: dict[str, int]) -> None:
        self.setup.progress("Training", info["num"] / _ITERATIONS)

    def message(self, message: str) -> None:
        if self.logparser.feed(message) == "iteration":
            self.on_iteration(message, self.logparser.last_iteration)


class WordCrf:
    def __init__(self, model: bytes, setup: Setup) -> None:
        self.model, self.tags = model, TagSet(setup.scheme)
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open_inmemory(model)

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        tags = TagSet(setup.scheme)
        trainer = _CrfTrainer(params={"c1": 0.05, "c2": 0.1, "max_iterations": _ITERATIONS})
        trainer.setup = setup
        for example in examples:
            for features, row in zip(_features(example.text), tags.encode(example.text, example.markup), strict=True):
                trainer.append(features, [str(tag) for tag in row])
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(str(Path(folder) / _MODEL))
            return cls.load(Path(folder), setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls((folder / _MODEL).read_bytes(), setup)

    def save(self, folder: Path) -> None:
        (folder / _MODEL).write_bytes(self.model)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [self._predict(text) for text in texts]

    def _predict(self, text: Text) -> Prediction:
        candidates: list[ScoredSpan] = []
        doubt = 0.0
        for number, features in enumerate(_features(text)):
            path = self.tagger.tag(features)
            doubt += 1 - self.tagger.probability(path)
            for first, stop, kind in runs_of([int(tag) for tag in path]):
                sure = min(self.tagger.marginal(path[at], at) for at in range(first, stop))
                candidates.append(ScoredSpan(first, stop, kind, sure).moved(text.sentence_tokens(number).start))
        return replace(self.tags.decide(text, candidates, candidates), uncertainty=doubt)


def _features(text: Text) -> Iterator[list[list[str]]]:
    for number, words in enumerate(text.sentence_words(), 1):
        padded = ["<s>"] * 3 + [word.lower() for word in words] + ["</s>"] * 3
        last = number == len(text.sentences)
        yield [_word_features(word, padded[at : at + 7], last) for at, word in enumerate(words)]


def _word_features(word: str, window: list[str], last: bool) -> list[str]:
    shape = re.sub(
        r"(.)\1+",
        r"\1",
        "".join("A" if c.isupper() else "a" if c.isalpha() else "9" if c.isdigit() else c for c in word),
    )
    return [
        f"last={last}",
        f"shape={shape}",
        f"stem={window[3][:5]}",
        f"end={window[3][-3:]}",
        f"last={last},before={window[2]}",
        *(f"{offset}={near}" for offset, near in enumerate(window, -3)),
        *(f"{at}+={window[at]} {window[at + 1]}" for at in range(1, 5)),
        *(f"{at}stem={window[at][:5]}" for at in (1, 2, 4, 5)),
    ]
