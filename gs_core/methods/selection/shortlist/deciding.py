"""Applies the rules to the candidates: who is in and why, what that gains, and what diversity it keeps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.chances import chances, error_loadings
from gs_core.methods.selection.shortlist.culling import bounds_of, reasons_to_cull
from gs_core.methods.selection.shortlist.indices import Index, build_index
from gs_core.methods.selection.shortlist.places import fill_places
from gs_core.methods.selection.shortlist.pool import Pool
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
    """`entries` is the pool's table in order of rank, with rank, index, reliability, selected, reason and chance.

    `gains` is by trait. `bounds` are the limits in the traits' units.
    """

    entries: pd.DataFrame
    gains: pd.DataFrame
    diversity: Diversity
    bounds: dict[str, Bounds]
    notes: tuple[Message, ...]


def decide(pool: Pool, rules: Rules) -> Decision:
    """Rank the entries on the index, cull those that break a rule, and fill the places from the rest."""
    index = build_index(pool, rules)
    reliability = pool.reliabilities[list(rules.weights)].min(axis=1, skipna=False)
    entries = _ranked(pool, index, reliability)

    bounds = {trait: bounds_of(pool, trait, limit, rules.checks) for trait, limit in rules.active_limits.items()}
    faults = reasons_to_cull(pool, rules, index.weights.index, bounds, reliability)[entries.index]
    places = fill_places(entries, faults, rules)
    entries = entries.assign(selected=places.selected, reason=places.reasons)
    selected = entries.index[entries["selected"]]

    expected, standard_errors = _true_index(pool, index)
    loadings = error_loadings(pool, index.weights)
    passing = faults.index[faults == ""]
    entries["chance"] = chances(expected, standard_errors, loadings, passing, len(selected))

    gains = _gains(pool, index, selected, rules)
    notes = [*index.notes, *places.notes]
    worsened = [trait for trait, weight in rules.weights.items() if weight * gains.at[trait, "change"] < 0]
    if worsened:
        notes.append(Message("shortlist.wrong_way", traits=worsened))
    return Decision(entries, gains, _diversity(pool, selected), bounds, tuple(notes))


def _ranked(pool: Pool, index: Index, reliability: pd.Series) -> pd.DataFrame:
    """Sort the entries by their index, the best first. Only candidates that have an index get a rank."""
    values = index.values[index.weights.index]
    deviations = values - values[pool.is_candidate].mean()
    scores = (deviations * index.weights).sum(axis=1, skipna=False)
    table = pool.entries.assign(index=scores, reliability=reliability).sort_index()
    # Rounded, so that equal entries follow their names and not the last digit.
    table = table.sort_values("index", ascending=False, kind="stable", key=lambda x: (x / x.std()).round(10))
    is_ranked = pool.is_candidate[table.index] & table["index"].notna()
    table.insert(0, "rank", is_ranked.cumsum().where(is_ranked).astype("Int64"))
    return table


def _true_index(pool: Pool, index: Index) -> tuple[pd.Series, pd.Series]:
    """Give each entry's expected true index and its standard error.

    The error of a sum of traits needs the covariances between their errors, and is NaN without them.
    """
    weights = index.weights
    traits = weights.index
    error_variances = pool.error_variances[traits]
    joint = index.joint
    is_one_trait_as_predicted = len(traits) == 1 and not index.uses_joint_values
    if joint is None or not traits.isin(joint.errors.index).all() or is_one_trait_as_predicted:
        expected = pool.values[traits] @ weights
        if len(traits) > 1:
            return expected, pd.Series(np.nan, expected.index)
        return expected, np.sqrt(error_variances.iloc[:, 0]) * abs(weights.iloc[0])
    # `joint.errors` is for an average candidate, so each entry's weights are scaled by the size of its errors.
    scaled = np.sqrt(error_variances / error_variances[pool.is_candidate].mean()) * weights
    variances = (scaled @ joint.errors.loc[traits, traits] * scaled).sum(axis=1, skipna=False)
    return joint.values[traits] @ weights, np.sqrt(variances.abs())


def _gains(pool: Pool, index: Index, selected: pd.Index, rules: Rules) -> pd.DataFrame:
    """Give, by trait, the means of the candidates and of the list, the expected change, and the index's weights."""
    candidates = pool.values[pool.is_candidate]
    mean = candidates.mean()
    sd = candidates.std()
    best_estimates = index.joint.values if index.joint else pool.values
    change = best_estimates.loc[selected].mean() - best_estimates[pool.is_candidate].mean()
    # Where the candidates' values are all alike, nothing is known of the change.
    change = change.where(sd > 1e-9 * candidates.abs().max())
    columns = {
        "candidates": mean,
        "selected": pool.values.loc[selected].mean(),
        "change": change,
        # A percentage means nothing for a trait that lies around or below zero.
        "per_cent": (100 * change / mean).where(mean > 2 * sd),
        "in_sd": change / sd,
        "index_weight": index.weights.reindex(mean.index, fill_value=0.0),
        "own_weight": index.single_trait_weights,
        "lower_is_better": [rules.goal(trait).lower_is_better for trait in mean.index],
    }
    return pd.DataFrame(columns).rename_axis("trait")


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
