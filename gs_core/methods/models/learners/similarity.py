"""Learners that see a line through its similarity to the training lines."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC, SVR

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.kernel.kernels import gaussian
from gs_core.methods.models.learners.base import INNER_FOLDS, Learner, inner_folds

LINES_FOR_TUNING = 1500
EPSILON = 0.2
SELF_TRAINED_WEIGHT = 0.25
MOST_SELF_TRAINED = 2.5
COSTS = (0.03, 0.1, 0.3, 1.0, 3.0)
CLASSIFIER_COSTS = (0.3, 1.0, 3.0)


class SupportVectors(Learner):
    """A support vector machine on a linear, polynomial or Gaussian kernel. Its cost C is tuned."""

    def similarity(self, lines: MarkerRows, others: MarkerRows) -> np.ndarray:
        products = lines.products(others).astype(float)
        if "bandwidth" in self.settings:
            return gaussian(products, lines, others, self.settings["bandwidth"])
        products /= lines.matrix.panel.variances.sum()
        return ((1 + products) / 2) ** self.settings["degree"] if "degree" in self.settings else products

    def features(self, lines: MarkerRows) -> np.ndarray:
        return self.similarity(lines, self.training)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        if not self.classify:
            regressor = SVR(kernel="precomputed", epsilon=EPSILON)
            self._tune_cost(regressor, X, y, COSTS, inner_folds(self.seed), "neg_mean_squared_error")
            return regressor.fit(X, y, weights)
        if np.bincount(y).min() < INNER_FOLDS:
            raise InputError(Message("model.rare_class", fewest=INNER_FOLDS))
        classifier = SVC(kernel="precomputed")
        folds = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=self.seed)
        self._tune_cost(classifier, X, y, CLASSIFIER_COSTS, folds, "accuracy")
        return CalibratedClassifierCV(classifier, cv=folds, ensemble=False).fit(X, y, weights)

    def _tune_cost(
        self, machine: SVC | SVR, X: np.ndarray, y: np.ndarray, costs: tuple[float, ...], folds: Any, scoring: str
    ) -> None:
        """Set the machine's C by a grid search on a sample of the lines, unless a saved model already has it."""
        if "C" not in self.learned:
            rows = spread_over(len(y), LINES_FOR_TUNING)
            search = GridSearchCV(machine, {"C": costs}, scoring=scoring, cv=folds, refit=False)
            self.learned |= search.fit(X[np.ix_(rows, rows)], y[rows]).best_params_
        machine.set_params(**self.learned)


class SelfTraining(SupportVectors):
    """Trained again with its own predictions for lines without records, up to 2.5 for each with (Yao et al. 2016)."""

    def lines_used(self) -> pd.Index:
        return self.training.lines

    def learn(self, context: Context) -> None:
        super().learn(context)
        markers = self.inputs.markers
        labelled = self.training.lines
        others = markers.line_index.difference(labelled)
        others = others[spread_over(len(others), int(MOST_SELF_TRAINED * len(labelled)))]
        if len(others):
            guesses = self.estimator.predict(self.features(markers.select(others)))
            y = np.append(self.y, guesses)
            weights = np.append(self.weights, np.full(len(others), SELF_TRAINED_WEIGHT))
            self.training = markers.select(labelled.append(others))
            self.estimator = super().train(self.features(self.training), y, weights)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        self.y = y
        self.weights = weights
        return super().train(X, y, weights)


class RadialBasis(Learner):
    """Gaussian units on the centres of clusters of lines, under a ridge regression whose penalty is tuned."""

    def features(self, lines: MarkerRows) -> np.ndarray:
        products = lines.products(self.training).astype(float)
        if lines is self.training:
            n_units = min(self.settings["units"], len(lines))
            landmarks = products[:, spread_over(len(lines), 200)].round(6)
            # Identical lines may leave fewer clusters than were asked for.
            with warnings.catch_warnings(action="ignore"):
                clusters = KMeans(n_units, n_init=1, random_state=self.seed).fit_predict(landmarks)
            members = clusters[:, None] == np.unique(clusters)
            self.shares = members / members.sum(axis=0)
            self.lengths = (self.shares * (products @ self.shares)).sum(axis=0)
        distances = lines.squared_lengths[:, None] - 2 * products @ self.shares + self.lengths
        return np.exp(-self.settings["bandwidth"] * distances / lines.matrix.panel.mean_squared_distance)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        return RidgeCV(np.geomspace(1e-3, 100, 16)).fit(X, y, weights)


class _Parzen:
    """A kernel density classifier. `votes` is training lines × classes, and `sharpness` narrows the kernel."""

    def __init__(self, votes: np.ndarray, sharpness: float) -> None:
        self.votes = votes
        self.sharpness = sharpness

    def predict_proba(self, closeness: np.ndarray) -> np.ndarray:
        densities = (closeness / closeness.max(axis=1, keepdims=True)) ** self.sharpness @ self.votes
        return densities / densities.sum(axis=1, keepdims=True)


class Probabilistic(Learner):
    """Specht's network: a Gaussian unit on each training line, whose width is tuned by leaving one line out."""

    def __init__(self) -> None:
        super().__init__(classify="yes")

    def features(self, lines: MarkerRows) -> np.ndarray:
        return gaussian(lines.products(self.training).astype(float), lines, self.training, 1)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        classes = np.eye(y.max() + 1)[y]
        np.fill_diagonal(X, 0)

        def error(sharpness: int) -> float:
            return float(((_Parzen(classes * weights[:, None], sharpness).predict_proba(X) - classes) ** 2).sum())

        if "bandwidth" not in self.learned:
            self.learned["bandwidth"] = min((2, 3, 5, 8, 12, 20, 30, 50), key=error)
        return _Parzen(classes * weights[:, None], self.learned["bandwidth"])
