"""Hughes, Hastings and Britt's two linear taggers over a window of words: logistic regression and the perceptron."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import ClassVar, Self

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from annotator.corpus.errors import InputError
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Prediction, Setup
from mlbackend.learners.glove import note_vectors, with_noted_vectors
from mlbackend.learners.spans.lattice import (
    TagLattice,
    candidates_and_best,
    forbidden_transitions,
    lattices_by_sentence,
    viterbi_prediction,
)
from mlbackend.learners.spans.tags import ScoredSpan, TagSet
from mlbackend.learners.spans.window_features import CLUSTER_COUNTS, PARSER, find_clusters, parser, window_features

MOST_FEATURES = 100_000
INVERSE_PENALTY = 1.0
PERCEPTRON_EPOCHS = 10
# A perceptron's scores are not log odds. This factor brings them close enough for calibration.
_PERCEPTRON_SCALE = 0.15
_NEVER = -20.0

Weights = dict[str, np.ndarray]


class _FeatureIndex(msgspec.Struct):
    features: list[str]
    parses: bool


class _LinearTagger(ABC):
    name: ClassVar[str]

    def __init__(self, vocabulary: _FeatureIndex, weights: Weights, setup: Setup) -> None:
        self.vocabulary, self.weights, self.setup, self.tags = vocabulary, weights, setup, TagSet(setup.scheme)
        self.columns = {feature: column for column, feature in enumerate(vocabulary.features)}

    @abstractmethod
    def learn(self, rows: csr_array, examples: Sequence[Example]) -> Weights: ...

    @abstractmethod
    def mark(self, text: Text, scores: np.ndarray) -> Prediction: ...

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        words = Counter(word.lower() for example in examples for word in example.text.words)
        centres, parses = find_clusters([word for word, _ in words.most_common()], setup), parser() is not None
        described: list[list[str]] = []
        for done, example in enumerate(examples):
            setup.progress("Reading the contexts", done / len(examples))
            described += window_features(example.text, centres, parses, setup)
        common = Counter(feature for features in described for feature in features).most_common(MOST_FEATURES)
        weights = {f"centres{size}": some for size, some in enumerate(centres)}
        tagger = cls(_FeatureIndex([feature for feature, _ in common], parses), weights, setup)
        tagger.weights |= tagger.learn(tagger._rows(described), examples)
        return tagger

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        vocabulary = msgspec.json.decode((folder / f"{cls.name}.json").read_bytes(), type=_FeatureIndex)
        if vocabulary.parses and parser() is None:
            raise InputError(f"This model learnt from dependency parses. Install spaCy and its pipeline {PARSER}.")
        setup = with_noted_vectors(folder / f"{cls.name}-vectors.json", setup)
        return cls(vocabulary, load_file(folder / f"{cls.name}.safetensors"), setup)

    def save(self, folder: Path) -> None:
        (folder / f"{self.name}.json").write_bytes(msgspec.json.encode(self.vocabulary))
        save_file(self.weights, folder / f"{self.name}.safetensors")
        note_vectors(folder / f"{self.name}-vectors.json", self.setup)

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        centres = [self.weights[f"centres{size}"] for size in range(len(CLUSTER_COUNTS))]
        rows = (self._rows(window_features(text, centres, self.vocabulary.parses, self.setup)) for text in texts)
        scores = ((found @ self.weights["features"]).astype(float) for found in rows)
        return [self.mark(text, found) for text, found in zip(texts, scores, strict=True)]

    def _rows(self, described: Iterable[list[str]]) -> csr_array:
        known = [[self.columns[one] for one in features if one in self.columns] for features in described]
        columns = np.array([column for row in known for column in row], np.int32)
        starts = np.array([0, *accumulate(map(len, known))], np.int32)
        return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(known), len(self.columns)))


class WindowTagger(_LinearTagger):
    """A classifier for each label says of a word whether it begins such a span, is inside one, or is neither."""

    name = "window"

    def learn(self, rows: csr_array, examples: Sequence[Example]) -> Weights:
        tags = np.concatenate([self._own_tags(example) for example in examples])
        features = np.zeros((rows.shape[1], len(self.tags.kinds), 3), np.float32)
        bias = np.full(features.shape[1:], _NEVER, np.float32)
        for kind, answers in enumerate(tags.T):
            self.setup.progress("Training", kind / len(self.tags.kinds))
            bias[kind, seen := np.unique(answers)] = 0
            if len(seen) > 1:
                fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=500).fit(rows, answers)
                # With two classes, scikit-learn stores weights only for the second.
                scored = seen[-len(fitted.coef_) :]
                features[:, kind, scored], bias[kind, scored] = fitted.coef_.T, fitted.intercept_
        return {"features": features.reshape(len(features), -1), "bias": bias}

    def _own_tags(self, example: Example) -> np.ndarray:
        tags = np.zeros((len(example.text.tokens), len(self.tags.kinds)), np.int8)
        for held, kind in self.tags.stretches(example.text, example.markup):
            if not tags[held.start : held.stop, kind].any():
                tags[held.start, kind], tags[held.start + 1 : held.stop, kind] = 1, 2
        return tags

    def mark(self, text: Text, scores: np.ndarray) -> Prediction:
        by_kind = scores.reshape(len(scores), -1, 3) + self.weights["bias"]
        weighed: list[ScoredSpan] = []
        picked: list[ScoredSpan] = []
        for kind in range(len(self.tags.kinds)):
            lattices = lattices_by_sentence(text, by_kind[:, kind], *forbidden_transitions(3))
            for pile, found in zip(
                (weighed, picked), candidates_and_best(lattices, self.setup.least_chance), strict=True
            ):
                pile.extend(replace(one, kind=kind) for one in found)
        return self.tags.decide(text, weighed, picked, layered=True)


class PerceptronTagger(_LinearTagger):
    """Collins's averaged structured perceptron, which decodes a whole sentence before it corrects its weights."""

    name = "perceptron"

    def learn(self, rows: csr_array, examples: Sequence[Example]) -> Weights:
        golds = [np.array(row) for example in examples for row in self.tags.encode(example.text, example.markup)]
        bounds = pairwise([0, *accumulate(map(len, golds))])
        sentences = [(rows[start:stop], gold) for (start, stop), gold in zip(bounds, golds, strict=True)]
        barred, barred_first = forbidden_transitions(size := self.tags.size)
        # The last rows are the transitions. `dated` weighs each update by its time step, for the averaging at the end.
        weights, dated = np.zeros((2, rows.shape[1] + size, size))
        shuffler, time = random.Random(self.setup.seed), 0
        for epoch in range(PERCEPTRON_EPOCHS):
            self.setup.progress("Training", epoch / PERCEPTRON_EPOCHS)
            for words, gold in shuffler.sample(sentences, len(sentences)):
                best = np.array(TagLattice(words @ weights[:-size], weights[-size:] + barred, barred_first).viterbi())
                for tags, sign in ((gold, 1), (best, -1)) if (best != gold).any() else ():
                    cells = np.r_[words.indices, tags[:-1] - size], np.r_[tags.repeat(np.diff(words.indptr)), tags[1:]]
                    np.add.at(weights, cells, sign)
                    np.add.at(dated, cells, sign * time)
                time += 1
        averaged = ((weights - dated / time) * _PERCEPTRON_SCALE).astype(np.float32)
        return {"features": averaged[:-size], "moves": averaged[-size:]}

    def mark(self, text: Text, scores: np.ndarray) -> Prediction:
        barred, barred_first = forbidden_transitions(self.tags.size)
        lattices = lattices_by_sentence(text, scores, self.weights["moves"] + barred, barred_first)
        return viterbi_prediction(text, lattices, self.tags, self.setup.least_chance)
