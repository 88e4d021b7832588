"""Ranks each line's pairs by its markers, the pedigree and its sibs, and strikes out its own sibs and progeny."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.parentage.families import FEWEST_OFFSPRING
from gs_core.methods.genetics.parentage.fitting import (
    DIRECT_HETEROZYGOSITY,
    FEWEST_MARKERS,
    are_lopsided,
)
from gs_core.methods.genetics.parentage.proposals import Judge
from gs_core.methods.genetics.parentage.recorded import CONTRADICTED, NOBODY, SIDES

EM_STEPS = 40
# What the pedigree adds to a pair's LOD: for each of the line's recorded parents, for each known parent of any line,
# and for a recorded cross.
RECORDED_PARENT = 1.0
KNOWN_PARENT = 1.5
RECORDED_CROSS = 1.5
HYBRID = 4
# Among recorded crosses and families of this size, the likelihood gets this weight on top of that in the LOD.
LARGE_FAMILY = 8
FURTHER_WEIGHT = 0.25
# What parents of a later generation would lose if every marker were heterozygous in them. Such calls hide errors.
HETEROZYGOUS_PARENTS = 20


def scored(judge: Judge, pairs: pd.DataFrame, families: pd.DataFrame) -> pd.DataFrame:
    """Add to each pair's LOD what the pedigree says for it, and the other lines that it explains best."""
    pairs = pairs.drop_duplicates(["line", "key"]).reset_index(drop=True)
    members = pairs[SIDES].to_numpy()
    recorded = judge.records.parents[pairs["line"]]
    is_own = (members[:, :, None] == recorded[:, None, :]).any(axis=2)
    is_known = judge.records.is_parent[members]
    pairs["is_cross"] = pairs["key"].isin(judge.verdicts.crosses.index)
    pairs["stands_out"] = ~pairs["key"].isin(families.index[~families["stands_out"]])
    # Lines that are all too heterozygous, or all too little, are no family of a pair that they happen to fit.
    usual = pairs["heterozygosity"].where(pairs["direct"] & pairs["fits"]).groupby(pairs["key"]).transform("median")
    is_typical = ~pairs["direct"] | usual.between(DIRECT_HETEROZYGOSITY, 1 / DIRECT_HETEROZYGOSITY)
    usual_error = pairs["error"].where(pairs["fits"]).groupby(pairs["key"]).transform("median")
    is_typical &= usual_error <= 1.5 * pairs["noise"] + judge.noise.allowance / 3 + 1.5 / pairs["markers"]
    has_family = pairs["key"].isin(families.index[families["has_family"]]) & is_typical
    pedigree = RECORDED_PARENT * is_own.sum(axis=1) + KNOWN_PARENT * is_known.sum(axis=1)
    by_itself = pairs["lod"] + pedigree + RECORDED_CROSS * pairs["is_cross"]
    heterozygous = 1 - (pairs["testable_later"] + pairs["opposite"]) / pairs["markers"]
    by_itself -= (HETEROZYGOUS_PARENTS * heterozygous).mask(pairs["direct"] | pairs["is_cross"], 0)
    # The F1 of two inbred lines has one possible genotype, which no line fits by chance.
    is_hybrid = pairs["direct"] & judge.is_inbred[members].all(axis=1) & (members[:, 0] != members[:, 1])
    is_hybrid &= pairs["opposite"] >= 2 * FEWEST_MARKERS
    by_itself += HYBRID * is_hybrid
    # Crosses that were really made were not picked for their likeness to the line, so that may count for more.
    pairs["is_real"] = pairs["is_cross"] | (has_family & (pairs["key"].map(families["offspring"]) >= LARGE_FAMILY))
    likelihood = pairs["lod_direct"].where(pairs["direct"], pairs["lod_later"]).where(pairs["is_real"] & pairs["fits"])
    by_itself += FURTHER_WEIGHT * (likelihood - likelihood.groupby(pairs["line"]).transform("max")).fillna(0)
    # A pair that is picked from all the lines starts with long odds.
    start = 1 / judge.n_lines
    is_eligible = pairs["fits"] & (pairs["is_certain"] | ~judge.is_settled[pairs["line"]])
    pairs["sibs"] = _sibs_explained(pairs, by_itself.where(is_eligible), start)
    pairs["sibs"] = pairs["sibs"].where(has_family | pairs["is_cross"] | pairs["stands_out"], 0)
    has_family &= pairs["sibs"] >= FEWEST_OFFSPRING - 1.5
    pairs["is_borne_out"] = pairs["is_cross"] | has_family
    pairs["is_established"] = pairs["is_borne_out"] | (is_known.all(axis=1) & pairs["is_clean"])
    pairs["is_established"] |= is_hybrid & pairs["is_clean"]
    pairs["is_real"] &= pairs["is_established"]
    pairs["score"] = by_itself + np.log10(pairs["sibs"] + np.where(is_known.all(axis=1), 0.1, start))
    return pairs


def _sibs_explained(pairs: pd.DataFrame, lods: pd.Series, start: float) -> np.ndarray:
    """Share out the lines among their pairs by EM, and return each pair's expected number of other lines.

    This pools a family's evidence. A pair's prior is its number of lines plus `start`. One whose LOD is NaN gets none.
    """
    odds = (10 ** (lods - lods.groupby(pairs["line"]).transform("max"))).fillna(0).to_numpy()
    lines = pairs["line"].to_numpy()
    crosses = pairs["key"].factorize()[0]
    chances = (odds > 0).astype(float)
    for _ in range(EM_STEPS):
        chances = odds * (np.bincount(crosses, chances)[crosses] - chances + start)
        chances /= np.maximum(np.bincount(lines, chances)[lines], np.finfo(float).tiny)
    return np.maximum(np.bincount(crosses, chances)[crosses] - chances, 0)


def leaders_of(pairs: pd.DataFrame) -> pd.DataFrame:
    """Take each line's certain pair, or else its fitting pair that explains most other lines."""
    fitting = pairs[pairs["fits"]].assign(whole_sibs=lambda table: table["sibs"].round())
    return fitting.sort_values(["is_certain", "whole_sibs", "score"], ascending=False).drop_duplicates("line")


def without_own_progeny(judge: Judge, pairs: pd.DataFrame) -> pd.DataFrame:
    """Drop the pairs with a descendant of the line, by the pedigree or by a pair with a larger family."""
    likeliest = leaders_of(pairs).set_index("line").reindex(range(judge.n_lines))
    found = likeliest[SIDES].fillna(NOBODY).to_numpy(int)
    sibs = likeliest["sibs"].fillna(0).to_numpy()
    is_doubted = judge.verdicts.table["verdict"].eq(CONTRADICTED).to_numpy()
    recorded = np.where(is_doubted[:, None], NOBODY, judge.records.parents)
    lines = pairs["line"].to_numpy()
    has_progeny = np.zeros(len(pairs), bool)
    for side in SIDES:
        member = pairs[side].to_numpy()
        has_progeny |= _descend_from(member, lines, recorded)
        has_progeny |= _descend_from(member, lines, found) & (sibs[member] > pairs["sibs"].to_numpy() + 0.5)
    return pairs[~has_progeny | pairs["is_certain"]]


def _descend_from(lines: np.ndarray, ancestors: np.ndarray, parents: np.ndarray, generations: int = 3) -> np.ndarray:
    """Mark the lines that descend from the ancestor beside them within so many generations."""
    parents = np.vstack([parents, [NOBODY, NOBODY]])
    found = np.zeros(len(lines), bool)
    generation = lines[:, None]
    for _ in range(generations):
        generation = parents[generation].reshape(len(lines), 2 * generation.shape[1])
        found |= (generation == ancestors[:, None]).any(axis=1)
    return found


def without_sibs(judge: Judge, pairs: pd.DataFrame, leaders: pd.DataFrame) -> pd.DataFrame:
    """Drop the pairs with a member that is itself offspring of the line's leading pair, unless they are real."""
    leader = leaders.set_index("line").reindex(pairs["line"]).set_axis(pairs.index)
    is_lesser = (pairs["sibs"] < leader["sibs"] - 1.5) | leader["is_certain"].eq(True)
    lesser = pairs[is_lesser & ~pairs["is_real"]]
    leader = leader.loc[lesser.index]
    has_sib = np.zeros(len(lesser), bool)
    for side in SIDES:
        trios = np.column_stack([lesser[side], leader["mother"], leader["father"]]).astype(int)
        distinct, inverse = np.unique(trios, axis=0, return_inverse=True)
        sibs = judge.records.calls.trios(*distinct.T)
        sibs["direct"] = judge.is_direct(judge.records.pair_keys(distinct[:, 1], distinct[:, 2]))
        # A copy of a parent is no sib, but a rival for its place.
        is_sib = ~judge.noise.judged(sibs)["fails"] & ~are_lopsided(sibs)
        is_sib &= np.minimum(sibs["unlike_mother"], sibs["unlike_father"]) > judge.noise.allowance * sibs["markers"]
        has_sib |= is_sib.to_numpy()[inverse.ravel()]
    return pairs.drop(lesser.index[has_sib])
