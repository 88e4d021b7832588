"""The result of ranking families."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.common.result import Columns, Result, Summary
from gs_core.features.families.spec import FamiliesSpec
from gs_core.features.trials import SET_ASIDE_COLUMNS, Adjustment
from gs_core.methods.trials import blupis
from gs_core.methods.trials.families import PLOT_LABELS
from gs_core.methods.trials.model import FitSummary
from gs_core.methods.trials.single import FAMILY

FAMILY_COLUMNS = ("rank", "family", "effect", "reliability", "low", "high")


@dataclass(frozen=True, kw_only=True)
class FamiliesSummary(Summary, FitSummary):
    """The fit of the family model. `mean` is that of the families, without the checks.

    `heritability` is that of family means. `p_value` tests the family variance, and a stored run may lack it.
    """

    spec: FamiliesSpec
    trait: str
    heritability: float
    p_value: float | None = None

    @property
    def fitted_target(self) -> Target:
        """The target, with any optimum on the scale on which the trait was fitted."""
        return Adjustment(transformation=self.spec.transformation).fitted_target(self.spec.target, self.trait)

    @property
    def target_of_effects(self) -> Target:
        """The target, with any optimum as a deviation from the mean, as the effects are."""
        return self.fitted_target.about(self.mean)

    @property
    def can_rank(self) -> bool:
        """Whether there is any variance between families, without which they have no order."""
        return self.variances[FAMILY] > 0

    @property
    def families_differ(self) -> bool:
        """Whether the families differ more than chance would make them."""
        return blupis.families_differ(self.p_value)

    @property
    def chance_notes(self) -> list[Message]:
        """Why there are no quotas, if the families cannot be told apart."""
        return blupis.chance_notes(self.variances[FAMILY], self.p_value)


@dataclass(frozen=True, eq=False, kw_only=True)
class FamiliesResult(Result):
    """`families` has the best first, and `values` has families and checks in each trait's unit.

    There is a table of `plants` only where the records are of single plants. It and `plots` have a `row` and
    a `column` where the trial has them, and `values` an `entry_type`. A stored run may lack these.
    If some plots are of an earlier season, `families`, `plots` and `plants` have a `status` and a `last_year`.
    """

    summary: FamiliesSummary
    families: Annotated[pd.DataFrame, Columns(*FAMILY_COLUMNS, "records", "sites")]
    plots: Annotated[pd.DataFrame, Columns(*PLOT_LABELS, "effect", "records")]
    variances: Annotated[pd.DataFrame, Columns("term", "variance", "se")]
    values: Annotated[pd.DataFrame, Columns("family", "value", "pev", "reliability", "is_check", "trait")]
    plants: Annotated[pd.DataFrame | None, Columns(*PLOT_LABELS, "plant", "value", "deviation")] = None
    set_aside: Annotated[pd.DataFrame | None, SET_ASIDE_COLUMNS] = None

    @property
    def effects(self) -> pd.Series:
        """Each family's BLUP as a deviation, the best first."""
        return self.families.set_index("family")["effect"]

    @property
    def has_earlier_seasons(self) -> bool:
        """Whether some of the records are of plots that no longer stand."""
        return "status" in self.families

    @property
    def merits(self) -> pd.Series:
        """How much better each family is than the average one, by the target."""
        return blupis.merits(self.effects, self.summary.target_of_effects)

    def accuracy(self, truth: pd.DataFrame) -> float | None:
        """The correlation of the effects with simulated true values, if `truth` has this trait for every family."""
        if self.summary.trait not in truth or not self.effects.index.isin(truth.index).all():
            return None
        return float(self.effects.corr(truth[self.summary.trait]))
