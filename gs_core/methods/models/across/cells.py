"""One trait's records as cells of a lines × environments grid, standardised within each environment."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.line_values import MIN_TRAINING_LINES

# An environment's variance is shrunk towards the pooled variance, which gets this many degrees of freedom.
PRIOR_LINES = 5


@dataclass(frozen=True, eq=False)
class Cells:
    """One trait's standardised values `y`, with an entry for each observed pair of a line and an environment (a cell).

    `rows` and `columns` give each cell's position in `lines` and in `environments`. `means` and `spreads` are the
    environments' means and SDs, so that y = (value − mean) / spread. The `weights` average 1 in each environment.
    """

    lines: pd.Index
    environments: pd.Index
    rows: np.ndarray
    columns: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    spreads: np.ndarray

    def environment_means(self, values: np.ndarray) -> np.ndarray:
        """Average `values`, which has one for each cell, within each environment."""
        return np.bincount(self.columns, values) / np.bincount(self.columns)


def cell_means(records: pd.DataFrame) -> pd.DataFrame:
    """Return the weighted mean value and the sum of the weights, by line and environment."""
    sums = (
        records.assign(value=records["value"] * records["weight"])
        .groupby(["line", "environment"])[["value", "weight"]]
        .sum()
    )
    return sums.assign(value=sums["value"] / sums["weight"])


def cells_of(records: pd.DataFrame, inputs: Inputs) -> Cells:
    """Build the cells of the first record's trait. Where there are genotypes, only genotyped lines are kept."""
    trait = records["trait"].iloc[0]
    records = records[records["trait"] == trait]
    if inputs.genotypes is not None:
        records = records[records["line"].isin(inputs.genotypes.line_index)]
    table = cell_means(records).reset_index()
    rows, lines = pd.factorize(table["line"], sort=True)
    columns, environments = pd.factorize(table["environment"], sort=True)
    by_environment = table.groupby("environment")
    means = by_environment["value"].mean().to_numpy()
    degrees = by_environment.size().to_numpy() - 1
    deviations = table["value"].to_numpy() - means[columns]
    squares = np.bincount(columns, deviations**2)
    if len(lines) < MIN_TRAINING_LINES or squares.sum() <= 1e-20 * np.sum(table["value"] ** 2):
        raise InputError(Message("model.too_few_cells", trait=trait, fewest=MIN_TRAINING_LINES))
    spreads = np.sqrt((squares + PRIOR_LINES * squares.sum() / degrees.sum()) / (degrees + PRIOR_LINES))
    weights = (table["weight"] / by_environment["weight"].transform("mean")).to_numpy()
    return Cells(lines, environments, rows, columns, deviations / spreads[columns], weights, means, spreads)
