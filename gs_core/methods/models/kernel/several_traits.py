"""GBLUP of several traits at once, with unstructured covariances and any cells missing."""

import hashlib

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.mixed.components import Components, fit_components
from gs_core.methods.mixed.kernel import KernelSystem, Ratio
from gs_core.methods.mixed.traits import trait_covariances
from gs_core.methods.models.contract import FitReport, Inputs
from gs_core.methods.models.kernel.base import TARGETS_AT_ONCE
from gs_core.methods.models.line_values import MIN_TRAINING_LINES
from gs_core.methods.models.marker_effects import effects_table
from gs_core.methods.models.refitted import Refitted

MOST_CELLS, CELLS_FOR_COVARIANCES, LINES_IF_COMPLETE = 20_000, 2400, 2500
# As a share of a trait's variance. A smaller one counts as zero.
LEAST_VARIANCE = 1e-4
# A run fits each of its traits in turn, mostly on the same cells.
_last_estimate: dict[bytes, Components] = {}


def _covariances(lines: MarkerRows, values: np.ndarray, weights: np.ndarray) -> Components:
    """From a sample of the lines, if they are many, in which the traits with the fewest records come first."""
    known = ~np.isnan(values)
    is_plain = known.all() and np.ptp(weights) == 0
    generator = np.random.default_rng(0)
    order = np.argsort(generator.random(len(values)) * np.where(known, known.sum(axis=0), np.inf).min(axis=1))
    rows = order[:LINES_IF_COMPLETE] if is_plain else order[known[order].sum(axis=1).cumsum() <= CELLS_FOR_COVARIANCES]
    sample = lines.matrix.select(lines.lines[rows := np.sort(rows)])
    K, values, weights = sample.products(sample).astype(float) / lines.matrix.scale, values[rows], weights[rows]
    if (key := hashlib.sha256(K.tobytes() + values.tobytes() + weights.tobytes()).digest()) in _last_estimate:
        return _last_estimate[key]
    if is_plain:
        own = trait_covariances(K, values)
        found = Components(np.array([own.genetic, own.residual * weights[0, 0]]), own.converged)
    else:
        line, trait = np.nonzero(known[rows])
        roots = 1 / np.sqrt(weights[line, trait])
        terms = [K[np.ix_(line, line)], (line[:, None] == line) * np.outer(roots, roots)]
        found = fit_components(terms, values[line, trait], trait)
    if len(_last_estimate) > 100:
        _last_estimate.clear()
    return _last_estimate.setdefault(key, found)


class MultiTraitGBLUP(Refitted):
    """It predicts the trait of the first record. Each line's records are whitened by their residual covariance,
    which leaves one kernel over all cells."""

    def learn(self, context: Context) -> None:
        lead, markers = self.records["trait"].iloc[0], self.inputs.markers
        tables, left_out = {}, []
        for trait, table in self.values_by_trait.items():
            own = self.lead_values(markers.line_index) if trait == lead else table
            own = own[own.index.isin(markers.line_index)]
            if len(own) < MIN_TRAINING_LINES or is_constant(own["value"]):
                left_out.append(trait)
            else:
                tables[trait] = own
        table = pd.concat(tables, axis=1).sort_index()
        values, weights = (table.xs(name, axis=1, level=1).to_numpy(float) for name in ("value", "weight"))
        if (n_cells := int((~np.isnan(values)).sum())) > MOST_CELLS:
            raise InputError(Message("model.too_many_values", n_values=n_cells, most=MOST_CELLS))
        self.traits, self.lead, self.lines = list(tables), list(tables).index(lead), markers.select(table.index)
        if not self.learned:
            found = _covariances(self.lines, values, weights)
            self.learned = dict(zip("GR", found.covariances.tolist(), strict=True), converged=found.converged)
        self.G, self.R = np.array(self.learned["G"]), np.array(self.learned["R"])
        spread, self.measured_together = (
            np.nanvar(values, axis=0),
            ~np.isnan(values + values[:, [self.lead]]).all(axis=0),
        )
        self._solve(values, weights, self.R + np.diag(LEAST_VARIANCE * spread))
        self.has_variance = np.array([self.G.diagonal(), self.R.diagonal()]) > LEAST_VARIANCE * spread
        notes = []
        if left_out:
            notes.append(Message("model.helper_left_out", traits=left_out))
        if not self.learned["converged"]:
            notes.append(Message("model.covariances_not_converged"))
        if not self.has_variance[:, self.lead].all():
            notes.append(Message("model.trait_variance_zero"))
        variances = {"genetic": self.G[self.lead, self.lead], "residual": self.R[self.lead, self.lead]}
        details = {"converged": self.learned["converged"], "traits": self.traits}
        details |= {"genetic_covariances": self.learned["G"], "residual_covariances": self.learned["R"]}
        self.report = FitReport(float(self.system.fixed[self.lead]), variances, tuple(notes), details)

    def _solve(self, values: np.ndarray, weights: np.ndarray, R: np.ndarray) -> None:
        known = ~np.isnan(values)
        self.line, trait = np.nonzero(known)
        whitening = np.zeros((*values.shape, values.shape[1]))
        patterns, members = np.unique(known, axis=0, return_inverse=True)
        for at, own in enumerate(patterns):
            whitening[np.ix_(members.ravel() == at, own, own)] = np.linalg.inv(np.linalg.cholesky(R[np.ix_(own, own)]))
        X = whitening[self.line, trait] * np.sqrt(np.nan_to_num(weights))[self.line]
        products = self.lines.products(self.lines)
        K = np.empty((len(X), len(X)), products.dtype)
        for rows in blocks(len(X), len(X)):
            K[rows] = products[self.line[rows]][:, self.line] * (X[rows] @ self.G @ X.T) / self.lines.matrix.scale
        y = (X * np.nan_to_num(values)[self.line]).sum(axis=1)
        self.system, self.loadings = KernelSystem(K, X, y, Ratio(1.0, float(np.trace(K)) / 10)), X @ self.G[self.lead]

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        codes, names = pd.factorize(targets["line"])
        lines = inputs.markers_on(self.lines.matrix.panel).select(names)
        parts = [self._predict(lines[at : at + TARGETS_AT_ONCE]) for at in range(0, len(lines), TARGETS_AT_ONCE)]
        return pd.concat(parts).iloc[codes].set_axis(targets.index)

    def _predict(self, lines: MarkerRows) -> pd.DataFrame:
        rows = lines.products(self.lines)[:, self.line] * self.loadings / lines.matrix.scale
        table = pd.DataFrame({"predicted": self.report.mean + rows @ self.system.Py * self.has_variance[0, self.lead]})
        if not self.has_variance[:, self.lead].all():
            return table
        prior = self.G[self.lead, self.lead] * lines.squared_lengths / lines.matrix.scale
        explained = np.clip(self.system.quadratic_forms(rows), 0, prior)
        return table.assign(
            error_variance=prior - explained, reliability=explained / np.where(prior > 0, prior, np.nan)
        )

    def marker_effects(self) -> pd.DataFrame:
        coefficients = np.bincount(self.line, self.loadings * self.system.Py) / self.lines.matrix.scale
        return effects_table(self.lines.matrix.panel, self.lines.transposed_times(coefficients))

    def tables(self) -> dict[str, pd.DataFrame]:
        table = pd.DataFrame({"other_trait": self.traits})
        for name, own, varies in zip(("genetic", "residual"), (self.G, self.R), self.has_variance, strict=True):
            sd = np.sqrt(np.where(varies, own.diagonal(), np.nan))
            table[name] = own[self.lead] / sd / sd[self.lead]
        table["residual"] = table["residual"].where(self.measured_together)
        return {"correlations": table.drop(self.lead)} if len(table) > 1 else {}
