"""Families ranked by their BLUPs, on one trait or on a weighted sum."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.data import DataSpec, Files, load_dataset
from gs_core.methods.mixed.links import linked_groups
from gs_core.methods.trials.blupis import chance_notes
from gs_core.methods.trials.cane import CaneYield, measured_traits, with_cane_yield
from gs_core.methods.trials.corrections import labelled_values
from gs_core.methods.trials.families import SITE, family_plot, family_table, fit_families, plant_table, plot_table
from gs_core.methods.trials.layout import fully_labelled, one_record_a_plot
from gs_core.methods.trials.model import MixedFit
from gs_core.methods.trials.screening import SET_ASIDE
from gs_core.methods.trials.set_aside import screen_traits, set_aside_notes
from gs_core.methods.trials.single import CHECKS, FAMILY, candidate_mean
from gs_core.methods.trials.transformation import DESCRIPTIONS, Transformation, transformation_notes, transformed

INDEX = "weighted sum"


@dataclass(frozen=True)
class FamiliesSpec:
    """Several `traits` are summed, each times its weight. `lower_is_better` holds for the sum.

    `kept` and `screened` are as in `Adjustment`. The `transformation` is for one trait alone.
    """

    data: DataSpec
    traits: tuple[str, ...]
    weights: dict[str, float] = field(default_factory=dict)
    lower_is_better: bool = False
    cane: CaneYield | None = None
    kept: tuple[str, ...] = ()
    screened: bool = True
    transformation: Transformation = "none"
    version: int = 1

    @property
    def label(self) -> str:
        return self.traits[0] if len(self.traits) == 1 else INDEX

    @property
    def title(self) -> str:
        parts = [f"Families by {', '.join(self.traits)}"]
        if self.transformation != "none":
            parts.append(f"on the scale of {DESCRIPTIONS[self.transformation]}")
        if not self.screened:
            parts.append("all records as typed")
        elif self.kept:
            parts.append(f"{counted(len(self.kept), 'record')} kept as typed")
        return ", ".join(parts)

    def screen(self, phenotypes: Phenotypes) -> tuple[Phenotypes, pd.DataFrame]:
        """Screen the measured traits, before anything is derived from them, and list what changed."""
        traits = measured_traits(phenotypes, self.traits, self.cane)
        return screen_traits(phenotypes, traits, kept=self.kept, screened=self.screened)

    def total(self, phenotypes: Phenotypes) -> pd.Series:
        """By record: the one trait, or the weighted sum."""
        weights = [self.weights.get(name, 1.0) for name in self.traits] if len(self.traits) > 1 else [1.0]
        if not any(weights):
            raise InputError("Every weight is zero. Give at least one trait a weight.")
        values = phenotypes.values[[phenotypes.find_trait(name) for name in self.traits]]
        return (values * weights).sum(axis=1, skipna=False)


def family_records(spec: FamiliesSpec, phenotypes: Phenotypes, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to fit, and their values of each trait. It refuses bad input before any fit."""
    if not phenotypes.has("family"):
        raise InputError(
            f"{phenotypes.source}: no column has the role of family. Say which has (--column family=NAME)."
        )
    if not spec.traits:
        raise InputError("Choose a trait to rank the families on.")
    if len(spec.traits) > 1 and spec.transformation != "none":
        raise InputError("A weighted sum cannot be transformed. Rank on one trait, or leave the transformation out.")
    phenotypes, changes = spec.screen(phenotypes)
    notes += set_aside_notes(changes)
    phenotypes = with_cane_yield(phenotypes, spec.cane)
    values = phenotypes.values[[phenotypes.find_trait(name) for name in spec.traits]]
    total = spec.total(phenotypes)
    if partly := int((total.isna() & values.notna().any(axis=1)).sum()):
        notes.append(f"Some of the traits are missing for {counted(partly, 'record')}: left out.")
    if len(spec.traits) == 1:
        notes += transformation_notes(total, phenotypes.plots["trial"], spec.transformation, spec.label)
    plots = labelled_values(phenotypes, transformed(total, spec.transformation, spec.label))
    plots["family"] = plots["family"].mask(plots["is_check"], plots["line"])
    # A check that bears a family's name must not be taken for that family.
    namesakes = plots["is_check"] & plots["family"].isin(plots.loc[~plots["is_check"], "family"])
    plots["family"] = plots["family"].mask(namesakes, plots["family"] + " (check)")
    if orphans := int((plots["family"] == "").sum()):
        notes.append(f"There is no family for {counted(orphans, 'record')}: left out.")
    try:
        if (plots := plots[plots["family"] != ""]).empty:
            raise InputError(f"no row has a family and a value for {listed(spec.traits)}. Choose other traits.")
        plots = fully_labelled(plots, notes)
    except InputError as error:
        raise InputError(f"{phenotypes.source}: {error}") from error
    if (n_groups := linked_groups(plots["trial"], plots["family"]).max()) > 1:
        notes.append(
            f"The trials fall into {n_groups} groups with no family in common. The groups are taken to be equally "
            "good on average, so compare families across them with care."
        )
    return plots, values.loc[plots.index]


def run_families(spec: FamiliesSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    monitor = monitor or Monitor()
    monitor.progress(0, "Reading the data")
    dataset = load_dataset(spec.data.records_only, files)
    notes = list(dataset.notes)
    plots, values = family_records(spec, dataset.phenotypes, notes)
    columns = {spec.label: plots["value"]} | (dict(values.items()) if len(spec.traits) > 1 else {})
    fits, records = {}, {}
    for at, (name, column) in enumerate(columns.items(), start=1):
        try:
            step = partial(monitor.progress, at / (len(columns) + 1), f"Fitting {name}")
            records[name] = one_record_a_plot(plots.assign(value=column), family_plot(plots), notes)
            fits[name] = fit_families(records[name], step)
        except InputError as error:
            raise InputError(f"{dataset.phenotypes.source}, {quoted(name)}: {error}") from error
    fit, plots = fits.pop(spec.label), records[spec.label]
    counts = plots.groupby("family").agg(records=("value", "size"), sites=(SITE, "nunique"))
    _, changes = spec.screen(dataset.phenotypes)
    set_aside = _families_set_aside(changes, dataset.phenotypes)
    families = family_table(fit, FAMILY, lower_is_better=spec.lower_is_better, set_aside=set_aside)
    families = families.join(counts.reindex(families["family"], fill_value=0), on="family")
    for name, part in fits.items():
        families[f"effect on {name}"] = families["family"].map(part.blups(FAMILY)["blup"])
    values_by_trait = [
        _values(own, records[name]).assign(trait=name) for name, own in {spec.label: fit, **fits}.items()
    ]
    tables = {"families": families, "plots": plot_table(plots, fit), "variances": fit.variance_table()}
    tables["values"] = pd.concat(values_by_trait).rename_axis("family").reset_index()
    if (plants := plant_table(plots, fit)) is not None:
        tables["plants"] = plants
    tables["set_aside"] = changes
    p_value = fit.p_value(FAMILY)
    summary = {
        "trait": spec.label,
        "mean": candidate_mean(fit),
        "heritability": fit.heritability(FAMILY),
        "p_value": p_value,
        "notes": notes + fit.notes + chance_notes(fit.variances[FAMILY], p_value),
    }
    return Outcome(tables, fit.summary() | summary | provenance(spec))


def _families_set_aside(changes: pd.DataFrame, phenotypes: Phenotypes) -> list[str]:
    """The families of the candidates' records that were set aside."""
    rows = phenotypes.plots.loc[changes.loc[changes["action"] == SET_ASIDE, "record"]]
    candidates = rows["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE
    return list(rows.loc[candidates & (rows["family"] != ""), "family"])


def _values(fit: MixedFit, plots: pd.DataFrame) -> pd.DataFrame:
    """In the trait's unit: the families' BLUPs and, where they were fitted apart, the checks' adjusted means."""
    families = fit.blups(FAMILY).rename(columns={"blup": "value"})
    checks = pd.Series(fit.contribution([CHECKS]), plots.index).groupby(plots["family"]).first()
    table = pd.concat([families, checks.drop(families.index).to_frame("value")])
    is_check = plots.groupby("family")["is_check"].first()
    return table.assign(value=table["value"] + candidate_mean(fit), is_check=is_check)
