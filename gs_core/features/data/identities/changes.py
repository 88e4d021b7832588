"""What differs between two versions of the data, told by identity and not by file and row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.features.data.identities.records import TOLERANCE
from gs_core.features.data.identities.snapshot import Snapshot

VALUE_COLUMNS = ["record", "file", "row", "line", "trial", "trait", "before", "now"]


@dataclass(frozen=True, eq=False)
class DataChanges:
    """The plots that a new version keeps, adds and lacks, and what it calls by a new name, from old name to new.

    `values` has the `VALUE_COLUMNS` of each value that differs in a plot and trait that both versions have.
    """

    n_kept: int
    n_added: int
    n_removed: int
    values: pd.DataFrame
    renamed_trials: dict[str, str]
    renamed_lines: dict[str, str]
    renamed_traits: dict[str, str]


def changes_between(old: Snapshot, new: Snapshot) -> DataChanges:
    """Compare a version with an earlier one."""
    n_kept = int(new.ids["plot_id"].isin(old.ids["plot_id"]).sum())
    trials = pd.concat({"old": old.trials, "new": new.trials}, axis=1, join="inner")
    return DataChanges(
        n_kept=n_kept,
        n_added=len(new.plots) - n_kept,
        n_removed=len(old.plots) - n_kept,
        values=changed_values(old, new),
        renamed_trials={before: now for before, now in trials.itertuples(index=False) if before != now},
        renamed_lines={line: new.line(line) for line in old.plots.labels["line"].unique() if new.line(line) != line},
        renamed_traits={trait: new.trait(trait) for trait in old.plots.values if new.trait(trait) != trait},
    )


def changed_values(old: Snapshot, new: Snapshot) -> pd.DataFrame:
    """List the values that were corrected, filled in or blanked, under the new version's record keys."""
    records = pd.concat({"old": old.records, "new": new.records}, axis=1, join="inner")
    labels = new.plots.labels.loc[records["new"], ["file", "file_row", "line", "trial"]]
    labels = labels.rename(columns={"file_row": "row"}).assign(record=labels.index)
    tables = []
    for old_trait in old.plots.values:
        trait = new.trait(old_trait)
        if trait not in new.plots.values:
            continue
        before = old.plots.values.loc[records["old"], old_trait].to_numpy()
        now = new.plots.values.loc[records["new"], trait].to_numpy()
        differs = ~np.isclose(before, now, rtol=1e-9, atol=0, equal_nan=True)
        if sum(new.trait(other) == trait for other in old.plots.values) > 1:
            # Each of several columns that were joined was blank in the others' plots.
            differs &= ~np.isnan(before)
        tables.append(labels.assign(trait=trait, before=before, now=now)[differs])
    if not tables:
        return pd.DataFrame(columns=VALUE_COLUMNS)
    return pd.concat(tables, ignore_index=True)[VALUE_COLUMNS]


def unit_factor(old: Snapshot, new: Snapshot, old_trait: str) -> float:
    """Find the factor by which a trait's values were converted between two versions. It is 1 if most are unchanged."""
    trait = new.trait(old_trait)
    if old_trait not in old.plots.values or trait not in new.plots.values:
        return 1.0
    records = pd.concat({"old": old.records, "new": new.records}, axis=1, join="inner")
    before = old.plots.values.loc[records["old"], old_trait].reset_index(drop=True)
    now = new.plots.values.loc[records["new"], trait].reset_index(drop=True)
    factor = (now / before.where(before != 0)).median()
    if not factor > 0:
        return 1.0
    # Files that are saved again may round their values, which must not pass for another unit.
    power_of_ten = 10.0 ** round(np.log10(factor))
    return power_of_ten if np.isclose(factor, power_of_ten, rtol=TOLERANCE, atol=0) else float(factor)


def renamed_labels(old: Snapshot, new: Snapshot, label: str) -> dict[str, str]:
    """Find the locations or families, as `label` says, that are gone and whose plots now all carry one other name."""
    records = pd.concat({"old": old.records, "new": new.records}, axis=1, join="inner")
    old_names = old.plots.labels.loc[records["old"], label].to_numpy()
    new_names = new.plots.labels.loc[records["new"], label].to_numpy()
    pairs = pd.DataFrame({"old": old_names, "new": new_names}).drop_duplicates()
    is_gone = ~pairs["old"].isin(new.plots.labels[label])
    renamed = pairs[is_gone & ~pairs["old"].duplicated(keep=False) & (pairs != "").all(axis=1)]
    return dict(zip(renamed["old"], renamed["new"], strict=True))
