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
    rows: pd.DataFrame, values: pd.DataFrame, errors: pd.DataFrame, books: set[str], notes: list[Message]
) -> list[pd.DataFrame]:
    """Give the rows, values and standard errors with each trial that stands in two files counted once.

    The copy that counts is that of the file with more rows, or of the later file. Its traits are blanked in the other
    file's rows. A row that has nothing left is dropped. Its unchanged copy takes over its index, and with it any
    exclusion. Two files among the `books` are not compared, since their plots' IDs have told them apart.
    """
    records = _Records(rows, values)
    files_by_size = rows.groupby("part", sort=False).size().sort_values(kind="stable").index
    for smaller, larger in combinations(files_by_size, 2):
        if not {smaller, larger} <= books:
            records.blank_copies(smaller, larger, notes)
    tables = (records.rows, records.values, errors)
    return [table.drop(records.emptied).rename(index=records.new_index) for table in tables]


class _Records:
    """The rows and values of all files, while the repeated trials are blanked in them.

    `emptied` lists the rows with no value left, and `new_index` the index that each of their copies is to take over.
    """

    def __init__(self, rows: pd.DataFrame, values: pd.DataFrame) -> None:
        self.rows = rows.copy()
        self.values = values.copy()
        self.trials = rows.groupby(["part", "environment", "experiment"], sort=False).ngroup()
        self.emptied: list[str] = []
        self.new_index: dict[str, str] = {}

    def blank_copies(self, old_part: str, new_part: str, notes: list[Message]) -> None:
        """Blank the old file's records of the trials that stand again in the new file, and note them."""
        rows = self.rows
        in_old = (rows["part"] == old_part) & ~rows.index.isin(self.emptied)
        in_new = rows["part"] == new_part
        if not rows.loc[in_old, "line"].isin(rows.loc[in_new, "line"]).any():
            return
        rounded = self.values.apply(_at_coarsest_precision, args=(self.trials[in_old | in_new],))
        repeated: list[str] = []
        n_corrected = 0
        for old, new in _likely_copies(rows["line"], rounded, self.trials, in_old, in_new):
            is_in_both = self.values.loc[old].notna().any() & self.values.loc[new].notna().any()
            traits = self.values.columns[is_in_both]
            twice = old[rows.loc[old, "line"].isin(rows.loc[new, "line"])]
            if not _is_copy(rows, rounded[traits], twice, new):
                continue
            copies = _equal_rows(rows["line"], rounded[traits], twice, new)
            self._blank(twice, traits, copies)
            # What is left of the old trial joins the new one.
            rows.loc[old, TRIAL_LABELS] = rows.loc[new[0], TRIAL_LABELS].to_list()
            repeated += list(twice)
            n_corrected += len(twice) - len(copies)
        if repeated:
            old_file = rows.loc[in_old, "file"].iloc[0]
            new_file = rows.loc[in_new, "file"].iloc[0]
            notes.append(_note(old_file, new_file, rows.loc[repeated, "environment"], n_corrected))

    def _blank(self, records: pd.Index, traits: pd.Index, copies: dict[str, str]) -> None:
        """Set these traits of the records to missing, and remember the records that are left with no value.

        `copies` maps a record to its unchanged copy in another file. The copy of an emptied record takes over its
        index.
        """
        self.values.loc[records, traits] = np.nan
        empty = records[self.values.loc[records].isna().all(axis=1)]
        self.emptied += list(empty)
        for record, copy in copies.items():
            if record in empty:
                # The record may itself have taken over the index of a third file's.
                self.new_index[copy] = self.new_index.get(record, record)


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
    """Round a trait's values to the fewest digits that any of these trials uses, since a copy may be rounded."""
    present = values[trials.index].dropna()
    is_fine = present.groupby(trials).nunique() >= FINE_TRAIT_LEVELS
    for places in range(-2, 9):
        is_round = ((present - present.round(places)).abs() < 1e-9).groupby(trials).all()
        if (is_round & is_fine).any():
            return values.round(places)
    return values.round(9)


def _cells(lines: pd.Series, values: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the trait, value and line of each filled cell, under its record's index."""
    cells = values.melt(var_name="trait", ignore_index=False).dropna()
    return cells.assign(line=lines)


def _likely_copies(
    lines: pd.Series, values: pd.DataFrame, trials: pd.Series, in_old: pd.Series, in_new: pd.Series
) -> list[tuple[pd.Index, pd.Index]]:
    """The records of each trial of the old file, with those of the new file's trial that has most of its values."""
    old = _cells(lines, values[in_old]).assign(trial=trials).drop_duplicates()
    new = _cells(lines, values[in_new]).assign(trial=trials).drop_duplicates()
    equal = old.merge(new, on=["line", "trait", "value"], suffixes=("_old", "_new"))
    # The pairs of trials come in order of their number of equal values, the greatest first.
    n_equal = equal.value_counts(["trial_old", "trial_new"])
    best = n_equal[n_equal >= FEWEST_VALUES].reset_index().drop_duplicates("trial_old")
    pairs = []
    for old_trial, new_trial in zip(best["trial_old"], best["trial_new"], strict=True):
        old_records = lines.index[in_old & (trials == old_trial)]
        new_records = lines.index[in_new & (trials == new_trial)]
        pairs.append((old_records, new_records))
    return pairs


def _is_copy(rows: pd.DataFrame, values: pd.DataFrame, old: pd.Index, new: pd.Index) -> bool:
    """Whether two trials agree as no two trials would. If their years or locations differ, every fine trait has to."""
    labels = rows.loc[[old[0], new[0]], ["year", "location"]].replace("", None)
    are_labelled_apart = (labels.nunique() > 1).any()
    old_cells = _cells(rows["line"], values.loc[old])
    new_cells = _cells(rows["line"], values.loc[new])
    is_equal = pd.MultiIndex.from_frame(old_cells).isin(pd.MultiIndex.from_frame(new_cells))
    by_trait = old_cells.assign(is_equal=is_equal).groupby("trait")
    n_levels = by_trait["value"].nunique()
    shares = by_trait["is_equal"].mean()[n_levels >= FINE_TRAIT_LEVELS]
    if len(shares):
        share = shares.min() if are_labelled_apart else shares.mean()
        return bool(share >= LEAST_SHARE_EQUAL)
    is_whole_copy = len(_equal_rows(rows["line"], values, old, new)) == len(old)
    return bool(is_whole_copy and n_levels.max() > 1 and not are_labelled_apart)


def _equal_rows(lines: pd.Series, values: pd.DataFrame, old: pd.Index, new: pd.Index) -> dict[str, str]:
    """Map old records to the new records with the same line and values. An old record without a copy is left out."""
    old_keys = _content_keys(lines, values, old)
    new_keys = _content_keys(lines, values, new)
    pairs = old_keys.merge(new_keys, on=["content", "copy"], suffixes=("_old", "_new"))
    return dict(zip(pairs["record_old"], pairs["record_new"], strict=True))


def _content_keys(lines: pd.Series, values: pd.DataFrame, records: pd.Index) -> pd.DataFrame:
    """Give each `record` a hash of its line and values as `content`, and number the equal ones as `copy`."""
    content = pd.util.hash_pandas_object(values.loc[records].set_axis(lines[records]))
    keys = pd.DataFrame({"content": content.to_numpy(), "record": records})
    return keys.assign(copy=keys.groupby("content").cumcount())
