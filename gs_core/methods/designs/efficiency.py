"""The A-efficiency of a design: the harmonic mean of its canonical efficiency factors."""

import numpy as np
import pandas as pd
import scipy
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gs_core.methods.devices.threads import threads_for

# A canonical efficiency factor, or a squared length, below this is zero but for rounding.
ZERO = 1e-9


def indicators(*factors: np.ndarray) -> sparse.csr_array:
    """The plots × levels matrix of zeros and ones, with the levels of all the factors side by side.

    Each factor's levels are in sorted order.
    """
    codes = [pd.factorize(np.asarray(labels), sort=True)[0] for labels in factors]
    matrices = [sparse.csr_array((np.ones(len(code)), (np.arange(len(code)), code))) for code in codes]
    return sparse.hstack(matrices, format="csr")


def efficiency(entries: np.ndarray, *blockings: np.ndarray) -> float | None:
    """The A-efficiency E of a design, or None if some entries cannot be compared within its blocks.

    Each argument has a label for every plot. A blocking factor that is nested, such as blocks in replicates, needs
    labels that differ between replicates.

    With X the indicators of the entries, B those of all blocking factors and R = X'X, the canonical factors are the
    non-zero eigenvalues of I − R^-½ X'B (B'B)⁻ B'X R^-½. Those below 1 are also the factors of the dual design, in
    which entries and blocks change places, so they are computed on whichever side is smaller.
    """
    X = indicators(entries)
    n_entries = X.shape[1]
    if not blockings or n_entries < 2:
        return 1.0
    B = indicators(*blockings)
    with threads_for(B.shape[1]):
        overlap = sparse.diags_array(X.sum(axis=0) ** -0.5) @ (X.T @ B) @ _orthonormalising(B, len(blockings))
        smaller = overlap.T @ overlap if overlap.shape[1] < n_entries else overlap @ overlap.T
        # The least eigenvalue is the zero that belongs to the mean.
        factors = np.sort(1 - scipy.linalg.eigvalsh(sparse.csr_array(smaller).toarray()))[1:]
    if (factors < ZERO).any():
        return None
    n_unaffected = n_entries - 1 - len(factors)
    return min(float((n_entries - 1) / (n_unaffected + (1 / factors).sum())), 1.0)


def _orthonormalising(B: sparse.csr_array, n_factors: int) -> sparse.dia_array | np.ndarray:
    """A matrix T for which the columns of BT are an orthonormal basis of those of B."""
    if n_factors == 1:
        return sparse.diags_array(B.sum(axis=0) ** -0.5)
    lengths, directions = np.linalg.eigh((B.T @ B).toarray())
    independent = lengths > ZERO * lengths[-1]
    return directions[:, independent] / np.sqrt(lengths[independent])


def resolvable_bound(v: int, r: int, s: float) -> float:
    """An upper bound on E for `v` entries in `r` replicates of `s` blocks each. A square lattice reaches it."""
    if s == 1:
        return 1.0
    return (v - 1) * (r - 1) / ((v - 1) * (r - 1) + r * (s - 1))


def n_independent(first: np.ndarray, second: np.ndarray) -> int:
    """The number of independent effects of two factors together: their levels, less one for each linked set of them."""
    B = indicators(first, second)
    return B.shape[1] - int(connected_components(B.T @ B, directed=False)[0])
