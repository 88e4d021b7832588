"""The time and memory of a check, before it starts. Rates are from `benchmarks/parentage.py`."""

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files
from gs_core.features.parentage.spec import ParentageSpec, load_lines


def parentage_cost(spec: ParentageSpec, files: Files) -> Cost:
    """Estimate the cost. A line without two genotyped parents needs the full search, and some of the others will."""
    loaded = load_lines(spec.data, files)
    genotypes = loaded.genotypes
    n_lines = len(genotypes.lines)
    n_recorded = 0
    if loaded.pedigree is not None:
        n_recorded = loaded.pedigree.reindex(genotypes.line_index).isin(set(genotypes.lines)).all(axis=1).sum()
    n_searched = n_lines - 0.9 * n_recorded
    dosages = (genotypes.ploidy + 1) / 3
    seconds = dosages * (n_searched * (2e-3 + 2.3e-7 * n_lines) + n_lines * (2e-4 + 3e-8 * n_lines))
    n_bytes = genotypes.dosages.nbytes + n_lines * 25_000 * dosages + n_searched * 15_000
    return START + Cost(3 + seconds + 1e-8 * genotypes.dosages.size, 0.2 + n_bytes / GIGABYTE)
