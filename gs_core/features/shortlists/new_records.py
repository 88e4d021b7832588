"""The records that a column's run did not have, on the scale of that run's values."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import Dataset, Facts, is_in_set
from gs_core.features.families import FamiliesResult, FamiliesSpec
from gs_core.features.shortlists.identities import present_records, unit_factor_since
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column
from gs_core.features.shortlists.values import adjustment_of
from gs_core.methods.trials.cane import with_cane_yield
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.transformation import transformed

LINE_IN_TRIAL = ["line", "environment", "experiment"]


def new_plots_of(column: Column, now: Phenotypes, library: Library) -> pd.DataFrame | None:
    """Give the plots of `now` that are new to a column's run, each with a `value` on the column's scale.

    The plots have their present labels. None if records cannot test the column.
    """
    training = library.training_result(column.run)
    if training is None or column.environment:
        return None
    data = training.summary.spec.data
    records = library.dataset(data.records_only)
    before = records.phenotypes
    adjustment = adjustment_of(column, library)
    if isinstance(training, FamiliesResult):
        spec = training.summary.spec
        before = _with_derived_traits(before, spec)
        now = _with_derived_traits(_with_traits_of_run(now, before.traits, column, library), spec)
    else:
        now = _with_traits_of_run(now, (column.trait, *adjustment.further_traits), column, library)
    if column.trait not in now.traits or column.trait not in before.traits:
        return None
    if column.trait in data.derived and _is_redefined(column.trait, records, now, library.facts):
        return None
    plots = now.plots.assign(value=_on_fitted_scale(now.values, column.trait, adjustment)).dropna(subset="value")
    old = _as_now_labelled(before.plots[before.values[column.trait].notna()], records, now, library.facts)
    plots = _without_old(plots, old)
    if data.trial_set:
        # Other regions' trials were unknown to the run too, but the list was not made for them.
        plots = plots[is_in_set(plots, library.facts.trial_set_now(data.trial_set))]
    return plots


def _is_redefined(trait: str, records: Dataset, now: Phenotypes, facts: Facts) -> bool:
    """Whether a derived trait has another meaning than in a run, to judge by most of the run's own plots."""
    then = records.phenotypes.values[trait]
    in_both = pd.DataFrame({"then": then, "now": present_records(records, facts).map(now.values[trait])}).dropna()
    return len(in_both) > 2 * np.isclose(in_both["then"], in_both["now"], rtol=1e-6, atol=0).sum()


def _with_traits_of_run(now: Phenotypes, traits: tuple[str, ...], column: Column, library: Library) -> Phenotypes:
    """Keep those of a run's traits that the present data have, under the names and in the units of the run's files."""
    values = {}
    for trait in traits:
        present_name = library.facts.trait_name(trait)
        if present_name in now.traits:
            values[trait] = now.values[present_name] / unit_factor_since(replace(column, trait=trait), library)
    return replace(now, traits=tuple(values), values=pd.DataFrame(values, now.values.index))


def _with_derived_traits(phenotypes: Phenotypes, spec: FamiliesSpec) -> Phenotypes:
    """Add the cane yields and the weighted sum that a families run works out, as far as the records allow."""
    with suppress(InputError):
        phenotypes = with_cane_yield(phenotypes, spec.cane)
        if len(spec.traits) > 1:
            values = phenotypes.values.assign(**{spec.label: spec.total(phenotypes)})
            return replace(phenotypes, traits=(*phenotypes.traits, spec.label), values=values)
    return phenotypes


def _on_fitted_scale(values: pd.DataFrame, trait: str, adjustment: Adjustment) -> pd.Series:
    """Convert a trait, correct it for moisture and transform it as its run did. NaN where a record lacks moisture."""
    converted = values[trait] * adjustment.factor
    moisture = adjustment.moisture
    if moisture:
        water = values.reindex(columns=[moisture.trait])[moisture.trait]
        converted = converted * (100 - water) / (100 - moisture.standard)
    return transformed(converted, adjustment.transformation, trait)


def _as_now_labelled(old: pd.DataFrame, records: Dataset, now: Phenotypes, facts: Facts) -> pd.DataFrame:
    """Give some of a run's plots their present keys and `LINE_IN_TRIAL` labels. One that is gone keeps its place."""
    keys = pd.Index(present_records(records, facts)[old.index])
    former = old[LINE_IN_TRIAL].assign(line=old["line"].map(facts.line_name)).set_axis(keys)
    return now.plots[LINE_IN_TRIAL].reindex(keys).fillna(former)


def _without_old(plots: pd.DataFrame, old: pd.DataFrame) -> pd.DataFrame:
    """Leave out the old plots, and any other plot of a line in a trial in which it had a record before."""
    was_tested_there = plots.set_index(LINE_IN_TRIAL).index.isin(old.set_index(LINE_IN_TRIAL).index)
    # Records without a named environment count as new only while all the old plots still stand beside them.
    if old.index.isin(plots.index).all():
        was_tested_there &= plots["environment"] != ""
    return plots[~plots.index.isin(old.index) & ~was_tested_there]
