"""The factor-analytic model over locations (Smith, Cullis and Thompson 2001).

A line's effects at the locations have the covariance G = ΛΛ' + Ψ, with the loadings Λ and the specific variances Ψ.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gs_core.methods.seasons.likelihood import Covariance, Likelihood
from gs_core.methods.seasons.means import LINE, LOCATION, TRIAL, YEAR, Means
from gs_core.methods.seasons.search import FLOOR, Optimum, minimise
from gs_core.methods.seasons.variances import VarianceFit
from gs_core.methods.seasons.year_share import Penalty, year_share_penalty

# The likelihood can have several optima. So a further factor is started in this many directions, if cells are few.
N_STARTS = 3
FEW_CELLS = 20_000
# For standardised means: the least loading from which the first factor starts, and the typical one of a further factor.
LEAST_FIRST_LOADING = 0.3
FURTHER_LOADING = 0.15


@dataclass(frozen=True, eq=False)
class FactorFit:
    """The fitted model. Its loadings are on their principal axes, so that the first explains the most."""

    at: Likelihood
    n_parameters: int
    converged: bool

    @property
    def aic(self) -> float:
        """Akaike's criterion, of the restricted likelihood."""
        return self.at.deviance + 2 * self.n_parameters

    @property
    def log_likelihood(self) -> float:
        """The restricted log likelihood of the means, in the trait's unit."""
        means = self.at.means
        return float(-self.at.deviance / 2 - (len(means) - len(means.trials)) * np.log(means.unit))

    @cached_property
    def loadings(self) -> np.ndarray:
        """Λ, as locations × factors, in the trait's unit."""
        return self.at.covariance.loadings * self.at.means.unit

    @cached_property
    def specific(self) -> np.ndarray:
        """Each location's specific variance, in the square of the trait's unit. It may well be zero."""
        specific = self.at.covariance.specific
        return np.where(specific > 2 * FLOOR, specific, 0) * self.at.means.unit**2

    @property
    def genetic_covariance(self) -> np.ndarray:
        """G, as locations × locations."""
        return self.loadings @ self.loadings.T + np.diag(self.specific)


def count_parameters(n_locations: int, n_factors: int) -> int:
    """Count the free parameters of G. Rotations of the factors leave it as it is, and are not counted."""
    return n_locations * (n_factors + 1) - n_factors * (n_factors - 1) // 2


def most_factors(n_locations: int) -> int:
    """Give the most factors that need no more parameters than G has distinct elements."""
    n_elements = n_locations * (n_locations + 1) // 2
    return sum(count_parameters(n_locations, n_factors) <= n_elements for n_factors in range(1, n_locations))


class _Factors:
    """The parameters of the model: the loadings by factor, the specific variances, and those of the other `terms`.

    The lines' scores covary as in `base`.
    """

    def __init__(self, means: Means, base: Covariance, terms: list[str], n_factors: int) -> None:
        self.means = means
        self.base = base
        self.terms = terms
        self.n_locations = len(means.locations)
        self.n_loadings = self.n_locations * n_factors
        self.lower = np.append(np.full(self.n_loadings, -np.inf), np.full(self.n_locations + len(terms), FLOOR))

    def values_of(self, covariance: Covariance) -> np.ndarray:
        return self._packed(covariance.loadings, covariance.specific, covariance.interactions)

    def _packed(self, loadings: np.ndarray, specific: np.ndarray, interactions: dict[str, float]) -> np.ndarray:
        return np.concatenate([loadings.T.ravel(), specific, [interactions[term] for term in self.terms]])

    def covariance(self, values: np.ndarray) -> Covariance:
        loadings, specific, others = np.split(values, [self.n_loadings, self.n_loadings + self.n_locations])
        return replace(
            self.base,
            loadings=loadings.reshape(-1, self.n_locations).T,
            specific=specific,
            interactions={TRIAL: FLOOR} | dict(zip(self.terms, others, strict=True)),
        )

    def gradient(self, values: np.ndarray, at: Likelihood) -> np.ndarray:
        return self._packed(at.gradient.loadings, at.gradient.specific, at.gradient.interactions)

    def penalty(self, values: np.ndarray) -> Penalty:
        if YEAR not in self.terms:
            return Penalty.none(len(values))
        places = np.arange(len(values))
        loadings = np.where(places < self.n_loadings, values, 0)
        of_year = (places == self.n_loadings + self.n_locations + self.terms.index(YEAR)).astype(float)
        # Lasting merit is what the factors explain at the average location.
        merit = loadings @ loadings / self.n_locations
        return year_share_penalty(merit, 2 * loadings / self.n_locations, of_year @ values, of_year)

    def variates(self, at: Likelihood) -> np.ndarray:
        means = self.means
        cells = np.arange(len(means))
        variates = np.zeros((len(means), len(self.lower)))
        totals = np.zeros((len(means.lines), self.n_locations))
        np.add.at(totals, (means.line, means.location), at.Py)
        spread_totals = self.base.times_kinship(totals)[means.line]
        for factor in range(at.n_factors):
            start = factor * self.n_locations
            variates[:, start : start + self.n_locations] = at.loadings[:, [factor]] * spread_totals
            variates[cells, start + means.location] += at.scores[means.line, factor]
        variates[cells, self.n_loadings + means.location] = totals[means.line, means.location]
        for number, term in enumerate(self.terms):
            variates[:, self.n_loadings + self.n_locations + number] = means.shared_sums(term, at.Py)
        return variates


def fit_factors(alike: VarianceFit, n_factors: int, on_step: Callable[[], None] = lambda: None) -> FactorFit:
    """Fit one factor after another by REML, starting from the model in which all locations are `alike`.

    Cohorts and relationships keep the shares of the scores' variance that they have of the lines' in that model, and
    what relatives share of line × year keeps its variance.
    """
    means = alike.at.means
    start = _one_factor(alike)
    terms = list(start.interactions)
    if LOCATION not in means.separable_terms:
        # No line returns to a location, so what is peculiar to a trial is part of its location's specific variance.
        terms.remove(TRIAL)
        start = replace(start, specific=start.specific + start.interactions[TRIAL])

    def fitted_from(covariance: Covariance) -> Optimum:
        parameters = _Factors(means, start, terms, covariance.loadings.shape[1])
        return minimise(parameters, parameters.values_of(covariance), on_step)

    optimum = fitted_from(start)
    for _ in range(1, n_factors):
        optimum = min(map(fitted_from, _with_further_factor(optimum.at)), key=lambda found: found.deviance)
    covariance = optimum.at.covariance
    rotated = Likelihood(means, replace(covariance, loadings=_on_principal_axes(covariance.loadings)))
    # G takes the place of two variances: that of the line, and that of line × location or of the trial.
    n_others = alike.n_parameters - 2
    return FactorFit(rotated, count_parameters(len(means.locations), n_factors) + n_others, optimum.converged)


def _one_factor(alike: VarianceFit) -> Covariance:
    """Write the model in which all locations are alike as one factor, whose scores have a variance of 1."""
    covariance = alike.at.covariance
    line_variance = alike.variances[LINE] / alike.at.means.unit**2
    loading = max(np.sqrt(line_variance), LEAST_FIRST_LOADING)
    # Lines that hardly differ overall may still differ at each location, so their scores need a variance of their own.
    own = covariance.own + loading**2 - line_variance
    return replace(
        covariance, loadings=loading * covariance.loadings, own=own / loading**2, shared=covariance.shared / loading
    )


def _with_further_factor(at: Likelihood) -> list[Covariance]:
    """Give starting values with one more factor, in the directions in which the deviance falls fastest."""
    covariance = at.covariance
    directions = np.linalg.eigh(at.gradient.between_locations).eigenvectors.T
    n_starts = N_STARTS if len(at.means) <= FEW_CELLS else 1
    length = FURTHER_LOADING * np.sqrt(len(directions))
    return [
        replace(covariance, loadings=np.column_stack([covariance.loadings, length * direction]))
        for direction in directions[:n_starts]
    ]


def _on_principal_axes(loadings: np.ndarray) -> np.ndarray:
    """Rotate the loadings to their principal axes, each with a sum that is not negative."""
    rotated = loadings @ np.linalg.svd(loadings, full_matrices=False).Vh.T
    return rotated * np.where(rotated.sum(axis=0) < 0, -1, 1)
