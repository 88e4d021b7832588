"""The model of `kernel.py` with K = ZZ' and a mean, solved for the markers' effects u, where g = Zu.

Z and y lose their weighted means, and their rows are scaled by the root of the weight. With C = Z'Z, b = Z'y and
A = C + ratio × I, the effects are u = A^-1 b, y'Py = (y'y − b'u) / ratio, and Z'PZ = I − ratio × A^-1. K has the
eigenvalues of C, and otherwise zeros. So the work grows with the cube of the markers, and only linearly with the lines.
"""

from dataclasses import dataclass

import numpy as np

from gs_core.methods.mixed.kernel import Ratio, ShiftedFactor, bounded_step, settled_ratio, spectrum_of, variances_at
from gs_core.methods.mixed.spectrum import Spectrum

# As a share of the largest: smaller eigenvalues are zeros that rounding has moved.
NULL = 1e-12


@dataclass(frozen=True, eq=False)
class MarkerEquations:
    """C, b and y'y, with the weighted means that were taken out, and the sum of the weights."""

    products: np.ndarray
    with_values: np.ndarray
    squares: float
    n_lines: int
    marker_means: np.ndarray
    mean: float
    total_weight: float

    @property
    def n_null(self) -> int:
        """The degrees of freedom that no marker can reach."""
        return self.n_lines - 1 - len(self.products)

    def spectrum(self) -> tuple[Spectrum, bool]:
        """That of K, and whether it is exact."""
        own, is_exact = spectrum_of(self.products, self.with_values, np.empty((len(self.products), 0)))
        kept = own.data_nodes > NULL * own.largest
        explained = own.data_weights[kept] / own.data_nodes[kept]
        data = np.append(own.data_nodes[kept], 0), np.append(explained, max(self.squares - explained.sum(), 0))
        return Spectrum(*data, np.append(own.trace_nodes, 0), np.append(own.trace_weights, self.n_null)), is_exact


class MarkerSystem:
    """The equations at one variance ratio."""

    def __init__(self, equations: MarkerEquations, ratio: Ratio) -> None:
        self.equations, self.ratio, self.factor = equations, ratio.value, ShiftedFactor(equations.products, ratio)
        self.effects = self.factor.solve(equations.with_values)
        # The first term is at least the second, but for rounding.
        left = max(equations.squares - equations.with_values @ self.effects, self.ratio * self.effects @ self.effects)
        self.yPy = float(left / self.ratio)

    def newton_step(self) -> float:
        effects, equations = self.effects, self.equations
        yPPy = (self.yPy - effects @ effects) / self.ratio
        yPPPy = (yPPy - effects @ self.factor.solve(effects)) / self.ratio
        trace = equations.n_null / self.ratio + self.factor.trace_of_inverse()
        return bounded_step(self.ratio, equations.n_lines - 1, trace, (self.yPy, yPPy, yPPPy))


class MarkerFit:
    """Answers as a `KernelFit` does, for rows of Z in place of rows of the kernel. It needs more lines than markers."""

    def __init__(self, equations: MarkerEquations, ratio: Ratio | None = None) -> None:
        if ratio is None:
            along_mean = equations.total_weight * float(equations.marker_means @ equations.marker_means)
            ratio = settled_ratio(
                *equations.spectrum(), along_mean, lambda own: MarkerSystem(equations, own).newton_step()
            )
        self.ratio, system = ratio, MarkerSystem(equations, ratio)
        self.genetic, self.residual = variances_at(ratio, system.yPy / (equations.n_lines - 1))
        self.fixed = np.array([equations.mean - equations.marker_means @ system.effects])
        self.coefficients, self._factor = system.effects * (self.genetic > 0), system.factor

    def explained(self, rows: np.ndarray) -> np.ndarray:
        """The variance of the BLUP over the genetic variance."""
        lengths = np.einsum("ij,ij->i", rows, rows, dtype=float)
        return np.maximum(lengths - self.ratio.value * self._factor.quadratic_forms(rows), 0)
