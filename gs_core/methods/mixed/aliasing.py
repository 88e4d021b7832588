"""Fixed effects that repeat what others already say."""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

TOLERANCE = 1e-9


def independent_columns(factor: sparse.csr_array, others: sparse.csr_array) -> np.ndarray:
    """Those of `others` that add to the indicator columns `factor` and to the columns before them."""
    products = (others.T @ others).toarray()
    lengths = products.diagonal().copy()
    crossed = factor.T @ others
    products -= (crossed.T @ (crossed / factor.sum(axis=0)[:, None])).toarray()
    kept: list[int] = []
    root = np.zeros_like(products)
    for column, length in enumerate(lengths):
        n = len(kept)
        row = solve_triangular(root[:n, :n], products[kept, column], lower=True, check_finite=False)
        rest = products[column, column] - row @ row
        if rest > TOLERANCE * length:
            root[n, :n], root[n, n] = row, np.sqrt(rest)
            kept.append(column)
    return np.array(kept, int)
