"""Estimates how the variance of a QTL that is not a marker divides among the kernels.

With one record a line, a line's independent genetic effect cannot be separated from error. But an unobserved QTL
behaves like a marker that was left out of the panel. So some markers are left out and treated as traits without error
(`genes`), and the kernels of the remaining markers are fitted to them. The resulting split is assumed to hold for QTL.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.combined.kinship import ADDITIVE, BANDWIDTH, GAUSSIAN, LINE_EFFECT

MOST_LINES = 800
MOST_LEFT_OUT = 200
# One marker in this many is left out.
ONE_IN = 10
# The Gaussian kernel's shares of the two kernels' variance that are tried.
GAUSSIAN_SHARES = (0.0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9)
# Bounds on the variance of the independent line effect, relative to that of the kernels.
LEAST_LINE_VARIANCE = 1e-4
MOST_LINE_VARIANCE = 100.0
# If the independent line effect takes more than this share, the markers are too weakly linked to say anything of QTL.
UNLINKED = 0.7


def variances_of_a_gene(tested: MarkerRows) -> dict[str, float] | None:
    """Split an unmarked gene's variance among the additive kernel, the Gaussian and independent line effects.

    The variances are in proportion only. The result is None if the markers cannot tell.
    """
    if min(len(tested), tested.n_markers) < 2 * ONE_IN:
        return None
    lines = tested.matrix.select(tested.lines[spread_over(len(tested), MOST_LINES)])
    n_left_out = min(lines.n_markers // ONE_IN, MOST_LEFT_OUT)
    left_out = np.sort(np.random.default_rng(0).permutation(lines.n_markers)[:n_left_out])
    genes = lines.centred(left_out, np.float64)
    additive, gaussian = _kernels_without(lines, left_out, genes)
    genes -= genes.mean(axis=0)
    sizes = additive.diagonal().mean(), gaussian.diagonal().mean()
    if not genes.any() or min(sizes) < 1e-9:
        return None

    least_deviance = np.inf
    best_share = 0.0
    best_line_variance = 0.0
    for share in GAUSSIAN_SHARES:
        deviance, line_variance = _fit_line_effect(
            (1 - share) * additive / sizes[0] + share * gaussian / sizes[1], genes
        )
        if deviance > least_deviance:
            break
        least_deviance = deviance
        best_share = share
        best_line_variance = line_variance
    if best_line_variance / (1 + best_line_variance) > UNLINKED:
        return None
    return {ADDITIVE: (1 - best_share) / sizes[0], GAUSSIAN: best_share / sizes[1], LINE_EFFECT: best_line_variance}


def _kernels_without(lines: MarkerRows, left_out: np.ndarray, genes: np.ndarray) -> list[np.ndarray]:
    """The additive and the Gaussian kernel of the other markers, centred on these lines."""
    panel = lines.matrix.panel
    kept_share = 1 - panel.variances[left_out].sum() / panel.variances.sum()
    products = (lines.products(lines) - genes @ genes.T) / kept_share
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    kernels = products / lines.matrix.scale, np.exp(-BANDWIDTH * distances / panel.mean_squared_distance)
    return [K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean() for K in kernels]


def _fit_line_effect(K: np.ndarray, genes: np.ndarray) -> tuple[float, float]:
    """Fit the covariance K + vI to the `genes`, lines × left-out markers. Return the least deviance and its v."""
    sizes, eigenvectors = np.linalg.eigh(K + 1)
    # Adding 1 makes the constant vector an eigenvector. Dropping that one removes the mean, as REML does.
    is_contrast = np.abs(eigenvectors.sum(axis=0)) < np.sqrt(len(K)) / 2
    sizes = sizes[is_contrast].clip(0)
    squares = ((eigenvectors.T @ genes) ** 2).sum(axis=1)[is_contrast]

    def deviance(log_variance: float) -> float:
        variances = sizes + np.exp(log_variance)
        return float(np.log(variances).sum() + len(sizes) * np.log(squares @ (1 / variances)))

    optimum = minimize_scalar(deviance, bounds=np.log([LEAST_LINE_VARIANCE, MOST_LINE_VARIANCE]))
    return float(optimum.fun), float(np.exp(optimum.x))
