"""A first-order hidden Markov model over BIO tags, from smoothed counts."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.spans.lattice import TagLattice, forbidden_transitions, lattices_by_sentence, viterbi_prediction
from mlbackend.learners.spans.tags import TagSet

# Added to every count, as NLTK's tagger does.
SMOOTHING = 0.1
_COUNTS = "hmm.json"


class HiddenMarkovTagger:
    def __init__(self, counts: dict[str, Any], setup: Setup) -> None:
        self.counts, self.setup, self.tags = counts, setup, TagSet(setup.scheme)
        self.rows = {word: row for row, word in enumerate(counts["words"])}
        # The last row is for every word that training never saw.
        emitted = np.zeros((len(self.rows) + 1, self.tags.size))
        for word, tags in counts["words"].items():
            for tag, count in tags:
                emitted[self.rows[word], tag] = count
        barred, barred_first = forbidden_transitions(self.tags.size)
        self.emissions = _log_shares(emitted, axis=0)
        self.transitions = _log_shares(np.array(counts["moves"]), axis=1) + barred
        self.first = _log_shares(np.array(counts["first"]), axis=0) + barred_first

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        tags = TagSet(setup.scheme)
        first, transitions = np.zeros(tags.size, int), np.zeros((tags.size, tags.size), int)
        emitted: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for done, example in enumerate(examples):
            setup.progress("Training", done / len(examples))
            for words, row in zip(
                example.text.sentence_words(), tags.encode(example.text, example.markup), strict=True
            ):
                first[row[0]] += 1
                for pair in pairwise(row):
                    transitions[pair] += 1
                for word, tag in zip(words, row, strict=True):
                    emitted[word.lower()][tag] += 1
        by_word = {word: list(found.items()) for word, found in emitted.items()}
        return cls({"first": first.tolist(), "moves": transitions.tolist(), "words": by_word}, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(json.loads((folder / _COUNTS).read_bytes()), setup)

    def save(self, folder: Path) -> None:
        (folder / _COUNTS).write_text(json.dumps(self.counts), encoding="utf-8")

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [viterbi_prediction(text, self._lattices(text), self.tags, self.setup.least_chance) for text in texts]

    def _lattices(self, text: Text) -> dict[int, TagLattice]:
        scores = self.emissions[[self.rows.get(word.lower(), -1) for word in text.words]]
        return lattices_by_sentence(text, scores, self.transitions, self.first)


def _log_shares(counts: np.ndarray, axis: int) -> np.ndarray:
    smoothed = counts + SMOOTHING
    return np.log(smoothed / smoothed.sum(axis, keepdims=True))
