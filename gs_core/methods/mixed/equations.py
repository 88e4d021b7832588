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
from gs_core.domain.messages import Message

MAX_DENSE_EQUATIONS = 12_000
# Roughly how many dense operations take the time of one sparse one.
SPARSE_COST = 150


def _dense(matrix: np.ndarray | sparse.sparray) -> np.ndarray:
    """Return a sparse or dense matrix as a dense array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class Layout:
    """The split of M'WM (`products`) into absorbed equations (`inner`) and those solved densely (`outer`).

    `terms` gives each term's columns. Taken from the largest down, a term is absorbed if that lowers the estimated
    work. `batches` holds the blocks of A, `B` is inner × outer, and `R` is outer × outer. None depends on the
    variances.
    """

    def __init__(self, products: sparse.csr_array, terms: Sequence[slice]) -> None:
        absorbed = np.zeros(products.shape[0], bool)
        cost = float(len(absorbed)) ** 3
        for term in sorted(terms, key=lambda term: term.start - term.stop):
            tried = absorbed.copy()
            tried[term] = True
            if tried.all():
                continue
            tried_cost = _cost(products, tried)
            if tried_cost < cost:
                absorbed = tried
                cost = tried_cost
        self.inner = np.flatnonzero(absorbed)
        self.outer = np.flatnonzero(~absorbed)
        if len(self.outer) > MAX_DENSE_EQUATIONS:
            raise InputError(Message("equations.too_many_effects", n_effects=len(self.outer), most=MAX_DENSE_EQUATIONS))
        rows = products[self.inner]
        inner = rows[:, self.inner]
        self.B = rows[:, self.outer]
        if self.B.nnz > 0.08 * np.prod(self.B.shape):
            self.B = self.B.toarray()
        self.R = products[self.outer][:, self.outer].toarray()
        self.batches = _batches(inner)


def _cost(products: sparse.csr_array, absorbed: np.ndarray) -> float:
    """Estimate the work of factoring the equations if those marked `absorbed` are absorbed, in dense operations."""
    rows = products[np.flatnonzero(absorbed)]
    _, labels = connected_components(rows[:, np.flatnonzero(absorbed)], directed=False)
    sizes = np.bincount(labels).astype(float)
    membership = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    # For each block of A, the number of outer equations that it is connected to.
    neighbours = np.diff((membership @ abs(rows[:, np.flatnonzero(~absorbed)])).indptr).astype(float)
    n_outer = float((~absorbed).sum())
    # The cost of forming B'A^-1 B, by sparse or dense products, whichever is less.
    crossing = min(SPARSE_COST * sizes @ neighbours**2, 4 * len(labels) * n_outer**2)
    return n_outer**3 + crossing + SPARSE_COST * sizes**2 @ (neighbours + 5) + 3 * np.sum(sizes**3)


def _batches(inner: sparse.csr_array) -> list[tuple[np.ndarray, np.ndarray]]:
    """Group the independent blocks of the absorbed part by size.

    For each size, returns the blocks' members (blocks × size) and their values (blocks × size × size).
    """
    if not inner.shape[0]:
        return []
    _, labels = connected_components(inner, directed=False)
    order = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    batches = []
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        rows, columns = _pairs(members)
        batches.append((members, inner[rows, columns].reshape(-1, size, size)))
    return batches


def _pairs(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and column index of every element of the blocks with these `members`, blocks × size."""
    size = members.shape[1]
    return np.repeat(members, size, axis=1).ravel(), np.tile(members, size).ravel()


class Equations:
    """The coefficient matrix C, factored for one set of penalties.

    An equation's penalty is 0 for a fixed effect, and residual / term variance for a random one. `inner_inverse` is
    A^-1, `G` is A^-1 B, and `factor` is the lower Cholesky factor of S.
    """

    def __init__(self, layout: Layout, penalties: np.ndarray) -> None:
        self.layout = layout
        self.log_determinant = 0.0
        values = [np.empty(0)]
        rows = [np.empty(0, int)]
        columns = [np.empty(0, int)]
        for members, stack in layout.batches:
            penalised = stack + penalties[layout.inner[members]][:, :, None] * np.eye(members.shape[1])
            self.log_determinant += np.linalg.slogdet(penalised)[1].sum()
            block_rows, block_columns = _pairs(members)
            values.append(np.linalg.inv(penalised).ravel())
            rows.append(block_rows)
            columns.append(block_columns)
        places = np.concatenate(rows), np.concatenate(columns)
        n_inner = len(layout.inner)
        self.inner_inverse = sparse.csr_array((np.concatenate(values), places), shape=(n_inner, n_inner))
        self.G = self.inner_inverse @ layout.B
        schur = layout.R - _dense(layout.B.T @ self.G)
        schur[np.diag_indices(len(schur))] += penalties[layout.outer]
        self.factor = cholesky(schur.T, lower=True, overwrite_a=True, check_finite=False)
        self.log_determinant += 2 * np.log(self.factor.diagonal()).sum()

    def solve(self, right: np.ndarray) -> np.ndarray:
        """Return C^-1 @ right, for a vector or a matrix with a row for each equation."""
        inner = self.layout.inner
        outer = self.layout.outer
        solution = np.empty_like(right)
        solution[outer] = cho_solve((self.factor, True), right[outer] - self.G.T @ right[inner], check_finite=False)
        solution[inner] = self.inner_inverse @ right[inner] - self.G @ solution[outer]
        return solution

    @cached_property
    def _outer_inverse(self) -> np.ndarray:
        """S^-1, which is the block of C^-1 for the equations that are not absorbed."""
        lower = lapack.dpotri(self.factor, lower=True)[0]
        return np.ascontiguousarray(lower + np.tril(lower, -1).T)

    def _place(self, term: slice) -> tuple[bool, slice]:
        """Return whether a term is absorbed, and its slice of the inner or outer equations."""
        absorbed = term.start not in self.layout.outer
        start = int(np.searchsorted(self.layout.inner if absorbed else self.layout.outer, term.start))
        return absorbed, slice(start, start + term.stop - term.start)

    def inverse_trace(self, term: slice) -> float:
        """Return the trace of a term's diagonal block of C^-1."""
        absorbed, place = self._place(term)
        if not absorbed:
            return float(self._outer_inverse.diagonal()[place].sum())
        crossed = self.G[place].T @ self.G[place]
        return float(self.inner_inverse.diagonal()[place].sum() + (crossed * self._outer_inverse).sum())

    def quadratic_forms(self, rows: sparse.csr_array) -> np.ndarray:
        """Return m'C^-1 m for each row m of `rows`."""
        inner = rows[:, self.layout.inner]
        outer = rows[:, self.layout.outer]
        forms = (inner * (inner @ self.inner_inverse)).sum(axis=1)
        for part in blocks(outer.shape[0], outer.shape[1]):
            rest = outer[part].toarray() - _dense(inner[part] @ self.G)
            forms[part] += (rest * (rest @ self._outer_inverse)).sum(axis=1)
        return forms

    def inverse_diagonal(self, term: slice) -> np.ndarray:
        """Return the diagonal of C^-1 at a term's equations."""
        absorbed, place = self._place(term)
        if not absorbed:
            return self._outer_inverse.diagonal()[place]
        G = self.G[place]
        parts = [(G[part] * (G[part] @ self._outer_inverse)).sum(axis=1) for part in blocks(G.shape[0], G.shape[1])]
        return self.inner_inverse.diagonal()[place] + np.concatenate(parts)
