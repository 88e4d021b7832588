"""How many plants to take from each ranked family, where to look for them, and what to score on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.features.families.result import FamiliesResult
from gs_core.methods.selection.plants.sheet import CANE_TRAITS, scoring_sheet
from gs_core.methods.trials import blupis
from gs_core.methods.trials.blupis import QuotaRule
from gs_core.methods.trials.families import SITE

# Where a choice starts when the user first makes it.
PROPOSED_TOTAL = 100
PROPOSED_TYPED_QUOTA = 1
PROPOSED_PLANTS_IN_A_PLOT = 10


@dataclass(frozen=True, eq=False)
class Quotas:
    """The quotas that a rule gives to ranked families."""

    ranking: FamiliesResult
    rule: QuotaRule

    @cached_property
    def by_family(self) -> pd.Series:
        """The number of plants to take from every family, the best first."""
        return blupis.quotas(self.ranking.merits, self.rule, differ=self.ranking.summary.families_differ)

    @property
    def table(self) -> pd.DataFrame:
        """The table of families, with the column `quota`."""
        return self.ranking.families.assign(quota=self.by_family.to_numpy())

    @property
    def passed_over(self) -> list[str]:
        """The families that the user picked, and that get no plants because they are not above the mean."""
        merits = self.ranking.merits
        return [family for family in self.rule.picked if merits[family] <= 0 and family not in self.rule.typed]

    @property
    def expected_gain(self) -> float | None:
        """The mean family effect of the plants to take, or None if there are none."""
        return blupis.expected_gain(self.ranking.effects, self.by_family)

    @property
    def relative_gain(self) -> float | None:
        """The gain as a share of the mean. None for a sum, a transformed trait, or a mean near zero."""
        summary = self.ranking.summary
        gain = self.expected_gain
        in_traits_unit = len(summary.spec.traits) == 1 and summary.spec.transformation == "none"
        if gain is None or not in_traits_unit or summary.mean <= abs(gain):
            return None
        return gain / summary.mean

    @cached_property
    def plots(self) -> pd.DataFrame:
        """The chosen families' plots, best first, with the number of `plants` to look for in each."""
        lower_is_better = self.ranking.summary.spec.lower_is_better
        return blupis.spread_over_plots(
            self.ranking.plots, self.ranking.merits, self.by_family, lower_is_better=lower_is_better
        )

    @property
    def sites(self) -> list[str]:
        """The sites at which the chosen families stand."""
        return sorted(set(self.plots[SITE]), key=natural_order)

    @property
    def proposed_traits(self) -> tuple[str, ...]:
        """The traits for a scoring sheet: those usual in cane, or else those that the families were ranked on."""
        spec = self.ranking.summary.spec
        return CANE_TRAITS if spec.cane else spec.traits

    @property
    def offered_traits(self) -> list[str]:
        """The proposed traits, and then the rest of those usual in cane."""
        return list(dict.fromkeys([*self.proposed_traits, *CANE_TRAITS]))

    def scoring_sheet(
        self, traits: Sequence[str], sites: Sequence[str] = (), plants_in_a_plot: int = PROPOSED_PLANTS_IN_A_PLOT
    ) -> pd.DataFrame:
        """A blank row for each plant of the chosen families, at these sites or else at all.

        `plants_in_a_plot` is used only where the trial has no records of single plants.
        """
        plots = self.plots[self.plots[SITE].isin(sites or self.sites)]
        recorded = self.ranking.plants
        return scoring_sheet(plots, plants_in_a_plot if recorded is None else recorded, traits)
