"""Classifiers that tell which sentences are of the two kinds in a scheme's focus. They never see a sentence's place."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from annotator.corpus.cue_phrases import LIKELY, SentenceScorer, SentenceScores, cue_scorer
from annotator.corpus.scheme import Focus
from annotator.corpus.scores import Score, Tally
from annotator.corpus.text import Text
from mlbackend.learners.contract import Example, Setup
from mlbackend.learners.encoder import token_vectors
from mlbackend.learners.sentences.network import SentenceNetwork, fit_network

# With fewer positive or negative sentences than this, a classifier is no better than the cue phrases.
FEWEST_SENTENCES = 30
# Chosen by cross-validation within the problem-solving corpus's train split.
INVERSE_PENALTY, WORDS_WEIGHT = 5.0, 0.5
_WORD_COLUMNS = 2**16
_WORDS, _NETWORK, _FOCUS = "sentence-words.safetensors", "sentence-network.safetensors", "sentence-focus.json"


def _in_spans(example: Example, focus: Focus) -> list[Tensor]:
    """For each sentence, a row for each token: whether it is in a span of the focus's first kind, and of its second."""
    text, found = example.text, np.zeros((len(example.text.tokens), 2), np.float32)
    for span in example.markup.spans:
        for held in (text.tokens_in(*fragment) for fragment in span.fragments):
            found[held.start : held.stop] += [span.label in kind.labels for kind in (focus.holds, focus.ends)]
    return _by_sentence(text, found.clip(max=1))


def _by_sentence(text: Text, rows: np.ndarray) -> list[Tensor]:
    return [
        torch.from_numpy(rows[held.start : held.stop]) for held in map(text.sentence_tokens, range(len(text.sentences)))
    ]


def kinds_of(example: Example, focus: Focus) -> list[list[bool]]:
    return [tokens.any(0).tolist() for tokens in _in_spans(example, focus)]


class SentenceClassifiers:
    """A logistic regression on a sentence's words and cue phrases and, given an encoder, a network on its tokens."""

    def __init__(self, words: dict[str, Tensor], network: SentenceNetwork | None, focus: Focus, setup: Setup) -> None:
        self.words, self.network, self.focus, self.setup = words, network, focus, setup

    @classmethod
    def fit(cls, examples: Sequence[Example], focus: Focus, setup: Setup) -> Self | None:
        in_spans = [tokens for example in examples for tokens in _in_spans(example, focus)]
        answers = torch.stack([tokens.any(0) for tokens in in_spans]).numpy()
        if min(*answers.sum(0), *(~answers).sum(0)) < FEWEST_SENTENCES:
            return None
        texts = [example.text for example in examples]
        rows = _word_rows(texts, focus)
        fitted = [LogisticRegression(C=INVERSE_PENALTY, solver="liblinear").fit(rows, kind) for kind in answers.T]
        words = {
            "linear": torch.tensor(np.stack([one.coef_[0] for one in fitted], 1)).float(),
            "constant": torch.tensor([one.intercept_[0] for one in fitted]).float(),
        }
        return cls(words, fit_network(_vectors(texts, setup), in_spans, setup) if setup.encoder else None, focus, setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self | None:
        if not (folder / _WORDS).exists():
            return None
        network = None
        if (folder / _NETWORK).exists():
            weights = load_file(folder / _NETWORK)
            network = SentenceNetwork(len(weights["centre"])).eval()
            network.load_state_dict(weights)
        focus = msgspec.json.decode((folder / _FOCUS).read_bytes(), type=Focus)
        return cls(load_file(folder / _WORDS), network, focus, setup)

    def save(self, folder: Path) -> None:
        save_file(self.words, folder / _WORDS)
        (folder / _FOCUS).write_bytes(msgspec.json.encode(self.focus))
        if self.network:
            save_file(self.network.state_dict(), folder / _NETWORK)

    def __call__(self, text: Text) -> SentenceScores:
        odds = torch.tensor(_word_rows([text], self.focus) @ self.words["linear"].numpy()) + self.words["constant"]
        if self.network:
            odds = (WORDS_WEIGHT * odds + self.network.odds(_vectors([text], self.setup))) / (1 + WORDS_WEIGHT)
        return [(holds, ends) for holds, ends in odds.sigmoid().tolist()]


def _word_rows(texts: Sequence[Text], focus: Focus) -> csr_matrix:
    hashing = HashingVectorizer(analyzer=_terms, n_features=_WORD_COLUMNS, binary=True, alternate_sign=False)
    words, by_cues = hashing.transform(words for text in texts for words in text.sentence_words()), cue_scorer(focus)
    return hstack([words, csr_matrix([scores for text in texts for scores in by_cues(text)])], format="csr")


def _terms(words: list[str]) -> list[str]:
    stems = [word.lower()[:7] for word in words]
    return [*stems, *map(" ".join, pairwise(["^", *stems]))]


def _vectors(texts: Sequence[Text], setup: Setup) -> list[Tensor]:
    read = zip(texts, token_vectors(texts, setup), strict=True)
    return [sentence for text, vectors in read for sentence in _by_sentence(text, vectors)]


def score_sentences(scorer: SentenceScorer, examples: Iterable[Example], focus: Focus) -> dict[str, Score]:
    tallies = [Tally(), Tally()]
    for example in examples:
        for scores, kinds in zip(scorer(example.text), kinds_of(example, focus), strict=True):
            for kind, (score, truth) in enumerate(zip(scores, kinds, strict=True)):
                tallies[kind] += Tally(score >= LIKELY and truth, score >= LIKELY, truth)
    return {kind.name: tally.as_json() for kind, tally in zip((focus.holds, focus.ends), tallies, strict=True)}
