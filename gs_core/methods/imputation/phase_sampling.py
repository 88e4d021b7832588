"""Draws the haplotypes of a pool of lines on one chromosome, by Gibbs sampling.

Three things weigh a line's phase. Its parents' calls, or a stated phase, anchor single calls. Its progeny's calls are
those of gametes with few crossovers. And each of its haplotypes is a mosaic of other lines' (Li and Stephens 2003).
Alleles, calls, signs and leans are coded as in `phase_kernels`.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.methods.devices.threads import usable_cores
from gs_core.methods.imputation.phase_evidence import CALL_ERROR, Chromosome
from gs_core.methods.imputation.phase_kernels import UNCALLED, sweep
from gs_core.methods.imputation.phase_runs import compared

# The sweeps over the scaffold, and then over all markers.
N_SWEEPS = 10
N_FULL_SWEEPS = 2
# Lines that copy each other settle on one phase far sooner if each leans towards its likeliest. The last
# sweep leans less, so that it shows the doubt.
SHARPNESS = 4
LAST_SHARPNESS = 2
MAX_SCAFFOLD_MARKERS = 200
# Jumps between templates in a morgan, at the start of a chain.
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
class TemplateChoice:
    """The `lines` whose haplotypes each line copies, as pool × slots.

    `is_twin` is pool × scaffold markers × slots. A twin shares both of a line's haplotypes there, and would only hand
    its mistakes back, so its phase is hidden. `twin_places` has the scaffold marker that stands for each marker.
    """

    lines: np.ndarray
    is_twin: np.ndarray
    twin_places: np.ndarray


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
