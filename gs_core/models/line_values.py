"""One value for each line, from its records in any number of environments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.data.errors import InputError, quoted
from gs_core.data.rounding import is_constant
from gs_core.mixed.two_way import fit_two_way
from gs_core.models.contract import Inputs

MIN_TRAINING_LINES = 5
MAX_ENVIRONMENTS = 5000


@dataclass(frozen=True)
class LineValues:
    """`table` is indexed by line, in order of name, with value, weight and records.

    `environments` is indexed by environment, with effect and group: groups share no line with each other.
    """

    table: pd.DataFrame
    environments: pd.DataFrame


def line_values(records: pd.DataFrame) -> LineValues:
    """Least-squares means of one trait with environment effects removed, weighted by the records behind them."""
    lines, line_names = pd.factorize(records["line"], sort=True)
    environments, environment_names = pd.factorize(records["environment"], sort=True)
    if len(environment_names) > MAX_ENVIRONMENTS:
        raise InputError(
            f"The records have {len(environment_names):,} environments, and the limit is {MAX_ENVIRONMENTS:,}. "
            "Check which columns have the role of environment."
        )
    fit = fit_two_way(lines, environments, records["value"].to_numpy(float), records["weight"].to_numpy(float))
    columns = {"value": fit.line_values, "weight": fit.line_weights, "records": np.bincount(lines)}
    return LineValues(
        pd.DataFrame(columns, index=pd.Index(line_names, name="line")),
        pd.DataFrame({"effect": fit.environment_effects, "group": fit.groups}, index=environment_names),
    )


def training_values(records: pd.DataFrame, inputs: Inputs, lines: pd.Index | None = None) -> pd.DataFrame:
    """The values of the `lines`, by default the genotyped. The others still help to estimate environment effects."""
    table = line_values(records).table
    table = table[table.index.isin(inputs.relatives.line_index if lines is None else lines)]
    trait = quoted(records["trait"].iloc[0])
    if len(table) < MIN_TRAINING_LINES:
        raise InputError(
            f"Only {len(table)} lines are left to train on for {trait}, and at least "
            f"{MIN_TRAINING_LINES} are needed. Add lines, or use more folds so that fewer are held out."
        )
    if is_constant(table["value"]):
        raise InputError(
            f"{trait} is constant among the lines left to train on, so there is nothing to learn. "
            "Choose a trait in which more lines differ, or other folds."
        )
    return table
