"""What the models learn from where the phenotypes are plots: each trial's BLUEs, weighted by their precision."""

import hashlib

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.methods.mixed.two_way import fit_two_way
from gs_core.methods.trials.corrections import Spatial
from gs_core.methods.trials.series import UNNAMED, error_variances, fit_series, merged_notes


class TrialFits:
    """Fits each trial by its design. Folds share most trials, so one is fitted again only if its values differ."""

    def __init__(self, spatial: Spatial) -> None:
        self.spatial = spatial
        self._blues: dict[tuple[str, bytes], pd.DataFrame] = {}

    def blues(self, plots: pd.DataFrame, covariates: pd.DataFrame, context: Context, notes: list[str]) -> pd.DataFrame:
        """The `Series.blues` of the trials that can be fitted. Notes are added for those fitted in this call."""
        trials = plots["trial"].replace("", UNNAMED)
        measured = pd.concat([plots["value"], covariates], axis=1, ignore_index=True)
        keys = {str(name): (str(name), _fingerprint(rows)) for name, rows in measured.groupby(trials)}
        new = [name for name, key in keys.items() if key not in self._blues]
        if new:
            try:
                series = fit_series(plots[trials.isin(new)], covariates, self.spatial, context, lambda trial: None)
            except InputError:
                if not any(key in self._blues for key in keys.values()):
                    raise
            else:
                notes += series.failure_notes + merged_notes(series.notes)
                self._blues.update({keys[name]: rows for name, rows in series.blues.groupby("trial")})
        return pd.concat([self._blues[key] for key in keys.values() if key in self._blues], ignore_index=True)


def _fingerprint(values: pd.DataFrame) -> bytes:
    return hashlib.sha256(pd.util.hash_pandas_object(values).to_numpy()).digest()


def blue_records(blues: pd.DataFrame, trait: str, notes: list[str]) -> pd.DataFrame:
    """One record for each line in each trial.

    `error_variance` is the trial's own, NaN where it cannot measure one, and `plots` counts the plots behind a record.
    The weights borrow an error from these trials where one has none. They average 1, which keeps the residual in the
    trait's unit.
    """
    noise = error_variances(blues, notes)
    if "is_reported" in blues:
        noise += _line_by_trial_variance(blues, noise)
    weights = (1 / noise).fillna(blues["plots"])
    columns = {"line": blues["line"], "environment": blues["trial"], "trait": trait, "value": blues["blue"]}
    precision = {"weight": weights / weights.mean(), "error_variance": blues["se"] ** 2, "plots": blues["plots"]}
    return pd.DataFrame(columns | precision)


def _line_by_trial_variance(blues: pd.DataFrame, errors: pd.Series) -> float:
    """What the means vary by beyond their lines, their trials and their errors, by the method of moments.

    Cooperators' standard errors differ manyfold. Without this, the most precise trial would speak for all.
    """
    lines, trials = pd.factorize(blues["line"])[0], pd.factorize(blues["trial"])[0]
    values = blues["blue"].to_numpy(float)
    fit = fit_two_way(lines, trials, values, np.ones(len(values)))
    degrees = len(values) - len(fit.line_values) - len(fit.environment_effects) + len(np.unique(fit.groups))
    if degrees < 1:
        return 0.0
    residuals = values - fit.line_values[lines] - fit.environment_effects[trials]
    return max(float(np.var(residuals) * len(values) / degrees - errors.mean()), 0.0)
