"""The compiled loops. Dosages are bytes, stored by marker and centred on the fly, and residuals are float32.

A marker's effect is a mixture of normals, whose variances are the `multiples` of its own variance. `weighted` holds
each line's residual times its weight.
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def _dot(calls: np.ndarray, centre: np.float32, weighted: np.ndarray) -> float:
    total = np.float32(0)
    for line in range(len(calls)):
        total += (np.float32(calls[line]) - centre) * weighted[line]
    return float(total)


@njit(cache=True, nogil=True, fastmath=True)
def _move(calls: np.ndarray, centre: np.float32, change: np.float32, weights: np.ndarray, weighted: np.ndarray) -> None:
    for line in range(len(calls)):
        weighted[line] -= change * weights[line] * (np.float32(calls[line]) - centre)


@njit(cache=True, nogil=True)
def _posterior(
    score: float, precision: float, variance: float, multiples: np.ndarray, shares: np.ndarray, odds: np.ndarray
) -> None:
    """Fills `odds` with each component's probability. `score` is x'Wr / residual, and `precision` x'Wx / residual."""
    highest = 0.5 * score * score / (precision + 1 / (variance * multiples[-1]))
    total = 0.0
    for part in range(len(multiples)):
        prior = variance * multiples[part]
        widening = 1 + prior * precision
        odds[part] = shares[part] * np.exp(0.5 * score * score * prior / widening - highest) / np.sqrt(widening)
        total += odds[part]
    for part in range(len(multiples)):
        odds[part] /= total


@njit(cache=True, nogil=True)
def draw_effects(
    calls: np.ndarray,
    centres: np.ndarray,
    squares: np.ndarray,
    weights: np.ndarray,
    weighted: np.ndarray,
    effects: np.ndarray,
    parts: np.ndarray,
    variances: np.ndarray,
    multiples: np.ndarray,
    shares: np.ndarray,
    residual: float,
    uniforms: np.ndarray,
    normals: np.ndarray,
) -> None:
    """One Gibbs pass. Each marker's component is drawn with its effect integrated out, and then the effect."""
    odds = np.ones(len(multiples))
    for marker in range(len(effects)):
        precision = squares[marker] / residual
        score = _dot(calls[marker], centres[marker], weighted) / residual + precision * effects[marker]
        part = 0
        if len(multiples) > 1:
            _posterior(score, precision, variances[marker], multiples, shares, odds)
            left = uniforms[marker] - odds[0]
            while left > 0 and part < len(multiples) - 1:
                part += 1
                left -= odds[part]
        prior = variances[marker] * multiples[part]
        spread = prior / (1 + prior * precision)
        new = spread * score + np.sqrt(spread) * normals[marker]
        if new != effects[marker]:
            _move(calls[marker], centres[marker], np.float32(new - effects[marker]), weights, weighted)
        effects[marker], parts[marker] = new, part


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
    """One pass of mean-field updates: each effect becomes its posterior mean, given the means of the others."""
    odds = np.ones(len(multiples))
    for marker in order:
        precision = squares[marker] / residual
        score = _dot(calls[marker], centres[marker], weighted) / residual + precision * effects[marker]
        if len(multiples) > 1:
            _posterior(score, precision, variances[marker], multiples, shares, odds)
        new = 0.0
        for part in range(len(multiples)):
            prior = variances[marker] * multiples[part]
            new += odds[part] * score * prior / (1 + prior * precision)
        _move(calls[marker], centres[marker], np.float32(new - effects[marker]), weights, weighted)
        effects[marker] = new
