"""The variances of a series, by average-information REML (Gilmour, Thompson and Cullis 1995).

A trial's departure is the logarithm of its noise variance over the typical one (see `parameters.py`). The departures
are random effects, whose variance `spread` is estimated too, by Laplace's approximation. If the trials do not differ,
the departures therefore shrink to zero. `layout` describes the parameter vector `values`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError

from gs_core.methods.mixed.series.cells import Cells
from gs_core.methods.mixed.series.likelihood import Block, Likelihood
from gs_core.methods.mixed.series.noise import Noise
from gs_core.methods.mixed.series.parameters import LINE_BY_TRIAL, PLOT_ERROR, Parameters, Slopes

MOST_STEPS = 60
# The search ends when a step predicts a smaller fall in the deviance than this. The deviance grows with the number of
# cells, so beyond TOLERANCE_CELLS the tolerance grows in proportion.
TOLERANCE = 2e-3
TOLERANCE_CELLS = 2000
# One step changes a departure or the power by at most LONGEST_LOG_STEP. With several kernels, it removes at most the
# share MOST_SHRINKING of a kernel's variance.
LONGEST_LOG_STEP = 1.0
MOST_SHRINKING = 0.9
# The spread is the variance of the departures. Without an upper bound on it, they could drift off together while the
# variances make up for them.
FIRST_SPREAD = 0.1
LEAST_SPREAD = 1e-6
MOST_SPREAD = 25.0
SPREAD_UPDATES = 10


@dataclass(frozen=True, eq=False)
class Variances:
    """The variance components of a series of trials.

    `terms` has every term's variance in a typical trial, and `genetic` those of the kernels. `deviance` includes the
    penalties, and serves to compare sets of kernels. `gain_of_departures` is about how much higher it would be if all
    trials had the same errors. `of_trials` has the departures, followed by their power (see `parameters.py`).
    """

    terms: dict[str, float]
    genetic: dict[str, float]
    noise: Noise
    deviance: float
    gain_of_departures: float
    converged: bool
    of_trials: np.ndarray


def estimate_variances(
    cells: Cells,
    blocks: Sequence[Block],
    noise_terms: Sequence[str],
    *,
    trials_differ: bool = True,
    near: Variances | None = None,
) -> Variances:
    """Estimate the variances of the kernels in `blocks` and of the `noise_terms` by penalised REML.

    The cells' values must have a variance near 1 within trials, and `noise_terms` must include the plot error. With
    `trials_differ`, trials get their own scales and error variances. `near` is a fit of the same cells with these
    kernels or more, from which the search then starts.
    """
    present = np.flatnonzero(cells.lines_in_trial)
    layout = Parameters(_in_trials(cells, present), blocks, noise_terms, trials_differ)
    search = _Search(layout, blocks, layout.start() if near is None else _start_near(near, layout))
    converged = search.minimise()
    terms = layout.variances(search.values)
    noise = search.at.noise

    def for_all_trials(values: np.ndarray, typical: float) -> np.ndarray:
        whole = np.full(cells.n_trials, typical)
        whole[present] = values
        return whole

    noise = Noise(
        noise.interactions,
        for_all_trials(noise.scales, 1.0),
        for_all_trials(noise.line_by_trial, terms.get(LINE_BY_TRIAL, 0.0)),
        for_all_trials(noise.plot_error, terms[PLOT_ERROR]),
    )
    deviance = search.at.deviance + layout.penalty(search.values, search.spread) + search.cost_of_departures
    genetic = layout.genetic(search.values)
    of_trials = search.values[len(terms) :]
    return Variances(terms, genetic, noise, deviance, search.gain_of_departures, converged, of_trials)


def _start_near(near: Variances, layout: Parameters) -> np.ndarray:
    """Return starting values from an earlier fit. The first kernel also takes the variance of those left out."""
    values = layout.start()
    values[: len(layout.terms)] = [near.terms[term] for term in layout.terms]
    values[0] += sum(variance for name, variance in near.genetic.items() if name not in layout.kernels)
    if len(layout.trials):
        values[len(layout.terms) :] = near.of_trials
    return values


class _Search:
    """Newton's method on the penalised deviance. `values` are the parameters, and `at` the likelihood there."""

    def __init__(self, layout: Parameters, blocks: Sequence[Block], start: np.ndarray) -> None:
        self.layout = layout
        self.blocks = blocks
        self.spread = FIRST_SPREAD
        self.values = start
        self.at = self._likelihood(self.values)

    def _likelihood(self, values: np.ndarray) -> Likelihood:
        layout = self.layout
        return Likelihood(layout.cells, self.blocks, layout.genetic(values), layout.noise(values))

    def minimise(self) -> bool:
        """Iterate to the minimum, and return whether the search converged."""
        last_move = np.zeros(self.layout.size)
        tolerance = TOLERANCE * max(1, len(self.layout.cells) / TOLERANCE_CELLS)
        for _ in range(MOST_STEPS):
            step, curvature = self._plan_step(self.layout.slopes(self.values, self.at))
            predicted_fall = step @ curvature @ step / 2
            if predicted_fall < tolerance:
                return True
            # A step that turns back shows that the last went too far, and by how much.
            turning = step @ curvature @ last_move
            if turning < 0:
                step /= 1 + min(-turning / (last_move @ curvature @ last_move), 1)
            before = self.values
            if not self._take(step):
                # No step lowers the deviance. That counts as converged if little was left to gain.
                return bool(predicted_fall < 100 * tolerance)
            last_move = self.values - before
        return False

    def _plan_step(self, of_deviance: Slopes) -> tuple[np.ndarray, np.ndarray]:
        """Update the variance of the departures (MacKay 1992), then return Newton's step and the curvature."""
        layout = self.layout
        departures = self.layout.departures
        for updates_left in reversed(range(SPREAD_UPDATES if len(layout.trials) else 1)):
            slopes = of_deviance + layout.penalty_slopes(self.values, self.spread)
            step, covariance = _newton_step(layout.lower - self.values, layout.upper - self.values, slopes)
            if updates_left:
                # The effective number of departures that the data determine.
                n_determined = np.sum(1 - covariance.diagonal()[departures] / self.spread)
                squares = np.sum((self.values + step)[departures] ** 2)
                self.spread = float(np.clip(squares / max(n_determined, 1e-9), LEAST_SPREAD, MOST_SPREAD))
        # Laplace's log-determinant term. It penalises the departures for their freedom to fit noise.
        precision = slopes.curvature[departures, departures] / 2
        sizes = self.values[departures]
        self.cost_of_departures = float(np.linalg.slogdet(precision * self.spread)[1])
        self.gain_of_departures = float(sizes @ precision @ sizes) - self.cost_of_departures
        return step, slopes.curvature

    def _take(self, step: np.ndarray) -> bool:
        """Move along `step`, shortening it until the penalised deviance falls. Returns whether it fell."""
        layout = self.layout
        n_kernels = len(self.layout.kernels)
        before = self.at.deviance + layout.penalty(self.values, self.spread)
        step = step * LONGEST_LOG_STEP / np.abs(step[len(layout.terms) :]).max(initial=LONGEST_LOG_STEP)
        if n_kernels > 1:
            step *= MOST_SHRINKING / np.max(-step[:n_kernels] / self.values[:n_kernels], initial=MOST_SHRINKING)
        for length in 0.4 ** np.arange(10):
            values = np.clip(self.values + length * step, layout.lower, layout.upper)
            try:
                tried = self._likelihood(values)
            except LinAlgError:
                continue
            if tried.deviance + layout.penalty(values, self.spread) < before:
                self.values = values
                self.at = tried
                return True
        return False


def _newton_step(least: np.ndarray, most: np.ndarray, slopes: Slopes) -> tuple[np.ndarray, np.ndarray]:
    """Return Newton's step, with each element kept from `least` to `most`, and the covariance of the estimates.

    The first element to cross its bound is fixed there, and the others are solved again, until none crosses.
    """
    # A little is added to the diagonal, so that confounded terms take short steps.
    curvature = slopes.curvature + np.diag(1e-6 * slopes.curvature.diagonal() + 1e-9)
    free = np.where(slopes.gradient > 0, least < 0, most > 0)
    step = np.zeros(len(free))
    while True:
        covariance = np.zeros_like(curvature)
        covariance[np.ix_(free, free)] = 2 * np.linalg.inv(curvature[np.ix_(free, free)])
        step[free] = 0
        step -= covariance @ (slopes.gradient + curvature @ step) / 2
        allowed = np.clip(step, least, most)
        crossing = np.flatnonzero(allowed != step)
        if not len(crossing):
            return step, covariance
        first = crossing[np.argmin(allowed[crossing] / step[crossing])]
        step[first] = allowed[first]
        free[first] = False


def _in_trials(cells: Cells, trials: np.ndarray) -> Cells:
    """Recode the cells to these `trials` only. The other trials must have no cell."""
    return replace(
        cells,
        trial=np.searchsorted(trials, cells.trial),
        years=np.unique(cells.years[trials], return_inverse=True)[1],
        locations=np.unique(cells.locations[trials], return_inverse=True)[1],
        error_degrees=cells.error_degrees[trials],
        error_squares=cells.error_squares[trials],
    )
