"""A data set for work on a list of lines, which may have no phenotypes yet."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.environments import Environments
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.dataset import Dataset, genotypes_of, load_dataset, relationship_of
from gs_core.features.data.files import DataSpec, Files
from gs_core.features.data.genotype_set import pedigree_in_files
from gs_core.features.data.relatives import hybrids_in, with_inferred
from gs_core.ingest.genotypes.reading import Known


def dataset_for_lines(lines: Sequence[str], spec: DataSpec, files: Files) -> Dataset:
    """Load the data set. Without phenotypes, the `lines` take the place of the tested ones, and there is no map."""
    if spec.phenotypes:
        return load_dataset(spec, files)
    notes: list[Message] = []
    genotypes = genotypes_of(spec, files, Known(frozenset(lines)), notes)[0] if spec.genotypes else None
    matrices = [files.site_table("relationship", entry) for entry in spec.relationship]
    notes += [note for entry in spec.pedigree for note in files.site_table("pedigree", entry).notes]
    notes += [note for matrix in matrices for note in matrix.notes]
    dataset = Dataset(
        genotypes=genotypes,
        phenotypes=_no_phenotypes(),
        genotype_source=", ".join(entry.file.name for entry in spec.genotypes or spec.relationship),
        notes=tuple(notes),
        environments=Environments(),
        marker_map=None,
        pedigree=pedigree_in_files(spec, files),
        relationship=relationship_of(matrices, spec.aliases),
    )
    hybrids = hybrids_in(dataset.pedigree, pd.Index(lines), dataset.genotyped)
    if hybrids is None or genotypes is None:
        return dataset
    with_hybrids = with_inferred(genotypes, hybrids, notes)
    inferred = with_hybrids.line_index[len(genotypes.lines) :]
    return replace(dataset, genotypes=with_hybrids, notes=tuple(notes), hybrids=hybrids, inferred_hybrids=inferred)


def _no_phenotypes() -> Phenotypes:
    return Phenotypes(
        records=pd.DataFrame(columns=["line", "environment", "trait", "value", "weight"]),
        lines=pd.DataFrame(columns=["family", "entry_type"], dtype=str),
        traits=(),
        plots=pd.DataFrame(columns=["line", "family", "maturity_group"], dtype=str),
    )
