"""Henderson's equations C = M'WM + diag(penalties), for a sparse design M whose columns fall into terms.

Terms that nest in each other, such as family, family × site and plot, make a part A of C that splits into many
small blocks. A is absorbed, and only the Schur complement S = R − B'A^-1 B of the rest is handled densely.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.sparse.csgraph import connected_components

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import blocks

MAX_DENSE_EQUATIONS = 12_000
# Roughly how many dense operations take the time of one sparse one.
SPARSE_COST = 150


def _dense(matrix: np.ndarray | sparse.sparray) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class Layout:
    """Which equations are absorbed, and in which blocks. It does not change with the variances."""

    def __init__(self, products: sparse.csr_array, terms: Sequence[slice]) -> None:
        absorbed = np.zeros(products.shape[0], bool)
        cost = float(len(absorbed)) ** 3
        for term in sorted(terms, key=lambda term: term.start - term.stop):
            tried = absorbed.copy()
            tried[term] = True
            if not tried.all() and (tried_cost := _cost(products, tried)) < cost:
                absorbed, cost = tried, tried_cost
        self.inner, self.outer = np.flatnonzero(absorbed), np.flatnonzero(~absorbed)
        if len(self.outer) > MAX_DENSE_EQUATIONS:
            raise InputError(
                f"The model leaves {len(self.outer):,} crossed effects to solve together, and the limit is "
                f"{MAX_DENSE_EQUATIONS:,}. Leave out a term with many levels, or fit fewer trials at once."
            )
        rows = products[self.inner]
        inner, self.B = rows[:, self.inner], rows[:, self.outer]
        if self.B.nnz > 0.08 * np.prod(self.B.shape):
            self.B = self.B.toarray()
        self.R = products[self.outer][:, self.outer].toarray()
        self.batches = _batches(inner)


def _cost(products: sparse.csr_array, absorbed: np.ndarray) -> float:
    rows = products[np.flatnonzero(absorbed)]
    _, labels = connected_components(rows[:, np.flatnonzero(absorbed)], directed=False)
    sizes = np.bincount(labels).astype(float)
    membership = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    neighbours = np.diff((membership @ abs(rows[:, np.flatnonzero(~absorbed)])).indptr).astype(float)
    n_outer = float((~absorbed).sum())
    crossing = min(SPARSE_COST * sizes @ neighbours**2, 4 * len(labels) * n_outer**2)
    return n_outer**3 + crossing + SPARSE_COST * sizes**2 @ (neighbours + 5) + 3 * np.sum(sizes**3)


def _batches(inner: sparse.csr_array) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each size of block: the members of those blocks, and the blocks themselves, stacked."""
    if not inner.shape[0]:
        return []
    _, labels = connected_components(inner, directed=False)
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    starts, batches = np.cumsum(sizes) - sizes, []
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        rows, columns = _pairs(members)
        batches.append((members, inner[rows, columns].reshape(-1, size, size)))
    return batches


def _pairs(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = members.shape[1]
    return np.repeat(members, size, axis=1).ravel(), np.tile(members, size).ravel()


class Equations:
    """C, factored for one set of penalties."""

    def __init__(self, layout: Layout, penalties: np.ndarray) -> None:
        self.layout, self.log_determinant = layout, 0.0
        values, rows, columns = [np.empty(0)], [np.empty(0, int)], [np.empty(0, int)]
        for members, stack in layout.batches:
            penalised = stack + penalties[layout.inner[members]][:, :, None] * np.eye(members.shape[1])
            self.log_determinant += np.linalg.slogdet(penalised)[1].sum()
            for found, part in zip((values, rows, columns), (np.linalg.inv(penalised), *_pairs(members)), strict=True):
                found.append(part.ravel())
        places = np.concatenate(rows), np.concatenate(columns)
        self.inner_inverse = sparse.csr_array((np.concatenate(values), places), shape=(len(layout.inner),) * 2)
        self.G = self.inner_inverse @ layout.B
        schur = layout.R - _dense(layout.B.T @ self.G)
        schur[np.diag_indices(len(schur))] += penalties[layout.outer]
        self.factor = cholesky(schur.T, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant += 2 * np.log(self.factor.diagonal()).sum()

    def solve(self, right: np.ndarray) -> np.ndarray:
        inner, outer = self.layout.inner, self.layout.outer
        solution = np.empty_like(right)
        solution[outer] = cho_solve((self.factor, True), right[outer] - self.G.T @ right[inner], check_finite=False)
        solution[inner] = self.inner_inverse @ right[inner] - self.G @ solution[outer]
        return solution

    @cached_property
    def _outer_inverse(self) -> np.ndarray:
        lower = lapack.dpotri(self.factor, lower=True)[0]
        return np.ascontiguousarray(lower + np.tril(lower, -1).T)

    def _place(self, term: slice) -> tuple[bool, slice]:
        """Whether a term is absorbed, and where it lies in its part."""
        absorbed = term.start not in self.layout.outer
        start = int(np.searchsorted(self.layout.inner if absorbed else self.layout.outer, term.start))
        return absorbed, slice(start, start + term.stop - term.start)

    def inverse_trace(self, term: slice) -> float:
        absorbed, place = self._place(term)
        if not absorbed:
            return float(self._outer_inverse.diagonal()[place].sum())
        crossed = self.G[place].T @ self.G[place]
        return float(self.inner_inverse.diagonal()[place].sum() + (crossed * self._outer_inverse).sum())

    def quadratic_forms(self, rows: sparse.csr_array) -> np.ndarray:
        """m'C^-1 m for each row m."""
        inner, outer = rows[:, self.layout.inner], rows[:, self.layout.outer]
        forms = (inner * (inner @ self.inner_inverse)).sum(axis=1)
        for part in blocks(*outer.shape):
            rest = outer[part].toarray() - _dense(inner[part] @ self.G)
            forms[part] += (rest * (rest @ self._outer_inverse)).sum(axis=1)
        return forms

    def inverse_diagonal(self, term: slice) -> np.ndarray:
        absorbed, place = self._place(term)
        if not absorbed:
            return self._outer_inverse.diagonal()[place]
        G = self.G[place]
        parts = [(G[part] * (G[part] @ self._outer_inverse)).sum(axis=1) for part in blocks(*G.shape)]
        return self.inner_inverse.diagonal()[place] + np.concatenate(parts)
