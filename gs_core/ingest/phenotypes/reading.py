"""Tables with a row for each line or plot and a column for each trait."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.matching import spoilt_names
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, DESIGN, FILLER
from gs_core.domain.plain import content_key
from gs_core.domain.questions import EntryTypeQuestion, Question
from gs_core.ingest import names
from gs_core.ingest.phenotypes.dated_names import undated_few
from gs_core.ingest.phenotypes.field_books import id_position
from gs_core.ingest.phenotypes.options import PhenotypeOptions, entry_type
from gs_core.ingest.phenotypes.proposal import reviewed
from gs_core.ingest.phenotypes.record_formats import Records, Returned, records_in
from gs_core.ingest.phenotypes.returned_books import read_returned
from gs_core.ingest.phenotypes.year_location import (
    FROM_NAMES,
    NOWHERE,
    Origins,
    chosen_origin,
    in_one_spelling,
    with_years_and_locations,
)
from gs_core.ingest.source import Source
from gs_core.ingest.tables.entry_types import names_a_filler, unclear_entry_types
from gs_core.ingest.tables.numbers import is_unknown
from gs_core.ingest.tables.release_years import release_years
from gs_core.ingest.tables.roles import Role, entry_column, having, named
from gs_core.ingest.tables.table import Table, read_table
from gs_core.ingest.tables.trait_columns import standard_errors, trait_columns


@dataclass(frozen=True)
class PhenotypeReading:
    """What was read from one phenotype file.

    `cells` is its table before filters, and `rows` what was understood of the rows kept.

    `rows` has line, environment, year, location, family, entry_type, released and the design's labels. `values` has a
    column for each trait, and `errors` one for each trait whose standard errors the file gives. `returned` is set
    for a field book of Winnow's.
    """

    file: str
    cells: pd.DataFrame
    roles: dict[str, Role]
    entry_types: dict[str, str]
    rows: pd.DataFrame
    values: pd.DataFrame
    errors: pd.DataFrame
    problems: dict[str, Message]
    notes: tuple[Message, ...]
    questions: tuple[Question, ...]
    key: str
    format: str
    synonyms: dict[str, str]
    covariates: pd.DataFrame
    origins: Origins
    options: PhenotypeOptions
    returned: Returned | None = None

    @property
    def line_column(self) -> str:
        """The column of lines or, in a trial of whole families, that of families."""
        return entry_column(self.roles)


def read_records(source: Source, options: PhenotypeOptions, books: Sequence[Source] = ()) -> Records:
    """Read a file as one table with a column for each trait. Winnow's plot IDs join it to their field `books`."""
    table = read_table(source, options.table)
    position = id_position(table)
    return records_in(table, options.stacked) if position is None else read_returned(table, position, books, options)


def read_phenotypes(source: Source, options: PhenotypeOptions, books: Sequence[Source] = ()) -> PhenotypeReading:
    """Read a phenotype file. A trait that cannot be read becomes one of the `problems`, and stops no other."""
    records = read_records(source, options, books)
    if not records.returned:
        return _understood(records, options, source.sha256)
    # What a command says of its other files' columns does not hold for a book.
    as_designed = PhenotypeOptions(
        table=options.table,
        roles=options.roles,
        filters=options.filters,
        classes=options.classes,
        year="year" if "year" in records.cells else NOWHERE,
        location="location" if "location" in records.cells else NOWHERE,
    )
    reading = _understood(records, as_designed, source.sha256)
    return replace(reading, options=options, returned=records.returned, questions=records.returned.questions)


def _understood(records: Records, options: PhenotypeOptions, sha256: str) -> PhenotypeReading:
    """Give the columns their roles, and read each row's labels and values."""
    table = records.table
    notes = records.notes
    year, location = (chosen_origin(choice, list(records.cells)) for choice in (options.year, options.location))
    frame, review = reviewed(records, options, notes)
    roles = review.roles
    line_column = entry_column(roles)
    frame = in_one_spelling(frame, roles, table.name, notes)
    _refuse_mixed_levels(frame, table)
    entry_types, unclear = _entry_types(records.cells, frame, roles, options, table.name)
    rows = _labelled_rows(frame, roles, entry_types, options.table.missing)
    rows["released"] = float("nan")
    for column in having(roles, "released"):
        rows["released"] = release_years(frame[column], table.name, notes)
    if options.sheet_is_environment and table.cells.sheet:
        rows["environment"] = (rows["environment"] + " / " + table.cells.sheet).str.removeprefix(" / ")
    is_filler = rows["entry_type"] == FILLER
    if is_filler.any():
        fillers = rows.loc[is_filler, "line"].unique()
        notes.append(Message("records.fillers_skipped", file=table.name, count=int(is_filler.sum()), fillers=fillers))
        frame = frame[~is_filler]
        rows = rows[~is_filler]
    values, problems = trait_columns(records, frame, roles, notes)
    errors = standard_errors(frame, roles, table, notes).reindex(columns=values.columns).dropna(axis=1, how="all")
    notes += spoilt_names(table.name, rows["line"].unique())
    has_name = rows["line"] != ""
    rows = rows[has_name]
    values = values[has_name]
    errors = errors[has_name]
    if options.one_trait and having(roles, "trait"):
        faulty = [column for column in having(roles, "trait") if column in problems]
        if faulty:
            raise InputError(problems[faulty[0]])
        errors = _in_one_column(errors.reindex(columns=values.columns), options.one_trait).dropna(axis=1, how="all")
        rows = _in_each_environment(rows, list(values))
        values = _in_one_column(values, options.one_trait)
    rows, origins = with_years_and_locations(rows, frame.loc[rows.index], roles, year=year, location=location)
    notes += _origin_notes(table.name, rows, origins, year=year, location=location)
    notes += _cycle_notes(table.name, rows, having(roles, "cycle"))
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
        key=content_key(sha256, table.cells.sheet)[:12],
        format=records.format,
        synonyms=_synonyms(frame, line_column),
        covariates=frame.loc[rows.index, [name for name in records.covariates if roles[name] != "trait"]],
        origins=origins,
        options=options,
    )


def _labelled_rows(
    frame: pd.DataFrame, roles: dict[str, Role], entry_types: dict[str, str], missing: Sequence[str]
) -> pd.DataFrame:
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
    rows[["mother", "father"]] = rows[["mother", "father"]].replace(list(missing), "")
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
    if not having(roles, "entry-type"):
        return {}, []
    column = having(roles, "entry-type")[0]
    meanings = {value: entry_type(value, options) for value in cells[column].unique()}
    questions = []
    # A list of all the checks leaves no value unclear.
    if options.checks is None:
        unclear = unclear_entry_types(frame[column], frame[entry_column(roles)], meanings)
        questions = [EntryTypeQuestion(file, column, value) for value in unclear if value not in options.entry_types]
    return {value: meaning or CANDIDATE for value, meaning in meanings.items()}, questions


def _maturity_groups(frame: pd.DataFrame) -> pd.Series | str:
    """Give each row's maturity group, or "" if no column holds one."""
    columns = named(names.MATURITY_GROUP, list(frame), {})
    if not columns:
        return ""
    groups = frame[columns[0]]
    return groups.mask(groups.map(is_unknown), "")


def _origin_notes(
    file: str, rows: pd.DataFrame, origins: Origins, *, year: str | None, location: str | None
) -> list[Message]:
    """Say what was taken from the trials' names unasked, and why years that one might expect are absent."""
    notes = []
    proposed_year = year is None and origins.year == FROM_NAMES
    proposed_location = location is None and origins.location == FROM_NAMES
    if proposed_year and proposed_location:
        notes.append(Message("years.and_locations_from_names", file=file))
    elif proposed_year:
        notes.append(Message("years.from_names", file=file))
    elif proposed_location:
        notes.append(Message("locations.from_names", file=file))
    found_no_year = year is None and origins.year == NOWHERE
    undated = undated_few(rows["environment"].unique()) if found_no_year else []
    if undated:
        notes.append(Message("years.undated_names", file=file, names=undated))
    if year and origins.year == NOWHERE:
        if year == FROM_NAMES:
            notes.append(Message("years.none_in_names", file=file))
        else:
            notes.append(Message("years.none_in_column", file=file, column=year))
    return notes


def _refuse_mixed_levels(frame: pd.DataFrame, table: Table) -> None:
    """Refuse rows of plots among rows of plants, whose values would count as replicates of each other."""
    for column in named(("observationlevel",), list(frame), {}):
        levels = frame[column].unique()
        if len(levels) > 1:
            raise InputError(
                Message("table.several_levels", file=table.name, levels=levels, filter=f"{column}={levels[0]}")
            )


def _synonyms(frame: pd.DataFrame, line_column: str) -> dict[str, str]:
    """Map each synonym to its line. A synonym that two lines share is left out."""
    pairs = {
        (clean(synonym), line)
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
    """Stack the columns one below the other, as one trait."""
    return pd.concat([column for _, column in values.items()]).to_frame(trait)


def _cycle_notes(file: str, rows: pd.DataFrame, cycle_columns: list[str]) -> list[Message]:
    """Say whether the crop cycles of several years were read as a trial for each year, or as one trial."""
    if not cycle_columns or rows["year"].nunique() <= 1:
        return []
    has_one_year_per_environment = rows.groupby("environment")["year"].nunique().max() == 1
    if has_one_year_per_environment:
        return [Message("cycles.years_apart", file=file, column=cycle_columns[0])]
    return [Message("cycles.one_trial", file=file, column=cycle_columns[0])]
