"""Trials by their design: each on its own, then all together."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError, counted
from gs_core.domain.phenotypes import DESIGN, Phenotypes
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import DataSpec, Files, load_dataset
from gs_core.methods.trials.across import fit_across, links
from gs_core.methods.trials.corrections import Adjustment, corrected_plots, screen_inputs
from gs_core.methods.trials.series import UNNAMED, Series, fit_series, merged_notes
from gs_core.methods.trials.single import ENTRY, Trial, candidate_mean
from gs_core.methods.trials.transformation import transformation_notes

PLOT_COLUMNS = ["record", "trial", "line", *DESIGN, "value", "excluded", "file", "file_row"]


@dataclass(frozen=True)
class TrialsSpec:
    data: DataSpec
    trait: str
    adjustment: Adjustment = field(default_factory=Adjustment)
    version: int = 1

    @property
    def title(self) -> str:
        return f"Trials of {self.trait}: {self.adjustment}"


@dataclass(frozen=True, eq=False)
class TrialResult:
    """`fits` and `variances` cover the fit with entries random and, if there is one, that with entries fixed."""

    quality: dict[str, Any]
    fits: dict[str, dict[str, Any]]
    variances: pd.DataFrame
    blups: pd.DataFrame
    candidate_mean: float
    diagnostics: pd.DataFrame

    @classmethod
    def of(cls, trial: Trial) -> "TrialResult":
        fits = {"random": trial.random_fit} | ({"fixed": trial.fixed_fit} if trial.has_blues else {})
        return cls(
            trial.quality(),
            {entries: fit.summary() | {"notes": fit.notes} for entries, fit in fits.items()},
            pd.concat([fit.variance_table().assign(entries=entries) for entries, fit in fits.items()]),
            trial.blups(),
            candidate_mean(trial.random_fit),
            trial.diagnostics(),
        )


def trial_records(spec: TrialsSpec, phenotypes: Phenotypes, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to fit, and their covariates. It refuses bad input before any fit."""
    plots, covariates = corrected_plots(phenotypes, spec.trait, spec.adjustment, notes)
    trait = phenotypes.find_trait(spec.trait)
    notes += transformation_notes(plots["value"], plots["trial"], spec.adjustment.transformation, trait)
    return plots, covariates


def run_trials(spec: TrialsSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(monitor=monitor or Monitor(), stage="Reading the data")
    context.progress(0)
    dataset = load_dataset(spec.data.records_only, files)
    notes = list(dataset.notes)
    plots, covariates = trial_records(spec, dataset.phenotypes, notes)
    series = fit_series(plots, covariates, spec.adjustment.spatial, context.part(0.05, 0.9), TrialResult.of)
    context.part(0.9, 1, stage="Combining the trials").progress(0)
    notes += series.failure_notes + merged_notes(series.notes)
    tables = _trial_tables(series, plots)
    _, tables["set_aside"] = screen_inputs(dataset.phenotypes, spec.trait, spec.adjustment)
    lines, summary = _combined(series, tables, notes)
    summary |= {
        "trait": dataset.phenotypes.find_trait(spec.trait),
        "trials": {name: result.fits for name, result in series.results.items()},
        "failures": series.failures,
        "notes": notes,
    }
    return Outcome(tables | {"entries": _entries(lines, series, dataset.phenotypes)}, summary | provenance(spec))


def _trial_tables(series: Series[TrialResult], plots: pd.DataFrame) -> dict[str, pd.DataFrame]:
    results = series.results
    rows = plots.assign(record=plots.index, trial=plots["trial"].replace("", UNNAMED))[PLOT_COLUMNS]
    rows = rows.join(pd.concat(result.diagnostics for result in results.values()))
    rows["outlier"] = rows["outlier"].eq(True)
    trials = pd.DataFrame([{"trial": name, **result.quality} for name, result in results.items()])
    trials = trials.join(
        rows.groupby("trial").agg(outliers=("outlier", "sum"), excluded=("excluded", "sum")), on="trial"
    )
    blups = pd.concat({name: result.blups for name, result in results.items()}, names=["trial", "line"])
    variances = pd.concat([result.variances.assign(trial=name) for name, result in results.items()])
    by_trial = series.blues.join(blups, on=["trial", "line"]) if len(blups) else series.blues
    return {
        "trials": trials,
        "trial_entries": by_trial.reindex(columns=["trial", "line", "blue", "se", "blup", "reliability", "plots"]),
        "trial_variances": variances[["trial", "entries", "term", "variance", "se"]].reset_index(drop=True),
        "plots": rows.reset_index(drop=True),
    }


def _combined(
    series: Series[TrialResult], tables: dict[str, pd.DataFrame], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The lines' values over all trials, and the fit behind their BLUPs."""
    if len(series.results) == 1:
        (only,) = series.results.values()
        lines = tables["trial_entries"].set_index("line").assign(group=1)
        heritability = only.quality["heritability"]
        known = {"mean": only.candidate_mean, "heritability": None if pd.isna(heritability) else heritability}
        return lines, {key: value for key, value in only.fits["random"].items() if key != "notes"} | known
    tables["links"] = links(series.blues)
    try:
        across = fit_across(series.blues)
    except InputError as error:
        notes.append(f"The {counted(len(series.results), 'trial')} could not be combined: {error}")
        return pd.DataFrame(index=pd.Index([], dtype=str)), {}
    notes += [f"Across trials: {note}" for note in across.notes]
    fit = across.fit
    heritability = fit.heritability(ENTRY) if ENTRY in fit else None
    return across.lines, fit.summary() | {"mean": candidate_mean(fit), "heritability": heritability}


def _entries(lines: pd.DataFrame, series: Series[TrialResult], phenotypes: Phenotypes) -> pd.DataFrame:
    table = lines.reindex(columns=["blup", "reliability", "blue", "se", "group"])
    counts = series.blues.groupby("line").agg(trials=("trial", "size"), plots=("plots", "sum"))
    table.insert(4, "weight", 1 / table["se"] ** 2)
    table = table.join(counts).join(phenotypes.lines).rename_axis("entry").reset_index()
    return table.sort_values(["blup", "blue", "entry"], ascending=[False, False, True], ignore_index=True)
