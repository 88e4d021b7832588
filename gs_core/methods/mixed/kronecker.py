"""Mixed models on a lines × environments grid, whose covariance is a sum of Kronecker products. Imports torch.

y = a fixed mean for each environment + sum of g_t + e, with cov(g_t) = variance_t × G_t ⊗ E_t and var(e) = residual /
weight. Conjugate gradients need only products with the grid, so no matrix of records × records is ever formed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

# The name of a line kernel, and that of an environment kernel.
Term = tuple[str, str]
RESIDUAL: Term = ("residual", "")
# The number of simulated data sets from which each trace is estimated.
PROBES = 12
MAX_ROUNDS = 30
# REML has converged when no variance changes by this much in a round. `y` must have a variance near 1.
VARIANCE_TOLERANCE = 0.002
MAX_ITERATIONS = 2000


@dataclass(frozen=True, eq=False)
class Grid:
    """The layout of records on a grid of `shape` lines × environments, with the kernels by name.

    `lines`, `environments` and `weights` have a value for each record, and a cell has at most one record. A line kernel
    of None is the identity.
    """

    lines: Tensor
    environments: Tensor
    weights: Tensor
    line_kernels: Mapping[str, Tensor | None]
    environment_kernels: Mapping[str, Tensor]
    shape: tuple[int, int]

    def centred(self, values: Tensor) -> Tensor:
        """Subtract each environment's mean from `values`, records × columns."""
        counts = torch.bincount(self.environments, minlength=self.shape[1]).clamp(min=1)
        return values - (self.spread(values).sum(0).T / counts[:, None])[self.environments]

    def spread(self, values: Tensor) -> Tensor:
        """Place `values`, records × columns, on a grid of lines × columns × environments. Empty cells are zero."""
        grid = values.new_zeros(self.shape[0], values.shape[1], self.shape[1])
        grid[self.lines, :, self.environments] = values
        return grid

    def gather(self, grid: Tensor) -> Tensor:
        """Read the recorded cells of a lines × columns × environments grid, as records × columns."""
        return grid[self.lines, :, self.environments]

    def covariance(self, variances: Mapping[Term, float]) -> Callable[[Tensor], Tensor]:
        """Return a function that multiplies records × columns by the records' covariance at these `variances`."""
        # Terms with the same line kernel need only one product with it, so their environment kernels are summed.
        mixtures: dict[str, Tensor] = {}
        for (line, environment), variance in variances.items():
            if (line, environment) != RESIDUAL:
                mixtures[line] = mixtures.get(line, 0) + variance * self.environment_kernels[environment]
        noise = variances[RESIDUAL] / self.weights[:, None]

        def times(values: Tensor) -> Tensor:
            grid = self.spread(values)
            total = torch.zeros_like(grid)
            for line, mixture in mixtures.items():
                total += _times(self.line_kernels[line], grid) @ mixture
            return self.gather(total) + noise * values

        return times

    def solve(
        self, variances: Mapping[Term, float], right: Tensor, tolerance: float, start: Tensor | None = None
    ) -> Tensor:
        """Return P @ right, where P is the inverse covariance with the environments' means projected out.

        `right` is records × columns. Conjugate gradients run from `start` until each column's relative residual is
        within `tolerance`, or for `MAX_ITERATIONS`.
        """
        times = self.covariance(variances)
        right = self.centred(right)
        solution = torch.zeros_like(right) if start is None else start.clone()
        residual = right - self.centred(times(solution))
        direction = residual
        squared_norm = residual.square().sum(0)
        goal = tolerance**2 * right.square().sum(0)
        for _ in range(MAX_ITERATIONS):
            if bool((squared_norm <= goal).all()):
                break
            image = self.centred(times(direction))
            step = squared_norm / (direction * image).sum(0).clamp(min=1e-30)
            solution += step * direction
            residual = residual - step * image
            previous_norm = squared_norm
            squared_norm = residual.square().sum(0)
            direction = residual + squared_norm / previous_norm.clamp(min=1e-30) * direction
        return solution


def _times(kernel: Tensor | None, grid: Tensor) -> Tensor:
    """Multiply a grid by a line kernel along its first axis. None is the identity."""
    return grid if kernel is None else (kernel @ grid.flatten(1)).view_as(grid)


def _root(kernel: Tensor) -> Tensor:
    """Return a kernel's symmetric square root, computed on the CPU so that it is the same for every device."""
    values, vectors = torch.linalg.eigh(kernel.cpu().double())
    return ((vectors * values.clamp(min=0).sqrt()) @ vectors.T).to(kernel)


def estimate_variances(
    grid: Grid, y: Tensor, start: Mapping[Term, float], seed: int, progress: Callable[[float], None] = lambda _: None
) -> tuple[dict[Term, float], bool]:
    """Estimate each term's variance by Monte Carlo REML. Returns the variances, and whether they converged.

    `y` has a value for each record. Each round multiplies the variance of term t by y'P V_t P y / trace(P V_t), where
    V_t = G_t ⊗ E_t. The trace is the same quadratic form, averaged over data simulated from the current variances.
    """
    generator = np.random.default_rng(seed)
    variances = dict(start)
    roots = {name: None if kernel is None else _root(kernel) for name, kernel in grid.line_kernels.items()}
    environment_roots = {name: _root(kernel) for name, kernel in grid.environment_kernels.items()}

    def draw(term: Term) -> Tensor:
        """Simulate one term at unit variance, as records × `PROBES`."""
        noise = torch.from_numpy(generator.standard_normal((grid.shape[0], PROBES, grid.shape[1]), np.float32)).to(y)
        if term == RESIDUAL:
            return grid.gather(noise) / grid.weights[:, None].sqrt()
        line_kernel, environment_kernel = term
        return grid.gather(_times(roots[line_kernel], noise) @ environment_roots[environment_kernel])

    draws = {term: draw(term) for term in variances}
    solution = None
    for round_number in range(MAX_ROUNDS):
        progress(round_number / MAX_ROUNDS)
        simulated = torch.stack([variance**0.5 * draws[term] for term, variance in variances.items()]).sum(0)
        solution = grid.solve(variances, torch.cat([y[:, None], simulated], 1), 3e-3, solution)
        spread = grid.spread(solution)
        previous = dict(variances)
        products = {name: _times(kernel, spread) for name, kernel in grid.line_kernels.items()}
        for term in variances:
            if term == RESIDUAL:
                forms = (solution.square() / grid.weights[:, None]).sum(0)
            else:
                forms = (products[term[0]] * (spread @ grid.environment_kernels[term[1]])).sum((0, 2))
            # Column 0 is the real data, and the others are simulated. One round changes a variance at most fivefold.
            variances[term] *= float((forms[0] / forms[1:].mean().clamp(min=1e-12)).clamp(0.2, 5))
        variances[RESIDUAL] = max(variances[RESIDUAL], 0.01)
        if max(abs(variances[term] - previous[term]) for term in variances) < VARIANCE_TOLERANCE:
            return variances, True
    return variances, False
