"""A project as it now stands, against which an earlier run's spec is brought up to date."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from gs_core.domain.traits import Target
from gs_core.features.data.derived import with_inputs
from gs_core.features.data.facts import Facts
from gs_core.features.data.files import DataSpec, TrialSet
from gs_core.features.data.stated import is_in_set, trials_left_out
from gs_core.methods.trials.corrections import Adjustment

T = TypeVar("T")


class DraftReader(Protocol):
    """The place in which a project keeps work in progress by name."""

    def draft(self, name: str, kind: type[T]) -> T | None:
        """Give what was kept under this name, or None."""


@dataclass(frozen=True)
class Present:
    """The latest `data` with the `facts` applied to them, and the project's `drafts`."""

    data: DataSpec
    facts: Facts
    drafts: DraftReader

    def data_for(
        self,
        earlier: DataSpec,
        traits: Iterable[str],
        adjustments: Mapping[str, Adjustment] | None = None,
        *,
        records_only: bool = False,
    ) -> DataSpec:
        """Give the data for a new run of these traits, which are the `earlier` ones if nothing that it uses differs.

        `adjustments` are the earlier run's. They may exclude records themselves, and name further traits that it uses.
        With `records_only`, the run reads no file but the phenotypes and the pedigree.
        """
        adjustments = adjustments or {}
        trial_set = self.facts.trial_set_now(earlier.trial_set) if earlier.trial_set else None
        now = replace(self.data, trial_set=trial_set)
        used = {*traits, *(trait for adjustment in adjustments.values() for trait in adjustment.further_traits)}
        used = with_inputs(used, earlier.derived)
        if any(earlier.derivation_of(trait) != now.derivation_of(trait) for trait in used):
            return now
        for trait in used:
            excluded = {*earlier.excluded.get(trait, ()), *adjustments.get(trait, Adjustment()).excluded}
            differing = excluded.symmetric_difference(now.excluded.get(trait, ()))
            if differing and (trial_set is None or self._has_any_of(trial_set, differing)):
                return now
        if self._left_out_differs(earlier, now, used):
            return now
        if self._clones_differ(earlier, now, with_untested=bool(now.genotypes) and not records_only):
            return now
        but_for_unused = replace(
            now,
            clones=earlier.clones,
            for_families=earlier.for_families,
            excluded=earlier.excluded,
            left_out=earlier.left_out,
            derived=earlier.derived,
            derived_as_typed=earlier.derived_as_typed,
            known_genes=earlier.known_genes,
        )
        if records_only:
            return earlier if but_for_unused.records_only == earlier.records_only else now
        return earlier if but_for_unused == earlier else now

    def _clones_differ(self, earlier: DataSpec, now: DataSpec, *, with_untested: bool) -> bool:
        """Whether two specs give another origin to a clone that a run would use. A ranking of families uses none."""
        differing = {clone.line for clone in set(earlier.clones) ^ set(now.clones)}
        if not differing or earlier.for_families:
            return False
        plots = self.facts.snapshot_of(self.facts.version).plots.labels
        if now.trial_set:
            plots = plots[is_in_set(plots, now.trial_set)]
        return with_untested or bool(plots["line"].isin(differing).any())

    def _left_out_differs(self, earlier: DataSpec, now: DataSpec, traits: Iterable[str]) -> bool:
        """Whether a trial of the set in use, which measured one of the traits, is left out in only one of two specs."""
        for trait in traits:
            trials = trials_left_out(earlier.left_out, trait) ^ trials_left_out(now.left_out, trait)
            if not trials:
                continue
            plots = self.facts.snapshot_of(self.facts.version).plots
            is_affected = plots.labels["trial"].isin(trials)
            if now.trial_set:
                is_affected &= is_in_set(plots.labels, now.trial_set)
            measured = plots.values.filter(list(with_inputs([trait], now.derived)))
            is_affected &= measured.notna().any(axis=1)
            if is_affected.any():
                return True
        return False

    def _has_any_of(self, trial_set: TrialSet, records: set[str]) -> bool:
        """Whether any of these records of the latest data lies in the set's trials."""
        labels = self.facts.snapshot_of(self.facts.version).plots.labels
        return bool(is_in_set(labels[labels.index.isin(records)], trial_set).any())

    def target(self, trait: str, earlier: Target) -> Target:
        """Give the target of a trait, by its name in any version, or the `earlier` one if the user has stated none."""
        return self.facts.target(self.facts.trait_name(trait)) or earlier


def carried_adjustment(trait: str, earlier: Adjustment, data: DataSpec, facts: Facts) -> Adjustment:
    """Carry a trait's adjustment from earlier `data` to the present names, records, exclusions and unit."""
    name = facts.trait_name(trait)
    excluded = facts.excluded(name).records
    adjustment = replace(
        earlier,
        covariates=tuple(map(facts.trait_name, earlier.covariates)),
        excluded=earlier.excluded if set(earlier.excluded) == set(excluded) else excluded,
        kept=facts.carried_if_unchanged(earlier.kept),
    )
    if earlier.moisture:
        moisture = replace(earlier.moisture, trait=facts.trait_name(earlier.moisture.trait))
        adjustment = replace(adjustment, moisture=moisture)
    if earlier.factor != 1 and (converted_by := facts.unit_factor_since(data, trait)) != 1:
        # Values that the files now convert themselves must not be converted a second time.
        adjustment = replace(adjustment, factor=float(f"{earlier.factor / converted_by:.12g}"))
    return adjustment
