"""Notes that name the weather which was given and which the models will not see."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from gs_core.domain.daylight import DAYLIGHT_FLUX
from gs_core.domain.errors import counted, listed
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.methods.weather.seasons import title_of

PLACE_COLUMN = {"environment": "listed_as", "location": "location"}
# Files that round differently do not disagree.
ROUNDING = 0.051


def note_overlaps(readings: Sequence[SiteReading], notes: list[str]) -> None:
    """Name the files that give other values than an earlier file for the same place, day and variable."""
    places = [set(reading.rows.index.unique()) for reading in readings]
    for (first, first_places), (second, second_places) in combinations(zip(readings, places, strict=True), 2):
        if first.by != second.by or first_places.isdisjoint(second_places):
            continue
        kept, other = (reading.rows.groupby(["name", "date"]).first() for reading in (first, second))
        differing = ((kept - other).abs() > ROUNDING).any(axis=1)
        if differing.any():
            where = differing.index[differing].unique("name")
            notes.append(
                f"{first.file} and {second.file} differ on {counted(int(differing.sum()), 'day')} at "
                f"{listed(where, 3)}. The values of {first.file} are used."
            )


def note_unused_places(
    readings: Sequence[SiteReading], table: pd.DataFrame, with_weather: pd.Index, notes: list[str]
) -> None:
    """Name the places whose weather serves no environment, and the environments that lack only a planting date."""
    unlisted: dict[str, list[str]] = {}
    has_rows = pd.Series(False, table.index)
    for reading in readings:
        places = table[PLACE_COLUMN[reading.by]]
        named = reading.rows.index.unique()
        unlisted.setdefault(reading.file, []).extend(named.difference(places))
        has_rows |= places.isin(named)
    for file, names in unlisted.items():
        if names:
            notes.append(
                f"{file}: the weather of {listed(names, 8)} is not used, as no environment is known by that name. "
                "Spell the name as in the phenotypes, or list it with a planting date in the table of environments."
            )
    unused = has_rows & ~table.index.isin(with_weather)
    undated = unused & table["start"].isna()
    if undated.any():
        notes.append(
            f"The weather of {listed(table.index[undated], 8)} is not used, for want of a planting date. "
            "Give one in the table of environments."
        )


def note_unused_variables(
    daily: Mapping[tuple[str, str], pd.DataFrame], used: pd.DataFrame, variables: Sequence[str], notes: list[str]
) -> None:
    """Name the variables that were given and are not among `variables`. `used` has the environments with weather."""
    given = {name for rows in daily.values() for name in rows if rows[name].count()}
    left_out = sorted({title_of(name) for name in given - {DAYLIGHT_FLUX}} - set(variables))
    if left_out:
        notes.append(
            f"Weather that does not differ between the seasons, or lies outside them, is not used: "
            f"{listed(left_out, 8)}."
        )
    in_daylight = pd.Series(False, used.index)
    for (by, name), rows in daily.items():
        if DAYLIGHT_FLUX in rows and rows[DAYLIGHT_FLUX].count():
            in_daylight |= used[PLACE_COLUMN[by]] == name
    lacking = used.index[in_daylight & used["latitude"].isna() & ~used["past_season"]]
    if len(lacking):
        notes.append(
            f"Daymet's radiation is not used for {listed(lacking, 8)}: it needs the day length. Give the latitude in "
            "the table of environments, or keep Daymet's column dayl."
        )
