"""Draws the haplotypes of a pool of lines on one chromosome, by Gibbs sampling.

Three things weigh a line's phase. Its parents' calls, or a stated phase, anchor single calls. Its progeny's calls are
those of gametes with few crossovers. And each of its haplotypes is a mosaic of other lines' (Li and Stephens 2003).
Alleles, calls and signs are coded as in `phase_kernels`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.imputation.phase_kernels import UNCALLED, gather_templates, resample_line
from gs_core.methods.imputation.phase_relatives import UNKNOWN, Relatives

N_SWEEPS = 12
N_FULL_SWEEPS = 2
MAX_TEMPLATE_LINES = 64
MAX_SCAFFOLD_MARKERS = 300
CALL_ERROR = 0.01
STATED_LOG_ODDS = 60.0
# Jumps between templates in a morgan.
FIRST_RATE = 10.0
RATE_LIMITS = (1.0, 1000.0)


@dataclass(frozen=True, eq=False)
class Chromosome:
    """What is known of the pool at some markers of one chromosome, which lie at `positions` in morgans.

    `calls` and `anchors` are lines × markers, and an anchor is the log odds of a positive sign. Each line's `gametes`
    are markers × progeny, from −1 where the progeny surely got the other allele to 1 where it got the counted one.
    """

    positions: np.ndarray
    calls: np.ndarray
    anchors: np.ndarray
    gametes: list[np.ndarray]

    def at(self, markers: np.ndarray) -> "Chromosome":
        """Keep only these markers."""
        calls = self.calls.take(markers, axis=1)
        anchors = self.anchors.take(markers, axis=1)
        return Chromosome(self.positions[markers], calls, anchors, [gametes[markers] for gametes in self.gametes])

    def first_haplotypes(self) -> np.ndarray:
        """Give lines × 2 × markers of the alleles that the calls and anchors alone show."""
        alleles = np.where(self.calls == UNCALLED, 0, self.calls)
        signs = np.where(self.calls == 0, np.sign(self.anchors), 0)
        return np.stack([alleles + signs, alleles - signs], axis=1).astype(np.int8)


def chromosome_of(
    genotypes: Genotypes, relatives: Relatives, columns: np.ndarray, positions: np.ndarray, stated: np.ndarray
) -> Chromosome:
    """Gather the pool's calls and those of its relatives. `stated` has the known signs of the pool's first lines."""

    def dosages(rows: np.ndarray) -> np.ndarray:
        whole = np.rint(as_floats(genotypes.dosages[np.ix_(rows, columns)]))
        whole[rows == UNKNOWN] = np.nan
        return whole

    def passed_on(rows: np.ndarray) -> np.ndarray:
        """Give the chance that a gamete of each line has the counted allele."""
        return np.clip(np.nan_to_num(dosages(rows) / 2, nan=0.5), CALL_ERROR, 1 - CALL_ERROR)

    calls = np.nan_to_num(dosages(relatives.pool) - 1, nan=UNCALLED).astype(np.int8)
    from_mother = passed_on(relatives.parents[:, 0])
    from_father = passed_on(relatives.parents[:, 1])
    anchors = np.log(from_mother * (1 - from_father) / (from_father * (1 - from_mother)))
    # A stated phase need not put the mother's copy first.
    has_stated = np.flatnonzero(stated.any(axis=1))
    anchors[has_stated] = STATED_LOG_ODDS * stated[has_stated]

    gametes = []
    for progeny in relatives.progeny:
        of_progeny = dosages(progeny[:, 0])
        leans = np.where(of_progeny == 1, 1 - 2 * passed_on(progeny[:, 1]), (of_progeny - 1) * (1 - 2 * CALL_ERROR))
        gametes.append(np.ascontiguousarray(np.nan_to_num(leans).T))
    return Chromosome(positions, calls, anchors, gametes)


def draw_signs(chromosome: Chromosome, n_wanted: int, n_draws: int, generator: np.random.Generator) -> np.ndarray:
    """Return draws × lines × markers of the signs of the pool's first lines, with 0 at calls that are not heterozygous.

    Each draw ends a chain of its own, since relatives that copy each other would keep one chain from showing its doubt.
    The chains run on a scaffold of markers, and take in the others at their end.
    """
    chosen = _scaffold_markers(chromosome)
    scaffold = chromosome.at(chosen)
    templates = _template_lines(scaffold.calls)
    draws = np.empty((n_draws, n_wanted, len(chromosome.positions)), np.int8)
    for draw in draws:
        haplotypes = scaffold.first_haplotypes()
        rates = np.full(len(haplotypes), FIRST_RATE)
        for _ in range(N_SWEEPS):
            _sweep(scaffold, haplotypes, templates, rates, len(haplotypes), generator)
        if len(chosen) < len(chromosome.positions):
            on_scaffold = haplotypes
            haplotypes = chromosome.first_haplotypes()
            haplotypes[:, :, chosen] = on_scaffold
            for _ in range(N_FULL_SWEEPS):
                _sweep(chromosome, haplotypes, templates, rates, n_wanted, generator)
        draw[:] = haplotypes[:n_wanted, 0] * (chromosome.calls[:n_wanted] == 0)
    return draws


def _sweep(
    chromosome: Chromosome,
    haplotypes: np.ndarray,
    templates: list[np.ndarray],
    rates: np.ndarray,
    n_lines: int,
    generator: np.random.Generator,
) -> None:
    """Draw the first lines' haplotypes anew, in random order, and bring their rates nearer to the jumps they show."""
    gaps = np.diff(chromosome.positions, prepend=0)
    for line in generator.permutation(n_lines):
        shown, expected = resample_line(
            haplotypes[line],
            chromosome.calls[line],
            gather_templates(haplotypes, templates[line]),
            chromosome.gametes[line],
            chromosome.anchors[line],
            gaps,
            rates[line],
            generator.random((2, len(gaps))),
        )
        rates[line] = min(max(rates[line] * (shown + 0.5) / (expected + 0.5), RATE_LIMITS[0]), RATE_LIMITS[1])


def _scaffold_markers(chromosome: Chromosome) -> np.ndarray:
    """Choose from each run of neighbouring markers the one that is most often heterozygous or seen in a gamete."""
    worth = (chromosome.calls == 0).sum(axis=0)
    for calls, gametes in zip(chromosome.calls, chromosome.gametes, strict=True):
        worth += (calls == 0) * np.count_nonzero(gametes, axis=1)
    runs = np.array_split(np.arange(len(worth)), min(len(worth), MAX_SCAFFOLD_MARKERS))
    return np.array([run[worth[run].argmax()] for run in runs])


def _template_lines(calls: np.ndarray) -> list[np.ndarray]:
    """Choose for each line those with which it has the fewest opposite homozygotes, in windows of the chromosome."""
    n_lines = len(calls)
    scores = []
    for window in np.array_split(calls, 6, axis=1):
        opposite = (window == 1).astype(np.float32) @ (window == -1).astype(np.float32).T
        scores.append(opposite + opposite.T)
    whole = sum(scores)
    np.fill_diagonal(whole, np.inf)
    ranked = np.stack(
        [np.argsort(score + 0.2 * whole, axis=1, kind="stable")[:, : n_lines - 1] for score in scores], axis=2
    )
    return [pd.unique(ranks[:MAX_TEMPLATE_LINES].ravel())[:MAX_TEMPLATE_LINES] for ranks in ranked]
