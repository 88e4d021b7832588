"""A filled field book, or the Field Book app's export of one, joined to its design by the plots' IDs."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from gs_core.domain.designs import TEST
from gs_core.domain.errors import InputError
from gs_core.domain.labels import keyword, spelling_key
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, CHECK, FILLER
from gs_core.domain.questions import SowingQuestion
from gs_core.ingest import names
from gs_core.ingest.phenotypes.book_languages import words_of_book
from gs_core.ingest.phenotypes.classes import no_and_yes
from gs_core.ingest.phenotypes.field_books import (
    FIELD_BOOK,
    FROM_APP,
    NEEDED_COLUMNS,
    NOT_MEASURED,
    OWN_HEADINGS,
    PLOT_COLUMNS,
    UNIT_ID,
    as_id,
    experiment_name,
    own_columns,
    read_book,
    unguarded,
)
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.record_formats import Records, Returned, spread, stacked_columns
from gs_core.ingest.phenotypes.sowing import ENTRY_COLUMNS, corrections_in, is_of_families
from gs_core.ingest.source import Source
from gs_core.ingest.tables.frame import text_frame
from gs_core.ingest.tables.numbers import is_missing, is_number
from gs_core.ingest.tables.roles import MOST_CYCLES, Role, named
from gs_core.ingest.tables.structure import holds_numbers
from gs_core.ingest.tables.summaries import without_margins
from gs_core.ingest.tables.table import Table

LABEL_ROLES: dict[str, Role] = {
    "plot_id": "ignore",
    "line": "line",
    "type": "entry-type",
    "family": "family",
    "environment": "environment",
    "location": "ignore",
    "year": "ignore",
    "trial": "experiment",
    "replicate": "replicate",
    "block": "block",
    "row": "row",
    "column": "column",
    "plot": "plot",
    "plant": "plant",
    "cycle": "cycle",
}
GPS = "GPS position"


def read_returned(table: Table, position: int, books: Sequence[Source], options: PhenotypeOptions) -> Records:
    """Read a table whose column at `position` has the IDs of field books. Its labels come from those `books`.

    A table that has none of their IDs must carry the design itself. Sites that have no values are left out.
    """
    if UNIT_ID.fullmatch(as_id(table.header[position])):
        raise InputError(Message("table.no_header", file=table.name, row=table.header_row, columns=table.header))
    notes = list(table.notes)
    words = words_of_book(table.header)
    header = tuple(map(words.english_heading, _headings(table.header, position)))
    cells = text_frame(replace(table, header=header), notes)
    id_column = header[position] or f"column {position + 1}"
    others = cells.drop(columns=id_column)
    measured = [column for column in others if keyword(column) not in OWN_HEADINGS]
    is_long = options.stacked or named(("trait", "traitname", "variable", "observationvariablename"), measured, {})
    pair = stacked_columns(others, options.stacked, table) if is_long else []
    cells = _with_ids(cells, id_column, pair[1:] or measured, table, notes)
    typed = own_columns(cells.drop(columns=id_column))
    for column, in_english in (("type", words.english_type), ("line", words.english_line)):
        if column in typed:
            typed[column] = typed[column].map(in_english)
    units = _units(cells, id_column, typed)
    measured = [column for column in measured if column != units["cycle_column"].iloc[0]]

    book = _stored_plots(books, units, table)
    corrected = pd.DataFrame(columns=ENTRY_COLUMNS, dtype=str)
    questions: list[SowingQuestion] = []
    if book is None:
        book = _own_plots(typed, units, table)
    else:
        notes += _overruled_notes(typed, book.loc[units["plot_id"]].set_axis(typed.index), table.name)
        if "line" in typed:
            lines = typed["line"].set_axis(units["plot_id"])
            corrected, questions = corrections_in(lines, book, options.sown, table.name, notes)

    if pair:
        for column in named(("number",), list(cells), {})[:1]:
            units["number"] = cells[column].replace("", "1")
        records = _long_values(Records(table, cells, notes), units, pair)
    else:
        records = Records(table, _once_each(cells[measured], units["unit"], table), notes)
    values = records.cells.rename(columns=_trait_name)
    values = values.loc[:, values.map(lambda cell: not is_missing(cell)).any()]
    if values.columns.has_duplicates:
        column = values.columns[values.columns.duplicated()][0]
        raise InputError(Message("table.duplicate_column", file=table.name, row=table.header_row, column=column))
    roles = {column: _role(values[column]) for column in values}

    planned = _as_labels(book, corrected)
    labels = planned.loc[units["plot_id"]].reset_index(names="plot_id").set_axis(units.index)
    labels = labels.assign(plot=units["plot"], plant=units["plant"], cycle=units["cycle"]).loc[values.index]
    is_filled = (values != "").any(axis=1)
    if not is_filled.any():
        raise InputError(Message("book.no_values", file=table.name))
    labels = labels[is_filled.groupby([labels["environment"], labels["trial"]]).transform("any")]
    labels = labels.loc[:, (labels != "").any()]
    returned = Returned(
        units=_places(labels, units.loc[labels.index]),
        corrected=planned.loc[corrected.index, ENTRY_COLUMNS],
        questions=tuple(questions),
    )
    return Records(
        table=table,
        cells=pd.concat([labels, values.loc[labels.index]], axis=1),
        notes=notes,
        format=FIELD_BOOK,
        roles={column: LABEL_ROLES[column] for column in labels} | roles,
        file_rows=records.file_rows.rename(columns=_trait_name),
        returned=returned,
    )


def _places(labels: pd.DataFrame, units: pd.DataFrame) -> pd.Series:
    """Name what each row measures by its place in the field, which is the same in all books of that field."""
    in_field = labels.reindex(columns=["trial", "environment", "row", "column"], fill_value="")
    places = in_field["trial"].str.cat(in_field.iloc[:, 1:].join(units[["plant", "cycle", "number"]]), sep="\n")
    return places + "\n" + places.groupby(places).cumcount().astype(str)


def _headings(header: Sequence[str], id_position: int) -> tuple[str, ...]:
    """Rename the `location` that the app's database export adds, which is where the tablet was."""
    words = [keyword(heading) for heading in header]
    after_timestamp = range(words.index("timestamp"), len(words)) if {"timestamp", "value"} <= {*words} else ()
    is_gps = [at in after_timestamp and at != id_position and word == "location" for at, word in enumerate(words)]
    return tuple(GPS if is_gps[at] else heading for at, heading in enumerate(header))


def _with_ids(
    cells: pd.DataFrame, id_column: str, measured: list[str], table: Table, notes: list[Message]
) -> pd.DataFrame:
    """Keep the rows that have an ID. Any other row with a value is refused, unless it is a summary."""
    has_id = cells[id_column].map(as_id).str.fullmatch(UNIT_ID.pattern)
    if has_id.all():
        return cells
    numeric = [column for column in measured if holds_numbers(cells[column])]
    kept = without_margins(cells, id_column, numeric, table, notes)
    strays = kept[~has_id[kept.index]]
    # A word is a value if plots have it too, as they have the classes of a trait.
    words = {column: set(cells.loc[has_id, column]) - {""} for column in measured}
    has_value = strays[numeric].map(is_number).any(axis=1) | strays[measured].isin(words).any(axis=1)
    if has_value.any():
        row = has_value.idxmax()
        cell = strays.at[row, id_column]
        if not cell:
            raise InputError(Message("cell.blank_label", file=table.name, row=row, column=id_column))
        raise InputError(Message("book.damaged_id", file=table.name, row=row, cell=cell))
    return cells[has_id]


def _units(cells: pd.DataFrame, id_column: str, typed: pd.DataFrame) -> pd.DataFrame:
    """Split each row's ID into its parts. `unit` names what was measured: a plot or a plant, in one crop cycle."""
    units = cells[id_column].map(as_id).str.extract(UNIT_ID).fillna("")
    if "plant" in typed:
        units["plant"] = units["plant"].mask(units["plant"] == "", typed["plant"])
    units["cycle_column"] = ""
    units["cycle"] = ""
    units["number"] = "1"
    for column in named(names.ROW_LABELS["cycle"], list(cells), {})[:1]:
        # Under such a heading may also stand a weight or a date, which does not come with an ID's further rows.
        has_several = cells[column].groupby([units["plot_id"], units["plant"]]).nunique().median() > 1
        is_labelled_so = keyword(column) in ("cycle", "cropcycle", "ratoon") and cells[column].nunique() == 1
        if (has_several or is_labelled_so) and cells[column].nunique() <= MOST_CYCLES:
            units["cycle_column"] = column
            units["cycle"] = cells[column]
    plant = ("_" + units["plant"]).mask(units["plant"] == "", "")
    units["unit"] = (units["plot_id"] + plant + " " + units["cycle"]).str.strip()
    return units


def _stored_plots(books: Sequence[Source], units: pd.DataFrame, table: Table) -> pd.DataFrame | None:
    """Give the plots of those books that the rows belong to, and refuse an ID that they lack. None if there is none."""
    keys = set(units["key"])
    used = [plots for plots in map(read_book, books) if keys.intersection(_keys_of(plots))]
    if not used:
        return None
    book = pd.concat(used)
    book = book[~book.index.duplicated()]
    is_unknown = ~units["plot_id"].isin(book.index)
    if is_unknown.any():
        row = is_unknown.idxmax()
        ids = units.loc[is_unknown, "plot_id"].unique()
        raise InputError(Message("book.unknown_ids", file=table.name, row=row, count=len(ids), ids=ids))
    return book


def _keys_of(plots: pd.DataFrame) -> pd.Series:
    """Give the key of each plot's book."""
    return plots.index.to_series().str.partition("_")[0]


def _own_plots(typed: pd.DataFrame, units: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Take the plots from a table that carries its design, as `read_book` gives them."""
    absent = [column for column in NEEDED_COLUMNS if column not in typed]
    if absent:
        raise InputError(Message("book.not_here", file=table.name, keys=units["key"].unique(), columns=absent))
    is_alone = units.groupby("key")["plot_id"].transform("nunique") == 1
    if is_alone.any() and not is_alone.all():
        row = is_alone.idxmax()
        raise InputError(Message("book.damaged_id", file=table.name, row=row, cell=units.at[row, "plot_id"]))
    plots = typed.reindex(columns=PLOT_COLUMNS, fill_value="").assign(plot_id=units["plot_id"])
    # The IDs tell the sites apart, so a slip in a site's labels must not make a further trial.
    sites = units["plot_id"].str.rpartition("_")[0]
    for column in ("location", "trial", "year"):
        plots[column] = _commonest(plots[column], sites)
    plots = plots.drop_duplicates()
    _refuse_twice_given(plots["plot_id"], table)
    plots["type"] = plots["type"].str.casefold()
    is_untyped = ~plots["type"].isin([TEST, CHECK, FILLER])
    if is_untyped.any():
        row = is_untyped.idxmax()
        raise InputError(Message("book.unknown_type", file=table.name, row=row, cell=typed.at[row, "type"]))
    return plots.set_index("plot_id")


def _commonest(cells: pd.Series, groups: pd.Series) -> pd.Series:
    """Replace each cell by the commonest of its group. Blanks count only where the group has nothing else."""
    is_filled = cells != ""
    commonest = cells[is_filled].groupby(groups[is_filled]).agg(lambda group: group.mode()[0])
    return groups.map(commonest.to_dict()).fillna("").astype(str)


def _overruled_notes(typed: pd.DataFrame, planned: pd.DataFrame, file: str) -> list[Message]:
    """Name the columns of the design that were changed in the file. Names are left to `corrections_in`."""
    changed = []
    for column in ("location", "year", "replicate", "block", "row", "column"):
        if column in typed:
            pairs = set(zip(typed[column], planned[column], strict=True))
            if any(cell and spelling_key(cell) != spelling_key(plan) for cell, plan in pairs):
                changed.append(Message("table.column_name", name=column))
    return [Message("book.design_prevails", file=file, columns=changed)] if changed else []


def _once_each(values: pd.DataFrame, units: pd.Series, table: Table) -> pd.DataFrame:
    """Keep one row of each unit in a wide table. A further row is refused unless it is empty or a copy."""
    is_filled = (values != "").any(axis=1)
    is_needless = ~is_filled & units.isin(units[is_filled])
    is_copy = pd.concat([units, values], axis=1, ignore_index=True).duplicated()
    values = values[~is_needless & ~is_copy]
    _refuse_twice_given(units[values.index], table)
    return values


def _refuse_twice_given(units: pd.Series, table: Table) -> None:
    """Refuse the first unit that stands in two rows."""
    if units.duplicated().any():
        row = units.duplicated().idxmax()
        first_row = (units == units[row]).idxmax()
        raise InputError(Message("book.id_twice", file=table.name, id=units[row], first_row=first_row, row=row))


def _long_values(records: Records, units: pd.DataFrame, pair: list[str]) -> Records:
    """Make a column of each trait in a long table. A measure with a further number gets a further row."""
    label, value = pair
    traits = records.cells[label]
    cells = records.cells.assign(**{label: _commonest(traits, traits.map(spelling_key))})
    measures = pd.concat([units["unit"], cells[label], units["number"]], axis=1, ignore_index=True)
    is_copy = measures.assign(value=cells[value]).duplicated()
    is_twice = measures[~is_copy].duplicated()
    if is_twice.any():
        is_same = (measures == measures.loc[is_twice.idxmax()]).all(axis=1)
        _refuse_twice_given(units.loc[is_same & ~is_copy, "unit"], records.table)
    n_repeats = int(measures[~is_copy].duplicated([0, 1]).sum())
    if n_repeats:
        records.notes.append(Message("long_table.repeated_measures", file=records.table.name, count=n_repeats))
    units_of_measure = named(("unit", "units", "scale"), list(cells), {})
    long = cells.loc[~is_copy, [label, value, *units_of_measure]].assign(plot_id=units["unit"] + " #" + units["number"])
    wide = spread(replace(records, cells=long), label, value)
    return replace(wide, cells=wide.cells.drop(columns="plot_id"))


def _trait_name(heading: str) -> str:
    """Give a trait the name that it had before it went into a book. It cannot have that of a label."""
    name = unguarded(heading.translate(FROM_APP))
    return f"{name} (trait)" if name in LABEL_ROLES else name


def _role(cells: pd.Series) -> Role:
    """Make a trait of a column of numbers, or of yes and no. Dates, notes and photos are left alone."""
    is_measured = keyword(str(cells.name)) not in NOT_MEASURED and (holds_numbers(cells) or no_and_yes(cells))
    return "trait" if is_measured else "ignore"


def _as_labels(book: pd.DataFrame, corrected: pd.DataFrame) -> pd.DataFrame:
    """Label a book's plots as records are, with the entries that were `corrected`."""
    plots = book.copy()
    keys = _keys_of(plots)
    family_keys = [key for key, of_book in plots.groupby(keys) if is_of_families(of_book)]
    plots.loc[corrected.index, ENTRY_COLUMNS] = corrected
    # In a trial of whole families, a check stands among them under its own name.
    plots["family"] = plots["family"].mask(keys.isin(family_keys), plots["line"])
    plots["type"] = plots["type"].replace(TEST, CANDIDATE)
    plots["environment"] = (plots["location"] + " / " + plots["year"]).str.removeprefix(" / ").str.removesuffix(" / ")
    plots["trial"] = [experiment_name(trial, key) for trial, key in zip(plots["trial"], keys, strict=True)]
    are_replicates = (plots["block"] == plots["replicate"]).groupby([keys, plots["location"]]).transform("all")
    plots["block"] = plots["block"].mask(are_replicates, "")
    return plots[[label for label in LABEL_ROLES if label in plots]]
