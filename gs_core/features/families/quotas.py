"""How many plants to take from each ranked family, where to look for them, and what to score on them.

A typed quota is one that the user entered by hand. The `picked` families are those that the user chose by name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.features.common.table_words import example_word
from gs_core.features.families.checks import gains_over_checks
from gs_core.features.families.result import FamiliesResult
from gs_core.features.families.seasons import current_rows, taking_part
from gs_core.features.families.spec import FamiliesSpec
from gs_core.methods.selection.plants.sheet import CANE_TRAITS, scoring_sheet
from gs_core.methods.trials import blupis
from gs_core.methods.trials.blupis import QuotaRule
from gs_core.methods.trials.families import SITE

# The initial values of the page's inputs.
PROPOSED_TOTAL = 100
PROPOSED_TYPED_QUOTA = 1
PROPOSED_PLANTS_IN_A_PLOT = 10


def rule_to_carry(spec: FamiliesSpec, earlier: Sequence[tuple[FamiliesSpec, QuotaRule]]) -> QuotaRule:
    """Choose the quota rule that a new ranking inherits. `earlier` has the rankings with a rule, the newest first.

    The rule comes from the newest ranking of the same traits and set of trials, or else from the newest of all.
    """
    for other, rule in earlier:
        if _traits_and_trials(other) == _traits_and_trials(spec):
            return rule
    return earlier[0][1] if earlier else QuotaRule()


def _traits_and_trials(spec: FamiliesSpec) -> tuple[set[str], str]:
    return set(spec.traits), spec.data.trial_set.name if spec.data.trial_set else ""


def family_quotas(families: pd.DataFrame, merits: pd.Series, rule: QuotaRule, *, differ: bool) -> pd.Series:
    """Give every family of a ranking's table its quota. `differ` is whether the family variance is significant."""
    return blupis.quotas(merits, rule, differ=differ, among=taking_part(families, all_seasons=rule.all_seasons))


def season_notes(families: pd.DataFrame, rule: QuotaRule) -> list[Message]:
    """Say how many families of a ranking's table get no quota because they are no longer grown."""
    n_gone = len(families) - len(taking_part(families, all_seasons=rule.all_seasons))
    if n_gone == len(families):
        return [Message("quotas.no_current_family")]
    return [Message("quotas.families_gone", count=n_gone, n_families=len(families))] if n_gone else []


@dataclass(frozen=True)
class SheetChoices:
    """The sites and traits of a scoring sheet. Empty `sites` means all, and `traits` of None means those proposed."""

    sites: tuple[str, ...] = ()
    traits: tuple[str, ...] | None = None
    plants_in_a_plot: int = PROPOSED_PLANTS_IN_A_PLOT


@dataclass(frozen=True, eq=False)
class Quotas:
    """The quotas that a rule gives to ranked families."""

    ranking: FamiliesResult
    rule: QuotaRule

    @cached_property
    def by_family(self) -> pd.Series:
        """The number of plants to take from every family, the best first."""
        ranking = self.ranking
        return family_quotas(ranking.families, ranking.merits, self.rule, differ=ranking.summary.families_differ)

    @property
    def n_taking_part(self) -> int:
        """The number of families that the rule chooses among, or that have a typed quota."""
        competing = taking_part(self.ranking.families, all_seasons=self.rule.all_seasons)
        return int((self.by_family.index.isin(competing) | (self.by_family > 0)).sum())

    @property
    def plants(self) -> pd.DataFrame | None:
        """The plants on record that can be taken. None unless the records are of single plants."""
        return None if self.ranking.plants is None else self._in_season(self.ranking.plants)

    def _in_season(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.rule.all_seasons else current_rows(table)

    @property
    def season_notes(self) -> list[Message]:
        """Say which families are left out as no longer grown, and which have a quota but no plots to take it from."""
        families = self.ranking.families
        notes = season_notes(families, self.rule)
        gone = families["family"].drop(current_rows(families).index)
        chosen = self.by_family.index[self.by_family > 0]
        gone_with_quota = list(chosen[chosen.isin(gone)])
        if gone_with_quota:
            notes.append(Message("quotas.gone_with_quota", count=len(gone_with_quota), families=gone_with_quota))
        if self.rule.all_seasons or not self.ranking.has_earlier_seasons:
            return notes
        picked_gone = [family for family in gone if family in self.rule.picked and family not in self.rule.typed]
        if picked_gone and self.rule.keep == "picked":
            notes.append(Message("quotas.picked_gone", count=len(picked_gone), families=picked_gone))
        without_plots = list(chosen[~chosen.isin(self.plots["family"])])
        if without_plots:
            notes.append(Message("quotas.without_plots", families=without_plots))
        return notes

    @property
    def table(self) -> pd.DataFrame:
        """The table of families, with the column `quota`."""
        return self.ranking.families.assign(quota=self.by_family.to_numpy())

    @property
    def passed_over(self) -> list[str]:
        """The families that the user picked, and that get no plants because they are not above the mean."""
        merits = self.ranking.merits
        picked = self.rule.picked if self.rule.keep == "picked" else ()
        return [family for family in picked if merits.get(family, 1) <= 0 and family not in self.rule.typed]

    @property
    def misfit_notes(self) -> list[Message]:
        """Name the picks and typed quotas that do not fit this ranking, as may happen when they were set on another."""
        merits = self.ranking.merits
        picked = self.rule.picked if self.rule.keep == "picked" else ()
        typed = {family: quota for family, quota in self.rule.typed.items() if quota and family in merits}
        absent = [family for family in dict.fromkeys([*picked, *self.rule.typed]) if family not in merits]
        below_mean = [family for family in typed if merits[family] <= 0]
        notes = []
        if absent:
            notes.append(Message("quotas.families_absent", families=absent))
        if below_mean and self.ranking.summary.can_rank:
            notes.append(Message("quotas.typed_below_mean", families=below_mean))
        if self.plants is not None:
            on_record = self.plants["family"].value_counts()
            too_many = [family for family, quota in typed.items() if quota > on_record.get(family, 0)]
            if too_many:
                notes.append(Message("quotas.typed_above_plants", families=too_many))
        return notes

    @property
    def expected_gain(self) -> float | None:
        """The mean family effect of the plants to take, or their nearness to an optimum. None if there are none."""
        return blupis.expected_gain(self.ranking.effects, self.by_family, self.ranking.summary.target_of_effects)

    @property
    def gain_over_checks(self) -> float | None:
        """The mean gain over the checks of the families of the plants to take. None without checks or plants."""
        gains = gains_over_checks(self.ranking, self.ranking.effects)
        n_plants = self.by_family.sum()
        return float(gains @ self.by_family / n_plants) if gains is not None and n_plants else None

    @property
    def relative_gain(self) -> float | None:
        """The gain as a share of the mean. None for a sum, a transformed trait, an optimum or a mean near zero."""
        summary = self.ranking.summary
        gain = self.expected_gain
        in_traits_unit = len(summary.spec.traits) == 1 and summary.spec.transformation == "none"
        if gain is None or not in_traits_unit or summary.spec.optimum is not None or summary.mean <= abs(gain):
            return None
        return gain / summary.mean

    @cached_property
    def plots(self) -> pd.DataFrame:
        """The chosen families' plots, best first, with the number of `plants` to look for in each."""
        ranking = self.ranking
        return blupis.spread_over_plots(
            self._in_season(ranking.plots), ranking.effects, self.by_family, ranking.summary.target_of_effects
        )

    @property
    def sites(self) -> list[str]:
        """The sites at which the chosen families stand."""
        return sorted(set(self.plots[SITE]), key=natural_order)

    @property
    def proposed_traits(self) -> tuple[str, ...]:
        """The traits for a scoring sheet: those usual in cane, or else those that the families were ranked on."""
        spec = self.ranking.summary.spec
        return tuple(map(example_word, CANE_TRAITS)) if spec.cane else spec.traits

    @property
    def offered_traits(self) -> list[str]:
        """The proposed traits, and then the rest of those usual in cane."""
        return list(dict.fromkeys([*self.proposed_traits, *map(example_word, CANE_TRAITS)]))

    def scoring_sheet(
        self, traits: Sequence[str], sites: Sequence[str] = (), plants_in_a_plot: int = PROPOSED_PLANTS_IN_A_PLOT
    ) -> pd.DataFrame:
        """A blank row for each plant of the chosen families, at these sites or else at all.

        `plants_in_a_plot` is used only where the trial has no records of single plants.
        """
        plots = self.plots[self.plots[SITE].isin(sites or self.sites)]
        recorded = self.plants
        return scoring_sheet(plots, plants_in_a_plot if recorded is None else recorded, traits)
