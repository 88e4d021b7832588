"""Whether a proposed pair can be a line's parents."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.methods.genetics.parentage.fitting import (
    FEWEST_MARKERS,
    MOST_NOISE,
    USUAL_NOISE,
    USUAL_TRIOS,
    Noise,
    are_lopsided,
)
from gs_core.methods.genetics.parentage.recorded import (
    FITS,
    INBRED_AMONG_DIRECT,
    NOBODY,
    SELF_HETEROZYGOSITY,
    SIDES,
    Records,
    Verdicts,
)

# Direct offspring have within this factor of the expected heterozygosity.
HETEROZYGOSITY_FACTOR = 1.5
# A line with under this share of the differences that direct offspring would have from a parent is a copy of it.
TOO_ALIKE = 0.3
# Inbred parents are opposite homozygotes at this share, or more, of the markers at which their cross segregates.
MOSTLY_OPPOSITE = 0.7
# Unrelated diploids are opposite homozygotes at well over this share of the markers.
HARDLY_OPPOSITE = 0.02
# A recurrent parent has under this share of the heterozygosity of random mating.
NEARLY_PURE = 0.15


class Judge:
    """Measures and judges proposed pairs. A table of pairs has the columns of `Noise.judged`, a `key` and `fits`.

    A line `is_settled` if both its recorded parents fit. The search fills in `originals` and `is_twin`.
    """

    def __init__(self, records: Records, verdicts: Verdicts) -> None:
        self.records = records
        self.verdicts = verdicts
        self.noise = verdicts.noise
        self.is_inbred = records.calls.is_inbred
        self.n_lines = len(records.names)
        self.originals = np.arange(self.n_lines)
        self.is_twin = np.zeros(self.n_lines, bool)
        self.is_settled = (verdicts.table["verdict"] == FITS).to_numpy() & (records.parents != NOBODY).all(axis=1)

    @property
    def is_copy(self) -> np.ndarray:
        """For each line, whether it is a copy of another, under whose name it stands as a parent."""
        return self.originals != np.arange(self.n_lines)

    def is_direct(self, keys: np.ndarray) -> np.ndarray:
        """Whether only direct offspring are sought for each pair. Inbred pairs, and some recorded ones, have others."""
        first, second = np.divmod(keys, self.n_lines)
        crosses = self.verdicts.crosses
        return ~(self.is_inbred[first] & self.is_inbred[second]) & ~np.isin(keys, crosses.index[~crosses])

    def measured(self, trios: np.ndarray | list[tuple[int, int, int]]) -> pd.DataFrame:
        """Measure and judge trios, given as rows of line, mother and father."""
        pairs = self.records.calls.trios(*np.reshape(trios, (-1, 3)).T)
        pairs["key"] = self.records.pair_keys(pairs["mother"], pairs["father"])
        keys = pairs["key"].to_numpy()
        is_f1 = (pairs["heterozygosity"] > INBRED_AMONG_DIRECT) & (pairs["lod_direct"] > pairs["lod_later"])
        crosses = self.verdicts.crosses
        pairs["direct"] = self.is_direct(keys) | (is_f1 & ~np.isin(keys, crosses.index[~crosses]))
        return self.judged(pairs)

    def judged(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Say which pairs fit. Drop those with a duplicate of the line, or a parent that gave it nothing."""
        pairs = self.noise.judged(pairs)
        parents = self.records.parents[pairs["line"]]
        is_self = pairs["mother"] == pairs["father"]
        is_known_self = is_self & (pairs["mother"] == self.verdicts.table["self_of"].to_numpy()[pairs["line"]])
        is_recorded = self.is_settled[pairs["line"]] & (pairs["key"] == self.records.pair_keys(*parents.T))
        pairs["is_certain"] = is_certain = is_recorded | is_known_self
        by_noise = self.noise.clean_errors(pairs["markers"], min(2 * self.noise.direct, MOST_NOISE))
        has_duplicate = pd.Series(False, pairs.index)
        for side in SIDES:
            too_few = np.maximum(by_noise, TOO_ALIKE * pairs[f"unlike_{side}_expected"] * pairs["direct"])
            has_duplicate |= pairs[f"unlike_{side}"] <= too_few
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
        are_strangers = (self.records.calls.heterozygosity[members] > NEARLY_PURE).all(
            axis=1
        ) & ~self.records.is_parent[members].any(axis=1)
        is_possible &= is_self | ~(are_close & are_strangers)
        is_possible &= pairs["markers"] >= 2 * FEWEST_MARKERS
        return pairs.assign(fits=~pairs["fails"] | is_certain)[is_possible | is_certain]

    def learn_noise(self, trios: pd.DataFrame) -> bool:
        """Estimate the noise from trios that seem true, if they are more than twice those that the pedigree gave."""
        is_better = len(trios) > 2 * max(self.is_settled.sum(), USUAL_TRIOS)
        if is_better:
            self.noise = Noise.among(trios, self.noise.ploidy)
            # In a single family of inbred lines, two complementary sibs would pass for parents with noisy calls.
            if trios["key"].value_counts(normalize=True).max() > 0.5:
                self.noise = replace(self.noise, later=min(self.noise.later, 2 * USUAL_NOISE))
        return bool(is_better)
