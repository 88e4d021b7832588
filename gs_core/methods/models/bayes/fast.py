"""Marker effects under heavy-tailed priors, without sampling. The variances come from GBLUP's REML."""

import numpy as np

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.bayes.design import Design
from gs_core.methods.models.bayes.sweeps import average_effects
from gs_core.methods.models.contract import FitReport
from gs_core.methods.models.kernel.additive import gblup_fit
from gs_core.methods.models.linear import Linear

LINES_FOR_VARIANCES = 800
MOST_PASSES = 300
# A pass that moves the fitted values by less than this share of their spread is the last.
SETTLED = 0.004
# The variance ratio from few lines is kept within these heritabilities.
HERITABILITIES = (0.02, 0.98)


class Mixture(Linear):
    """Variational Bayes under two normals: one marker in twenty is expected to share half of the variance."""

    shares = np.array([0.95, 0.05])
    multiples = 0.5 / shares

    def reweighted(self, effects: np.ndarray) -> np.ndarray:
        """Return each marker's prior variance for the next pass, relative to the mean over markers."""
        return np.ones(len(effects))

    def estimate(self, lines: MarkerRows, values: np.ndarray, weights: np.ndarray, context: Context) -> None:
        design = Design(lines, values, weights)
        generator = np.random.default_rng(context.seed)
        genetic, residual = _reml_variances(lines, design, generator)
        arguments, weighted_residuals, effects = design.start()
        notes = []
        for n_passes in range(1, MOST_PASSES + 1):
            before = weighted_residuals.copy()
            variances = genetic / design.marker_variance * self.reweighted(effects)
            order = generator.permutation(len(effects))
            average_effects(*arguments, variances, self.multiples, self.shares, residual, order)
            weighted_fit = design.y * design.weights - weighted_residuals
            if (weighted_residuals - before).std() <= SETTLED * weighted_fit.std():
                break
            context.progress((n_passes - 1) / MOST_PASSES)
        else:
            notes.append(Message("model.effects_unsettled", passes=MOST_PASSES))
        self.effects = design.in_units(effects)
        self.report = FitReport(design.mean_with(effects), notes=tuple(notes), details={"passes": n_passes})


class NonlinearA(Mixture):
    """A marker's variance is multiplied by curvature^(|effect| / sd − 2), up to the fifth power (VanRaden 2008)."""

    shares = multiples = np.ones(1)

    def __init__(self, *, curvature: float) -> None:
        self.curvature = curvature

    def reweighted(self, effects: np.ndarray) -> np.ndarray:
        variances = self.curvature ** np.minimum(np.abs(effects) / (effects.std() or 1) - 2, 5)
        return variances / variances.mean()


def _reml_variances(lines: MarkerRows, design: Design, generator: np.random.Generator) -> tuple[float, float]:
    """Estimate the genetic and residual variances of the standardised values, by GBLUP on a sample of the lines."""
    rows = np.sort(generator.permutation(len(lines))[:LINES_FOR_VARIANCES])
    fit = gblup_fit(lines.matrix.select(lines.lines[rows]), design.y[rows], design.weights[rows].astype(float))
    per_step = 1 / lines.matrix.scale / design.per_copy**2
    genetic = fit.genetic * per_step * design.marker_variance
    total = genetic + fit.residual
    genetic = total * float(np.clip(genetic / total, *HERITABILITIES))
    return genetic, total - genetic
