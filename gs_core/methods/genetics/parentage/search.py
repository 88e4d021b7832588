"""The search for each line's likeliest parents among the genotyped lines.

Errors alone would name sibs, since among many sibs some two cover a line by chance. True parents differ in that they
explain the sibs too. So pairs are proposed line by line, and then each is tried on all the lines.
"""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import blocks
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.parentage.fitting import (
    DIRECT_HETEROZYGOSITY,
    FEWEST_MARKERS,
    USUAL_TRIOS,
    Noise,
    are_lopsided,
)
from gs_core.methods.genetics.parentage.recorded import (
    CONTRADICTED,
    FITS,
    INBRED_AMONG_DIRECT,
    NOBODY,
    SELF_HETEROZYGOSITY,
    SIDES,
    Records,
    Verdicts,
)
from gs_core.methods.genetics.parentage.screening import N_MATES, Neighbours, lowest
from gs_core.methods.genetics.parentage.twins import originals

# Each line keeps so many of the pairs proposed for it, and the best few of those are tried on all lines.
N_KEPT = 16
N_TRIED = 4
# A line is weighed against at most this many pairs that were proposed for other lines.
MOST_FAMILIES = 30
EM_STEPS = 40
# Direct offspring have within this factor of the expected heterozygosity.
HETEROZYGOSITY_FACTOR = 1.5
# Inbred parents are opposite homozygotes at this share, or more, of the markers at which their cross segregates.
MOSTLY_OPPOSITE = 0.7
# Unrelated diploids are opposite homozygotes at well over this share of the markers.
HARDLY_OPPOSITE = 0.02
# A pair has a family if so many lines fit it cleanly, and they are this share of the lines that nearly fit it.
FEWEST_OFFSPRING = 4
CLEAN_SHARE = 0.6
# Direct offspring have less than this share of their deviation from the midparent in common.
MOST_SHARED = 0.15
# What the pedigree adds to a pair's LOD: for each of the line's recorded parents, for each known parent of any line,
# and for a recorded cross.
RECORDED_PARENT = 1.0
KNOWN_PARENT = 1.5
RECORDED_CROSS = 1.5
# What parents of a later generation would lose if every marker were heterozygous in them. Such calls hide errors.
HETEROZYGOUS_PARENTS = 20


class Search:
    """Proposes, judges and ranks pairs of parents. A table of pairs has the columns of `Noise.judged`, and a `key`."""

    def __init__(self, records: Records, verdicts: Verdicts) -> None:
        self.records = records
        self.verdicts = verdicts
        self.noise = verdicts.noise
        self.is_inbred = records.calls.is_inbred
        self.n_lines = len(records.names)
        self.is_copy = np.zeros(self.n_lines, bool)
        self.is_twin = np.zeros(self.n_lines, bool)
        self.is_settled = (verdicts.table["verdict"] == FITS).to_numpy() & (records.parents != NOBODY).all(axis=1)

    def ranked_pairs(self, context: Context) -> pd.DataFrame:
        """Return the pairs worth naming for every line, its best first, with their `score`.

        A pair that `fits` may be the parents. One that `is_established` has a family or a record behind it, and
        one that `is_certain` is the recorded pair that fits, or the parent of a known self.
        """
        proposed = self._proposed(np.flatnonzero(~self.is_settled), context.part(0, 0.6, stage="Proposing parents"))
        best = proposed.sort_values("lod", ascending=False, kind="stable").drop_duplicates("line")
        shared = best[best.groupby("key")["line"].transform("size") >= FEWEST_OFFSPRING]
        # Sibs that happen to cover a few others are the best pair of only a few of the lines.
        if len(shared) > len(best) / 2:
            self._learn_noise(shared)
        proposed = self._under_original_names(self._judged(proposed))
        pairs, families = self._pooled(proposed, context.part(0.6, 0.7, stage="Gathering families"))
        leaders = _leaders(pairs)
        if self._learn_noise(leaders[leaders["key"].isin(families.index[families["has_family"]])]):
            pairs, families = self._pooled(self._judged(proposed), context.part(0.7, 0.8, stage="Gathering families"))
        leaders = _leaders(pairs)
        rivals = self._rivals(leaders, context.part(0.8, 1, stage="Finding the runners-up"))
        pairs = self._without_own_progeny(self._scored(pd.concat([pairs, rivals]), families))
        pairs = self._without_sibs(pairs, leaders)
        order = ["line", "is_certain", "fits", "score"]
        return pairs.sort_values(order, ascending=[True, False, False, False], ignore_index=True)

    def _is_direct(self, keys: np.ndarray) -> np.ndarray:
        """Whether only direct offspring are sought for each pair. Inbred pairs, and some recorded ones, have others."""
        first, second = np.divmod(keys, self.n_lines)
        crosses = self.verdicts.crosses
        return ~(self.is_inbred[first] & self.is_inbred[second]) & ~np.isin(keys, crosses.index[~crosses])

    def _measured(self, trios: np.ndarray | list[tuple[int, int, int]]) -> pd.DataFrame:
        """Measure and judge trios, given as rows of line, mother and father."""
        pairs = self.records.calls.trios(*np.reshape(trios, (-1, 3)).T)
        pairs["key"] = self.records.pair_keys(pairs["mother"], pairs["father"])
        keys = pairs["key"].to_numpy()
        is_f1 = (pairs["heterozygosity"] > INBRED_AMONG_DIRECT) & (pairs["lod_direct"] > pairs["lod_later"])
        crosses = self.verdicts.crosses
        pairs["direct"] = self._is_direct(keys) | (is_f1 & ~np.isin(keys, crosses.index[~crosses]))
        return self._judged(pairs)

    def _judged(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Say which pairs fit. Drop those with a duplicate of the line, or a parent that gave it nothing."""
        pairs = self.noise.judged(pairs)
        parents = self.records.parents[pairs["line"]]
        is_self = pairs["mother"] == pairs["father"]
        is_known_self = is_self & (pairs["mother"] == self.verdicts.table["self_of"].to_numpy()[pairs["line"]])
        is_recorded = self.is_settled[pairs["line"]] & (pairs["key"] == self.records.pair_keys(*parents.T))
        pairs["is_certain"] = is_certain = is_recorded | is_known_self
        differences = np.minimum(pairs["unlike_mother"], pairs["unlike_father"])
        has_duplicate = differences <= self.noise.clean_errors(pairs["markers"], 2 * self.noise.direct)
        heterozygosity = pairs["heterozygosity"]
        is_as_expected = heterozygosity.between(1 / HETEROZYGOSITY_FACTOR, HETEROZYGOSITY_FACTOR)
        is_as_expected |= is_self & heterozygosity.between(*SELF_HETEROZYGOSITY)
        is_possible = ~has_duplicate & ~are_lopsided(pairs) & (is_as_expected | ~pairs["direct"])
        # Heterozygous lines would pass as the parents of any later generation. Inbred ones differ by whole loci.
        are_inbred = pairs["opposite"] >= MOSTLY_OPPOSITE * (pairs["markers"] - pairs["testable_later"])
        is_possible &= pairs["direct"] | are_inbred | pairs["key"].isin(self.verdicts.crosses.index)
        # Two sibs of a backcross may between them segregate just as it does. They are never opposite homozygotes.
        members = pairs[SIDES].to_numpy()
        are_close = (pairs["opposite"] < HARDLY_OPPOSITE * pairs["markers"] - 1) & (self.noise.ploidy == 2)
        are_strangers = ~self.is_inbred[members].any(axis=1) & ~self.records.is_parent[members].any(axis=1)
        is_possible &= is_self | ~(are_close & are_strangers)
        is_possible &= pairs["markers"] >= 2 * FEWEST_MARKERS
        return pairs.assign(fits=~pairs["fails"] | is_certain)[is_possible | is_certain]

    def _proposed(self, lines: np.ndarray, context: Context) -> pd.DataFrame:
        """Try each line's recorded parents and its neighbours as one parent, and every line as the other."""
        records = self.records
        neighbours = Neighbours(records.screen)
        known = np.flatnonzero(records.is_parent)
        found = [self._measured([])]
        for part in blocks(len(lines), max(self.n_lines, 10_000)):
            context.progress(part.start / len(lines))
            trios = []
            for line, nearest in zip(lines[part], neighbours.of(lines[part], records.is_parent), strict=True):
                for parent in np.setdiff1d([*nearest, *records.parents[line]], NOBODY):
                    rates = records.screen.as_mate(line, parent)
                    mates = {parent, *lowest(rates, N_MATES), *known[lowest(rates[known], N_MATES // 2)]}
                    trios += [(line, min(parent, mate), max(parent, mate)) for mate in mates]
            pairs = self._measured(sorted(set(trios)))
            by_error = pairs.groupby("line")["error"].rank(method="first")
            by_lod = pairs.groupby("line")["lod"].rank(method="first", ascending=False)
            found.append(pairs[np.minimum(by_error, by_lod) <= N_KEPT / 2])
        return pd.concat(found, ignore_index=True)

    def _learn_noise(self, trios: pd.DataFrame) -> bool:
        """Estimate the noise from trios that seem true, if they are more than twice those that the pedigree gave."""
        is_better = len(trios) > 2 * max(self.is_settled.sum(), USUAL_TRIOS)
        if is_better:
            self.noise = Noise.among(trios, self.noise.ploidy)
        return bool(is_better)

    def _pooled(self, proposed: pd.DataFrame, context: Context) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Try the best proposals and the recorded crosses on all lines. Return the scored pairs, and the families."""
        best = proposed[proposed["fits"]].sort_values("error", kind="stable").groupby("line").head(N_TRIED)
        keys = np.union1d(best["key"], self.verdicts.crosses.index).astype(np.int64)
        families, members = self._families(keys, context)
        settled = np.flatnonzero(self.is_settled)
        recorded = self._measured(np.column_stack([settled, self.records.parents[settled]]))
        self_of = self.verdicts.table["self_of"]
        selfs = self._measured([(line, parent, parent) for line, parent in enumerate(self_of) if parent != NOBODY])
        pairs = self._scored(pd.concat([recorded, selfs, proposed, self._measured(members)]), families)
        return self._without_own_progeny(pairs), families

    def _under_original_names(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Replace the copies of a parent by their original, and bar them from the rest of the search."""
        best = pairs[pairs["fits"]].sort_values("error", kind="stable").groupby("line").head(N_TRIED)
        candidates = pd.Series(best[SIDES].to_numpy().ravel()).value_counts().index.to_numpy()
        candidates = np.append(np.flatnonzero(self.records.is_parent), candidates)
        rows, self.is_twin = originals(self.records, candidates, self.noise)
        self.is_copy = rows != np.arange(self.n_lines)
        has_copy = self.is_copy[pairs[SIDES].to_numpy()].any(axis=1)
        trios = np.column_stack([pairs.loc[has_copy, "line"], rows[pairs.loc[has_copy, SIDES].to_numpy()]])
        renamed = self._measured(np.unique(trios, axis=0))
        return pd.concat([pairs[~has_copy], renamed]).drop_duplicates(["line", "key"])

    def _families(self, keys: np.ndarray, context: Context) -> tuple[pd.DataFrame, np.ndarray]:
        """Try each pair on all lines. Return a table of pairs, and the trios to look at.

        The table has the `offspring` that fit cleanly, whether the pair `has_family`, and whether it `stands_out`, in
        that few other lines come anywhere near to fitting it.
        """
        counts = np.zeros((len(keys), 3), int)
        found = [np.empty((0, 3))]
        is_recorded = np.isin(keys, self.verdicts.crosses.index)
        allowance = self.noise.allowance
        for at, (key, direct) in enumerate(zip(keys, self._is_direct(keys), strict=True)):
            context.progress(at / len(keys))
            excess = self._excess_errors(key, direct=direct)
            # Where few markers can show an error, even the lines of other crosses have few.
            near = allowance * min(1, 2 * self.records.screen.share_testable(*divmod(key, self.n_lines), direct=direct))
            counts[at] = [(excess <= most).sum() for most in (0, near, 2.5 * near)]
            if direct and not is_recorded[at] and counts[at, 0] >= FEWEST_OFFSPRING:
                counts[at, 0] *= self._shared_deviation(key, np.flatnonzero(excess <= 0)) < MOST_SHARED
            if is_recorded[at] or counts[at, 0] >= max(2, CLEAN_SHARE / 2 * counts[at, 1]):
                lines = np.flatnonzero((excess <= allowance) & ~self.is_settled)
                found.append(np.column_stack([lines, np.full(len(lines), at), excess[lines] - is_recorded[at]]))
        n_clean, n_near, n_far = counts.T
        has_family = (n_clean >= FEWEST_OFFSPRING) & (n_clean >= CLEAN_SHARE * n_near)
        table = pd.DataFrame({"offspring": n_clean, "has_family": has_family}, keys)
        table["stands_out"] = n_far <= 2 * np.maximum(n_clean, 1)
        near = pd.DataFrame(np.vstack(found), columns=["line", "at", "excess"]).sort_values("excess", kind="stable")
        lines, at = near.groupby("line").head(MOST_FAMILIES)[["line", "at"]].to_numpy(int).T
        return table, np.column_stack([lines, *np.divmod(keys[at], self.n_lines)])

    def _shared_deviation(self, key: int, lines: np.ndarray) -> float:
        """Return the share of these lines' deviation from the midparent that they have in common.

        Direct offspring share none. Sibs that merely fit two others of their family lean the same way.
        """
        calls = self.records.screen.calls
        codes = calls.codes[[*divmod(key, self.n_lines), *lines[spread_over(len(lines), 20)]]]
        dosages = np.where(codes <= calls.ploidy, codes, np.nan)
        deviations = dosages[2:] - dosages[:2].mean(axis=0)
        # The floor is for F1s of inbred parents, which deviate only where a call is wrong.
        own = np.nansum(deviations**2) + 0.25 * np.isfinite(deviations).sum()
        shared = (np.nansum(deviations, axis=0) ** 2).sum() - np.nansum(deviations**2)
        return float(shared / (len(deviations) - 1) / own)

    def _excess_errors(self, key: int, *, direct: bool) -> np.ndarray:
        """Return every line's error rate as offspring of a pair, at the screened markers, less what noise explains."""
        errors, markers = self.records.screen.as_offspring(*divmod(key, self.n_lines), direct=direct)
        most = self.noise.clean_errors(markers, self.noise.direct if direct else self.noise.later)
        return np.where(markers >= 2 * FEWEST_MARKERS, (errors - most) / np.maximum(markers, 1), np.inf)

    def _scored(self, pairs: pd.DataFrame, families: pd.DataFrame) -> pd.DataFrame:
        """Add to each pair's LOD what the pedigree says for it, and the other lines that it explains best."""
        pairs = pairs.drop_duplicates(["line", "key"]).reset_index(drop=True)
        members = pairs[SIDES].to_numpy()
        recorded = self.records.parents[pairs["line"]]
        is_own = (members[:, :, None] == recorded[:, None, :]).any(axis=2)
        is_known = self.records.is_parent[members]
        pairs["is_cross"] = pairs["key"].isin(self.verdicts.crosses.index)
        pairs["stands_out"] = ~pairs["key"].isin(families.index[~families["stands_out"]])
        # Lines that are all too heterozygous, or all too little, are no family of a pair that they happen to fit.
        usual = pairs["heterozygosity"].where(pairs["direct"] & pairs["fits"]).groupby(pairs["key"]).transform("median")
        is_typical = ~pairs["direct"] | usual.between(DIRECT_HETEROZYGOSITY, 1 / DIRECT_HETEROZYGOSITY)
        usual_error = pairs["error"].where(pairs["fits"]).groupby(pairs["key"]).transform("median")
        is_typical &= usual_error <= 1.5 * pairs["noise"] + self.noise.allowance / 3 + 1.5 / pairs["markers"]
        has_family = pairs["key"].isin(families.index[families["has_family"]]) & is_typical
        pedigree = RECORDED_PARENT * is_own.sum(axis=1) + KNOWN_PARENT * is_known.sum(axis=1)
        by_itself = pairs["lod"] + pedigree + RECORDED_CROSS * pairs["is_cross"]
        heterozygous = 1 - (pairs["testable_later"] + pairs["opposite"]) / pairs["markers"]
        by_itself -= (HETEROZYGOUS_PARENTS * heterozygous).mask(pairs["direct"] | pairs["is_cross"], 0)
        # A pair that is picked from all the lines starts with long odds.
        start = 1 / self.n_lines
        is_eligible = pairs["fits"] & (pairs["is_certain"] | ~self.is_settled[pairs["line"]])
        pairs["sibs"] = _sibs_explained(pairs, by_itself.where(is_eligible), start)
        pairs["sibs"] = pairs["sibs"].where(has_family | pairs["is_cross"] | pairs["stands_out"], 0)
        has_family &= pairs["sibs"] >= FEWEST_OFFSPRING - 1.5
        pairs["is_established"] = pairs["is_cross"] | has_family | is_known.all(axis=1)
        pairs["score"] = by_itself + np.log10(pairs["sibs"] + np.where(is_known.all(axis=1), 0.1, start))
        return pairs

    def _without_own_progeny(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Drop the pairs with a descendant of the line, by the pedigree or by a pair with a larger family."""
        likeliest = _leaders(pairs).set_index("line").reindex(range(self.n_lines))
        found = likeliest[SIDES].fillna(NOBODY).to_numpy(int)
        sibs = likeliest["sibs"].fillna(0).to_numpy()
        is_doubted = self.verdicts.table["verdict"].eq(CONTRADICTED).to_numpy()
        recorded = np.where(is_doubted[:, None], NOBODY, self.records.parents)
        lines = pairs["line"].to_numpy()
        has_progeny = np.zeros(len(pairs), bool)
        for side in SIDES:
            member = pairs[side].to_numpy()
            has_progeny |= _descend_from(member, lines, recorded)
            has_progeny |= _descend_from(member, lines, found) & (sibs[member] > pairs["sibs"].to_numpy() + 0.5)
        return pairs[~has_progeny | pairs["is_certain"]]

    def _rivals(self, leaders: pd.DataFrame, context: Context) -> pd.DataFrame:
        """Find each line's best pairs with one of its leading parents replaced, by a line that is none of its sibs."""
        trios = []
        keys = leaders["key"].unique()
        lines_of = leaders.groupby("key")["line"].agg(list)
        for at, (key, direct) in enumerate(zip(keys, self._is_direct(keys), strict=True)):
            context.progress(at / len(keys))
            pair = divmod(key, self.n_lines)
            is_barred = (self._excess_errors(key, direct=direct) <= 0) | self.is_copy
            is_barred[list(pair)] = True
            for line in lines_of[key]:
                for parent in set(pair):
                    rates = np.where(is_barred, np.inf, self.records.screen.as_mate(line, parent))
                    trios += [(line, parent, mate) for mate in lowest(rates, N_MATES // 2)]
        return self._measured(trios)

    def _without_sibs(self, pairs: pd.DataFrame, leaders: pd.DataFrame) -> pd.DataFrame:
        """Drop the unrecorded crosses with a member that is itself offspring of the line's leading pair."""
        leader = leaders.set_index("line").reindex(pairs["line"]).set_axis(pairs.index)
        is_lesser = (pairs["sibs"] < leader["sibs"] - 1.5) | leader["is_certain"].eq(True)
        lesser = pairs[is_lesser & ~pairs["is_cross"]]
        leader = leader.loc[lesser.index]
        has_sib = np.zeros(len(lesser), bool)
        for side in SIDES:
            trios = np.column_stack([lesser[side], leader["mother"], leader["father"]]).astype(int)
            distinct, inverse = np.unique(trios, axis=0, return_inverse=True)
            sibs = self.records.calls.trios(*distinct.T)
            sibs["direct"] = self._is_direct(self.records.pair_keys(distinct[:, 1], distinct[:, 2]))
            # A copy of a parent is no sib, but a rival for its place.
            is_sib = ~self.noise.judged(sibs)["fails"] & ~are_lopsided(sibs)
            is_sib &= np.minimum(sibs["unlike_mother"], sibs["unlike_father"]) > self.noise.allowance * sibs["markers"]
            has_sib |= is_sib.to_numpy()[inverse.ravel()]
        return pairs.drop(lesser.index[has_sib])


def _leaders(pairs: pd.DataFrame) -> pd.DataFrame:
    """Take each line's certain pair, or else its fitting pair that explains most other lines."""
    fitting = pairs[pairs["fits"]].assign(whole_sibs=lambda table: table["sibs"].round())
    return fitting.sort_values(["is_certain", "whole_sibs", "score"], ascending=False).drop_duplicates("line")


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


def _descend_from(lines: np.ndarray, ancestors: np.ndarray, parents: np.ndarray, generations: int = 3) -> np.ndarray:
    """Mark the lines that descend from the ancestor beside them within so many generations."""
    parents = np.vstack([parents, [NOBODY, NOBODY]])
    found = np.zeros(len(lines), bool)
    generation = lines[:, None]
    for _ in range(generations):
        generation = parents[generation].reshape(len(lines), 2 * generation.shape[1])
        found |= (generation == ancestors[:, None]).any(axis=1)
    return found
