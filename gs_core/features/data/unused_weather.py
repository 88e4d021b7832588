"""Notes that name the weather which was given and which the models will not see."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from gs_core.domain.daylight import DAYLIGHT_FLUX
from gs_core.domain.messages import Message
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.methods.weather.derived import variable_in_words
from gs_core.methods.weather.seasons import title_of

PLACE_COLUMN = {"environment": "listed_as", "location": "location"}
# Files that round differently do not disagree.
ROUNDING = 0.051


def note_overlaps(readings: Sequence[SiteReading], notes: list[Message]) -> None:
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
                Message(
                    "weather.files_differ",
                    file=first.file,
                    other_file=second.file,
                    count=int(differing.sum()),
                    places=where,
                )
            )


def note_unused_places(
    readings: Sequence[SiteReading], table: pd.DataFrame, with_weather: pd.Index, notes: list[Message]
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
            notes.append(Message("weather.unknown_places", file=file, places=names))
    unused = has_rows & ~table.index.isin(with_weather)
    undated = unused & table["start"].isna()
    if undated.any():
        notes.append(Message("weather.undated", environments=table.index[undated]))


def note_unused_variables(
    daily: Mapping[tuple[str, str], pd.DataFrame], used: pd.DataFrame, variables: Sequence[str], notes: list[Message]
) -> None:
    """Name the variables that were given and are not among `variables`. `used` has the environments with weather."""
    given = {name for rows in daily.values() for name in rows if rows[name].count()}
    left_out = sorted({title_of(name) for name in given - {DAYLIGHT_FLUX}} - set(variables))
    if left_out:
        notes.append(Message("weather.variables_unused", variables=map(variable_in_words, left_out)))
    in_daylight = pd.Series(False, used.index)
    for (by, name), rows in daily.items():
        if DAYLIGHT_FLUX in rows and rows[DAYLIGHT_FLUX].count():
            in_daylight |= used[PLACE_COLUMN[by]] == name
    lacking = used.index[in_daylight & used["latitude"].isna() & ~used["past_season"]]
    if len(lacking):
        notes.append(Message("weather.daymet_unused", environments=lacking))
