"""The window taggers' features of a word: its neighbours, their clusters and its dependency relations."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import snowballstemmer
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from annotator.corpus.text import Text
from mlbackend.learners.contract import Setup
from mlbackend.learners.word_vectors import fixed_vectors

PARSER = "en_core_web_sm"
REACH = 4
# A coarse and a fine clustering, like the short and long prefixes of Brown clusters.
CLUSTER_COUNTS = (32, 128)
_MOST_CLUSTERED = 10_000
# Longer sentences are not parsed, since the parser's memory grows with the length.
_LONGEST_PARSED = 500


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return snowballstemmer.stemmer("english").stemWord(word.lower())


@cache
def parser() -> Any:
    """spaCy's small English pipeline, or None where it is not installed."""
    try:
        import spacy

        return spacy.load(PARSER, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError):
        return None


def find_clusters(words: Sequence[str], setup: Setup) -> list[np.ndarray]:
    """The cluster centres for each of `CLUSTER_COUNTS`. `words` must have the commonest first."""
    vectors = np.unique(_directions(words[:_MOST_CLUSTERED], setup), axis=0)
    return [
        KMeans(min(count, len(vectors)), n_init=1, random_state=0).fit(vectors).cluster_centers_
        for count in CLUSTER_COUNTS
    ]


def _directions(words: Sequence[str], setup: Setup) -> np.ndarray:
    vectors = fixed_vectors(Text.from_words([word] for word in words), setup.encoder, setup.glove).float().numpy()
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def window_features(text: Text, centres: Sequence[np.ndarray], parses: bool, setup: Setup) -> Iterator[list[str]]:
    """Yields each token's features."""
    distinct = list(dict.fromkeys(word.lower() for word in text.words))
    directions = _directions(distinct, setup)
    nearest = np.array([pairwise_distances_argmin(directions, some) for some in centres]).T
    clusters = dict(zip(distinct, nearest.tolist(), strict=True))
    for number, words in enumerate(text.sentence_words(), 1):
        lowered = [word.lower() for word in words]
        syntax = _dependencies(words) if parses and len(words) <= _LONGEST_PARSED else [[] for _ in words]
        for at, relations in enumerate(syntax):
            near = {to - at: lowered[to] for to in range(max(at - REACH, 0), min(at + REACH + 1, len(words)))}
            yield [
                f"last={number == len(text.sentences)}",
                *(f"{step}:edge" for step in (-1, 1) if step not in near),
                *(f"{step}:stem={stem(word)}" for step, word in near.items()),
                *(f"word={word}" for word in dict.fromkeys(near.values())),
                *(
                    f"{step}:cluster{size}={cluster}"
                    for step, word in near.items()
                    if abs(step) <= 1
                    for size, cluster in enumerate(clusters[word])
                ),
                *relations,
            ]


def _dependencies(words: list[str]) -> list[list[str]]:
    from spacy.tokens import Doc

    return [
        [
            f"relation={token.dep_}",
            f"relation={token.dep_},head={stem(token.head.text)}",
            f"relations={token.dep_}<{token.head.dep_}",
            *dict.fromkeys(f"governs={child.dep_}" for child in token.children),
        ]
        for token in parser()(Doc(parser().vocab, words))
    ]
