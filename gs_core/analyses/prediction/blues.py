"""What the models learn from where the phenotypes are plots: each trial's BLUEs, weighted by their precision."""

import pandas as pd

from gs_core.data.context import Context
from gs_core.data.errors import InputError, quoted
from gs_core.data.phenotypes import Phenotypes
from gs_core.trials.corrections import Adjustment, corrected_plots
from gs_core.trials.series import error_variances, fit_series, merged_notes


def blue_records(
    phenotypes: Phenotypes, trait: str, adjustment: Adjustment, context: Context, notes: list[str]
) -> pd.DataFrame:
    """One record for each line in each trial.

    `error_variance` is the trial's own, NaN where it cannot measure one, and `plots` counts the plots behind a record.
    The weights borrow an error where a trial has none. They average 1, which keeps the residual in the trait's unit.
    """
    own: list[str] = []
    plots, covariates = corrected_plots(phenotypes, trait, adjustment, own)
    try:
        series = fit_series(plots, covariates, adjustment.spatial, context, lambda trial: None)
    except InputError as error:
        raise InputError(f"{quoted(trait)} in {error} Or train without the trial design (--no-design).") from error
    blues = series.blues
    weights = (1 / error_variances(blues, own)).fillna(blues["plots"])
    notes += [f"{quoted(trait)}: {note}" for note in own + series.failure_notes + merged_notes(series.notes)]
    columns = {"line": blues["line"], "environment": blues["trial"], "trait": trait, "value": blues["blue"]}
    precision = {"weight": weights / weights.mean(), "error_variance": blues["se"] ** 2, "plots": blues["plots"]}
    return pd.DataFrame(columns | precision)
