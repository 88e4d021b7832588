"""The plants to cut: a selector's probabilities and the culling rules, applied within the families' quotas."""

from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.plants import Plants
from gs_core.features.families.culling import rule_notes, rules_that_empty
from gs_core.features.families.result import FamiliesResult
from gs_core.features.families.ticks import DECISION_NAMES, labels_in_use
from gs_core.methods.selection.plants.picking import QUOTA_FULL, PickingRules, pick_plants, quota_balance
from gs_core.methods.selection.plants.sheet import labelled_as_in_trial, placed_as_in_trial

PICK_COLUMNS = ("probability", "decision", "reason", "close_call")


@dataclass(frozen=True)
class RunChoice:
    """A run that the user chose, by its ID, and when they did, in Unix time."""

    run: str
    when: float


@dataclass(frozen=True)
class FieldListChoices:
    """What the user has chosen for a project's field list. None leaves the choice to Winnow.

    `method` is the title of one of the selector's methods, and `ranking` is the run whose quotas are filled.
    """

    selector: RunChoice | None = None
    method: str | None = None
    ranking: RunChoice | None = None
    fills_quotas: bool | None = None


def unscored_notes(scores: pd.DataFrame) -> list[Message]:
    """Say how many plants the selector gave no probability, and why. `scores` is from `Selector.score`."""
    doubts = scores.loc[scores["doubt"] != "", "doubt"]
    if doubts.empty:
        return []
    return [Message("picking.unscored", count=len(doubts), doubts=doubts.unique())]


def as_in_ranking(plants: Plants, ranking: FamiliesResult) -> Plants:
    """The plants with their labels spelled as in the ranked trial, and with its rows and columns if they have none."""
    labelled = labelled_as_in_trial(plants, ranking.plots, ranking.plants)
    return placed_as_in_trial(labelled, ranking.plots, ranking.plants)


def quotas_apply(plants: Plants, ranked: pd.Series) -> bool:
    """Whether to fill the quotas unless the user says otherwise: they apply if any of the families is `ranked`."""
    return bool(pd.Index(plants.labels["family"].unique()).isin(ranked.index).any())


def unranked_notes(plants: Plants, ranking: FamiliesResult) -> list[Message]:
    """Name the plants' families that are neither ranked nor checks of the trial."""
    families = pd.Index(plants.labels["family"].unique())
    unranked = families[~families.isin([*ranking.effects.index, *ranking.values["family"]])]
    if unranked.empty:
        return []
    return [Message("picking.unranked_families", families=unranked)]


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
    applied = [rule.as_it_applies(plants) for rule in rules.culling]
    for_file = replace(rules, culling=tuple(rule for rule in applied if rule is not None))
    picks = pick_plants(plants, scores, quotas, for_file)
    notes = rule_notes(rules.culling, plants)
    if not picks["picked"].any():
        notes.append(_why_empty(plants, scores, quotas, for_file))
    if quotas is None:
        return FieldList(plants, picks, balance=None, n_empty_places=None, rule_notes=notes, quota_notes=[])
    balance = quota_balance(picks, quotas)
    n_empty_places = int(quotas.sum() - picks["picked"].sum())
    quota_notes = _shortfall_notes(balance, reallocating=rules.reallocate)
    return FieldList(plants, picks, balance, n_empty_places, notes, quota_notes)


def _why_empty(plants: Plants, scores: pd.DataFrame, quotas: pd.Series | None, rules: PickingRules) -> Message:
    """Name the culling rules that empty a list or, if it is empty without them too, count the other reasons."""
    without_culling = pick_plants(plants, scores, quotas, replace(rules, culling=()))
    could_be_picked = without_culling["picked"] | (without_culling["reason"] == QUOTA_FULL)
    to_blame = rules_that_empty(rules.culling, plants, without_culling.index[could_be_picked])
    if to_blame:
        return Message("picking.emptied_by_rules", count=len(to_blame), traits=[rule.trait for rule in to_blame])
    counts = Counter(without_culling["reason"]).most_common()
    reasons = [Message("picking.reason_count", reason=reason, n_plants=n_plants) for reason, n_plants in counts]
    return Message("picking.empty", reasons=reasons)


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
