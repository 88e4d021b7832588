"""The compiled mean-field pass over the markers. Dosages are bytes, centred on the fly, and residuals are float32.

A marker's effect is a mixture of normals, whose variances are the `multiples` of that marker's variance. `weighted`
holds each line's residual times its weight. `Design` describes the other arrays. In the docstrings, x is a marker's
centred dosages, W the diagonal matrix of weights, and r the residuals.
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _dot(calls: np.ndarray, centre: np.float32, weighted: np.ndarray) -> float:
    """Return x'Wr for one marker."""
    total = np.float32(0)
    for line in range(len(calls)):
        total += (np.float32(calls[line]) - centre) * weighted[line]
    return float(total)


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _update_residuals(
    calls: np.ndarray, centre: np.float32, change: np.float32, weights: np.ndarray, weighted: np.ndarray
) -> None:
    """Update the weighted residuals in place, after one marker's effect has moved by `change`."""
    for line in range(len(calls)):
        weighted[line] -= change * weights[line] * (np.float32(calls[line]) - centre)


@njit(cache=True, nogil=True)
def _component_probabilities(
    score: float,
    precision: float,
    variance: float,
    multiples: np.ndarray,
    shares: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Fill `probabilities` with the posterior probability of each mixture component.

    `score` is x'Wr / residual, with the marker's effect left in r, and `precision` is x'Wx / residual.
    """
    # The largest exponent, which is subtracted so that none overflows.
    highest = 0.5 * score * score / (precision + 1 / (variance * multiples[-1]))
    total = 0.0
    for component in range(len(multiples)):
        prior = variance * multiples[component]
        widening = 1 + prior * precision
        probabilities[component] = (
            shares[component] * np.exp(0.5 * score * score * prior / widening - highest) / np.sqrt(widening)
        )
        total += probabilities[component]
    for component in range(len(multiples)):
        probabilities[component] /= total


@njit(cache=True, nogil=True)
def average_effects(
    calls: np.ndarray,
    centres: np.ndarray,
    squares: np.ndarray,
    weights: np.ndarray,
    weighted: np.ndarray,
    effects: np.ndarray,
    variances: np.ndarray,
    multiples: np.ndarray,
    shares: np.ndarray,
    residual: float,
    order: np.ndarray,
) -> None:
    """Make one mean-field pass: each effect becomes its posterior mean, given the means of the others."""
    probabilities = np.ones(len(multiples))
    for marker in order:
        precision = squares[marker] / residual
        score = _dot(calls[marker], centres[marker], weighted) / residual + precision * effects[marker]
        if len(multiples) > 1:
            _component_probabilities(score, precision, variances[marker], multiples, shares, probabilities)
        new = 0.0
        for component in range(len(multiples)):
            prior = variances[marker] * multiples[component]
            new += probabilities[component] * score * prior / (1 + prior * precision)
        _update_residuals(calls[marker], centres[marker], np.float32(new - effects[marker]), weights, weighted)
        effects[marker] = new
