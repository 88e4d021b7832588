"""The parents' haplotypes, where a phased VCF gives them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gs_core.domain.alleles import allele_table, match_alleles
from gs_core.domain.genotypes import Genotypes
from gs_core.features.data.corrections import sample_names
from gs_core.features.data.dataset import lines_named
from gs_core.features.data.files import DataSpec, Files, GenotypeFile
from gs_core.ingest.genotypes.formats.recognition import VCF_START
from gs_core.ingest.genotypes.formats.vcf_phase import read_haplotypes

# Real phase never puts the counted allele on the same copies at this many calls and at no others.
MIN_CALLS_FOR_FALSE_PHASE = 50


def haplotypes_of(parents: Genotypes, data: DataSpec, files: Files) -> np.ndarray | None:
    """Read the parents' phase from the data's VCF files. None if no call is phased.

    The array is parents × ploidy × markers: 1 on the copies with the counted allele of a phased heterozygous call,
    and 0 elsewhere. Nothing links one sample's phase to another's, so a line with several samples takes the one
    with the most phased calls.
    """
    best = np.zeros((len(parents.lines), parents.ploidy, len(parents.markers)), np.int8)
    for entry in data.genotypes:
        if not VCF_START.match(files.source(entry.file).start()):
            continue
        for row, haplotypes in _phased_samples(entry, parents, data, files):
            if haplotypes.any(axis=0).sum() > best[row].any(axis=0).sum():
                best[row] = haplotypes
    return best if best.any() else None


def _phased_samples(
    entry: GenotypeFile, parents: Genotypes, data: DataSpec, files: Files
) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the parent's row and the ploidy × markers haplotypes of each sample of a parent in one VCF file."""
    phenotyped = lines_named([files.phenotypes(table) for table in data.phenotypes])
    in_file = files.genotypes(entry, phenotyped).genotypes
    rows = parents.line_index.get_indexer([data.aliases.get(name, name) for name in sample_names(in_file, entry, data)])
    samples = np.flatnonzero(rows >= 0)
    if not len(samples):
        return
    columns = pd.Index(in_file.markers).get_indexer(pd.Index(parents.markers))
    parent_alleles = allele_table(parents).reindex(list(parents.markers)).fillna("")
    file_alleles = allele_table(in_file).reindex(list(parents.markers)).fillna("")
    is_swapped = match_alleles(parent_alleles, file_alleles).swapped
    by_sample = read_haplotypes(files.source(entry.file), samples.tolist(), parents.ploidy)[:, :, columns]
    by_sample[:, :, columns < 0] = 0
    for row, haplotypes in zip(rows[samples], by_sample, strict=True):
        is_phased = haplotypes.any(axis=0)
        if _is_false_phase(haplotypes[:, is_phased]):
            continue
        counted = haplotypes ^ (is_swapped & is_phased)
        # Where the files together give the parent another dosage, this sample's phase does not apply.
        counted[:, counted.sum(axis=0) != parents.dosages[row]] = 0
        yield row, counted


def _is_false_phase(haplotypes: np.ndarray) -> bool:
    """Whether the alleles of every phased call are in sorted order, as in a file that only writes | for /."""
    steps = np.diff(haplotypes, axis=0)
    return haplotypes.shape[1] >= MIN_CALLS_FOR_FALSE_PHASE and bool((steps >= 0).all() or (steps <= 0).all())
