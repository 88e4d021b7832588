"""Which alleles of a heterozygous diploid lie on the same chromosome copy, and how sure that is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.phase_relatives import relatives_of

N_DRAWS = 8
# Two draws differ by a switch, and not by single calls, where that saves more disagreements than chance would: this
# many times the root of the number of calls compared.
SWITCH_PENALTY = 0.7


@dataclass(frozen=True, eq=False)
class Phase:
    """The phase of some lines, at markers in the genotypes' own order.

    `dosages` are lines × markers, with NaN at a missing call. `draws` are draws × lines × markers, each a phase that
    fits the data: +1 where only the first copy has the counted allele, and −1 where only the second has it. They are 0
    at homozygous calls and at those of which nothing is known. Missing calls are drawn too, and which copy is the
    first may differ between draws. `landmarks` are lines × markers, and mark the calls that the line's parents, its
    progeny or a stated phase tell of.
    """

    dosages: np.ndarray
    draws: np.ndarray
    landmarks: np.ndarray
    linkage: Linkage

    @cached_property
    def leans(self) -> np.ndarray:
        """Lines × markers: the draws' consensus on each call, from −1 to 1, and 0 if they agree only by chance.

        It holds relative to the nearest landmarks or, on a chromosome with none, to the neighbouring calls. So a
        doubtful switch between two long stretches weakens neither.
        """
        is_heterozygous = np.rint(self.dosages) == 1
        leans = (self.draws[0] * is_heterozygous).astype(np.float32)
        for columns in _chromosomes(self.linkage):
            for line in np.flatnonzero(is_heterozygous[:, columns].any(axis=1)):
                own = columns[is_heterozygous[line, columns]]
                leans[line, own] = _consensus(self.draws[:, line, own], self.landmarks[line, own])
        return leans

    @cached_property
    def haplotypes(self) -> np.ndarray:
        """Lines × 2 × markers: the probability that each copy has the counted allele. The two sum to the dosage."""
        spread = self.leans * (1 - np.abs(self.dosages - 1))
        return np.stack([self.dosages + spread, self.dosages - spread], axis=1) / np.float32(2)

    def confidence(self, weights: np.ndarray) -> np.ndarray:
        """Say for each line how well two draws agree on which linked calls are in coupling: 0 by chance, 1 at best.

        Two heterozygous calls d morgans apart count by exp(−4d) times their markers' `weights`. With squared effects
        as weights, that is their part in the doubt about the variance of the line's gametes.
        """
        first, second = np.array(list(combinations(range(len(self.draws)), 2))).T
        is_heterozygous = np.rint(self.dosages) == 1
        # The last row counts the pairs of calls, and each of the others compares two draws.
        decayed = np.zeros((len(first) + 1, len(self.dosages)))
        sums = np.zeros_like(decayed)
        for column, decay in zip(self.linkage.order, np.exp(-4 * self.linkage.gaps), strict=True):
            signs = self.draws[:, :, column]
            agreements = np.vstack([signs[first] * signs[second], np.ones_like(signs[0])])
            here = agreements * (is_heterozygous[:, column] * weights[column])
            decayed *= decay
            sums += decayed * here
            decayed += here
        shares = np.divide(sums[:-1].mean(axis=0), sums[-1], out=np.ones(len(self.dosages)), where=sums[-1] > 0)
        return np.clip(shares, 0, 1)


def phased(
    genotypes: Genotypes,
    lines: pd.Index,
    linkage: Linkage,
    pedigree: pd.DataFrame | None,
    stated: np.ndarray | None = None,
    context: Context | None = None,
) -> Phase:
    """Phase some of the diploid `genotypes` from their parents, their progeny and the other lines.

    `stated` is a phase that is taken as given: lines × 2 × markers, with 1 on the copy that has the counted allele of a
    phased heterozygous call. The `context` gives the seed, and takes the progress.
    """
    from gs_core.methods.imputation.phase_evidence import chromosome_of
    from gs_core.methods.imputation.phase_sampling import draw_signs

    context = context or Context()
    wanted = genotypes.rows_of(lines)
    dosages = as_floats(genotypes.dosages[wanted])
    stated_signs = np.zeros(dosages.shape, np.int8) if stated is None else stated[:, 0] - stated[:, 1]
    draws = np.repeat(stated_signs[None].astype(np.int8), N_DRAWS, axis=0)
    landmarks = stated_signs != 0
    is_open = (np.rint(dosages) == 1) & ~landmarks & linkage.placed
    if not is_open.any():
        return Phase(dosages, draws, landmarks, linkage)
    relatives = relatives_of(genotypes, wanted, pedigree)
    if len(relatives.pool) < 2:
        return Phase(dosages, draws, landmarks, linkage)

    generator = np.random.default_rng(context.seed)
    kin = relatives.parents_in_pool()
    gaps = np.empty_like(linkage.gaps)
    gaps[linkage.order] = linkage.gaps
    chromosomes = [columns for columns in _chromosomes(linkage) if is_open[:, columns].any()]
    for n_done, columns in enumerate(chromosomes):
        context.progress(n_done / len(chromosomes))
        positions = np.r_[0, np.cumsum(gaps[columns[1:]])]
        chromosome = chromosome_of(genotypes, relatives, columns, positions, stated_signs[:, columns])
        draws[:, :, columns] = draw_signs(chromosome, kin, len(wanted), generator.spawn(N_DRAWS))
        landmarks[:, columns] = chromosome.landmarks(len(wanted))
    return Phase(dosages, draws, landmarks, linkage)


def _consensus(draws: np.ndarray, is_landmark: np.ndarray) -> np.ndarray:
    """Bring draws × calls of one chromosome's signs into step, and give their agreement, with the commoner sign."""
    from gs_core.methods.imputation.phase_runs import followed

    is_compared = is_landmark if is_landmark.any() else ~is_landmark
    compared = np.ascontiguousarray((draws * is_compared).T, np.float32)
    most_typical = compared[:, [np.abs(compared.T @ compared).sum(axis=0).argmax()]]
    penalty = np.float32(SWITCH_PENALTY * np.sqrt(is_compared.sum()))
    is_in_step = followed(compared * most_typical, penalty, np.float32(0))
    mean = np.where(is_in_step, draws.T, -draws.T).mean(axis=1)
    # The mean product of two different draws.
    agreement = (len(draws) * mean**2 - 1) / (len(draws) - 1)
    return np.sign(mean) * np.maximum(agreement, 0)


def _chromosomes(linkage: Linkage) -> list[np.ndarray]:
    """List the columns of each chromosome that has several markers, in map order."""
    groups = np.split(linkage.order, np.flatnonzero(np.isinf(linkage.gaps)))
    return [columns for columns in groups if len(columns) > 1]
