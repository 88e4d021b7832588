"""Simulated individual BLUP (BLUPIS; Resende and Barbosa 2006): how many plants to take from each family.

Family k gets the quota n_k = n_j × g_k / g_j. Here j is the best family kept, n_j is its quota, which the user chooses,
and g is a family's merit. (Brasileiro et al. 2015 misprint the formula with a division by n_j.)

A family's effect is its BLUP, as a deviation from the mean. Its merit is that effect, with the sign reversed if lower
is better. If the trait has an optimum, merit is the families' mean distance from the optimum less this family's
distance. Only families of positive merit get a computed quota.

A `typed` quota is one that the user entered by hand for a family, in place of the computed one.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.traits import Target

Keep = Literal["share", "above-mean", "picked"]
MAX_QUOTA = 1_000_000
NO_VARIANCE = Message("quotas.no_variance")
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class QuotaRule:
    """Which families to keep, and how many plants to take.

    `keep` chooses the best `top_share` of the families, all above the mean, or those `picked` by name. The best family
    kept gets `best_quota` plants, unless a `total` for all families is given instead. `typed` maps families to quotas
    entered by hand, which are never changed and count towards the total. If the family variance is not significant,
    only the typed quotas are given, unless `despite_chance` is set. Only the families and plots of the latest season
    take part, unless `all_seasons` is set.
    """

    keep: Keep = "share"
    top_share: float = 0.1
    picked: tuple[str, ...] = ()
    best_quota: int = 16
    total: int | None = None
    typed: dict[str, int] = field(default_factory=dict)
    despite_chance: bool = False
    all_seasons: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.top_share <= 1:
            raise InputError(Message("quotas.bad_share"))
        numbers = [self.best_quota] if self.total is None else [self.best_quota, self.total]
        if not all(1 <= number <= MAX_QUOTA for number in numbers):
            raise InputError(Message("quotas.bad_number", most=MAX_QUOTA))
        for family, quota in self.typed.items():
            if not 0 <= quota <= MAX_QUOTA:
                raise InputError(Message("quotas.bad_typed_quota", family=family, most=MAX_QUOTA))


def merits(effects: pd.Series, target: Target) -> pd.Series:
    """Turn family effects into merits, which are positive for families that are better than the average family.

    If the target has an optimum, the caller must give it on the scale of the effects, as a deviation from the mean.
    """
    return target.merits(effects) - _average_merit(effects, target)


def _average_merit(effects: pd.Series, target: Target) -> float:
    """The families' mean merit by the target. Without an optimum it is zero, since effects are deviations."""
    return 0.0 if target.optimum is None else float(target.merits(effects).mean())


def families_differ(p_value: float | None) -> bool:
    """Whether the family variance is significant. Runs stored without a p-value count as significant."""
    return p_value is None or p_value < SIGNIFICANCE


def chance_notes(variance: float, p_value: float | None) -> list[Message]:
    """Why there are no quotas, if the families cannot be told apart."""
    if variance == 0:
        return [NO_VARIANCE]
    if families_differ(p_value):
        return []
    return [Message("quotas.only_chance", p_value=p_value)]


def quotas(merit: pd.Series, rule: QuotaRule, *, differ: bool = True, among: pd.Series | None = None) -> pd.Series:
    """Return the number of plants to take from each family, in proportion to its merit.

    `merit` must be sorted with the best family first. `differ` is whether the family variance is significant. Without a
    total, quotas are scaled to the best family kept, even if its own quota is typed, and rounded half up. With a total,
    the plants left after the typed quotas are apportioned among the other families kept. With `among`, only the
    families that it names can be kept, and the rule's share is a share of those.
    """
    competing = merit if among is None else merit[merit.index.isin(among)]
    kept = _kept_families(competing, rule).reindex(merit.index, fill_value=False) & (differ or rule.despite_chance)
    typed = pd.Series(rule.typed, dtype=int).reindex(merit.index).dropna().astype(int)
    untyped = merit[kept & ~merit.index.isin(typed.index)]
    quota = pd.Series(0, index=merit.index)
    if rule.total is None:
        exact = rule.best_quota * untyped / merit[kept].max()
        quota[untyped.index] = np.floor(exact + 0.5 + 1e-9).astype(int)
    else:
        remaining = rule.total - int(typed.sum())
        if remaining < 0 or (remaining > 0 and untyped.empty and len(typed)):
            raise InputError(Message("quotas.total_unreachable", typed=typed.sum(), total=rule.total))
        quota[untyped.index] = apportion(untyped, remaining)
    quota[typed.index] = typed
    return quota


def _kept_families(merit: pd.Series, rule: QuotaRule) -> pd.Series:
    """Whether each family is above the mean, and among those that the rule keeps."""
    kept = merit > 1e-9 * merit.abs().max()
    if rule.keep == "share":
        n_kept = math.ceil(round(rule.top_share * len(merit), 9))
        kept &= np.arange(len(merit)) < n_kept
    elif rule.keep == "picked":
        kept &= merit.index.isin(rule.picked)
    return kept


def apportion(shares: pd.Series, total: int) -> pd.Series:
    """Divide a total into whole numbers in proportion to `shares`, by largest remainders. Ties go to the earlier."""
    exact = (total * shares / shares.sum()).round(9)
    whole = np.floor(exact).astype(int)
    remainder_ranks = (exact - whole).round(9).rank(method="first", ascending=False)
    rounded_up = remainder_ranks <= total - whole.sum()
    return whole + rounded_up.astype(int)


def expected_gain(effects: pd.Series, quota: pd.Series, target: Target) -> float | None:
    """Return the quota-weighted mean of the family effects or, with an optimum, of the merits. None without quotas.

    Gain from selection within families is not included.
    """
    gains = effects if target.optimum is None else merits(effects, target)
    return float(gains @ quota / quota.sum()) if quota.sum() else None


def spread_over_plots(plots: pd.DataFrame, effects: pd.Series, quota: pd.Series, target: Target) -> pd.DataFrame:
    """Divide each family's quota among its plots, and return those plots with the number to take in `plants`.

    `plots` has each plot's `family` and plot `effect`. `effects` has the family effects, sorted with the best first. A
    plot's share is proportional to the merit of its family effect plus its plot effect, and is zero if that merit is
    negative. If no plot of a family has a positive merit, its plots share equally. Families without a quota are left
    out, and the rows are sorted by family and then by plot, the best first.
    """
    rows = plots[plots["family"].map(quota) > 0]
    rows = rows.assign(
        family_rank=rows["family"].map(pd.Series(range(len(effects)), index=effects.index)),
        plot_merit=target.merits(rows["family"].map(effects).astype(float) + rows["effect"])
        - _average_merit(effects, target),
        plants=0,
    ).sort_values(["family_rank", "plot_merit"], ascending=[True, False])
    for family, plot_merit in rows.groupby("family")["plot_merit"]:
        shares = plot_merit.clip(lower=0) if plot_merit.max() > 0 else pd.Series(1.0, index=plot_merit.index)
        rows.loc[plot_merit.index, "plants"] = apportion(shares, quota[family])
    return rows.drop(columns=["family_rank", "plot_merit"])
