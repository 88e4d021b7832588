"""The daily weather of each place, and the seasons that it gives the environments."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.methods.weather.seasons import SeasonRules, season_of

MOST_PAST_YEARS = 30
# Sunny days differ less than this between places; W/m² and MJ/m² differ elevenfold.
UNLIKE_UNITS = 6
# The shares of a season's windows that make it usable, and as good as whole.
ENOUGH_WEATHER = 0.5
WHOLE_SEASON = 0.9
# Weather of fewer days than this is that of one season.
ONE_SEASON_DAYS = 300


def seasons_in_windows(
    table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame], edges: tuple[int, ...], rules: SeasonRules
) -> dict[str, pd.DataFrame]:
    """Cut each dated environment's weather into windows, if it has enough. Sets `whole_season` in the table."""
    seasons = {}
    for name, facts in table[table["start"].notna()].iterrows():
        rows = _weather_at(facts, daily)
        if rows is None:
            continue
        season = season_of(rows, facts, edges, rules)
        grown = ~(np.array(edges[1:]) > facts["days"])
        measured = season.drop(columns="day-length").notna().any(axis=1)
        share = measured.sum() / max(1, grown.sum())
        if share >= (WHOLE_SEASON if facts["past_season"] else ENOUGH_WEATHER):
            seasons[name] = season
            table.loc[name, "whole_season"] = share >= WHOLE_SEASON
    return seasons


def daily_weather(readings: Sequence[SiteReading]) -> dict[tuple[str, str], pd.DataFrame]:
    """Gather the days of each place, by its kind and name. Of two values for one day, the first file's stands."""
    rows = pd.concat([reading.rows.assign(**{" by": reading.by}) for reading in readings])
    if "radiation" in rows:
        peaks = pd.concat(r.rows["radiation"].groupby("name").quantile(0.95) for r in readings if "radiation" in r.rows)
        if peaks.max() > UNLIKE_UNITS * peaks.min():
            raise InputError(
                Message(
                    "weather.unlike_radiation",
                    highest=peaks.max(),
                    highest_at=peaks.idxmax(),
                    lowest=peaks.min(),
                    lowest_at=peaks.idxmin(),
                )
            )
    return {key: part.drop(columns=" by").groupby("date").first() for key, part in rows.groupby([" by", "name"])}


def _weather_at(facts: pd.Series, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame | None:
    """Give an environment's own weather, with its location's for the days and variables that this lacks."""
    specific = daily.get(("environment", facts["listed_as"]))
    local = daily.get(("location", facts["location"]))
    if specific is None:
        return local
    return specific if local is None else specific.combine_first(local)


def _is_one_season(rows: pd.DataFrame) -> bool:
    """Whether daily weather is short enough to be that of one season, and is not merely a year's start."""
    return (rows.index[-1] - rows.index[0]).days < ONE_SEASON_DAYS and rows.index[0].day_of_year > 1


def unlisted_seasons(table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """Make an untested environment of each that only the weather names, if that covers one season alone."""
    seasons = {}
    for (by, name), rows in daily.items():
        if by == "environment" and name not in {*table.index, *table["listed_as"]} and _is_one_season(rows):
            first = rows.index[0]
            last = rows.index[-1]
            dated = {"start": first, "days": (last - first).days, "year": last.year}
            seasons[name] = {**FACTS, **dated, "listed_as": name, "occasion": name, "ground_of": name, "tested": False}
    return pd.DataFrame.from_dict(seasons, orient="index") if seasons else table.head(0)


def settle_starts(
    table: pd.DataFrame,
    daily: dict[tuple[str, str], pd.DataFrame],
    readings: Sequence[SiteReading],
    notes: list[Message],
) -> None:
    """Give an undated environment the first and last day of its weather, if that covers one season alone."""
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
    """Make a season of each other year at a station, as if planted on the day of its latest environment."""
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
