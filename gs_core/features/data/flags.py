"""The flags that say how files are read, which every command with files shares."""

import functools
import inspect
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean, find_column
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, FILLER
from gs_core.domain.questions import EVERY_PLOT
from gs_core.features.common.output import running, show_notes
from gs_core.features.data.derived import MOST_DERIVED, DerivedTrait, checked_trait_name, with_derived
from gs_core.features.data.file_sorting import of_kind
from gs_core.features.data.files import DataSpec, FilesInMemory, GenotypeFile, PhenotypeFile, SiteFile
from gs_core.features.data.input_kinds import KINDS, LAYOUTS
from gs_core.ingest.archives import with_its_set
from gs_core.ingest.genotypes.coding import CodingName
from gs_core.ingest.genotypes.formats.calls import GenotypeOptions, Orientation
from gs_core.ingest.genotypes.joining import EVERY_LINE
from gs_core.ingest.phenotypes.options import PhenotypeOptions, SameTrait
from gs_core.ingest.phenotypes.reading import PhenotypeReading
from gs_core.ingest.relatives.aliases import read_aliases, resolved_aliases
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import sheet_names
from gs_core.ingest.tables.dates import DateOrder
from gs_core.ingest.tables.filters import parse_filters
from gs_core.ingest.tables.roled_table import SiteOptions, SiteReading
from gs_core.ingest.tables.roles import ROLES, Role
from gs_core.ingest.tables.table import TableOptions

PLACE_AND_TIME = ("year", "location")
ROLE_NAMES = (*ROLES, *PLACE_AND_TIME)
STACKED = ("trait-name", "value")
SITE_ROLES = {role for layout in LAYOUTS.values() for role in (*layout.words, layout.rest, "ignore")}


def flag(text: str, *names: str, metavar: str | None = None) -> Any:
    """Declare an option of a command, with its help text."""
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


def finite_number(text: str) -> float | None:
    """Read a flag's number, such as 4.5 or 1e3. Return None for any other text, including nan and inf."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Reading:
    """The flags that say how files are read, as a group for `with_flags`."""

    column: Annotated[list[str] | None, flag(f"A column's role: {', '.join(ROLE_NAMES)}.", metavar="ROLE=NAME")] = None
    where: Annotated[list[str] | None, flag("Keep rows by =, !=, >= or <=.", metavar="COLUMN=VALUE")] = None
    check: Annotated[list[str] | None, flag("The name of a check line; may repeat.", metavar="NAME")] = None
    check_value: Annotated[list[str] | None, flag("An entry type that marks checks.")] = None
    parent_value: Annotated[list[str] | None, flag("An entry type that marks parents.")] = None
    candidate_value: Annotated[list[str] | None, flag("An entry type that marks candidates.")] = None
    filler_value: Annotated[list[str] | None, flag("An entry type that marks fillers, which are skipped.")] = None
    same_trait: Annotated[
        list[str] | None, flag("Treat COLUMN as TRAIT, with its values times FACTOR.", metavar="COLUMN=TRAIT[*FACTOR]")
    ] = None
    derive: Annotated[
        list[str] | None, flag("A trait to work out from others, plot by plot; may repeat.", metavar="NAME=FORMULA")
    ] = None
    derive_as_typed: Annotated[bool, flag("Do not screen the inputs of --derive.", "--derive-as-typed")] = False
    one_trial: Annotated[bool, flag("The files are parts of one trial, not separate seasons.", "--one-trial")] = False
    field_book: Annotated[
        list[Path] | None,
        flag("The field_book.csv that the plot IDs are from; may repeat.", metavar="FILE"),
    ] = None
    sown_as: Annotated[
        Literal["book", "file"] | None, flag("Which is right where a file and its --field-book name different lines.")
    ] = None
    lines_in: Annotated[Orientation | None, flag("Whether lines are the genotype file's rows or columns.")] = None
    coding: Annotated[
        CodingName | None, flag("The genotype coding: 0 to the ploidy, -1/0/1, 0/1, or DArT's 0/2/1.")
    ] = None
    ploidy: Annotated[int | None, flag("The number of copies of each chromosome.")] = None
    missing: Annotated[list[str] | None, flag("An extra code for a missing value, in all files.")] = None
    genotype_missing: Annotated[
        list[str] | None, flag("An extra code for a missing value, in genotype files only.")
    ] = None
    decimal: Annotated[Literal["point", "comma"] | None, flag("The phenotypes' decimal mark.")] = None
    sheet: Annotated[
        list[str] | None, flag("The phenotype workbook's sheet. If repeated, each sheet is an environment.")
    ] = None
    all_sheets: Annotated[bool, flag("Take every sheet, each as an environment.", "--all-sheets")] = False
    one_trait: Annotated[
        str | None, flag("Each value column holds this trait in another environment.", metavar="NAME")
    ] = None
    classes: Annotated[
        list[str] | None, flag("The classes of a trait scored in words, from lowest to highest.", metavar="TRAIT=A,B,C")
    ] = None
    genotype_sheet: Annotated[str | None, flag("The genotype workbook's sheet.")] = None
    header_row: Annotated[int | None, flag("The phenotypes' header row, counted from 1.")] = None
    genotype_header_row: Annotated[int | None, flag("The genotypes' header row, counted from 1.")] = None
    dates: Annotated[DateOrder | None, flag("The order of day and month in a date such as 03/04/2026.")] = None
    encoding: Annotated[str | None, flag("The text encoding, such as cp1250.")] = None
    place: Annotated[list[str] | None, flag("The place that a weather file is for.", metavar="FILE=NAME")] = None
    aliases: Annotated[
        list[Path] | None, flag("A table of other names for lines, with columns alias and line.", metavar="FILE")
    ] = None
    repeated_samples: Annotated[
        Literal["merge", "first", "fullest"] | None,
        flag("For a line genotyped twice: merge the samples, or keep the first or the most complete."),
    ] = None

    def data(self, files: FilesInMemory, **paths: Sequence[Path] | None) -> DataSpec:
        """Make a data set's spec from the paths of each kind of file, and add the files to `files`."""
        notes: list[Message] = []
        sources = [
            (kind, source)
            for kind, kind_paths in paths.items()
            for path in kind_paths or ()
            for source in of_kind(with_its_set(path), kind, notes)
        ]
        show_notes(notes)
        return self.data_in(files, sources)

    def data_in(self, files: FilesInMemory, sources: Sequence[tuple[str, Source]]) -> DataSpec:
        """Make a data set's spec from pairs of kind and file, and add the files to `files`."""
        entries: dict = dict.fromkeys(KINDS, ())
        places = {Path(pair.partition("=")[0]).name: pair.partition("=")[2] for pair in self.place or ()}
        unknown = places.keys() - {source.name for kind, source in sources if kind == "weather"}
        if unknown:
            name = min(unknown)
            raise InputError(Message("flag.place_unknown", name=name))
        books = tuple(files.add(Source.from_path(path)) for path in self.field_book or ())
        for kind, source in sources:
            file = files.add(source)
            if kind == "genotypes":
                entries[kind] += (GenotypeFile(file, self.genotypes),)
            elif kind != "phenotypes":
                entries[kind] += (SiteFile(file, replace(self.sites, place=places.get(source.name))),)
            else:
                entry = PhenotypeFile(file, self.phenotypes, books)
                sheets = sheet_names(source) if self.all_sheets else self.sheet or ()
                entries[kind] += entry.for_sheets(sheets) if len(sheets) > 1 else (entry,)
        options = SiteOptions(TableOptions(encoding=self.encoding))
        aliases = resolved_aliases(
            pair for path in self.aliases or () for pair in read_aliases(Source.from_path(path), options)
        )
        repeats: dict[str, str] = {EVERY_LINE: self.repeated_samples} if self.repeated_samples else {}
        checks = tuple(aliases.get(name, name) for name in map(clean, self.check or ()))
        derived = [DerivedTrait(name, formula, self.derive_as_typed) for name, formula in self.formulas.items()]
        return with_derived(DataSpec(**entries, aliases=aliases, repeats=repeats, checks=checks), derived)

    @property
    def formulas(self) -> dict[str, str]:
        """The formula of each derived trait, as typed."""
        formulas = {}
        for pair in self.derive or ():
            name, _, formula = pair.partition("=")
            if not formula.strip() or checked_trait_name(name) in formulas:
                raise InputError(Message("flag.derive_malformed", text=pair))
            formulas[checked_trait_name(name)] = formula
        if len(formulas) > MOST_DERIVED:
            raise InputError(Message("derived.too_many", most=MOST_DERIVED))
        return formulas

    @property
    def table(self) -> TableOptions:
        """How the phenotypes' table is read."""
        sheet = self.sheet[0] if self.sheet else None
        return TableOptions(sheet, self.header_row, self.encoding, self.decimal, tuple(self.missing or ()))

    @property
    def genotypes(self) -> GenotypeOptions:
        """How the genotype files are read."""
        missing = (*self.table.missing, *(self.genotype_missing or ()))
        table = replace(self.table, sheet=self.genotype_sheet, header_row=self.genotype_header_row, missing=missing)
        return GenotypeOptions(table, self.lines_in, self.coding, self.ploidy)

    @property
    def phenotypes(self) -> PhenotypeOptions:
        """How the phenotype files are read."""
        checks = tuple(self.check_value) if self.check_value else None
        parents = tuple(self.parent_value) if self.parent_value else None
        stacked = tuple(name for wanted in STACKED for name, role in self.columns.items() if role == wanted)
        filters = parse_filters(self.where or [])
        classes = {}
        for pair in self.classes or ():
            trait, _, words = pair.rpartition("=")
            classes[trait] = tuple(words.split(","))
        if "" in classes:
            raise InputError(Message("flag.classes_malformed"))
        entry_types = dict.fromkeys(self.candidate_value or (), CANDIDATE)
        entry_types |= dict.fromkeys(self.filler_value or (), FILLER)
        return PhenotypeOptions(
            table=self.table,
            roles=self.roles,
            filters=filters,
            checks=checks,
            parents=parents,
            stacked=stacked,
            one_trait=self.one_trait,
            classes=classes,
            year=self._first_column("year"),
            location=self._first_column("location"),
            entry_types=entry_types,
            same_traits=dict(map(_same_trait, self.same_trait or ())),
            one_trial=self.one_trial,
            sown={EVERY_PLOT: self.sown_as} if self.sown_as else {},
        )

    @property
    def sites(self) -> SiteOptions:
        """How the other tables, such as weather and soil, are read."""
        roles = {name: role for name, role in self.columns.items() if role in SITE_ROLES}
        return SiteOptions(replace(self.table, sheet=None, header_row=None), roles, self.dates)

    @property
    def roles(self) -> dict[str, Role]:
        """The phenotypes' roles. A second column of years or of locations only helps to name the environment."""
        roles: dict[str, Role] = {}
        for role, name in self._assignments:
            if role in ROLES:
                roles[name] = role
            elif role in PLACE_AND_TIME and name != self._first_column(role):
                roles[name] = "environment"
        return roles

    @property
    def columns(self) -> dict[str, str]:
        """The role of each column that --column names. One that names the environment stays that, even if it is the
        year.
        """
        roles = {name: role for role, name in self._assignments if name}
        return roles | {name: role for role, name in self._assignments if role == "environment"}

    @property
    def _assignments(self) -> list[tuple[str, str]]:
        """The role and the column of each --column. A year or a location may be given no column, for none."""
        assignments = []
        for pair in self.column or ():
            role, equals, name = pair.partition("=")
            role = role.strip().casefold().replace("_", "-")
            is_complete = bool(name or (equals and role in PLACE_AND_TIME))
            if role not in (*ROLE_NAMES, *SITE_ROLES, *STACKED) or not is_complete:
                raise InputError(Message("flag.column_malformed", text=pair, roles=ROLE_NAMES))
            assignments.append((role, name))
        return assignments

    def _first_column(self, wanted: str) -> str | None:
        """Give the first column that --column gave this role, or None."""
        return next((name for role, name in self._assignments if role == wanted), None)

    def check_columns(
        self, readings: Sequence[PhenotypeReading], also: Sequence[str] = (), sites: Sequence[SiteReading] = ()
    ) -> None:
        """Refuse a column or an entry type that a flag names and no file has. `also` are further columns to check."""
        tables: list[PhenotypeReading | SiteReading] = [*readings, *sites]
        found = {value for reading in readings for value in reading.entry_types}
        given = self.check_value, self.parent_value, self.candidate_value, self.filler_value
        absent = sorted({value for values in given for value in values or ()} - found)
        if readings and absent:
            if found:
                raise InputError(Message("flag.entry_type_unknown", absent=absent, known=sorted(found)))
            raise InputError(Message("flag.no_entry_types", absent=absent))
        named = [name for name, role in self.columns.items() if role not in STACKED]
        named += self.phenotypes.same_traits
        if not readings:
            return
        for name in (*named, *also):
            if not any(find_column(name, list(reading.roles)) for reading in tables):
                raise InputError(
                    Message(
                        "flag.column_unknown",
                        files=", ".join(reading.file for reading in readings),
                        column=name,
                        columns=readings[0].roles,
                    )
                )


def _same_trait(typed: str) -> tuple[str, SameTrait]:
    """The column and its trait, from COLUMN=TRAIT or COLUMN=TRAIT*FACTOR."""
    match = re.fullmatch(r"(.+?)=([^*]+)(?:\*\s*([0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?))?", typed.strip())
    if not match:
        raise InputError(Message("flag.same_trait_malformed", text=typed))
    return match[1].strip(), SameTrait(match[2].strip(), float(match[3] or 1))


def with_flags(**groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Offer the fields of each dataclass as flags, and hand the command the dataclass under its keyword."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**given: Any) -> None:
            built = {key: kind(**{f.name: given.pop(f.name) for f in fields(kind)}) for key, kind in groups.items()}
            with running(command.__name__):
                command(**built, **given)

        parameters: list[inspect.Parameter] = []
        for name, parameter in inspect.signature(command).parameters.items():
            if name in groups:
                parameters += inspect.signature(groups[name]).parameters.values()
            else:
                parameters.append(parameter)
        parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate
