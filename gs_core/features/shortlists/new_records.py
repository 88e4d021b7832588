"""The records that a column's run did not have, on the scale of that run's values."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data import Dataset, Facts, is_in_set, with_inputs
from gs_core.features.families import FamiliesResult, FamiliesSpec
from gs_core.features.prediction import KEPT_RECORDS
from gs_core.features.shortlists.identities import present_records, unit_factor_since
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.new_screening import Screened, screened_like_run
from gs_core.features.shortlists.spec import Column
from gs_core.features.shortlists.values import adjustment_of
from gs_core.methods.trials.cane import with_cane_yield
from gs_core.methods.trials.corrections import Adjustment
from gs_core.methods.trials.set_aside import screen_traits
from gs_core.methods.trials.transformation import transformed

LINE_IN_TRIAL = ["line", "environment", "experiment"]


@dataclass(frozen=True, eq=False)
class NewPlots:
    """The `plots` that are new to a run, with their present labels and a `value`, and what the screening changed.

    If there are none, the `obstacle` says why, unless it is simply that no such records were added.
    """

    plots: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[Message, ...] = ()
    obstacle: Message | None = None


def new_plots_of(column: Column, now: Phenotypes, library: Library, among: pd.Index | None = None) -> NewPlots:
    """Give the screened plots of `now` that are new to a column's run, on its scale. `among` limits them by key."""
    facts = library.facts
    training = library.training_result(column.run)
    if training is None:
        return NewPlots(obstacle=Message("new_records.no_field_records", trait=column.label))
    if column.environment:
        return NewPlots(obstacle=Message("new_records.one_environment", trait=column.label))
    data = training.summary.spec.data
    records = library.dataset(data.records_only)
    # Plots that were excluded, left out or set aside are old too, although the run did not use them.
    all_records = library.dataset(
        replace(data.records_only, excluded={}, left_out=(), derived_as_typed=tuple(data.derived))
    )
    adjustment = adjustment_of(column, library)
    families = training.summary.spec if isinstance(training, FamiliesResult) else None
    if families:
        inputs = list(families.measured_traits)
        choices = Adjustment(kept=families.kept, screened=families.screened)
    else:
        inputs = [column.trait, *adjustment.further_traits]
        choices = adjustment
    inputs = list(dict.fromkeys(map(records.phenotypes.find_trait, inputs)))
    now = _with_traits_of_run(now, tuple(inputs), column, library)
    is_gone = NewPlots(obstacle=Message("new_records.trait_gone", trait=column.label))
    if not now.traits:
        return is_gone
    if any(trait in data.derived and _is_redefined(trait, records, now, facts) for trait in now.traits):
        return NewPlots(obstacle=Message("new_records.derived_changed", trait=column.label))
    screened = _screened(now, records, choices, library)
    now = screened.phenotypes
    before = all_records.phenotypes
    if families:
        before = _with_derived_traits(before, families)
        now = _with_derived_traits(now, families)
    if column.trait not in now.traits or column.trait not in before.traits:
        return is_gone

    plots = now.plots.assign(value=_on_fitted_scale(now.values, column.trait, adjustment))
    old = _as_now_labelled(before.plots[before.values[column.trait].notna()], all_records, now, facts)
    plots = _without_old(plots, old)
    if data.trial_set:
        # Other regions' trials were unknown to the run too, but the list was not made for them.
        plots = plots[is_in_set(plots, facts.trial_set_now(data.trial_set))]
    if among is not None:
        plots = plots[plots.index.isin(among)]
    notes = screened.notes_on(plots.index)
    measured = plots.dropna(subset="value")
    if measured.empty:
        trials = _left_out_among(plots, inputs, facts)
        obstacle = Message("new_records.left_out", trait=column.label, trials=trials) if trials else None
        return NewPlots(measured, tuple(notes), obstacle)
    return NewPlots(measured, (*notes, *_notes_on_inputs(inputs, library)))


def _screened(now: Phenotypes, records: Dataset, choices: Adjustment, library: Library) -> Screened:
    """Screen the present values with a run's choices, sparing also the records that the user has kept since."""
    traits = list(now.traits)
    of_run, _ = screen_traits(records.phenotypes, traits, kept=choices.kept, screened=choices.screened)
    values = of_run.values.rename(index=present_records(records, library.facts))
    chosen_since = library.drafts.draft(KEPT_RECORDS, Adjustment) or Adjustment()
    kept = library.facts.carried_if_unchanged((*choices.kept, *chosen_since.kept))
    return screened_like_run(now, traits, replace(choices, kept=kept), values)


def _notes_on_inputs(traits: list[str], library: Library) -> list[Message]:
    """Say what the screening changed in the inputs of those of the traits that are derived."""
    facts = library.facts
    derived = [name for name in map(facts.trait_name, traits) if name in facts.derived]
    if not derived or library.data is None:
        return []
    notes = library.dataset(facts.applied_to(library.data).records_only).notes_on(derived)
    return [note for note in notes if note.id in ("derived.input_set_aside", "derived.input_rescaled")]


def _left_out_among(plots: pd.DataFrame, traits: list[str], facts: Facts) -> list[str]:
    """Name the trials of these plots that measured one of the traits or their inputs, but are left out for it."""
    inputs = with_inputs(map(facts.trait_name, traits), facts.derived)
    left_out = {entry.trial for entry in facts.left_out_trials if entry.trait is None or entry.trait in inputs}
    if not left_out:
        return []
    typed = facts.snapshot_of(facts.version).plots.values.reindex(index=plots.index, columns=list(inputs))
    return sorted(left_out.intersection(plots.loc[typed.notna().any(axis=1), "trial"]))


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
