"""Fills the families' quotas from scored plants, and says of each plant why it is in or out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, quoted
from gs_core.domain.keys import natural_order
from gs_core.domain.plants import LABELS, Plants

CLOSE = 0.05
IN_QUOTA, REALLOCATED, PASSES = "in the quota", "reallocated place", "passes"


@dataclass(frozen=True)
class CullingRule:
    """A plant has to lie within the limits, and have none of the `barred` classes, in every record."""

    trait: str
    least: float | None = None
    most: float | None = None
    barred: tuple[str, ...] = ()

    def as_it_applies(self, plants: Plants) -> "CullingRule | None":
        """Its limits if the file has numbers, or its classes if it has text. None if that leaves nothing."""
        own = replace(self, barred=()) if plants.is_measured(self.trait) else replace(self, least=None, most=None)
        return None if own == CullingRule(self.trait) else own

    def faults(self, plants: Plants) -> pd.Series:
        """By plant: why it fails, or "". A plant that was never scored has not shown that it passes."""
        numeric = self.least is not None or self.most is not None
        if self.trait not in plants.records or plants.is_measured(self.trait) != numeric:
            raise InputError(f"{plants.source}: the culling rule on {quoted(self.trait)} does not fit its columns.")
        values = plants.records[self.trait]
        fails = values.isin(self.barred)
        if self.least is not None:
            fails |= values < self.least
        if self.most is not None:
            fails |= values > self.most
        faults = pd.Series("", index=plants.labels.index)
        faults = faults.mask(_among(faults.index, values.index[fails]), f"culled for {self.trait}")
        return faults.where(_among(faults.index, values.index[values.notna()]), f"{self.trait} not scored")


def _among(keys: pd.Index, some: pd.Index) -> np.ndarray:
    # Index.isin goes through Arrow's strings one by one.
    found = np.zeros(len(keys), bool)
    found[keys.get_indexer(some)] = True
    return found


@dataclass(frozen=True)
class PickingRules:
    """With `keep_decisions`, the breeder's selections come first and the discards stay out."""

    culling: tuple[CullingRule, ...] = ()
    least_probability: float = 0.5
    keep_decisions: bool = True
    reallocate: bool = False


def pick_plants(plants: Plants, scores: pd.DataFrame, quotas: pd.Series | None, rules: PickingRules) -> pd.DataFrame:
    """Every plant in field order, with `picked`, the reason, and `close_call`. Without quotas, all that pass are in."""
    keys = plants.labels.index
    # By position, since aligning on the keys at every step would take seconds among a year's seedlings.
    table = plants.labels.assign(probability=scores["probability"], decision=plants.decisions)
    order = in_field_order(table := table.reset_index(drop=True)).index
    table, doubts = table.iloc[order].reset_index(drop=True), scores["doubt"].reindex(keys)
    probability, decided = table["probability"], table["decision"].where(np.full(len(table), rules.keep_decisions))
    quota = pd.Series(len(table) if quotas is None else quotas.reindex(table["family"]).fillna(0).array, table.index)
    reason = pd.Series("", index=table.index).mask(quota == 0, "family has no quota")
    for faults in (
        *(rule.faults(plants).iloc[order].set_axis(table.index) for rule in rules.culling),
        pd.Series("", table.index).mask(decided == 0, "discarded by you"),
        doubts.iloc[order].set_axis(table.index).where(decided != 1, ""),
    ):
        reason = reason.mask(reason == "", faults)
    contenders = (reason == "") & (decided != 1)
    reason = reason.mask(contenders & (probability < rules.least_probability), "probability too low")
    priority = (probability.fillna(0) + 2 * decided.eq(1))[reason == ""].sort_values(ascending=False, kind="stable")
    in_quota = priority.groupby(table["family"]).cumcount() < quota[priority.index]
    reason[priority.index] = np.where(in_quota, PASSES if quotas is None else IN_QUOTA, "quota is full")
    if rules.reallocate and quotas is not None:
        # Only families that have been scored give up places.
        spare = int(quotas[quotas.index.isin(table["family"].unique())].sum() - in_quota.sum())
        reason[in_quota.index[~in_quota][:spare]] = REALLOCATED
    picked = reason.isin([IN_QUOTA, REALLOCATED, PASSES])
    ranked = priority.reindex(table.index)
    near_least = contenders & ((probability - rules.least_probability).abs() < CLOSE)
    close = _close_calls(ranked, picked, table["family"], near_least)
    return table.assign(picked=picked, reason=reason, close_call=close).set_axis(keys[order])


def in_field_order(plants: pd.DataFrame) -> pd.DataFrame:
    def ranks(labels: pd.Series) -> pd.Series:
        codes, names = pd.factorize(labels)
        ordered = pd.Index(sorted(names.tolist(), key=natural_order), dtype=names.dtype)
        return pd.Series(ordered.get_indexer(names)[codes], labels.index)

    return plants.sort_values(LABELS, key=ranks)


def _close_calls(priority: pd.Series, picked: pd.Series, families: pd.Series, near_least: pd.Series) -> pd.Series:
    """Plants that a slightly different probability would have put on the other side."""
    waiting = priority.where(~picked)
    last_in = priority.where(picked).groupby(families).transform("min")
    first_out = waiting.groupby(families).transform("max")
    by_quota = (picked & (priority - first_out < CLOSE)) | (last_in - waiting < CLOSE)
    return by_quota | (near_least & (picked | first_out.isna()))


def quota_balance(picks: pd.DataFrame, quotas: pd.Series) -> pd.DataFrame:
    """By family with a quota: plants scored and picked, and places left empty."""
    counts = picks.groupby("family")["picked"].agg(scored="size", picked="sum")
    table = counts.reindex(quotas.index, fill_value=0).assign(quota=quotas)[quotas > 0]
    return table.assign(short=(table["quota"] - table["picked"]).clip(lower=0))[["quota", "scored", "picked", "short"]]
