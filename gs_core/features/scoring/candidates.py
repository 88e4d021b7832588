"""Reads new candidates and aligns them to a saved model's markers, or says why that would mislead."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from gs_core.domain.alleles import seem_opposed
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.common.reference import Reference, with_places
from gs_core.features.data import (
    DataSpec,
    FileRef,
    Files,
    GenotypeFile,
    SiteFile,
    coding_in_words,
    genotypes_and_maps,
    genotypes_of,
    map_of,
)
from gs_core.ingest.genotypes.reading import Known
from gs_core.ingest.source import Source
from gs_core.methods.genetics.alignment import ABSENT, CLASH, NO_CALLS, OTHER_STRAND, UNSURE_STRAND, Alignment, align

# If a larger share of the matched markers have other alleles, the rest agree only by chance.
MOST_CLASHES = 0.25


def with_uploads(candidates: DataSpec, uploads: Sequence[Source], store: Callable[[Source], FileRef]) -> DataSpec:
    """Store new uploads, and add them to the candidates' files. A file that is there already is passed over."""
    genotype_sources, map_sources = genotypes_and_maps(uploads)
    held = {file.sha256 for file in candidates.files}

    def new_files(sources: Sequence[Source]) -> list[FileRef]:
        by_content = {source.sha256: source for source in sources if source.sha256 not in held}
        return [store(source) for source in by_content.values()]

    return replace(
        candidates,
        genotypes=(*candidates.genotypes, *map(GenotypeFile, new_files(genotype_sources))),
        map=(*candidates.map, *map(SiteFile, new_files(map_sources))),
    )


def with_pedigree(candidates: DataSpec, project_data: DataSpec) -> DataSpec:
    """Give the candidates the project's corrections of parents, and its pedigree if they have none of their own."""
    pedigree = candidates.pedigree or project_data.pedigree
    return replace(candidates, pedigree=pedigree, corrected_parents=project_data.corrected_parents)


def known_markers(reference: Reference) -> Known:
    """The model's marker names, which help a reader to tell the markers of a file from its lines."""
    return Known(markers=frozenset(reference.genotypes.markers))


def alleles_are_stated(reference: Reference, candidates: Iterable[Genotypes]) -> bool:
    """Whether the model and every candidate file name the counted alleles, so that the user need not confirm them."""
    return bool(reference.genotypes.counted_alleles) and all(genotypes.counted_alleles for genotypes in candidates)


def align_candidates(
    data: DataSpec, reference: Reference, files: Files, notes: list[Message], *, same_alleles: bool
) -> Alignment:
    """Read the candidates' genotypes and recode them to the model's markers and counted alleles.

    Raises an InputError if the ploidy, panel, coding or alleles differ in a way that would give wrong scores.
    """
    training = reference.genotypes
    source = ", ".join(entry.file.name for entry in data.genotypes)
    candidates, readings = genotypes_of(data, files, known_markers(reference), notes)
    if data.map:
        map_tables = [files.site_table("map", entry) for entry in data.map]
        candidates = with_places(candidates, map_of(map_tables, candidates, notes))
    if candidates.ploidy != training.ploidy:
        raise InputError(
            Message("scoring.other_ploidy", file=source, ploidy=candidates.ploidy, model_ploidy=training.ploidy)
        )
    alignment = align(candidates, training)
    _refuse_other_panel(source, candidates, training, alignment)
    if not alignment.used.any():
        raise InputError(
            Message("scoring.no_shared_marker", file=source, markers=candidates.markers, model_markers=training.markers)
        )
    for reading in readings:
        if reference.coding and not reading.stated and reading.coding != reference.coding:
            coding, model_coding = map(coding_in_words, (reading.coding, reference.coding))
            raise InputError(Message("scoring.other_coding", file=source, coding=coding, model_coding=model_coding))
    if not alleles_are_stated(reference, [candidates]):
        if not same_alleles:
            _refuse_doubtful_alleles(source, candidates, training, alignment)
        notes.append(Message("scoring.alleles_assumed", file=source))
    notes += _marker_notes(alignment)
    return alignment


def _refuse_other_panel(source: str, candidates: Genotypes, training: Genotypes, alignment: Alignment) -> None:
    """Raise an InputError if many markers have the model's names but other alleles."""
    matched = alignment.report[~alignment.report["status"].isin((ABSENT, NO_CALLS))]
    clashes = matched[matched["status"] == CLASH]
    if len(clashes) <= MOST_CLASHES * len(matched):
        return
    example = clashes.iloc[0]
    raise InputError(
        Message(
            "scoring.other_panel",
            file=source,
            n_clashes=len(clashes),
            n_shared=len(matched),
            marker=example["marker"],
            alleles=_alleles(candidates, example["marker_in_file"]),
            model_alleles=_alleles(training, example["marker"]),
        )
    )


def _alleles(genotypes: Genotypes, marker: str) -> str:
    """One marker's alleles, as in A/G."""
    at_marker = genotypes.at_markers([marker])
    alleles = [allele for allele in (*at_marker.other_alleles, *at_marker.counted_alleles) if allele]
    return "/".join(alleles)


def _refuse_doubtful_alleles(source: str, candidates: Genotypes, training: Genotypes, alignment: Alignment) -> None:
    """Raise an InputError if calls without allele letters may count the other allele than the model does."""
    if candidates.counted_alleles or training.counted_alleles:
        raise InputError(Message("scoring.alleles_on_one_side", file=source))
    if seem_opposed(training, alignment.genotypes):
        raise InputError(Message("scoring.alleles_seem_opposed", file=source))


def _marker_notes(alignment: Alignment) -> list[Message]:
    """Tell of the markers that were turned to the other strand, left out, or used despite an ambiguous strand."""
    report = alignment.report
    turned = report.loc[report["status"] == OTHER_STRAND, "marker"]
    clashing = report.loc[report["status"] == CLASH, "marker"]
    unsure = report.loc[report["status"] == UNSURE_STRAND, "marker"]
    trusted = report.loc[report["ambiguous_strand"] & alignment.used, "marker"]
    notes = [
        Message("scoring.strand_turned", count=len(turned), markers=turned),
        Message("scoring.clashes_left_out", count=len(clashing), markers=clashing),
        Message("scoring.strand_unsure", count=len(unsure), markers=unsure),
        Message("scoring.strand_trusted", count=len(trusted), markers=trusted),
    ]
    return [note for note in notes if note.arguments["count"]]
