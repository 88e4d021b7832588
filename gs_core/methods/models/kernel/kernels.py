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
from gs_core.methods.genetics.ancestry import Ancestry, with_strangers
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.matrix import MarkerMatrix, MarkerRows
from gs_core.methods.genetics.panel import MarkerPanel
from gs_core.methods.models.contract import Inputs

# Shares of heterozygous calls. Below the first, lines count as inbred, and below the second, dominance cannot show.
LEAST_HETEROZYGOUS, LEAST_FOR_DOMINANCE = 0.15, 0.01


def is_heterozygous(lines: MarkerRows, least: float = LEAST_HETEROZYGOUS) -> bool:
    genotypes = lines.matrix.genotypes
    rows, columns = lines.rows[spread_over(len(lines), 300)], lines.matrix.columns[spread_over(lines.n_markers, 500)]
    calls = as_floats(genotypes.dosages[np.ix_(rows, columns)])
    return bool(np.mean((calls > 0.5) & (calls < genotypes.ploidy - 0.5)) > least)


@dataclass(frozen=True, eq=False)
class Known:
    """The lines that kernels can be asked about, with their markers as a fitted model codes them."""

    line_index: pd.Index
    markers: MarkerMatrix | None

    def select(self, lines: Iterable[str]) -> "Lines":
        return Lines(self, pd.Index(list(lines)))


@dataclass(frozen=True, eq=False)
class Lines:
    matrix: Known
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
        """ZZ', kept for the next kernel that asks, and so not to be changed."""
        if not self.last_products or self.last_products[0] is not others:
            self.last_products[:] = others, self.markers.products(others.markers)
        return self.last_products[1]


class Kernel(ABC):
    name: str
    is_additive = True

    @abstractmethod
    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        """A new array."""

    @abstractmethod
    def diagonal(self, lines: Lines) -> np.ndarray: ...


class Additive(Kernel):
    """VanRaden's first form, to a `power` cell by cell: 2 gives additive × additive epistasis."""

    def __init__(self, power: int = 1) -> None:
        self.power, self.is_additive, self.name = power, power == 1, "additive" if power == 1 else "epistasis"

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return (lines.products(others) / lines.markers.matrix.scale) ** self.power

    def diagonal(self, lines: Lines) -> np.ndarray:
        return (lines.markers.squared_lengths / lines.markers.matrix.scale) ** self.power


class Gaussian(Kernel):
    is_additive = False

    def __init__(self, bandwidth: float) -> None:
        self.bandwidth, self.name = bandwidth, f"Gaussian {bandwidth:g}"

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return gaussian(lines.products(others).copy(), lines.markers, others.markers, self.bandwidth)

    def diagonal(self, lines: Lines) -> np.ndarray:
        return np.ones(len(lines))


def gaussian(products: np.ndarray, lines: MarkerRows, others: MarkerRows, bandwidth: float) -> np.ndarray:
    """exp(−bandwidth × D / mean D), with D the squared distance between two lines' dosages, in place of ZZ'."""
    products *= 2
    products -= lines.squared_lengths[:, None].astype(products.dtype)
    products -= others.squared_lengths.astype(products.dtype)
    products *= bandwidth / lines.matrix.panel.mean_squared_distance
    return np.exp(products, out=products)


class Recoded(Kernel):
    """Products of the dosages under another coding. `code` is given some markers' centred dosages, and their place."""

    def __init__(self, name: str, code: Callable[[np.ndarray, slice], np.ndarray], *, is_additive: bool = True) -> None:
        self.name, self.code, self.is_additive = name, code, is_additive

    def _coded(self, lines: Lines, markers: slice) -> np.ndarray:
        return self.code(lines.markers.centred(markers, np.float64), markers)

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        products = np.zeros((len(lines), len(others)))
        for markers in blocks(lines.markers.n_markers, max(len(lines), len(others))):
            own = self._coded(lines, markers)
            products += own @ (own if others is lines else self._coded(others, markers)).T
        return products

    def diagonal(self, lines: Lines) -> np.ndarray:
        parts = blocks(lines.markers.n_markers, len(lines))
        return np.sum([(self._coded(lines, markers) ** 2).sum(axis=1) for markers in parts], axis=0)


def weighted(name: str, panel: MarkerPanel, shares: np.ndarray) -> Kernel:
    """Each marker makes up its share of the relationships, whatever its allele frequency."""
    roots = np.sqrt(shares / shares.sum() / (panel.ploidy * panel.frequencies * (1 - panel.frequencies)))
    return Recoded(name, lambda centred, markers: centred * roots[markers])


def dominance(panel: MarkerPanel) -> Kernel:
    """Digenic dominance at any ploidy (Endelman et al. 2018), which in diploids is that of Vitezica et al. (2013)."""
    p, pairs = panel.frequencies, comb(panel.ploidy, 2)
    scale = np.sqrt(pairs * np.sum(4 * p**2 * (1 - p) ** 2))

    def code(centred: np.ndarray, markers: slice) -> np.ndarray:
        x, own = centred + panel.means[markers], p[markers]
        deviations = 2 * own * (panel.ploidy - 1) * x - x * (x - 1) - 2 * pairs * own**2
        # An imputed call would otherwise pass for a heterozygote.
        return (
            np.where(np.abs(x - panel.fills[markers]) + (np.abs(x - np.rint(x)) < 1e-9) < 1e-9, 0, deviations) / scale
        )

    return Recoded("dominance", code, is_additive=False)


class Given(Kernel):
    """An uploaded matrix. A line that it lacks is related to none but itself."""

    name = "uploaded relationships"

    def __init__(self, given: Relationship) -> None:
        self.line_index, self.values = given.line_index, np.pad(given.values, (0, 1))
        self.founder = float(given.values.diagonal().mean())
        self.own = np.append(given.values.diagonal(), self.founder)

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        rows, columns = (self.line_index.get_indexer(own.lines) for own in (lines, others))
        return with_strangers(self.values[np.ix_(rows, columns)], lines.lines, others.lines, rows < 0, self.founder)

    def diagonal(self, lines: Lines) -> np.ndarray:
        return self.own[self.line_index.get_indexer(lines.lines)]


class Pedigree(Kernel):
    name = "pedigree"

    def __init__(self, pedigree: pd.DataFrame, *, inbred: bool) -> None:
        self.ancestry = Ancestry(pedigree, inbred=inbred)
        self.line_index, self.founder = self.ancestry.line_index, self.ancestry.founder

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        return self.ancestry.between(lines.lines, others.lines)

    def diagonal(self, lines: Lines) -> np.ndarray:
        return self.ancestry.diagonal(lines.lines)


def ancestry_in(inputs: Inputs, *, inbred: bool = False) -> Given | Pedigree:
    """An uploaded matrix comes first, since it may know more generations than the pedigree."""
    if inputs.relationship:
        return Given(inputs.relationship)
    assert inputs.pedigree is not None
    return Pedigree(inputs.pedigree, inbred=inbred)


class Measured(Kernel):
    """Products of standardised measurements, such as transcripts. A line without them is like none but itself."""

    is_additive = False

    def __init__(self, name: str, table: pd.DataFrame) -> None:
        table = table.loc[:, table.std() > 0]
        scores = ((table - table.mean()) / table.std(ddof=0)).fillna(0).to_numpy(float) / np.sqrt(table.shape[1])
        self.name, self.line_index, self.scores = name, table.index, np.pad(scores, ((0, 1), (0, 0)))

    def between(self, lines: Lines, others: Lines) -> np.ndarray:
        rows, columns = (self.line_index.get_indexer(own.lines) for own in (lines, others))
        return with_strangers(self.scores[rows] @ self.scores[columns].T, lines.lines, others.lines, rows < 0, 1)

    def diagonal(self, lines: Lines) -> np.ndarray:
        rows = self.line_index.get_indexer(lines.lines)
        return np.where(rows < 0, 1, (self.scores[rows] ** 2).sum(axis=1))


class Sum(Kernel):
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
