"""Trials that stand in two files, as last season's does in a file that gathers all seasons. They count once."""

from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message

TRIAL_LABELS = ["environment", "experiment", "year", "location", "occasion", "part"]
# A later file may have corrected some values. Only finely measured traits can show a copy despite that.
LEAST_SHARE_EQUAL = 0.8
FINE_TRAIT_LEVELS = 10
FEWEST_VALUES = 4


def without_repeats(
    rows: pd.DataFrame, values: pd.DataFrame, errors: pd.DataFrame, notes: list[Message]
) -> list[pd.DataFrame]:
    """Keep the copy of the file with more rows, or of the later file, and blank its traits in the other's rows.

    A row that has nothing left is dropped. Its unchanged copy takes over its index, and with it any exclusion.
    """
    trials = rows.groupby(["part", "environment", "experiment"], sort=False).ngroup()
    by_size = rows.groupby("part", sort=False).size().sort_values(kind="stable").index
    rows = rows.copy()
    values = values.copy()
    emptied: list[str] = []
    new_index: dict[str, str] = {}
    for smaller, larger in combinations(by_size, 2):
        repeated = []
        n_corrected = 0
        in_files = (rows["part"] == smaller) & ~rows.index.isin(emptied), rows["part"] == larger
        if not rows.loc[in_files[0], "line"].isin(rows.loc[in_files[1], "line"]).any():
            continue
        in_either = in_files[0] | in_files[1]
        rounded = values.apply(_at_coarsest_precision, args=(trials[in_either],))
        for old, new in _likely_copies(rows["line"], rounded, trials, *in_files):
            traits = values.columns[values.loc[old].notna().any() & values.loc[new].notna().any()]
            twice = old[rows.loc[old, "line"].isin(rows.loc[new, "line"])]
            if not _is_copy(rows, rounded[traits], twice, new):
                continue
            unchanged = _equal_rows(rows["line"], rounded[traits], twice, new)
            n_corrected += len(twice) - len(unchanged)
            values.loc[twice, traits] = np.nan
            empty = twice[values.loc[twice].isna().all(axis=1)]
            new_index |= {copy: new_index.get(first, first) for first, copy in unchanged.items() if first in empty}
            rows.loc[old, TRIAL_LABELS] = rows.loc[new[0], TRIAL_LABELS].to_list()
            emptied += list(empty)
            repeated += list(twice)
        if repeated:
            old_file, new_file = (rows.loc[in_file, "file"].iloc[0] for in_file in in_files)
            notes.append(_note(old_file, new_file, rows.loc[repeated, "environment"], n_corrected))
    return [table.drop(emptied).rename(index=new_index) for table in (rows, values, errors)]


def _note(old_file: str, new_file: str, environments: pd.Series, n_corrected: int) -> Message:
    """Write the note on rows that stand in two files."""
    corrected = [Message("repeats.corrected", count=n_corrected, file=new_file)] if n_corrected else []
    if environments.iloc[0]:
        return Message(
            "repeats.in_environments",
            file=old_file,
            count=len(environments),
            environments=environments.unique(),
            other_file=new_file,
            corrected=corrected,
        )
    return Message(
        "repeats.count_once", file=old_file, count=len(environments), other_file=new_file, corrected=corrected
    )


def _at_coarsest_precision(values: pd.Series, trials: pd.Series) -> pd.Series:
    """A trait's values, rounded as in that of these trials which has the fewest digits, since a copy may be rounded."""
    present = values[trials.index].dropna()
    is_fine = present.groupby(trials).nunique() >= FINE_TRAIT_LEVELS
    for places in range(-2, 9):
        is_round = ((present - present.round(places)).abs() < 1e-9).groupby(trials).all()
        if (is_round & is_fine).any():
            return values.round(places)
    return values.round(9)


def _cells(lines: pd.Series, values: pd.DataFrame) -> pd.DataFrame:
    """A row for each value, under its record's index."""
    cells = values.melt(var_name="trait", ignore_index=False).dropna()
    return cells.assign(line=lines)


def _likely_copies(
    lines: pd.Series, values: pd.DataFrame, trials: pd.Series, in_old: pd.Series, in_new: pd.Series
) -> list[tuple[pd.Index, pd.Index]]:
    """The records of each trial of the old file, with those of the new file's trial that has most of its values."""
    old, new = (_cells(lines, values[mask]).assign(trial=trials).drop_duplicates() for mask in (in_old, in_new))
    equal = old.merge(new, on=["line", "trait", "value"], suffixes=("_old", "_new"))
    counts = equal.value_counts(["trial_old", "trial_new"]).loc[lambda n: n >= FEWEST_VALUES]
    best = counts.reset_index().drop_duplicates("trial_old")
    pairs = zip(best["trial_old"], best["trial_new"], strict=True)
    return [(lines.index[in_old & (trials == one)], lines.index[in_new & (trials == other)]) for one, other in pairs]


def _is_copy(rows: pd.DataFrame, values: pd.DataFrame, old: pd.Index, new: pd.Index) -> bool:
    """Whether two trials agree as no two trials would. If their years or locations differ, every fine trait has to."""
    labels = rows.loc[[old[0], new[0]], ["year", "location"]].replace("", None)
    are_labelled_apart = (labels.nunique() > 1).any()
    old_cells, new_cells = (_cells(rows["line"], values.loc[records]) for records in (old, new))
    is_equal = pd.MultiIndex.from_frame(old_cells).isin(pd.MultiIndex.from_frame(new_cells))
    by_trait = old_cells.assign(is_equal=is_equal).groupby("trait")
    n_levels = by_trait["value"].nunique()
    shares = by_trait["is_equal"].mean()[n_levels >= FINE_TRAIT_LEVELS]
    if len(shares):
        return bool((shares.min() if are_labelled_apart else shares.mean()) >= LEAST_SHARE_EQUAL)
    is_whole_copy = len(_equal_rows(rows["line"], values, old, new)) == len(old)
    return bool(is_whole_copy and n_levels.max() > 1 and not are_labelled_apart)


def _equal_rows(lines: pd.Series, values: pd.DataFrame, old: pd.Index, new: pd.Index) -> dict[str, str]:
    """From each old record to a new one of its line with the same values, if it has one."""
    keyed = []
    for records in (old, new):
        content = pd.util.hash_pandas_object(values.loc[records].set_axis(lines[records]))
        keys = pd.DataFrame({"content": content.to_numpy(), "record": records})
        keyed.append(keys.assign(copy=keys.groupby("content").cumcount()))
    pairs = keyed[0].merge(keyed[1], on=["content", "copy"], suffixes=("_old", "_new"))
    return dict(zip(pairs["record_old"], pairs["record_new"], strict=True))
