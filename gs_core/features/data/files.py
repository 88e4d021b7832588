"""Which files a data set has, how they are read, and where their content is found."""

import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from gs_core.atomic import appearing
from gs_core.domain.labels import find_column
from gs_core.domain.plain import content_key, to_json
from gs_core.features.data.input_kinds import KINDS, SITE_READERS
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, GenotypeReading
from gs_core.ingest.genotypes.reading import Known, read_genotypes
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import PhenotypeReading, read_phenotypes
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import SiteOptions, SiteReading
from gs_core.ingest.tables.roles import Role
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.weather.seasons import SeasonRules

T = TypeVar("T")


@dataclass(frozen=True)
class FileRef:
    """A file's name, and the hash under which its content is kept."""

    name: str
    sha256: str


@dataclass(frozen=True)
class GenotypeFile:
    """A genotype file, and how it is to be read."""

    file: FileRef
    options: GenotypeOptions = field(default_factory=GenotypeOptions)


@dataclass(frozen=True)
class PhenotypeFile:
    """A phenotype file, and how it is to be read. `books` are the field books that its plot IDs may belong to."""

    file: FileRef
    options: PhenotypeOptions = field(default_factory=PhenotypeOptions)
    books: tuple[FileRef, ...] = ()

    def for_sheets(self, sheets: Iterable[str]) -> tuple["PhenotypeFile", ...]:
        """Make an entry for each of these sheets of a workbook, with the sheet's name as an environment."""
        tables = (replace(self.options.table, sheet=sheet) for sheet in sheets)
        return tuple(
            replace(self, options=replace(self.options, table=table, sheet_is_environment=True)) for table in tables
        )


@dataclass(frozen=True)
class SiteFile:
    """A table of environments, weather or soil, a map, a pedigree, a relationship matrix, omics or known genes."""

    file: FileRef
    options: SiteOptions = field(default_factory=SiteOptions)


@dataclass(frozen=True)
class TrialSet:
    """A named set of trials, such as a region: these `trials`, and every trial of any year at these `locations`."""

    name: str
    trials: tuple[str, ...] = ()
    locations: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether the set names no trial and no location."""
        return not self.trials and not self.locations


@dataclass(frozen=True)
class LeftOut:
    """A trial that counts in no analysis of one `trait` or, if that is None, of any."""

    trial: str
    trait: str | None
    reason: str


@dataclass(frozen=True)
class Origin:
    """The family and parents that the register gives a clone. One that `is_withdrawn` gets neither."""

    line: str
    family: str = ""
    mother: str = ""
    father: str = ""
    is_withdrawn: bool = False


@dataclass(frozen=True)
class CorrectedParents:
    """The parents that the markers gave a line, in place of those that the files recorded at the time."""

    line: str
    mother: str
    father: str
    recorded_mother: str = ""
    recorded_father: str = ""


@dataclass(frozen=True)
class SampleSwap:
    """Two lines whose samples were in each other's place, in the genotype `files` with these hashes.

    `under_line` and `under_other` are the dosages that stood under each name, at some `markers` where they differ.
    They count the `alleles`, which are empty where the files name none.
    """

    line: str
    other: str
    files: tuple[str, ...]
    markers: tuple[str, ...]
    alleles: tuple[str, ...]
    under_line: tuple[int, ...]
    under_other: tuple[int, ...]


@dataclass(frozen=True)
class DataSpec:
    """The files of a data set, and all that the user has settled about them.

    `aliases` lead from a name in any file to its line. `repeats` settles repeated samples: see `Samples.joined`.
    `corrected_parents` and `swaps` were accepted from a check of parents, and overrule the files.

    The fields from `checks` on hold what the user has said of the files' content. `checks` are checks whatever the
    files say. `excluded` has, by trait, the keys of the records to leave out. A `trial_set` leaves out all other
    trials. The trials that are `left_out` keep their plots and lose their values. `derived` has the formula of each
    trait that is worked out from others, and `derived_as_typed` names those whose inputs are not screened.

    `clones` were promoted before these files were confirmed, so the files may name them. Trials of clones and of whole
    families are never ranked together, and `for_families` says which of the two are wanted.
    """

    genotypes: tuple[GenotypeFile, ...] = ()
    phenotypes: tuple[PhenotypeFile, ...] = ()
    markers: MarkerRules = field(default_factory=MarkerRules)
    environments: tuple[SiteFile, ...] = ()
    weather: tuple[SiteFile, ...] = ()
    soil: tuple[SiteFile, ...] = ()
    map: tuple[SiteFile, ...] = ()
    seasons: SeasonRules = field(default_factory=SeasonRules)
    pedigree: tuple[SiteFile, ...] = ()
    relationship: tuple[SiteFile, ...] = ()
    aliases: dict[str, str] = field(default_factory=dict)
    repeats: dict[str, str] = field(default_factory=dict)
    omics: tuple[SiteFile, ...] = ()
    known_genes: tuple[SiteFile, ...] = ()
    corrected_parents: tuple[CorrectedParents, ...] = ()
    swaps: tuple[SampleSwap, ...] = ()
    checks: tuple[str, ...] = ()
    excluded: dict[str, tuple[str, ...]] = field(default_factory=dict)
    trial_set: TrialSet | None = None
    left_out: tuple[LeftOut, ...] = ()
    derived: dict[str, str] = field(default_factory=dict)
    derived_as_typed: tuple[str, ...] = ()
    clones: tuple[Origin, ...] = ()
    for_families: bool = False

    @property
    def records_only(self) -> "DataSpec":
        """The same data with no files but the phenotypes and the pedigree, which gives the lines their families."""
        return DataSpec().with_records_of(self)

    def with_records_of(self, other: "DataSpec") -> "DataSpec":
        """These data with the phenotypes and pedigree of `other`, and with all that it says of them."""
        return replace(
            self,
            phenotypes=other.phenotypes,
            pedigree=other.pedigree,
            aliases=other.aliases,
            corrected_parents=other.corrected_parents,
            checks=other.checks,
            excluded=other.excluded,
            trial_set=other.trial_set,
            left_out=other.left_out,
            derived=other.derived,
            derived_as_typed=other.derived_as_typed,
            clones=other.clones,
            for_families=other.for_families,
        )

    def with_corrections_of(self, other: "DataSpec") -> "DataSpec":
        """These data with the corrected parents and the exchanged samples of `other`."""
        return replace(self, corrected_parents=other.corrected_parents, swaps=other.swaps)

    @property
    def as_confirmed(self) -> "DataSpec":
        """The files as a version of a project's data has them: without what the user has said of their content."""
        unstated = replace(self, checks=(), excluded={}, trial_set=None, left_out=(), derived={}, derived_as_typed=())
        return replace(unstated, clones=(), for_families=False)

    @property
    def at_family_stage(self) -> "DataSpec":
        """The same data for a ranking of families, which leaves out the trials of their clones."""
        return replace(self, for_families=bool(self.clones))

    @property
    def clone_names(self) -> set[str]:
        """The names that the records give the clones."""
        return {self.aliases.get(clone.line, clone.line) for clone in self.clones}

    @property
    def as_analysed(self) -> "DataSpec":
        """The confirmed files without the known genes, which change no fit."""
        return replace(self.as_confirmed, known_genes=())

    def derivation_of(self, trait: str) -> tuple[str | None, bool]:
        """Give a trait's formula, or None if it is not derived, and whether its inputs are taken as typed."""
        return self.derived.get(trait), trait in self.derived_as_typed

    def with_all_records_of(self, trait: str) -> "DataSpec":
        """The same data with all records of one trait, for an analysis that lists the excluded ones itself."""
        return replace(self, excluded={name: records for name, records in self.excluded.items() if name != trait})

    def with_traits(self, traits: Sequence[str]) -> "DataSpec":
        """Make traits of the columns of these names, in any letter case, unless the user gave them another role."""
        entries = []
        for entry in self.phenotypes:
            roles = entry.options.roles
            named: dict[str, Role] = {trait: "trait" for trait in traits if not find_column(trait, list(roles))}
            entries.append(replace(entry, options=replace(entry.options, roles=named | roles)))
        return replace(self, phenotypes=tuple(entries))

    @property
    def can_train(self) -> bool:
        """Whether there is anything beside the phenotypes for a model to learn from."""
        return bool(self.genotypes or self.relationship or self.weather or self.pedigree)

    @property
    def files(self) -> list[FileRef]:
        """The files of every kind, and the field books."""
        return [*(entry.file for kind in KINDS for entry in getattr(self, kind)), *self.field_books]

    @property
    def field_books(self) -> list[FileRef]:
        """The field books that the phenotype files are joined to."""
        return list(dict.fromkeys(book for entry in self.phenotypes for book in entry.books))


class Files(ABC):
    """Where the content behind a spec's hashes is found."""

    @abstractmethod
    def source(self, file: FileRef) -> Source:
        """Find a file's content."""

    def once(self, spec: object, read: Callable[[], T]) -> T:
        """Give what `read` makes of the files that `spec` names. A subclass may remember it."""
        return read()

    @property
    @abstractmethod
    def cache(self) -> Path:
        """The folder for what is worked out from the files, and can be worked out again."""

    def kept(self, key: str, make: Callable[[Path], None]) -> Path:
        """Give the cache's folder of this name. If there is none, `make` first fills a new one."""
        if not self.has_kept(key):
            with appearing(self.cache / key) as folder:
                folder.mkdir()
                make(folder)
        return self.cache / key

    def has_kept(self, key: str) -> bool:
        """Whether the cache has a folder of this name."""
        return (self.cache / key).exists()

    def genotypes(self, entry: GenotypeFile, known: Known) -> GenotypeReading:
        """Read a genotype file. The `known` names help to tell which way round it lies."""
        return read_genotypes(self.source(entry.file), entry.options, known)

    def phenotypes(self, entry: PhenotypeFile) -> PhenotypeReading:
        """Read a phenotype file."""
        return read_phenotypes(self.source(entry.file), entry.options, [self.source(book) for book in entry.books])

    def site_table(self, kind: str, entry: SiteFile) -> SiteReading:
        """Read a table of one of the kinds in `SITE_READERS`."""
        return SITE_READERS[kind](self.source(entry.file), entry.options)


class KeptReadings(Files):
    """Files that keep in memory what is read of them together, for a cost estimate and an analysis to share."""

    @cached_property
    def _readings(self) -> dict[str, Any]:
        return {}

    def once(self, spec: object, read: Callable[[], T]) -> T:
        """Call `read` the first time that this spec is asked for, and give the same result from then on."""
        key = content_key(spec)
        if key not in self._readings:
            self._readings[key] = read()
        return self._readings[key]


class FilesInMemory(KeptReadings):
    """The files of one command or program, each of which is read only once."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._genotypes: dict[tuple[GenotypeFile, Known], GenotypeReading] = {}
        self._phenotypes: dict[str, PhenotypeReading] = {}
        self._site_tables: dict[str, SiteReading] = {}

    @cached_property
    def cache(self) -> Path:
        """A temporary folder, which is removed with this object."""
        folder = tempfile.mkdtemp(prefix="winnow-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def phenotypes(self, entry: PhenotypeFile) -> PhenotypeReading:
        """Read a phenotype file, or give its earlier reading."""
        key = to_json(entry)
        if key not in self._phenotypes:
            self._phenotypes[key] = super().phenotypes(entry)
        return self._phenotypes[key]

    def genotypes(self, entry: GenotypeFile, known: Known) -> GenotypeReading:
        """Read a genotype file, or give its earlier reading."""
        if (entry, known) not in self._genotypes:
            self._genotypes[entry, known] = super().genotypes(entry, known)
        return self._genotypes[entry, known]

    def site_table(self, kind: str, entry: SiteFile) -> SiteReading:
        """Read a table of any other kind, or give its earlier reading."""
        key = to_json([kind, entry])
        if key not in self._site_tables:
            self._site_tables[key] = super().site_table(kind, entry)
        return self._site_tables[key]

    def add(self, source: Source) -> FileRef:
        """Take in a file, and give the reference by which a spec names it."""
        self._sources[source.sha256] = source
        return FileRef(source.name, source.sha256)

    def source(self, file: FileRef) -> Source:
        """Find a file's content, under the name that the reference gives it."""
        found = self._sources[file.sha256]
        return found if found.name == file.name else Source(file.name, found.open, found.size)
