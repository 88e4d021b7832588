"""The parents' inferred phase, and the table in which a breeder gets it."""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes
from gs_core.features.crosses.population import Population
from gs_core.methods.genetics.linkage import Linkage
from gs_core.methods.imputation.phasing import Phase, phased


def inferred_phase(
    names: pd.Index, population: Population, linkage: Linkage, stated: np.ndarray | None, context: Context
) -> Phase:
    """Phase the named parents at the model's markers, with the help of all genotyped lines and the pedigree."""
    return phased(population.calls(population.genotyped), names, linkage, population.dataset.pedigree, stated, context)


def phase_table(phase: Phase, parents: Genotypes, marker_map: pd.DataFrame) -> pd.DataFrame:
    """Tabulate for each marker, in map order, the probability that a copy of a parent has the counted allele.

    A parent's two columns end in `_copy_1` and `_copy_2`.
    """
    markers = marker_map.reindex(list(parents.markers))[["chromosome", "position"]].rename_axis("marker").reset_index()
    if parents.counted_alleles:
        markers["counted_allele"] = parents.counted_alleles
    copies = [f"{line}_copy_{copy}" for line in parents.lines for copy in (1, 2)]
    chances = pd.DataFrame(phase.haplotypes.reshape(len(copies), -1).T, columns=copies, dtype=float).round(2)
    return markers.join(chances).take(phase.linkage.order).reset_index(drop=True)
