"""Straight lines through estimated means whose errors are correlated, and which also scatter about their line."""

from dataclasses import dataclass

import numpy as np
import scipy

FEWEST_POINTS = 3


@dataclass(frozen=True)
class Slope:
    """A slope with its standard error, and the degrees of freedom of that error."""

    value: float
    se: float
    degrees: int

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return float(scipy.special.stdtrit(self.degrees, 0.975) * self.se)


def scatter(means: np.ndarray, covariance: np.ndarray, years: list[np.ndarray]) -> np.ndarray:
    """Estimate by REML the variance with which true means scatter about their line. Returns it for each mean.

    `means` may hold several series one after the other, each with its `years`, its line and its variance.
    """
    X = _design(years)
    sizes = [len(series) for series in years]
    typical = covariance.diagonal().mean()

    def deviance(logarithms: np.ndarray) -> float:
        V = covariance + np.diag(np.repeat(typical * np.exp(logarithms), sizes))
        weighted = np.linalg.solve(V, X)
        residuals = means - X @ np.linalg.solve(X.T @ weighted, weighted.T @ means)
        determinants = np.linalg.slogdet(V)[1] + np.linalg.slogdet(X.T @ weighted)[1]
        return float(determinants + residuals @ np.linalg.solve(V, residuals))

    found = scipy.optimize.minimize(deviance, np.zeros(len(years)), method="L-BFGS-B", bounds=[(-12, 20)] * len(years))
    return np.repeat(typical * np.exp(found.x), sizes)


def weighted_slope(means: np.ndarray, covariance: np.ndarray, years: np.ndarray, weights: np.ndarray) -> Slope:
    """Regress means on years with given weights. `covariance` is that of the means about their line."""
    centred = years - np.average(years, weights=weights)
    contrast = weights * centred / (weights @ centred**2)
    return Slope(float(contrast @ means), float(np.sqrt(contrast @ covariance @ contrast)), len(years) - 2)


def joint_slope(means: np.ndarray, covariance: np.ndarray, years: list[np.ndarray]) -> Slope:
    """Fit a line to each series at once, by generalised least squares, and return the slope of the first."""
    X = _design(years)
    weighted = np.linalg.solve(covariance + np.diag(scatter(means, covariance, years)), X)
    inverse = np.linalg.inv(X.T @ weighted)
    return Slope(float((inverse @ weighted.T @ means)[1]), float(np.sqrt(inverse[1, 1])), len(years[0]) - 2)


def _design(years: list[np.ndarray]) -> np.ndarray:
    """Return the design matrix with an intercept and a slope for each series."""
    blocks = [np.column_stack([np.ones(len(series)), series - series.mean()]) for series in years]
    return scipy.linalg.block_diag(*blocks)
