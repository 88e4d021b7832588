"""Which lines carry the alleles, haplotypes and known genes that a shortlist requires."""

from dataclasses import dataclass

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.domain.plain import content_key
from gs_core.features.data import DataSpec, KnownGenes, data_for_genes, genotypes_of
from gs_core.features.markers import COUNTED, HAPLOTYPE, MarkersResult, copies_of
from gs_core.features.prediction import PredictionResult
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.library import Library, Run
from gs_core.features.shortlists.spec import GENE, Requirement
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.genetics.alignment import align
from gs_core.methods.selection.shortlist.pool import Fault


@dataclass(frozen=True)
class Carriers:
    """The lines that meet a requirement and those that fall short. Any other has no call.

    `description` says what is required, with the allele spelled as in the genotype file.
    """

    description: Message
    enough: tuple[str, ...]
    too_few: tuple[str, ...]

    def faults(self, entries: pd.Index, marker: str) -> list[Fault]:
        """Bar the entries that have too few copies, and those that have no call."""
        too_few = pd.Series(entries.isin(self.too_few), entries)
        uncalled = ~too_few & ~entries.isin(self.enough)
        return [
            Fault(too_few, Message("shortlist.lacks_allele", requirement=self.description)),
            Fault(uncalled, Message("shortlist.no_call", marker=marker)),
        ]


def carriers_for(requirement: Requirement, run: Run, library: Library) -> Carriers:
    """Find which lines of a run meet a requirement, unless the project has kept the answer.

    It is kept so that the list stays the same where the project is imported without genotypes.
    """
    # An import keeps only the first eight digits of a run's ID.
    asked = run.id[:8], requirement.run[:8], requirement.name, requirement.kind, requirement.copies
    is_gene = requirement.kind == GENE
    # The calls of known genes follow the project's latest files.
    key = "carriers " + (content_key(*asked, library.data) if is_gene else content_key(*asked))
    carriers = library.drafts.draft(key, Carriers)
    if carriers is not None:
        return carriers
    try:
        carriers = (_from_known_genes if is_gene else _from_genotypes)(requirement, run, library)
    except InputError as error:
        raise InputError(Message("shortlist.allele_unknown", name=requirement.name, cause=error.message)) from error
    if library.keep:
        library.keep(key, carriers)
    return carriers


def known_genes_of(library: Library) -> KnownGenes:
    """Give the known genes of the project's latest data, with each line's copies under its present name."""
    if library.data is None or not library.data.known_genes:
        return KnownGenes()
    genes = library.dataset(data_for_genes(library.data, library.files)).known_genes
    return genes.renamed(library.facts.line_name)


def _from_known_genes(requirement: Requirement, run: Run, library: Library) -> Carriers:
    """Look up each line's copies of a gene, under its present name and every former one.

    Candidates that were scored bring genotypes of their own, which are first matched to the alleles of the project's.
    """
    gene = requirement.name
    genes = known_genes_of(library)
    if gene not in genes.least:
        raise InputError(genes.problems.get(gene, Message("genes.unknown")))
    if isinstance(run.result, ScoringResult) and genes.markers_of(gene):
        project_genotypes = library.dataset(library.data or DataSpec()).require_genotypes()
        candidates = genotypes_behind(run, library) or project_genotypes
        genes = genes.with_lines_of(align(candidates, project_genotypes).genotypes).renamed(library.facts.line_name)
    former_names = library.facts.snapshot_of(library.facts.version).register.lines

    def named(is_chosen: pd.Series) -> tuple[str, ...]:
        lines = is_chosen.index[is_chosen]
        return (*lines, *(former for former, present in former_names.items() if present in lines))

    return Carriers(
        description=requirement.description,
        enough=named(genes.least[gene] >= requirement.copies),
        too_few=named(genes.most[gene] < requirement.copies),
    )


def _from_genotypes(requirement: Requirement, run: Run, library: Library) -> Carriers:
    """Count each line's copies, after matching its calls to the alleles of the marker run."""
    scan = library.run(requirement.run).result_as(MarkersResult)
    scanned = library.dataset(scan.summary.spec.data).require_genotypes()
    genotypes = genotypes_behind(run, library) or scanned
    if genotypes is not scanned:
        genotypes = align(genotypes, scanned).genotypes
    copies = copies_of(scan, genotypes, requirement.name, requirement.kind)
    return Carriers(
        description=_spelled(requirement, scanned),
        enough=tuple(copies.index[copies >= requirement.copies]),
        too_few=tuple(copies.index[copies < requirement.copies]),
    )


def _spelled(requirement: Requirement, scanned: Genotypes) -> Message:
    """Name the required allele by its letter or, where the file has only numbers, by the dosage of its homozygote."""
    if requirement.kind == HAPLOTYPE:
        return requirement.description
    marker = scanned.at_markers([requirement.name])
    is_counted = requirement.kind == COUNTED
    letters = marker.counted_alleles if is_counted else marker.other_alleles
    if any(letters):
        return Message("shortlist.lettered_allele", count=requirement.copies, allele=letters[0], name=requirement.name)
    dosage = scanned.ploidy if is_counted else 0
    return Message("shortlist.numbered_allele", count=requirement.copies, dosage=dosage, name=requirement.name)


def genotypes_behind(run: Run, library: Library) -> Genotypes | None:
    """Read the genotypes of the lines that a run predicted or scored, if it had any."""
    result = run.result
    if isinstance(result, ScoringResult):
        markers = Known(markers=frozenset(result.markers["marker"]))
        return genotypes_of(result.summary.spec.candidates, library.files, markers, [])[0]
    if isinstance(result, PredictionResult):
        return library.dataset(result.summary.spec.data).genotypes
    return None
