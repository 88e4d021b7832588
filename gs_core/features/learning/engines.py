"""The product's solvers, as the lessons call them."""

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes
from gs_core.methods.mixed.kernel import KernelFit, Ratio
from gs_core.methods.mixed.threads import threads_for


def blups(means: np.ndarray, plots: np.ndarray, error_over_genetic: float) -> np.ndarray:
    """Of unrelated entries, as deviations. Means alone cannot tell a plot's error variance, so it is given."""
    n, ratio = len(means), Ratio(error_over_genetic, 1.0)
    with threads_for(n):
        return KernelFit(np.eye(n), means, plots.astype(float), np.ones((n, 1)), ratio).coefficients


def gebvs(genotypes: Genotypes, records: pd.Series) -> pd.Series:
    """Of every line, by GBLUP on one record each of some. No call is missing, and the kernel's scale is immaterial."""
    Z, n = genotypes.dosages - genotypes.dosages.mean(axis=0), len(records)
    tested = Z[genotypes.line_index.get_indexer(records.index)]
    with threads_for(n):
        fit = KernelFit(tested @ tested.T, records.to_numpy(), np.ones(n), np.ones((n, 1)))
        return pd.Series(Z @ (tested.T @ fit.coefficients), genotypes.line_index)


def correlation(first: pd.Series, second: pd.Series) -> float:
    """Values that do not differ rank no better than chance."""
    return float(first.corr(second)) if min(first.std(), second.std()) > 1e-9 else 0.0
