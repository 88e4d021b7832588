"""A data set: which files, read how, and what they hold together."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import pandas as pd

from gs_core.analyses.environments import join_environments
from gs_core.data.environments import Environments
from gs_core.data.errors import InputError, counted, listed
from gs_core.data.genotypes import Genotypes
from gs_core.data.phenotypes import Phenotypes
from gs_core.genetics.qc import MarkerRules
from gs_core.readers.environments import read_environments, read_soil
from gs_core.readers.genotypes import GenotypeOptions, GenotypeReading, join_readings, read_genotypes
from gs_core.readers.marker_map import read_map
from gs_core.readers.phenotypes import PhenotypeOptions, PhenotypeReading, read_phenotypes
from gs_core.readers.records import join_phenotypes
from gs_core.readers.sites import SiteOptions, SiteReading
from gs_core.readers.source import Source
from gs_core.readers.weather import read_weather
from gs_core.weather.seasons import SeasonRules

LOW_CALL_RATE = 0.5
SITE_READERS = {"environments": read_environments, "weather": read_weather, "soil": read_soil, "map": read_map}


@dataclass(frozen=True)
class FileRef:
    name: str
    sha256: str


@dataclass(frozen=True)
class GenotypeFile:
    file: FileRef
    options: GenotypeOptions = field(default_factory=GenotypeOptions)


@dataclass(frozen=True)
class PhenotypeFile:
    file: FileRef
    options: PhenotypeOptions = field(default_factory=PhenotypeOptions)


@dataclass(frozen=True)
class SiteFile:
    """A table of environments, weather or soil, or a map."""

    file: FileRef
    options: SiteOptions = field(default_factory=SiteOptions)


@dataclass(frozen=True)
class DataSpec:
    genotypes: tuple[GenotypeFile, ...] = ()
    phenotypes: tuple[PhenotypeFile, ...] = ()
    markers: MarkerRules = field(default_factory=MarkerRules)
    environments: tuple[SiteFile, ...] = ()
    weather: tuple[SiteFile, ...] = ()
    soil: tuple[SiteFile, ...] = ()
    map: tuple[SiteFile, ...] = ()
    seasons: SeasonRules = field(default_factory=SeasonRules)

    @property
    def files(self) -> list[FileRef]:
        return [entry.file for kind in ("genotypes", "phenotypes", *SITE_READERS) for entry in getattr(self, kind)]


class Files(ABC):
    """Where the content behind a spec's hashes is found."""

    @abstractmethod
    def source(self, file: FileRef) -> Source: ...

    def genotypes(self, entry: GenotypeFile, known_lines: Collection[str]) -> GenotypeReading:
        return read_genotypes(self.source(entry.file), entry.options, known_lines)

    def phenotypes(self, entry: PhenotypeFile) -> PhenotypeReading:
        return read_phenotypes(self.source(entry.file), entry.options)

    def site_table(self, kind: str, entry: SiteFile) -> SiteReading:
        return SITE_READERS[kind](self.source(entry.file), entry.options)


class FilesInMemory(Files):
    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}

    def add(self, source: Source) -> FileRef:
        self._contents[source.sha256] = source.content
        return FileRef(source.name, source.sha256)

    def source(self, file: FileRef) -> Source:
        return Source(file.name, self._contents[file.sha256])


@dataclass(frozen=True, eq=False)
class Dataset:
    genotypes: Genotypes | None
    phenotypes: Phenotypes
    genotype_source: str
    notes: tuple[str, ...]
    environments: Environments
    marker_map: pd.DataFrame | None

    @cached_property
    def genotyped(self) -> pd.Index:
        return self.genotypes.line_index if self.genotypes else pd.Index([], dtype=str)

    @cached_property
    def phenotyped(self) -> pd.Index:
        return pd.Index(self.phenotypes.records["line"].unique())

    @property
    def predictable(self) -> pd.Index:
        """Without markers, only lines with records of their own."""
        return self.genotyped if self.genotypes else self.phenotyped

    @cached_property
    def line_counts(self) -> dict[str, int]:
        both = int(self.phenotyped.isin(self.genotyped).sum())
        return {"genotyped": len(self.genotyped), "phenotyped": len(self.phenotyped), "both": both}

    def require_genotypes(self) -> Genotypes:
        """The genotypes, if they can be joined to the phenotypes."""
        if self.genotypes is None:
            raise InputError("This needs marker data. Add a genotype file (--genotypes).")
        named = self.phenotyped if len(self.phenotyped) else self.phenotypes.lines.index
        if not named.isin(self.genotyped).any():
            raise InputError(
                f"{self.genotype_source} and {self.phenotypes.source} have no line IDs in common. The genotypes "
                f"name {listed(self.genotyped, 3)}; the phenotypes name {listed(named, 3)}. Spell the IDs alike in "
                "both, or check which column holds them (--column line=NAME) and which way the genotypes lie "
                "(--lines-in)."
            )
        return self.genotypes


def lines_named(readings: Sequence[PhenotypeReading]) -> frozenset[str]:
    """Before filters, so that a change of filter does not have the genotypes read again."""
    return frozenset(line for reading in readings for line in reading.cells[reading.line_column].unique())


def load_dataset(spec: DataSpec, files: Files) -> Dataset:
    if not spec.phenotypes:
        raise InputError("There are no phenotypes. Add a phenotype file (--phenotypes).")
    readings = [files.phenotypes(entry) for entry in spec.phenotypes]
    refuse_twice_given(readings)
    known = lines_named(readings)
    parts = [files.genotypes(entry, known) for entry in spec.genotypes]
    names = [entry.file.name for entry in spec.genotypes]
    listed_families = {line: family for part in parts for line, family in part.families.items()}
    phenotypes, notes = join_phenotypes(readings, listed_families)
    notes += [note for part in parts for note in part.notes]
    source = ", ".join(names)
    genotypes = _called(join_readings(parts, names), source, notes) if parts else None
    sites = {kind: [files.site_table(kind, entry) for entry in getattr(spec, kind)] for kind in SITE_READERS}
    environments = join_environments(
        phenotypes, sites["environments"], sites["soil"], sites["weather"], spec.seasons, notes
    )
    marker_map = _placed(sites["map"], genotypes, notes) if genotypes and spec.map else None
    return Dataset(genotypes, phenotypes, source, tuple(notes), environments, marker_map)


def _placed(maps: Sequence[SiteReading], genotypes: Genotypes, notes: list[str]) -> pd.DataFrame:
    rows = pd.concat([reading.rows for reading in maps]).groupby(level=0).first()
    unplaced = pd.Index(genotypes.markers).difference(rows.index)
    if len(unplaced) == len(genotypes.markers):
        raise InputError(
            f"{maps[0].file}: no marker ({listed(rows.index, 3)}) is in the genotypes ({listed(unplaced, 3)}). "
            "Spell the names alike."
        )
    if len(unplaced):
        notes.append(f"{maps[0].file}: no position for {counted(len(unplaced), 'marker')} ({listed(unplaced, 3)}).")
    return rows


def refuse_twice_given(readings: Sequence[PhenotypeReading]) -> None:
    for first, second in combinations(readings, 2):
        if first.key == second.key:
            raise InputError(f"{first.file} and {second.file} are the same table, so it would count twice. Remove one.")


def _called(genotypes: Genotypes, source: str, notes: list[str]) -> Genotypes:
    """Without lines that have no call: imputed whole, they would be ranked on nothing."""
    rates, lines = genotypes.call_rates, genotypes.line_index
    if len(few := lines[(rates > 0) & (rates < LOW_CALL_RATE)]):
        notes.append(
            f"{source}: more than half of the calls are missing for {counted(len(few), 'line')} ({listed(few, 3)}). "
            "Their predictions are pulled towards the mean."
        )
    if len(empty := lines[rates == 0]):
        notes.append(f"{source}: no calls at all for {counted(len(empty), 'line')} ({listed(empty, 3)}): left out.")
        return genotypes.select(lines[rates > 0])
    return genotypes
