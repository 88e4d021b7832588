"""Naive Bayes on the markers with the largest information gain (Long et al. 2007)."""

from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline

from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.learners.base import Learner, dense


def information_gain(calls: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return each marker's mutual information with the classes, in nats.

    scikit-learn's function takes one marker at a time, which is far slower.
    """
    members = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    joint = np.array([members.T @ (calls == dose) for dose in range(calls.max() + 1)], float) / len(classes)
    class_entropy = entr(joint.sum(axis=0)).sum(axis=0)
    marker_entropy = entr(joint.sum(axis=1)).sum(axis=0)
    return class_entropy + marker_entropy - entr(joint).sum(axis=(0, 1))


class NaiveBayes(Learner):
    def __init__(self, *, markers: int) -> None:
        super().__init__(classify="yes", markers=markers)

    def features(self, lines: MarkerRows) -> np.ndarray:
        return np.rint(dense(lines) + lines.matrix.panel.means.astype(np.float32)).astype(np.int8)

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        chosen = SelectKBest(information_gain, k=min(self.settings["markers"], X.shape[1]))
        steps = make_pipeline(chosen, CategoricalNB(min_categories=self.training.matrix.panel.ploidy + 1))
        return steps.fit(X, y, categoricalnb__sample_weight=weights)
