"""The analysis over the seasons: each trial by its design, and then all of them together, one trait after another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import Dataset, Files, load_dataset
from gs_core.features.imputation import will_impute, with_imputed_panels
from gs_core.features.seasons.first_stage import FirstStage, fit_trials, trial_overview
from gs_core.features.seasons.line_tables import against_checks, checks_among, line_table, without_values, year_table
from gs_core.features.seasons.places import Places, compare_locations, region_table
from gs_core.features.seasons.result import GainSummary, SeasonsResult, SeasonsSummary, TraitSummary, error_table
from gs_core.features.seasons.spec import SeasonsSpec
from gs_core.features.trials import TrialsSpec
from gs_core.methods.devices.threads import threads_for
from gs_core.methods.seasons.gain import realised_gain
from gs_core.methods.seasons.kin import Relatives, relatives_among
from gs_core.methods.seasons.means import LINE, LOCATION, PRODUCT, YEAR, Means
from gs_core.methods.seasons.predictions import overall_values
from gs_core.methods.seasons.variances import VarianceFit, fit_plain, fit_variances
from gs_core.methods.seasons.verdicts import agreement

# With a lower mean reliability, the order of the lines is as good as chance.
LEAST_RELIABILITY = 0.05
# The share of the progress bar that an imputation of sparse panels takes.
IMPUTATION_ENDS = 0.2


@dataclass(frozen=True, eq=False)
class _Analysed:
    """One trait's numbers and tables."""

    summary: TraitSummary
    tables: dict[str, pd.DataFrame]


def run_seasons(spec: SeasonsSpec, files: Files, monitor: Monitor | None = None) -> SeasonsResult:
    """Analyse each trait of the spec. Of several, one that cannot be fitted gets a note and stops no other."""
    context = Context(monitor=monitor or Monitor(), stage=Message("stage.reading_data"))
    context.progress(0)
    data = spec.used(spec.data)
    dataset = load_dataset(data, files)
    if will_impute(dataset, data):
        dataset = with_imputed_panels(dataset, data, files, context.part(0, IMPUTATION_ENDS))
        context = context.part(IMPUTATION_ENDS, 1)
    programme = _Programme(spec, dataset)
    # A stored spec has its traits in the order of the alphabet.
    ordered = dict.fromkeys([spec.first_trait, *programme.dataset.phenotypes.traits, *spec.adjustments])
    traits = [trait for trait in ordered if trait in spec.adjustments]
    analysed = {}
    failures = {}
    for number, trait in enumerate(traits):
        try:
            analysed[trait] = programme.analyse(trait, context.part(number / len(traits), (number + 1) / len(traits)))
        except InputError as error:
            failures[trait] = error
    if not analysed:
        raise failures[traits[0]]
    further_traits = [name for adjustment in spec.adjustments.values() for name in adjustment.further_traits]
    notes = programme.dataset.notes_on([*traits, *further_traits])
    notes += [Message("trials.trait_failed", trait=trait, cause=error.message) for trait, error in failures.items()]
    summaries = {trait: of_trait.summary for trait, of_trait in analysed.items()}
    first = next(iter(summaries.values()))
    summary = SeasonsSummary(spec=spec, variances=first.variances, traits=summaries, notes=tuple(notes))
    return SeasonsResult.of_tables(summary, [of_trait.tables for of_trait in analysed.values()])


@dataclass(eq=False)
class _Programme:
    """The data that all the traits of a spec share."""

    spec: SeasonsSpec
    dataset: Dataset

    @cached_property
    def relatives(self) -> Relatives | None:
        """The relationships among the lines with records, if they are wanted and known."""
        if not self.spec.uses_relatives:
            return None
        if self.dataset.genotypes:
            self.dataset.require_shared_lines()
        return relatives_among(self.dataset.phenotyped.sort_values(), self.dataset.inputs(self.spec.data.markers))

    def analyse(self, trait: str, context: Context) -> _Analysed:
        """Analyse one trait. If its trials cannot be combined, they are still described."""
        relatives = self.relatives
        trials_spec = TrialsSpec(self.spec.data, trait, self.spec.adjustments[trait])
        stage = fit_trials(self.dataset, trials_spec, context.part(0, 0.6))
        described = TraitSummary(has_true_zero=stage.has_true_zero, trial_notes=tuple(stage.notes))
        means = stage.cells.drop(columns="error").astype({"year": "Int64", "plots": "Int64"})
        try:
            with threads_for(len(relatives.rest) // 2 if relatives else 0):
                combined = self._combine(trait, stage, described, context)
        except InputError as error:
            combined = _Analysed(replace(described, failure=error.message), {"trials": trial_overview(stage, None)})
        return _Analysed(combined.summary, combined.tables | {"means": means})

    def _combine(self, trait: str, stage: FirstStage, described: TraitSummary, context: Context) -> _Analysed:
        """Fit the models across one trait's trials, and add their numbers to what is `described` of it already."""
        spec = self.spec
        target = spec.target(trait)
        means = Means.of(stage.cells)
        on_step = partial(context.part(0.6, 0.7, stage=Message("stage.combining_trait", trait=trait)).progress, 0)
        summary = _with_variances(described, means, on_step)
        fit = fit_variances(means, self.relatives, on_step)
        overall = overall_values(fit)
        lines = line_table(fit, overall, self.dataset.phenotypes.lines, target)
        tables = {"trials": trial_overview(stage, agreement(fit)), "years": year_table(fit, lines, target)}
        if lines["reliability"].mean() < LEAST_RELIABILITY:
            # Lines that do not differ overall may still differ in each region.
            summary = replace(summary, failure=Message("seasons.no_line_variance"))
            tables["lines"] = without_values(lines)
        else:
            tables |= {"lines": lines, "errors": error_table(overall)}
            tables["against_checks"] = against_checks(fit, overall, lines, target)
            if not stage.has_true_zero:
                tables["against_checks"]["percent"] = float("nan")

        on_step = partial(context.part(0.7, 0.9, stage=Message("stage.comparing_locations", trait=trait)).progress, 0)
        location_notes: list[Message] = []
        places = Places()
        if spec.factors:
            places = compare_locations(fit, self.relatives, spec.factors, location_notes, on_step)
        tables |= places.tables
        region_notes: list[Message] = []
        tables["regions"] = region_table(spec.regions, fit, places.preferred, lines, target, region_notes)

        on_step = partial(context.part(0.9, 1, stage=Message("stage.estimating_gain", trait=trait)).progress, 0)
        gain = realised_gain(stage.cells, self.dataset.phenotypes.lines["released"], on_step)
        estimates = gain.estimates if stage.has_true_zero else gain.estimates.assign(percent=float("nan"))
        tables |= {"gain": estimates, "cohorts": gain.cohorts, "year_links": gain.links}
        summary = replace(
            summary,
            variance_in_a_trial=fit.variance_in_a_trial,
            locations=places.summary,
            gain=GainSummary(
                low=gain.low, high=gain.high, linking_lines=gain.n_linking_lines, by_release=gain.by_release
            ),
            line_notes=tuple(_line_notes(fit, lines)),
            location_notes=tuple(location_notes),
            region_notes=tuple(region_notes),
            gain_notes=gain.notes,
        )
        if self.relatives:
            summary = replace(summary, relatives=self.relatives.source, additive_share=fit.additive_share)
        return _Analysed(summary, tables)


def _line_notes(fit: VarianceFit, lines: pd.DataFrame) -> list[Message]:
    """Say what limits the reading of the lines' values."""
    cells = fit.at.means.table
    notes = []
    if not fit.converged:
        notes.append(Message("reml.not_converged"))
    if lines["group"].nunique() > 1:
        notes.append(Message("seasons.unlinked_groups", n_groups=lines["group"].nunique()))
    if cells["year"].nunique() == 1:
        notes.append(Message("seasons.one_year"))
    elif cells["location"].nunique() == 1 and cells["location"].iloc[0]:
        notes.append(Message("seasons.one_location"))
    if cells["year"].isna().any() and cells["year"].notna().any():
        notes.append(Message("seasons.undated_trials", trials=cells.loc[cells["year"].isna(), "trial"].unique()))
    if not checks_among(lines):
        notes.append(Message("seasons.no_checks"))
    return notes


def _with_variances(summary: TraitSummary, means: Means, on_step: Callable[[], None]) -> TraitSummary:
    """Add the textbook model's variances or, if the data show that cohorts differ, those within cohorts.

    In a programme that gains, the textbook model would take much of the lines' variance for line × year.
    """
    textbook = fit_plain(means, with_cohorts=False, on_step=on_step)
    within_cohorts = fit_plain(means, with_cohorts=True, on_step=on_step)
    fit = within_cohorts if within_cohorts.at.deviance < textbook.at.deviance else textbook
    notes = [Message("seasons.within_cohorts")] if fit is within_cohorts else []
    interactions = {YEAR: Message("seasons.line_by_year"), LOCATION: Message("seasons.line_by_location")}
    inseparable = [name for term, name in interactions.items() if term not in fit.variances]
    if inseparable:
        notes.append(Message("seasons.terms_inseparable", terms=inseparable))
    if means.table["error"].isna().all():
        notes.append(Message("seasons.errors_unknown"))
    if fit.variances[LINE] <= 2 * fit.standard_errors.get(LINE, 0):
        notes.append(Message("seasons.variances_rough"))
    variances = dict.fromkeys((LINE, YEAR, LOCATION, PRODUCT)) | fit.variances
    return replace(summary, variances=variances, standard_errors=fit.standard_errors, variance_notes=tuple(notes))
