"""What the models learn from where the phenotypes are plots: each trial's BLUEs, weighted by their precision."""

import hashlib

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.mixed.two_way import fit_two_way
from gs_core.methods.trials.corrections import Spatial
from gs_core.methods.trials.series import UNNAMED, error_variances, fit_series, merged_notes


class TrialFits:
    """Fits each trial by its design. Folds share most trials, so one is fitted again only if its values differ."""

    def __init__(self, spatial: Spatial) -> None:
        self.spatial = spatial
        self._blues: dict[tuple[str, bytes], pd.DataFrame] = {}

    def blues(
        self, plots: pd.DataFrame, covariates: pd.DataFrame, context: Context, notes: list[Message]
    ) -> pd.DataFrame:
        """Give the BLUEs of the trials that can be fitted, as in `Series.blues`. New fits add to the notes."""
        trials = plots["trial"].replace("", UNNAMED)
        measured = pd.concat([plots["value"], covariates], axis=1, ignore_index=True)
        keys = {str(name): (str(name), _fingerprint(rows)) for name, rows in measured.groupby(trials)}
        unfitted = [name for name, key in keys.items() if key not in self._blues]
        if unfitted:
            try:
                series = fit_series(plots[trials.isin(unfitted)], covariates, self.spatial, context, lambda trial: None)
            except InputError:
                # None of these trials can be fitted. That is an error only if no other trial could be either.
                if len(unfitted) == len(keys):
                    raise
            else:
                notes += series.failure_notes + merged_notes(series.notes)
                for name, rows in series.blues.groupby("trial"):
                    self._blues[keys[name]] = rows
        return pd.concat([self._blues[key] for key in keys.values() if key in self._blues], ignore_index=True)


def _fingerprint(values: pd.DataFrame) -> bytes:
    return hashlib.sha256(pd.util.hash_pandas_object(values).to_numpy()).digest()


def blue_records(blues: pd.DataFrame, trait: str, notes: list[Message]) -> pd.DataFrame:
    """Turn BLUEs into training records, one for each line in each trial, weighted by their precision.

    `error_variance` is the trial's, or NaN where it cannot measure one, and `plots` counts the plots behind a record.
    A trial without an error variance is weighted with one borrowed from the others. The weights average 1, which keeps
    the residual in the trait's unit.
    """
    variances = error_variances(blues, notes)
    if "is_reported" in blues:
        variances += _line_by_trial_variance(blues, variances)
    weights = (1 / variances).fillna(blues["plots"])
    return pd.DataFrame(
        {
            "line": blues["line"],
            "environment": blues["trial"],
            "trait": trait,
            "value": blues["blue"],
            "weight": weights / weights.mean(),
            "error_variance": blues["se"] ** 2,
            "plots": blues["plots"],
        }
    )


def _line_by_trial_variance(blues: pd.DataFrame, errors: pd.Series) -> float:
    """Estimate the line × trial variance by the method of moments, from what lines, trials and errors leave over.

    Reported standard errors can differ manyfold. Without this variance, the most precise trial would outweigh the rest.
    """
    lines, _ = pd.factorize(blues["line"])
    trials, _ = pd.factorize(blues["trial"])
    values = blues["blue"].to_numpy(float)
    fit = fit_two_way(lines, trials, values, np.ones(len(values)))
    residual_df = len(values) - len(fit.line_values) - len(fit.environment_effects) + len(np.unique(fit.groups))
    if residual_df < 1:
        return 0.0
    residuals = values - fit.line_values[lines] - fit.environment_effects[trials]
    return max(float(np.var(residuals) * len(values) / residual_df - errors.mean()), 0.0)
