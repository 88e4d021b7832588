"""Slow and obvious twins for the layouts, and fields to sow them on."""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.methods.designs.layout import Sowing, lay_out
from gs_core.methods.designs.precision import NEIGHBOUR_CORRELATION
from gs_core.methods.trials.single import Trial


def laid_out(design, copies, n_checks=0, seed=1, **options):
    """The layout of entries with these copies, of which the first are the checks."""
    copies = np.array(copies)
    return lay_out(Sowing(design, copies, np.arange(len(copies)) < n_checks, **options), Context(seed=seed))


def sown(layout):
    return layout.plots[layout.plots["entry"] >= 0]


def dummies(labels):
    return pd.get_dummies(np.asarray(labels)).to_numpy(float)


def efficiency_twin(entries, *blockings):
    X = dummies(entries)
    B = np.hstack([dummies(labels) for labels in blockings])
    C = X.T @ X - X.T @ B @ np.linalg.pinv(B.T @ B, rtol=1e-10) @ B.T @ X
    scale = np.diag(X.sum(axis=0) ** -0.5)
    factors = np.linalg.eigvalsh(scale @ C @ scale)
    factors = factors[factors > 1e-9]
    return len(factors) / (1 / factors).sum() if len(factors) == X.shape[1] - 1 else None


def field_covariance(plots, variances):
    """The covariance of the plots' trend and error, under the model that precision is planned with."""
    rows, columns = (plots[axis].to_numpy() for axis in ("row", "column"))
    down = NEIGHBOUR_CORRELATION ** np.abs(rows[:, None] - rows)
    across = NEIGHBOUR_CORRELATION ** np.abs(columns[:, None] - columns)
    return variances.field * (down + across + down * across) / 3 + variances.error * np.eye(len(plots))


def as_records(plots, is_check):
    """A layout's plots as a trial's records, without values."""
    labels = plots.astype(str).rename(columns={"entry": "line"})
    blank = dict.fromkeys(["trial", "experiment", "plot", "plant", "cycle", "family"], "")
    return labels.assign(**blank, is_check=is_check[plots["entry"]], excluded=False)


def simulated_variances(layout, is_check, variances, n_fields, rng):
    """For each simulated field, the mean squared error of the differences between tests that the trial's fit gives."""
    plots = sown(layout)
    records = as_records(plots, is_check)
    root = np.linalg.cholesky(field_covariance(plots, variances))
    tests = np.flatnonzero(~is_check)
    squared_errors = []
    for _ in range(n_fields):
        true = rng.normal(0, np.sqrt(variances.line), len(is_check))
        values = true[plots["entry"]] + root @ rng.normal(size=len(plots))
        trial = Trial(records.assign(value=values), pd.DataFrame(index=records.index), "none")
        errors = trial.blues["blue"][tests.astype(str)].to_numpy() - true[tests]
        squared_errors.append(2 * errors.var(ddof=1))
    return np.array(squared_errors)


def family_kinship(n_entries, n_families, rng):
    """The marker kinship of inbred lines from crosses among a few parents."""
    parents = rng.choice([-1.0, 1.0], size=(max(3, n_families // 2), 60, 10))
    crosses = np.array([rng.choice(len(parents), 2, replace=False) for _ in range(n_families)])
    of_line = crosses[np.arange(n_entries) % n_families]
    from_mother = rng.random((n_entries, 60, 1)) < 0.5
    markers = np.where(from_mother, parents[of_line[:, 0]], parents[of_line[:, 1]]).reshape(n_entries, -1)
    markers -= markers.mean(axis=0)
    kinship = markers @ markers.T
    return kinship / kinship.diagonal().mean()


def gblup_pev(plots, kinship, variances):
    """The mean PEV of a difference between entries, in a GBLUP that knows the field's covariance."""
    X = dummies(plots["entry"])
    G = variances.line * kinship
    inverse = np.linalg.inv(X @ G @ X.T + field_covariance(plots, variances))
    totals = inverse.sum(axis=0)
    projection = inverse - np.outer(totals, totals) / totals.sum()
    pev = G - G @ X.T @ projection @ X @ G
    return 2 * (pev.trace() - pev.sum() / len(pev)) / (len(pev) - 1)
