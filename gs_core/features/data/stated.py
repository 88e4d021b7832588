"""Applies what the user has said of the records: which lines are checks, which plots are out, which trials count."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK, Phenotypes, long_records
from gs_core.features.data.files import TrialSet


def with_checks(phenotypes: Phenotypes, checks: Sequence[str], genotyped: pd.Index) -> Phenotypes:
    """Make checks of these lines, as an entry-type column would. A name that the data lack is passed over."""
    only_genotyped = genotyped.intersection(list(checks)).difference(phenotypes.lines.index)
    names = phenotypes.lines.index.append(only_genotyped).rename("line")
    lines = phenotypes.lines.reindex(names).fillna({"family": ""})
    lines.loc[names.isin(checks), "entry_type"] = CHECK
    plots = phenotypes.plots.copy()
    plots.loc[plots["line"].isin(checks), "entry_type"] = CHECK
    return replace(phenotypes, lines=lines, plots=plots)


def without_excluded(phenotypes: Phenotypes, excluded: Mapping[str, Sequence[str]]) -> Phenotypes:
    """Blank the excluded records of each trait, as if their cells were empty."""
    values = phenotypes.values.copy()
    for trait in values.columns.intersection(list(excluded)):
        values[trait] = values[trait].mask(values.index.isin(excluded[trait]))
    return _with_values(phenotypes, values)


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
    return replace(_with_values(phenotypes, values), problems=phenotypes.problems | unmeasured)


def absent_location_notes(plots: pd.DataFrame, trial_set: TrialSet) -> tuple[Message, ...]:
    """Name the locations of a set at which the data have no trial."""
    absent = sorted(set(trial_set.locations).difference(plots["location"].unique()))
    return (Message("trial_set.locations_absent", name=trial_set.name, locations=absent),) if absent else ()


def is_in_set(plots: pd.DataFrame, trial_set: TrialSet) -> pd.Series:
    """Mark the plots that belong to a set of trials."""
    return plots["trial"].isin(trial_set.trials) | plots["location"].isin(trial_set.locations)


def _with_values(phenotypes: Phenotypes, values: pd.DataFrame) -> Phenotypes:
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
