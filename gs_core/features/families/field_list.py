"""The plants to cut: a selector's probabilities and the culling rules, applied within the families' quotas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.plants import Plants
from gs_core.features.families.result import FamiliesResult
from gs_core.features.families.ticks import DECISION_NAMES, labels_in_use
from gs_core.methods.selection.plants.picking import CullingRule, PickingRules, pick_plants, quota_balance
from gs_core.methods.selection.plants.sheet import labelled_as_in_trial

PICK_COLUMNS = ("probability", "decision", "reason", "close_call")


def unscored_notes(scores: pd.DataFrame) -> list[Message]:
    """Say how many plants the selector gave no probability, and why. `scores` is from `Selector.score`."""
    doubts = scores.loc[scores["doubt"] != "", "doubt"]
    if doubts.empty:
        return []
    return [Message("picking.unscored", count=len(doubts), doubts=doubts.unique())]


def as_in_ranking(plants: Plants, ranking: FamiliesResult) -> Plants:
    """The plants under the labels of the ranked trial, where a spreadsheet has dropped zeros from them."""
    return labelled_as_in_trial(plants, ranking.plots, ranking.plants)


def quotas_apply(plants: Plants, quotas: pd.Series) -> bool:
    """Whether to fill the quotas unless the user says otherwise: they apply if any of the families was ranked."""
    return bool(pd.Index(plants.labels["family"].unique()).isin(quotas.index).any())


def unranked_notes(plants: Plants, quotas: pd.Series) -> list[Message]:
    """Name the plants' families that are not among those ranked."""
    families = pd.Index(plants.labels["family"].unique())
    unranked = families[~families.isin(quotas.index)]
    if unranked.empty:
        return []
    return [Message("picking.unranked_families", families=unranked)]


def rules_for_file(rules: PickingRules, plants: Plants) -> dict[str, CullingRule]:
    """By trait, the culling rules on traits that this file has."""
    return {rule.trait: rule for rule in rules.culling if rule.trait in plants.records}


def _rules_for_other_files(rules: PickingRules, plants: Plants) -> list[CullingRule]:
    return [rule for rule in rules.culling if rule.trait not in plants.records]


def absent_trait_notes(rules: PickingRules, plants: Plants) -> list[Message]:
    """Name the traits that have a culling rule and that this file lacks."""
    absent = [rule.trait for rule in _rules_for_other_files(rules, plants)]
    if not absent:
        return []
    return [Message("picking.rule_not_applied", traits=absent)]


def with_culling(rules: PickingRules, plants: Plants, culling: Sequence[CullingRule]) -> PickingRules:
    """Replace the culling rules on this file's traits. Those on other traits are kept for the files that have them."""
    return replace(rules, culling=(*culling, *_rules_for_other_files(rules, plants)))


def classes_to_bar(rule: CullingRule, plants: Plants) -> list[str]:
    """The classes that a rule can bar: those in this file, and those that it bars already for other files."""
    return sorted({*plants.records[rule.trait].dropna(), *rule.barred})


@dataclass(frozen=True, eq=False)
class FieldList:
    """`picks` has every plant in field order, with whether it is `picked` and why.

    `balance` has each family's quota and how far it is filled. It and `n_empty_places` are None without quotas.
    """

    plants: Plants
    picks: pd.DataFrame
    balance: pd.DataFrame | None
    n_empty_places: int | None
    rule_notes: list[Message]
    quota_notes: list[Message]

    @property
    def n_picked(self) -> int:
        """The number of plants to cut."""
        return int(self.picks["picked"].sum())

    @property
    def n_close_calls(self) -> int:
        """The number of plants that a slightly different probability would have put on the other side."""
        return int(self.picks["close_call"].sum())

    def picked(self) -> pd.DataFrame:
        """The plants to cut, in field order."""
        return self._table(self.picks[self.picks["picked"]])

    def left_out(self) -> pd.DataFrame:
        """The other plants, with the close calls first."""
        others = self.picks[~self.picks["picked"]]
        return self._table(others.sort_values("close_call", ascending=False, kind="stable"))

    def _table(self, picks: pd.DataFrame) -> pd.DataFrame:
        """These plants' labels, the reasons for each, and their traits."""
        columns = [*labels_in_use(self.plants), *PICK_COLUMNS]
        table = picks.assign(decision=picks["decision"].map(DECISION_NAMES))[columns]
        traits = self.plants.traits.rename(columns=lambda name: f"{name} (trait)" if name in columns else name)
        return table.join(traits)


def make_field_list(plants: Plants, scores: pd.DataFrame, quotas: pd.Series | None, rules: PickingRules) -> FieldList:
    """Pick plants by their `scores`, with those of the rules that apply to this file.

    Without quotas, every plant that passes is picked.
    """
    for_file = rules_for_file(rules, plants)
    applied = [rule.as_it_applies(plants) for rule in for_file.values()]
    culling = tuple(rule for rule in applied if rule is not None)
    picks = pick_plants(plants, scores, quotas, replace(rules, culling=culling))

    broken = {rule.trait for rule in culling if rule.broken_by(plants).any()}
    unbroken = [trait for trait in for_file if trait not in broken]
    rule_notes = []
    if unbroken:
        rule_notes.append(Message("picking.rule_unbroken", traits=unbroken))
    if quotas is None:
        return FieldList(plants, picks, balance=None, n_empty_places=None, rule_notes=rule_notes, quota_notes=[])
    balance = quota_balance(picks, quotas)
    n_empty_places = int(quotas.sum() - picks["picked"].sum())
    quota_notes = _shortfall_notes(balance, reallocating=rules.reallocate)
    return FieldList(plants, picks, balance, n_empty_places, rule_notes, quota_notes)


def _shortfall_notes(balance: pd.DataFrame, *, reallocating: bool) -> list[Message]:
    """Name the families whose quotas are not filled."""
    notes = []
    unscored = balance.index[balance["scored"] == 0]
    if len(unscored):
        notes.append(Message("picking.families_absent", families=unscored))
    short = balance.index[(balance["scored"] > 0) & (balance["short"] > 0)]
    if len(short) and reallocating:
        notes.append(Message("picking.quotas_short", families=short))
    elif len(short):
        notes.append(Message("picking.quotas_left_short", families=short))
    return notes
