"""Wrong samples behind contradicted parents: a parent whose progeny all fail, and two lines in each other's place.

Both work on a table by line, with its `verdict`, its recorded parents and the parents that were found.
"""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.parentage.recorded import CONTRADICTED, FEWEST_SIBS, SIDES, UNKNOWN

# A parent is in doubt if the markers contradict at least this share of its progeny.
MOST_PROGENY = 0.8


def doubted_parents(lines: pd.DataFrame) -> pd.DataFrame:
    """List the genotyped parents that nearly all of their `progeny` go against, with the number `contradicted`.

    `stands_in` is the line that most of those have as a parent instead, if there is one. Selfs do not count, nor does a
    family whose other parent is to blame.
    """
    checked = lines[(lines["verdict"] != UNKNOWN) & (lines["cross"] != "self")]
    rows = []
    for side, other in (SIDES, SIDES[::-1]):
        parent = checked[f"recorded_{side}"]
        is_kept = (checked["mother"] == parent) | (checked["father"] == parent)
        columns = {"parent": parent, "mate": checked[f"recorded_{other}"], "instead": checked[side]}
        rows.append(pd.DataFrame(columns).assign(against=(checked["verdict"] == CONTRADICTED) & ~is_kept))
    progeny = pd.concat(rows).reset_index().drop_duplicates(["line", "parent"])
    progeny = progeny[progeny["parent"].isin(lines.index)]
    table = progeny.groupby("parent")["against"].agg(progeny="size", contradicted="sum")
    table = table[(table["progeny"] >= FEWEST_SIBS) & (table["contradicted"] >= MOST_PROGENY * table["progeny"])]

    against = progeny[progeny["against"] & progeny["parent"].isin(table.index)]
    mates = against.groupby("parent")["mate"].unique()
    n_mates = mates.map(len)
    is_excused = [len(own) == 1 and n_mates.get(own[0], 0) > 1 for own in mates]
    table = table.drop(mates.index[np.array(is_excused, bool)])
    counts = against[against["instead"] != ""].value_counts(["parent", "instead"]).reset_index()
    counts = counts.set_index("parent")
    commonest = counts[counts["count"].to_numpy() > table["contradicted"].reindex(counts.index).to_numpy() / 2]
    return table.assign(stands_in=commonest["instead"].reindex(table.index).fillna("")).reset_index()


def swapped_samples(lines: pd.DataFrame, doubted: pd.DataFrame) -> pd.DataFrame:
    """List the pairs `line` and `other` that seem to be in each other's place, and whether they `are_parents`.

    Two parents each stand in for the other. Two other lines each have the other's recorded parents, and no third line
    could be the partner of either.
    """
    stands_in = dict(zip(doubted["parent"], doubted["stands_in"], strict=True))
    swaps = [(line, other, True) for line, other in stands_in.items() if line < other and stands_in.get(other) == line]
    has_doubted_parent = lines[["recorded_mother", "recorded_father"]].isin(set(stands_in)).any(axis=1)
    wrong = lines[(lines["verdict"] == CONTRADICTED) & (lines[SIDES] != "").all(axis=1) & ~has_doubted_parent]
    moves: dict[tuple[frozenset[str], frozenset[str]], list[str]] = {}
    for line, *parents in wrong[["recorded_mother", "recorded_father", *SIDES]].itertuples():
        moves.setdefault((frozenset(parents[:2]), frozenset(parents[2:])), []).append(line)
    paired = {name for line, other, _ in swaps for name in (line, other)}
    for (recorded, found), (line, *more) in moves.items():
        others = moves.get((found, recorded), [])
        if not more and len(others) == 1 and line < others[0] and paired.isdisjoint([line, *others]):
            swaps.append((line, others[0], False))
    return pd.DataFrame(swaps, columns=["line", "other", "are_parents"]).astype({"are_parents": bool})
