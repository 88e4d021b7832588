"""From ranked pairs to names: a parent is named only if no close rival does without it."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.parentage.chance import chance_of_fitting
from gs_core.methods.genetics.parentage.fitting import exceed
from gs_core.methods.genetics.parentage.proposals import Judge
from gs_core.methods.genetics.parentage.recorded import CONTRADICTED, NEARLY_ALL, NOBODY, SIDES

# A pair is named if it leads by this LOD.
CLEAR_MARGIN = 2.0
# A pair with no family and no record must also have fewer errors than any rival, by this share of the allowance.
CLEAR_ERRORS = 0.75
# A pair is named only if a stranger has under this chance of fitting any pair of its kind as well.
BY_CHANCE = 0.01
# The same, for a cross that was really made and keeps one of the line's recorded parents.
BY_CHANCE_IF_RECORDED = 0.05
# Polyploid parents that rule out a dosage at fewer markers than this may be sibs of the line.
FEWEST_FOR_POLYPLOIDS = 200
# Unrelated parents are about twice as far apart as two of their offspring. Two of those offspring are not.
FURTHER_APART = 1.6


def named_parents(judge: Judge, pairs: pd.DataFrame) -> pd.DataFrame:
    """Name each line's `mother` and `father` by their rows, or as `NOBODY`, from the pairs of `ranked_pairs`.

    The table also has the pair's `error` rate, whether the line is `direct` offspring, the `margin` in LOD to the pair
    `next_mother` and `next_father`, and `is_tied` where pairs fit and the markers cannot choose among them.
    """
    records, verdicts, allowance = judge.records, judge.verdicts, judge.noise.allowance
    best = pairs[pairs["fits"]].drop_duplicates("line")
    rivals = pairs.drop(best.index).merge(best, on="line", suffixes=("", "_best"))
    best = best.set_index("line")
    rivals["margin"] = rivals["score_best"] - rivals["score"]
    is_close = (rivals["margin"] < CLEAR_MARGIN) & (rivals["fits"] | ~rivals["is_established_best"])
    has_as_few_errors = rivals["error"] < rivals["error_best"] + CLEAR_ERRORS * allowance
    close = rivals[(is_close | (has_as_few_errors & ~rivals["is_established_best"])) & ~rivals["is_certain_best"]]

    is_credible = best["is_established"] | (best["is_clean"] & best["stands_out"])
    # A pair that rules out little lets in strangers. Their errors are few, but many for the markers that can show any.
    testable = best["testable_direct"].where(best["direct"], best["testable_later"])
    is_credible &= best["is_clean"] | ~exceed(best["errors"], testable, 1.5 * best["noise"], 2 * allowance)
    # A backcross to a parent that was not genotyped looks like a self.
    has_absent_parent = ((records.names != "").to_numpy() & (records.parents == NOBODY)).any(axis=1)
    is_credible &= (best["mother"] != best["father"]) | ~has_absent_parent[best.index]
    is_credible &= ~_may_be_sibs(judge, best.reset_index())
    is_credible &= _beat_chance(judge, best.reset_index())
    named = best[[*SIDES, "error", "direct", "is_established"]].copy()
    for side, other in (SIDES, SIDES[::-1]):
        lacks_it = (close["mother"] != close[f"{side}_best"]) & (close["father"] != close[f"{side}_best"])
        is_doubted = best.index.isin(close.loc[lacks_it, "line"])
        # In direct offspring, the parent must also be likelier than a plant that was never genotyped.
        alone = records.calls.lod_of_one_parent(best.index.to_numpy(), best[other].to_numpy(), best[side].to_numpy())
        is_doubted |= best["direct"] & (best["lod_direct"] < alone + np.where(best["is_established"], 0, CLEAR_MARGIN))
        is_doubted |= judge.is_twin[best[side]]
        named[side] = best[side].where(best["is_certain"] | (is_credible & ~is_doubted), NOBODY)
    is_partial = (named[SIDES] == NOBODY).any(axis=1)
    named.loc[is_partial & ~best["is_established"], SIDES] = NOBODY
    named["error"] = named["error"].mask(is_partial)
    has_twin = judge.is_twin[best[SIDES].to_numpy()].any(axis=1)
    named["is_tied"] = is_partial & is_credible & best["is_established"] & (best.index.isin(close["line"]) | has_twin)

    runner_up = (
        rivals.sort_values(["fits", "margin"], ascending=[False, True]).drop_duplicates("line").set_index("line")
    )
    runner_up = runner_up[runner_up.index.isin(named.index[~is_partial | named["is_tied"]])]
    named[["next_mother", "next_father", "margin"]] = runner_up[[*SIDES, "margin"]]
    named = named.reindex(range(len(records.names)))
    for column in (*SIDES, "next_mother", "next_father"):
        named[column] = named[column].fillna(NOBODY).astype(int)
    for column in ("direct", "is_established", "is_tied"):
        named[column] = named[column].eq(True)

    # A copy of an inbred parent is its self, even if the pedigree has it in a cross without that parent.
    is_copy = judge.is_copy & ~judge.is_twin & (records.is_parent & judge.is_inbred)[judge.originals]
    is_self = is_copy & (verdicts.table["verdict"] == CONTRADICTED) & (named[SIDES] == NOBODY).all(axis=1)
    named.loc[is_self, SIDES] = judge.originals[is_self, None].repeat(2, axis=1)
    # A parent that the markers uphold by itself stays, though its mate is not found.
    is_alone = verdicts.table["upheld"] & (named[SIDES] == NOBODY).all(axis=1)
    named.loc[is_alone, SIDES] = records.parents[is_alone]
    named[SIDES] = _in_roles(named[SIDES].to_numpy(), records.parents)
    named[["next_mother", "next_father"]] = _in_roles(
        named[["next_mother", "next_father"]].to_numpy(), named[SIDES].to_numpy()
    )
    return named


def _may_be_sibs(judge: Judge, best: pd.DataFrame) -> np.ndarray:
    """Mark the polyploid lines whose best pair, on a small panel, is no further apart than sibs are.

    Two such sibs rule out so little that they fit most of their family. A parent that the pedigree or a denser
    family shows is taken on trust.
    """
    calls = judge.records.calls
    is_doubted = best["direct"] & (best["testable_direct"] < FEWEST_FOR_POLYPLOIDS) & (calls.ploidy > 2)
    members = best[SIDES].to_numpy()
    is_known = judge.records.is_parent.copy()
    is_known[members[best["is_borne_out"] & ~is_doubted]] = True
    is_doubted &= (best["mother"] != best["father"]) & ~is_known[members].any(axis=1)
    may_be_sibs = np.zeros(len(best), bool)
    for _, family in best[is_doubted].groupby("key"):
        codes = calls.codes[[*family[SIDES].iloc[0], *family["line"]]]
        dosages = np.where(codes <= calls.ploidy, codes, np.nan)
        deviations = dosages[2:] - dosages[:2].mean(axis=0)
        between_parents = np.isfinite(deviations).sum(axis=0) * (dosages[0] - dosages[1]) ** 2
        between_offspring = 2 * deviations**2
        may_be_sibs[family.index] = np.nansum(between_parents) < FURTHER_APART * np.nansum(between_offspring)
    return may_be_sibs


def _beat_chance(judge: Judge, best: pd.DataFrame) -> np.ndarray:
    """Mark the lines that fit their best pair better than a stranger would fit the best of all pairs of that kind.

    The kinds are the crosses that a record or a family bears out, the pairs of known parents, and all pairs.
    """
    records = judge.records
    lines, members = best["line"].to_numpy(), best[SIDES].to_numpy()
    crosses = np.union1d(judge.verdicts.crosses.index, best.loc[best["is_borne_out"], "key"]).astype(np.int64)
    n_candidates = np.where(records.is_parent[members], records.is_parent.sum(), judge.n_lines)
    is_recorded = (members[:, :, None] == records.parents[lines][:, None, :]).any(axis=2)
    n_pairs = np.where(is_recorded, 1, n_candidates / np.sqrt(2)).prod(axis=1)
    n_tried = np.where(best["is_borne_out"], np.minimum(len(crosses), n_pairs), n_pairs)
    # Most parents of a crossing block have none of their own in it, so the limit is for all of them together.
    is_parent = records.is_parent.copy()
    is_parent[np.concatenate(np.divmod(crosses, judge.n_lines))] = True
    n_tried = n_tried * np.where(is_parent[lines] & ~is_recorded.any(axis=1), is_parent.sum(), 1)

    in_family = (best.groupby("key")["line"].transform("size") + len(SIDES)) / judge.n_lines
    chance = chance_of_fitting(records.calls, best, (1 - in_family).clip(lower=1 / judge.n_lines))
    # A family that stands alone leaves no strangers to measure, and few to fear.
    stands_alone = best["is_borne_out"] & (in_family >= NEARLY_ALL)
    most = np.where(best["is_borne_out"] & is_recorded.any(axis=1), BY_CHANCE_IF_RECORDED, BY_CHANCE)
    return (chance * n_tried < most) | stands_alone.to_numpy()


def _in_roles(pairs: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Order each pair so that a parent in `own` keeps its role. Others take the role that they mostly have there."""
    n_lines = len(own)
    as_mother, as_father = (np.bincount(rows[rows != NOBODY], minlength=n_lines + 1) for rows in own.T)
    maternal = (as_mother - as_father) / np.maximum(as_mother + as_father, 1)
    is_named = pairs != NOBODY
    n_kept = (is_named & (pairs == own)).sum(axis=1)
    n_kept_if_turned = (is_named[:, ::-1] & (pairs[:, ::-1] == own)).sum(axis=1)
    is_usually_turned = maternal[pairs[:, 1]] > maternal[pairs[:, 0]]
    turn = (n_kept_if_turned > n_kept) | ((n_kept_if_turned == n_kept) & is_usually_turned)
    return np.where(turn[:, None], pairs[:, ::-1], pairs)
