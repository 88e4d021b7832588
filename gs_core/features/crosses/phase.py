"""The parents' haplotypes, where a phased VCF gives them."""

import numpy as np
import pandas as pd

from gs_core.domain.alleles import allele_table, match_alleles
from gs_core.domain.genotypes import Genotypes
from gs_core.features.data import DataSpec, Files, lines_named
from gs_core.ingest.genotypes.formats.recognition import VCF_START
from gs_core.ingest.genotypes.formats.vcf_phase import read_haplotypes

# Real phase never puts so many counted alleles all on the same copies: such a file only writes | for /.
ONE_SIDED = 50


def haplotypes_of(parents: Genotypes, data: DataSpec, files: Files) -> np.ndarray | None:
    """As `Parents` holds them. Nothing links one sample's phase to another's, so a line takes its fullest."""
    found = np.zeros((len(parents.lines), parents.ploidy, len(parents.markers)), np.int8)
    for entry in (entry for entry in data.genotypes if VCF_START.match(files.source(entry.file).start())):
        own = files.genotypes(entry, lines_named([files.phenotypes(table) for table in data.phenotypes])).genotypes
        rows = parents.line_index.get_indexer([data.aliases.get(name, name) for name in own.lines])
        columns = pd.Index(own.markers).get_indexer(pd.Index(parents.markers))
        if not len(samples := np.flatnonzero(rows >= 0)):
            continue
        tables = (allele_table(which).reindex(list(parents.markers)).fillna("") for which in (parents, own))
        turned = match_alleles(*tables).swapped
        read = read_haplotypes(files.source(entry.file), samples.tolist(), parents.ploidy)
        for row, haplotypes in zip(rows[samples], read[:, :, columns] * (columns >= 0), strict=True):
            phased = haplotypes.any(axis=0)
            steps = np.diff(haplotypes[:, phased], axis=0)
            if phased.sum() >= ONE_SIDED and ((steps >= 0).all() or (steps <= 0).all()):
                continue
            counted = haplotypes ^ (turned & phased)
            counted *= counted.sum(axis=0) == parents.dosages[row]
            if counted.any(axis=0).sum() > found[row].any(axis=0).sum():
                found[row] = counted
    return found if found.any() else None
