"""The lists from which a trial is planned: its entries, and its sites."""

from dataclasses import replace

import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword
from gs_core.domain.matching import spoilt_names
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CHECK, FILLER
from gs_core.ingest import names
from gs_core.ingest.source import Source
from gs_core.ingest.tables.cells import Cells
from gs_core.ingest.tables.entry_types import names_a_filler, unclear_entry_types, usual_entry_type
from gs_core.ingest.tables.roled_table import IGNORE, Layout, SiteOptions, SiteReading, SiteTable
from gs_core.ingest.tables.structure import holds_numbers

NAME_HEADINGS = frozenset(names.LINE + names.FAMILY + names.LOCATION)
REPLICATES = names.ROW_LABELS["replicate"]
WHOLE_NUMBER = r"[0-9]+(?:[.,]0+)?"


def _with_second_column(cells: Cells) -> Cells:
    """Make a table of a bare list of names under a heading. Spaces in such a list do not separate columns."""

    def one_cell(row: list[str]) -> list[str]:
        return [" ".join(row)] if cells.separator == " " else row

    first = next((one_cell(row) for _, row in cells.rows()), [])
    if len(first) != 1 or keyword(first[0]) not in NAME_HEADINGS:
        return cells
    return replace(
        cells,
        rows=lambda: (
            (number, [*one_cell(row), "remark" if at == 0 else ""]) for at, (number, row) in enumerate(cells.rows())
        ),
    )


# Among field records it may also be how a line was grown, but not in a list of entries.
ENTRY_IN_PORTUGUESE = "tratamento"
ENTRIES = Layout(
    words={
        "line": (*names.LINE, ENTRY_IN_PORTUGUESE),
        "family": names.FAMILY,
        "entry-type": (*names.ENTRY_TYPE, "type", "tipo"),
        "seed": names.HEADINGS["seed_at_hand"],
        "replicates": REPLICATES,
    },
    rest=IGNORE,
    is_rest=lambda cells: False,
    prepare=_with_second_column,
)
SITES = Layout(
    words={
        "location": (*names.LOCATION, *names.ENVIRONMENT, "name"),
        "rows": ("rows", "ranges", "filas", "fileiras", *names.ROW_LABELS["row"]),
        "columns": names.ROW_LABELS["column"],
        "replicates": REPLICATES,
        "unusable": ("unusable", "unusableplots"),
    },
    rest=IGNORE,
    is_rest=lambda cells: False,
    prepare=_with_second_column,
)


def read_entries(source: Source, options: SiteOptions) -> SiteReading:
    """Read a list of entries, as rows of is_check, family, seed and replicates. Blank numbers are NaN.

    The rows are `by` line or, if the list names no lines, by family. Fillers are left out, since a design adds its own.
    """
    table = SiteTable(source, options, ENTRIES)
    by = _role_of_names(table)
    entries = table.cells[table.column[by]]
    types = _entry_types(table, entries)
    is_filler = (types == FILLER) | entries.map(names_a_filler)
    table.refuse(entries.duplicated() & ~is_filler, by, Message("entries.listed_twice"))
    seed = table.numbers("seed")
    table.refuse(seed < 0, "seed", Message("entries.negative_seed"))
    rows = pd.DataFrame(
        {"is_check": types == CHECK, "family": table.labels("family"), "seed": seed},
    ).assign(replicates=_counts(table, "replicates"))
    notes = [*table.notes, *spoilt_names(table.name, entries)]
    if is_filler.any():
        notes.append(Message("entries.fillers_left_out", file=table.name, names=entries[is_filler].unique()))
    return SiteReading(table.name, table.roles, by, rows.set_axis(list(entries))[~is_filler.to_numpy()], tuple(notes))


def _role_of_names(table: SiteTable) -> str:
    """Say whether the entries are named by line or by family. A column headed "entry" may only number them.

    Raises InputError if it does so, as 1, 2, 3 or T1, T2, T3, beside a column that may hold their names.
    """
    numbering = (*names.HEADINGS["entry_number"], ENTRY_IN_PORTUGUESE)
    if "line" not in table.column or keyword(table.column["line"]) not in numbering:
        return table.require("line", "family")
    labels = table.labels("line")
    if "family" in table.column and labels.str.fullmatch(WHOLE_NUMBER).all():
        return table.require("family")
    if labels.str.fullmatch(f"[Tt]? ?{WHOLE_NUMBER}").all() and "line" not in table.options.roles.values():
        for column, role in table.roles.items():
            cells = table.cells[column]
            may_be_names = cells.is_unique and (cells != "").all() and not holds_numbers(cells)
            if role in ("family", IGNORE) and may_be_names:
                numbers = table.column["line"]
                raise InputError(Message("entries.numbers_or_names", file=table.name, numbers=numbers, names=column))
    return table.require("line")


def _entry_types(table: SiteTable, entries: pd.Series) -> pd.Series:
    """Read each entry's type. A word that is unknown, or that means a check in some languages, is refused."""
    typed = table.labels("entry-type")
    meanings = {value: usual_entry_type(value) for value in typed.unique()}
    unclear = [value for value in unclear_entry_types(typed, entries, meanings) if keyword(value) != "test"]
    unknown = [value for value, meaning in meanings.items() if meaning is None]
    table.refuse(typed.isin([*unclear, *unknown]), "entry-type", Message("entries.type_unclear"))
    return typed.map(meanings)


def read_sites(source: Source, options: SiteOptions) -> SiteReading:
    """Read a list of sites, as rows by location of rows, columns, replicates and unusable. Blank numbers are NaN."""
    table = SiteTable(source, options, SITES)
    locations = table.cells[table.column[table.require("location")]]
    table.refuse(locations.duplicated(), "location", Message("entries.listed_twice"))
    if ("rows" in table.column) != ("columns" in table.column):
        raise InputError(Message("sites.one_side_only", file=table.name))
    rows = pd.DataFrame({role: _counts(table, role) for role in ("rows", "columns", "replicates")})
    rows["unusable"] = table.labels("unusable")
    return SiteReading(table.name, table.roles, "location", rows.set_axis(list(locations)), tuple(table.notes))


def _counts(table: SiteTable, role: str) -> pd.Series:
    """Read a column of whole numbers from 1 up."""
    counts = table.numbers(role)
    table.refuse((counts < 1) | (counts % 1 > 0), role, Message("entries.not_a_count"))
    return counts
