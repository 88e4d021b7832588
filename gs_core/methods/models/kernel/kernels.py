"""Covariances between lines, from markers, pedigrees and further measurements. `sums.py` weights and solves them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import comb

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import as_floats, blocks
from gs_core.domain.relationship import Relationship
from gs_core.methods.genetics.ancestry import Ancestry, set_unrelated_variances
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MarkerMatrix, MarkerRows
from gs_core.methods.genetics.panel import MarkerPanel
from gs_core.methods.models.contract import Inputs

# Shares of heterozygous calls. Below the first, lines count as inbred, and below the second, dominance cannot show.
LEAST_HETEROZYGOUS = 0.15
LEAST_FOR_DOMINANCE = 0.01


def is_heterozygous(lines: MarkerRows, least: float = LEAST_HETEROZYGOUS) -> bool:
    """Tell whether more than the share `least` of the calls are heterozygous, in a sample of lines and markers."""
    genotypes = lines.matrix.genotypes
    rows = lines.rows[spread_over(len(lines), 300)]
    columns = lines.matrix.columns[spread_over(lines.n_markers, 500)]
    calls = as_floats(genotypes.dosages[np.ix_(rows, columns)])
    return bool(np.mean((calls > 0.5) & (calls < genotypes.ploidy - 0.5)) > least)


@dataclass(frozen=True, eq=False)
class LinePool:
    """The lines that kernels can be asked about, with their markers as a fitted model codes them."""

    line_index: pd.Index
    markers: MarkerMatrix | None

    def select(self, lines: Iterable[str]) -> "Lines":
        return Lines(self, pd.Index(list(lines)))


@dataclass(frozen=True, eq=False)
class Lines:
    """Some lines of a pool, by name. `last_products` caches the latest result of `products` and its argument."""

    matrix: LinePool
    lines: pd.Index
    last_products: list = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, part: slice | np.ndarray) -> "Lines":
        return Lines(self.matrix, self.lines[part])

    @cached_property
    def markers(self) -> MarkerRows:
        assert self.matrix.markers is not None
        return self.matrix.markers.select(self.lines)

    def products(self, others: "Lines") -> np.ndarray:
        """Return ZZ' of the centred dosages, lines × others. It is cached for the next kernel, so do not change it."""
        if not self.last_products or self.last_products[0] is not others:
            self.last_products[:] = others, self.markers.products(others.markers)
        return self.last_products[1]


class Kernel(ABC):
    """A covariance between lines, up to a variance. Its `name` labels that variance in reports."""

    name: str
    is_additive = True

    @abstractmethod
    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        """Return the covariances as a new array of `lines` × `others`."""

    @abstractmethod
    def diagonal(self, lines: Lines) -> np.ndarray:
        """Return each line's covariance with itself."""


class Additive(Kernel):
    """VanRaden's (2008) first G, raised to a `power` cell by cell. A power of 2 gives additive × additive epistasis."""

    def __init__(self, power: int = 1) -> None:
        self.power = power
        self.is_additive = power == 1
        self.name = "additive" if power == 1 else "epistasis"

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return (lines.products(others) / lines.markers.matrix.scale) ** self.power

    def diagonal(self, lines: Lines) -> np.ndarray:
        return (lines.markers.squared_lengths / lines.markers.matrix.scale) ** self.power


class Gaussian(Kernel):
    """The kernel of `gaussian`, at one bandwidth."""

    is_additive = False

    def __init__(self, bandwidth: float) -> None:
        self.bandwidth = bandwidth
        self.name = f"Gaussian {bandwidth:g}"

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return gaussian(lines.products(others).copy(), lines.markers, others.markers, self.bandwidth)

    def diagonal(self, lines: Lines) -> np.ndarray:
        return np.ones(len(lines))


def gaussian(products: np.ndarray, lines: MarkerRows, others: MarkerRows, bandwidth: float) -> np.ndarray:
    """Turn `products`, ZZ', into exp(−bandwidth × D / mean D) in place. D is the squared distance between dosages."""
    products *= 2
    products -= lines.squared_lengths[:, None].astype(products.dtype)
    products -= others.squared_lengths.astype(products.dtype)
    products *= bandwidth / lines.matrix.panel.mean_squared_distance
    return np.exp(products, out=products)


class Recoded(Kernel):
    """The cross-products of dosages under another coding.

    `code` is given the centred dosages of a block of markers, lines × markers, and the block's slice of the panel.
    """

    def __init__(self, name: str, code: Callable[[np.ndarray, slice], np.ndarray], *, is_additive: bool = True) -> None:
        self.name = name
        self.code = code
        self.is_additive = is_additive

    def _coded(self, lines: Lines, markers: slice) -> np.ndarray:
        return self.code(lines.markers.centred(markers, np.float64), markers)

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        products = np.zeros((len(lines), len(others)))
        for markers in blocks(lines.markers.n_markers, max(len(lines), len(others))):
            coded = self._coded(lines, markers)
            others_coded = coded if others is lines else self._coded(others, markers)
            products += coded @ others_coded.T
        return products

    def diagonal(self, lines: Lines) -> np.ndarray:
        parts = blocks(lines.markers.n_markers, len(lines))
        return np.sum([(self._coded(lines, markers) ** 2).sum(axis=1) for markers in parts], axis=0)


def weighted(name: str, panel: MarkerPanel, shares: np.ndarray) -> Kernel:
    """Build a G of standardised dosages, to which each marker contributes in proportion to its entry in `shares`."""
    roots = np.sqrt(shares / shares.sum() / (panel.ploidy * panel.frequencies * (1 - panel.frequencies)))
    return Recoded(name, lambda centred, markers: centred * roots[markers])


def dominance(panel: MarkerPanel) -> Kernel:
    """Build the kernel of digenic dominance at any ploidy (Endelman et al. 2018).

    In diploids it is that of Vitezica et al. (2013). x is the dosage of the counted allele, and p its frequency. An
    imputed, fractional call has no dominance deviation.
    """
    p = panel.frequencies
    pairs = comb(panel.ploidy, 2)
    scale = np.sqrt(pairs * np.sum(4 * p**2 * (1 - p) ** 2))

    def code(centred: np.ndarray, markers: slice) -> np.ndarray:
        x = centred + panel.means[markers]
        deviations = 2 * p[markers] * (panel.ploidy - 1) * x - x * (x - 1) - 2 * pairs * p[markers] ** 2
        # An imputed call would otherwise pass for a heterozygote.
        is_imputed = (np.abs(x - panel.fills[markers]) < 1e-9) & (np.abs(x - np.rint(x)) >= 1e-9)
        return np.where(is_imputed, 0, deviations) / scale

    return Recoded("dominance", code, is_additive=False)


class Uploaded(Kernel):
    """An uploaded matrix. A line that it lacks is related to none but itself."""

    name = "uploaded relationships"

    def __init__(self, uploaded: Relationship) -> None:
        self.line_index = uploaded.line_index
        # A last row and column of zeros stand for the lines that the matrix lacks, whose index is −1.
        self.values = np.pad(uploaded.values, (0, 1))
        self.founder = float(uploaded.values.diagonal().mean())
        self.variances = np.append(uploaded.values.diagonal(), self.founder)

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        rows = self.line_index.get_indexer(lines.lines)
        columns = self.line_index.get_indexer(others.lines)
        relationships = self.values[np.ix_(rows, columns)]
        return set_unrelated_variances(relationships, lines.lines, others.lines, rows < 0, self.founder)

    def diagonal(self, lines: Lines) -> np.ndarray:
        return self.variances[self.line_index.get_indexer(lines.lines)]


class Pedigree(Kernel):
    """The numerator relationship matrix, A."""

    name = "pedigree"

    def __init__(self, pedigree: pd.DataFrame, *, inbred: bool) -> None:
        self.ancestry = Ancestry(pedigree, inbred=inbred)
        self.line_index = self.ancestry.line_index
        self.founder = self.ancestry.founder

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return self.ancestry.between(lines.lines, others.lines)

    def diagonal(self, lines: Lines) -> np.ndarray:
        return self.ancestry.diagonal(lines.lines)


def ancestry_in(inputs: Inputs, *, inbred: bool = False) -> Uploaded | Pedigree:
    """Return the uploaded matrix, which may know more generations, or else the pedigree's kernel."""
    if inputs.relationship:
        return Uploaded(inputs.relationship)
    assert inputs.pedigree is not None
    return Pedigree(inputs.pedigree, inbred=inbred)


class Measured(Kernel):
    """Cross-products of standardised measurements, such as transcripts. A line without any is related to no other."""

    is_additive = False

    def __init__(self, name: str, table: pd.DataFrame) -> None:
        table = table.loc[:, table.std() > 0]
        scores = ((table - table.mean()) / table.std(ddof=0)).fillna(0).to_numpy(float) / np.sqrt(table.shape[1])
        self.name = name
        self.line_index = table.index
        self.scores = np.pad(scores, ((0, 1), (0, 0)))

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        rows = self.line_index.get_indexer(lines.lines)
        columns = self.line_index.get_indexer(others.lines)
        return set_unrelated_variances(
            self.scores[rows] @ self.scores[columns].T, lines.lines, others.lines, rows < 0, 1
        )

    def diagonal(self, lines: Lines) -> np.ndarray:
        rows = self.line_index.get_indexer(lines.lines)
        return np.where(rows < 0, 1, (self.scores[rows] ** 2).sum(axis=1))


class Sum(Kernel):
    """A weighted sum of kernels. Those with a weight of zero are never computed."""

    name = "genetic"

    def __init__(self, kernels: Iterable[Kernel], weights: Iterable[float]) -> None:
        self.parts = [(kernel, float(weight)) for kernel, weight in zip(kernels, weights, strict=True) if weight]
        self.is_additive = all(kernel.is_additive for kernel, _ in self.parts)

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        (first, weight), *rest = self.parts
        total = first.between(lines, others) * weight
        for kernel, weight in rest:
            total += kernel.between(lines, others) * weight
        lines.last_products.clear()
        return total

    def diagonal(self, lines: Lines) -> np.ndarray:
        return np.sum([kernel.diagonal(lines) * weight for kernel, weight in self.parts], axis=0)
