"""Penalised and latent regressions on the markers."""

import warnings
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV, LogisticRegression
from sklearn.model_selection import cross_val_predict

from gs_core.domain.context import Context
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.contract import FitReport
from gs_core.methods.models.learners.base import Learner, dense, inner_folds
from gs_core.methods.models.linear import Linear

PENALTIES = 15
MOST_COMPONENTS = 20
INVERSE_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)


class ElasticNet(Linear):
    """The elastic net, with its penalty tuned on inner folds. A `lasso_share` of 1 gives the lasso."""

    def __init__(self, *, lasso_share: float = 1.0) -> None:
        self.lasso_share = lasso_share

    def estimate(self, lines: MarkerRows, values: np.ndarray, weights: np.ndarray, context: Context) -> None:
        mean = values.mean()
        sd = values.std()
        path = {"l1_ratio": self.lasso_share, "alphas": PENALTIES, "eps": 0.02, "tol": 1e-3, "precompute": False}
        # The weakest penalties need not converge: they are never the best.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit = ElasticNetCV(**path, cv=inner_folds(context.seed)).fit(dense(lines), (values - mean) / sd, weights)
        self.effects = sd * fit.coef_.astype(float)
        details = {"tuned": {"penalty": float(fit.alpha_), "markers with an effect": int((fit.coef_ != 0).sum())}}
        self.report = FitReport(float(mean + sd * fit.intercept_), details=details)


class PLS(Linear):
    """Partial least squares, with the number of components tuned on inner folds. It takes no weights."""

    def estimate(self, lines: MarkerRows, values: np.ndarray, weights: np.ndarray, context: Context) -> None:
        X = dense(lines)
        errors = np.zeros(max(1, min(MOST_COMPONENTS, len(lines) // 3, lines.n_markers)))
        with warnings.catch_warnings(action="ignore"):
            for training, tested in inner_folds(context.seed).split(X):
                fit = PLSRegression(len(errors), scale=False).fit(X[training], values[training])
                predicted = values[training].mean() + np.cumsum(fit.transform(X[tested]) * fit.y_loadings_, axis=1)
                errors += ((values[tested, None] - predicted) ** 2).sum(axis=0)
            fit = PLSRegression(int(np.nanargmin(errors)) + 1, scale=False).fit(X, values)
        self.effects = fit.coef_.ravel().astype(float)
        mean = fit.predict(np.zeros_like(X[:1])).item()
        self.report = FitReport(float(mean), details={"tuned": {"components": fit.n_components}})


class Logistic(Learner):
    """Logistic regression with a ridge penalty that is tuned on inner folds."""

    def __init__(self) -> None:
        super().__init__(classify="yes")

    def features(self, lines: MarkerRows) -> np.ndarray:
        return dense(lines).astype(float) / np.sqrt(lines.matrix.panel.variances.sum())

    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        def loss(strength: float) -> float:
            probabilities = cross_val_predict(
                LogisticRegression(C=strength), X, y, cv=inner_folds(self.seed), method="predict_proba"
            )
            return -np.log(probabilities[np.arange(len(y)), y] + 1e-9).mean()

        if "C" not in self.learned:
            # A rare class may be absent from a fold, or alone in it.
            with warnings.catch_warnings(action="ignore"):
                self.learned["C"] = min(INVERSE_PENALTIES, key=loss) if np.bincount(y).min() > 3 else 1.0
        return LogisticRegression(C=self.learned["C"], max_iter=500).fit(X, y, weights)
