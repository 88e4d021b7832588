"""The exercise of running a breeding programme on a budget. One seed gives a whole class the same founders."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.messages import phrase
from gs_core.features.learning.engines import blups, gebvs
from gs_core.methods.simulation.programme import Generation, genotypes_of

Method = Literal["phenotypic", "family", "genomic"]
METHODS: dict[Method, str] = {
    "phenotypic": phrase("On each line's own plot"),
    "family": phrase("Families first"),
    "genomic": phrase("Genomic"),
}
N_FOUNDERS = 20
CYCLES = 5
FEWEST_PARENTS = 3
MOST_PARENTS = 30
# In coins: what one cycle may spend, and the prices.
BUDGET = 1200
LINE_COST = 1
GENOTYPING_COST = 2
PLOT_COST = 9
# In genetic standard deviations: the error of a plot's record, and of judging a single plant by eye.
PLOT_ERROR = 2.0
VISUAL_ERROR = 4.0
# Half of the genetic variance lies between full-sib families, and half within them.
HALF_VARIANCE = 0.5


@dataclass(frozen=True)
class Cycle:
    """The choices for one cycle: how to select, and how many parents to keep."""

    method: Method
    parents: int


def written_cycles(cycles: Sequence[Cycle]) -> str:
    """Write the cycles for a link, as in "genomic-10.family-5"."""
    return ".".join(f"{cycle.method}-{cycle.parents}" for cycle in cycles)


def read_cycles(written: str) -> list[Cycle]:
    """Read what `written_cycles` wrote, up to the first cycle that the exercise would not allow."""
    allowed = [Cycle(method, parents) for method in METHODS for parents in range(FEWEST_PARENTS, MOST_PARENTS + 1)]
    by_text = {written_cycles([cycle]): cycle for cycle in allowed}
    return [by_text[text] for text in takewhile(by_text.__contains__, written.split(".")[:CYCLES])]


def spending(method: Method) -> tuple[int, int]:
    """Return the numbers of lines and of plots that one cycle's budget buys under this method."""
    if method == "phenotypic":
        n_lines = BUDGET // (LINE_COST + PLOT_COST)
        return n_lines, n_lines
    if method == "family":
        return BUDGET // 4 // LINE_COST, 3 * BUDGET // 4 // PLOT_COST
    return BUDGET // 2 // (LINE_COST + GENOTYPING_COST), BUDGET // 2 // PLOT_COST


def run_programme(seed: int, cycles: Sequence[Cycle]) -> pd.DataFrame:
    """Run the cycles, and tabulate after each the parents' true gain and their share of the founders' diversity."""
    generator = np.random.default_rng(seed)
    founders = Generation.of_founders(N_FOUNDERS, generator)
    lines = founders
    parents = np.arange(N_FOUNDERS)
    # Genomic selection trains on all the genomic cycles so far.
    genotyped: list[Generation] = []
    records: list[pd.Series] = []
    rows = [(0, "", N_FOUNDERS, 0.0, 1.0)]
    for cycle in cycles:
        n_lines, n_plots = spending(cycle.method)
        n_families = len(parents)
        lines = lines.crossed(parents, n_lines // n_families, generator)
        phenotypes = lines.truth + generator.normal(0, PLOT_ERROR, len(lines.truth))
        if cycle.method == "genomic":
            tested = phenotypes.iloc[generator.permutation(len(phenotypes))[:n_plots]]
            genotyped.append(lines)
            records.append(tested - tested.mean())
            merit = gebvs(genotypes_of(genotyped), pd.concat(records))[phenotypes.index]
        elif cycle.method == "family":
            merit = _merit_from_family_plots(lines, np.full(n_families, n_plots // n_families), generator)
        else:
            merit = phenotypes
        parents = np.argsort(-merit.to_numpy(), kind="stable")[: cycle.parents]
        kept = Generation(lines.genome, lines.effects, lines.level, lines.alleles[parents], parents)
        diversity = kept.diversity / founders.diversity
        rows.append((lines.cycle, METHODS[cycle.method], cycle.parents, kept.truth.mean(), diversity))
    return pd.DataFrame(rows, columns=["cycle", "method", "parents", "gain", "diversity"])


def _merit_from_family_plots(lines: Generation, plots: np.ndarray, generator: np.random.Generator) -> pd.Series:
    """Predict each line as its family's BLUP from these numbers of plots, plus its shrunk visual score among sibs."""
    truth = lines.truth
    family_means = truth.groupby(lines.families).mean() + generator.normal(0, PLOT_ERROR / np.sqrt(plots))
    family_blups = blups(family_means.to_numpy(), plots, PLOT_ERROR**2 / HALF_VARIANCE)
    scores = truth + generator.normal(0, VISUAL_ERROR, len(truth))
    deviations = scores - scores.groupby(lines.families).transform("mean")
    return family_blups[lines.families] + deviations * HALF_VARIANCE / (HALF_VARIANCE + VISUAL_ERROR**2)
