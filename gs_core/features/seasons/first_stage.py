"""Each trial on its own: its lines' means, and the overview that says how good it was."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.features.data import Dataset
from gs_core.features.trials import Adjustment, TrialsSpec, trial_records
from gs_core.methods.seasons.verdicts import heritability_of_means, judge
from gs_core.methods.trials.series import UNNAMED, Series, error_variances, fit_series, merged_notes
from gs_core.methods.trials.single import Trial, TrialQuality

SIGNIFICANT_DIGITS = 10


@dataclass(frozen=True, eq=False)
class FirstStage:
    """One trait's trials.

    `cells` has a row for each line in each trial: trial, line, value, se, plots, is_check, year, location, and the
    `error` variance by which it is weighted. `layout` has, by trial, its year, location, plots and missing plots.
    """

    cells: pd.DataFrame
    layout: pd.DataFrame
    series: Series[TrialQuality]
    has_true_zero: bool
    notes: list[Message]


def fit_trials(dataset: Dataset, spec: TrialsSpec, context: Context) -> FirstStage:
    """Fit each trial of one trait by its design, as the Trials page does."""
    # The dataset has lost its excluded records already.
    spec = replace(spec, adjustment=replace(spec.adjustment, excluded=_still_there(spec.adjustment, dataset)))
    notes: list[Message] = []
    plots, covariates = trial_records(spec, dataset.phenotypes, notes)
    series = fit_series(plots, covariates, spec.adjustment.spatial, context, Trial.quality)
    notes += [*series.failure_notes, *merged_notes(series.notes)]
    layout = _layout(dataset, plots[~plots["excluded"]])
    cells = series.blues.assign(error=error_variances(series.blues, notes)).rename(columns={"blue": "value"})
    # The fits' rounding errors would break ties, and turn a zero into a tiny number to divide by.
    cells["value"] = cells["value"].round(SIGNIFICANT_DIGITS - int(np.log10(cells["value"].abs().max() + 1e-300)))
    if "is_reported" in cells:
        # How many plots lie behind a reported mean is unknown.
        cells["plots"] = cells["plots"].mask(cells.pop("is_reported").eq(True))
    has_true_zero = spec.adjustment.transformation == "none" and bool(plots["value"].min() >= 0)
    return FirstStage(cells.join(layout[["year", "location"]], on="trial"), layout, series, has_true_zero, notes)


def _still_there(adjustment: Adjustment, dataset: Dataset) -> tuple[str, ...]:
    """Keep those of the excluded records that lie in the trials in use."""
    return tuple(dataset.phenotypes.plots.index.intersection(list(adjustment.excluded)))


def _layout(dataset: Dataset, used: pd.DataFrame) -> pd.DataFrame:
    """Describe each trial that measured the trait. A plot is missing if it has no value, or one that is not `used`."""
    plots = dataset.phenotypes.plots
    is_missing = pd.Series(~plots.index.isin(used.index), plots.index)
    counts = is_missing.groupby(plots["trial"]).agg(plots="size", missing="sum")
    counts = counts[counts["missing"] < counts["plots"]]
    layout = dataset.environments.facts(counts.index)[["year", "location"]].astype({"year": float}).join(counts)
    return layout.rename(index={"": UNNAMED}).rename_axis("trial")


def trial_overview(stage: FirstStage, agreement: pd.DataFrame | None) -> pd.DataFrame:
    """Give each trial its statistics, its links and its verdict, by year and location.

    `linking_lines` also stand in another trial, and `linking_years` in one of another year.
    """
    cells = stage.cells
    quality = pd.DataFrame([vars(trial) for trial in stage.series.results.values()], list(stage.series.results))
    table = stage.layout.join(quality[["mean", "cv_percent", "heritability"]])
    table["heritability"] = table["heritability"].fillna(heritability_of_means(cells[cells["plots"].isna()]))
    if not stage.has_true_zero:
        table["cv_percent"] = np.nan
    of_line = cells.groupby("line")
    links = pd.DataFrame(
        {
            "lines": 1,
            "linking_lines": of_line["trial"].transform("size") > 1,
            "linking_years": of_line["year"].transform("nunique") > 1,
        }
    )
    table = table.join(links.groupby(cells["trial"]).sum().reindex(table.index, fill_value=0))
    table["agreement"] = np.nan if agreement is None else agreement["agreement"]

    errors = (cells["se"] ** 2).groupby(cells["trial"]).median()
    is_new = ~(cells["year"] > of_line["year"].transform("min"))
    evidence = table.assign(
        new_lines=is_new.groupby(cells["trial"]).sum(),
        missing_share=table["missing"] / table["plots"],
        relative_error=errors / errors.dropna().median(),
        disagrees=agreement is not None and table.index.isin(agreement.index[agreement["disagrees"].eq(True)]),
    )
    failures = stage.series.failures
    verdicts = [("unusable", failures[name]) if name in failures else judge(row) for name, row in evidence.iterrows()]
    table[["verdict", "reason"]] = pd.DataFrame(verdicts, table.index)
    return table.reset_index().astype({"year": "Int64"}).sort_values(["year", "location", "trial"], ignore_index=True)
