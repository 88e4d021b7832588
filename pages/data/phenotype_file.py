"""One phenotype file on the Data page: its preview, its columns' roles and its row filters."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.domain.errors import InputError
from gs_core.domain.keys import natural_order
from gs_core.domain.labels import find_column
from gs_core.domain.messages import Message, phrase, tr, tr_as, tr_count
from gs_core.domain.plain import content_key
from gs_core.features.common.table_words import column_word, with_code_words, with_column_words
from gs_core.features.data import (
    FIELD_BOOK,
    FROM_NAMES,
    LABEL_ROLES,
    NOWHERE,
    Comparison,
    FileRef,
    PhenotypeFile,
    PhenotypeOptions,
    PhenotypeReading,
    Role,
    RowFilter,
    TableOptions,
    dated_environments,
    having,
    holds_numbers,
    id_position,
    no_and_yes,
    read_table,
    roles_despite_faults,
    tidy_phenotypes,
    trait_problems,
    words_in,
)
from gs_core.store.projects import Project
from pages.common.display import plain_table
from pages.common.glossary import explain
from pages.common.loading import RememberedFiles, cells_of, once_for, records_of, remembered_by_file
from pages.common.messages import code, show_error
from pages.common.reading_options import optional_choice, sheet_choice, table_options
from pages.data.phenotype_roles import answers, entry_type_choices, role_choices, with_changed_roles
from pages.data.uploads import redraw_from_draft

COMPARISONS: dict[Comparison, str] = {
    "=": phrase("is one of"),
    "!=": phrase("is none of"),
    ">=": phrase("is at least"),
    "<=": phrase("is at most"),
}
PREVIEW_ROWS = 200
MOST_WORDS = 20


def phenotype_file(project: Project, entry: PhenotypeFile, key: str) -> tuple[PhenotypeFile, PhenotypeReading | None]:
    """Draw a phenotype file's widgets and preview. Give the entry as it is now set, and its reading if any."""
    options = entry.options
    sheet = sheet_choice(project, entry.file, options.table, key)
    body = st.container()
    filter_box = st.expander(tr("Filter rows"), expanded=bool(options.filters), key=f"{key} filter box")
    reading_box = st.expander(tr("Reading options"))
    with reading_box:
        options = replace(options, table=table_options(options.table, sheet, key, with_decimal=True))
    with body:
        question_box = st.container()
        try:
            if _is_returned_book(project, entry.file, options.table):
                return _returned_book(project, replace(entry, options=options), key, filter_box, question_box)
            headings = list(cells_of(project, entry.file, options.table))
            with reading_box:
                options = _layout(headings, options, f"{key} {content_key(headings)}")
            cells = records_of(project, replace(entry, options=options)).cells
            if any(condition.column not in cells for condition in options.filters):
                st.toast(tr("The columns have changed. Check their roles and the row filters."), duration="long")
                options = replace(
                    options, filters=tuple(condition for condition in options.filters if condition.column in cells)
                )
            key = f"{key} {content_key(list(cells.columns))}"
            # The widgets still hold the roles from before this click's change of layout or filter.
            before = _roles(project, replace(entry, options=replace(options, one_trait=entry.options.one_trait)))
            with filter_box:
                options = replace(options, filters=_filters(cells, options.filters, key))
            roles, beside_environment = role_choices(before, key)
            options = with_changed_roles(options, before, roles)
            for column in having(roles, "entry-type"):
                options = entry_type_choices(cells[column], options, key)
            options = replace(options, classes=_classes(cells[having(roles, "trait")], options, key))
            with beside_environment:
                options = _year_and_location(project, replace(entry, options=options), roles, key)
            reading = RememberedFiles(project).phenotypes(replace(entry, options=options))
        except InputError as error:
            show_error(error)
            return replace(entry, options=options), None
        if options != entry.options and reading.roles != roles:
            redraw_from_draft()
        _preview(reading, *once_for(project, ("preview", entry.file, options), lambda: _gist(reading)))
        with question_box:
            options = answers(reading, key)
    return replace(entry, options=options), reading


@remembered_by_file
def _is_returned_book(project: Project, file: FileRef, options: TableOptions) -> bool:
    return id_position(read_table(project.files.source(file), options)) is not None


def _returned_book(
    project: Project, entry: PhenotypeFile, key: str, filter_box: DeltaGenerator, question_box: DeltaGenerator
) -> tuple[PhenotypeFile, PhenotypeReading]:
    """Draw a returned field book. Its design gives the roles, so only its traits and rows can be chosen."""
    options = entry.options
    records = records_of(project, entry)
    measured = [column for column in records.cells if column not in LABEL_ROLES]
    key = f"{key} {content_key(measured)}"
    before = having(_roles(project, entry), "trait")
    st.caption(tr("The plots' IDs give each row its line, its site and its place in the design."))
    usual = [column for column in measured if column in before]
    traits = st.multiselect(tr("Traits"), measured, usual, wrap=True, help=explain("Traits"), key=f"{key} traits")
    changed: dict[str, Role] = {column: "trait" for column in traits if column not in usual}
    changed |= {column: "ignore" for column in usual if column not in traits}
    with filter_box:
        filters = _filters(records.cells, options.filters, key, _book_heading)
    classes = _classes(records.cells[traits], options, key)
    unused_classes = {name: words for name, words in options.classes.items() if not find_column(name, traits)}
    options = replace(options, roles=options.roles | changed, filters=filters, classes=unused_classes | classes)
    reading = RememberedFiles(project).phenotypes(replace(entry, options=options))
    _preview(reading, *once_for(project, ("preview", entry, options), lambda: _gist(reading)))
    with question_box:
        options = answers(reading, key)
    return replace(entry, options=options), reading


def _book_heading(column: str) -> str:
    """Translate the heading of one of a field book's own columns. A trait's stays as it is."""
    return column_word(column) if column in LABEL_ROLES else column


def _layout(headings: list[str], options: PhenotypeOptions, key: str) -> PhenotypeOptions:
    """Ask whether the table is long, or holds one trait with a column for each environment."""
    with st.container(horizontal=True):
        before = options.stacked or (None, None)
        columns = {column: column for column in headings}
        labels = tr("Long table: trait names in"), tr("Long table: values in")
        stacked = tuple(
            optional_choice(label, columns, chosen, key) for label, chosen in zip(labels, before, strict=True)
        )
        trait = st.text_input(
            tr("The trait columns are environments of"),
            options.one_trait or "",
            placeholder=tr("(they are traits)"),
            help=explain("The trait columns are environments of"),
            key=f"{key} one trait",
        )
    return replace(options, stacked=stacked if all(stacked) else (), one_trait=trait.strip() or None)


def _roles(project: Project, entry: PhenotypeFile) -> dict[str, Role]:
    """Give the roles under these options. If none can be proposed, they are the user's alone."""
    records = records_of(project, entry)
    try:
        return RememberedFiles(project).phenotypes(entry).roles
    except InputError:
        return roles_despite_faults(records, entry.options)


def _year_and_location(project: Project, entry: PhenotypeFile, roles: dict[str, Role], key: str) -> PhenotypeOptions:
    """Show where the year and the location are proposed to come from, and let the user choose otherwise."""
    options = entry.options
    unchosen = replace(entry, options=replace(options, year=None, location=None))
    proposed = RememberedFiles(project).phenotypes(unchosen).origins
    origins = {NOWHERE: tr("(none)"), FROM_NAMES: tr("(in the trials' names)")} | {column: column for column in roles}
    year = optional_choice(
        tr("Year"), origins, options.year, key, tr("Proposed: {source}", source=origins[proposed.year])
    )
    location = optional_choice(
        tr("Location"), origins, options.location, key, tr("Proposed: {source}", source=origins[proposed.location])
    )
    for column in (year, location):
        if column and options.roles.get(column) == "trait":
            raise InputError(Message("roles.year_as_trait", column=column))
    return replace(options, year=year, location=location)


def _classes(cells: pd.DataFrame, options: PhenotypeOptions, key: str) -> dict[str, tuple[str, ...]]:
    """Ask for the order of the classes of each trait that is in words. `cells` has the traits' columns."""
    found = {}
    for column in cells:
        if holds_numbers(cells[column]) or no_and_yes(cells[column]):
            continue
        words = words_in(cells[column])
        if len(words) > MOST_WORDS:
            continue
        before = [word for word in options.classes.get(column, ()) if word in words]
        label = tr("The classes of {column}, from the lowest to the highest", column=code(column))
        order = st.multiselect(label, words, before, key=f"{key} classes {column}")
        if order:
            found[column] = tuple(order)
    return found


def _filters(
    cells: pd.DataFrame, filters: tuple[RowFilter, ...], key: str, heading: Callable[[str], str] = str
) -> tuple[RowFilter, ...]:
    """Draw the row filters, and give those that are complete."""
    before = {condition.column: condition for condition in filters}
    columns = st.multiselect(tr("Columns to filter by"), list(cells.columns), list(before), heading, f"{key} filtered")
    found = [_filter(cells[name], heading(name), before.get(name), f"{key} filter {name}") for name in columns]
    return tuple(condition for condition in found if condition.values)


def _filter(cells: pd.Series, heading: str, before: RowFilter | None, key: str) -> RowFilter:
    """Draw the filter on one column."""
    name, how, what = st.columns([1, 1, 2], vertical_alignment="bottom")
    name.text(heading)
    comparisons: list[Comparison] = list(COMPARISONS) if holds_numbers(cells) or before else ["=", "!="]
    at = comparisons.index(before.comparison) if before else 0
    comparison = how.selectbox(
        tr("Keep rows where it"), comparisons, at, lambda sign: tr(COMPARISONS[sign]), key=f"{key} how"
    )
    earlier = before.values if before and before.comparison == comparison else ()
    if comparison in ("=", "!="):
        values = what.multiselect(
            tr("Values"), sorted({*cells, *earlier}, key=natural_order), earlier, key=f"{key} values"
        )
    else:
        bound = what.number_input(
            tr("Number"), value=float(earlier[0]) if earlier else None, format="%g", key=f"{key} n"
        )
        values = [] if bound is None else [repr(bound)]
    return RowFilter(cells.name, comparison, tuple(values))


def _gist(reading: PhenotypeReading) -> tuple[dict[str, int], pd.DataFrame, pd.DataFrame]:
    """Prepare a file's preview: how many different labels it has, its first rows as understood, its environments."""
    rows = reading.rows
    counts = {column: len(set(rows[column].unique()) - {""}) for column in ("family", "environment", "location")}
    counts |= {column: rows[column].nunique() for column in ("line", "year")}
    return counts, tidy_phenotypes(reading).head(PREVIEW_ROWS).copy(), dated_environments(reading)


def _counts_in_words(reading: PhenotypeReading, counts: dict[str, int]) -> str:
    """Name a file's format, and say how many rows and labels it has."""
    labels = {
        "line": tr_count("{count:,} line", "{count:,} lines", counts["line"]),
        "family": tr_count("{count:,} family", "{count:,} families", counts["family"]),
        "environment": tr_count("{count:,} environment", "{count:,} environments", counts["environment"]),
        "location": tr_count("{count:,} location", "{count:,} locations", counts["location"]),
        "year": tr_count("{count:,} year", "{count:,} years", counts["year"]),
    }
    rows = tr_count("{count:,} row", "{count:,} rows", len(reading.rows))
    return " · ".join([tr(reading.format), rows, *(words for label, words in labels.items() if counts[label])])


def _preview(
    reading: PhenotypeReading, counts: dict[str, int], table: pd.DataFrame, environments: pd.DataFrame
) -> None:
    """Draw a file's preview, and say which traits cannot be used."""
    st.text(_counts_in_words(reading, counts))
    understood, typed, dated = st.tabs([tr("As understood"), tr("As in the file"), tr("Years and locations")])
    row = tr_as("of a file", "row")
    with understood:
        headings = {name: column_word(name) for name in reading.rows if name in table and column_word(name) != name}
        cells = with_code_words(table, table.columns.difference(list(reading.rows))).rename_axis(row)
        plain_table(cells, height=212, column_config=headings, placeholder=tr("missing"))
    as_typed = reading.cells.head(PREVIEW_ROWS).rename_axis(row)
    book_headings = {name: _book_heading(name) for name in as_typed} if reading.format == FIELD_BOOK else None
    typed.dataframe(as_typed, height=212, column_config=book_headings)
    year = {column_word("year"): st.column_config.NumberColumn(format="%d")}
    dated.dataframe(
        with_column_words(environments), height=212, hide_index=True, column_config=year, placeholder=tr("unknown")
    )
    for problem in trait_problems(reading):
        show_error(Message("trait.unusable", problem=problem))
