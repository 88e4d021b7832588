"""Joins the phenotypes' environments to the tables of environments, soil and weather."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS, Environments
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.daily_weather import (
    daily_weather,
    past_seasons,
    seasons_in_windows,
    settle_starts,
    unlisted_seasons,
)
from gs_core.features.data.stations import placed
from gs_core.features.data.unused_weather import note_overlaps, note_unused_places, note_unused_variables
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.ingest.weather.environments import MANAGED
from gs_core.methods.weather.seasons import USUAL_DAYS, SeasonRules, stacked, window_edges


def join_environments(
    phenotypes: Phenotypes,
    tables: Sequence[SiteReading],
    soils: Sequence[SiteReading],
    weathers: Sequence[SiteReading],
    rules: SeasonRules,
    notes: list[Message],
) -> Environments:
    """Describe each environment by the tables of environments, soil and weather.

    The trials come first, under their names in the phenotypes, and then the untested environments.
    """
    notes += [note for reading in (*tables, *soils, *weathers) for note in reading.notes]
    table = _facts(phenotypes, _stacked(tables, "environment"), notes)
    tested = table.index[table["tested"]]
    soil = pd.concat([_soil_rows(table, _stacked(soils, by), by) for by in ("environment", "location")], axis=1)
    soil = soil.T.groupby(level=0).first().T
    if soils:
        _check_matches(soils, soil.dropna(how="all").index, tested, Message("environments.soil"), notes)
    ground = pd.concat([soil, table.loc[:, table.columns.str.startswith(MANAGED)]], axis=1).astype(float)
    ground = ground.loc[:, ground.nunique() > 1]
    if not weathers:
        return Environments(table[list(FACTS)], ground, np.empty((len(table), 0, 0)))
    weathers = placed(weathers, table, notes)
    daily = daily_weather(weathers)
    note_overlaps(weathers, notes)
    settle_starts(table, daily, weathers, notes)
    if rules.days is None and table["days"].isna().all():
        notes.append(Message("weather.usual_season", days=USUAL_DAYS))
    days = rules.days or int(table["days"].median() if table["days"].notna().any() else USUAL_DAYS)
    edges = window_edges(rules.window, days)
    unlisted = unlisted_seasons(table, daily)
    table = pd.concat([table, unlisted, past_seasons(table, daily)])
    seasons = seasons_in_windows(table, daily, edges, rules)
    from_weather = table["past_season"] | table.index.isin(unlisted.index)
    table = table[~from_weather | table.index.isin(seasons)]
    _check_matches(weathers, pd.Index(seasons), tested, Message("environments.weather_in_season"), notes)
    _note_seasons(table, pd.Index(seasons), notes)
    added = unlisted.index.intersection(table.index)
    if len(added):
        notes.append(Message("weather.only_named_there", environments=added))
    weather, variables = stacked(seasons, table.index, len(edges) - 1)
    note_unused_places(weathers, table, pd.Index(seasons), notes)
    note_unused_variables(daily, table.loc[list(seasons)], variables, notes)
    ground = ground.reindex(table["ground_of"]).set_axis(table.index)
    return Environments(table[list(FACTS)], ground, weather, variables, edges)


def _stacked(readings: Sequence[SiteReading], by: str) -> pd.DataFrame:
    """Stack the rows of the tables that are by environment, or by location. A name in two of them is refused."""
    parts = [reading.rows for reading in readings if reading.by == by]
    rows = pd.concat(parts) if parts else pd.DataFrame(index=pd.Index([], dtype=str))
    if rows.index.has_duplicates:
        name = rows.index[rows.index.duplicated()][0]
        raise InputError(
            Message("environments.in_several_files", files=(reading.file for reading in readings), name=name)
        )
    return rows


def _facts(phenotypes: Phenotypes, listing: pd.DataFrame, notes: list[Message]) -> pd.DataFrame:
    """Tabulate the place and time of each trial, and of each listed environment that is no trial.

    `listed_as` is the name that the other tables use. A trial is found by its name, or by its location and year.
    """
    listing = listing.assign(**{name: blank for name, blank in FACTS.items() if name not in listing})
    trials = phenotypes.plots[phenotypes.plots["trial"] != ""].groupby("trial")
    labels = trials[["environment", "location", "year"]]
    recorded = labels.first().where(labels.nunique() == 1).fillna({"location": ""})
    by_place = listing[listing["location"] != ""].drop_duplicates(["location", "year"], keep=False)
    places = dict(zip(zip(by_place["location"], by_place["year"], strict=True), by_place.index, strict=True))
    only_places = listing.index[(listing["location"] == listing.index) & listing["start"].isna()]

    def listed_as(trial: str, environment: str, location: str, year: float) -> str:
        if trial in listing.index:
            return trial
        if environment in listing.index:
            return environment
        if (location, year) in places:
            return places[location, year]
        return location if location in only_places else environment

    names = pd.Series([listed_as(*row) for row in recorded.itertuples()], index=recorded.index, dtype=object)
    unlisted = names.index[~names.isin(listing.index)]
    if len(listing) and len(unlisted):
        if len(unlisted) == len(names):
            raise InputError(Message("environments.none_shared", listed=listing.index, tested=names.index))
        notes.append(Message("environments.not_listed", environments=unlisted))
    tested = listing.reindex(names).set_axis(recorded.index).assign(listed_as=names, tested=True)
    tested["environment"] = recorded["environment"]
    tested["location"] = tested["location"].mask(tested["location"].fillna("") == "", recorded["location"])
    # A year that was only inferred, from a name or from two digits, yields to the table's.
    inferred = trials["year_is_inferred"].any()
    years = recorded["year"].astype(float)
    tested["year"] = years.mask(inferred).fillna(tested["year"].astype(float)).fillna(years)
    untested = listing[~listing.index.isin(names)]
    table = pd.concat([tested, untested.assign(listed_as=untested.index, tested=False)])
    shared = (
        recorded["environment"].mask(recorded["environment"] == "").reindex(table.index).fillna(table.index.to_series())
    )
    placed = (table["location"] != "") & table["year"].notna()
    table = table.assign(occasion=_place_and_year(table).where(placed, shared), ground_of=table.index)
    return table.assign(past_season=False, whole_season=False).astype({"start": "datetime64[ns]", "tested": bool})


def _place_and_year(table: pd.DataFrame) -> pd.Series:
    """Name each environment by its location and year."""
    pairs = zip(table["location"], table["year"], strict=True)
    return pd.Series([f"{location} / {year:.0f}" for location, year in pairs], table.index, dtype=str)


def _soil_rows(table: pd.DataFrame, soil: pd.DataFrame, by: str) -> pd.DataFrame:
    """Give each environment its row of a soil table that is by environment, or by location."""
    names = table["listed_as"].where(table["listed_as"].isin(soil.index), _place_and_year(table))
    return soil.reindex(names if by == "environment" else table["location"]).set_axis(table.index)


def _note_seasons(table: pd.DataFrame, with_weather: pd.Index, notes: list[Message]) -> None:
    """Note the environments whose dates or weather are doubtful or incomplete."""
    ends = table["start"] + pd.to_timedelta(table["days"].astype(float).fillna(365), unit="D")
    outside = (table["year"] < table["start"].dt.year) | (table["year"] > ends.dt.year)
    has_weather = table.index.isin(with_weather)
    is_listed = ~table["past_season"]
    misdated = table.index[outside & is_listed]
    with_gaps = table.index[has_weather & ~table["whole_season"] & is_listed]
    unknown = table.index[~has_weather & ~table["tested"] & is_listed]
    if len(misdated):
        notes.append(Message("environments.dates_outside_year", environments=misdated))
    if len(with_gaps):
        notes.append(Message("environments.gaps_in_weather", environments=with_gaps))
    if len(unknown):
        notes.append(Message("environments.cannot_be_ranked_for", environments=unknown))


def _check_matches(
    readings: Sequence[SiteReading], found: pd.Index, tested: pd.Index, what: Message, notes: list[Message]
) -> None:
    """Refuse soil or weather that no trial has, and note the trials that lack it."""
    lacking = tested.difference(found)
    if len(lacking) == len(tested):
        file = readings[0].file
        places = readings[0].rows.index.unique()
        if tested.empty:
            raise InputError(Message("environments.none_named", file=file, kind=what, places=places))
        raise InputError(Message("environments.none_matched", file=file, kind=what, places=places, tested=tested))
    if len(lacking):
        notes.append(Message("environments.lacking", kind=what, count=len(lacking), environments=lacking))
