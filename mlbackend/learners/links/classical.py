"""The classifiers that Heffernan and Teufel try on pairs, but for the neural ones. Their weights are plain arrays."""

from typing import Protocol, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.svm import LinearSVC

from mlbackend.learners.contract import Setup

# A row for each pair: the source's features, then the target's. Words are sparse, and embeddings dense.
Rows: TypeAlias = csr_array | np.ndarray
Weights = dict[str, np.ndarray]


class Classifier(Protocol):
    def fit(self, rows: Rows, linked: np.ndarray, setup: Setup) -> Weights:
        """The rows must include both classes."""

    def probabilities(self, weights: Weights, rows: Rows) -> np.ndarray: ...


class MostFrequent:
    def fit(self, rows: Rows, linked: np.ndarray, setup: Setup) -> Weights:
        return {"share": np.array([linked.mean() if len(linked) else 0.0])}

    def probabilities(self, weights: Weights, rows: Rows) -> np.ndarray:
        return np.repeat(weights["share"], rows.shape[0])


class NaiveBayes:
    """Bernoulli naive Bayes for words, and Gaussian for embeddings."""

    def fit(self, rows: Rows, linked: np.ndarray, setup: Setup) -> Weights:
        if issparse(rows):
            fitted = BernoulliNB().fit(rows, linked)
            there, missing = fitted.feature_log_prob_, np.log1p(-np.exp(fitted.feature_log_prob_))
            linear, constant, square = there - missing, fitted.class_log_prior_ + missing.sum(1), 0 * there
        else:
            fitted = GaussianNB().fit(rows, linked)
            spread = fitted.var_ + 1e-9
            linear, square = fitted.theta_ / spread, -0.5 / spread
            constant = np.log(fitted.class_prior_) - 0.5 * (np.log(spread) + fitted.theta_ * linear).sum(1)
        # Either way the log odds are a quadratic in each feature.
        terms = {"square": square, "linear": linear, "constant": constant[:, None]}
        return {name: by_class[1] - by_class[0] for name, by_class in terms.items()}

    def probabilities(self, weights: Weights, rows: Rows) -> np.ndarray:
        return expit((rows * rows) @ weights["square"] + rows @ weights["linear"] + weights["constant"])


class SvmClassifier:
    """WEKA's defaults, as in the paper: a polynomial kernel of degree 1, C = 1, and features scaled to unit range."""

    def fit(self, rows: Rows, linked: np.ndarray, setup: Setup) -> Weights:
        scale = 1.0 if issparse(rows) else 1 / np.maximum(np.ptp(rows, axis=0), 1e-6)
        fitted = LinearSVC(C=1, loss="hinge", tol=1e-2, max_iter=20_000, random_state=0).fit(rows * scale, linked)
        return {"linear": fitted.coef_[0] * scale, "constant": fitted.intercept_}

    def probabilities(self, weights: Weights, rows: Rows) -> np.ndarray:
        """The sigmoid of the margin. Calibration later makes it a probability."""
        return expit(rows @ weights["linear"] + weights["constant"])
