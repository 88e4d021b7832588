"""The time and memory of an imputation, before it starts. Rates are for two cores, from `benchmarks/imputation.py`."""

import numpy as np

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files, GenotypeSet, load_genotype_set
from gs_core.features.imputation.kept import is_kept
from gs_core.features.imputation.spec import ImputationSpec
from gs_core.methods.imputation.anchors import PROBES
from gs_core.methods.imputation.family import dense_ancestors
from gs_core.methods.imputation.from_parents import DENSE
from gs_core.methods.imputation.from_population import MOST_TEMPLATES
from gs_core.methods.imputation.imputer import DONORS_FOR_BLEND


def imputation_cost(spec: ImputationSpec, files: Files) -> Cost:
    """Estimate the cost of the job, which is next to nothing if the same imputation has been kept."""
    loaded = load_genotype_set(spec.data, files)
    held = START + Cost(0, loaded.genotypes.dosages.nbytes / GIGABYTE)
    return held if is_kept(spec.data, files) else held + filling_cost(loaded)


def filling_cost(loaded: GenotypeSet) -> Cost:
    """Estimate the cost of imputing and testing, beside that of holding the calls."""
    genotypes = loaded.genotypes
    n_markers = len(genotypes.markers)
    rates = genotypes.call_rates
    dense = genotypes.line_index[rates >= min(DENSE, 0.9 * rates.max())]
    has_haplotypes = genotypes.ploidy == 2 and loaded.marker_map is not None
    in_family = genotypes.line_index.isin(dense_ancestors(loaded.pedigree, set(dense))) & has_haplotypes
    n_anchors = np.minimum(rates * n_markers + PROBES, n_markers)
    n_templates = min(len(dense), MOST_TEMPLATES)

    seconds = 2 + 5e-8 * genotypes.dosages.size + 1e-7 * n_anchors[in_family].sum()
    if has_haplotypes:
        seconds += (1e-8 * n_templates + 1e-6) * n_anchors[~in_family].sum()
    gigabytes = 0.5 + 12 * n_templates * min(n_markers, 50_000) / GIGABYTE
    if not has_haplotypes or (len(dense) >= DONORS_FOR_BLEND and not in_family[rates < DENSE].all()):
        seconds += 3e-4 * n_markers + (2e-8 + 1e-10 * n_templates) * genotypes.dosages.size
        gigabytes += min(1.0, 40 * len(dense) * n_markers / GIGABYTE)
    return Cost(float(seconds), gigabytes)
