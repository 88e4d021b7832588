"""A data set's genotypes with their map and pedigree, for work that needs no phenotypes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.labels import keyword
from gs_core.domain.messages import Message
from gs_core.features.data.corrections import with_corrected_parents
from gs_core.features.data.dataset import genotypes_of, lines_named, load_dataset, map_of, pedigree_of
from gs_core.features.data.files import DataSpec, Files
from gs_core.features.data.present import Present
from gs_core.methods.genetics.linkage import Linkage, MapRules, Unit, linkage_of

UNIT_ENDING = re.compile("(cm|mbp?|(?<!k)bp)$")
UNITS: dict[str, Unit] = {"cm": "cM", "mb": "Mb", "mbp": "Mb", "bp": "bp"}


@dataclass(frozen=True, eq=False)
class GenotypeSet:
    """The calls of all genotype files, with a gap wherever a line's panel lacks a marker.

    `map_unit` is the unit in the heading of the map's positions. `pedigree` has a mother and a father by line, and
    includes the parents that phenotype files name. `named_families` are those that phenotype files give, by line.
    """

    genotypes: Genotypes
    marker_map: pd.DataFrame | None
    map_unit: Unit | None
    pedigree: pd.DataFrame | None
    notes: tuple[Message, ...]
    named_families: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))

    @property
    def families(self) -> pd.Series:
        """By line, its two parents as a family's name or, failing those, the family that the phenotypes name."""
        return families_by_parents(self.pedigree, self.named_families)

    def linkage(self) -> Linkage:
        """Give the genetic distances between the markers. Without a map, no marker is placed."""
        return linkage_of(self.marker_map, pd.Index(self.genotypes.markers), MapRules(), self.map_unit)[0]


def load_genotype_set(spec: DataSpec, files: Files) -> GenotypeSet:
    """Read the genotypes, the map and the pedigree together. Refuse data that have no genotypes."""
    if not spec.genotypes:
        raise InputError(Message("data.no_genotypes"))
    used = _used_part(spec)
    return files.once(("genotype set", used), lambda: _read_genotype_set(used, files))


def _used_part(spec: DataSpec) -> DataSpec:
    """Give the part of the data that a `GenotypeSet` is read from."""
    records = replace(spec.as_confirmed.records_only, clones=spec.clones)
    return replace(records, genotypes=spec.genotypes, map=spec.map, repeats=spec.repeats, swaps=spec.swaps)


def genotype_data_now(
    earlier: DataSpec, present: Present, used_part: Callable[[DataSpec], DataSpec] = _used_part
) -> DataSpec:
    """Give the data for new work on genotypes, which are the `earlier` ones if their `used_part` is the same.

    Until any data are confirmed, they are those of the Data page's draft.
    """
    now = present.data if present.facts.version else present.drafts.draft("data", DataSpec) or earlier
    return earlier if used_part(now) == used_part(earlier) or not now.genotypes else now


def _read_genotype_set(spec: DataSpec, files: Files) -> GenotypeSet:
    notes: list[Message] = []
    known = lines_named([files.phenotypes(entry) for entry in spec.phenotypes])
    genotypes, _ = genotypes_of(spec, files, known, notes)
    # Sparse panels are what this work is for, so they need no warning.
    notes = [note for note in notes if note.id != "calls.mostly_missing"]
    maps = [files.site_table("map", entry) for entry in spec.map]
    pedigrees = [files.site_table("pedigree", entry) for entry in spec.pedigree]
    notes += [note for table in (*maps, *pedigrees) for note in table.notes]
    families = pd.Series(dtype=str)
    if spec.phenotypes:
        records = load_dataset(spec.records_only, files)
        pedigree = records.pedigree
        families = records.phenotypes.families
    else:
        pedigree = pedigree_in_files(spec, files)
    marker_map = map_of(maps, genotypes, notes)
    return GenotypeSet(genotypes, marker_map, map_unit_in_heading(spec, files), pedigree, tuple(notes), families)


def pedigree_in_files(spec: DataSpec, files: Files) -> pd.DataFrame | None:
    """Join the spec's pedigree files, under its aliases and with its corrections. None if there is no pedigree."""
    tables = [files.site_table("pedigree", entry) for entry in spec.pedigree]
    return with_corrected_parents(pedigree_of(tables, spec.aliases), spec)


def families_by_parents(pedigree: pd.DataFrame | None, named: pd.Series) -> pd.Series:
    """Give each line its two parents as a family's name or, failing those, the family that is `named` for it."""
    if pedigree is None:
        return named
    crossed = pedigree.loc[(pedigree[["mother", "father"]] != "").all(axis=1), ["mother", "father"]]
    by_parents = pd.Series([" × ".join(sorted(parents)) for parents in crossed.to_numpy()], crossed.index, str)
    return by_parents.combine_first(named)


def map_unit_in_heading(data: DataSpec, files: Files) -> Unit | None:
    """Return the unit that the map files name in the heading of their positions, or None if they name none."""
    units: set[Unit] = set()
    for entry in data.map:
        for column, role in files.site_table("map", entry).roles.items():
            ending = UNIT_ENDING.search(keyword(column))
            if role == "position" and ending:
                units.add(UNITS[ending[0]])
    if len(units) > 1:
        raise InputError(Message("crosses.mixed_map_units", units=sorted(units)))
    return next(iter(units), None)
