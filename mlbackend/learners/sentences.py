"""Classifiers that tell which sentences are of the two kinds in a scheme's focus. They never see a sentence's place."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_matrix, hstack
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from annotator.corpus.papers.cues import LIKELY, Scorer, Scores, cue_scorer
from annotator.corpus.scheme import Focus
from annotator.corpus.scores import Tally
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.encoder import token_vectors

# With fewer sentences than this of a kind, or not of it, the cue phrases do as well.
FEWEST_SENTENCES = 30
# Chosen by cross-validation within the problem-solving corpus's train split.
INVERSE_PENALTY, VECTOR_WEIGHT, CUE_WEIGHT = 3.0, 0.03, 1.0
_WORD_COLUMNS = 2**16
_TEXTS_AT_ONCE = 64
_WEIGHTS, _FOCUS = "sentences.safetensors", "sentences.json"


def kinds_of(example: Example, focus: Focus) -> list[tuple[bool, bool]]:
    """For each sentence, whether a span of the focus's first kind starts in it, and whether one of its second does."""
    text, spans = example.text, example.markup.spans
    holds, ends = (
        {text.sentence_at(span.start) for span in spans if span.label in kind.labels}
        for kind in (focus.holds, focus.ends)
    )
    return [(number in holds, number in ends) for number in range(len(text.sentences))]


class SentenceClassifiers:
    """A logistic regression for each kind, on a sentence's words, its cue phrases and its pooled token vectors.

    Without an encoder in the set-up they do without the vectors.
    """

    def __init__(self, weights: dict[str, np.ndarray], focus: Focus, setup: Setup) -> None:
        self.weights, self.focus, self.setup = weights, focus, setup

    @classmethod
    def fit(cls, examples: Sequence[Example], focus: Focus, setup: Setup) -> Self | None:
        answers = np.array([kinds for example in examples for kinds in kinds_of(example, focus)])
        if min(*answers.sum(0), *(~answers).sum(0)) < FEWEST_SENTENCES:
            return None
        setup.progress("Learning to choose contexts", 0)
        texts = [example.text for example in examples]
        vectors = _pooled(texts, setup)
        fitted = cls({"centre": vectors.mean(0), "spread": vectors.std(0) + 1e-3}, focus, setup)
        rows = fitted._rows(texts, vectors)
        # Only the columns that some sentence has, since the solver's work grows with their number.
        seen = np.unique(rows.indices)
        linear, constant = np.zeros((rows.shape[1], 2), np.float32), np.zeros(2, np.float32)
        for kind in (0, 1):
            found = LogisticRegression(C=INVERSE_PENALTY, tol=1e-3, max_iter=500).fit(rows[:, seen], answers[:, kind])
            linear[seen, kind], constant[kind] = found.coef_[0], found.intercept_[0]
        fitted.weights |= {"linear": linear, "constant": constant}
        return fitted

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self | None:
        if not (folder / _WEIGHTS).exists():
            return None
        return cls(load_file(folder / _WEIGHTS), msgspec.json.decode((folder / _FOCUS).read_bytes(), type=Focus), setup)

    def save(self, folder: Path) -> None:
        save_file(self.weights, folder / _WEIGHTS)
        (folder / _FOCUS).write_bytes(msgspec.json.encode(self.focus))

    def __call__(self, text: Text) -> Scores:
        rows = self._rows([text], _pooled([text], self.setup))
        return [
            (holds, ends) for holds, ends in expit(rows @ self.weights["linear"] + self.weights["constant"]).tolist()
        ]

    def _rows(self, texts: Sequence[Text], vectors: np.ndarray) -> csr_matrix:
        hashing = HashingVectorizer(analyzer=_terms, n_features=_WORD_COLUMNS, binary=True, alternate_sign=False)
        words = hashing.transform(words for text in texts for words in text.sentence_words())
        by_cues = cue_scorer(self.focus)
        cues = CUE_WEIGHT * np.array([scores for text in texts for scores in by_cues(text)])
        scaled = VECTOR_WEIGHT * (vectors - self.weights["centre"]) / self.weights["spread"]
        return hstack([words, csr_matrix(np.hstack([cues, scaled]))], format="csr", dtype=np.float32)


def _terms(words: list[str]) -> list[str]:
    stems = [word.lower()[:7] for word in words]
    return [*stems, *map(" ".join, pairwise(["^", *stems]))]


def _pooled(texts: Sequence[Text], setup: Setup) -> np.ndarray:
    """For each sentence, the mean, the highest and the lowest of each number of its token vectors."""
    if not setup.encoder:
        return np.zeros((sum(len(text.sentences) for text in texts), 1), np.float32)
    rows = []
    for at in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = texts[at : at + _TEXTS_AT_ONCE]
        for text, vectors in zip(chunk, token_vectors(chunk, setup), strict=True):
            for held in map(text.sentence_tokens, range(len(text.sentences))):
                own = vectors[held.start : held.stop].astype(np.float32)
                rows.append(np.concatenate([own.mean(0), own.max(0), own.min(0)]))
    return np.array(rows)


def score_sentences(scorer: Scorer, examples: Iterable[Example], focus: Focus) -> dict[str, Any]:
    tallies = [Tally(), Tally()]
    for example in examples:
        for scores, kinds in zip(scorer(example.text), kinds_of(example, focus), strict=True):
            for kind, (score, truth) in enumerate(zip(scores, kinds, strict=True)):
                tallies[kind] += Tally(score >= LIKELY and truth, score >= LIKELY, truth)
    return {kind.name: tally.as_json() for kind, tally in zip((focus.holds, focus.ends), tallies, strict=True)}
