"""Applies what the user has said of the records: which lines are checks, which plots are out, which trials count."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK, Phenotypes, long_records
from gs_core.features.data.files import DataSpec, LeftOut, TrialSet


def with_checks(phenotypes: Phenotypes, checks: Sequence[str], genotyped: pd.Index) -> Phenotypes:
    """Make checks of these lines, as an entry-type column would. A name that the data lack is passed over."""
    only_genotyped = genotyped.intersection(list(checks)).difference(phenotypes.lines.index)
    names = phenotypes.lines.index.append(only_genotyped).rename("line")
    lines = phenotypes.lines.reindex(names).fillna({"family": ""})
    lines.loc[names.isin(checks), "entry_type"] = CHECK
    plots = phenotypes.plots.copy()
    plots.loc[plots["line"].isin(checks), "entry_type"] = CHECK
    return replace(phenotypes, lines=lines, plots=plots)


def with_values_that_count(phenotypes: Phenotypes, spec: DataSpec) -> Phenotypes:
    """Blank the plots that the spec excludes, and the trials that it leaves out."""
    if spec.excluded:
        phenotypes = without_excluded(phenotypes, spec.excluded)
    if spec.left_out:
        phenotypes = without_left_out(phenotypes, spec.left_out)
    return phenotypes


def without_excluded(phenotypes: Phenotypes, excluded: Mapping[str, Sequence[str]]) -> Phenotypes:
    """Blank the excluded records of each trait, as if their cells were empty."""
    values = phenotypes.values.copy()
    for trait in values.columns.intersection(list(excluded)):
        values[trait] = values[trait].mask(values.index.isin(excluded[trait]))
    return with_values(phenotypes, values)


def without_left_out(phenotypes: Phenotypes, left_out: Sequence[LeftOut]) -> Phenotypes:
    """Blank the values of the trials that are left out. A trait that no other trial measured becomes unusable."""
    values = phenotypes.values.copy()
    for trait in values:
        values[trait] = values[trait].mask(phenotypes.plots["trial"].isin(trials_left_out(left_out, trait)))
    emptied = values.columns[values.isna().all() & phenotypes.values.notna().any()]
    problems = {trait: Message("left_out.trait_unmeasured", trait=trait) for trait in emptied}
    return replace(with_values(phenotypes, values.drop(columns=emptied)), problems=phenotypes.problems | problems)


def trials_left_out(left_out: Sequence[LeftOut], trait: str) -> set[str]:
    """Name the trials that are left out for this trait, alone or with all others."""
    return {entry.trial for entry in left_out if entry.trait in (None, trait)}


def left_out_notes(phenotypes: Phenotypes, left_out: Sequence[LeftOut]) -> dict[Message, set[str]]:
    """Say which of the phenotypes' trials are left out and why. Each note comes with the traits that it concerns."""
    if not left_out:
        return {}
    is_measured = phenotypes.values.notna().groupby(phenotypes.plots["trial"]).any()
    trials_by_cause = defaultdict(list)
    for entry in left_out:
        if entry.trial in is_measured.index:
            trials_by_cause[entry.trait, entry.reason].append(entry.trial)
    notes = {}
    for (trait, reason), trials in trials_by_cause.items():
        if trait is None:
            note = Message("left_out.all_traits", count=len(trials), trials=trials, reason=reason)
            notes[note] = set(is_measured.columns[is_measured.loc[trials].any()])
        else:
            note = Message("left_out.one_trait", count=len(trials), trials=trials, trait=trait, reason=reason)
            notes[note] = {trait}
    return notes


def in_trial_set(phenotypes: Phenotypes, trial_set: TrialSet) -> Phenotypes:
    """Keep the plots of a set's trials, and the traits that those measured. Refuses a set that has no record."""
    values = phenotypes.values[is_in_set(phenotypes.plots, trial_set)].dropna(axis=1, how="all")
    if values.empty:
        raise InputError(Message("trial_set.no_records", name=trial_set.name))
    unmeasured = {
        trait: Message("trial_set.trait_unmeasured", name=trial_set.name, trait=trait)
        for trait in phenotypes.traits
        if trait not in values
    }
    return replace(with_values(phenotypes, values), problems=phenotypes.problems | unmeasured)


def absent_location_notes(plots: pd.DataFrame, trial_set: TrialSet) -> tuple[Message, ...]:
    """Name the locations of a set at which the data have no trial."""
    absent = sorted(set(trial_set.locations).difference(plots["location"].unique()))
    return (Message("trial_set.locations_absent", name=trial_set.name, locations=absent),) if absent else ()


def is_in_set(plots: pd.DataFrame, trial_set: TrialSet) -> pd.Series:
    """Mark the plots that belong to a set of trials."""
    return plots["trial"].isin(trial_set.trials) | plots["location"].isin(trial_set.locations)


def with_values(phenotypes: Phenotypes, values: pd.DataFrame) -> Phenotypes:
    """Keep the plots and traits of this table, with its values."""
    plots = phenotypes.plots.loc[values.index]
    errors = {
        trait: reported[reported.index.isin(values[trait].dropna().index)]
        for trait, reported in phenotypes.reported_errors.items()
        if trait in values
    }
    return replace(
        phenotypes,
        records=long_records(plots, values),
        traits=tuple(values),
        plots=plots,
        values=values,
        reported_errors=errors,
    )
