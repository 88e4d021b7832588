"""Picking plants by eye, and running a programme on a budget. One seed gives a whole class the same plants."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.features.learning.engines import blups, gebvs
from gs_core.features.learning.experiments import SMALL_NETWORK
from gs_core.methods.selection.plants.selector import train_selector
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants
from gs_core.methods.simulation.programme import Generation, genotypes_of

N_SHOWN, N_DECIDED = 30, 400
Method = Literal["phenotypic", "family", "genomic"]
METHODS: dict[Method, str] = {"phenotypic": "On each line's own plot", "family": "Families first", "genomic": "Genomic"}
CYCLES, BUDGET, LINE, MARKERS, PLOT, PLOT_ERROR, GLANCE_ERROR = 5, 1200, 1, 2, 9, 2.0, 4.0


def plants_to_pick(seed: int) -> pd.DataFrame:
    """Their traits, their `merit`, and the `probability` from a network that learned from decisions on others."""
    generator = np.random.default_rng(seed)
    merit = generator.normal(0, 0.7, N_SHOWN + N_DECIDED)
    plants = simulate_plants(merit, generator)
    traits, decided = plants[list(CANE_TRAITS)], (plants["decision"] == "select").astype(float)
    traits = traits.astype(dict.fromkeys(traits.select_dtypes("number"), float))
    selector = train_selector(traits[N_SHOWN:], decided[N_SHOWN:], (), SMALL_NETWORK, Context(seed))
    shown = traits[:N_SHOWN].assign(
        merit=merit[:N_SHOWN] / 0.7, probability=selector.probabilities(traits[:N_SHOWN], "network")
    )
    return shown.set_axis(pd.RangeIndex(1, N_SHOWN + 1, name="plant"))


def picking_gains(plants: pd.DataFrame, picked: Collection[int]) -> pd.Series:
    """The true gain of as many plants, by who picks them."""
    merit, n = plants["merit"] - plants["merit"].mean(), len(picked)
    choices = {
        "You": list(picked),
        "The network": plants["probability"].nlargest(n).index,
        "The best possible": merit.nlargest(n).index,
    }
    return pd.Series({who: merit[own].mean() for who, own in choices.items()})


@dataclass(frozen=True)
class Cycle:
    method: Method
    parents: int


def spending(method: Method) -> tuple[int, int]:
    """The lines and the plots that a cycle's budget buys."""
    if method == "phenotypic":
        return BUDGET // (LINE + PLOT), BUDGET // (LINE + PLOT)
    return (
        (BUDGET // 4 // LINE, 3 * BUDGET // 4 // PLOT)
        if method == "family"
        else (BUDGET // 2 // (LINE + MARKERS), BUDGET // 2 // PLOT)
    )


def run_programme(seed: int, cycles: Sequence[Cycle]) -> pd.DataFrame:
    """After each cycle: the true gain of the parents kept, and the share of the founders' diversity that they hold."""
    generator = np.random.default_rng(seed)
    lines = start = Generation.of_founders(20, generator)
    parents, rows, genotyped, records = np.arange(20), [(0, "", 20, 0.0, 1.0)], [], []
    for cycle in cycles:
        n_lines, n_plots = spending(cycle.method)
        lines = lines.crossed(parents, n_lines // len(parents), generator)
        truth, n_families = lines.truth, len(parents)
        merit = truth + generator.normal(0, PLOT_ERROR, len(truth))
        if cycle.method == "genomic":
            genotyped.append(lines)
            records.append((own := merit.iloc[generator.permutation(len(truth))[:n_plots]]) - own.mean())
            merit = gebvs(genotypes_of(genotyped), pd.concat(records))[truth.index]
        elif cycle.method == "family":
            plots = np.full(n_families, n_plots // n_families)
            means = truth.groupby(lines.families).mean() + generator.normal(0, PLOT_ERROR / np.sqrt(plots))
            glance = truth + generator.normal(0, GLANCE_ERROR, len(truth))
            within = (glance - glance.groupby(lines.families).transform("mean")) * 0.5 / (0.5 + GLANCE_ERROR**2)
            merit = blups(means.to_numpy(), plots, PLOT_ERROR**2 / 0.5)[lines.families] + within
        parents = np.argsort(-merit.to_numpy(), kind="stable")[: cycle.parents]
        kept = Generation(lines.genome, lines.effects, lines.level, lines.alleles[parents], parents)
        rows.append(
            (lines.cycle, METHODS[cycle.method], cycle.parents, kept.truth.mean(), kept.diversity / start.diversity)
        )
    return pd.DataFrame(rows, columns=["cycle", "method", "parents", "gain", "diversity"])
