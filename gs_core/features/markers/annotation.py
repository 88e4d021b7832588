"""A project's genes and GO terms, and those that lie around a finding."""

from dataclasses import dataclass

import pandas as pd

from gs_core.features.data import FileRef, Files
from gs_core.features.markers.findings import TraitFindings
from gs_core.ingest.genotypes.annotation import read_genes, read_terms, terms_in
from gs_core.methods.association.genes import genes_in


@dataclass(frozen=True)
class Annotation:
    """The uploaded GFF3 file of genes, and the table of their GO terms."""

    genes: FileRef | None = None
    terms: FileRef | None = None

    def read(self, files: Files) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Read the genes and their GO terms. Without a table of terms, they are those that the GFF3 file gives."""
        assert self.genes is not None
        genes = read_genes(files.source(self.genes))
        terms = read_terms(files.source(self.terms), genes) if self.terms else terms_in(genes)
        return genes, terms


@dataclass(frozen=True, eq=False)
class Region:
    """A stretch of a chromosome in base pairs, with its genes and the tests of its markers."""

    start: float
    end: float
    genes: pd.DataFrame
    markers: pd.DataFrame


def genes_around(
    findings: TraitFindings,
    genes: pd.DataFrame,
    terms: pd.DataFrame,
    *,
    chromosome: str,
    start: float,
    end: float,
    flank: float,
) -> Region:
    """Find the genes and tested markers from `start` to `end` and `flank` base pairs on each side.

    The genes get a column `terms`, which lists their GO terms.
    """
    start = max(start - flank, 0)
    end = end + flank
    inside = genes_in(genes, findings.places, chromosome, start, end)
    their_terms = terms[terms["gene"].isin(inside["gene"])]
    labels = (their_terms["term"] + " " + their_terms["name"]).str.strip()
    inside = inside.assign(terms=inside["gene"].map(labels.groupby(their_terms["gene"]).agg("; ".join)))
    tested = findings.markers.dropna(subset=["position", "p_value"])
    markers = tested[(tested["chromosome"] == chromosome) & tested["position"].between(start, end)]
    return Region(start, end, inside, markers)
