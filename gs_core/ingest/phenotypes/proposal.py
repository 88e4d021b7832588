"""The rows of a phenotype table that are records, and the roles that its columns get."""

from collections.abc import Sequence

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import find_column, keyword
from gs_core.domain.messages import Message
from gs_core.ingest.phenotypes.classes import with_classes_as_numbers
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.record_formats import Records
from gs_core.ingest.phenotypes.returned_books import LABEL_ROLES
from gs_core.ingest.phenotypes.unassigned import Review, review_columns
from gs_core.ingest.phenotypes.year_location import chosen_origin
from gs_core.ingest.tables.filters import RowFilter
from gs_core.ingest.tables.roles import SINGLE_ROLES, Role, assign_roles, entry_column, having
from gs_core.ingest.tables.structure import heading_is_a_record
from gs_core.ingest.tables.summaries import without_margins
from gs_core.ingest.tables.table import Table


def reviewed(records: Records, options: PhenotypeOptions, notes: list[Message]) -> tuple[pd.DataFrame, Review]:
    """Keep the rows that are records and pass the filters, and give the columns roles by heading and structure."""
    if records.returned:
        return _as_designed(records, options, notes)
    table = records.table
    chosen = records.roles_with(options.roles)
    columns = list(records.cells)
    year, location = (chosen_origin(choice, columns) for choice in (options.year, options.location))
    settled = {find_column(name, columns) or name for name in (*chosen, *options.classes, year or "", location or "")}
    may_lack_header = options.table.header_row is None and records.format == "table" and not settled >= {*columns}
    if may_lack_header and heading_is_a_record(records.cells):
        raise InputError(Message("table.no_header", file=table.name, row=table.header_row, columns=columns))
    cells = with_classes_as_numbers(records.cells, options.classes, chosen, table, notes)
    roles = assign_roles(cells, chosen, table.name, year=year, location=location)
    notes += _guess_notes(table.name, roles, settled)
    frame = without_margins(
        cells,
        entry_column(roles),
        having(roles, "trait"),
        table,
        notes,
        environments=having(roles, "environment"),
        replicates=having(roles, "replicate", "block"),
    )
    frame = _filtered(frame, options.filters, table, notes)
    review = review_columns(frame, roles, settled, table.name, one_trait=bool(options.one_trait))
    notes += review.notes
    # A column of yes and no was read as a trait of 1 and 0, and may since have got another role.
    as_typed = [column for column in columns if roles[column] == "trait" and review.roles[column] != "trait"]
    return frame.assign(**{column: records.cells[column] for column in as_typed}), review


def _as_designed(records: Records, options: PhenotypeOptions, notes: list[Message]) -> tuple[pd.DataFrame, Review]:
    """Review a returned field book. Its design is settled, and the user only chooses among its other columns."""
    roles = dict(records.roles)
    for name, role in (dict.fromkeys(options.classes, "trait") | options.roles).items():
        column = find_column(name, list(roles))
        if column and column not in LABEL_ROLES:
            roles[column] = "trait" if role == "trait" else "ignore"
    cells = with_classes_as_numbers(records.cells, options.classes, roles, records.table, notes)
    return _filtered(cells, options.filters, records.table, notes), Review(roles, [], [])


def roles_despite_faults(records: Records, options: PhenotypeOptions) -> dict[str, Role]:
    """Give roles for a file that cannot be read as it is set: by its headings or, failing that, the user's."""
    chosen = records.roles_with(options.roles)
    try:
        return assign_roles(records.cells, chosen, records.table.name)
    except InputError:
        return {column: chosen.get(column, "ignore") for column in records.cells}


def _guess_notes(file: str, roles: dict[str, Role], settled: set[str]) -> list[Message]:
    """Say which columns got their roles from their values, and not from their headings."""

    def guessed(role: Role) -> list[str]:
        columns = having(roles, role)
        return [column for column in columns if column not in settled and keyword(column) not in SINGLE_ROLES[role]]

    notes = [Message("roles.guessed_lines", file=file, column=column) for column in guessed("line")]
    notes += [Message("roles.guessed_entry_types", file=file, column=column) for column in guessed("entry-type")]
    return notes


def _filtered(frame: pd.DataFrame, filters: Sequence[RowFilter], table: Table, notes: list[Message]) -> pd.DataFrame:
    """Keep the rows that pass every filter, and note how many each keeps."""
    for condition in filters:
        column = find_column(condition.column, list(frame.columns))
        if column is None:
            raise InputError(
                Message("filter.no_column", file=table.name, column=condition.column, columns=frame.columns)
            )
        kept = frame[condition.keeps(frame[column], table)]
        if kept.empty:
            raise InputError(
                Message("filter.no_row_left", file=table.name, filter=str(condition), values=frame[column].unique())
            )
        notes.append(
            Message("filter.keeps", file=table.name, filter=str(condition), n_kept=len(kept), n_rows=len(frame))
        )
        frame = kept
    return frame
