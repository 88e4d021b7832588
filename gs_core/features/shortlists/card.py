"""What is known of one entry beyond its place on a list: its two kinds of value, its records and its relatives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import DESIGN, Phenotypes
from gs_core.features.shortlists.columns import BREEDING_VALUE, GENETIC_VALUE, kind_of_values, values_of
from gs_core.features.shortlists.spec import Column, Library
from gs_core.methods.selection.shortlist.pool import Pool

CLOSEST = 8


def both_values(columns: Sequence[Column], library: Library) -> dict[str, pd.DataFrame]:
    """By trait, where its run gives both: every line's genetic value and breeding value, with their reliabilities."""
    tables = {}
    for column in columns:
        if column.trait in tables or column.environment or not kind_of_values(column, library):
            continue
        as_variety = values_of(replace(column, breeding_values=False), library).table
        as_parent = values_of(replace(column, breeding_values=True), library).table
        both = {
            GENETIC_VALUE: as_variety["value"],
            "Reliability": as_variety["reliability"],
            BREEDING_VALUE: as_parent["value"],
            "Reliability as a parent": as_parent["reliability"],
        }
        tables[column.trait] = pd.DataFrame(both)
    return tables


def records_of(entry: str, phenotypes: Phenotypes, unit: str) -> pd.DataFrame:
    """Its rows as they were read."""
    plots = phenotypes.plots[phenotypes.plots["family" if unit == "family" else "line"] == entry]
    labels = plots[[*["line"] * (unit == "family"), "environment", *DESIGN, "file"]]
    labels = labels.loc[:, (labels != "").any()].rename(columns=str.capitalize)
    values = phenotypes.values.loc[plots.index].dropna(axis=1, how="all")
    return labels.join(values.rename(columns=lambda name: f"{name} (trait)" if name in labels else name))


def relatives_of(entry: str, pool: Pool, pedigree: pd.DataFrame | None) -> pd.DataFrame:
    """Parents and offspring from the pedigree, then the closest by markers or, without markers, its family."""
    kin, alike = dict[str, str](), pd.Series(dtype=float)
    if pedigree is not None:
        parents = pedigree.iloc[:, :2]
        kin |= dict.fromkeys(filter(None, parents.loc[entry] if entry in parents.index else ()), "parent")
        kin |= dict.fromkeys(parents.index[(parents == entry).any(axis=1)], "offspring")
    family = pool.entries.at[entry, "family"]
    siblings = pool.entries.index[(pool.entries["family"] == family) & bool(family)].drop(entry, errors="ignore")
    if pool.frequencies is not None and entry in pool.frequencies.index:
        apart = np.abs(pool.frequencies.to_numpy() - pool.frequencies.loc[entry].to_numpy()).mean(axis=1)
        alike = pd.Series(1 - apart, pool.frequencies.index).drop(entry)
    others = alike.nlargest(CLOSEST).index if len(alike) else siblings
    kin |= {name: "same family" if name in siblings else "alike in markers" for name in others if name not in kin}
    table = pd.DataFrame({"entry": list(kin), "relation": list(kin.values())}, dtype=str)
    return table.assign(shared_alleles=table["entry"].map(alike))
