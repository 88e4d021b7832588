"""One trait's records as a series of trials, with a cell for each line's mean in each trial."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.environments import Environments
from gs_core.methods.mixed.links import linked_groups
from gs_core.methods.mixed.series.cells import Cells
from gs_core.methods.models.line_values import check_environments

# If at most this share of the lines is unlinked to the rest, the overall mean is hardly affected, and the other lines'
# values can still be compared with it.
MOST_OUTSIDE = 0.1


@dataclass(frozen=True, eq=False)
class Series:
    """One trait's trials. The `cells` hold deviations from the `trial_means`, divided by `unit`, a typical SD."""

    cells: Cells
    lines: pd.Index
    trials: pd.Index
    trial_means: np.ndarray
    unit: float


def series_of(records: pd.DataFrame, environments: Environments) -> Series:
    """Build the series from plain values, or from BLUEs, which come with their `plots` and `error_variance`."""
    line, lines = pd.factorize(records["line"], sort=True)
    trial, trials = pd.factorize(records["environment"], sort=True)
    check_environments(len(trials))
    coded = records.assign(line=line, trial=trial)
    table = _from_blues(coded) if "error_variance" in records else _from_plain_records(coded)
    by_trial = table.groupby("trial")
    trial_means = by_trial["value"].mean().to_numpy()
    deviations = table["value"].to_numpy() - trial_means[table["trial"]]
    sds = by_trial["value"].transform("std")
    varies = sds > 1e-9 * table["value"].abs().max()
    unit = float(sds[varies].median()) if varies.any() else 1.0
    facts = environments.facts(pd.Index(trials))
    cells = Cells(
        line=table["line"].to_numpy(),
        trial=table["trial"].to_numpy(),
        value=deviations / unit,
        plots=table["plots"].to_numpy(float),
        years=_codes(facts["year"]),
        locations=_codes(facts["location"].mask(facts["location"] == "")),
        error_degrees=by_trial["degrees"].sum().to_numpy(float),
        error_squares=by_trial["squares"].sum().to_numpy(float) / unit**2,
    )
    return Series(cells, pd.Index(lines), pd.Index(trials), trial_means, unit)


def unlinked_lines(series: Series, is_related: np.ndarray) -> pd.Index:
    """Return the lines outside the largest linked group of trials or, if those are over a tenth, all the lines.

    Two trials are linked if they share a line, or if both have lines with markers or a pedigree (`is_related`).
    """
    cells = series.cells
    # All the related lines count as one entry.
    entries = np.where(is_related[cells.line], -1, cells.line)
    groups = np.zeros(cells.n_lines, int)
    groups[cells.line] = linked_groups(pd.Series(cells.trial), pd.Series(entries))
    is_outside = groups != np.bincount(groups).argmax()
    return series.lines[is_outside] if is_outside.mean() <= MOST_OUTSIDE else series.lines


def _from_plain_records(records: pd.DataFrame) -> pd.DataFrame:
    """Return each cell's mean, plots, and error sum of squares and degrees of freedom, from its replicates."""
    cell = [records["line"], records["trial"]]
    weights = records["weight"]
    plots = weights.groupby(cell).transform("sum")
    means = (weights * records["value"]).groupby(cell).transform("sum") / plots
    rows = pd.DataFrame({"value": means, "plots": plots, "squares": weights * (records["value"] - means) ** 2})
    table = rows.groupby(cell).agg(
        value=("value", "first"), plots=("plots", "first"), squares=("squares", "sum"), degrees=("value", "size")
    )
    table["degrees"] -= 1
    # Where replicates never differ, the rows are copies, and say nothing about error.
    are_copies = table["squares"].groupby("trial").transform("sum") <= 1e-20 * records["value"].var()
    table.loc[are_copies, "plots"] /= table.loc[are_copies, "degrees"] + 1
    table.loc[are_copies, ["degrees", "squares"]] = 0
    return table.reset_index()


def _from_blues(blues: pd.DataFrame) -> pd.DataFrame:
    """Return a cell for each BLUE, with the effective number of plots that its error variance implies.

    A trial's plot error variance is estimated as its mean of (a BLUE's error variance × its number of plots).
    """
    errors = blues["error_variance"].where(blues["error_variance"] > 0)
    plot_error = (errors * blues["plots"]).groupby(blues["trial"]).transform("mean")
    degrees = (blues["plots"] - 1).where(plot_error.notna(), 0)
    table = blues[["line", "trial", "value"]].assign(
        plots=(plot_error / errors).fillna(blues["plots"]), degrees=degrees, squares=degrees * plot_error.fillna(0)
    )
    return table.sort_values(["line", "trial"])


def _codes(labels: pd.Series) -> np.ndarray:
    """Number the labels from 0. A trial without a label shares its code with no other."""
    codes, known = pd.factorize(labels, sort=True)
    codes[codes < 0] = len(known) + np.arange((codes < 0).sum())
    return codes
