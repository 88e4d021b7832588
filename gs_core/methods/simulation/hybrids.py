"""A factorial between two groups of inbred parents, of which only some hybrids were tried."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.methods.simulation.genome import Genome, founders
from gs_core.methods.simulation.population import observe

N_QTL = 100
HERITABILITY = 0.5
SITES = ("North", "South")


@dataclass(frozen=True)
class HybridDemo:
    """A demo of single crosses between `group_size` mothers and as many fathers, with directional dominance."""

    title: str
    description: str
    group_size: int = 30
    tested_share: float = 0.3
    n_markers: int = 800

    def tables(self, seed: int = 1) -> dict[str, pd.DataFrame]:
        """Simulate the parents' genotypes, the tested hybrids' phenotypes, and the true_values of every cross."""
        generator = np.random.default_rng(seed)
        size = self.group_size
        genome = Genome.random(n_chromosomes=10, n_loci=self.n_markers + N_QTL, length=120, generator=generator)
        # Each inbred parent is one haplotype. The two groups descend from different ancestors.
        mothers = founders(genome, size, 1, generator, n_ancestors=6)[:, 0]
        fathers = founders(genome, size, 1, generator, n_ancestors=6)[:, 0]

        causal = generator.permutation(self.n_markers + N_QTL) < N_QTL
        # Crosses × QTL, with all the fathers for the first mother, then for the second, and so on.
        dosages = (mothers[:, None, causal] + fathers[:, causal]).reshape(size * size, -1)
        additive = generator.normal(size=N_QTL)
        dominance = 0.7 * np.abs(additive)
        values = dosages @ additive + (dosages == 1) @ dominance
        truth = pd.Series((values - values.mean()) / values.std())

        mother_names = [f"M{number:02}" for number in range(1, size + 1)]
        father_names = [f"F{number:02}" for number in range(1, size + 1)]
        pairs = pd.MultiIndex.from_product([mother_names, father_names], names=["mother", "father"])
        crosses = pairs.to_frame(index=False)
        crosses.insert(0, "line", crosses["mother"] + " × " + crosses["father"])
        tested = generator.random(len(crosses)) < self.tested_share
        trials = []
        for site_effect, site in enumerate(SITES):
            trial = crosses.assign(location=site)
            trial["yield"] = (10 + site_effect + 0.8 * observe(truth, HERITABILITY, generator)).round(2)
            trials.append(trial[tested])

        parents = pd.Index(mother_names + father_names, name="line")
        calls = pd.DataFrame(2 * np.vstack([mothers, fathers])[:, ~causal], index=parents)
        return {
            "genotypes": calls.rename(columns=lambda column: f"SNP{column + 1:05}").reset_index(),
            "phenotypes": pd.concat(trials, ignore_index=True),
            "true_values": crosses[["line"]].assign(**{"yield": (0.8 * truth).round(4)}),
        }
