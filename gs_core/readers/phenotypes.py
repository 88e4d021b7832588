"""Tables with a row for each line or plot and a column for each trait."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.matching import spoilt_names
from gs_core.data.phenotypes import CANDIDATE, CHECK, DESIGN, FILLER, PARENT
from gs_core.data.plain import content_key
from gs_core.data.questions import EntryTypeQuestion, Question
from gs_core.readers import names
from gs_core.readers.classes import with_classes_as_numbers
from gs_core.readers.dated_names import undated_few
from gs_core.readers.entry_types import names_a_filler, unclear_entry_types, usual_entry_type
from gs_core.readers.filters import RowFilter
from gs_core.readers.names import keyword
from gs_core.readers.numbers import MISSING_CODES, decimal_marks, is_unknown, read_numbers
from gs_core.readers.record_formats import Records, read_records
from gs_core.readers.roles import SINGLE_ROLES, Role, assign_roles, entry_column, find_column, having, named
from gs_core.readers.source import Source
from gs_core.readers.standard_errors import column_of_means
from gs_core.readers.structure import heading_is_a_record, holds_numbers
from gs_core.readers.summaries import without_margins
from gs_core.readers.table import Table, TableOptions
from gs_core.readers.unassigned import Review, review_columns
from gs_core.readers.year_location import (
    FROM_NAMES,
    NOWHERE,
    Origins,
    chosen_origin,
    in_one_spelling,
    with_years_and_locations,
)


@dataclass(frozen=True)
class SameTrait:
    """A column, times `factor`, is this `trait`. With the column's own name, it stays a trait apart."""

    trait: str
    factor: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.factor < np.inf:
            raise InputError("The factor that converts a trait must be above zero.")


@dataclass(frozen=True)
class PhenotypeOptions:
    """`entry_types` says what some values of the entry-type column mean. `checks` and `parents` list all the values
    that mean those; None leaves them to the usual words.

    `stacked` names a long table's columns of trait names and values. With `one_trait`, the trait columns are that
    trait in different environments. With `sheet_is_environment`, the sheet's name joins the environment's.
    `classes` lists, for a trait in words, its classes from the lowest.

    `year` and `location` each name a column, or are `FROM_NAMES` or `NOWHERE`; None leaves them to a proposal.
    They stand beside `roles`, because one column may name the environment and give its year as well.

    `same_traits` joins columns to traits of other files. Files that are `one_trial` are not kept apart as seasons.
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
    entry_types: dict[str, str] = field(default_factory=dict)
    same_traits: dict[str, SameTrait] = field(default_factory=dict)
    one_trial: bool = False


@dataclass(frozen=True)
class PhenotypeReading:
    """One file. `cells` is its table before filters, and `rows` what was understood of the rows kept.

    `rows` has line, environment, year, location, family, entry_type and the design's labels. `values` has a column
    for each trait, and `errors` one for each trait whose standard errors the file gives.
    """

    file: str
    cells: pd.DataFrame
    roles: dict[str, Role]
    entry_types: dict[str, str]
    rows: pd.DataFrame
    values: pd.DataFrame
    errors: pd.DataFrame
    problems: dict[str, str]
    notes: tuple[str, ...]
    questions: tuple[Question, ...]
    key: str
    format: str
    synonyms: dict[str, str]
    covariates: pd.DataFrame
    origins: Origins
    options: PhenotypeOptions

    @property
    def line_column(self) -> str:
        return entry_column(self.roles)


def read_phenotypes(source: Source, options: PhenotypeOptions) -> PhenotypeReading:
    records = read_records(source, options.table, options.stacked)
    table, notes = records.table, records.notes
    year, location = (chosen_origin(choice, list(records.cells)) for choice in (options.year, options.location))
    frame, review = _reviewed(records, options, notes)
    roles = review.roles
    line_column = entry_column(roles)
    frame = in_one_spelling(frame, roles, table.name, notes)
    _refuse_mixed_levels(frame, table)
    entry_types, unclear = _entry_types(records.cells, frame, roles, options, table.name)
    rows = _labelled_rows(frame, roles, entry_types)
    if options.sheet_is_environment and table.cells.sheet:
        rows["environment"] = (rows["environment"] + " / " + table.cells.sheet).str.removeprefix(" / ")
    if (is_filler := rows["entry_type"] == FILLER).any():
        fillers = listed(rows.loc[is_filler, "line"].unique(), 3)
        notes.append(f"{table.name}: {counted(int(is_filler.sum()), 'row')} of fillers ({fillers}) skipped.")
        frame, rows = frame[~is_filler], rows[~is_filler]
    values, problems = _trait_columns(records, frame, roles, notes)
    errors = _standard_errors(frame, roles, table, notes).reindex(columns=values.columns).dropna(axis=1, how="all")
    notes += spoilt_names(table.name, rows["line"].unique())
    has_name = rows["line"] != ""
    rows, values, errors = rows[has_name], values[has_name], errors[has_name]
    if options.one_trait and having(roles, "trait"):
        for column in problems.keys() & having(roles, "trait"):
            raise InputError(problems[column])
        errors = _in_one_column(errors.reindex(columns=values.columns), options.one_trait).dropna(axis=1, how="all")
        rows, values = _in_each_environment(rows, list(values)), _in_one_column(values, options.one_trait)
    rows, origins = with_years_and_locations(rows, frame.loc[rows.index], roles, year=year, location=location)
    notes += _origin_notes(table.name, rows, origins, year=year, location=location)
    if (cycles := having(roles, "cycle")) and rows["year"].nunique() > 1:
        apart = rows.groupby("environment")["year"].nunique().max() == 1
        advice = "Each year is an environment. To join a plot's harvests, name each planting as an experiment."
        found = advice if apart else "A plot's harvests count as one trial, whatever their years."
        notes.append(f"{table.name}: {quoted(cycles[0])} holds crop cycles. {found}")
    return PhenotypeReading(
        file=table.name,
        cells=records.cells,
        roles=roles,
        entry_types=entry_types,
        rows=rows,
        values=values,
        errors=errors,
        problems=problems,
        notes=tuple(notes),
        questions=(*review.questions, *unclear),
        key=content_key(source.sha256, table.cells.sheet)[:12],
        format=records.format,
        synonyms=_synonyms(frame, line_column),
        covariates=frame.loc[rows.index, [name for name in records.covariates if roles[name] != "trait"]],
        origins=origins,
        options=options,
    )


def roles_despite_faults(records: Records, options: PhenotypeOptions) -> dict[str, Role]:
    """For a file that cannot be read as it is set: the roles that its headings give or, failing that, the user's."""
    chosen = records.roles_with(options.roles)
    try:
        return assign_roles(records.cells, chosen, records.table.name)
    except InputError:
        return {column: chosen.get(column, "ignore") for column in records.cells}


def _reviewed(records: Records, options: PhenotypeOptions, notes: list[str]) -> tuple[pd.DataFrame, Review]:
    """The rows that are records and pass the filters, and the roles that their headings and structure give."""
    table, chosen = records.table, records.roles_with(options.roles)
    columns = list(records.cells)
    year, location = (chosen_origin(choice, columns) for choice in (options.year, options.location))
    settled = {find_column(name, columns) or name for name in (*chosen, *options.classes, year or "", location or "")}
    may_lack_header = options.table.header_row is None and records.format == "table" and not settled >= {*columns}
    if may_lack_header and heading_is_a_record(records.cells):
        raise InputError(
            f"{table.name}: the table seems to have no header: row {table.header_row} holds {listed(columns, 4)}, "
            "like the rows below. Add a row of headings or, if these are headings, give the header row (--header-row)."
        )
    cells = with_classes_as_numbers(records.cells, options.classes, chosen, table, notes)
    roles = assign_roles(cells, chosen, table.name, year=year, location=location)
    notes += _guess_notes(table.name, roles, settled)
    labels = having(roles, "environment", "replicate", "block")
    frame = without_margins(cells, entry_column(roles), having(roles, "trait"), table, notes, labels)
    frame = _filtered(frame, options.filters, table, notes)
    review = review_columns(frame, roles, settled, table.name, one_trait=bool(options.one_trait))
    notes += review.notes
    # A column of yes and no was read as a trait of 1 and 0, and may since have got another role.
    as_typed = [column for column in columns if roles[column] == "trait" and review.roles[column] != "trait"]
    return frame.assign(**{column: records.cells[column] for column in as_typed}), review


def _guess_notes(file: str, roles: dict[str, Role], settled: set[str]) -> list[str]:
    """Say which columns got their roles from their values, and not from their headings."""
    notes = []
    guessed: dict[Role, str] = {"line": "the line names", "entry-type": "the entry types"}
    for role, what in guessed.items():
        for column in having(roles, role):
            if column not in settled and keyword(column) not in SINGLE_ROLES[role]:
                notes.append(
                    f"{file}: the column {quoted(column)} was taken for {what}. "
                    f"If another holds them, say so (--column {role}=NAME)."
                )
    return notes


def _labelled_rows(frame: pd.DataFrame, roles: dict[str, Role], entry_types: dict[str, str]) -> pd.DataFrame:
    """Each row's line, environment, family, entry type, parents and labels of the design. An unknown one is ""."""
    rows = pd.DataFrame({"line": frame[entry_column(roles)], "environment": "", "family": "", "entry_type": CANDIDATE})
    places = having(roles, "environment")
    if places:
        rows["environment"] = frame[places[0]].str.cat(frame[places[1:]], sep=" / ") if places[1:] else frame[places[0]]
    for role in ("family", "mother", "father", *DESIGN):
        rows[role] = ""
        for column in having(roles, role):
            labels = frame[column]
            rows[role] = labels.mask(labels.isin([label for label in labels.unique() if is_unknown(label)]), "")
    rows["maturity_group"] = _maturity_groups(frame)
    for column in having(roles, "entry-type"):
        rows["entry_type"] = frame[column].map(entry_types)
    named_fillers = [line for line in rows["line"].unique() if names_a_filler(line)]
    rows.loc[rows["line"].isin(named_fillers) & (rows["entry_type"] == CANDIDATE), "entry_type"] = FILLER
    return rows


def _entry_types(
    cells: pd.DataFrame, frame: pd.DataFrame, roles: dict[str, Role], options: PhenotypeOptions, file: str
) -> tuple[dict[str, str], list[EntryTypeQuestion]]:
    """What each value of the entry-type column in `cells` means, and which of those left in `frame` are unclear."""
    for column in having(roles, "entry-type"):
        meanings = {value: entry_type(value, options) for value in cells[column].unique()}
        unclear = unclear_entry_types(frame[column], frame[entry_column(roles)], meanings)
        questions = [EntryTypeQuestion(file, column, value) for value in unclear]
        return {value: meaning or CANDIDATE for value, meaning in meanings.items()}, questions
    return {}, []


def entry_type(value: str, options: PhenotypeOptions) -> str | None:
    """What the user says that a value means, or else what it usually means. None if neither tells."""
    if value in options.entry_types:
        return options.entry_types[value]
    usual = usual_entry_type(value)
    for kind, chosen in ((CHECK, options.checks), (PARENT, options.parents)):
        if chosen is not None and value in chosen:
            return kind
        if chosen is not None and usual == kind:
            usual = CANDIDATE
    return usual or (None if options.checks is None else CANDIDATE)


def _trait_columns(
    records: Records, frame: pd.DataFrame, roles: dict[str, Role], notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The traits as numbers, and for each other column that might be asked for as one, why it cannot serve."""
    table, traits = records.table, having(roles, "trait")
    marks = decimal_marks(cell for trait in traits for cell in records.cells[trait].unique())
    values, problems = {}, {}
    for column in [*traits, *having(roles, "ignore", "standard-error")]:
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
            refuse_unlabelled(frame[numbers.notna()], [entry_column(roles), *having(roles, "environment")], table)
            if column in traits:
                values[column] = numbers
        except InputError as problem:
            problems[column] = str(problem)
    return pd.DataFrame(values, index=frame.index, dtype=float), problems


def _standard_errors(frame: pd.DataFrame, roles: dict[str, Role], table: Table, notes: list[str]) -> pd.DataFrame:
    """By trait. One that is not above zero is unknown."""
    traits = having(roles, "trait")
    given = having(roles, "standard-error")
    marks = decimal_marks(cell for column in (*traits, *given) for cell in frame[column].unique()) if given else set()
    errors, pairs = {}, []
    for column in given:
        trait = column_of_means(frame, column, having(roles, "trait", "ignore"))
        if trait is None or trait not in traits:
            continue
        if trait in errors:
            raise InputError(f"{table.name}: {quoted(trait)} has two columns of standard errors. Leave one out.")
        numbers = trait_values(frame[column], table, marks, notes)
        errors[trait] = numbers.where(numbers > 0)
        pairs.append(f"{quoted(trait)} by {quoted(column)}")
    if pairs:
        notes.append(f"{table.name}: means are weighted by their standard errors: {', '.join(pairs)}.")
    return pd.DataFrame(errors, index=frame.index, dtype=float)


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


def _in_each_environment(rows: pd.DataFrame, environments: list[str]) -> pd.DataFrame:
    """The rows once for each environment, as `_in_one_column` stacks their values."""
    named = [(rows["environment"] + " / " + name).str.removeprefix(" / ") for name in environments]
    return pd.concat([rows.assign(environment=names_of_rows) for names_of_rows in named])


def _in_one_column(values: pd.DataFrame, trait: str) -> pd.DataFrame:
    return pd.concat([column for _, column in values.items()]).to_frame(trait)
