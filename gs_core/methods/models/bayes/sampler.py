"""One Gibbs sampler for the Bayesian alphabet. The priors are those that Pérez and de los Campos (2014) propose:
before the data, markers are expected to explain half of the variance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gs_core.methods.models.bayes.design import Design
from gs_core.methods.models.bayes.sweeps import draw_effects

DEGREES, SHAPE, EXPLAINED = 5, 1.1, 0.5
TRACED = ("genetic variance", "residual variance", "share of markers in the model")


@dataclass(frozen=True)
class Prior:
    """An effect is normal, with one of the `multiples` of a variance that is `common` to all markers or, for Student's
    and Laplace's distributions, its own. The components' `shares` are as sure as `certainty` markers; None fixes them.
    """

    variances: Literal["common", "student", "laplace"]
    multiples: tuple[float, ...] = (1.0,)
    shares: tuple[float, ...] = (1.0,)
    certainty: float | None = 10


class Chain:
    def __init__(self, design: Design, prior: Prior, seed: int) -> None:
        self.design, self.prior, self.generator = design, prior, np.random.default_rng(seed)
        self.arguments, self.weighted, self.effects = design.start()
        self.multiples, self.shares = np.array(prior.multiples), np.array(prior.shares)
        self.parts = np.zeros(len(self.effects), np.int8)
        self.usual = EXPLAINED / design.marker_variance / (self.multiples @ self.shares)
        # Chains start apart, so that R-hat can tell whether they have met.
        self.mean, self.residual = 0.0, self.generator.uniform(0.2, 0.8)
        self.variances = np.full(len(self.effects), self.usual * 2 * (1 - self.residual))
        self.scale = self.first_scale = (
            2 * (1 - EXPLAINED) / self.usual if prior.variances == "laplace" else self.usual * (DEGREES + 2)
        )

    def step(self) -> tuple[float, float, float]:
        """Returns the `TRACED` figures."""
        design, generator, n_markers = self.design, self.generator, len(self.effects)
        noise = generator.random(n_markers), generator.standard_normal(n_markers)
        draw_effects(*self.arguments, self.parts, self.variances, self.multiples, self.shares, self.residual, *noise)
        shift = generator.normal(self.weighted.mean(dtype=float), np.sqrt(self.residual / len(design.y)))
        self.mean += shift
        self.weighted -= np.float32(shift) * design.weights
        errors = self.weighted / design.weights
        squares, n_free = float((errors * self.weighted).sum(dtype=float)), len(errors) + DEGREES
        if self.prior.variances == "laplace":
            # Under the Bayesian LASSO, the effects' variances are multiples of the residual's.
            squares, n_free = squares + self.residual * (self.effects**2 / self.variances).sum(), n_free + n_markers
        self.residual = (squares + (1 - EXPLAINED) * (DEGREES + 2)) / generator.chisquare(n_free)
        self._draw_variances()
        counts = np.bincount(self.parts, minlength=len(self.shares))
        if len(counts) > 1 and self.prior.certainty:
            self.shares = np.maximum(
                generator.dirichlet(counts + self.prior.certainty * np.array(self.prior.shares)), 1e-12
            )
        return float(np.var(design.y - errors)), self.residual, 1 - counts[0] / n_markers * (len(counts) > 1)

    def _draw_variances(self) -> None:
        generator, n_markers, multiples = self.generator, len(self.effects), self.multiples[self.parts]
        present = multiples > 0
        squares, rate = self.effects**2 / np.where(present, multiples, 1), (SHAPE - 1) / self.first_scale
        if self.prior.variances == "common":
            self.variances[:] = (squares.sum() + self.scale) / generator.chisquare(DEGREES + present.sum())
        elif self.prior.variances == "student":
            self.variances = (squares + self.scale) / generator.chisquare(DEGREES + present)
            self.scale = generator.gamma(n_markers * DEGREES / 2 + SHAPE) / ((0.5 / self.variances).sum() + rate)
        else:
            means = np.sqrt(self.scale * self.residual / np.maximum(squares, 1e-12 * self.usual))
            relative = 1 / np.maximum(generator.wald(means, self.scale), 1e-6 * self.scale)
            self.variances = relative * self.residual
            self.scale = generator.gamma(n_markers + SHAPE) / (relative.sum() / 2 + rate)
