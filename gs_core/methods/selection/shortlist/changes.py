"""What differs between two shortlists."""

from collections.abc import Mapping

import pandas as pd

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
    moved = moved.fillna(dict.fromkeys(["reason_before", "reason_after"], "not a candidate")).reset_index()
    columns = ["entry", "move", "rank_before", "rank_after", "reason_before", "reason_after"]
    return moved.sort_values(["move", "rank_after", "rank_before"], ignore_index=True)[columns]


def changed_rules(before: Mapping[str, str], after: Mapping[str, str]) -> pd.DataFrame:
    """List the rules that differ between two sets of rules in words. A rule that one set lacks is "none" there."""
    rows = []
    for rule in {**before, **after}:
        old = before.get(rule, "none")
        new = after.get(rule, "none")
        if old != new:
            rows.append((rule, old, new))
    return pd.DataFrame(rows, columns=["rule", "before", "after"])
