"""Mixed models on a lines × environments grid, whose covariance is a sum of Kronecker products. Imports torch.

y = a fixed mean for each environment + sum of g_t + e, with cov(g_t) = variance_t × G_t ⊗ E_t and var(e) = residual /
weight. Conjugate gradients need only products with the grid, so no matrix of records × records is ever formed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

Term = tuple[str, str]
RESIDUAL: Term = ("residual", "")
PROBES, MAX_ROUNDS, SETTLED = 12, 30, 0.002
MAX_ITERATIONS = 2000


@dataclass(frozen=True, eq=False)
class Grid:
    """Records, at most one to a cell, and the kernels by name. A line kernel of None is the identity."""

    lines: Tensor
    environments: Tensor
    weights: Tensor
    line_kernels: Mapping[str, Tensor | None]
    environment_kernels: Mapping[str, Tensor]
    shape: tuple[int, int]

    def centred(self, values: Tensor) -> Tensor:
        """Records × columns, less their environments' means."""
        counts = torch.bincount(self.environments, minlength=self.shape[1]).clamp(min=1)
        return values - (self.spread(values).sum(0).T / counts[:, None])[self.environments]

    def spread(self, values: Tensor) -> Tensor:
        """Records × columns as lines × columns × environments."""
        grid = values.new_zeros(self.shape[0], values.shape[1], self.shape[1])
        grid[self.lines, :, self.environments] = values
        return grid

    def gather(self, grid: Tensor) -> Tensor:
        return grid[self.lines, :, self.environments]

    def covariance(self, variances: Mapping[Term, float]) -> Callable[[Tensor], Tensor]:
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
        """P × right, where P is the inverse covariance with the environments' means taken out."""
        times, right = self.covariance(variances), self.centred(right)
        solution = torch.zeros_like(right) if start is None else start.clone()
        direction = rest = right - self.centred(times(solution))
        size, goal = rest.square().sum(0), tolerance**2 * right.square().sum(0)
        for _ in range(MAX_ITERATIONS):
            if bool((size <= goal).all()):
                break
            image = self.centred(times(direction))
            length = size / (direction * image).sum(0).clamp(min=1e-30)
            solution += length * direction
            rest, before = rest - length * image, size
            size = rest.square().sum(0)
            direction = rest + size / before.clamp(min=1e-30) * direction
        return solution


def _times(kernel: Tensor | None, grid: Tensor) -> Tensor:
    return grid if kernel is None else (kernel @ grid.flatten(1)).view_as(grid)


def _root(kernel: Tensor) -> Tensor:
    """The symmetric root, which is the same on every device."""
    values, vectors = torch.linalg.eigh(kernel.cpu().double())
    return ((vectors * values.clamp(min=0).sqrt()) @ vectors.T).to(kernel)


def estimate_variances(
    grid: Grid, y: Tensor, start: Mapping[Term, float], seed: int, progress: Callable[[float], None] = lambda _: None
) -> tuple[dict[Term, float], bool]:
    """REML, and whether it settled. Each round multiplies a variance by y'P V_t P y / trace(P V_t).

    The trace is the same quadratic form, averaged over data simulated from the current variances.
    """
    generator, variances = np.random.default_rng(seed), dict(start)
    roots = {name: None if kernel is None else _root(kernel) for name, kernel in grid.line_kernels.items()}
    environment_roots = {name: _root(kernel) for name, kernel in grid.environment_kernels.items()}

    def draw(term: Term) -> Tensor:
        noise = torch.from_numpy(generator.standard_normal((grid.shape[0], PROBES, grid.shape[1]), np.float32)).to(y)
        if term == RESIDUAL:
            return grid.gather(noise) / grid.weights[:, None].sqrt()
        return grid.gather(_times(roots[term[0]], noise) @ environment_roots[term[1]])

    draws, solution = {term: draw(term) for term in variances}, None
    for at in range(MAX_ROUNDS):
        progress(at / MAX_ROUNDS)
        simulated = torch.stack([variance**0.5 * draws[term] for term, variance in variances.items()]).sum(0)
        solution = grid.solve(variances, torch.cat([y[:, None], simulated], 1), 3e-3, solution)
        spread, before = grid.spread(solution), dict(variances)
        products = {name: _times(kernel, spread) for name, kernel in grid.line_kernels.items()}
        for term in variances:
            if term == RESIDUAL:
                forms = (solution.square() / grid.weights[:, None]).sum(0)
            else:
                forms = (products[term[0]] * (spread @ grid.environment_kernels[term[1]])).sum((0, 2))
            variances[term] *= float((forms[0] / forms[1:].mean().clamp(min=1e-12)).clamp(0.2, 5))
        variances[RESIDUAL] = max(variances[RESIDUAL], 0.01)
        if max(abs(variances[term] - before[term]) for term in variances) < SETTLED:
            return variances, True
    return variances, False
