"""Simulated individual BLUP (BLUPIS; Resende and Barbosa 2006): how many plants to take from each family.

n_k = n_j × g_k / g_j, where g is a family's effect as a deviation and j is the best family kept. Brasileiro et al.
(2015) print a division by n_j, which is a misprint.
"""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError

Keep = Literal["share", "above-mean", "picked"]
MAX_QUOTA = 1_000_000
NO_VARIANCE = "The family variance is zero: these families cannot be told apart, so none is ranked or given a quota."
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class QuotaRule:
    """A `total` takes the place of `best_quota`. `typed` quotas stand as they are, and count towards it.

    Families that differ no more than chance would make them get only typed quotas, unless `despite_chance` is set.
    """

    keep: Keep = "share"
    top_share: float = 0.1
    picked: tuple[str, ...] = ()
    best_quota: int = 16
    total: int | None = None
    typed: dict[str, int] = field(default_factory=dict)
    despite_chance: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.top_share <= 1:
            raise InputError("The share of families to keep (--top-share) must be above 0 and at most 1.")
        if not all(1 <= number <= MAX_QUOTA for number in (self.best_quota, 1 if self.total is None else self.total)):
            raise InputError(f"A number of plants (--best-quota, --total) must be from 1 to {MAX_QUOTA:,}.")


def merits(families: pd.DataFrame, *, lower_is_better: bool) -> pd.Series:
    """By family, best first: the effect, signed so that more is better."""
    return families.set_index("family")["effect"] * (-1 if lower_is_better else 1)


def families_differ(p_value: float | None) -> bool:
    """Whether the family variance is significant. A stored run that has no p-value keeps its quotas."""
    return p_value is None or p_value < SIGNIFICANCE


def chance_notes(variance: float, p_value: float | None) -> list[str]:
    """Why there are no quotas, if the families cannot be told apart."""
    if variance == 0:
        return [NO_VARIANCE]
    if families_differ(p_value):
        return []
    return [
        f"These families differ no more than chance would make them (p = {p_value:.2f}), so quotas are set only if "
        "you ask for them (--quotas-anyway). Choose plants on their own merit from all families, or test "
        "the families again."
    ]


def quotas(merit: pd.Series, rule: QuotaRule, *, differ: bool = True) -> pd.Series:
    """By family, the number of plants to take. `differ` is whether the family variance is significant."""
    kept = (merit > 1e-9 * merit.abs().max()) & (differ or rule.despite_chance)
    if rule.keep == "share":
        kept &= np.arange(len(merit)) < math.ceil(round(rule.top_share * len(merit), 9))
    elif rule.keep == "picked":
        kept &= merit.index.isin(rule.picked)
    typed = pd.Series(rule.typed, dtype=int).reindex(merit.index).dropna().astype(int)
    free, found = merit[kept & ~merit.index.isin(typed.index)], pd.Series(0, index=merit.index)
    if rule.total is None:
        found[free.index] = np.floor(rule.best_quota * free / merit[kept].max() + 0.5 + 1e-9).astype(int)
    elif (rest := rule.total - int(typed.sum())) < 0 or (rest and free.empty and len(typed)):
        raise InputError(
            f"The quotas that you typed add up to {typed.sum():,}, so a total of {rule.total:,} cannot be met. "
            "Change the total, or clear a typed quota."
        )
    else:
        found[free.index] = apportion(free, rest)
    found[typed.index] = typed
    return found


def apportion(shares: pd.Series, total: int) -> pd.Series:
    """Whole numbers in proportion, by largest remainders. Of equal remainders the earlier wins."""
    exact = (total * shares / shares.sum()).round(9)
    whole = np.floor(exact).astype(int)
    return whole + ((exact - whole).round(9).rank(method="first", ascending=False) <= total - whole.sum())


def expected_gain(effects: pd.Series, quota: pd.Series) -> float | None:
    """The mean family effect of the plants taken. Choosing well within families adds to it."""
    return float(effects @ quota / quota.sum()) if quota.sum() else None


def spread_over_plots(
    plots: pd.DataFrame, merit: pd.Series, quota: pd.Series, *, lower_is_better: bool
) -> pd.DataFrame:
    """The chosen families' plots, best first, with each quota shared in proportion to family plus plot effect."""
    rows = plots[plots["family"].map(quota) > 0]
    rows = rows.assign(
        place=rows["family"].map(pd.Series(range(len(merit)), index=merit.index)),
        promise=rows["family"].map(merit) + rows["effect"] * (-1 if lower_is_better else 1),
        plants=0,
    ).sort_values(["place", "promise"], ascending=[True, False])
    for family, promise in rows.groupby("family")["promise"]:
        shares = promise.clip(lower=0) if promise.max() > 0 else pd.Series(1.0, index=promise.index)
        rows.loc[promise.index, "plants"] = apportion(shares, quota[family])
    return rows.drop(columns=["place", "promise"])
