"""What is known of one entry beyond its place on a list: its predictions and its relatives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message, tr
from gs_core.domain.pedigree import parents_of, progeny_of
from gs_core.features.shortlists.columns import BREEDING_VALUE, GENETIC_VALUE, kind_of_values
from gs_core.features.shortlists.library import Library
from gs_core.features.shortlists.result import ERROR, VALUE, ShortlistResult
from gs_core.features.shortlists.spec import Column
from gs_core.features.shortlists.values import values_of
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.selection.shortlist.pool import Pool

N_CLOSEST_RELATIVES = 8


def chance_in_words(chance: float) -> Message:
    """Word an entry's chance of deserving a place, without ever calling it certain."""
    if chance > 0.99:
        return Message("card.nearly_certain")
    if chance < 0.01:
        return Message("card.nearly_impossible")
    return Message("card.chance", chance=chance)


def predictions_of(entry: str, shortlist: ShortlistResult, pool: Pool) -> pd.DataFrame:
    """Give a row for each trait: the entry's value and interval, how it stands, and its adjusted mean."""
    row = shortlist.entries.set_index("entry").loc[entry]
    traits = pd.Index(shortlist.summary.traits)
    values = row[VALUE + traits].set_axis(traits).astype(float)
    margins = NORMAL_REACH * row[ERROR + traits].set_axis(traits).astype(float)
    candidates = shortlist.entries.loc[shortlist.is_candidate, VALUE + traits].set_axis(traits, axis=1)
    percentiles = 100 * (candidates < values).sum() / candidates.count()
    checks = shortlist.checks[shortlist.checks["chosen"]]
    columns = {
        tr("Value"): values,
        tr("95% from"): values - margins,
        tr("to"): values + margins,
        tr("Over the checks"): values - checks[VALUE + traits].mean().set_axis(traits),
        tr("Reliability"): pool.reliabilities.loc[entry],
        tr("Above this % of candidates"): percentiles.round().where(values.notna()),
        tr("Adjusted mean of its records"): pool.adjusted.reindex([entry]).iloc[0],
    }
    table = pd.DataFrame(columns, index=traits).rename(index=shortlist.summary.heading_of)
    return table.rename_axis(tr("Trait")).reset_index()


def both_values(columns: Sequence[Column], library: Library) -> dict[str, pd.DataFrame]:
    """Give every line's genetic value and breeding value with their reliabilities, for each trait that has both."""
    tables = {}
    for column in columns:
        if column.trait in tables or column.environment or not kind_of_values(column, library):
            continue
        as_variety = values_of(replace(column, breeding_values=False), library).table
        as_parent = values_of(replace(column, breeding_values=True), library).table
        both = {
            tr(GENETIC_VALUE): as_variety["value"],
            tr("Reliability"): as_variety["reliability"],
            tr(BREEDING_VALUE): as_parent["value"],
            tr("Reliability as a parent"): as_parent["reliability"],
        }
        tables[column.trait] = pd.DataFrame(both)
    return tables


def both_values_of(entry: str, columns: Sequence[Column], library: Library) -> pd.DataFrame:
    """Give one entry's row of `both_values` for each trait. The table is empty if no trait has both values."""
    by_trait = {trait: table.reindex([entry]).iloc[0] for trait, table in both_values(columns, library).items()}
    return pd.DataFrame(by_trait).T.rename_axis(tr("Trait")).reset_index()


def relatives_of(entry: str, pool: Pool, pedigree: pd.DataFrame | None) -> pd.DataFrame:
    """List an entry's parents and offspring, then the lines closest to it by markers or, without markers, its sibs."""
    relations = dict.fromkeys(filter(None, parents_of(entry, pedigree)), Message("card.parent"))
    relations |= dict.fromkeys(progeny_of(entry, pedigree), Message("card.offspring"))

    families = pool.entries["family"]
    sibs = families.index[(families == families[entry]) & (families != "")].drop(entry, errors="ignore")
    shared_alleles = _shared_alleles(entry, pool)
    closest = sibs if shared_alleles.empty else shared_alleles.nlargest(N_CLOSEST_RELATIVES).index
    for name in closest:
        relations.setdefault(name, Message("card.sib") if name in sibs else Message("card.alike"))
    table = pd.DataFrame({"entry": pd.Series(list(relations), dtype=str), "relation": list(relations.values())})
    return table.assign(shared_alleles=table["entry"].map(shared_alleles))


def _shared_alleles(entry: str, pool: Pool) -> pd.Series:
    """Give the share of alleles that each other line has identical in state with the entry. Empty without markers."""
    if pool.frequencies is None or entry not in pool.frequencies.index:
        return pd.Series(dtype=float)
    distances = np.abs(pool.frequencies.to_numpy() - pool.frequencies.loc[entry].to_numpy()).mean(axis=1)
    return pd.Series(1 - distances, pool.frequencies.index).drop(entry)
