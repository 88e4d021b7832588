"""The search for each line's likeliest parents among the genotyped lines.

Errors alone would name sibs, since among many sibs some two cover a line by chance. True parents differ in that they
explain the sibs too. So pairs are proposed line by line, and then each is tried on all the lines.
"""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import Message
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.parentage.families import FEWEST_OFFSPRING, excess_errors, families_of
from gs_core.methods.genetics.parentage.proposals import Judge
from gs_core.methods.genetics.parentage.ranking import leaders_of, scored, without_own_progeny, without_sibs
from gs_core.methods.genetics.parentage.recorded import NOBODY, SIDES
from gs_core.methods.genetics.parentage.screening import N_MATES, Neighbours, lowest
from gs_core.methods.genetics.parentage.twins import originals

# Each line keeps so many of the pairs proposed for it, and the best few of those are tried on all lines.
N_KEPT = 16
N_TRIED = 4
# Lines without a family are screened with the parents of other families at most this many times in all.
MOST_SCREENS = 10_000


def ranked_pairs(judge: Judge, context: Context) -> pd.DataFrame:
    """Return the pairs worth naming for every line, its best first, with their `score`.

    A pair that `fits` may be the parents. One that `is_established` has a family or a record behind it, and
    one that `is_certain` is the recorded pair that fits, or the parent of a known judge.
    """
    proposed = _proposed(
        judge, np.flatnonzero(~judge.is_settled), context.part(0, 0.6, stage=Message("stage.proposing_parents"))
    )
    best = proposed.sort_values("lod", ascending=False, kind="stable").drop_duplicates("line")
    shared = best[best.groupby("key")["line"].transform("size") >= FEWEST_OFFSPRING]
    # Sibs that happen to cover a few others are the best pair of only a few of the lines.
    if len(shared) > len(best) / 2:
        judge.learn_noise(shared)
    proposed = _under_original_names(judge, judge.judged(proposed))
    keys = _best_keys(judge, proposed)
    pairs, families = _pooled(judge, proposed, keys, context.part(0.6, 0.7, stage=Message("stage.gathering_families")))
    leaders = leaders_of(pairs)
    has_new_noise = judge.learn_noise(leaders[leaders["key"].isin(families.index[families["has_family"]])])
    further = np.setdiff1d(_crosses_of_found_parents(judge, leaders, families), keys)
    if has_new_noise or len(further):
        proposed = judge.judged(proposed)
        keys = np.union1d(_best_keys(judge, proposed), further)
        pairs, families = _pooled(
            judge, proposed, keys, context.part(0.7, 0.8, stage=Message("stage.gathering_families"))
        )
    leaders = leaders_of(pairs)
    rivals = _rivals(judge, leaders, context.part(0.8, 1, stage=Message("stage.finding_runners_up")))
    pairs = without_own_progeny(judge, scored(judge, pd.concat([pairs, rivals]), families))
    pairs = without_sibs(judge, pairs, leaders)
    order = ["line", "is_certain", "fits", "score"]
    return pairs.sort_values(order, ascending=[True, False, False, False], ignore_index=True)


def _proposed(judge: Judge, lines: np.ndarray, context: Context) -> pd.DataFrame:
    """Try each line's recorded parents and its neighbours as one parent, and every line as the other."""
    records = judge.records
    neighbours = Neighbours(records.screen)
    # Heterozygous relatives hide errors and would crowd out a true parent, so these lines get places of their own.
    favoured = [np.flatnonzero(records.is_parent), np.flatnonzero(judge.is_inbred)]
    found = [judge.measured([])]
    for part in blocks(len(lines), max(judge.n_lines, 10_000)):
        context.progress(part.start / len(lines))
        trios = []
        for line, nearest in zip(lines[part], neighbours.of(lines[part], records.is_parent), strict=True):
            for parent in np.setdiff1d([*nearest, *records.parents[line]], NOBODY):
                rates = records.screen.as_mate(line, parent)
                mates = {parent, *lowest(rates, N_MATES)}
                for group in favoured[: 1 if judge.is_inbred[line] else 2]:
                    mates.update(group[lowest(rates[group], N_MATES // 2)])
                trios += [(line, min(parent, mate), max(parent, mate)) for mate in mates]
        pairs = judge.measured(sorted(set(trios)))
        by_error = pairs.groupby("line")["error"].rank(method="first")
        by_lod = pairs.groupby("line")["lod"].rank(method="first", ascending=False)
        found.append(pairs[np.minimum(by_error, by_lod) <= N_KEPT / 2])
    return pd.concat(found, ignore_index=True)


def _under_original_names(judge: Judge, pairs: pd.DataFrame) -> pd.DataFrame:
    """Replace the copies of a parent by their original, and bar them from the rest of the search."""
    best = pairs[pairs["fits"]].sort_values("error", kind="stable").groupby("line").head(N_TRIED)
    candidates = pd.Series(best[SIDES].to_numpy().ravel()).value_counts().index.to_numpy()
    candidates = np.append(np.flatnonzero(judge.records.is_parent), candidates)
    judge.originals, judge.is_twin = originals(judge.records, candidates, judge.noise)
    has_copy = judge.is_copy[pairs[SIDES].to_numpy()].any(axis=1)
    trios = np.column_stack([pairs.loc[has_copy, "line"], judge.originals[pairs.loc[has_copy, SIDES].to_numpy()]])
    renamed = judge.measured(np.unique(trios, axis=0))
    return pd.concat([pairs[~has_copy], renamed]).drop_duplicates(["line", "key"])


def _best_keys(judge: Judge, proposed: pd.DataFrame) -> np.ndarray:
    """List the pairs that are among some line's best proposals, and the recorded crosses."""
    best = proposed[proposed["fits"]].sort_values("error", kind="stable").groupby("line").head(N_TRIED)
    return np.union1d(best["key"], judge.verdicts.crosses.index).astype(np.int64)


def _crosses_of_found_parents(judge: Judge, leaders: pd.DataFrame, families: pd.DataFrame) -> np.ndarray:
    """List the crosses with a parent of some plain family that several lines outside such families fit.

    Where few markers show errors, a line's sibs crowd its parents out of its own proposals.
    """
    plain = families.index[families["has_family"] & families["stands_out"]].to_numpy()
    parents = np.unique(np.divmod(plain, judge.n_lines))
    is_placed = judge.is_settled.copy()
    is_placed[leaders.loc[leaders["key"].isin(plain), "line"]] = True
    unplaced = np.flatnonzero(~is_placed)
    trios = []
    for line in unplaced[spread_over(len(unplaced), MOST_SCREENS // max(len(parents), 1))]:
        for parent in parents[parents != line]:
            rates = np.where(judge.is_copy, np.inf, judge.records.screen.as_mate(line, parent))
            mates = {*lowest(rates, N_MATES), *parents[lowest(rates[parents], N_MATES // 2)]}
            trios += [(line, min(parent, mate), max(parent, mate)) for mate in mates]
    pairs = judge.measured(sorted(set(trios)))
    n_lines = pairs.loc[pairs["is_clean"], "key"].value_counts()
    return n_lines.index[n_lines >= FEWEST_OFFSPRING].to_numpy(np.int64)


def _pooled(
    judge: Judge, proposed: pd.DataFrame, keys: np.ndarray, context: Context
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Try the pairs with these keys on all lines. Return the scored pairs, with those proposed, and the families."""
    families, members = families_of(judge, keys, context)
    settled = np.flatnonzero(judge.is_settled)
    recorded = judge.measured(np.column_stack([settled, judge.records.parents[settled]]))
    self_of = judge.verdicts.table["self_of"]
    selfs = judge.measured([(line, parent, parent) for line, parent in enumerate(self_of) if parent != NOBODY])
    pairs = scored(judge, pd.concat([recorded, selfs, proposed, judge.measured(members)]), families)
    return without_own_progeny(judge, pairs), families


def _rivals(judge: Judge, leaders: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Find each line's best pairs with one of its leading parents replaced, by a line that is none of its sibs."""
    trios = []
    keys = leaders["key"].unique()
    lines_of = leaders.groupby("key")["line"].agg(list)
    for at, (key, direct) in enumerate(zip(keys, judge.is_direct(keys), strict=True)):
        context.progress(at / len(keys))
        pair = divmod(key, judge.n_lines)
        is_barred = (excess_errors(judge, key, direct=direct) <= 0) | judge.is_copy
        is_barred[list(pair)] = True
        for line in lines_of[key]:
            for parent in set(pair):
                rates = np.where(is_barred, np.inf, judge.records.screen.as_mate(line, parent))
                trios += [(line, parent, mate) for mate in lowest(rates, N_MATES // 2)]
    return judge.measured(trios)
