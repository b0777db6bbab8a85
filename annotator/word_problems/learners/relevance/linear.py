"""An SVM and Bayesian logistic regression, each in three forms: on words, with similarity, and joint."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.svm import LinearSVC

from annotator.corpus.text import Text
from annotator.word_problems.learners.catalogue import labels_of
from annotator.word_problems.learners.relevance import boltzmann
from annotator.word_problems.learners.relevance.problem import A_NUMBER, SegmentedProblem
from annotator.word_problems.learners.relevance.similarity import TermWeights, Weights, similarity
from mlbackend.learners.contract import Example, Prediction, Setup

_FILE = "irrelevance.json"
# These feature names have spaces, so they can't collide with a word.
_SIMILARITY, _HAS_NUMBER = "similarity to the question", "has a number"
_INNER_FOLDS, _INVERSE_PENALTIES = 4, (0.1, 0.3, 1, 3, 10, 30)
_NEVER = -5.0


class _Fitted(msgspec.Struct, frozen=True):
    terms: TermWeights
    weights: Weights = {}
    bias: float = _NEVER
    # A sentence is marked irrelevant from this probability up.
    threshold: float = 0.5
    # The Boltzmann machine's weights. Without one, they hold the slope and shift that turn a score into log odds.
    machine: Annotated[Sequence[float], msgspec.Meta(min_length=6, max_length=6)] = (1, 0, 0, 0, 0, 0)


class Svm:
    uses_similarity: ClassVar[bool] = False
    is_joint: ClassVar[bool] = False

    def __init__(self, fitted: _Fitted, setup: Setup) -> None:
        self.fitted, self.scheme = fitted, setup.scheme

    @staticmethod
    def classifier(inverse_penalty: float) -> Any:
        return LinearSVC(C=inverse_penalty, dual=False)

    @classmethod
    def fit(cls, examples: Sequence[Example], setup: Setup) -> Self:
        """The penalty, the machine and the threshold are chosen on scores from folds within these examples."""
        labels, problems = labels_of(setup.scheme), [SegmentedProblem(example.text) for example in examples]
        model = cls(_Fitted(TermWeights.count([terms for one in problems for terms in one.terms])), setup)
        marked = [
            np.array(one.unused_sentences(case.markup, labels)) for one, case in zip(problems, examples, strict=True)
        ]
        right = np.concatenate(marked)
        if min(sum(one.any() for one in marked), sum(not one.all() for one in marked)) < _INNER_FOLDS:
            return model
        vectoriser = DictVectorizer()
        rows = vectoriser.fit_transform(row for one in problems for row in model._features(one))
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        owners = np.repeat(range(len(problems)), [*map(len, marked)])
        folds = [*StratifiedGroupKFold(_INNER_FOLDS, shuffle=True, random_state=setup.seed).split(rows, right, owners)]
        scores: dict[float, np.ndarray] = {}
        for penalty in _INVERSE_PENALTIES:
            setup.progress("Training", len(scores) / len(_INVERSE_PENALTIES))
            scores[penalty] = cross_val_predict(
                cls.classifier(penalty), rows, right, cv=folds, method="decision_function"
            )
        penalty = max(scores, key=lambda penalty: _best_threshold(right, scores[penalty])[0])
        final = cls.classifier(penalty).fit(rows, right)
        weights = {
            name: weight
            for name, weight in zip(vectoriser.feature_names_, final.coef_[0].tolist(), strict=True)
            if weight
        }

        unseen = np.split(scores[penalty], np.cumsum([*map(len, marked)])[:-1])
        blocks = [block for one, its in zip(problems, unseen, strict=True) for block in model._blocks(one, its)]
        by_block = np.split(right, np.cumsum([len(block.scores) for block in blocks])[:-1])
        machine = boltzmann.fit_weights([*zip(blocks, by_block, strict=True)])
        _, threshold = _best_threshold(right, np.concatenate([boltzmann.marginals(block, machine) for block in blocks]))
        return cls(_Fitted(model.fitted.terms, weights, float(final.intercept_[0]), threshold, machine), setup)

    @classmethod
    def load(cls, folder: Path, setup: Setup) -> Self:
        return cls(msgspec.json.decode((folder / _FILE).read_bytes(), type=_Fitted), setup)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self.fitted))

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        return [self._predict(SegmentedProblem(text)) for text in texts]

    def _predict(self, problem: SegmentedProblem) -> Prediction:
        """A number gets the probability of its sentence."""
        fitted = self.fitted
        scores = [
            sum(fitted.weights.get(name, 0) * value for name, value in row.items()) for row in self._features(problem)
        ]
        blocks = self._blocks(problem, fitted.bias + np.array(scores))
        chances = np.concatenate([boltzmann.marginals(block, fitted.machine) for block in blocks]).clip(0, 1).tolist()
        return problem.prediction(self.scheme, chances, [chances[home] for home in problem.homes], fitted.threshold)

    def _features(self, problem: SegmentedProblem) -> Iterator[Weights]:
        asked = self.fitted.terms.of(problem.terms[problem.question])
        for terms in problem.terms:
            own = self.fitted.terms.of(terms)
            added = {_SIMILARITY: similarity(own, asked)} if self.uses_similarity else {}
            yield own | added | {_HAS_NUMBER: float(A_NUMBER in terms)}

    def _blocks(self, problem: SegmentedProblem, scores: np.ndarray) -> Iterator[boltzmann.Sentences]:
        """Without similarities the machine takes each sentence alone, and only turns its score into a probability."""
        for first in range(0, len(scores), boltzmann.BLOCK):
            places = np.arange(first, min(first + boltzmann.BLOCK, len(scores)))
            weights = [self.fitted.terms.of(problem.terms[at]) if self.is_joint else {} for at in places]
            alike = np.array([[similarity(one, other) for other in weights] for one in weights], float)
            yield boltzmann.Sentences(scores[places], alike, places != problem.question)


def _best_threshold(right: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """The highest F1, and the threshold that gives it."""
    precision, recall, thresholds = precision_recall_curve(right, scores)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-9))[:-1]
    return float(f1.max()), float(thresholds[f1.argmax()])


class SvmWithSimilarity(Svm):
    uses_similarity = True


class JointSvm(SvmWithSimilarity):
    is_joint = True


class Bbr(Svm):
    @staticmethod
    def classifier(inverse_penalty: float) -> Any:
        """The posterior mode under a Laplace prior, as Genkin, Lewis and Madigan's BBR finds it."""
        return LogisticRegression(C=inverse_penalty, l1_ratio=1, solver="liblinear", random_state=0, max_iter=1000)


class BbrWithSimilarity(Bbr):
    uses_similarity = True


class JointBbr(BbrWithSimilarity):
    is_joint = True
