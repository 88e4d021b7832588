"""The genetic variance that markers miss, where no repeated record can measure it.

With one record of each line, a line's own effect and its error look alike. But a gene that is off the panel is, to the
panel, like any marker that was left out of it. So some markers are left out and treated as traits without error. What
the kernels of the other markers leave of them is what they would leave of such genes.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from gs_core.genetics.matrix import MarkerRows
from gs_core.models.combined.kinship import ADDITIVE, BANDWIDTH, GAUSSIAN, Weights

MOST_LINES, MOST_LEFT_OUT, ONE_IN = 800, 200, 10
LEAST_RATIO, MOST_RATIO = 1e-4, 100.0


def missed_share(tested: MarkerRows) -> float:
    """The share of a gene's variance that the additive kernel would miss, were the gene between the markers."""
    missed = unmarked_variance(tested, {ADDITIVE: 1.0})
    return float(missed / (missed + tested.matrix.panel.variances.sum() / tested.matrix.scale))


def unmarked_variance(tested: MarkerRows, genetic: Weights) -> float:
    """Of the lines' own effects, beside the variances of the marker kernels in `genetic`."""
    if min(len(tested), tested.n_markers) < 2 * ONE_IN:
        return 0.0
    generator, panel = np.random.default_rng(0), tested.matrix.panel
    lines = tested.matrix.select(tested.lines[np.sort(generator.permutation(len(tested))[:MOST_LINES])])
    left_out = np.sort(generator.permutation(lines.n_markers)[: min(lines.n_markers // ONE_IN, MOST_LEFT_OUT)])
    genes = lines.centred(left_out, np.float64)
    kept_share = 1 - panel.variances[left_out].sum() / panel.variances.sum()
    products = (lines.products(lines) - genes @ genes.T) / kept_share
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    K = genetic.get(ADDITIVE, 0) * products / lines.matrix.scale
    K += genetic.get(GAUSSIAN, 0) * np.exp(-BANDWIDTH * distances / panel.mean_squared_distance)

    K = K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()
    sizes, axes = np.linalg.eigh(K)
    squares = ((axes.T @ (genes - genes.mean(axis=0))) ** 2).sum(axis=1)
    if not squares.any():
        return 0.0

    def deviance(log_variance: float) -> float:
        variances = sizes.clip(0) + np.exp(log_variance)
        return float(np.log(variances).sum() + len(sizes) * np.log(squares @ (1 / variances)))

    bounds = np.log(sizes.mean() * np.array([LEAST_RATIO, MOST_RATIO]))
    return float(np.exp(minimize_scalar(deviance, bounds=bounds).x))
