"""Families ranked by their BLUPs, on one trait or on a weighted sum."""

from dataclasses import replace
from functools import partial

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.domain.plants import POSITION
from gs_core.features.data import Files, load_dataset
from gs_core.features.families.result import FamiliesResult, FamiliesSummary
from gs_core.features.families.seasons import with_seasons
from gs_core.features.families.spec import FamiliesSpec
from gs_core.methods.mixed.links import linked_groups
from gs_core.methods.trials.blupis import chance_notes
from gs_core.methods.trials.cane import with_cane_yield
from gs_core.methods.trials.corrections import labelled_values
from gs_core.methods.trials.families import SITE, family_plot, family_table, fit_families, plant_table, plot_table
from gs_core.methods.trials.layout import fully_labelled, one_record_a_plot
from gs_core.methods.trials.model import MixedFit
from gs_core.methods.trials.screening import SET_ASIDE
from gs_core.methods.trials.set_aside import set_aside_notes
from gs_core.methods.trials.single import CHECKS, FAMILY, candidate_mean
from gs_core.methods.trials.transformation import transformation_notes, transformed


def family_records(
    spec: FamiliesSpec, phenotypes: Phenotypes, notes: list[Message]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the records to fit, with the response in `value`, and their untransformed values of each trait.

    Remarks are added to `notes`. Bad input is refused here.
    """
    _check(spec, phenotypes)
    phenotypes, screening_log = spec.screen(phenotypes)
    notes += set_aside_notes(screening_log)
    phenotypes = with_cane_yield(phenotypes, spec.cane)
    values = phenotypes.values[[phenotypes.find_trait(name) for name in spec.traits]]
    total = spec.total(phenotypes)
    n_incomplete = int((total.isna() & values.notna().any(axis=1)).sum())
    if n_incomplete:
        notes.append(Message("families.traits_missing", count=n_incomplete))
    if len(spec.traits) == 1:
        notes += transformation_notes(total, phenotypes.plots["trial"], spec.transformation, spec.label)

    plots = labelled_values(phenotypes, transformed(total, spec.transformation, spec.label))
    plots["family"] = _family_or_check(plots)
    has_family = plots["family"] != ""
    if not has_family.all():
        notes.append(Message("families.family_missing", count=int((~has_family).sum())))
    try:
        if not has_family.any():
            raise InputError(Message("families.no_values", traits=spec.traits))
        plots = fully_labelled(plots[has_family], notes)
    except InputError as error:
        raise InputError(Message("about.file", file=phenotypes.source, note=error.message)) from error

    n_groups = linked_groups(plots["trial"], plots["family"]).max()
    if n_groups > 1:
        notes.append(Message("families.unlinked_groups", n_groups=n_groups))
    return plots, values.loc[plots.index]


def _check(spec: FamiliesSpec, phenotypes: Phenotypes) -> None:
    if not phenotypes.has("family"):
        raise InputError(Message("families.no_column", file=phenotypes.source))
    if not spec.traits:
        raise InputError(Message("families.no_trait"))
    if len(spec.traits) > 1 and spec.optimum is not None:
        raise InputError(Message("families.optimum_in_sum", traits=spec.traits))
    if len(spec.traits) > 1 and spec.transformation != "none":
        raise InputError(Message("families.sum_transformed"))


def _family_or_check(plots: pd.DataFrame) -> pd.Series:
    """Each record's family. A check is a family of its own, and is marked if a family has the same name."""
    names = plots["family"].mask(plots["is_check"], plots["line"])
    clashes = plots["is_check"] & names.isin(names[~plots["is_check"]])
    return names.mask(clashes, names + " (check)")


def run_families(spec: FamiliesSpec, files: Files, monitor: Monitor | None = None) -> FamiliesResult:
    """Fit the family model and rank the families. Each trait of a weighted sum is also fitted on its own."""
    monitor = monitor or Monitor()
    monitor.progress(0, Message("stage.reading_data"))
    dataset = load_dataset(spec.data.records_only, files)
    notes = dataset.notes_on(spec.measured_traits)
    plots, values = family_records(spec, dataset.phenotypes, notes)
    responses = {spec.label: plots["value"]}
    if len(spec.traits) > 1:
        responses |= dict(values.items())

    fits = {}
    records = {}
    for number, (name, response) in enumerate(responses.items(), start=1):
        on_step = partial(monitor.progress, number / (len(responses) + 1), Message("stage.fitting_trait", trait=name))
        try:
            records[name] = one_record_a_plot(plots.assign(value=response), family_plot(plots), notes)
            fits[name] = fit_families(records[name], on_step)
        except InputError as error:
            raise InputError(
                Message("families.not_fitted", file=dataset.phenotypes.source, trait=name, cause=error.message)
            ) from error

    fit = fits[spec.label]
    _, screening_log = spec.screen(dataset.phenotypes)
    summary = _summary(spec, fit, notes)
    families = _ranking(summary, fits, records[spec.label], _families_set_aside(screening_log, dataset.phenotypes))
    values_by_trait = [_values(fits[name], records[name], dataset.phenotypes).assign(trait=name) for name in fits]
    ranking = FamiliesResult(
        summary=summary,
        families=families,
        plots=plot_table(records[spec.label], fit),
        variances=fit.variance_table(),
        values=pd.concat(values_by_trait).rename_axis("family").reset_index(),
        plants=plant_table(records[spec.label], fit),
        set_aside=screening_log,
    )
    return with_seasons(ranking, dataset)


def _summary(spec: FamiliesSpec, fit: MixedFit, notes: list[Message]) -> FamiliesSummary:
    p_value = fit.p_value(FAMILY)
    # Where each replicate is one field row, rows and columns add nothing. The summary says so, and it is no warning.
    left_out = {term: reason for term, reason in fit.left_out.items() if term not in POSITION}
    fit_notes = replace(fit, left_out=left_out).notes
    return FamiliesSummary(
        **vars(replace(fit.summary(), mean=candidate_mean(fit))),
        spec=spec,
        trait=spec.label,
        heritability=fit.heritability(FAMILY),
        p_value=p_value,
        notes=(*notes, *fit_notes, *chance_notes(fit.variances[FAMILY], p_value)),
    )


def _ranking(
    summary: FamiliesSummary, fits: dict[str, MixedFit], plots: pd.DataFrame, set_aside: list[str]
) -> pd.DataFrame:
    """The families, best first, with their numbers of records and sites, and their effects on each trait of a sum."""
    families = family_table(fits[summary.trait], FAMILY, summary.target_of_effects, set_aside)
    counts = plots.groupby("family").agg(records=("value", "size"), sites=(SITE, "nunique"))
    families = families.join(counts.reindex(families["family"], fill_value=0), on="family")
    for trait, fit in fits.items():
        if trait != summary.trait:
            families[f"effect on {trait}"] = families["family"].map(fit.blups(FAMILY)["blup"])
    return families


def _families_set_aside(screening_log: pd.DataFrame, phenotypes: Phenotypes) -> list[str]:
    """The families of the candidates' records that were set aside."""
    rows = phenotypes.plots.loc[screening_log.loc[screening_log["action"] == SET_ASIDE, "record"]]
    candidates = rows["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE
    return list(rows.loc[candidates & (rows["family"] != ""), "family"])


def _values(fit: MixedFit, plots: pd.DataFrame, phenotypes: Phenotypes) -> pd.DataFrame:
    """Give the families' BLUPs in the trait's unit and, if checks were fixed effects, their adjusted means.

    A check's fixed effect is its difference from the candidates' mean, as a family's BLUP is.
    """
    families = fit.blups(FAMILY).rename(columns={"blup": "value"})
    checks = pd.Series(fit.contribution([CHECKS]), plots.index).groupby(plots["family"]).first()
    table = pd.concat([families, checks.drop(families.index).to_frame("value")])
    is_check = plots.groupby("family")["is_check"].first()
    entry_types = plots["line"].map(phenotypes.lines["entry_type"]).groupby(plots["family"]).first()
    return table.assign(value=table["value"] + candidate_mean(fit), is_check=is_check, entry_type=entry_types)
