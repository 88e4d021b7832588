"""The daily weather of each location or environment, and the seasons that are cut from it.

`table` is the table of environments that the module `environments` describes. `daily` maps ("location", name) or
("environment", name) to a table of dates × weather variables.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.ingest.weather.radiation import MOST_MJ
from gs_core.methods.weather.seasons import SeasonRules, season_of

MOST_PAST_YEARS = 30
# Radiation on sunny days differs by less than this factor between places, whereas W/m² and MJ/m² differ elevenfold.
MOST_RADIATION_RATIO = 6
# The share of a season's windows that must have weather for the season to be used, and to count as complete.
ENOUGH_WEATHER = 0.5
WHOLE_SEASON = 0.9
# Weather of fewer days than this is that of one season.
ONE_SEASON_DAYS = 300


def seasons_in_windows(
    table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame], edges: tuple[int, ...], rules: SeasonRules
) -> dict[str, pd.DataFrame]:
    """Return the weather of each dated environment as windows × variables, and set `whole_season` in the table.

    An environment is left out unless half of its windows up to harvest have weather. A past season needs 90%.
    """
    seasons = {}
    for name, facts in table[table["start"].notna()].iterrows():
        rows = _weather_at(facts, daily)
        if rows is None:
            continue
        season = season_of(rows, facts, edges, rules)
        is_after_harvest = np.array(edges[1:]) > facts["days"]
        has_weather = season.drop(columns="day-length").notna().any(axis=1)
        share = has_weather.sum() / max(1, (~is_after_harvest).sum())
        if share >= (WHOLE_SEASON if facts["past_season"] else ENOUGH_WEATHER):
            seasons[name] = season
            table.loc[name, "whole_season"] = share >= WHOLE_SEASON
    return seasons


def daily_weather(readings: Sequence[SiteReading]) -> dict[tuple[str, str], pd.DataFrame]:
    """Merge the weather files into `daily`. If two files have a value for the same day, the first file's is kept."""
    _refuse_mixed_radiation_units(readings)
    # The leading space keeps this column's name distinct from those of the weather variables.
    rows = pd.concat([reading.rows.assign(**{" by": reading.by}) for reading in readings])
    return {key: part.drop(columns=" by").groupby("date").first() for key, part in rows.groupby([" by", "name"])}


def _refuse_mixed_radiation_units(readings: Sequence[SiteReading]) -> None:
    """Raise InputError if the 95th percentile of radiation differs too much between places to be in one unit."""
    radiation = [reading.rows["radiation"] for reading in readings if "radiation" in reading.rows]
    if not radiation:
        return
    peaks = pd.concat([values.groupby("name").quantile(0.95) for values in radiation])
    # One column in which every value can be MJ/m² may well have a summer's crop and a winter's first weeks.
    is_one_unit = len(radiation) == 1 and peaks.max() <= MOST_MJ
    if peaks.max() > MOST_RADIATION_RATIO * peaks.min() and not is_one_unit:
        raise InputError(
            Message(
                "weather.unlike_radiation",
                highest=peaks.max(),
                highest_at=peaks.idxmax(),
                lowest=peaks.min(),
                lowest_at=peaks.idxmin(),
            )
        )


def _weather_at(facts: pd.Series, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame | None:
    """Give an environment's own daily weather, with its gaps filled from the weather of its location."""
    specific = daily.get(("environment", facts["listed_as"]))
    local = daily.get(("location", facts["location"]))
    if specific is None:
        return local
    return specific if local is None else specific.combine_first(local)


def _is_one_season(rows: pd.DataFrame) -> bool:
    """Whether daily weather spans fewer than `ONE_SEASON_DAYS` and does not start on 1 January."""
    return (rows.index[-1] - rows.index[0]).days < ONE_SEASON_DAYS and rows.index[0].day_of_year > 1


def unlisted_seasons(table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """Make table rows for the environments that only a weather file names, if their weather spans a single season."""
    seasons = {}
    for (by, name), rows in daily.items():
        if by == "environment" and name not in {*table.index, *table["listed_as"]} and _is_one_season(rows):
            first = rows.index[0]
            last = rows.index[-1]
            dated = {"start": first, "days": (last - first).days, "year": last.year}
            seasons[name] = {**FACTS, **dated, "listed_as": name, "occasion": name, "soil_from": name, "tested": False}
    return pd.DataFrame.from_dict(seasons, orient="index") if seasons else table.head(0)


def settle_starts(
    table: pd.DataFrame,
    daily: dict[tuple[str, str], pd.DataFrame],
    readings: Sequence[SiteReading],
    notes: list[Message],
) -> None:
    """Set `start` and `days` of each undated environment from its own weather, if that spans a single season.

    Raises InputError if no environment has a start date even then.
    """
    guessed = []
    for name, listed_as in table.loc[table["start"].isna(), "listed_as"].items():
        rows = daily.get(("environment", listed_as))
        if rows is not None and _is_one_season(rows):
            table.loc[name, ["start", "days"]] = [rows.index[0], (rows.index[-1] - rows.index[0]).days]
            guessed.append(name)
    if guessed:
        notes.append(Message("weather.start_guessed", environments=guessed))
    if table["start"].isna().all():
        raise InputError(Message("weather.no_planting_date", file=readings[0].file))


def past_seasons(table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """Make a table row for each year in which a location has weather but no environment, up to `MOST_PAST_YEARS`.

    Each row copies the location's latest environment, with the planting date moved to that year.
    """
    seasons = {}
    for location, rows in table[table["start"].notna()].sort_values("start").groupby("location"):
        station = daily.get(("location", location))
        if station is not None:
            latest = rows.iloc[-1]
            for year in sorted(set(station.index.year) - set(rows["start"].dt.year))[-MOST_PAST_YEARS:]:
                shift = year - latest["start"].year
                moved = {"start": latest["start"] + pd.DateOffset(years=shift), "year": latest["year"] + shift}
                seasons[f"{location}, weather of {year}"] = {
                    **latest,
                    **moved,
                    "listed_as": "",
                    "occasion": "",
                    "past_season": True,
                    "tested": False,
                }
    return pd.DataFrame.from_dict(seasons, orient="index") if seasons else table.head(0)
