"""Trials by their design: each on its own, then all together."""

from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import DESIGN, Phenotypes
from gs_core.features.data import Files, load_dataset
from gs_core.features.trials.result import CombinedSummary, TrialFit, TrialFits, TrialsResult, TrialsSummary
from gs_core.features.trials.spec import TrialsSpec
from gs_core.methods.trials.across import fit_across, links
from gs_core.methods.trials.corrections import corrected_plots, screen_inputs
from gs_core.methods.trials.model import FitSummary, MixedFit
from gs_core.methods.trials.series import UNNAMED, Series, fit_series, merged_notes
from gs_core.methods.trials.single import ENTRY, Trial, TrialQuality, candidate_mean
from gs_core.methods.trials.transformation import transformation_notes

PLOT_COLUMNS = ["record", "trial", "line", *DESIGN, "value", "excluded", "file", "file_row"]


@dataclass(frozen=True, eq=False)
class _FittedTrial:
    """What is kept of one trial's fits, whose matrices are too large to hold for every trial."""

    quality: TrialQuality
    fits: TrialFits
    candidate_fit: FitSummary
    variances: pd.DataFrame
    blups: pd.DataFrame
    diagnostics: pd.DataFrame

    @classmethod
    def of(cls, trial: Trial) -> "_FittedTrial":
        variances = [trial.random_fit.variance_table().assign(entries="random")]
        fixed = None
        if trial.has_blues:
            fixed = _trial_fit(trial.fixed_fit)
            variances.append(trial.fixed_fit.variance_table().assign(entries="fixed"))
        return cls(
            quality=trial.quality(),
            fits=TrialFits(_trial_fit(trial.random_fit), fixed),
            candidate_fit=_about_candidates(trial.random_fit),
            variances=pd.concat(variances),
            blups=trial.blups(),
            diagnostics=trial.diagnostics(),
        )


@dataclass(frozen=True, eq=False)
class _Combination:
    """The lines' values over all trials, and the fit behind their BLUPs. With no `fit`, `notes` say why."""

    lines: pd.DataFrame
    fit: FitSummary | None
    heritability: float | None
    notes: list[Message]


def trial_records(spec: TrialsSpec, phenotypes: Phenotypes, notes: list[Message]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Prepare the records to fit and their covariates, adding to `notes`. Bad input is refused before any fit."""
    plots, covariates = corrected_plots(phenotypes, spec.trait, spec.adjustment, notes)
    trait = phenotypes.find_trait(spec.trait)
    notes += transformation_notes(plots["value"], plots["trial"], spec.adjustment.transformation, trait)
    return plots, covariates


def run_trials(spec: TrialsSpec, files: Files, monitor: Monitor | None = None) -> TrialsResult:
    """Fit each trait of the spec. Of several, one that cannot be fitted gets a note, and does not stop the others."""
    context = Context(monitor=monitor or Monitor(), stage=Message("stage.reading_data"))
    single_traits = spec.single_traits()
    results = []
    failures = {}
    for number, single in enumerate(single_traits):
        share = context.part(number / len(single_traits), (number + 1) / len(single_traits))
        try:
            results.append(_fit_trait(single, files, share))
        except InputError as error:
            failures[single.trait] = error
    if not results:
        raise failures[spec.trait]
    first, *further = results
    notes = [Message("trials.trait_failed", trait=trait, cause=error.message) for trait, error in failures.items()]
    adjustments = {result.summary.spec.trait: result.summary.spec.adjustment for result in results}
    summary = replace(
        first.summary, spec=TrialsSpec.of_traits(spec.data, adjustments), notes=(*first.summary.notes, *notes)
    )
    return replace(first, summary=summary, further=tuple(further))


def _fit_trait(spec: TrialsSpec, files: Files, context: Context) -> TrialsResult:
    """Fit one trait in each trial by its design, and combine the trials' BLUEs into a BLUP for each entry."""
    context.progress(0)
    spec = spec.with_exclusions
    dataset = load_dataset(spec.records, files)
    notes = dataset.notes_on([spec.trait, *spec.adjustment.further_traits])
    plots, covariates = trial_records(spec, dataset.phenotypes, notes)
    series = fit_series(plots, covariates, spec.adjustment.spatial, context.part(0.05, 0.9), _FittedTrial.of)

    context.part(0.9, 1, stage=Message("stage.combining_trials")).progress(0)
    trial_entries = _trial_entry_table(series)
    combination = _combine(series, trial_entries)
    summary = TrialsSummary(
        spec=spec,
        trait=dataset.phenotypes.find_trait(spec.trait),
        trials={name: trial.fits for name, trial in series.results.items()},
        failures=series.failures,
        notes=(*notes, *series.failure_notes, *merged_notes(series.notes), *combination.notes),
    )
    if combination.fit is not None:
        summary = CombinedSummary(**vars(summary), **vars(combination.fit), heritability=combination.heritability)

    plot_table = _plot_table(series, plots)
    _, set_aside = screen_inputs(dataset.phenotypes, spec.trait, spec.adjustment)
    return TrialsResult(
        summary=summary,
        entries=_entry_table(combination.lines, series, dataset.phenotypes),
        trials=_quality_table(series, plot_table),
        trial_entries=trial_entries,
        trial_variances=_variance_table(series),
        plots=plot_table,
        links=links(series.blues) if len(series.results) > 1 else None,
        set_aside=set_aside,
    )


def _trial_fit(fit: MixedFit) -> TrialFit:
    return TrialFit(**vars(fit.summary()), notes=tuple(fit.notes))


def _about_candidates(fit: MixedFit) -> FitSummary:
    """The fit's summary with the mean of the candidates, from which their BLUPs are deviations."""
    return replace(fit.summary(), mean=candidate_mean(fit))


def _combine(series: Series[_FittedTrial], trial_entries: pd.DataFrame) -> _Combination:
    """Fit the second stage across the trials. A single trial stands for itself."""
    if len(series.results) == 1:
        (trial,) = series.results.values()
        lines = trial_entries.set_index("line").assign(group=1)
        heritability = None if pd.isna(trial.quality.heritability) else trial.quality.heritability
        return _Combination(lines, trial.candidate_fit, heritability, notes=[])
    try:
        across = fit_across(series.blues)
    except InputError as error:
        note = Message("trials.not_combined", count=len(series.results), cause=error.message)
        no_lines = pd.DataFrame(index=pd.Index([], dtype=str))
        return _Combination(no_lines, fit=None, heritability=None, notes=[note])
    heritability = across.fit.heritability(ENTRY) if ENTRY in across.fit else None
    notes = [Message("trials.about_combined", note=note) for note in across.notes]
    return _Combination(across.lines, _about_candidates(across.fit), heritability, notes)


def _plot_table(series: Series[_FittedTrial], plots: pd.DataFrame) -> pd.DataFrame:
    """Each record with its trend and residual. One that was not fitted has neither, and is no outlier."""
    table = plots.assign(record=plots.index, trial=plots["trial"].replace("", UNNAMED))[PLOT_COLUMNS]
    table = table.join(pd.concat(trial.diagnostics for trial in series.results.values()))
    table["outlier"] = table["outlier"].eq(True)
    return table.reset_index(drop=True)


def _quality_table(series: Series[_FittedTrial], plot_table: pd.DataFrame) -> pd.DataFrame:
    """Each trial's quality, with its numbers of outliers and of excluded records."""
    table = pd.DataFrame([{"trial": name, **vars(trial.quality)} for name, trial in series.results.items()])
    counts = plot_table.groupby("trial").agg(outliers=("outlier", "sum"), excluded=("excluded", "sum"))
    return table.join(counts, on="trial")


def _trial_entry_table(series: Series[_FittedTrial]) -> pd.DataFrame:
    """The BLUE and the BLUP of each entry in each trial."""
    blups = pd.concat({name: trial.blups for name, trial in series.results.items()}, names=["trial", "line"])
    table = series.blues.join(blups, on=["trial", "line"]) if len(blups) else series.blues
    return table.reindex(columns=["trial", "line", "blue", "se", "blup", "reliability", "plots"])


def _variance_table(series: Series[_FittedTrial]) -> pd.DataFrame:
    """The variance components of each fit of each trial."""
    table = pd.concat([trial.variances.assign(trial=name) for name, trial in series.results.items()])
    return table[["trial", "entries", "term", "variance", "se"]].reset_index(drop=True)


def _entry_table(lines: pd.DataFrame, series: Series[_FittedTrial], phenotypes: Phenotypes) -> pd.DataFrame:
    """Each entry over all trials, the highest first."""
    table = lines.reindex(columns=["blup", "reliability", "blue", "se", "group"])
    counts = series.blues.groupby("line").agg(trials=("trial", "size"), plots=("plots", "sum"))
    table.insert(4, "weight", 1 / table["se"] ** 2)
    table = table.join(counts).join(phenotypes.lines[["family", "entry_type"]]).rename_axis("entry").reset_index()
    return table.sort_values(["blup", "blue", "entry"], ascending=[False, False, True], ignore_index=True)
