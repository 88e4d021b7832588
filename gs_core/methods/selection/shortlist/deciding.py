"""Applies the rules to the candidates: who is in and why, what that gains, and what diversity it keeps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.methods.selection.shortlist.chances import chances, error_loadings
from gs_core.methods.selection.shortlist.indices import Index, build_index
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import Limit, Rules

BY_INDEX, IN_QUOTA, TOO_LOW = "index high enough", "in its family's quota", "index too low"


@dataclass(frozen=True, eq=False)
class Decision:
    """`entries` is the pool's in order of rank, with index, selected, chance, reliability and reason.

    `gains` is by trait. `bounds` are the limits in the traits' units.
    """

    entries: pd.DataFrame
    gains: pd.DataFrame
    diversity: dict[str, float | None]
    bounds: dict[str, Limit]
    notes: tuple[str, ...]


def decide(pool: Pool, rules: Rules) -> Decision:
    index = build_index(pool, rules)
    notes, values = list(index.notes), index.values[index.weights.index]
    scores = ((values - values[pool.is_candidate].mean()) * index.weights).sum(axis=1, skipna=False)
    reliability = pool.reliabilities[list(rules.weights)].min(axis=1, skipna=False)
    table = pool.entries.assign(index=scores, reliability=reliability).sort_index()
    # Rounded, so that equal entries follow their names and not the last digit.
    table = table.sort_values("index", ascending=False, kind="stable", key=lambda own: (own / own.std()).round(10))
    ranked = pool.is_candidate[table.index] & table["index"].notna()
    table.insert(0, "rank", ranked.cumsum().where(ranked).astype("Int64"))
    bounds = {trait: _in_units(pool, trait, limit, rules.checks) for trait, limit in rules.set_limits.items()}
    faults = _faults(pool, rules, index, bounds, reliability)[table.index]
    table = table.join(_places(table, faults, rules, notes))
    chosen, passing = table.index[table["selected"]], faults.index[faults == ""]
    table["chance"] = chances(*_true_index(pool, index), error_loadings(pool, index.weights), passing, len(chosen))
    gains = _gains(pool, index, chosen, rules)
    if wrong := [t for t, weight in rules.weights.items() if weight * gains.at[t, "change"] < 0]:
        notes.append(f"This list is expected to move {listed(wrong)} the wrong way.")
    return Decision(table, gains, _diversity(pool, chosen), bounds, tuple(notes))


def _in_units(pool: Pool, trait: str, limit: Limit, checks: tuple[str, ...]) -> Limit:
    if limit.least is not None and limit.most is not None and limit.least > limit.most:
        raise InputError(f"Nothing can be {limit} in {quoted(trait)}. Swap the two limits.")
    if not limit.of_checks:
        return limit
    if not checks:
        raise InputError(f"The limit on {quoted(trait)} is a percentage of the checks. Choose the checks.")
    means = pool.adjusted.reindex(index=list(checks), columns=[trait])[trait]
    if means.isna().any():
        raise InputError(
            f"There is no adjusted mean of {quoted(trait)} for {listed(means.index[means.isna()])}. "
            "Choose other checks, or give the limit in the trait's unit."
        )
    if not (level := means.mean()) > 0 or pool.values[trait].mean() < pool.values[trait].std():
        raise InputError(f"{quoted(trait)} lies around or below zero, so a percentage means nothing. Use its unit.")
    least, most = (None if side is None else float(side * level / 100) for side in (limit.least, limit.most))
    return Limit(least, most)


def _faults(pool: Pool, rules: Rules, index: Index, bounds: dict[str, Limit], reliability: pd.Series) -> pd.Series:
    """By entry: every rule that it breaks, or ""."""
    found: list[tuple[pd.Series, str | pd.Series]] = [(~pool.is_candidate, "a " + pool.entries["entry_type"])]
    found += pool.barred
    for trait in dict.fromkeys([*index.weights.index, *bounds]):
        values, limit = pool.values[trait], bounds.get(trait, Limit())
        found.append((values.isna(), f"no value for {trait}"))
        if limit.least is not None:
            found.append((values < limit.least, f"{trait} below {limit.least:.5g}"))
        if limit.most is not None:
            found.append((values > limit.most, f"{trait} above {limit.most:.5g}"))
    if rules.least_reliability:
        if blank := [trait for trait in rules.weights if pool.reliabilities[trait].isna().all()]:
            raise InputError(f"There are no reliabilities for {listed(blank)}. Set the least reliability to 0.")
        found.append((reliability < rules.least_reliability, f"reliability below {rules.least_reliability:g}"))
        found.append((reliability.isna(), "no reliability"))
    faults = pd.Series("", index=pool.entries.index)
    for breaks, words in found:
        faults = faults.mask(breaks, faults + "; " + words) if breaks.any() else faults
    return faults.str.removeprefix("; ")


def _places(entries: pd.DataFrame, faults: pd.Series, rules: Rules, notes: list[str]) -> pd.DataFrame:
    """`entries` and `faults` are in order of rank. Entries that are forced in take their places first."""
    families, is_candidate = entries["family"], entries["entry_type"] == CANDIDATE
    if absent := [name for name in rules.overrides if name not in families.index]:
        notes.append(f"Not among these candidates, so your decision on them has no effect: {listed(absent)}.")
    overrides = {name: own for name, own in rules.overrides.items() if name not in absent}
    forced = pd.Series(families.index.isin([name for name, own in overrides.items() if own.keep]), families.index)
    open_to, reason = (faults == "") & ~families.index.isin(list(overrides)), faults.copy()
    selected, wanted = open_to, rules.size
    if rules.family_mode != "free":
        allowed = families.map(rules.by_family).fillna(rules.per_family)
        if rules.family_mode == "cap":
            allowed = allowed.where(families != "", np.inf)
        else:
            allowed = allowed.where(families != "", 0)
            wanted = int(allowed[is_candidate].groupby(families).first().sum())
            present = set(families[is_candidate])
            if empty := [family for family, quota in rules.by_family.items() if quota and family not in present]:
                notes.append(f"These families have a quota and no candidate: {listed(empty)}.")
        taken = forced.groupby(families).transform("sum") + open_to.groupby(families).cumsum()
        selected = open_to & (taken <= allowed)
        reason[open_to & ~selected] = f"its family's {rules.family_mode} is reached"
        reason[open_to & (allowed == 0)] = "its family has no place"
    if rules.family_mode != "quota":
        fits = selected.cumsum() + forced.sum() <= rules.size
        # A cap keeps out only those who would have had a place without it.
        reason[open_to & ((selected.cumsum() - selected + forced.sum()) >= rules.size)] = TOO_LOW
        selected = selected & fits
    reason[selected] = IN_QUOTA if rules.family_mode == "quota" else BY_INDEX
    if overrides:
        words = list(map(str, overrides.values()))
        broken = [f" (though {faults[name]})" * bool(own.keep and faults[name]) for name, own in overrides.items()]
        reason[list(overrides)] = [first + second for first, second in zip(words, broken, strict=True)]
    if (n_selected := int((selected | forced).sum())) < wanted:
        notes.append(f"Too few pass the rules: {counted(wanted - n_selected, 'place')} of {wanted:,} left empty.")
    elif n_selected > wanted:
        notes.append(f"Those that you forced in make the list {n_selected - wanted:,} longer than the rules ask.")
    return pd.DataFrame({"selected": selected | forced, "reason": reason})


def _true_index(pool: Pool, index: Index) -> tuple[pd.Series, pd.Series]:
    """Each entry's expected true index and its standard error, which a sum of traits has only with covariances."""
    traits, joint = index.weights.index, index.joint
    errors = pool.error_variances[traits]
    if joint is None or not traits.isin(joint.errors.index).all() or (len(traits) == 1 and index.values is pool.values):
        own = errors.iloc[:, 0] if len(traits) == 1 else errors.iloc[:, 0] * np.nan
        return pool.values[traits] @ index.weights, np.sqrt(own) * abs(index.weights.iloc[0])
    parts = np.sqrt(errors / errors[pool.is_candidate].mean()) * index.weights
    variances = (parts @ joint.errors.loc[traits, traits] * parts).sum(axis=1, skipna=False)
    return joint.values[traits] @ index.weights, np.sqrt(variances.abs())


def _gains(pool: Pool, index: Index, chosen: pd.Index, rules: Rules) -> pd.DataFrame:
    candidates = pool.values[pool.is_candidate]
    mean, spread = candidates.mean(), candidates.std()
    best = index.joint.values if index.joint else pool.values
    # Where the candidates' values are all alike, nothing is known of the change.
    change = (best.loc[chosen].mean() - best[pool.is_candidate].mean()).where(spread > 1e-9 * candidates.abs().max())
    columns = {
        "candidates": mean,
        "selected": pool.values.loc[chosen].mean(),
        "change": change,
        "per_cent": (100 * change / mean).where(mean > 2 * spread),
        "in_sd": change / spread,
        "index_weight": index.weights.reindex(mean.index, fill_value=0.0),
        "own_weight": index.on_own_values,
        "lower_is_better": [trait in rules.goals and rules.goals[trait].lower_is_better for trait in mean.index],
    }
    return pd.DataFrame(columns).rename_axis("trait")


def _diversity(pool: Pool, chosen: pd.Index) -> dict[str, float | None]:
    families = pool.entries["family"].where(pool.entries["family"] != "")
    shares = families[chosen].value_counts(normalize=True)
    kept = pool.heterozygosity_of(chosen) / pool.heterozygosity if pool.heterozygosity > 0 else np.nan
    return {
        "families": len(shares),
        "of_families": families[pool.is_candidate].nunique(),
        "effective_families": float(1 / (shares**2).sum()) if len(shares) else None,
        "heterozygosity_kept": None if np.isnan(kept) else kept,
    }
