"""The year and the location of each row of a phenotype table, from a column or from the environments' names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.labels import find_column, keyword, spelling_key
from gs_core.domain.messages import Message
from gs_core.ingest import names
from gs_core.ingest.phenotypes.dated_names import DatedName, dated_names, is_place, stated_years
from gs_core.ingest.tables.numbers import is_unknown
from gs_core.ingest.tables.roles import ABOUT_A_LINE, NO_TRAIT, Role, named
from gs_core.ingest.tables.structure import holds_years, tells_trials_apart, years_in

# Besides a column, a year or a location may come from these.
FROM_NAMES = "(names)"
NOWHERE = ""


@dataclass(frozen=True)
class Origins:
    """Where the years and the locations were read: a column, `FROM_NAMES` or `NOWHERE`, and if the user said so."""

    year: str = NOWHERE
    location: str = NOWHERE
    year_is_chosen: bool = False
    location_is_chosen: bool = False


def chosen_origin(choice: str | None, columns: list[str]) -> str | None:
    """A user's choice as this file spells it. None, for no choice or a column of another file, asks for a proposal."""
    if choice is None or choice in (FROM_NAMES, NOWHERE):
        return choice
    return find_column(choice, columns)


def in_one_spelling(cells: pd.DataFrame, roles: Mapping[str, Role], file: str, notes: list[Message]) -> pd.DataFrame:
    """Give each environment and location its commonest spelling, so that `north` among `North` is no further trial."""
    places = [column for column, role in roles.items() if role == "environment"]
    unused = [column for column, role in roles.items() if role == "ignore"]
    for column in [*places, *named(names.LOCATION, unused, {})]:
        commonest: dict[str, str] = {}
        respelled = {}
        for label in _known(cells[column].value_counts().index.to_series()):
            usual = commonest.setdefault(spelling_key(label), label)
            if usual != label:
                respelled[label] = usual
        if respelled:
            cells = cells.assign(**{column: cells[column].replace(respelled)})
            notes.append(
                Message("records.respelled", file=file, column=column, spellings=respelled, usual=respelled.values())
            )
    return cells


def with_years_and_locations(
    rows: pd.DataFrame, cells: pd.DataFrame, roles: Mapping[str, Role], *, year: str | None, location: str | None
) -> tuple[pd.DataFrame, Origins]:
    """Add `year`, `location` and `year_is_inferred` to rows that have an environment and an experiment.

    `cells` is the table as typed, row for row. `year` and `location` are the user's choices, or None for a proposal.
    A year is inferred unless a column gives its four digits; a table of environments may then correct it.
    An unknown year is NaN, and an unknown location "".
    """
    year_columns, location_columns = _likely_columns(cells, roles)

    years = pd.Series(np.nan, rows.index)
    year_origin = NOWHERE
    for origin in [*year_columns, FROM_NAMES] if year is None else [year]:
        if origin == FROM_NAMES:
            years = _years_in_names(rows, stated=year is not None)
        elif origin != NOWHERE:
            years = _years_in_column(cells[origin], stated=year is not None)
        if years.notna().any():
            year_origin = origin
            break
    in_full = year_origin in cells and cells[year_origin].str.contains("[0-9]{4}").any()

    location_origin = next(iter(location_columns), FROM_NAMES) if location is None else location
    if location_origin == NOWHERE:
        locations = pd.Series("", rows.index)
    elif location_origin == FROM_NAMES:
        locations = _locations_in_names(_trial_names(rows)[:1], years, stated=location is not None)
    elif location_origin == year_origin and location is not None:
        locations = _locations_in_names([cells[location_origin]], years, stated=True)
    else:
        locations = cells[location_origin].mask(cells[location_origin].map(is_unknown), "")
    if (locations == "").all():
        location_origin = NOWHERE

    rows = rows.assign(location=locations, year=years, year_is_inferred=not in_full)
    return rows, Origins(year_origin, location_origin, year is not None, location is not None)


def dated_by_series(rows: pd.DataFrame, origins: Origins, files: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    """The rows of an undated file, with the years that its names hold when read with those of all the `files`.

    `Hancock20` alone could be a counter, and beside another file's `Hancock19` it is a year. None if they hold no
    years, or if the user chose that the file has none.
    """
    if origins.year != NOWHERE or origins.year_is_chosen:
        return None
    for label in ("environment", "experiment"):
        found = dated_names({name for file in files for name in _known(file[label]) if name})
        years = _years_of(rows[label], found)
        if years.notna().any():
            rows = rows.assign(year=years)
            if origins.location == NOWHERE and not origins.location_is_chosen:
                rows = rows.assign(location=_locations_in_names(_trial_names(rows)[:1], years, stated=False))
            return rows
    return None


def _likely_columns(cells: pd.DataFrame, roles: Mapping[str, Role]) -> tuple[list[str], list[str]]:
    """The columns that may hold years, and those that may hold locations, the likeliest first."""
    free = [column for column, role in roles.items() if role in ("environment", "ignore")]
    places = [column for column in free if roles[column] == "environment"]
    dated = [column for column in places if cells[column].drop_duplicates().str.fullmatch(names.YEAR_VALUE).all()]
    years = [*named(names.YEAR, free, {}), *dated]
    for column in free:
        is_unheaded = column not in years and keyword(column) not in NO_TRAIT | ABOUT_A_LINE
        if is_unheaded and holds_years(cells[column]) and not tells_trials_apart(cells, [column], places):
            years.append(column)
    locations = named(names.LOCATION, free, {})
    undated = [column for column in places if column not in years and keyword(column) not in names.ENVIRONMENT]
    if len(places) > 1 and len(undated) == 1:
        locations += undated
    return years, locations


def _trial_names(rows: pd.DataFrame) -> list[pd.Series]:
    """The environments' names and then the experiments', where the rows have them."""
    return [rows[label] for label in ("environment", "experiment") if (rows[label] != "").any()]


def _known(labels: pd.Series) -> list[str]:
    """List the distinct labels that are not blank or missing."""
    return [label for label in labels.unique() if not is_unknown(label)]


def _years_of(labels: pd.Series, found: Mapping[str, DatedName]) -> pd.Series:
    """Give each label its year, or NaN."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    years = np.array([found[label].year if label in found else np.nan for label in distinct], float)
    return pd.Series(years[codes], labels.index)


def _years_in_names(rows: pd.DataFrame, *, stated: bool) -> pd.Series:
    """Read the years from the environments' names or, failing that, from the experiments'."""
    for labels in _trial_names(rows):
        found = stated_years(_known(labels)) if stated else dated_names(_known(labels))
        if found:
            return _years_of(labels, found)
    return pd.Series(np.nan, rows.index)


def _years_in_column(cells: pd.Series, *, stated: bool) -> pd.Series:
    """Read years of four digits or two, or the count of the year, as in `1` or `Y2`."""
    years = years_in(cells)
    # Seasons that are merely numbered may all lie in one year.
    if years.notna().any() or (keyword(str(cells.name)) == "season" and not stated):
        return years
    found = stated_years(_known(cells))
    if found:
        return _years_of(cells, found)
    counts = cells.str.extract(r"^\D*(\d{1,2})(?:[.,]0)?\D*$")[0].astype(float)
    return counts if counts[cells.isin(_known(cells))].notna().all() else years


def _locations_in_names(trial_names: list[pd.Series], years: pd.Series, *, stated: bool) -> pd.Series:
    """What is left of each name without its year. A user may state that names with no year are the locations."""
    for labels in trial_names:
        known_years = years.groupby(labels.to_numpy()).first().dropna().to_dict()
        found = dated_names(_known(labels), known_years=known_years)
        if stated and not found:
            return labels
        if stated or all(is_place(name.rest) for name in found.values()):
            return labels.map({label: found[label].rest if label in found else "" for label in labels.unique()})
    return pd.Series("", years.index)
