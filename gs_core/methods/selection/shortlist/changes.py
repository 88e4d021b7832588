"""What differs between two shortlists."""

from collections.abc import Mapping

import pandas as pd


def moves(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Who entered and who left. Both tables have entry, rank, selected and reason."""
    sides = [own.set_index("entry")[["rank", "selected", "reason"]] for own in (before, after)]
    both = sides[0].add_suffix("_before").join(sides[1].add_suffix("_after"), how="outer")
    was, now = (both[f"selected_{side}"].eq(True) for side in ("before", "after"))
    both = both.assign(move=now.map({True: "entered", False: "left"}))[was != now]
    both = both.fillna(dict.fromkeys(["reason_before", "reason_after"], "not a candidate")).reset_index()
    columns = ["entry", "move", "rank_before", "rank_after", "reason_before", "reason_after"]
    return both.sort_values(["move", "rank_after", "rank_before"], ignore_index=True)[columns]


def changed_rules(before: Mapping[str, str], after: Mapping[str, str]) -> pd.DataFrame:
    rows = [(name, before.get(name, "none"), after.get(name, "none")) for name in {**before, **after}]
    return pd.DataFrame([row for row in rows if row[1] != row[2]], columns=["rule", "before", "after"])
