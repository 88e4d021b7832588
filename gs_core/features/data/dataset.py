"""What a data set's files hold together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import pandas as pd

from gs_core.domain.environments import Environments
from gs_core.domain.errors import InputError, counted, listed
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.matching import spoilt_names, suggest_aliases
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.domain.relationship import Relationship
from gs_core.features.data.environments import join_environments
from gs_core.features.data.files import SITE_READERS, DataSpec, Files
from gs_core.features.data.relatives import hybrids_in, omics_of, with_inferred, with_recorded_parents
from gs_core.ingest.genotypes.formats.calls import GenotypeReading
from gs_core.ingest.genotypes.joining import Samples, gather_samples
from gs_core.ingest.genotypes.marker_map import map_in
from gs_core.ingest.genotypes.reading import Known
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.relatives.pedigree import refuse_loops
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.models.contract import Inputs

LOW_CALL_RATE = 0.5


@dataclass(frozen=True, eq=False)
class Dataset:
    """`coding` is that of the genotypes, if they were numbers whose coding had to be found."""

    genotypes: Genotypes | None
    phenotypes: Phenotypes
    genotype_source: str
    notes: tuple[str, ...]
    environments: Environments
    marker_map: pd.DataFrame | None
    pedigree: pd.DataFrame | None = None
    relationship: Relationship | None = None
    coding: str = ""
    hybrids: pd.DataFrame | None = None
    omics: dict[str, pd.DataFrame] = field(default_factory=dict)

    def inputs(self, rules: MarkerRules) -> Inputs:
        groups = self.phenotypes.plots.groupby("line")["maturity_group"].max()
        about_lines = self.genotypes, rules, self.phenotypes.families, ()
        relatives = self.relationship, self.pedigree, self.hybrids, self.omics
        return Inputs(*about_lines, self.environments, self.marker_map, groups, *relatives)

    @cached_property
    def offers(self) -> set[str]:
        """The needs of models that it meets, and "ungenotyped" if many tested lines have only a pedigree."""
        inputs = self.inputs(MarkerRules())
        tested = self.phenotyped
        further = {
            "environments": self.phenotypes.records["environment"].nunique() > 1,
            "ungenotyped": (tested.isin(inputs.related_lines) & ~tested.isin(self.genotyped)).mean() > 0.05,
        }
        return inputs.offers | {name for name, holds in further.items() if holds}

    @cached_property
    def genotyped(self) -> pd.Index:
        """Without markers, the lines of the relationship matrix."""
        known = self.genotypes or self.relationship
        return known.line_index if known else pd.Index([], dtype=str)

    @cached_property
    def phenotyped(self) -> pd.Index:
        return pd.Index(self.phenotypes.records["line"].unique())

    @property
    def predictable(self) -> pd.Index:
        """Without markers, only lines with records of their own."""
        return self.genotyped if len(self.genotyped) else self.phenotyped

    @cached_property
    def line_counts(self) -> dict[str, int]:
        both = int(self.phenotyped.isin(self.genotyped).sum())
        return {"genotyped": len(self.genotyped), "phenotyped": len(self.phenotyped), "both": both}

    def require_genotypes(self) -> Genotypes:
        if self.genotypes is None:
            raise InputError(Message("data.no_genotypes"))
        self.require_shared_lines()
        return self.genotypes

    def require_shared_lines(self) -> None:
        if self.line_counts["both"]:
            return
        named = self.phenotyped if len(self.phenotyped) else self.phenotypes.lines.index
        if not named.isin(self.genotyped).any() and not self._is_linked_by_pedigree(named):
            cure = self._likely_matches(named) or Message("data.spell_alike")
            raise InputError(
                Message(
                    "data.no_shared_lines",
                    genotype_file=self.genotype_source,
                    phenotype_file=self.phenotypes.source,
                    genotyped=self.genotyped,
                    phenotyped=named,
                    cure=cure,
                )
            )

    def _is_linked_by_pedigree(self, named: pd.Index) -> bool:
        related = self.inputs(MarkerRules()).related_lines
        return bool(named.isin(related).any() and self.genotyped.isin(related).any())

    def match_advice(self, recorded: pd.Index) -> str:
        """A sentence for a note on the recorded names that may be genotyped under another spelling, or ""."""
        return str(self._likely_matches(recorded) or "")

    def _likely_matches(self, recorded: pd.Index) -> Message | None:
        found = suggest_aliases(recorded, self.genotyped)
        if found.empty:
            return None
        return Message("data.names_may_match", count=len(found), alias=found.at[0, "alias"], line=found.at[0, "line"])


def lines_named(readings: Sequence[PhenotypeReading]) -> Known:
    """Before filters, so that a change of filter does not have the genotypes read again."""
    return Known(frozenset(line for reading in readings for line in reading.cells[reading.line_column].unique()))


def samples_of(spec: DataSpec, files: Files, known: Known) -> tuple[Samples, list[GenotypeReading]]:
    parts = [files.genotypes(entry, known) for entry in spec.genotypes]
    return gather_samples(parts, [entry.file.name for entry in spec.genotypes], spec.aliases), parts


def genotypes_of(
    spec: DataSpec, files: Files, known: Known, notes: list[str]
) -> tuple[Genotypes, list[GenotypeReading]]:
    samples, parts = samples_of(spec, files, known)
    for entry, part in zip(spec.genotypes, parts, strict=True):
        notes += [*part.notes, *spoilt_names(entry.file.name, part.genotypes.lines)]
    source = ", ".join(entry.file.name for entry in spec.genotypes)
    return _called(samples.joined(spec.repeats, notes), source, notes), parts


def load_dataset(spec: DataSpec, files: Files) -> Dataset:
    """Read the files together. The marker filters play no part, so a change of them has nothing read again."""
    return files.once(replace(spec, markers=MarkerRules()), lambda: _read_dataset(spec, files))


def _read_dataset(spec: DataSpec, files: Files) -> Dataset:
    if not spec.phenotypes:
        raise InputError(Message("data.no_phenotypes"))
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    refuse_twice_given(readings)
    notes: list[str] = []
    aliases = spec.aliases
    genotypes, parts = genotypes_of(spec, files, lines_named(readings), notes) if spec.genotypes else (None, [])
    families = {aliases.get(line, line): family for part in parts for line, family in part.families.items()}
    renamed = [replace(own, rows=own.rows.assign(line=under_aliases(own.rows["line"], aliases))) for own in readings]
    phenotypes, first_notes = join_phenotypes(renamed, families)
    sites = {kind: [files.site_table(kind, entry) for entry in getattr(spec, kind)] for kind in SITE_READERS}
    environments = join_environments(
        phenotypes, sites["environments"], sites["soil"], sites["weather"], spec.seasons, notes
    )
    notes += [
        note for kind in ("map", "pedigree", "relationship", "omics") for own in sites[kind] for note in own.notes
    ]
    marker_map = map_of(sites["map"], genotypes, notes) if genotypes else None
    if genotypes and spec.relationship:
        notes.append(
            f"{spec.relationship[0].file.name} stands for the pedigree. GBLUP takes its relationships from markers."
        )
    source = ", ".join(entry.file.name for entry in spec.genotypes or spec.relationship)
    pedigree = with_recorded_parents(
        pedigree_of(sites["pedigree"], aliases), phenotypes.plots, phenotypes.source, aliases, notes
    )
    tested = pd.Index(phenotypes.records["line"].unique())
    genotyped = pd.Index(genotypes.lines if genotypes else [])
    hybrids = hybrids_in(pedigree, tested, genotyped)
    if (hybrids) is not None and genotypes:
        genotypes = with_inferred(genotypes, hybrids, notes)
        genotyped = genotypes.line_index
    omics = omics_of(sites["omics"], tested.union(genotyped), aliases, notes)
    coding = next((part.coding for part in parts if not part.genotypes.counted_alleles), "")
    further = pedigree, _relationship(sites["relationship"], aliases), coding, hybrids, omics
    return Dataset(genotypes, phenotypes, source, (*first_notes, *notes), environments, marker_map, *further)


def under_aliases(names: pd.Series, aliases: Mapping[str, str]) -> pd.Series:
    return names.map(lambda name: aliases.get(name, name)) if aliases else names


def pedigree_of(readings: Sequence[SiteReading], aliases: Mapping[str, str]) -> pd.DataFrame | None:
    if not readings:
        return None
    files = ", ".join(reading.file for reading in readings)
    rows = pd.concat([reading.rows for reading in readings]).reset_index().apply(under_aliases, args=(aliases,))
    by_line = rows.replace("", None).groupby("name")
    for line in by_line.nunique().max(axis=1).loc[lambda n: n > 1].index[:1]:
        raise InputError(Message("pedigree.files_disagree", files=files, line=line))
    refuse_loops(pedigree := by_line.first().fillna(""), files)
    return pedigree


def _relationship(readings: Sequence[SiteReading], aliases: Mapping[str, str]) -> Relationship | None:
    if len(readings) > 1:
        raise InputError(Message("relationship.several", files=(reading.file for reading in readings)))
    if not readings:
        return None
    lines = pd.Index([aliases.get(name, name) for name in readings[0].rows.index])
    for line in lines[lines.duplicated()][:1]:
        raise InputError(Message("relationship.aliases_collide", file=readings[0].file, line=line))
    return Relationship(lines, readings[0].rows.to_numpy())


def map_of(maps: Sequence[SiteReading], genotypes: Genotypes, notes: list[str]) -> pd.DataFrame | None:
    """Without a map, the positions that the genotype files give."""
    if not maps:
        return map_in(genotypes)
    rows = pd.concat([reading.rows for reading in maps]).groupby(level=0).first()
    unplaced = pd.Index(genotypes.markers).difference(rows.index)
    if len(unplaced) == len(genotypes.markers):
        raise InputError(Message("map.no_marker_shared", file=maps[0].file, mapped=rows.index, genotyped=unplaced))
    if len(unplaced):
        notes.append(f"{maps[0].file}: no position for {counted(len(unplaced), 'marker')} ({listed(unplaced, 3)}).")
    return rows


def refuse_twice_given(readings: Sequence[PhenotypeReading]) -> None:
    for first, second in combinations(readings, 2):
        if first.key == second.key:
            raise InputError(Message("data.same_table_twice", file=first.file, other_file=second.file))


def _called(genotypes: Genotypes, source: str, notes: list[str]) -> Genotypes:
    """Without lines that have no call: imputed whole, they would be ranked on nothing."""
    rates = genotypes.call_rates
    lines = genotypes.line_index
    few = lines[(rates > 0) & (rates < LOW_CALL_RATE)]
    if len(few):
        notes.append(
            f"{source}: more than half of the calls are missing for {counted(len(few), 'line')} ({listed(few, 3)}). "
            "Their predictions are pulled towards the mean."
        )
    empty = lines[rates == 0]
    if len(empty):
        notes.append(f"{source}: no calls at all for {counted(len(empty), 'line')} ({listed(empty, 3)}): left out.")
        return genotypes.select(lines[rates > 0])
    return genotypes
