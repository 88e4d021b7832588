"""A factorial between two groups of inbred parents, of which only some hybrids were tried."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.methods.simulation.genome import Genome, founders
from gs_core.methods.simulation.population import observe

N_QTL, HERITABILITY, SITES = 100, 0.5, ("North", "South")


@dataclass(frozen=True)
class HybridDemo:
    title: str
    description: str
    group_size: int = 30
    tested_share: float = 0.3
    n_markers: int = 800

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """The parents' genotypes, the tested hybrids' phenotypes, and true_values of every cross."""
        generator, size = np.random.default_rng(seed), self.group_size
        genome = Genome.random(10, self.n_markers + N_QTL, 120, generator)
        mothers, fathers = (founders(genome, size, 1, generator, n_ancestors=6)[:, 0] for _ in range(2))
        causal = generator.permutation(self.n_markers + N_QTL) < N_QTL
        doses = (mothers[:, None, causal] + fathers[:, causal]).reshape(size * size, -1)
        effects = generator.normal(size=N_QTL)
        values = doses @ effects + (doses == 1) @ (0.7 * np.abs(effects))
        names = [[f"{group}{at + 1:02}" for at in range(size)] for group in "MF"]
        crosses = pd.MultiIndex.from_product(names, names=["mother", "father"]).to_frame(index=False)
        crosses.insert(0, "line", crosses["mother"] + " × " + crosses["father"])
        truth = pd.Series((values - values.mean()) / values.std())
        tested = generator.random(len(crosses)) < self.tested_share
        trials = [
            crosses.assign(
                location=site, **{"yield": (10 + at + 0.8 * observe(truth, HERITABILITY, generator)).round(2)}
            )[tested]
            for at, site in enumerate(SITES)
        ]
        calls = pd.DataFrame(
            2 * np.vstack([mothers, fathers])[:, ~causal], pd.Index([*names[0], *names[1]], name="line")
        )
        return {
            "genotypes": calls.rename(columns=lambda at: f"SNP{at + 1:05}").reset_index(),
            "phenotypes": pd.concat(trials, ignore_index=True),
            "true_values": crosses[["line"]].assign(**{"yield": (0.8 * truth).round(4)}),
        }
