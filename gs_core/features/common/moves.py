"""What moved between two rankings of the same question."""

from dataclasses import dataclass

import pandas as pd

# Moves are counted among this many of the best entries.
TOP = 20


@dataclass(frozen=True, eq=False)
class Moves:
    """How one `ranking` changed. `n_entered` of its `n_top` best entries were not among the best before.

    `rank_correlation` is Spearman's, over the entries of both rankings, and None with fewer than three. `table` has
    entry, rank_before, rank, value_before and value for every entry, in the new order, and then those that are gone.
    """

    ranking: str
    n_top: int
    n_entered: int
    rank_correlation: float | None
    table: pd.DataFrame


def moves_between(before: pd.DataFrame, after: pd.DataFrame) -> list[Moves]:
    """Compare two tables of standings, ranking by ranking. Single rankings are compared whatever their names."""
    if before["ranking"].nunique() == after["ranking"].nunique() == 1:
        before = before.assign(ranking=after["ranking"].iloc[0])
    found = []
    for ranking, now in after.groupby("ranking", sort=False):
        then = before.loc[before["ranking"] == ranking, ["entry", "rank", "value"]]
        table = then.merge(now.drop(columns="ranking"), on="entry", how="outer", suffixes=("_before", ""))
        table = table.astype({"rank_before": float, "rank": float}).sort_values(["rank", "rank_before"])
        in_both = table.dropna(subset=["rank_before", "rank"])
        correlation = in_both["rank"].corr(in_both["rank_before"], method="spearman") if len(in_both) > 2 else None
        best = table[table["rank"] <= TOP]
        n_entered = len(best) - int((best["rank_before"] <= TOP).sum())
        columns = ["entry", "rank_before", "rank", "value_before", "value"]
        found.append(Moves(str(ranking), len(best), n_entered, correlation, table[columns]))
    return found
