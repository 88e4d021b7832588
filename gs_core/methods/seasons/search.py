"""REML by average information (Gilmour, Thompson and Cullis 1995), with damped steps that respect bounds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import LinAlgError, cholesky, solve_triangular
from scipy.optimize import lsq_linear

from gs_core.methods.seasons.likelihood import Covariance, Likelihood
from gs_core.methods.seasons.means import Means
from gs_core.methods.seasons.year_share import Penalty

# A variance of zero, for standardised means. It is small enough to change nothing, and keeps the blocks invertible.
FLOOR = 1e-6
MOST_STEPS = 200
# The search ends when a step lowers the deviance by less than this. The deviance grows with the number of cells, so
# beyond TOLERANCE_CELLS the tolerance grows in proportion.
TOLERANCE = 1e-4
TOLERANCE_CELLS = 200
# Damping adds this share to the diagonal of the information (Marquardt 1963).
FIRST_DAMPING = 1e-2
LEAST_DAMPING = 1e-6
MOST_DAMPING = 1e6


class Parameters(Protocol):
    """How a vector of parameters describes the covariance of some `means`. None may be below its bound in `lower`."""

    means: Means
    lower: np.ndarray

    def covariance(self, values: np.ndarray) -> Covariance:
        """Give the covariance at these parameters."""

    def gradient(self, values: np.ndarray, at: Likelihood) -> np.ndarray:
        """Give the deviance's derivative in each parameter."""

    def penalty(self, values: np.ndarray) -> Penalty:
        """Give what a prior on these parameters adds to the deviance."""

    def variates(self, at: Likelihood) -> np.ndarray:
        """Give the working variates, cells × parameters: the derivative of V in each parameter, times Py."""


@dataclass(frozen=True, eq=False)
class Optimum:
    """The estimates, with the likelihood at them, the deviance with its penalty, and their average information."""

    values: np.ndarray
    at: Likelihood
    deviance: float
    information: np.ndarray
    converged: bool


def minimise(parameters: Parameters, start: np.ndarray, on_step: Callable[[], None]) -> Optimum:
    """Find the parameters with the least penalised deviance. `on_step` is called before each step."""
    means = parameters.means
    tolerance = TOLERANCE * max(1, len(means) / TOLERANCE_CELLS)
    values = np.maximum(start, parameters.lower)
    at = Likelihood(means, parameters.covariance(values))
    deviance = at.deviance + parameters.penalty(values).value
    damping = FIRST_DAMPING
    for _ in range(MOST_STEPS):
        on_step()
        penalty = parameters.penalty(values)
        gradient = parameters.gradient(values, at) + penalty.gradient
        information = at.products(parameters.variates(at)) + penalty.curvature
        while True:
            step = _bounded_step(gradient, information, damping, parameters.lower - values)
            predicted_fall = -(gradient @ step + step @ information @ step / 2)
            if predicted_fall < tolerance or damping > MOST_DAMPING:
                return Optimum(values, at, deviance, information, converged=damping <= MOST_DAMPING)
            tried_values = np.maximum(values + step, parameters.lower)
            tried = _likelihood_at(parameters, tried_values)
            tried_deviance = np.inf if tried is None else tried.deviance + parameters.penalty(tried_values).value
            if tried is not None and tried_deviance < deviance:
                break
            damping = max(10 * damping, FIRST_DAMPING)
        was_well_predicted = deviance - tried_deviance > predicted_fall / 2
        damping = max(damping / 5, LEAST_DAMPING) if was_well_predicted else 2 * damping
        values = tried_values
        at = tried
        deviance = tried_deviance
    return Optimum(values, at, deviance, information, converged=False)


def _likelihood_at(parameters: Parameters, values: np.ndarray) -> Likelihood | None:
    """Give the likelihood at these parameters, or None if rounding has made their equations singular."""
    try:
        return Likelihood(parameters.means, parameters.covariance(values))
    except LinAlgError:
        return None


def _bounded_step(gradient: np.ndarray, information: np.ndarray, damping: float, least: np.ndarray) -> np.ndarray:
    """Give the step that minimises the damped quadratic model of the deviance, with no element below `least`."""
    scales = np.sqrt(np.maximum(information.diagonal(), 0) + 1e-3)
    root = cholesky(information / np.outer(scales, scales) + damping * np.eye(len(scales)))
    target = -solve_triangular(root, gradient / scales, trans="T")
    return lsq_linear(root, target, bounds=(least * scales, np.inf), method="bvls").x / scales
