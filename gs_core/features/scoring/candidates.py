"""Reads new candidates and lines them up with a saved model's markers, or says why that would mislead."""

from gs_core.domain.alleles import seem_opposed
from gs_core.domain.errors import InputError, listed, quoted
from gs_core.domain.genotypes import Genotypes
from gs_core.features.common.reference import Reference, with_places
from gs_core.features.data import DataSpec, Files, genotypes_of, map_of
from gs_core.ingest.genotypes.reading import Known
from gs_core.methods.genetics.alignment import ABSENT, CLASH, NO_CALLS, OTHER_STRAND, UNSURE_STRAND, Alignment, align

# The least share of a model's markers that a score needs, and the fewest markers that a refit does.
LEAST_OVERLAP, FEWEST_FOR_REFIT = 0.3, 100
# Where more of the matched markers have other alleles, the rest agree by chance.
MOST_CLASHES = 0.25


def line_up(data: DataSpec, reference: Reference, files: Files, notes: list[str], *, same_alleles: bool) -> Alignment:
    wanted = reference.genotypes
    source = ", ".join(entry.file.name for entry in data.genotypes)
    given, parts = genotypes_of(data, files, Known(markers=frozenset(wanted.markers)), notes)
    if data.map:
        given = with_places(given, map_of([files.site_table("map", entry) for entry in data.map], given, notes))
    if given.ploidy != wanted.ploidy:
        raise InputError(
            f"{source} has ploidy {given.ploidy}, and the model {wanted.ploidy}. "
            "If it should not, give the ploidy (--ploidy)."
        )
    alignment = align(given, wanted)
    _refuse_other_panel(source, given, alignment, wanted)
    if not alignment.used.any():
        raise InputError(
            f"{source} has none of the model's markers with the same alleles. It names {listed(given.markers, 3)}, "
            f"and the model {listed(wanted.markers, 3)}. Spell them alike, or give both their positions (--map)."
        )
    for part in parts:
        if reference.coding and not part.stated and part.coding != reference.coding:
            raise InputError(
                f"{source} looks coded {part.coding}, and the training lines were {reference.coding}. "
                "State its coding (--coding)."
            )
    if not (given.counted_alleles and wanted.counted_alleles):
        if not same_alleles:
            _refuse_doubtful_alleles(source, given, alignment, wanted)
        notes.append(
            f"{source}: without allele letters on both sides, its calls are taken to count the model's alleles."
        )
    notes += _marker_notes(alignment)
    return alignment


def _refuse_other_panel(source: str, given: Genotypes, alignment: Alignment, wanted: Genotypes) -> None:
    matched = alignment.report[~alignment.report["status"].isin((ABSENT, NO_CALLS))]
    if len(clashes := matched[matched["status"] == CLASH]) > MOST_CLASHES * len(matched):
        marker, in_file = clashes.iloc[0][["marker", "marker_in_file"]]
        ours, theirs = (
            quoted("/".join(filter(None, (*own.other_alleles, *own.counted_alleles))))
            for own in (wanted.at_markers([marker]), given.at_markers([in_file]))
        )
        raise InputError(
            f"{source}: {len(clashes):,} of the {len(matched):,} markers that it shares with the model have other "
            f"alleles: {quoted(marker)} is {theirs} here, and {ours} in training. They are other markers, or their "
            "alleles are named in another way. Export the candidates as the training lines were."
        )


def _refuse_doubtful_alleles(source: str, given: Genotypes, alignment: Alignment, wanted: Genotypes) -> None:
    cure = "Export both in a format with allele letters, or confirm that they count the same alleles (--same-alleles)."
    if given.counted_alleles or wanted.counted_alleles:
        raise InputError(
            f"{source}: only one of this file and the training genotypes says which alleles it counts. {cure}"
        )
    if seem_opposed(wanted, alignment.genotypes):
        raise InputError(
            f"{source}: alleles that are common in the training lines are rare here, "
            f"so the other allele seems to be counted. {cure}"
        )


def _marker_notes(alignment: Alignment) -> list[str]:
    report = alignment.report
    findings = {
        "are on the other strand, and were turned": report["status"] == OTHER_STRAND,
        "have other alleles than in training, and were left out": report["status"] == CLASH,
        "are A/T or C/G and were left out, since other markers show a change of strand": report["status"]
        == UNSURE_STRAND,
        "are A/T or C/G, so ambiguous. No marker shows a change of strand, so their letters were trusted": report[
            "ambiguous_strand"
        ]
        & alignment.used,
    }
    return [
        f"Of the markers, {found.sum():,} ({listed(report.loc[found, 'marker'], 3)}) {what}."
        for what, found in findings.items()
        if found.any()
    ]


def check_overlap(alignment: Alignment, *, refit: bool) -> None:
    n_used, n_all = int(alignment.used.sum()), len(alignment.used)
    if n_used < (min(FEWEST_FOR_REFIT, LEAST_OVERLAP * n_all) if refit else LEAST_OVERLAP * n_all):
        cure = (
            "Train again on the shared markers"
            if n_used >= FEWEST_FOR_REFIT
            else "Genotype the candidates on more of them"
        )
        raise InputError(
            f"The candidates have only {n_used:,} of the model's {n_all:,} markers ({n_used / n_all:.0%}). "
            f"That overlap is too small for a score to mean anything. {cure}."
        )


def overlap_counts(alignment: Alignment) -> dict[str, int]:
    report = alignment.report
    by_position = int(((report["matched_by"] == "position") & alignment.used).sum())
    counts = {"in the model": len(report), "shared": int(alignment.used.sum()), "matched by position": by_position}
    return counts | {status: int(n) for status, n in report["status"].value_counts().items()}
