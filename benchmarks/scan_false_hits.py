"""False hits and power of the scan, on simulated families that differ for reasons that are not genetic."""

import numpy as np
import pandas as pd

from benchmarks.common import conclude
from gs_core.features.markers.blocks_run import NO_HAPLOTYPES
from gs_core.methods.association.scan import fit_null_model, q_values, scan
from gs_core.methods.models.contract import Inputs
from gs_core.methods.simulation.population import simulate_population

SEEDS, N_FAMILIES, FAMILY_SIZE = 20, 10, 40
# The SD of the families' shifts, beside a genetic and a residual SD of 1.
FAMILY_SDS = (1.5, 0.0)


def one_population(seed: int, family_sd: float) -> list[dict]:
    """Half the chromosomes carry genes, and a hit on any other is false."""
    generator = np.random.default_rng(seed)
    population = simulate_population(
        generator, n_parents=20, n_families=N_FAMILIES, family_size=FAMILY_SIZE, n_markers=1000, n_chromosomes=10
    )
    markers = Inputs(population.genotypes).markers
    chromosomes = population.marker_map.set_index("marker")["chromosome"][list(markers.panel.markers)]
    has_genes = (chromosomes <= 5).to_numpy()
    families = population.lines["family"].loc[lambda family: family != ""]
    is_gene = has_genes & (generator.random(len(has_genes)) < 0.1)
    genetic = markers.select(families.index).times(generator.normal(size=len(is_gene)) * is_gene)
    shifts = generator.normal(0, family_sd, N_FAMILIES)[pd.factorize(families)[0]]
    value = genetic / genetic.std() + shifts + generator.normal(size=len(genetic))
    values = pd.DataFrame({"value": value, "weight": 1.0}, families.index)

    models = {
        "families named": (families, True),
        "no family column": (families.iloc[:0], True),
        "no family effect": (None, True),
        "whole kinship": (None, False),
    }
    no_blocks = NO_HAPLOTYPES.assign(chromosome=""), np.empty((len(values), 0))
    rows = []
    for model, (known, leave_out) in models.items():
        null = fit_null_model(markers, values, known)
        found = scan(
            null, markers, chromosomes.astype(str), *no_blocks, leave_out=leave_out, on_progress=lambda done: None
        )
        p_values = found.markers["p_value"]
        is_hit = q_values(p_values) < 0.05
        figures = {
            "null p < 0.05": (p_values[~has_genes].dropna() < 0.05).mean(),
            "false hits": is_hit[~has_genes].sum(),
            "true hits": is_hit[has_genes].sum(),
        }
        rows.append({"family SD": family_sd, "model": model, **figures})
    return rows


def main() -> None:
    rows = [row for family_sd in FAMILY_SDS for seed in range(SEEDS) for row in one_population(seed, family_sd)]
    means = pd.DataFrame(rows).groupby(["model", "family SD"], sort=False).mean()
    print(means.round(3).to_string())
    default = means.loc[["families named", "no family column"]]
    kept_power = default.xs(0.0, level="family SD")["true hits"] / means.loc[("no family effect", 0.0), "true hits"]
    conclude(
        {
            "under 6.5% of null markers have p < 0.05": (default["null p < 0.05"] < 0.065).all(),
            "under 5% of hits are false": (default["false hits"] < 0.05 * default["true hits"]).all(),
            "90% of hits remain where families do not differ": (kept_power > 0.9).all(),
        }
    )


if __name__ == "__main__":
    main()
