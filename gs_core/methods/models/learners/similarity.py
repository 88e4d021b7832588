"""Learners that see a line through its likeness to the training lines."""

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

LINES_FOR_TUNING, EPSILON, SELF_TRAINED_WEIGHT = 1500, 0.2, 0.25
MOST_SELF_TRAINED = 2.5
COSTS = (0.03, 0.1, 0.3, 1.0, 3.0)


class SupportVectors(Learner):
    """Its cost C is tuned."""

    def likeness(self, lines: MarkerRows, others: MarkerRows) -> np.ndarray:
        products = lines.products(others).astype(float)
        if "bandwidth" in self.settings:
            return gaussian(products, lines, others, self.settings["bandwidth"])
        products /= lines.matrix.panel.variances.sum()
        return ((1 + products) / 2) ** self.settings["degree"] if "degree" in self.settings else products

    def features(self, lines: MarkerRows) -> np.ndarray:
        return self.likeness(lines, self.training)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        if self.classify and np.bincount(y).min() < INNER_FOLDS:
            raise InputError(Message("model.rare_class", fewest=INNER_FOLDS))
        machine = SVC(kernel="precomputed") if self.classify else SVR(kernel="precomputed", epsilon=EPSILON)
        folds = (
            StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=self.seed)
            if self.classify
            else inner_folds(self.seed)
        )
        if "C" not in self.learned:
            rows, scoring = spread_over(len(y), LINES_FOR_TUNING), None if self.classify else "neg_mean_squared_error"
            search = GridSearchCV(machine, {"C": COSTS[2 * self.classify :]}, scoring=scoring, cv=folds, refit=False)
            self.learned |= search.fit(X[np.ix_(rows, rows)], y[rows]).best_params_
        machine.set_params(**self.learned)
        return (CalibratedClassifierCV(machine, cv=folds, ensemble=False) if self.classify else machine).fit(
            X, y, weights
        )


class SelfTraining(SupportVectors):
    """Trained again with its own predictions for lines without records, up to 2.5 for each with (Yao et al. 2016)."""

    def lines_used(self) -> pd.Index:
        return self.training.lines

    def learn(self, context: Context) -> None:
        super().learn(context)
        markers, labelled = self.inputs.markers, self.training.lines
        others = markers.line_index.difference(labelled)
        if len(others := others[spread_over(len(others), int(MOST_SELF_TRAINED * len(labelled)))]):
            guesses = self.estimator.predict(self.features(markers.select(others)))
            y, weights = np.append(self.y, guesses), np.append(self.weights, np.full(len(others), SELF_TRAINED_WEIGHT))
            self.training = markers.select(labelled.append(others))
            self.estimator = super().train(self.features(self.training), y, weights)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        self.y, self.weights = y, weights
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
    def __init__(self, votes: np.ndarray, sharpness: float) -> None:
        self.votes, self.sharpness = votes, sharpness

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
