"""Follows a run's units, plots, environments and families into the project's latest data."""

import pandas as pd

from gs_core.features.data import Dataset, Facts, Snapshot, unit_factor
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.spec import Column


def _snapshot_with(records: Dataset, facts: Facts) -> Snapshot | None:
    """Find the latest version of the data that has all these records."""
    for version in range(facts.version, 0, -1):
        snapshot = facts.snapshot_of(version)
        if (snapshot.ids.index.get_indexer(records.phenotypes.plots.index) >= 0).all():
            return snapshot
    return None


def unit_factor_since(column: Column, library: Library) -> float:
    """Give the factor by which the files' values of a column's trait were converted since its run was made."""
    facts = library.facts
    records = library.records_behind(column.run) if facts.version > 1 else None
    then = _snapshot_with(records, facts) if records else None
    return unit_factor(then, facts.snapshot_of(facts.version), column.trait) if then else 1.0


def present_records(records: Dataset, facts: Facts) -> pd.Series:
    """Give each of a run's records the key that its plot has in the latest data. A plot that is gone keeps its key."""
    keys = records.phenotypes.plots.index.to_series()
    then = _snapshot_with(records, facts) if facts.version > 1 else None
    if then is None:
        return keys
    return then.ids.loc[keys.index, "plot_id"].map(facts.snapshot_of(facts.version).records).fillna(keys)


def present_labels(run_id: str, label: str, library: Library) -> dict[str, str]:
    """Give the new names of a run's environments or families. `label` is that column of the plots.

    A name has changed if the latest data lack it, and its plots now all stand under one name that the run lacked.
    """
    facts = library.facts
    records = library.records_behind(run_id)
    if records is None or library.data is None:
        return {}
    old_names = records.phenotypes.plots[label]
    new_names = library.dataset(library.data.records_only).phenotypes.plots[label]
    names_of_same_plots = present_records(records, facts).map(new_names)
    pairs = pd.DataFrame({"old": old_names, "new": names_of_same_plots}).dropna().drop_duplicates()
    is_renamed = ~pairs["old"].duplicated(keep=False) & ~pairs["old"].isin(new_names) & ~pairs["new"].isin(old_names)
    renamed = pairs[is_renamed & (pairs != "").all(axis=1)]
    return dict(zip(renamed["old"], renamed["new"], strict=True))
