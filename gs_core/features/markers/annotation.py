"""A project's genes and GO terms."""

from dataclasses import dataclass

import pandas as pd

from gs_core.features.data import FileRef, Files
from gs_core.ingest.genotypes.annotation import read_genes, read_terms, terms_in


@dataclass(frozen=True)
class Annotation:
    genes: FileRef | None = None
    terms: FileRef | None = None

    def read(self, files: Files) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Without a table of terms, those that the GFF3 file gives."""
        assert self.genes is not None
        genes = read_genes(files.source(self.genes))
        return genes, read_terms(files.source(self.terms), genes) if self.terms else terms_in(genes)
