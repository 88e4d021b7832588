"""Fills the families' quotas from scored plants, and gives the reason why each plant is picked or not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.messages import Message
from gs_core.domain.plants import FIELD_LABELS, Plants
from gs_core.domain.spelling import plain_spelling, spelled_alike

# A call is close if a change of less than this in a probability would reverse it.
CLOSE = 0.05
IN_QUOTA = Message("picking.in_quota")
REALLOCATED = Message("picking.reallocated")
QUOTA_FULL = Message("picking.quota_full")
PASSES = Message("picking.passes")


@dataclass(frozen=True)
class CullingRule:
    """An independent culling level: in every record, a plant has to lie within the limits and have no barred class."""

    trait: str
    least: float | None = None
    most: float | None = None
    barred: tuple[str, ...] = ()

    @property
    def has_limits(self) -> bool:
        """Whether the rule has a lower or an upper limit."""
        return self.least is not None or self.most is not None

    def column_in(self, plants: Plants) -> str | None:
        """The file's spelling of the rule's trait, or None if the file lacks it."""
        return spelled_alike([self.trait], plants.records.columns).get(self.trait)

    def as_it_applies(self, plants: Plants) -> "CullingRule | None":
        """The rule in the file's spelling: its limits if the file has numbers, or its classes if it has text.

        None if that leaves no rule.
        """
        column = self.column_in(plants)
        if column is None:
            return None
        if plants.is_measured(column):
            return CullingRule(column, self.least, self.most) if self.has_limits else None
        if not self.barred:
            return None
        spellings = set(map(plain_spelling, self.barred))
        in_file = [name for name in plants.records[column].dropna().unique() if plain_spelling(name) in spellings]
        return CullingRule(column, barred=tuple(dict.fromkeys([*self.barred, *in_file])))

    def broken_by(self, plants: Plants) -> np.ndarray:
        """Whether each plant has a record beyond the limits, or of a barred class."""
        if self.trait not in plants.records or plants.is_measured(self.trait) != self.has_limits:
            raise InputError(Message("picking.rule_misfits", file=plants.source, trait=self.trait))
        values = plants.records[self.trait]
        fails = values.isin(self.barred)
        if self.least is not None:
            fails |= values < self.least
        if self.most is not None:
            fails |= values > self.most
        return _among(plants.labels.index, values.index[fails])

    def faults(self, plants: Plants) -> pd.Series:
        """Return the reason why each plant fails the rule, or "" if it passes. An unscored plant fails."""
        faults = pd.Series("", index=plants.labels.index, dtype=object)
        faults = faults.mask(self.broken_by(plants), Message("picking.culled", trait=self.trait))
        scored = _among(faults.index, plants.records[self.trait].dropna().index)
        return faults.where(scored, Message("picking.not_scored", trait=self.trait))


def _among(keys: pd.Index, some: pd.Index) -> np.ndarray:
    """Whether each of the `keys` is in `some`, all of which must be among the keys."""
    # Index.isin is slow on Arrow strings.
    found = np.zeros(len(keys), bool)
    found[keys.get_indexer(some)] = True
    return found


@dataclass(frozen=True)
class PickingRules:
    """What a plant has to pass to be picked, and how places are filled.

    With `keep_decisions`, the breeder's selections come first and the discards stay out. With `reallocate`, places
    that a family cannot fill go to the best plants left in the others.
    """

    culling: tuple[CullingRule, ...] = ()
    least_probability: float = 0.5
    keep_decisions: bool = True
    reallocate: bool = False


def pick_plants(plants: Plants, scores: pd.DataFrame, quotas: pd.Series | None, rules: PickingRules) -> pd.DataFrame:
    """List every plant in field order, with whether it is `picked`, the `reason`, and whether it is a `close_call`.

    `scores` is from `Selector.score`. Without quotas, all plants that pass the rules are picked.
    """
    keys = plants.labels.index
    # Rows go by position, since aligning on the keys at every step would take seconds among a year's seedlings.
    table = plants.labels.assign(probability=scores["probability"], decision=plants.decisions).reset_index(drop=True)
    order = in_field_order(table).index
    table = table.iloc[order].reset_index(drop=True)

    def by_position(by_key: pd.Series) -> pd.Series:
        return by_key.iloc[order].set_axis(table.index)

    probability = table["probability"]
    selected = (table["decision"] == 1) & rules.keep_decisions
    discarded = (table["decision"] == 0) & rules.keep_decisions
    if quotas is None:
        quota = pd.Series(len(table), table.index)
    else:
        quota = quotas.reindex(table["family"]).fillna(0).set_axis(table.index)

    # A plant is out for the first reason that applies to it. One with no reason is still in the running.
    reason = pd.Series("", index=table.index, dtype=object).mask(quota == 0, Message("picking.no_quota"))
    for rule in rules.culling:
        reason = reason.mask(reason == "", by_position(rule.faults(plants)))
    reason = reason.mask((reason == "") & discarded, Message("picking.discarded"))
    reason = reason.mask((reason == "") & ~selected, by_position(scores["doubt"].reindex(keys)))
    judged_by_probability = (reason == "") & ~selected
    reason = reason.mask(judged_by_probability & (probability < rules.least_probability), Message("picking.improbable"))

    # Adding 2 puts the breeder's selections above any probability.
    priority = probability.fillna(0) + np.where(selected, 2, 0)
    priority = priority[reason == ""].sort_values(ascending=False, kind="stable")
    in_quota = priority.groupby(table["family"]).cumcount() < quota[priority.index]
    reason[in_quota.index[in_quota]] = PASSES if quotas is None else IN_QUOTA
    reason[in_quota.index[~in_quota]] = QUOTA_FULL
    if rules.reallocate and quotas is not None:
        # Unfilled places are reallocated only from families that have plants in the file.
        n_spare = int(quotas[quotas.index.isin(table["family"].unique())].sum() - in_quota.sum())
        reason[in_quota.index[~in_quota][:n_spare]] = REALLOCATED

    picked = reason.isin([IN_QUOTA, REALLOCATED, PASSES])
    near_least = judged_by_probability & ((probability - rules.least_probability).abs() < CLOSE)
    close = _close_calls(priority.reindex(table.index), picked, table["family"], near_least)
    return table.assign(picked=picked, reason=reason, close_call=close).set_axis(keys[order])


def in_field_order(plants: pd.DataFrame) -> pd.DataFrame:
    """Sort plants as one walks the field: by site, replicate, plot and so on, with numbers in their natural order."""

    def ranks(labels: pd.Series) -> pd.Series:
        codes, names = pd.factorize(labels)
        ordered = pd.Index(sorted(names.tolist(), key=natural_order), dtype=names.dtype)
        return pd.Series(ordered.get_indexer(names)[codes], labels.index)

    return plants.sort_values(FIELD_LABELS, key=ranks)


def _close_calls(priority: pd.Series, picked: pd.Series, families: pd.Series, near_least: pd.Series) -> pd.Series:
    """Whether a change of less than CLOSE in its probability would reverse each plant's outcome.

    A plant can be close to its family's cut-off, between the last plant picked and the first left out. Or it can be
    `near_least`, close to the least probability that passes, which matters only if it was picked or no plant of its
    family is waiting for a place. `priority` is NaN for plants that a rule excludes.
    """
    waiting = priority.where(~picked)
    last_in = priority.where(picked).groupby(families).transform("min")
    first_out = waiting.groupby(families).transform("max")
    by_quota = (picked & (priority - first_out < CLOSE)) | (last_in - waiting < CLOSE)
    return by_quota | (near_least & (picked | first_out.isna()))


def quota_balance(picks: pd.DataFrame, quotas: pd.Series) -> pd.DataFrame:
    """For each family with a quota, count the plants `scored` and `picked`, and the places that it is `short`."""
    counts = picks.groupby("family")["picked"].agg(scored="size", picked="sum")
    table = counts.reindex(quotas.index, fill_value=0).assign(quota=quotas)[quotas > 0]
    return table.assign(short=(table["quota"] - table["picked"]).clip(lower=0))[["quota", "scored", "picked", "short"]]
