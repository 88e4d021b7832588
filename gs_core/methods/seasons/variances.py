"""The variances of line, line × year, line × location and their product, with every location alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.seasons.kin import Relatives, group_columns, year_columns
from gs_core.methods.seasons.likelihood import Covariance, Likelihood
from gs_core.methods.seasons.means import LINE, LOCATION, PRODUCT, TRIAL, YEAR, Means
from gs_core.methods.seasons.search import FLOOR, Optimum, minimise
from gs_core.methods.seasons.year_share import Penalty, year_share_penalty

# The lines' variance is that of two parameters: the part that follows their relationships, and each line's own.
ADDITIVE = "additive"
OWN = "own"
# The line × year effects that relatives share.
RELATIVES_IN_YEAR = "relatives:year"
# The errors of trials that measure none are updated this often, against the usual error with these degrees of freedom.
ERROR_ROUNDS = 4
USUAL_ERROR_DEGREES = 10


@dataclass(frozen=True, eq=False)
class VarianceFit:
    """The fitted model, in which a line has one value for all locations.

    `variances` and their `standard_errors` are by term, in the square of the trait's unit. A term that the data cannot
    separate is absent, and its variance is then part of the others. A variance of zero has no standard error.
    `additive_share` is the share of the lines' variance that follows their relationships.
    """

    at: Likelihood
    variances: dict[str, float]
    standard_errors: dict[str, float]
    additive_share: float
    n_group_columns: int
    n_parameters: int
    converged: bool

    @property
    def aic(self) -> float:
        """Akaike's criterion, of the restricted likelihood."""
        return self.at.deviance + 2 * self.n_parameters

    @property
    def genetic_covariance(self) -> np.ndarray:
        """The covariance of a line's effects at the locations, as locations × locations."""
        return self.variances[LINE] + self.variances.get(LOCATION, 0) * np.eye(len(self.at.means.locations))

    @property
    def variance_in_a_trial(self) -> float:
        """The variance of a line's mean in one new trial about its true value. The trial has the median error."""
        interactions = sum(variance for term, variance in self.variances.items() if term != LINE)
        means = self.at.means
        median_error = pd.Series(means.error).groupby(means.trial).median().median()
        return float(interactions + (self.at.covariance.variance_shared_in_year + median_error) * means.unit**2)


class _Variances:
    """The parameters of the model, which are one variance for each of the `terms`."""

    def __init__(self, means: Means, relatives: Relatives | None, groups: np.ndarray, *, has_prior: bool) -> None:
        self.means = means
        self.groups = groups
        self.has_prior = has_prior
        n_lines = len(means.lines)
        self.components = relatives.components.loc[means.lines].to_numpy() if relatives else np.empty((n_lines, 0))
        self.rest = relatives.rest[means.lines].to_numpy() if relatives else np.zeros(n_lines)
        self.year_columns = year_columns(means, self.components)
        self.terms = [OWN, *(term for term in means.separable_terms if term != LINE), TRIAL]
        if relatives:
            self.terms.append(ADDITIVE)
        if self.year_columns:
            self.terms.append(RELATIVES_IN_YEAR)
        self.lower = np.full(len(self.terms), FLOOR)
        self.start = np.array([0.2 if term in (OWN, ADDITIVE, TRIAL) else 0.05 for term in self.terms])

    def penalty(self, values: np.ndarray) -> Penalty:
        if not self.has_prior or YEAR not in self.terms:
            return Penalty.none(len(values))
        of_merit = np.isin(self.terms, [OWN, ADDITIVE]).astype(float)
        of_year = np.isin(self.terms, YEAR).astype(float)
        return year_share_penalty(of_merit @ values, of_merit, of_year @ values, of_year)

    def covariance(self, values: np.ndarray) -> Covariance:
        variances = dict(zip(self.terms, values, strict=True))
        additive = variances.get(ADDITIVE, 0)
        n_locations = len(self.means.locations)
        return Covariance(
            loadings=np.ones((n_locations, 1)),
            specific=np.full(n_locations, variances.get(LOCATION, 0.0)),
            interactions={term: variances[term] for term in (YEAR, PRODUCT, TRIAL) if term in variances},
            own=variances[OWN] + additive * self.rest,
            shared=np.hstack([self.groups, np.sqrt(additive) * self.components]),
            shared_in_year={year: np.sqrt(variances[RELATIVES_IN_YEAR]) * Q for year, Q in self.year_columns.items()},
        )

    def gradient(self, values: np.ndarray, at: Likelihood) -> np.ndarray:
        gradient = at.gradient
        by_term = gradient.interactions | {OWN: gradient.own.sum(), LOCATION: gradient.specific.sum()}
        if ADDITIVE in self.terms:
            through_components = gradient.shared[self.groups.shape[1] :].sum() / values[self.terms.index(ADDITIVE)]
            by_term[ADDITIVE] = through_components + gradient.own @ self.rest
        if RELATIVES_IN_YEAR in self.terms:
            by_term[RELATIVES_IN_YEAR] = gradient.shared_in_year / values[self.terms.index(RELATIVES_IN_YEAR)]
        return np.array([by_term[term] for term in self.terms])

    def variates(self, at: Likelihood) -> np.ndarray:
        means = self.means
        totals = means.by_line @ at.Py
        by_term = {term: means.shared_sums(term, at.Py) for term in means.labels}
        by_term[OWN] = totals[means.line]
        by_term[ADDITIVE] = (self.components @ (self.components.T @ totals) + self.rest * totals)[means.line]
        by_term[RELATIVES_IN_YEAR] = np.zeros(len(means))
        for Q, is_in_year in zip(self.year_columns.values(), at.weights[:, 1:].T, strict=True):
            totals_in_year = means.by_line @ (is_in_year * at.Py)
            by_term[RELATIVES_IN_YEAR] += is_in_year * (Q @ (Q.T @ totals_in_year))[means.line]
        return np.column_stack([by_term[term] for term in self.terms])


def fit_plain(means: Means, *, with_cohorts: bool, on_step: Callable[[], None] = lambda: None) -> VarianceFit:
    """Estimate the variances by plain REML, with unrelated lines. Without cohorts, this is the textbook model."""
    _require_repeated_lines(means)
    parameters = _Variances(means, None, group_columns(means, with_cohorts=with_cohorts), has_prior=False)
    return _as_fit(parameters, minimise(parameters, parameters.start, on_step))


def fit_variances(
    means: Means, relatives: Relatives | None = None, on_step: Callable[[], None] = lambda: None
) -> VarianceFit:
    """Fit the model for the lines' values: with cohorts, any relatives, and the prior of `year_share.py`.

    A trial that measures no error gets a larger one if it proves noisier than the others. The fit's means have those.
    """
    _require_repeated_lines(means)
    parameters = _Variances(means, relatives, group_columns(means, with_cohorts=True), has_prior=True)
    optimum = minimise(parameters, parameters.start, on_step)
    for _ in range(0 if means.is_measured.all() else ERROR_ROUNDS):
        parameters.means = replace(means, error=_errors_by_residuals(optimum.at))
        optimum = minimise(parameters, optimum.values, on_step)
    return _as_fit(parameters, optimum)


def _require_repeated_lines(means: Means) -> None:
    if LINE not in means.separable_terms:
        raise InputError(Message("seasons.no_repeated_lines"))


def _errors_by_residuals(at: Likelihood) -> np.ndarray:
    """Give the cells' error variances, raised in each trial that measures none as far as its residuals call for.

    A cell's residual is its error and its line × trial effect together. A trial's mean square of those is over their
    effective degrees of freedom, and is shrunk towards the usual.
    """
    means = at.means
    of_trial = at.covariance.interactions[TRIAL]
    given = means.table["error"].fillna(0).to_numpy() / means.unit**2
    variances = of_trial + means.error
    squares = means.by_trial @ (variances * at.Py) ** 2
    degrees = means.by_trial @ (variances * (at.gradient.errors + at.Py**2))
    usual = of_trial + given
    estimates = (squares[means.trial] + USUAL_ERROR_DEGREES * usual) / (degrees[means.trial] + USUAL_ERROR_DEGREES)
    return np.where(means.is_measured, given, np.maximum(estimates - of_trial, given))


def _as_fit(parameters: _Variances, optimum: Optimum) -> VarianceFit:
    """Put the estimates in the trait's unit, and sum the parts of the lines' variance."""
    means = parameters.means
    terms = parameters.terms
    estimates = np.where(optimum.values > 2 * FLOOR, optimum.values, 0)
    errors = _error_covariance(optimum, estimates > 0)

    parts_of_term = {term: [term] for term in (*means.separable_terms, TRIAL)} | {LINE: [OWN, ADDITIVE]}
    if PRODUCT not in terms:
        parts_of_term[PRODUCT] = parts_of_term.pop(TRIAL)
    variances = {}
    standard_errors = {}
    for term, parts in parts_of_term.items():
        weights = np.isin(terms, parts) * means.unit**2
        variances[term] = float(weights @ estimates)
        if variances[term] > 0:
            standard_errors[term] = float(np.sqrt(weights @ errors @ weights))
    additive = estimates[np.isin(terms, ADDITIVE)].sum() * means.unit**2
    return VarianceFit(
        at=optimum.at,
        variances=variances,
        standard_errors=standard_errors,
        additive_share=float(additive / variances[LINE]) if variances[LINE] else 0.0,
        n_group_columns=parameters.groups.shape[1],
        n_parameters=len(terms),
        converged=optimum.converged,
    )


def _error_covariance(optimum: Optimum, is_free: np.ndarray) -> np.ndarray:
    """Give the covariance of the estimates' errors, with those that lie at a bound taken as known."""
    errors = np.zeros_like(optimum.information)
    free = np.ix_(is_free, is_free)
    errors[free] = 2 * np.linalg.pinv(optimum.information[free], hermitian=True)
    return errors
