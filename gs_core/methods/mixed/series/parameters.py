"""The parameters that REML estimates in a series, their prior, and the derivatives of the deviance.

Besides each term's variance, each trial has a departure u: its noise variance, in the trait's unit, is exp(u) times the
typical one. The trial's scale is exp(power × u / 2), with one power for the whole series. At a power of 0, a trial with
more variance is only noisier, and gets less weight. At 1, its genetic effects and noise are magnified alike. At 2, all
trials have the same weight.

The kernels are highly correlated, so plain REML often gives one of them all the genetic variance, by chance. Their
shares therefore have a Dirichlet(2, ..., 2) prior, which keeps each above zero, as Chung et al. (2013) do for a single
variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gs_core.methods.mixed.series.cells import LOCATION, YEAR, Cells
from gs_core.methods.mixed.series.likelihood import Block, Likelihood
from gs_core.methods.mixed.series.noise import Noise

LINE_BY_TRIAL = "line × environment"
PLOT_ERROR = "residual"
# Only trials with at least FEWEST_LINES get a departure, and of those only the MOST_TRIALS largest.
FEWEST_LINES = 8
MOST_TRIALS = 400
# The cells' values have a variance near 1, so this bound holds in any unit.
LEAST_ERROR = 1e-5
# The mean and variance of the power's normal prior. The mean, 2, is also its upper bound.
USUAL_POWER = 2.0
POWER_VARIANCE = 1.0


@dataclass(frozen=True, eq=False)
class Slopes:
    """A gradient, and a curvature that has no negative eigenvalue."""

    gradient: np.ndarray
    curvature: np.ndarray

    def __add__(self, other: "Slopes") -> "Slopes":
        return Slopes(self.gradient + other.gradient, self.curvature + other.curvature)


class Parameters:
    """The layout, bounds and prior of the parameter vector, which the methods call `values`.

    It holds the kernels' variances, the noise terms' variances, the departures of `trials`, and last the power.
    """

    def __init__(self, cells: Cells, blocks: Sequence[Block], noise_terms: Sequence[str], trials_differ: bool) -> None:
        self.cells = cells
        self.kernels = list(blocks[0].kernels)
        self.terms = [*self.kernels, *noise_terms]
        self.kernel_sizes = np.array([np.mean([block.size_of(name) for block in blocks]) for name in self.kernels])
        largest = np.sort(np.argsort(-cells.lines_in_trial, kind="stable")[:MOST_TRIALS])
        self.trials = largest[cells.lines_in_trial[largest] >= FEWEST_LINES]
        if not trials_differ or len(self.trials) < 2:
            self.trials = self.trials[:0]
        self.departures = slice(len(self.terms), len(self.terms) + len(self.trials))
        self.size = self.departures.stop + 1
        self.error_place = self.terms.index(PLOT_ERROR)
        self.lower = np.full(self.size, -np.inf)
        self.lower[: len(self.terms)] = 0
        self.lower[self.error_place] = LEAST_ERROR
        self.lower[-1] = 0
        self.upper = np.full(self.size, np.inf)
        self.upper[-1] = USUAL_POWER

    def start(self) -> np.ndarray:
        """Return starting values, with a power of 1 and departures from the trials' observed variances.

        The terms other than the plot error share half of the typical variance equally. The plot error starts from the
        replicates or, without any, at the other half.
        """
        cells = self.cells
        values = np.zeros(self.size)
        spreads = np.bincount(cells.trial, cells.value**2) / np.maximum(cells.lines_in_trial - 1, 1)
        log_spreads = np.log(np.maximum(spreads[self.trials], LEAST_ERROR))
        usual_spread = np.exp(log_spreads.mean()) if len(self.trials) else np.mean(cells.value**2) + LEAST_ERROR
        values[self.departures] = log_spreads - np.log(usual_spread)
        values[-1] = 1 if len(self.trials) else USUAL_POWER
        values[: len(self.terms)] = usual_spread / 2 / max(len(self.terms) - 1, 1)
        values[: len(self.kernels)] /= self.kernel_sizes
        squares = cells.error_squares @ np.exp(-self._departures_by_trial(values))
        degrees = cells.error_degrees.sum()
        values[self.error_place] = max(squares / degrees if degrees else usual_spread / 2, LEAST_ERROR)
        return values

    def variances(self, values: np.ndarray) -> dict[str, float]:
        """Return every term's variance, by name."""
        return dict(zip(self.terms, values.tolist(), strict=False))

    def genetic(self, values: np.ndarray) -> dict[str, float]:
        """Return the kernels' variances, by name."""
        return dict(zip(self.kernels, values.tolist(), strict=False))

    def _departures_by_trial(self, values: np.ndarray) -> np.ndarray:
        """Return the departure of every trial, with 0 for those that are not given one."""
        departures = np.zeros(self.cells.n_trials)
        departures[self.trials] = values[self.departures]
        return departures

    def _noise_factors(self, values: np.ndarray) -> np.ndarray:
        """Return each trial's noise variance, after scaling, as a multiple of the typical one."""
        return np.exp((1 - values[-1]) * self._departures_by_trial(values))

    def noise(self, values: np.ndarray) -> Noise:
        """Return the noise R that these parameters describe."""
        variances = self.variances(values)
        factors = self._noise_factors(values)
        return Noise(
            {term: variances[term] for term in (YEAR, LOCATION) if term in variances},
            np.exp(values[-1] * self._departures_by_trial(values) / 2),
            variances.get(LINE_BY_TRIAL, 0.0) * factors,
            variances[PLOT_ERROR] * factors,
        )

    def penalty(self, values: np.ndarray, spread: float) -> float:
        """−2 log of the prior density, which is 0 at its peak. `spread` is the variance of the departures."""
        total = np.sum(values[self.departures] ** 2) / spread + (values[-1] - USUAL_POWER) ** 2 / POWER_VARIANCE
        if len(self.kernels) > 1:
            parts = self.kernel_sizes * values[: len(self.kernels)]
            total -= 2 * np.log(parts / parts.mean()).sum()
        return float(total)

    def penalty_slopes(self, values: np.ndarray, spread: float) -> Slopes:
        """Return the gradient and curvature of `penalty`."""
        precisions = np.zeros(self.size)
        precisions[self.departures] = 1 / spread
        precisions[-1] = 1 / POWER_VARIANCE
        gradient = 2 * precisions * values
        curvature = np.diag(2 * precisions)
        gradient[-1] -= 2 * USUAL_POWER / POWER_VARIANCE
        n_kernels = len(self.kernels)
        if n_kernels > 1:
            variances = values[:n_kernels]
            of_log_shares = np.diag(1 / variances) - self.kernel_sizes / (self.kernel_sizes @ variances)
            gradient[:n_kernels] = -2 * of_log_shares.sum(axis=0)
            curvature[:n_kernels, :n_kernels] = 2 * of_log_shares.T @ of_log_shares
        return Slopes(gradient, curvature)

    def slopes(self, values: np.ndarray, at: Likelihood) -> Slopes:
        """Return the deviance's gradient, and the average information as its curvature.

        `at` is the likelihood at `values`. A parameter's working variate is the derivative of V in it, times Py.
        """
        cells = self.cells
        Py = at.Py
        gradient = np.zeros(self.size)
        variates = np.zeros((len(cells), self.size))
        of_cells = at.effect_slopes(sparse.eye_array(len(cells), format="csr"))
        factors = self._noise_factors(values)[cells.trial]
        cell_changes = {PLOT_ERROR: factors / cells.plots, LINE_BY_TRIAL: factors}
        for place, term in enumerate(self.terms):
            if term in self.kernels:
                gradient[place], variates[:, place] = at.kernel_slope(term)
            elif term in cell_changes:
                gradient[place] = of_cells @ cell_changes[term]
                variates[:, place] = Py * cell_changes[term]
            else:
                incidence = cells.by_interaction[term]
                gradient[place] = at.effect_slopes(incidence).sum()
                variates[:, place] = incidence @ (incidence.T @ Py)
        if len(self.trials):
            in_trial = cells.by_trial[:, self.trials].toarray()
            noise = at.noise.of_cells(cells)
            # Derivatives with respect to log(scale²) of each trial, and to the log of its noise variance after scaling.
            scale_slopes = cells.lines_in_trial[self.trials] - 1 - (at.deviations * Py) @ in_trial
            scale_variates = (in_trial * at.deviations[:, None] + at.variance_times(in_trial * Py[:, None])) / 2
            noise_slopes = (of_cells * noise) @ in_trial
            noise_variates = in_trial * (Py * noise)[:, None]
            power = values[-1]
            departures = values[self.departures]
            gradient[self.departures] = power * scale_slopes + (1 - power) * noise_slopes
            variates[:, self.departures] = power * scale_variates + (1 - power) * noise_variates
            gradient[-1] = (scale_slopes - noise_slopes) @ departures
            variates[:, -1] = (scale_variates - noise_variates) @ departures
        return Slopes(gradient, at.products(variates)) + self._slopes_within_cells(values, at.noise)

    def _slopes_within_cells(self, values: np.ndarray, noise: Noise) -> Slopes:
        """Return what the differences between replicate plots add to the gradient and the curvature."""
        cells = self.cells
        # How the logarithm of each trial's plot error, in the trait's unit, changes with each parameter.
        changes = np.zeros((cells.n_trials, self.size))
        changes[:, self.error_place] = 1 / values[self.error_place]
        changes[self.trials, np.arange(self.size)[self.departures]] = 1
        observed = cells.error_squares / (noise.plot_error * noise.scales**2)
        information = (cells.error_degrees + observed) / 2
        return Slopes((cells.error_degrees - observed) @ changes, changes.T @ (information[:, None] * changes))
