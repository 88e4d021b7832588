"""Joins the phenotypes' environments to the tables of environments, soil and weather."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gs_core.domain.environments import FACTS, Environments
from gs_core.domain.errors import InputError, counted, listed
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.data.stations import placed
from gs_core.features.data.unused_weather import note_overlaps, note_unused_places, note_unused_variables
from gs_core.ingest.tables.roled_table import SiteReading
from gs_core.ingest.weather.environments import MANAGED
from gs_core.methods.weather.seasons import USUAL_DAYS, SeasonRules, season_of, stacked, window_edges

MOST_PAST_YEARS = 30
# Sunny days differ less than this between places; W/m² and MJ/m² differ elevenfold.
UNLIKE_UNITS = 6
# The shares of a season's windows that make it usable, and as good as whole.
ENOUGH_WEATHER = 0.5
WHOLE_SEASON = 0.9
# Weather of fewer days than this is that of one season.
ONE_SEASON_DAYS = 300


def join_environments(
    phenotypes: Phenotypes,
    tables: Sequence[SiteReading],
    soils: Sequence[SiteReading],
    weathers: Sequence[SiteReading],
    rules: SeasonRules,
    notes: list[str],
) -> Environments:
    """The trials come first, under their own names, and then the untested environments, listed or with weather."""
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
    daily = _daily_weather(weathers)
    note_overlaps(weathers, notes)
    _settle_starts(table, daily, weathers, notes)
    if rules.days is None and table["days"].isna().all():
        notes.append(f"With no harvest dates, a season is taken as {USUAL_DAYS} days. Set its length (--season-days).")
    days = rules.days or int(table["days"].median() if table["days"].notna().any() else USUAL_DAYS)
    edges = window_edges(rules.window, days)
    seasons = {}
    unlisted = _unlisted_seasons(table, daily)
    table = pd.concat([table, unlisted, _past_seasons(table, daily)])
    for name, facts in table[table["start"].notna()].iterrows():
        rows = _weather_at(facts, daily)
        if rows is not None:
            season = season_of(rows, facts, edges, rules)
            grown = ~(np.array(edges[1:]) > facts["days"])
            measured = season.drop(columns="day-length").notna().any(axis=1)
            share = measured.sum() / max(1, grown.sum())
            if share >= (WHOLE_SEASON if facts["past_season"] else ENOUGH_WEATHER):
                seasons[name] = season
                table.loc[name, "whole_season"] = share >= WHOLE_SEASON
    from_weather = table["past_season"] | table.index.isin(unlisted.index)
    table = table[~from_weather | table.index.isin(seasons)]
    _check_matches(weathers, pd.Index(seasons), tested, Message("environments.weather_in_season"), notes)
    _note_seasons(table, pd.Index(seasons), notes)
    added = unlisted.index.intersection(table.index)
    if len(added):
        notes.append(
            f"Only the weather names {listed(added, 8)}: taken as untested, and as planted on the weather's first day. "
            "If a trial is meant, spell its name as in the phenotypes."
        )
    weather, variables = stacked(seasons, table.index, len(edges) - 1)
    note_unused_places(weathers, table, pd.Index(seasons), notes)
    note_unused_variables(daily, table.loc[list(seasons)], variables, notes)
    ground = ground.reindex(table["ground_of"]).set_axis(table.index)
    return Environments(table[list(FACTS)], ground, weather, variables, edges)


def _stacked(readings: Sequence[SiteReading], by: str) -> pd.DataFrame:
    parts = [reading.rows for reading in readings if reading.by == by]
    rows = pd.concat(parts) if parts else pd.DataFrame(index=pd.Index([], dtype=str))
    for name in rows.index[rows.index.duplicated()][:1]:
        raise InputError(
            Message("environments.in_several_files", files=(reading.file for reading in readings), name=name)
        )
    return rows


def _facts(phenotypes: Phenotypes, listing: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """`listed_as` is the name that the other tables use. A trial is found by its name, or by its location and year."""
    listing = listing.assign(**{name: blank for name, blank in FACTS.items() if name not in listing})
    trials = phenotypes.plots[phenotypes.plots["trial"] != ""].groupby("trial")
    own = (
        trials[["environment", "location", "year"]]
        .first()
        .where(trials[["environment", "location", "year"]].nunique() == 1)
    )
    own = own.fillna({"location": ""})
    by_place = listing[listing["location"] != ""].drop_duplicates(["location", "year"], keep=False)
    places = dict(zip(zip(by_place["location"], by_place["year"], strict=True), by_place.index, strict=True))
    only_places = listing.index[(listing["location"] == listing.index) & listing["start"].isna()]

    def listed_as(trial: str, environment: str, location: str, year: float) -> str:
        named = [name for name in (trial, environment) if name in listing.index]
        return named[0] if named else places.get((location, year), location if location in only_places else environment)

    names = pd.Series([listed_as(*row) for row in own.itertuples()], index=own.index, dtype=object)
    if len(listing) and len(unlisted := names.index[~names.isin(listing.index)]):
        if len(unlisted) == len(names):
            raise InputError(Message("environments.none_shared", listed=listing.index, tested=names.index))
        notes.append(f"The table of environments lacks {listed(unlisted)}.")
    tested = listing.reindex(names).set_axis(own.index).assign(listed_as=names, tested=True)
    tested["environment"] = own["environment"]
    tested["location"] = tested["location"].mask(tested["location"].fillna("") == "", own["location"])
    # A year that was only inferred, from a name or from two digits, yields to the table's.
    inferred = trials["year_is_inferred"].any()
    years = own["year"].astype(float)
    tested["year"] = years.mask(inferred).fillna(tested["year"].astype(float)).fillna(years)
    untested = listing[~listing.index.isin(names)]
    table = pd.concat([tested, untested.assign(listed_as=untested.index, tested=False)])
    shared = own["environment"].mask(own["environment"] == "").reindex(table.index).fillna(table.index.to_series())
    placed = (table["location"] != "") & table["year"].notna()
    table = table.assign(occasion=_place_and_year(table).where(placed, shared), ground_of=table.index)
    return table.assign(past_season=False, whole_season=False).astype({"start": "datetime64[ns]", "tested": bool})


def _place_and_year(table: pd.DataFrame) -> pd.Series:
    pairs = zip(table["location"], table["year"], strict=True)
    return pd.Series([f"{location} / {year:.0f}" for location, year in pairs], table.index, dtype=str)


def _soil_rows(table: pd.DataFrame, soil: pd.DataFrame, by: str) -> pd.DataFrame:
    own = table["listed_as"].where(table["listed_as"].isin(soil.index), _place_and_year(table))
    return soil.reindex(own if by == "environment" else table["location"]).set_axis(table.index)


def _note_seasons(table: pd.DataFrame, with_weather: pd.Index, notes: list[str]) -> None:
    ends = table["start"] + pd.to_timedelta(table["days"].astype(float).fillna(365), unit="D")
    outside = (table["year"] < table["start"].dt.year) | (table["year"] > ends.dt.year)
    has_weather = table.index.isin(with_weather)
    findings = {
        "The season's dates lie outside the year of {}. The weather follows the dates: check them.": outside,
        "Over a tenth of the season's weather is missing for {}, and is taken to be the usual.": has_weather
        & ~table["whole_season"],
        "Without records or a season's weather, {} cannot be ranked for.": ~has_weather & ~table["tested"],
    }
    for sentence, found in findings.items():
        names = table.index[found & ~table["past_season"]]
        if len(names):
            notes.append(sentence.format(listed(names, 8)))


def _check_matches(
    readings: Sequence[SiteReading], found: pd.Index, tested: pd.Index, what: Message, notes: list[str]
) -> None:
    lacking = tested.difference(found)
    if len(lacking) == len(tested):
        file = readings[0].file
        places = readings[0].rows.index.unique()
        if tested.empty:
            raise InputError(Message("environments.none_named", file=file, kind=what, places=places))
        raise InputError(Message("environments.none_matched", file=file, kind=what, places=places, tested=tested))
    if len(lacking):
        notes.append(f"There is no {what} for {counted(len(lacking), 'environment')}: {listed(lacking, 8)}.")


def _daily_weather(readings: Sequence[SiteReading]) -> dict[tuple[str, str], pd.DataFrame]:
    """Files may add days, places or variables. Of two values for one day, the first file's stands."""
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
    own = daily.get(("environment", facts["listed_as"]))
    local = daily.get(("location", facts["location"]))
    if own is None:
        return local
    return own if local is None else own.combine_first(local)


def _is_one_season(rows: pd.DataFrame) -> bool:
    return (rows.index[-1] - rows.index[0]).days < ONE_SEASON_DAYS and rows.index[0].day_of_year > 1


def _unlisted_seasons(table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """Make an untested environment of each that only the weather names, if that covers one season alone."""
    seasons = {}
    for (by, name), rows in daily.items():
        if by == "environment" and name not in {*table.index, *table["listed_as"]} and _is_one_season(rows):
            first = rows.index[0]
            last = rows.index[-1]
            dated = {"start": first, "days": (last - first).days, "year": last.year}
            seasons[name] = {**FACTS, **dated, "listed_as": name, "occasion": name, "ground_of": name, "tested": False}
    return pd.DataFrame.from_dict(seasons, orient="index") if seasons else table.head(0)


def _settle_starts(
    table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame], readings: Sequence[SiteReading], notes: list[str]
) -> None:
    """Weather that covers one season alone shows when it began."""
    guessed = []
    for name, listed_as in table.loc[table["start"].isna(), "listed_as"].items():
        rows = daily.get(("environment", listed_as))
        if rows is not None and _is_one_season(rows):
            table.loc[name, ["start", "days"]] = [rows.index[0], (rows.index[-1] - rows.index[0]).days]
            guessed.append(name)
    if guessed:
        notes.append(
            f"With no planting date, the season starts on the first day of the weather for {listed(guessed, 3)}."
        )
    if table["start"].isna().all():
        raise InputError(Message("weather.no_planting_date", file=readings[0].file))


def _past_seasons(table: pd.DataFrame, daily: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """A station's other years, as if planted on the day of the location's latest environment."""
    seasons = {}
    for location, rows in table[table["start"].notna()].sort_values("start").groupby("location"):
        station = daily.get(("location", location))
        if (station) is not None:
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
