"""Applies the rules to the candidates: who is in and why, what that gains, and what diversity it keeps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.chances import chances_of_entries
from gs_core.methods.selection.shortlist.culling import (
    bounds_of,
    culling_faults,
    culls_in_words,
    reasons_by_entry,
    refuse_level_beyond_deviations,
)
from gs_core.methods.selection.shortlist.gains import expected_gains
from gs_core.methods.selection.shortlist.indices import Index, build_index
from gs_core.methods.selection.shortlist.places import fill_places
from gs_core.methods.selection.shortlist.pool import Pool, count_of
from gs_core.methods.selection.shortlist.rules import Bounds, Rules


@dataclass(frozen=True)
class Diversity:
    """A list draws on `families` of the candidates' `of_families`.

    `effective_families` is the inverse of the sum of their squared shares, and None without families.
    `heterozygosity_kept` is the list's expected heterozygosity over the candidates', and None without markers.
    """

    families: int
    of_families: int
    effective_families: float | None
    heterozygosity_kept: float | None


@dataclass(frozen=True, eq=False)
class Decision:
    """`entries` is the pool's table in order of rank, with the decision on each entry.

    That adds rank, index, reliability, is_candidate, selected, reason and chance.
    `gains` is by trait. `bounds` are the limits in the traits' units.
    """

    entries: pd.DataFrame
    gains: pd.DataFrame
    diversity: Diversity
    bounds: dict[str, Bounds]
    notes: tuple[Message, ...]


def decide(pool: Pool, rules: Rules) -> Decision:
    """Rank the entries on the index, cull those that break a rule, and fill the places from the rest."""
    for trait, optimum in rules.optima.items():
        if not rules.goal(trait).follows_project:
            refuse_level_beyond_deviations(pool, trait, optimum)
    index = build_index(pool, rules)
    reliability = pool.reliabilities[list(rules.weights)].min(axis=1, skipna=False)
    entries = _ranked(pool, index, reliability)

    bounds = {trait: bounds_of(pool, trait, rules) for trait in rules.active_limits}
    faults = culling_faults(pool, rules, index.weights.index, bounds, reliability)
    reasons = reasons_by_entry(faults, entries.index)
    places = fill_places(entries, reasons, rules)
    entries = entries.assign(selected=places.selected, reason=places.reasons)
    selected = entries.index[entries["selected"]]
    entries["chance"] = chances_of_entries(pool, index, reasons.index[reasons == ""], len(selected))

    gains = expected_gains(pool, index, selected, rules)
    notes = [*index.notes, *places.notes]
    culls = culls_in_words(faults, pool) if places.is_short else []
    if culls:
        notes.append(Message("shortlist.culls", culls=culls, candidates=count_of(pool.unit, pool.is_candidate.sum())))
    worsened = [trait for trait in rules.weights if gains.at[trait, "progress"] < 0]
    if worsened:
        notes.append(Message("shortlist.wrong_way", traits=worsened))
    return Decision(entries, gains, _diversity(pool, selected), bounds, tuple(notes))


def _ranked(pool: Pool, index: Index, reliability: pd.Series) -> pd.DataFrame:
    """Sort the entries by their index, the best first and the passed over last. Only candidates get a rank."""
    terms = index.terms
    deviations = terms - terms[pool.is_candidate].mean()
    scores = (deviations * index.weights).sum(axis=1, skipna=False)
    table = pool.entries.assign(index=scores, reliability=reliability, is_candidate=pool.is_candidate).sort_index()
    # Rounded, so that equal entries follow their names and not the last digit.
    table = table.sort_values("index", ascending=False, kind="stable", key=lambda x: (x / x.std()).round(10))
    is_passed_over = (pool.is_under_test & ~pool.is_candidate)[table.index]
    table = table.iloc[np.argsort(is_passed_over.to_numpy(), kind="stable")]
    is_ranked = table["is_candidate"] & table["index"].notna()
    table.insert(0, "rank", is_ranked.cumsum().where(is_ranked).astype("Int64"))
    return table


def _diversity(pool: Pool, selected: pd.Index) -> Diversity:
    """Measure how many of the candidates' families, and how much of their heterozygosity, the list keeps."""
    families = pool.entries["family"].where(pool.entries["family"] != "")
    shares = families[selected].value_counts(normalize=True)
    kept = pool.heterozygosity_of(selected) / pool.heterozygosity if pool.heterozygosity > 0 else np.nan
    return Diversity(
        families=len(shares),
        of_families=families[pool.is_candidate].nunique(),
        effective_families=float(1 / (shares**2).sum()) if len(shares) else None,
        heterozygosity_kept=None if np.isnan(kept) else kept,
    )
