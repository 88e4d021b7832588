"""Applies the corrections that a user accepted from a check of parents. The files stay as they came."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.files import CorrectedParents, DataSpec, GenotypeFile, SampleSwap
from gs_core.features.data.sibships import with_families
from gs_core.ingest.relatives.parents import SIDES
from gs_core.ingest.relatives.pedigree import refuse_loops
from gs_core.methods.genetics.imputation import spread_over

TELLING_MARKERS = 60
FEWEST_TELLING = 5
# What the message on a loop gives as the file.
SOURCE = "Corrected parents"


def _table_of(corrections: Sequence[CorrectedParents], aliases: Mapping[str, str]) -> pd.DataFrame:
    rows = pd.DataFrame([(one.line, one.mother, one.father) for one in corrections], columns=["name", *SIDES])
    return rows.map(lambda name: aliases.get(name, name)).drop_duplicates("name", keep="last").set_index("name")


def with_corrected_parents(pedigree: pd.DataFrame | None, spec: DataSpec) -> pd.DataFrame | None:
    """Give the corrected lines their new parents, whatever the files say. A loop is refused."""
    if not spec.corrected_parents:
        return pedigree
    corrected = _table_of(spec.corrected_parents, spec.aliases)
    if pedigree is not None:
        names = pedigree.index.union(corrected.index, sort=False).rename(pedigree.index.name)
        corrected = corrected.combine_first(pedigree).loc[names, SIDES]
    refuse_loops(corrected, SOURCE)
    return corrected


def correction_notes(spec: DataSpec) -> list[Message]:
    """Say where the data differ from their files."""
    notes = []
    if corrected := [one.line for one in spec.corrected_parents]:
        notes.append(Message("parentage.corrected", count=len(corrected), lines=corrected))
    if exchanged := [name for swap in spec.swaps for name in (swap.line, swap.other)]:
        notes.append(Message("parentage.exchanged", lines=exchanged))
    return notes


def with_corrected_families(phenotypes: Phenotypes, pedigree: pd.DataFrame, spec: DataSpec) -> Phenotypes:
    """Take each corrected line out of a family whose parents it does not have, and into the one whose parents it has.

    A family's parents are those of most of its members, so that a family of half sibs has only its mother.
    """
    corrected = _table_of(spec.corrected_parents, spec.aliases)
    families = phenotypes.lines["family"].replace("", None).dropna()
    members = pedigree[(pedigree[SIDES] != "").any(axis=1)].join(families, how="inner")
    witnesses = members[~members.index.isin(corrected.index)]
    parents_of = _family_parents(members) | _family_parents(witnesses)
    by_parents: dict[frozenset[str], str] = {}
    for family in [*witnesses["family"].value_counts().index, *members["family"].value_counts().index]:
        by_parents.setdefault(parents_of[family], family)

    moves = {}
    has_witnesses = set(witnesses["family"])
    for line, mother, father, family in members[members.index.isin(corrected.index)].itertuples():
        parents = frozenset((mother, father))
        if not parents_of[family] <= parents:
            of_half_sibs = (
                "" if mother == father or len(parents_of[family]) > 1 else by_parents.get(frozenset([mother]))
            )
            moves[line] = by_parents.get(parents) or of_half_sibs or ""
        elif family not in has_witnesses and by_parents.get(parents) in has_witnesses:
            moves[line] = by_parents[parents]
    return with_families(phenotypes, pd.Series(moves, dtype=str))


def _family_parents(members: pd.DataFrame) -> dict[str, frozenset[str]]:
    """Give the parents that more than half of each family's members have."""
    found = {}
    for family, sibs in members.groupby("family"):
        counts = pd.concat([sibs["mother"], sibs["father"][sibs["father"] != sibs["mother"]]]).value_counts()
        found[str(family)] = frozenset(counts.index[counts > len(sibs) / 2]) - {""}
    return found


def swap_of(line: str, other: str, genotypes: Genotypes, spec: DataSpec) -> SampleSwap:
    """Describe the exchange of two lines' samples, with calls by which they can be known in later files."""
    calls = np.rint(as_floats(genotypes.dosages[genotypes.rows_of([line, other])]))
    differing = np.flatnonzero(np.abs(calls[0] - calls[1]) > 0)
    columns = differing[spread_over(len(differing), TELLING_MARKERS)]
    return SampleSwap(
        line=line,
        other=other,
        files=tuple(entry.file.sha256 for entry in spec.genotypes),
        markers=tuple(genotypes.markers[at] for at in columns),
        alleles=tuple(genotypes.counted_alleles[at] if genotypes.counted_alleles else "" for at in columns),
        under_line=tuple(map(int, calls[0, columns])),
        under_other=tuple(map(int, calls[1, columns])),
    )


def sample_names(genotypes: Genotypes, entry: GenotypeFile, spec: DataSpec) -> tuple[str, ...]:
    """Give the names of one file's samples, with each exchanged sample under the line that it belongs to.

    A sample is known by its calls. So an exchange follows it into a new file, and leaves alone a file that the
    laboratory has put right. A sample that has too few of those calls is exchanged only in the files of that time.
    """
    if not spec.swaps:
        return genotypes.lines
    names = list(genotypes.lines)
    lines = pd.Index([spec.aliases.get(name, name) for name in names])
    markers = pd.Index(genotypes.markers)
    for swap in spec.swaps:
        columns = markers.get_indexer(pd.Index(swap.markers))
        known = np.array([swap.under_line, swap.under_other], float)
        if genotypes.counted_alleles:
            counted = [genotypes.counted_alleles[at] for at in columns]
            is_turned = [allele not in ("", now) for allele, now in zip(swap.alleles, counted, strict=True)]
            known = np.where(is_turned, genotypes.ploidy - known, known)
        pair = [spec.aliases.get(name, name) for name in (swap.line, swap.other)]
        for own, partner in ((0, 1), (1, 0)):
            for row in np.flatnonzero(lines == pair[own]):
                differences = np.abs(known - as_floats(genotypes.dosages[row, columns]))[:, columns >= 0]
                distances = np.nansum(differences, axis=1)
                is_known = np.isfinite(differences[0]).sum() >= FEWEST_TELLING
                if distances[own] < distances[partner] if is_known else entry.file.sha256 in swap.files:
                    names[row] = pair[partner]
    return tuple(names)
