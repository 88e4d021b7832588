"""Fills a shortlist's places in order of rank, within the caps or quotas of families and the breeder's overrides."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.rules import Override, Rules

BY_INDEX = Message("shortlist.by_index")
IN_QUOTA = Message("shortlist.in_quota")
TOO_LOW = Message("shortlist.too_low")
FAMILY_IS_FULL = {"cap": Message("shortlist.cap_reached"), "quota": Message("shortlist.quota_reached")}


@dataclass(frozen=True, eq=False)
class Places:
    """By entry, whether it is selected and why, with notes on rules that could not be met.

    `is_short` says that places were left empty.
    """

    selected: pd.Series
    reasons: pd.Series
    notes: list[Message]
    is_short: bool


def fill_places(entries: pd.DataFrame, faults: pd.Series, rules: Rules) -> Places:
    """Select from `entries`, which are in order of rank and have `is_candidate`. Those forced in come first.

    `faults` words the rules that each entry breaks, and is "" for one that may be selected.
    """
    families = entries["family"]
    overrides = {entry: override for entry, override in rules.overrides.items() if entry in entries.index}
    forced_in = [entry for entry, override in overrides.items() if override.keep]
    is_forced_in = pd.Series(entries.index.isin(forced_in), entries.index)
    is_eligible = (faults == "") & ~entries.index.isin(list(overrides))

    selected = is_eligible
    reasons = faults.copy()
    if rules.family_mode in FAMILY_IS_FULL:
        allowed = _places_of_family(families, rules)
        position_in_family = is_forced_in.groupby(families).transform("sum") + is_eligible.groupby(families).cumsum()
        selected = is_eligible & (position_in_family <= allowed)
        reasons[is_eligible & ~selected] = FAMILY_IS_FULL[rules.family_mode]
        reasons[is_eligible & (allowed == 0)] = Message("shortlist.family_without_place")
    if rules.family_mode == "quota":
        reasons[selected] = IN_QUOTA
    elif rules.family_mode == "field list":
        reasons[selected] = Message("shortlist.on_field_list")
    else:
        n_ahead = is_forced_in.sum() + selected.cumsum() - selected
        list_is_full = n_ahead >= rules.size
        # A cap is given as the reason only for those who would have had a place without it.
        reasons[is_eligible & list_is_full] = TOO_LOW
        selected = selected & ~list_is_full
        reasons[selected] = BY_INDEX
    if overrides:
        reasons[list(overrides)] = [
            _override_in_words(override, faults[entry]) for entry, override in overrides.items()
        ]

    selected = selected | is_forced_in
    n_selected = int(selected.sum())
    notes = _notes(entries, rules, n_selected=n_selected)
    return Places(selected, reasons, notes, is_short=n_selected < _n_places(entries, rules))


def _n_places(entries: pd.DataFrame, rules: Rules) -> int:
    """Count the places that the rules ask for."""
    if rules.family_mode == "quota":
        families = entries.loc[entries["is_candidate"], "family"].drop_duplicates()
        return int(_places_of_family(families, rules).sum())
    return rules.size if rules.has_size else len(rules.field_list)


def _places_of_family(families: pd.Series, rules: Rules) -> pd.Series:
    """Give each entry its family's cap or quota. Entries without a family are under no cap, and have no quota."""
    places = families.map(rules.by_family).fillna(rules.per_family)
    return places.where(families != "", np.inf if rules.family_mode == "cap" else 0)


def _override_in_words(override: Override, faults: Message | str) -> Message:
    if override.keep and faults:
        return Message("override.despite", override=override.description, faults=faults)
    return override.description


def _notes(entries: pd.DataFrame, rules: Rules, *, n_selected: int) -> list[Message]:
    """Report overrides and quotas that apply to nobody, and a list that is not of the size asked for."""
    notes = []
    absent = [entry for entry in rules.overrides if entry not in entries.index]
    if absent:
        notes.append(Message("shortlist.overrides_absent", entries=absent))
    n_wanted = _n_places(entries, rules)
    if rules.family_mode == "quota":
        present = set(entries.loc[entries["is_candidate"], "family"])
        empty = [family for family, quota in rules.by_family.items() if quota and family not in present]
        if empty:
            notes.append(Message("shortlist.empty_families", families=empty))
    if n_selected < n_wanted:
        notes.append(Message("shortlist.places_empty", count=n_wanted - n_selected, n_wanted=n_wanted))
    elif n_selected > n_wanted:
        notes.append(Message("shortlist.overfull", count=n_selected - n_wanted))
    return notes
