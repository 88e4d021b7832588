"""What the calls of a pool of lines, and of their parents and progeny, tell of their phase on one chromosome.

Alleles, calls, signs and leans are coded as in `phase_kernels`.
"""

from dataclasses import dataclass

import numpy as np

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.imputation.phase_kernels import SURE, UNCALLED
from gs_core.methods.imputation.phase_relatives import UNKNOWN, Relatives

CALL_ERROR = 0.01
# More than all of a line's progeny can weigh.
STATED_LOG_ODDS = 400.0


@dataclass(frozen=True, eq=False)
class Chromosome:
    """What is known of the pool at some markers of one chromosome, which lie at `positions` in morgans.

    `calls` and `anchors` are lines × markers, and an anchor is the log odds of a positive sign. `gametes` has the leans
    of progeny × markers, and each line's progeny begin at its row in `first_gametes`.
    """

    positions: np.ndarray
    calls: np.ndarray
    anchors: np.ndarray
    gametes: np.ndarray
    first_gametes: np.ndarray

    @property
    def gaps(self) -> np.ndarray:
        """The morgans before each marker."""
        return np.diff(self.positions, prepend=self.positions[0])

    def landmarks(self, n_lines: int) -> np.ndarray:
        """Mark the first lines' heterozygous calls of which a parent, a stated phase or a progeny tells."""
        is_told = self.anchors[:n_lines] != 0
        for line in range(n_lines):
            is_told[line] |= self.gametes[self.first_gametes[line] : self.first_gametes[line + 1]].any(axis=0)
        return is_told & (self.calls[:n_lines] == 0)

    def at(self, markers: np.ndarray) -> "Chromosome":
        """Keep only these markers."""
        calls, anchors, gametes = (table.take(markers, axis=1) for table in (self.calls, self.anchors, self.gametes))
        return Chromosome(self.positions[markers], calls, anchors, gametes, self.first_gametes)

    def first_haplotypes(self) -> np.ndarray:
        """Give markers × lines × 2 of the alleles that the calls and anchors alone show."""
        alleles = np.where(self.calls == UNCALLED, 0, self.calls).T
        signs = np.where(self.calls == 0, np.sign(self.anchors), 0).astype(np.int8).T
        return np.ascontiguousarray(np.stack([alleles + signs, alleles - signs], axis=2))


def chromosome_of(
    genotypes: Genotypes, relatives: Relatives, columns: np.ndarray, positions: np.ndarray, stated: np.ndarray
) -> Chromosome:
    """Gather the pool's calls and those of its relatives. `stated` has the known signs of the pool's first lines."""

    def dosages(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        whole = np.rint(as_floats(genotypes.dosages[np.ix_(rows, at)]))
        whole[rows == UNKNOWN] = np.nan
        return whole

    def passed_on(rows: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Give the chance that a gamete of each line has the counted allele."""
        distinct, places = np.unique(rows, return_inverse=True)
        return np.clip(np.nan_to_num(dosages(distinct, at) / 2, nan=0.5), CALL_ERROR, 1 - CALL_ERROR)[places]

    calls = np.nan_to_num(dosages(relatives.pool, columns) - 1, nan=UNCALLED).astype(np.int8)
    from_mother = passed_on(relatives.parents[:, 0], columns)
    from_father = passed_on(relatives.parents[:, 1], columns)
    anchors = np.log(from_mother * (1 - from_father) / (from_father * (1 - from_mother)))
    # A stated phase need not put the mother's copy first.
    has_stated = np.flatnonzero(stated.any(axis=1))
    anchors[has_stated] = STATED_LOG_ODDS * stated[has_stated]

    first_gametes = np.cumsum([0, *map(len, relatives.progeny)])
    gametes = np.zeros((first_gametes[-1], len(columns)), np.int8)
    for line in np.flatnonzero(np.diff(first_gametes)):
        progeny, mates = relatives.progeny[line].T
        heterozygous = np.flatnonzero(calls[line] == 0)
        of_progeny = dosages(progeny, columns[heterozygous])
        from_mates = passed_on(mates, columns[heterozygous])
        leans = np.where(of_progeny == 1, 1 - 2 * from_mates, (of_progeny - 1) * (1 - 2 * CALL_ERROR))
        gametes[first_gametes[line] : first_gametes[line + 1], heterozygous] = np.rint(SURE * np.nan_to_num(leans))
    return Chromosome(positions, calls, anchors, gametes, first_gametes)
