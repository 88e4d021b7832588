"""The covariance between lines' prediction errors, as a table that a run keeps for its shortlists."""

import numpy as np
import pandas as pd

from gs_core.methods.models.contract import Inputs, Model

ERROR_FACTORS = "error_factors"
PREFIX = "factor_"


def factor_table(model: Model, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
    """Give a row for each line, with its loadings on the model's error factors. None if the model has no factors."""
    factors = model.error_factors(lines, inputs)
    if factors is None:
        return None
    names = [f"{PREFIX}{number}" for number in range(1, factors.shape[1] + 1)]
    return pd.DataFrame(factors.to_numpy(np.float32), lines.rename("line"), names).reset_index()


def factors_in(table: pd.DataFrame | None, trait: str, model: str) -> pd.DataFrame | None:
    """Take one fit's lines × factors from a whole run's table, in which other fits may have more factors.

    None if the run has no such table, or the fit no rows in it.
    """
    if table is None:
        return None
    rows = table[(table["trait"] == trait) & (table["model"] == model)].set_index("line")
    if rows.empty:
        return None
    return rows.filter(like=PREFIX).dropna(axis=1, how="all")
