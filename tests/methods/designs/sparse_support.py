"""Simulated kinships, and a slow, obvious twin of the default model in a sparse trial."""

import numpy as np

from gs_core.domain.designs import PlanningVariances
from gs_core.methods.designs.sparse import Testing
from gs_core.methods.designs.sparse.accuracy import FIELD_LEFT


def family_dosages(n_lines, generator, family_size=10, n_markers=600):
    """Simulate inbred lines in families of two out of twelve parents, with chromosomes of 50 markers."""
    parents = 2 * generator.integers(0, 2, (12, n_markers))
    crosses = np.array([generator.choice(12, 2, replace=False) for _ in range(n_lines // family_size + 1)])
    mothers, fathers = crosses[np.arange(n_lines) // family_size].T
    crossovers = generator.random((n_lines, n_markers)) < np.where(np.arange(n_markers) % 50, 0.025, 0.5)
    return np.where(crossovers.cumsum(axis=1) % 2, parents[mothers], parents[fathers])


def family_kinship(n_lines, generator, family_size=10):
    """Give the genomic relationships of simulated families, with a quarter of the variance as the lines' own."""
    dosages = family_dosages(n_lines, generator, family_size)
    centred = dosages - dosages.mean(axis=0)
    G = centred @ centred.T
    return 0.75 * G / G.diagonal().mean() + 0.25 * np.eye(n_lines)


def request(n_entries, n_sites, budget, *, kinship=None, n_checks=0, seed_plots=1000, **choices):
    """Make a request whose first entries are the checks."""
    usual = {"capacities": (None,) * n_sites, "variances": PlanningVariances()}
    is_check = np.arange(n_entries) < n_checks
    most_plots = np.broadcast_to(seed_plots, n_entries)
    return Testing(kinship, is_check, most_plots, budget=budget, **usual | choices)


class PlotModel:
    """The default model written out plot by plot. `weights` take the plots' values to the entries' predictions."""

    def __init__(self, testing, copies):
        variances = testing.variances
        n_entries = len(copies)
        entries, sites = np.repeat(np.nonzero(copies), copies[copies > 0], axis=1)
        K = np.eye(n_entries) if testing.kinship is None else testing.kinship
        self.G = variances.line * K
        self.Z = np.eye(n_entries)[entries]
        X = np.eye(testing.n_sites)[sites]
        without_interaction = self.Z @ self.G @ self.Z.T
        without_interaction += (variances.error + FIELD_LEFT * variances.field) * np.eye(len(entries))
        assumed = without_interaction + variances.line_by_site * (self.Z @ self.Z.T) * (X @ X.T)
        self.V = without_interaction + variances.line_by_site * (self.Z @ K @ self.Z.T) * (X @ X.T)
        inverse = np.linalg.inv(assumed)
        P = inverse - inverse @ X @ np.linalg.pinv(X.T @ inverse @ X) @ X.T @ inverse
        self.weights = self.G @ self.Z.T @ P
        self.is_test = testing.is_test

    def moments(self):
        """Give each entry's true variance, covariance and predicted variance, as deviations from the tests' mean."""
        H = np.eye(len(self.G)) - self.is_test / self.is_test.sum()
        weights = H @ self.weights
        return (
            np.diag(H @ self.G @ H.T),
            np.diag(weights @ self.Z @ self.G @ H.T),
            np.diag(weights @ self.V @ weights.T),
        )

    def accuracy(self):
        true, covariance, predicted = (moment[self.is_test].sum() for moment in self.moments())
        return covariance / np.sqrt(true * predicted)


def simulated_trials(testing, copies, n_trials, generator):
    """Simulate genetic values and plots, and predict the values. Give both for the tests, as tests × trials."""
    variances = testing.variances
    n_entries = len(copies)
    root = np.eye(n_entries) if testing.kinship is None else np.linalg.cholesky(testing.kinship)
    entries, sites = np.repeat(np.nonzero(copies), copies[copies > 0], axis=1)
    true = np.sqrt(variances.line) * root @ generator.normal(size=(n_entries, n_trials))
    by_site = np.sqrt(variances.line_by_site) * root @ generator.normal(size=(testing.n_sites, n_entries, n_trials))
    errors = generator.normal(0, np.sqrt(variances.error + FIELD_LEFT * variances.field), (len(entries), n_trials))
    values = 10 * sites[:, None] + true[entries] + by_site[sites, entries] + errors
    predicted = PlotModel(testing, copies).weights @ values
    return tuple(part[testing.is_test] - part[testing.is_test].mean(axis=0) for part in (true, predicted))
