"""Imputed, centred dosages and their products between lines, made a block at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import get_blas_funcs

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import MISSING, Genotypes, blocks
from gs_core.domain.messages import Message
from gs_core.methods.genetics.panel import MarkerPanel

# Single precision halves time and memory, which matters only above this many lines.
DOUBLE_PRECISION_LINES = 2000
# Among more lines than this, no model relates all pairs.
MOST_KEPT_LINES = 30_000


class MarkerMatrix:
    """Genotypes at a panel's markers, imputed and centred as the panel prescribes.

    The cross-products among `frequent_lines` are computed once, on first use, and cached.
    """

    def __init__(self, genotypes: Genotypes, panel: MarkerPanel, frequent_lines: Iterable[str] = ()) -> None:
        self.genotypes = genotypes
        self.panel = panel
        self.columns = pd.Index(genotypes.markers).get_indexer(pd.Index(panel.markers))
        if (self.columns < 0).any():
            absent = [marker for marker, at in zip(panel.markers, self.columns, strict=True) if at < 0]
            raise InputError(Message("panel.markers_lacking", markers=absent))
        if genotypes.ploidy != panel.ploidy:
            raise InputError(Message("panel.other_ploidy", ploidy=genotypes.ploidy, model_ploidy=panel.ploidy))
        self.line_index = genotypes.line_index
        self.scale = panel.vanraden_scale
        self.frequent = self.select(sorted(frequent_lines))

    def select(self, lines: Iterable[str]) -> "MarkerRows":
        """Return a view of the named lines, in the order given."""
        names = pd.Index(list(lines))
        return MarkerRows(self, names, self.genotypes.rows_of(names))

    @cached_property
    def frequent_products(self) -> np.ndarray:
        """ZZ' among the frequent lines, where Z is their centred dosages."""
        return _gram_matrix(self.frequent)


@dataclass(frozen=True, eq=False)
class MarkerRows:
    """Some lines of a `MarkerMatrix`. Z stands for their centred dosages, lines × markers."""

    matrix: MarkerMatrix
    lines: pd.Index
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "MarkerRows":
        return MarkerRows(self.matrix, self.lines[part], self.rows[part])

    @property
    def n_markers(self) -> int:
        """The number of markers in the panel."""
        return len(self.matrix.columns)

    def dosages(self, markers: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Return the stored dosages, lines × markers, without imputation or centring."""
        columns = self.matrix.columns[markers]
        # Scattered columns are picked first. For close ones, it is cheaper to pick the rows of their span first.
        if columns.max() - columns.min() > 4 * len(columns):
            return np.take(self.matrix.genotypes.dosages, columns, axis=1)[self.rows]
        span = self.matrix.genotypes.dosages[:, columns.min() : columns.max() + 1]
        return np.asarray(span[self.rows]).take(columns - columns.min(), axis=1)

    def centred(self, markers: slice | np.ndarray = slice(None), dtype: type = np.float32) -> np.ndarray:
        """Return these columns of Z: dosages with missing calls imputed, less the panel's means."""
        panel = self.matrix.panel
        stored = self.dosages(markers)
        values: np.ndarray = stored.astype(dtype)
        missing = stored == MISSING if stored.dtype == np.int8 else np.isnan(stored)
        np.copyto(values, panel.fills[markers].astype(dtype), where=missing)
        values -= panel.means[markers].astype(dtype)
        return values

    def centred_blocks(self, dtype: type = np.float64) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield Z in blocks of markers, each with the slice of markers that it holds."""
        for markers in blocks(self.n_markers, len(self)):
            yield markers, self.centred(markers, dtype)

    def times(self, effects: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Return Z @ effects, where `effects` has a row for each marker."""
        return sum(block @ effects[markers] for markers, block in self.centred_blocks(dtype))  # type: ignore[return-value]

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """Return Z' @ values, where `values` has a row for each line."""
        return np.concatenate([block.T @ values for _, block in self.centred_blocks()])

    @cached_property
    def squared_lengths(self) -> np.ndarray:
        """The diagonal of ZZ', taken from the cached cross-products where they cover these lines."""
        at = self._among_frequent()
        if at is not None:
            return self.matrix.frequent_products.diagonal()[at].astype(float)
        return self.summed_squares

    @cached_property
    def summed_squares(self) -> np.ndarray:
        """The diagonal of ZZ', computed from the dosages without forming ZZ'."""
        return np.sum([np.einsum("ij,ij->i", block, block) for _, block in self.centred_blocks()], axis=0)

    def products(self, other: "MarkerRows") -> np.ndarray:
        """Return the cross-products of Z with the Z of `other`, as a new array of these lines × the other's lines."""
        if self.matrix is other.matrix:
            positions = self._among_frequent()
            other_positions = other._among_frequent()
            if positions is not None and other_positions is not None:
                kept = self.matrix.frequent_products
                if np.array_equal(other_positions, np.arange(len(kept))):
                    return kept[positions]
                products = np.empty((len(self), len(other)), kept.dtype)
                for part in blocks(len(self), len(kept)):
                    kept[positions[part]].take(other_positions, axis=1, out=products[part], mode="clip")
                return products
        if self is other:
            return _gram_matrix(self)
        dtype = precision_for(len(other))
        products = np.zeros((len(self), len(other)), dtype)
        for markers in blocks(self.n_markers, max(len(self), len(other))):
            products += self.centred(markers, dtype) @ other.centred(markers, dtype).T
        return products

    def marker_products(self, weights: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Return Z'WZ, markers × markers, where W = diag(weights) and `means` are first subtracted from Z."""
        dtype = precision_for(self.n_markers)

        def weighted(rows: slice) -> np.ndarray:
            part = self[rows].centred(dtype=dtype)
            part -= means.astype(dtype)
            part *= np.sqrt(weights[rows, None]).astype(dtype)
            return part.T

        return _sum_of_gram_matrices(map(weighted, blocks(len(self), self.n_markers)), self.n_markers)

    def _among_frequent(self) -> np.ndarray | None:
        """Return these lines' positions in the cached cross-products, or None if the cache cannot serve them."""
        at = self.matrix.frequent.lines.get_indexer(self.lines)
        return at if (at >= 0).all() and len(self.matrix.frequent) <= MOST_KEPT_LINES else None


def precision_for(size: int) -> type:
    """Return the float type for a square matrix of this size: double if it is small, and otherwise single."""
    return np.float64 if size <= DOUBLE_PRECISION_LINES else np.float32


def _gram_matrix(lines: MarkerRows) -> np.ndarray:
    """Return ZZ' for these lines, summed over blocks of markers."""
    dtype = precision_for(len(lines))
    return _sum_of_gram_matrices(
        (lines.centred(part, dtype) for part in blocks(lines.n_markers, len(lines))), len(lines)
    )


def _sum_of_gram_matrices(parts: Iterable[np.ndarray], size: int) -> np.ndarray:
    """Return the sum of part @ part.T over the parts, as a `size` × `size` matrix."""
    upper: np.ndarray = np.zeros((size, size), precision_for(size), order="F")
    syrk = get_blas_funcs("syrk", (upper,))
    for part in parts:
        # BLAS takes either order without a copy.
        flipped = part.flags.c_contiguous
        upper = syrk(1.0, part.T if flipped else part, beta=1.0, c=upper, trans=flipped, overwrite_c=True)
    # BLAS filled one triangle. Mirror it in blocks, to avoid a second full matrix.
    products = upper.T
    for rows in blocks(size, 16 * size):
        products[rows, rows.stop :] = products[rows.stop :, rows].T
        products[rows, rows] += np.tril(products[rows, rows], -1).T
    return products
