"""The REML variance ratio of one kernel, from its spectrum once the fixed effects are projected out.

With eigenvalues d and squared projections s of the data on the eigenvectors, the ratio r = residual / genetic
minimises (n − p) log sum(s / (d + r)) + sum(log(d + r)) (Kang et al. 2008, Genetics 178:1709).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, eigh_tridiagonal
from scipy.optimize import minimize_scalar

LANCZOS_STEPS, LANCZOS_PROBES = 40, 15


@dataclass(frozen=True)
class Spectrum:
    """Both sums as nodes and weights, so that an exact spectrum and a quadrature of it look alike."""

    data_nodes: np.ndarray
    data_weights: np.ndarray
    trace_nodes: np.ndarray
    trace_weights: np.ndarray

    @property
    def largest(self) -> float:
        return float(self.trace_nodes.max())

    @property
    def bounds(self) -> tuple[float, float]:
        """Ratios beyond these cannot be told from a residual or a genetic variance of zero."""
        return self.largest * 1e-6, self.largest * 1e5

    def deviance(self, log_ratio: float) -> float:
        ratio = np.exp(log_ratio)
        fit = np.log(self.data_weights @ (1 / (self.data_nodes + ratio)))
        return float(self.trace_weights.sum() * fit + self.trace_weights @ np.log(self.trace_nodes + ratio))

    def best_ratio(self) -> float:
        # The likelihood can have two peaks, so a grid comes first.
        grid = np.log(np.geomspace(self.bounds[0], self.bounds[1], 120))
        deviances = np.array([self.deviance(point) for point in grid])
        best = int(deviances.argmin())
        if deviances[-1] - deviances[best] < 1e-8:
            return self.bounds[1]
        if best == 0:
            return self.bounds[0]
        around = (grid[best - 1], grid[best + 1])
        return float(np.exp(minimize_scalar(self.deviance, bounds=around, options={"xatol": 1e-9}).x))


def exact_spectrum(K: np.ndarray, y: np.ndarray, basis: np.ndarray) -> Spectrum:
    """`basis` is an orthonormal basis of the fixed effects."""
    projected = K - basis @ (basis.T @ K)
    projected -= (projected @ basis) @ basis.T
    # A negative eigenvalue sets the fixed effects' directions apart from the kernel's own null space.
    projected -= (np.trace(K) / len(K)) * (basis @ basis.T)
    values, vectors = eigh(projected, overwrite_a=True, check_finite=False, driver="evd")
    values, vectors = np.maximum(values[basis.shape[1] :], 0), vectors[:, basis.shape[1] :]
    return Spectrum(values, (vectors.T @ y) ** 2, values, np.ones(len(values)))


def lanczos_spectrum(K: np.ndarray, y: np.ndarray, basis: np.ndarray) -> Spectrum:
    """Stochastic Lanczos quadrature: the data and some random probes, each run through K a few times."""
    n, p = basis.shape
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (n, LANCZOS_PROBES))
    current = np.column_stack([y, probes])
    current -= basis @ (basis.T @ current)
    lengths = np.linalg.norm(current, axis=0)
    current /= lengths
    previous, beta = np.zeros_like(current), np.zeros(len(lengths))
    diagonals, offsets = [], []
    for _ in range(LANCZOS_STEPS):
        following = (K @ current.astype(K.dtype)).astype(float)
        alpha = np.einsum("ij,ij->j", following, current)
        following -= alpha * current + beta * previous
        following -= basis @ (basis.T @ following)
        beta = np.linalg.norm(following, axis=0)
        previous, current = current, following / np.maximum(beta, np.finfo(float).tiny)
        diagonals.append(alpha)
        offsets.append(beta)
    nodes, weights = [], []
    for diagonal, offset in zip(np.transpose(diagonals), np.transpose(offsets), strict=True):
        values, vectors = eigh_tridiagonal(diagonal, offset[:-1], lapack_driver="stev")
        nodes.append(np.maximum(values, 0))
        weights.append(vectors[0] ** 2)
    share = (n - p) / LANCZOS_PROBES
    return Spectrum(nodes[0], weights[0] * lengths[0] ** 2, np.hstack(nodes[1:]), np.hstack(weights[1:]) * share)
