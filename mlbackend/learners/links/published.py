"""The linkers of Heffernan and Teufel. They see only the words of the two ends, not where those stand."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array, vstack

from annotator.corpus.scheme import LinkType
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.links.classical import Classifier, MostFrequent, NaiveBayes, Rows, SvmClassifier, Weights
from mlbackend.learners.links.neural import Mlp, NeuralClassifier, RelationalTopicModel
from mlbackend.learners.links.pair_features import PairDescriber
from mlbackend.learners.links.pairs import Pair, PairLinker, answered_pairs
from mlbackend.learners.links.semantic import phrase_embeddings

VOCABULARY = 2000
_WORDS, _WEIGHTS = "pair-words.json", "pair-classifiers.safetensors"


class PublishedLinker(PairLinker):
    classifier: ClassVar[Classifier]
    embeds: ClassVar[bool] = False

    def __init__(self, words: list[str], weights: dict[str, Weights], setup: Setup) -> None:
        self.columns = {word: column for column, word in enumerate(words)}
        self.weights, self.setup = weights, setup

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        linker = cls([] if cls.embeds else _commonest_words(examples, setup), {}, setup)
        for kind in setup.scheme.relations.values():
            found = [
                (linker._rows(example, pairs), linked)
                for example, pairs, linked in answered_pairs(examples, kind, setup)
            ]
            answers = np.array([answer for _, linked in found for answer in linked], bool)
            if len(set(answers)) < 2:
                linker.weights[kind.name] = MostFrequent().fit(answers, answers, setup)
                continue
            blocks: list[Any] = [block for block, _ in found]
            rows = np.vstack(blocks) if cls.embeds else vstack(blocks, format="csr")
            linker.weights[kind.name] = cls.classifier.fit(rows, answers, setup)
        return linker

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        weights: dict[str, Weights] = {}
        for key, value in load_file(folder / _WEIGHTS).items():
            kind, _, name = key.rpartition("/")
            weights.setdefault(kind, {})[name] = value
        return cls(json.loads((folder / _WORDS).read_bytes()), weights, setup)

    def save(self, folder: Path) -> None:
        (folder / _WORDS).write_text(json.dumps(list(self.columns)), encoding="utf-8")
        flat = {f"{kind}/{name}": value for kind, weights in self.weights.items() for name, value in weights.items()}
        save_file(flat, folder / _WEIGHTS)

    def probabilities(self, kind: LinkType, example: Example, pairs: list[Pair]) -> Sequence[float]:
        weights = self.weights[kind.name]
        classifier = MostFrequent() if "share" in weights else self.classifier
        return classifier.probabilities(weights, self._rows(example, pairs)).tolist()

    def _rows(self, example: Example, pairs: list[Pair]) -> Rows:
        if self.embeds:
            vectors = phrase_embeddings(example, pairs, self.setup)
            return np.array([np.concatenate([vectors[source.id], vectors[target.id]]) for source, target in pairs])
        describer, width = PairDescriber(example.text, example.markup, self.setup.scheme), max(len(self.columns), 1)
        cells = {
            (row, end * width + self.columns[word])
            for row, pair in enumerate(pairs)
            for end, span in enumerate(pair)
            for word in describer.phrase(span)
            if word in self.columns
        }
        places = np.array(sorted(cells), np.int32).reshape(-1, 2)
        return csr_array((np.ones(len(places)), tuple(places.T)), shape=(len(pairs), 2 * width))


def _commonest_words(examples: Sequence[Example], setup: Setup) -> list[str]:
    ends = {label for kind in setup.scheme.relations.values() for label in (*kind.sources, *kind.targets)}
    counts: Counter[str] = Counter()
    for example in examples:
        describer = PairDescriber(example.text, example.markup, setup.scheme)
        counts.update(word for span in example.markup.spans if span.label in ends for word in describer.phrase(span))
    return [word for word, _ in counts.most_common(VOCABULARY)]


class MostFrequentLinker(PublishedLinker):
    classifier = MostFrequent()


class BayesOnWords(PublishedLinker):
    classifier = NaiveBayes()


class BayesOnEmbeddings(BayesOnWords):
    embeds = True


class SvmOnWords(PublishedLinker):
    classifier = SvmClassifier()


class SvmOnEmbeddings(SvmOnWords):
    embeds = True


class MlpOnWords(PublishedLinker):
    classifier = NeuralClassifier(Mlp)


class MlpOnEmbeddings(MlpOnWords):
    embeds = True


class TopicLinker(PublishedLinker):
    classifier = NeuralClassifier(RelationalTopicModel)
