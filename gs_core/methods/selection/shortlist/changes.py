"""What differs between two shortlists."""

from collections.abc import Mapping

import pandas as pd

from gs_core.domain.messages import Message

ENTERED = "entered"
LEFT = "left"


def moves(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """List who entered the list and who left it. Both tables have entry, rank, selected and reason."""
    compared = ["rank", "selected", "reason"]
    before = before.set_index("entry")[compared].add_suffix("_before")
    after = after.set_index("entry")[compared].add_suffix("_after")
    both = before.join(after, how="outer")
    # An entry that only one table has is NaN in the other.
    was_selected = both["selected_before"].eq(True)
    is_selected = both["selected_after"].eq(True)
    both["move"] = is_selected.map({True: ENTERED, False: LEFT})
    moved = both[was_selected != is_selected]
    moved = moved.astype({"reason_before": object, "reason_after": object}).reset_index()
    for name in ("reason_before", "reason_after"):
        moved[name] = moved[name].where(moved[name].notna(), Message("shortlist.absent"))
    columns = ["entry", "move", "rank_before", "rank_after", "reason_before", "reason_after"]
    return moved.sort_values(["move", "rank_after", "rank_before"], ignore_index=True)[columns]


def changed_rules(before: Mapping[str, Message], after: Mapping[str, Message]) -> pd.DataFrame:
    """List the rules that differ between two sets of rules in words. A rule that one set lacks is "none" there."""
    absent = Message("rule.absent")
    rows = []
    for rule in {**before, **after}:
        old = before.get(rule, absent)
        new = after.get(rule, absent)
        # A saved version may hold a rule as plain words, which equal no other message.
        if str(old) != str(new):
            rows.append((rule, old, new))
    return pd.DataFrame(rows, columns=["rule", "before", "after"])
