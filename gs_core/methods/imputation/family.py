"""Imputes a family from the haplotypes of its parents.

The hidden state is the pair of parental haplotypes that a line carries. How common each pair is, is learned from the
family. So doubled haploids, RILs, F2s, backcrosses and F1s of heterozygous parents need no word from the user.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import blocks
from gs_core.methods.imputation.anchors import Anchors
from gs_core.methods.imputation.filling import Estimate

# A parent without dense calls, such as an F1 plant, is replaced by its own parents, this many generations back.
MOST_GENERATIONS = 6
MOST_ANCESTORS = 8
# Jumps a morgan. One meiosis gives 2, and selfing to fixation nearly 4. The others allow for a map of the wrong length.
RATES = (1.0, 2.0, 3.0, 4.5, 7.0, 12.0, 24.0)
FIRST_RATE = 3.0
CALLS_FOR_RATE = 500
FIRST_ERROR = 0.02
LEAST_ERROR = 0.002
ROUNDS = 4
# What the prior holds before any line is seen, in lines, and what each marker's error rate holds, in calls.
PRIOR_LINES = 0.02
PRIOR_CALLS = 10
# The prior is drawn towards equal shares of the haplotypes as if by this many lines, since one line's share is chance.
BALANCED_LINES = 3
# A line with fewer calls than this counts as less than one.
CALLS_OF_A_LINE = 50
DOSAGES = np.arange(3, dtype=np.float32)


def dense_ancestors(pedigree: pd.DataFrame | None, dense: Container[str]) -> dict[str, tuple[str, ...]]:
    """Give, for each line that descends from `dense` lines on every side, the nearest of those ancestors."""
    if pedigree is None:
        return {}
    parents = dict(zip(pedigree.index, zip(pedigree["mother"], pedigree["father"], strict=True), strict=True))

    def nearest(line: str, generations: int) -> set[str] | None:
        found: set[str] = set()
        for parent in parents.get(line, ("", "")):
            if parent in dense:
                found.add(parent)
            elif parent and generations > 1 and (further := nearest(parent, generations - 1)):
                found |= further
            else:
                return None
        return found

    ancestors = {line: nearest(line, MOST_GENERATIONS) for line in parents}
    return {line: tuple(sorted(found)) for line, found in ancestors.items() if found and len(found) <= MOST_ANCESTORS}


def whole_calls(calls: np.ndarray) -> np.ndarray:
    """Round diploid calls to int8, with −1 where they are missing."""
    return np.ascontiguousarray(np.nan_to_num(np.rint(calls), nan=-1), np.int8)


@dataclass(frozen=True, eq=False)
class FamilyModel:
    """The parents' `alleles`, haplotypes × the markers of the `anchors`, and how their progeny inherit them.

    `prior` is the share of the genome that has each ordered pair of haplotypes. `errors` is, for each anchor, the
    chance that a call has nothing to do with the pair: it is high where a parent's call or the map is wrong.
    """

    anchors: Anchors
    alleles: np.ndarray
    prior: np.ndarray
    errors: np.ndarray
    rate: float = FIRST_RATE

    @classmethod
    def learned(cls, anchors: Anchors, alleles: np.ndarray, calls: np.ndarray) -> "FamilyModel":
        """Learn the prior and the errors from some progeny's calls, lines × all markers, by the EM algorithm."""
        n_pairs = len(alleles) ** 2
        even = np.full((len(alleles), len(alleles)), 1 / n_pairs)
        model = cls(anchors, alleles, even, np.full(len(anchors.at), FIRST_ERROR))
        at_anchors = whole_calls(calls[:, anchors.anchor_columns])
        is_called = at_anchors >= 0
        for _ in range(ROUNDS):
            counts = PRIOR_LINES * even
            chances = np.empty(at_anchors.shape)
            for rows in blocks(len(calls), len(anchors.at) * n_pairs):
                pairs, left_out = model.posteriors(at_anchors[rows])
                shares = is_called[rows] / np.maximum(is_called[rows].sum(axis=1, keepdims=True), CALLS_OF_A_LINE)
                counts = counts + np.tensordot(shares.astype(np.float32), pairs)
                chances[rows] = np.take_along_axis(left_out, at_anchors[rows, :, None].clip(0), axis=2)[:, :, 0]
            by_error = model.errors / 3
            n_errors = (is_called * by_error / (by_error + (1 - model.errors) * chances)).sum(axis=0)
            usual = max(n_errors.sum() / max(is_called.sum(), 1), LEAST_ERROR)
            errors = (n_errors + PRIOR_CALLS * usual) / (is_called.sum(axis=0) + PRIOR_CALLS)
            counts = counts + BALANCED_LINES * _balanced(counts)
            model = replace(model, prior=(counts + counts.T) / (2 * counts.sum()), errors=errors)
        return model

    @property
    def inbreeding(self) -> float:
        """How much more often a line has one haplotype twice than two independent gametes would, from 0 to 1."""
        by_chance = float(np.sum(self.prior.sum(axis=1) ** 2))
        return max(0.0, (float(np.trace(self.prior)) - by_chance) / max(1 - by_chance, 1e-9))

    @cached_property
    def _genotypes(self) -> np.ndarray:
        """Anchors × 3 × haplotypes × haplotypes: the chance that each pair gives each dosage."""
        at_anchors = self.alleles[:, self.anchors.at].T
        first = at_anchors[:, :, None]
        second = at_anchors[:, None, :]
        # Two copies of one haplotype have the same allele, however uncertain that is.
        double = np.where(np.eye(len(self.alleles), dtype=bool), first, first * second)
        single = first + second - 2 * double
        return np.ascontiguousarray(np.stack([1 - single - double, single, double], axis=1).clip(0), np.float32)

    def moves(self) -> np.ndarray:
        """Give, for each anchor, the chances that neither gamete jumps, that one named gamete does, and that both do.

        The gametes jump each on its own, and also together, as often as the line is inbred.
        """
        alone = self.anchors.jumps(self.rate)
        not_together = 1 - self.anchors.jumps(self.rate * self.inbreeding)
        # Where the line is inbred, each gamete's own jump leads back to the other's template.
        neither = not_together * ((1 - alone) ** 2 + self.inbreeding * alone**2)
        one = not_together * alone * (1 - alone)
        return np.column_stack([neither, one, 1 - neither - 2 * one])

    def posteriors(self, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the `pairs` and `left_out` of `two_gametes`, for whole calls at the anchors."""
        from gs_core.methods.imputation.chains import two_gametes

        pairs = np.empty((*calls.shape, *self.prior.shape), np.float32)
        left_out = np.empty((*calls.shape, 3), np.float32)
        two_gametes(self._genotypes, calls, self.errors, self.prior, self.moves(), pairs, left_out)
        return pairs, left_out

    def squared_error(self, calls: np.ndarray) -> float:
        """Sum the squared errors with which each of these lines' calls is predicted from the others."""
        at_anchors = calls[:, self.anchors.anchor_columns]
        _, left_out = self.posteriors(whole_calls(at_anchors))
        return float(np.nansum((left_out @ DOSAGES - at_anchors) ** 2))

    def estimate(self, calls: np.ndarray) -> Estimate:
        """Impute these lines, whose calls are lines × all markers."""
        from gs_core.methods.imputation.chains import between_anchors

        anchors = self.anchors
        frequencies = self.alleles.mean(axis=0)
        chances = np.zeros((len(calls), len(anchors.columns)), np.float32)
        variances = np.empty((len(calls), len(anchors.at)), np.float32)
        for rows in blocks(len(calls), len(anchors.at) * self.prior.size):
            pairs, left_out = self.posteriors(whole_calls(calls[rows][:, anchors.anchor_columns]))
            copied = np.einsum("lafs->laf", pairs)
            for of_line, line_chances in zip(copied, chances[rows], strict=True):
                between_anchors(of_line, self.alleles, frequencies, anchors.at, anchors.fractions, line_chances)
            expected = left_out @ DOSAGES
            chances[rows, anchors.at] = expected / 2
            variances[rows] = left_out @ DOSAGES**2 - expected**2
        return Estimate(anchors, 2 * chances, variances)


def _balanced(counts: np.ndarray) -> np.ndarray:
    """Scale the counts of pairs to shares in which every haplotype is equally common, by Sinkhorn's iteration."""
    for _ in range(20):
        totals = np.sqrt(counts.sum(axis=1))
        counts = counts / np.outer(totals, totals)
    return counts / counts.sum()


def best_rate(families: list[tuple[FamilyModel, np.ndarray]]) -> float:
    """Choose the rate of jumps that best predicts the calls of some lines of these families, each left out in turn."""
    if sum(np.count_nonzero(~np.isnan(calls)) for _, calls in families) < CALLS_FOR_RATE:
        return FIRST_RATE
    return min(RATES, key=lambda rate: sum(replace(model, rate=rate).squared_error(calls) for model, calls in families))
