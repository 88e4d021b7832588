"""Which alleles of a heterozygous diploid lie on the same chromosome copy, and how sure that is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.phase_relatives import relatives_of

N_DRAWS = 8
# Two draws differ by a switch, and not by single calls, where that saves more than this many disagreements.
SWITCH_PENALTY = 2.5


@dataclass(frozen=True, eq=False)
class Phase:
    """The phase of some lines, at markers in the genotypes' own order.

    `dosages` are lines × markers, with NaN at a missing call. `draws` are draws × lines × markers, each a phase that
    fits the data: +1 where the first copy has the counted allele of a heterozygous call, −1 where the second has it, and
    0 at other calls and at those of which nothing is known. Which copy is the first may differ between draws.
    """

    dosages: np.ndarray
    draws: np.ndarray
    linkage: Linkage

    @cached_property
    def leans(self) -> np.ndarray:
        """Lines × markers: the draws' consensus, from −1 to 1, and 0 where they agree no more than by chance.

        It holds among neighbouring calls. A doubtful switch between two long stretches does not weaken either.
        """
        from gs_core.methods.imputation.phase_kernels import turns_to_match

        n_draws = len(self.draws)
        leans = np.zeros(self.dosages.shape, np.float32)
        for columns in _chromosomes(self.linkage):
            for line in range(len(leans)):
                known = columns[self.draws[0, line, columns] != 0]
                signs = self.draws[:, line, known].astype(float)
                reference = signs[np.abs(signs @ signs.T).sum(axis=1).argmax()]
                mean = np.mean([draw * turns_to_match(draw * reference, SWITCH_PENALTY) for draw in signs], axis=0)
                agreement = (n_draws * mean**2 - 1) / (n_draws - 1)
                leans[line, known] = np.sign(mean) * np.maximum(agreement, 0)
        return leans

    @cached_property
    def haplotypes(self) -> np.ndarray:
        """Lines × 2 × markers: the probability that each copy has the counted allele. The two sum to the dosage."""
        spread = self.leans * (1 - np.abs(self.dosages - 1))
        return np.stack([self.dosages + spread, self.dosages - spread], axis=1) / np.float32(2)

    @cached_property
    def confidence(self) -> np.ndarray:
        """For each line, how well two draws agree on which linked calls are in coupling: 0 by chance, and 1 at best.

        A pair of heterozygous calls d morgans apart weighs exp(−4d), as it does in the doubt about a cross's variance.
        """
        pairs = np.array(list(combinations(range(len(self.draws)), 2))).T
        is_heterozygous = np.rint(self.dosages) == 1
        # The last row counts the pairs of calls, and each of the others compares two draws.
        decayed = np.zeros((pairs.shape[1] + 1, len(self.dosages)))
        sums = np.zeros_like(decayed)
        for column, decay in zip(self.linkage.order, np.exp(-4 * self.linkage.gaps), strict=True):
            signs = self.draws[:, :, column]
            here = np.vstack([signs[pairs[0]] * signs[pairs[1]], is_heterozygous[:, column]])
            decayed *= decay
            sums += decayed * here
            decayed += here
        return np.clip(
            np.divide(sums[:-1].mean(axis=0), sums[-1], np.ones(len(self.dosages)), where=sums[-1] > 0), 0, 1
        )


def phased(
    genotypes: Genotypes,
    lines: pd.Index,
    linkage: Linkage,
    pedigree: pd.DataFrame | None,
    stated: np.ndarray | None = None,
) -> Phase:
    """Phase some of the diploid `genotypes` from their parents, their progeny and the other lines.

    `stated` is a phase that is taken as given: lines × 2 × markers, with 1 on the copy that has the counted allele of a
    phased heterozygous call. The same input always gives the same result.
    """
    from gs_core.methods.imputation.phase_sampling import chromosome_of, draw_signs

    wanted = genotypes.rows_of(lines)
    dosages = as_floats(genotypes.dosages[wanted])
    stated_signs = np.zeros(dosages.shape, np.int8) if stated is None else stated[:, 0] - stated[:, 1]
    draws = np.repeat(stated_signs[None].astype(np.int8), N_DRAWS, axis=0)
    is_open = (np.rint(dosages) == 1) & (stated_signs == 0) & linkage.placed
    if not is_open.any():
        return Phase(dosages, draws, linkage)
    relatives = relatives_of(genotypes, wanted, pedigree)
    if len(relatives.pool) < 2:
        return Phase(dosages, draws, linkage)
    generator = np.random.default_rng(0)
    gaps = np.empty_like(linkage.gaps)
    gaps[linkage.order] = linkage.gaps
    for columns in _chromosomes(linkage):
        if is_open[:, columns].any():
            positions = np.r_[0, np.cumsum(gaps[columns[1:]])]
            chromosome = chromosome_of(genotypes, relatives, columns, positions, stated_signs[:, columns])
            draws[:, :, columns] = draw_signs(chromosome, len(wanted), N_DRAWS, generator)
    return Phase(dosages, draws, linkage)


def _chromosomes(linkage: Linkage) -> list[np.ndarray]:
    """List the columns of each chromosome that has several markers, in map order."""
    groups = np.split(linkage.order, np.flatnonzero(np.isinf(linkage.gaps)))
    return [columns for columns in groups if len(columns) > 1]
