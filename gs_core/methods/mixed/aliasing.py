"""Aliased fixed effects: columns of a design that are linear combinations of other columns."""

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

TOLERANCE = 1e-9


def independent_columns(factor: sparse.csr_array, others: sparse.csr_array) -> np.ndarray:
    """Return the indexes of the columns of `others` that are not aliased with `factor` or with earlier columns.

    `factor` holds one factor's indicator columns, records × levels. It is absorbed first. A Cholesky factor is then
    built column by column, skipping each column whose residual sum of squares is negligible.
    """
    products = (others.T @ others).toarray()
    sums_of_squares = products.diagonal().copy()
    crossed = factor.T @ others
    products -= (crossed.T @ (crossed / factor.sum(axis=0)[:, None])).toarray()
    kept: list[int] = []
    lower = np.zeros_like(products)
    for column, sum_of_squares in enumerate(sums_of_squares):
        n = len(kept)
        row = solve_triangular(lower[:n, :n], products[kept, column], lower=True, check_finite=False)
        unexplained = products[column, column] - row @ row
        if unexplained > TOLERANCE * sum_of_squares:
            lower[n, :n] = row
            lower[n, n] = np.sqrt(unexplained)
            kept.append(column)
    return np.array(kept, int)
