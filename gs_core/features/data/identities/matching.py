"""Recognises the plots of an earlier version of the data in a later one, whose files may have been corrected.

A row of an unchanged file is the same plot. Of the other rows, a new trial is first paired with the old trial of which
it is a copy, and their plots are then paired by line, design labels and values. Next season's trial has the same lines
and labels but other values, so its plots are new. Where two plots fit equally well, neither is taken.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping

import pandas as pd

from gs_core.domain.phenotypes import DESIGN
from gs_core.features.data.identities.records import PlotRecords, are_copies

Keys = Mapping[str, Hashable]


def match_plots(old: PlotRecords, new: PlotRecords) -> dict[str, str]:
    """Map the key of each new record that is an old plot to the key of its old record."""
    matches: dict[str, str] = {}
    # A row holds several plots if its columns are environments.
    for labels in (["part", "file_row", "environment"], ["part", "file_row"]):
        _match_unique(_keys(old.labels[labels]), _keys(new.labels[labels]), matches)
    old_left = old.where(~old.labels.index.isin(matches.values()))
    new_left = new.where(~new.labels.index.isin(matches))
    if not len(old_left) or not len(new_left):
        return matches

    old_trials = old_left.by_trial()
    new_trials = new_left.by_trial()
    taken = set(matches.values())
    for old_name, new_name in _possible_pairs(old_left, new_left):
        old_trial = old_trials[old_name]
        new_trial = new_trials[new_name]
        old_trial = old_trial.where(~old_trial.labels.index.map(taken.__contains__).to_numpy(bool))
        new_trial = new_trial.where(~new_trial.labels.index.map(matches.__contains__).to_numpy(bool))
        if not len(old_trial) or not len(new_trial):
            continue
        pairs = match_in_trial(old_trial, new_trial)
        if _is_same_trial(old_trial, new_trial, pairs):
            matches |= pairs
            taken.update(pairs.values())
    return matches


def match_in_trial(old: PlotRecords, new: PlotRecords) -> dict[str, str]:
    """Pair the plots of two copies of one trial, from new record key to old.

    Plots that agree in everything are paired first. Of the rest, those are paired that differ only in their design
    labels, then only in their line, then only in their values, and last those that have only their place in common.
    """
    design = [label for label in DESIGN if (old.labels[label] != "").any() and (new.labels[label] != "").any()]
    headings = _unchanged_traits(old.values, new.values)
    values = [f"value {trait}" for trait in headings]
    old_table = _with_values(old, list(headings), values)
    new_table = _with_values(new, list(headings.values()), values)
    everything = ["line", *design, *values]
    matches: dict[str, str] = {}
    steps = []
    if values:
        _match_unique(_numbered(_keys(old_table[everything])), _numbered(_keys(new_table[everything])), matches)
        steps.append(["line", *values])
        steps.append([*(design or ["file_row"]), *values])
    steps.append(["line", *design])
    if "plot" in design or {"row", "column"} <= set(design):
        steps.append(design)
    for columns in steps:
        _match_unique(_keys(old_table[columns]), _keys(new_table[columns]), matches)
    return matches


def _keys(table: pd.DataFrame) -> dict[str, Hashable]:
    """Give each record's cells as one key."""
    cells = zip(*(column.tolist() for _, column in table.items()), strict=True)
    return dict(zip(table.index.tolist(), cells, strict=True))


def _numbered(keys: Keys) -> dict[str, Hashable]:
    """Tell equal keys apart by the order in which they come."""
    seen: Counter[Hashable] = Counter()
    numbered: dict[str, Hashable] = {}
    for record, key in keys.items():
        seen[key] += 1
        numbered[record] = (key, seen[key])
    return numbered


def _match_unique(old_keys: Keys, new_keys: Keys, matches: dict[str, str]) -> None:
    """Add to `matches` each key that exactly one unmatched old record and one unmatched new record have."""
    old_by_key = _only_record_by_key(old_keys, set(matches.values()))
    new_by_key = _only_record_by_key(new_keys, set(matches))
    for key, record in new_by_key.items():
        if key in old_by_key:
            matches[record] = old_by_key[key]


def _only_record_by_key(keys: Keys, matched: set[str]) -> dict[Hashable, str]:
    """Map each key that exactly one unmatched record has to that record."""
    unmatched = {record: key for record, key in keys.items() if record not in matched}
    counts = Counter(unmatched.values())
    return {key: record for record, key in unmatched.items() if counts[key] == 1}


def _unchanged_traits(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, str]:
    """Map each old trait to the new heading that has most of its values. After a change of unit, none has."""
    new_headings = [heading for heading in new if heading not in old]
    found = {}
    for trait in old:
        old_values = old[trait].dropna()
        for heading in [trait] if trait in new else new_headings:
            new_values = new[heading].dropna()
            if max(old_values.isin(new_values).mean(), new_values.isin(old_values).mean()) > 0.5:
                found[trait] = heading
                break
    return found


def _with_values(plots: PlotRecords, traits: list[str], columns: list[str]) -> pd.DataFrame:
    """Put these traits beside the labels, as `columns`. A blank becomes infinity, which unlike NaN equals itself."""
    return plots.labels.join(plots.values[traits].set_axis(columns, axis=1).fillna(math.inf))


def _possible_pairs(old: PlotRecords, new: PlotRecords) -> Iterable[tuple[str, str]]:
    """List the old and new trials that may be one: those with most values in common, then those of one name."""
    shared = _cells(old).merge(_cells(new), on=["line", "value"], suffixes=("_old", "_new"))
    counts = shared.value_counts(["trial_old", "trial_new"]).reset_index()
    is_best = ~counts["trial_old"].duplicated() | ~counts["trial_new"].duplicated()
    by_values = zip(counts.loc[is_best, "trial_old"], counts.loc[is_best, "trial_new"], strict=True)
    old_names = set(old.labels["trial"])
    by_name = [(name, name) for name in new.labels["trial"].unique() if name in old_names]
    return dict.fromkeys([*by_values, *by_name])


def _cells(plots: PlotRecords) -> pd.DataFrame:
    """Tabulate the distinct values of each line in each trial, of any trait that tells trials apart.

    A value that a line has in several trials, such as a score, says little, and would make the pairs very many.
    """
    values = plots.values.set_axis(range(plots.values.shape[1]), axis=1).melt(ignore_index=False)["value"].dropna()
    cells = plots.labels.loc[values.index, ["trial", "line"]].assign(value=values.to_numpy()).drop_duplicates()
    return cells[~cells.duplicated(["line", "value"], keep=False)]


def _is_same_trial(old: PlotRecords, new: PlotRecords, pairs: Mapping[str, str]) -> bool:
    """Whether two trials have one name and year, or else the same values of their most finely measured trait.

    Coarser traits do not count, because one such as flower colour is the same in every trial of the same lines.
    """
    old_years, new_years = (set(plots.labels["year"].dropna()) for plots in (old, new))
    if old_years and old_years == new_years and old.labels["trial"].iloc[0] == new.labels["trial"].iloc[0]:
        return True
    n_comparable = min(
        old.labels["line"].isin(new.labels["line"]).sum(), new.labels["line"].isin(old.labels["line"]).sum()
    )
    if not pairs or len(pairs) < 0.8 * n_comparable:
        return False
    old_values = old.values.loc[list(pairs.values())]
    new_values = new.values.loc[list(pairs)]
    new_headings = [trait for trait in new_values if trait not in old_values]
    comparable = [trait for trait in old_values if trait in new_values or new_headings]
    if not comparable:
        return False
    finest = str(old_values[comparable].nunique().idxmax())
    counterparts = [finest] if finest in new_values else new_headings
    return any(are_copies(old_values[finest].to_numpy(), new_values[trait].to_numpy()) for trait in counterparts)
