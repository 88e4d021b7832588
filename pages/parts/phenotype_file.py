"""One phenotype file on the Data page: its preview, its columns' roles and its row filters."""

from collections import Counter
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gs_core.analyses.files import PhenotypeFile
from gs_core.analyses.inspection import dated_environments, tidy_phenotypes, trait_problems
from gs_core.data.errors import InputError, counted, listed, quoted
from gs_core.data.keys import natural_order
from gs_core.data.phenotypes import CHECK, PARENT
from gs_core.data.plain import content_key
from gs_core.readers.classes import no_and_yes, with_classes_as_numbers, words_in
from gs_core.readers.filters import Comparison, RowFilter
from gs_core.readers.phenotypes import PhenotypeOptions, PhenotypeReading, entry_type
from gs_core.readers.record_formats import Records
from gs_core.readers.roles import PARENT_WORDS, Role, assign_roles, holds_numbers
from gs_core.readers.year_location import FROM_NAMES, NOWHERE
from gs_core.workspace.projects import Project
from pages.parts.glossary import explain
from pages.parts.loading import RememberedFiles, cells_of, once_for, records_of
from pages.parts.messages import code, show_error
from pages.parts.reading_options import optional_choice, sheet_choice, table_options

COMPARISONS: dict[Comparison, str] = {"=": "is one of", "!=": "is none of", ">=": "is at least", "<=": "is at most"}
DESIGN_LABELS: dict[Role, str] = {
    "experiment": "Experiment",
    "replicate": "Replicate",
    "block": "Block",
    "plot": "Plot",
    "row": "Field row",
    "column": "Field column",
    "plant": "Plant in the plot",
    "cycle": "Crop cycle (plant cane, ratoons)",
}
PREVIEW_ROWS, MOST_WORDS = 200, 20


def phenotype_file(project: Project, entry: PhenotypeFile, key: str) -> tuple[PhenotypeFile, PhenotypeReading | None]:
    """The entry as the user has now set it, and its reading if it has one."""
    options = entry.options
    sheet, body = sheet_choice(project, entry.file, options.table, key), st.container()
    filter_box = st.expander("Filter rows", expanded=bool(options.filters), key=f"{key} filter box")
    with (reading_box := st.expander("Reading options")):
        options = replace(options, table=table_options(options.table, sheet, key, with_decimal=True))
    with body:
        try:
            headings = list(cells_of(project, entry.file, options.table))
            with reading_box:
                options = _layout(headings, options, f"{key} {content_key(headings)}")
            records = records_of(project, entry.file, options.table, options.stacked)
            cells = records.cells
            if options.roles and options.roles.keys() != set(cells.columns):
                st.toast("The columns have changed. Check their roles and the row filters.", duration="long")
                roles = _proposal(records, {name: role for name, role in options.roles.items() if name in cells})
                filters = tuple(condition for condition in options.filters if condition.column in cells)
                options = replace(options, roles=roles, filters=filters)
            key = f"{key} {content_key(list(cells.columns))}"
            with filter_box:
                options = replace(options, filters=_filters(cells, options.filters, key))
            roles, beside_environment = _roles(cells, options.roles or _proposal(records, {}), key)
            options = replace(options, roles=roles)
            options = _entry_types(cells, options, key)
            options = replace(options, classes=_classes(cells, options, key))
            with beside_environment:
                options = _year_and_location(project, PhenotypeFile(entry.file, options), key)
            reading = RememberedFiles(project).phenotypes(PhenotypeFile(entry.file, options))
        except InputError as error:
            show_error(error)
            return PhenotypeFile(entry.file, options), None
        _preview(reading, *once_for(project, ("preview", entry.file, options), lambda: _gist(reading)))
    return PhenotypeFile(entry.file, options), reading


def _layout(headings: list[str], options: PhenotypeOptions, key: str) -> PhenotypeOptions:
    with st.container(horizontal=True):
        before, columns = options.stacked or (None, None), {column: column for column in headings}
        labels = "Long table: trait names in", "Long table: values in"
        stacked = tuple(optional_choice(label, columns, own, key) for label, own in zip(labels, before, strict=True))
        trait = st.text_input(
            "The trait columns are environments of",
            options.one_trait or "",
            placeholder="(they are traits)",
            help=explain("The trait columns are environments of"),
            key=f"{key} one trait",
        )
    return replace(options, stacked=stacked if all(stacked) else (), one_trait=trait.strip() or None)


def _proposal(records: Records, chosen: dict[str, Role]) -> dict[str, Role]:
    try:
        cells = with_classes_as_numbers(records.cells, {}, roles := records.roles_with(chosen), records.table, [])
        return assign_roles(cells, roles, "")
    except InputError:
        return dict.fromkeys(records.cells.columns, "ignore")


def _roles(cells: pd.DataFrame, roles: dict[str, Role], key: str) -> tuple[dict[str, Role], DeltaGenerator]:
    """The roles as now chosen, and the place on the page for the year and the location."""
    columns = list(cells.columns)

    def having(role: Role) -> list[str]:
        return [column for column in columns if roles[column] == role]

    def one(label: str, role: Role) -> list[str]:
        names = {column: column for column in columns}
        return list(filter(None, [optional_choice(label, names, next(iter(having(role)), None), key, "(none)")]))

    st.caption("Check the role proposed for each column. Columns with no role are not used.")
    with st.container(horizontal=True):
        chosen: dict[Role, list[str]] = {
            "line": one("Line names", "line"),
            "family": one("Family", "family"),
            "entry-type": one("Entry type (checks, parents)", "entry-type"),
            "mother": one("Mother", "mother"),
            "father": one("Father", "father"),
        }
    places, traits = st.columns([1, 2])
    chosen["environment"] = places.multiselect(
        "Environment",
        columns,
        having("environment"),
        help=explain("Environment"),
        placeholder="(one trial)",
        key=f"{key} places",
    )
    chosen["trait"] = traits.multiselect(
        "Traits", columns, having("trait"), wrap=True, help=explain("Traits"), key=f"{key} traits"
    )
    beside_environment = st.container(horizontal=True)
    with st.expander("Trial design", expanded=any(map(having, DESIGN_LABELS)), key=f"{key} design"):
        st.caption("For files with a row for each plot or plant. Trial models are built from these columns.")
        labels = list(DESIGN_LABELS.items())
        for row in (labels[:4], labels[4:]):
            with st.container(horizontal=True):
                chosen |= {role: one(label, role) for role, label in row}
    if not chosen["line"] and not chosen["family"]:
        raise InputError("Choose the column that holds the line names or, in a trial of whole families, the family.")
    # Half-sib families go by their mother's name, and that column then serves as the family.
    chosen |= {role: [] for role in PARENT_WORDS if chosen[role] == chosen["family"]}
    uses = Counter(column for named in chosen.values() for column in named)
    if twice := [column for column, n in uses.items() if n > 1]:
        raise InputError(f"A column can have one role only. Take {listed(twice)} out of one of them.")
    given = {column: role for role, named in chosen.items() for column in named}
    return {column: given.get(column, "ignore") for column in columns}, beside_environment


def _year_and_location(project: Project, entry: PhenotypeFile, key: str) -> PhenotypeOptions:
    """Show where the year and the location are proposed to come from, and let the user choose otherwise."""
    options = entry.options
    unchosen = PhenotypeFile(entry.file, replace(options, year=None, location=None))
    proposed = RememberedFiles(project).phenotypes(unchosen).origins
    origins = {NOWHERE: "(none)", FROM_NAMES: "(in the trials' names)"} | {column: column for column in options.roles}
    year = optional_choice("Year", origins, options.year, key, f"Proposed: {origins[proposed.year]}")
    location = optional_choice("Location", origins, options.location, key, f"Proposed: {origins[proposed.location]}")
    for column in (year, location):
        if column and options.roles.get(column) == "trait":
            raise InputError(f"A year or a location is no trait. Take {quoted(column)} out of the traits.")
    return replace(options, year=year, location=location)


def _entry_types(cells: pd.DataFrame, options: PhenotypeOptions, key: str) -> PhenotypeOptions:
    column = next((column for column, role in options.roles.items() if role == "entry-type"), None)
    if column is None:
        return replace(options, checks=None, parents=None)
    values = sorted(set(cells[column].unique()) - {""}, key=natural_order)
    checks, parents = (
        place.multiselect(
            f"Entry types that are {kind}s",
            values,
            [value for value in values if entry_type(value, options) == kind],
            help=explain("Entry type"),
            placeholder="(none)",
            key=f"{key} {column} {kind}",
        )
        for place, kind in zip(st.columns(2), (CHECK, PARENT), strict=True)
    )
    return replace(options, checks=tuple(checks), parents=tuple(parents))


def _classes(cells: pd.DataFrame, options: PhenotypeOptions, key: str) -> dict[str, tuple[str, ...]]:
    """Asks for the order of the classes of each trait that is in words."""
    found = {}
    for column in (column for column, role in options.roles.items() if role == "trait"):
        if (
            holds_numbers(cells[column])
            or no_and_yes(cells[column])
            or len(words := words_in(cells[column])) > MOST_WORDS
        ):
            continue
        before = [word for word in options.classes.get(column, ()) if word in words]
        label = f"The classes of {code(column)}, from the lowest to the highest"
        if order := st.multiselect(label, words, before, key=f"{key} classes {column}"):
            found[column] = tuple(order)
    return found


def _filters(cells: pd.DataFrame, filters: tuple[RowFilter, ...], key: str) -> tuple[RowFilter, ...]:
    before = {condition.column: condition for condition in filters}
    columns = st.multiselect("Columns to filter by", list(cells.columns), list(before), key=f"{key} filtered")
    found = [_filter(cells[column], before.get(column), f"{key} filter {column}") for column in columns]
    return tuple(condition for condition in found if condition.values)


def _filter(cells: pd.Series, before: RowFilter | None, key: str) -> RowFilter:
    name, how, what = st.columns([1, 1, 2], vertical_alignment="bottom")
    name.text(cells.name)
    comparisons = list(COMPARISONS)[: 4 if holds_numbers(cells) or before else 2]
    at = comparisons.index(before.comparison) if before else 0
    comparison = how.selectbox("Keep rows where it", comparisons, at, COMPARISONS.__getitem__, key=f"{key} how")
    earlier = before.values if before and before.comparison == comparison else ()
    if comparison in ("=", "!="):
        values = what.multiselect("Values", sorted({*cells, *earlier}, key=natural_order), earlier, key=f"{key} values")
    else:
        bound = what.number_input("Number", value=float(earlier[0]) if earlier else None, format="%g", key=f"{key} n")
        values = [] if bound is None else [repr(bound)]
    return RowFilter(cells.name, comparison, tuple(values))


def _gist(reading: PhenotypeReading) -> tuple[str, pd.DataFrame, pd.DataFrame]:
    rows = reading.rows
    counts = [reading.format, counted(len(rows), "row"), counted(rows["line"].nunique(), "line")]
    for column, plural in (("family", "families"), ("environment", "environments"), ("location", "locations")):
        if names := set(rows[column].unique()) - {""}:
            counts.append(counted(len(names), column, plural))
    if n_years := rows["year"].nunique():
        counts.append(counted(n_years, "year"))
    first_rows = tidy_phenotypes(reading).head(PREVIEW_ROWS).rename_axis("row").copy()
    return " · ".join(counts), first_rows, dated_environments(reading)


def _preview(reading: PhenotypeReading, counts: str, table: pd.DataFrame, environments: pd.DataFrame) -> None:
    st.text(counts)
    understood, typed, dated = st.tabs(["As understood", "As in the file", "Years and locations"])
    understood.dataframe(table, height=212, placeholder="missing")
    typed.dataframe(reading.cells.head(PREVIEW_ROWS).rename_axis("row"), height=212)
    year = st.column_config.NumberColumn(format="%d")
    dated.dataframe(environments, height=212, hide_index=True, column_config={"year": year}, placeholder="unknown")
    for problem in trait_problems(reading):
        show_error(f"{problem} Until then this trait cannot be used.")
