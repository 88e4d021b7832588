"""Draws the haplotypes of a pool of lines on one chromosome, by Gibbs sampling.

Three things weigh a line's phase. Its parents' calls, or a stated phase, anchor single calls. Its progeny's calls are
those of gametes with few crossovers. And each of its haplotypes is a mosaic of other lines' (Li and Stephens 2003).
Alleles, calls, signs and leans are coded as in `phase_kernels`.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.methods.devices.threads import usable_cores
from gs_core.methods.imputation.phase_kernels import SURE, UNCALLED, sweep
from gs_core.methods.imputation.phase_relatives import UNKNOWN, Relatives
from gs_core.methods.imputation.phase_runs import compared

N_SWEEPS = 10
N_FULL_SWEEPS = 2
# Lines that copy each other settle on one phase far sooner if each leans towards its likeliest. The last
# sweep leans less, so that it shows the doubt.
SHARPNESS = 4
LAST_SHARPNESS = 2
MAX_SCAFFOLD_MARKERS = 200
CALL_ERROR = 0.01
# More than all of a line's progeny can weigh.
STATED_LOG_ODDS = 400.0
FIRST_RATE = 10.0
# The common rate counts in each line's own as this many jumps.
PRIOR_JUMPS = 0.05
RATE_LIMITS = (1.0, 1000.0)
ERROR_LIMITS = (0.002, 0.05)
MAX_TEMPLATE_LINES = 64
N_WINDOWS = 6
# Beside one opposite homozygote in a window, what counts against a template: a call at which it is a twin, a call that
# it lacks, and its faults on the whole chromosome.
TWIN_FAULT = 0.3
UNCALLED_FAULT = 0.07
CHROMOSOME_WEIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Copying:
    """Each line's `rates` of jumps between templates in a morgan, and the chance that an allele is miscopied."""

    rates: np.ndarray
    error: float

    def fitted(self, counts: np.ndarray) -> "Copying":
        """Take one step of EM from the counts of a sweep.

        A line's rate is drawn towards that of the others. A line with no relatives still ends with a far higher one,
        which keeps it from trusting chance matches.
        """
        jumps, expected_jumps, errors, expected_errors = counts.T
        morgans = expected_jumps / self.rates
        common_rate = (jumps.sum() + PRIOR_JUMPS) / (morgans.sum() + PRIOR_JUMPS / FIRST_RATE)
        rates = (jumps + PRIOR_JUMPS) / (morgans + PRIOR_JUMPS / common_rate)
        error = self.error * (errors.sum() + 1) / (expected_errors.sum() + 1)
        return Copying(np.clip(rates, *RATE_LIMITS), float(np.clip(error, *ERROR_LIMITS)))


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


@dataclass(frozen=True, eq=False)
class TemplateChoice:
    """The `lines` whose haplotypes each line copies, as pool × slots.

    `is_twin` is pool × scaffold markers × slots. A twin shares both of a line's haplotypes there, and would only hand
    its mistakes back, so its phase is hidden. `twin_places` has the scaffold marker that stands for each marker.
    """

    lines: np.ndarray
    is_twin: np.ndarray
    twin_places: np.ndarray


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


def draw_signs(
    chromosome: Chromosome, kin: list[np.ndarray], n_wanted: int, seeds: list[np.random.Generator]
) -> np.ndarray:
    """Return draws × lines × markers of the signs of the pool's first lines, with 0 where they are homozygous.

    Each seed starts a chain of its own, since relatives that copy each other would keep one chain from showing its
    doubt. The chains run on a scaffold of markers, and take in the others at their end. Each line copies its `kin`,
    which are places in the pool, among others.
    """
    runs = np.array_split(np.arange(len(chromosome.positions)), min(len(chromosome.positions), MAX_SCAFFOLD_MARKERS))
    # A marker that is heterozygous in every line tells no more of who shares what than one that is in none.
    n_heterozygous = (chromosome.calls == 0).sum(axis=0)
    n_homozygous = (np.abs(chromosome.calls) == 1).sum(axis=0)
    worth = np.minimum(n_heterozygous, n_homozygous) + np.count_nonzero(chromosome.gametes, axis=0)
    chosen = np.array([run[worth[run].argmax()] for run in runs])
    scaffold = chromosome.at(chosen)
    # A line with no heterozygous call is a template as it stands.
    lines = np.flatnonzero((chromosome.calls == 0).any(axis=1))
    wanted = lines[lines < n_wanted]
    templates = _chosen_templates(scaffold, lines, kin)
    full_templates = replace(templates, twin_places=templates.twin_places.repeat([len(run) for run in runs]))
    unswept = chromosome.first_haplotypes()

    def chain(generator: np.random.Generator) -> np.ndarray:
        haplotypes = unswept[chosen]
        copying = Copying(np.full(len(chromosome.calls), FIRST_RATE), CALL_ERROR)
        for _ in range(N_SWEEPS):
            copying = _swept(haplotypes, lines, scaffold, templates, copying, SHARPNESS, generator)
        if len(chosen) < len(unswept):
            on_scaffold = haplotypes
            haplotypes = unswept.copy()
            haplotypes[chosen] = on_scaffold
            for _ in range(N_FULL_SWEEPS):
                copying = _swept(haplotypes, lines, chromosome, full_templates, copying, SHARPNESS, generator)
        _swept(haplotypes, wanted, chromosome, full_templates, copying, LAST_SHARPNESS, generator)
        return (haplotypes[:, :n_wanted, 0] - haplotypes[:, :n_wanted, 1]).T // 2

    with ThreadPoolExecutor(usable_cores()) as threads:
        return np.array(list(threads.map(chain, seeds)))


def _swept(
    haplotypes: np.ndarray,
    lines: np.ndarray,
    chromosome: Chromosome,
    templates: TemplateChoice,
    copying: Copying,
    sharpness: int,
    generator: np.random.Generator,
) -> Copying:
    """Draw these lines' haplotypes anew, in random order. Return the rates and the error that they show."""
    counts = sweep(
        haplotypes,
        generator.permutation(lines),
        chromosome.calls,
        chromosome.anchors,
        chromosome.gametes,
        chromosome.first_gametes,
        templates.lines,
        templates.is_twin,
        templates.twin_places,
        chromosome.gaps,
        copying.rates,
        copying.error,
        sharpness,
        generator,
    )
    return copying.fitted(counts)


def _chosen_templates(scaffold: Chromosome, lines: np.ndarray, kin: list[np.ndarray]) -> TemplateChoice:
    """Choose for each of these lines its kin, and then those that may share one haplotype with it in some window."""
    n_pool, n_markers = scaffold.calls.shape
    n_slots = min(n_pool - 1, MAX_TEMPLATE_LINES)
    chosen = np.zeros((n_pool, n_slots), np.int64)
    is_twin = np.zeros((n_pool, n_markers, n_slots), bool)
    by_marker = np.ascontiguousarray(scaffold.calls.T)
    gaps = scaffold.gaps
    uncalled = UNCALLED_FAULT * (scaffold.calls == UNCALLED).sum(axis=1)
    for line in lines:
        twins, opposite, twinned = compared(by_marker, line, gaps, N_WINDOWS)
        faults = opposite + TWIN_FAULT * twinned + uncalled / N_WINDOWS
        faults += CHROMOSOME_WEIGHT * faults.sum(axis=0)
        faults[:, line] = np.inf
        best_first = np.argsort(faults, axis=1, kind="stable")[:, :n_slots]
        chosen[line] = pd.unique(np.r_[kin[line], best_first.T.ravel()])[:n_slots]
        is_twin[line] = twins[:, chosen[line]]
    return TemplateChoice(chosen, is_twin, np.arange(n_markers))
