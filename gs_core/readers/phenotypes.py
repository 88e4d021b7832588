"""Tables with a row for each line or plot and a column for each trait."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.matching import spoilt_names
from gs_core.data.phenotypes import CANDIDATE, CHECK, DESIGN, PARENT
from gs_core.data.plain import content_key
from gs_core.readers import names
from gs_core.readers.classes import with_classes_as_numbers
from gs_core.readers.dated_names import undated_few
from gs_core.readers.filters import RowFilter
from gs_core.readers.names import keyword
from gs_core.readers.numbers import MISSING_CODES, decimal_marks, is_missing, is_number, is_unknown, read_numbers
from gs_core.readers.record_formats import read_records
from gs_core.readers.roles import Role, assign_roles, find_column, holds_numbers, named
from gs_core.readers.source import Source
from gs_core.readers.table import Table, TableOptions
from gs_core.readers.year_location import (
    FROM_NAMES,
    NOWHERE,
    Origins,
    chosen_origin,
    in_one_spelling,
    with_years_and_locations,
)


@dataclass(frozen=True)
class PhenotypeOptions:
    """`checks` and `parents` are values of the entry-type column; None leaves them to the usual words.

    `stacked` names a long table's columns of trait names and values. With `one_trait`, the trait columns are that
    trait in different environments. With `sheet_is_environment`, the sheet's name joins the environment's.
    `classes` lists, for a trait in words, its classes from the lowest.

    `year` and `location` each name a column, or are `FROM_NAMES` or `NOWHERE`; None leaves them to a proposal.
    They stand beside `roles`, because one column may name the environment and give its year as well.
    """

    table: TableOptions = field(default_factory=TableOptions)
    roles: dict[str, Role] = field(default_factory=dict)
    filters: tuple[RowFilter, ...] = ()
    checks: tuple[str, ...] | None = None
    parents: tuple[str, ...] | None = None
    stacked: tuple[str, ...] = ()
    one_trait: str | None = None
    sheet_is_environment: bool = False
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    year: str | None = None
    location: str | None = None


@dataclass(frozen=True)
class PhenotypeReading:
    """One file. `cells` is its table before filters, and `rows` what was understood of the rows kept.

    `rows` has line, environment, year, location, family, entry_type and the design's labels, and `values` a column
    for each trait.
    """

    file: str
    cells: pd.DataFrame
    roles: dict[str, Role]
    entry_types: dict[str, str]
    rows: pd.DataFrame
    values: pd.DataFrame
    problems: dict[str, str]
    notes: tuple[str, ...]
    key: str
    format: str
    synonyms: dict[str, str]
    covariates: pd.DataFrame
    origins: Origins

    @property
    def line_column(self) -> str:
        return _line_column(self.roles)


def _line_column(roles: dict[str, Role]) -> str:
    """In a trial of whole families, the families are the entries."""
    return next(column for wanted in ("line", "family") for column, role in roles.items() if role == wanted)


def read_phenotypes(source: Source, options: PhenotypeOptions) -> PhenotypeReading:
    records = read_records(source, options.table, options.stacked)
    table, cells, notes, chosen = records.table, records.cells, records.notes, records.roles_with(options.roles)
    typed, cells = cells, with_classes_as_numbers(cells, options.classes, chosen, table, notes)
    year, location = (chosen_origin(choice, list(cells)) for choice in (options.year, options.location))
    roles = assign_roles(cells, chosen, table.name, year=year, location=location)
    having: dict[str, list[str]] = {
        role: [column for column in roles if roles[column] == role] for role in set(roles.values())
    }
    line_column, traits = _line_column(roles), having.get("trait", [])
    if "line" in having and keyword(line_column) not in names.LINE and "line" not in chosen.values():
        notes.append(
            f"{table.name}: the column {quoted(line_column)} was taken for the line names. "
            "If another holds them, say so (--column line=NAME)."
        )
    frame = _filtered(without_margins(cells, line_column, traits, table, notes), options.filters, table, notes)
    frame = in_one_spelling(frame, roles, table.name, notes)

    rows = pd.DataFrame({"line": frame[line_column], "environment": "", "family": "", "entry_type": CANDIDATE})
    places = having.get("environment", [])
    if places:
        rows["environment"] = frame[places[0]].str.cat(frame[places[1:]], sep=" / ") if places[1:] else frame[places[0]]
    if options.sheet_is_environment and table.cells.sheet:
        rows["environment"] = (rows["environment"] + " / " + table.cells.sheet).str.removeprefix(" / ")
    for role in ("family", "mother", "father", *DESIGN):
        labels = frame[having[role][0]] if role in having else pd.Series("", index=frame.index)
        rows[role] = labels.mask(labels.isin([label for label in labels.unique() if is_unknown(label)]), "")
    rows["maturity_group"] = _maturity_groups(frame)
    entry_types: dict[str, str] = {}
    for column in having.get("entry-type", []):
        entry_types = {value: entry_type(value, options) for value in cells[column].unique()}
        rows["entry_type"] = frame[column].map(entry_types)
        plain = [value for value, kind in entry_types.items() if kind == CANDIDATE and value]
        if len(plain) > 1 and options.checks is None:
            notes.append(
                f"{table.name}: the entry types {listed(plain)} all count as candidates. "
                "If one marks checks or parents, say so (--check-value, --parent-value)."
            )

    marks = decimal_marks(cell for trait in traits for cell in cells[trait].unique())
    values, problems = {}, {}
    for column in [*traits, *having.get("ignore", [])]:
        try:
            if column not in traits and holds_numbers(frame[column]):
                raise InputError(
                    f"{table.name}: the column {quoted(column)} is not marked as a trait. "
                    f"If it is one, say so (--column {quoted('trait=' + column)})."
                )
            own = frame[column]
            if column in records.file_rows:
                own = own.set_axis(records.file_rows[column].reindex(own.index).fillna(0).astype(int))
            numbers = trait_values(own, table, marks, notes).set_axis(frame.index)
            refuse_unlabelled(frame[numbers.notna()], [line_column, *places], table)
            if column in traits:
                values[column] = numbers
        except InputError as problem:
            problems[column] = str(problem)
    _refuse_mixed_levels(frame, table)
    notes += spoilt_names(table.name, rows["line"].unique())
    has_name, key = rows["line"] != "", content_key(source.sha256, table.cells.sheet)[:12]
    kept = pd.DataFrame(values, index=frame.index, dtype=float)[has_name]
    rows = rows[has_name]
    if options.one_trait and traits:
        for column in problems.keys() & traits:
            raise InputError(problems[column])
        rows, kept = _as_one_trait(rows, kept, options.one_trait)
    rows, origins = with_years_and_locations(rows, frame.loc[rows.index], roles, year=year, location=location)
    notes += _origin_notes(table.name, rows, origins, year=year, location=location)
    if "cycle" in having and rows["year"].nunique() > 1:
        apart = rows.groupby("environment")["year"].nunique().max() == 1
        advice = "Each year is an environment. To join a plot's harvests, name each planting as an experiment."
        found = advice if apart else "A plot's harvests count as one trial, whatever their years."
        notes.append(f"{table.name}: {quoted(having['cycle'][0])} holds crop cycles. {found}")
    covariates = frame.loc[rows.index, [name for name in records.covariates if name not in traits]]
    about = records.format, _synonyms(frame, line_column), covariates, origins
    return PhenotypeReading(table.name, typed, roles, entry_types, rows, kept, problems, tuple(notes), key, *about)


def _maturity_groups(frame: pd.DataFrame) -> pd.Series | str:
    for column in named(names.MATURITY_GROUP, list(frame), {}):
        return frame[column].mask(frame[column].map(is_unknown), "")
    return ""


def _origin_notes(
    file: str, rows: pd.DataFrame, origins: Origins, *, year: str | None, location: str | None
) -> list[str]:
    """Say what was taken from the trials' names unasked, and why years that one might expect are absent."""
    notes = []
    origin_and_choice = {"year": (origins.year, year), "location": (origins.location, location)}
    proposed = [role for role, pair in origin_and_choice.items() if pair == (FROM_NAMES, None)]
    if proposed:
        flags = " ".join(f"--column {role}=NAME" for role in proposed)
        what = " and ".join(proposed)
        notes.append(f"{file}: each trial's {what} came from its name. If that is wrong, choose a column ({flags}).")
    if year is None and origins.year == NOWHERE and (undated := undated_few(rows["environment"].unique())):
        notes.append(
            f"{file}: no years were taken from the environments' names, because none can be read in "
            f"{listed(undated)}. Rename, or add a column of years."
        )
    if year and origins.year == NOWHERE:
        where = "the trials' names" if year == FROM_NAMES else f"the column {quoted(year)}"
        notes.append(f"{file}: no years could be read from {where}. Write them as 2024, or choose another column.")
    return notes


def entry_type(value: str, options: PhenotypeOptions) -> str:
    def is_among(chosen: Sequence[str] | None, usual: re.Pattern[str]) -> bool:
        return bool(usual.fullmatch(keyword(value))) if chosen is None else value in chosen

    if is_among(options.checks, names.CHECK_VALUE):
        return CHECK
    return PARENT if is_among(options.parents, names.PARENT_VALUE) else CANDIDATE


def without_margins(
    frame: pd.DataFrame, line_column: str, traits: list[str], table: Table, notes: list[str]
) -> pd.DataFrame:
    """Leaves out a row of units under the header, and rows of totals or means."""
    first = frame.iloc[0]
    units = [cell for cell in first[traits] if not is_missing(cell)]
    unnamed = not first[line_column] or keyword(first[line_column]) in ("unit", "units", *names.LINE)
    if units and unnamed and not any(map(is_number, units)):
        notes.append(f"{table.name}, row {frame.index[0]}: {listed(units, 3)} taken as units and skipped.")
        frame = frame.iloc[1:]
    elif len(frame) > 1 and all(map(is_missing, first)):
        frame = frame.iloc[1:]
    labels = frame[line_column].where(frame[line_column] != "", frame.iloc[:, 0])
    summary = labels.isin([label for label in labels.unique() if keyword(label) in names.SUMMARY_ROW])
    if summary.any():
        notes.append(f"{table.name}: rows named {listed(labels[summary].unique())} are summaries and were skipped.")
    return frame[~summary]


def _filtered(frame: pd.DataFrame, filters: Sequence[RowFilter], table: Table, notes: list[str]) -> pd.DataFrame:
    for condition in filters:
        column = find_column(condition.column, list(frame.columns))
        if column is None:
            raise InputError(
                f"{table.name}: there is no column {quoted(condition.column)} to filter by. "
                f"Choose from {listed(frame.columns, 20)}."
            )
        kept = frame[condition.keeps(frame[column], table)]
        if kept.empty:
            raise InputError(
                f"{table.name}: no row is left after the filter {quoted(str(condition))}. "
                f"The column holds {listed(frame[column].unique())}: change the filter."
            )
        notes.append(f"{table.name}: the filter {quoted(str(condition))} keeps {len(kept):,} of {len(frame):,} rows.")
        frame = kept
    return frame


def trait_values(cells: pd.Series, table: Table, marks: set[str], notes: list[str]) -> pd.Series:
    numbers = read_numbers(cells, table, marks)
    faulty = cells[cells.isin(list(numbers.faults))]
    if len(faulty):
        cell = faulty.iloc[0]
        others = f" The column has {counted(len(faulty) - 1, 'more such cell')}." if len(faulty) > 1 else ""
        raise InputError(f"{table.place(faulty.index[0], cells.name)}: {quoted(cell)} {numbers.faults[cell]}{others}")
    values = cells.map(numbers.values).astype(float)
    others = values[~values.isin(MISSING_CODES)].dropna()
    for code in MISSING_CODES:
        coded = values == code
        # Among deviations from a mean, -9 is a value like any other.
        if coded.any() and len(others) and (others.min() >= 0 or code < -3 * np.abs(others).max()):
            values = values.mask(coded)
            notes.append(
                f"{table.name}, column {quoted(cells.name)}: {code} was read as missing, "
                f"in {counted(int(coded.sum()), 'row')}."
            )
    return values


def refuse_unlabelled(measured: pd.DataFrame, columns: list[str], table: Table) -> None:
    for column in columns:
        for row in measured.index[measured[column] == ""][:1]:
            raise InputError(
                f"{table.place(row, column)}: the cell is blank, but the row has a value. "
                "Fill it in (merged cells too), or delete the row."
            )


def _refuse_mixed_levels(frame: pd.DataFrame, table: Table) -> None:
    """A plot's value and its plants' values would count as replicates of each other."""
    for column in named(("observationlevel",), list(frame), {}):
        if len(levels := frame[column].unique()) > 1:
            raise InputError(
                f"{table.name}: the rows are of several levels: {listed(levels)}. "
                f"Keep one with a filter (--where {quoted(f'{column}={levels[0]}')})."
            )


def _synonyms(frame: pd.DataFrame, line_column: str) -> dict[str, str]:
    """From each synonym to its line. One that two lines share says nothing."""
    pairs = {
        (names.clean(synonym), line)
        for column in named(names.SYNONYMS, list(frame), {})
        for line, cell in frame[[line_column, column]].drop_duplicates().itertuples(index=False)
        for synonym in re.split("[,;]", cell)
    }
    uses = Counter(synonym for synonym, _ in pairs)
    return {synonym: line for synonym, line in sorted(pairs) if synonym and uses[synonym] == 1}


def _as_one_trait(rows: pd.DataFrame, values: pd.DataFrame, trait: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each column of values becomes an environment."""
    places = [rows.assign(environment=(rows["environment"] + " / " + name).str.removeprefix(" / ")) for name in values]
    return pd.concat(places), pd.concat([column for _, column in values.items()]).to_frame(trait)
