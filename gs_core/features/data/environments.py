"""Joins the phenotypes' environments to the tables of environments, soil and weather.

The functions here and in `stations`, `daily_weather` and `unused_weather` share one `table`, with a row for each
environment. `_environment_table` makes it with all its columns:

- `location`, `year`, `latitude`, `longitude`, and a column for each management factor.
- `start` and `days`: the first day and the length of the season.
- `tested`: whether the environment is a trial of the phenotypes.
- `environment`: a trial's environment as the phenotype file names it.
- `listed_as`: the name by which the tables of environments, soil and weather know the environment.
- `occasion`: a label for the location-year, which trials at the same location in the same year share.
- `soil_from`: the environment whose soil and management apply. It is the row itself, except in a past season.
- `past_season`: whether the row is just a location's weather in a year without a trial.
- `whole_season`: whether the weather covers nearly all of the season.
"""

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
from gs_core.features.data.stations import assign_to_places, without_moved_places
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
    table = _environment_table(phenotypes, _combined_rows(tables, "environment"), notes)
    covariates = _soil_and_management(table, soils, notes)
    weathers = without_moved_places(weathers, table, notes)
    if not weathers:
        return Environments(table[list(FACTS)], covariates, np.empty((len(table), 0, 0)))
    return _with_weather(table, covariates, assign_to_places(weathers, table, notes), rules, notes)


def listed_environments(tables: Sequence[SiteReading], phenotypes: Phenotypes | None = None) -> pd.DataFrame:
    """Tabulate the `FACTS` of each environment, under the name by which a table of weather would know it.

    With `phenotypes`, their trials are there too, and may have their location from their plots. `trial` is the name
    that a dataset gives the environment. A row that `is_whole_location` serves trials of its location in any year.
    """
    listing = _combined_rows(tables, "environment")
    if phenotypes is None:
        listing = listing.assign(**{name: blank for name, blank in FACTS.items() if name not in listing})
        return listing[list(FACTS)].assign(trial=listing.index, is_whole_location=False)
    table = _environment_table(phenotypes, listing, [])
    names = table["listed_as"].mask(table["listed_as"] == "", table.index.to_series())
    is_whole_location = table["tested"] & (names == table["location"]) & (names != table["environment"])
    listed = table[list(FACTS)].assign(trial=table.index, is_whole_location=is_whole_location & (names != table.index))
    return listed.set_axis(pd.Index(names.to_numpy()))[~names.duplicated().to_numpy()]


def _soil_and_management(table: pd.DataFrame, soils: Sequence[SiteReading], notes: list[Message]) -> pd.DataFrame:
    """Tabulate the soil properties and management factors that vary between environments.

    An environment's own soil value takes precedence over that of its location.
    """
    own_soil = _soil_of_environments(table, _combined_rows(soils, "environment"))
    local_soil = _combined_rows(soils, "location").reindex(table["location"]).set_axis(table.index)
    # Where both have a property, its first known value is kept.
    soil = pd.concat([own_soil, local_soil], axis=1).T.groupby(level=0).first().T
    if soils:
        _check_coverage(soils, soil.dropna(how="all").index, table, Message("environments.soil"), notes)
    management = table.loc[:, table.columns.str.startswith(MANAGED)]
    covariates = pd.concat([soil, management], axis=1).astype(float)
    return covariates.loc[:, covariates.nunique() > 1]


def _with_weather(
    table: pd.DataFrame,
    covariates: pd.DataFrame,
    weathers: Sequence[SiteReading],
    rules: SeasonRules,
    notes: list[Message],
) -> Environments:
    """Describe the environments with their weather in windows, and note the weather that is lacking or unused.

    Two kinds of untested environment are added if they have enough weather: those that only a weather file names, and
    the past seasons of each location.
    """
    daily = daily_weather(weathers)
    note_overlaps(weathers, notes)
    settle_starts(table, daily, weathers, notes)
    edges = window_edges(rules.window, _season_days(table, rules, notes))

    weather_only = unlisted_seasons(table, daily)
    table = pd.concat([table, weather_only, past_seasons(table, daily)])
    seasons = seasons_in_windows(table, daily, edges, rules)
    with_weather = pd.Index(seasons)
    is_added = table["past_season"] | table.index.isin(weather_only.index)
    table = table[~is_added | table.index.isin(with_weather)]

    _check_coverage(weathers, with_weather, table, Message("environments.weather_in_season"), notes)
    _note_doubtful_seasons(table, with_weather, notes)
    kept_weather_only = weather_only.index.intersection(table.index)
    if len(kept_weather_only):
        notes.append(Message("weather.only_named_there", environments=kept_weather_only))
    weather, variables = stacked(seasons, table.index, len(edges) - 1)
    note_unused_places(weathers, table, with_weather, notes)
    note_unused_variables(daily, table.loc[list(seasons)], variables, notes)
    covariates = covariates.reindex(table["soil_from"]).set_axis(table.index)
    return Environments(table[list(FACTS)], covariates, weather, variables, edges)


def _season_days(table: pd.DataFrame, rules: SeasonRules, notes: list[Message]) -> int:
    """Return the days that the windows span: the user's choice, else the median season, else `USUAL_DAYS`."""
    if rules.days:
        return rules.days
    if table["days"].notna().any():
        return int(table["days"].median())
    if rules.days is None:
        notes.append(Message("weather.usual_season", days=USUAL_DAYS))
    return USUAL_DAYS


def _combined_rows(readings: Sequence[SiteReading], by: str) -> pd.DataFrame:
    """Concatenate the tables whose rows are `by` environment, or `by` location.

    A name in two tables is refused, unless the later one only adds coordinates or dates that the earlier one lacks.
    """
    matching = [reading for reading in readings if reading.by == by]
    if not matching:
        return pd.DataFrame(index=pd.Index([], dtype=str))
    rows = pd.concat([reading.rows for reading in matching])
    if not rows.index.has_duplicates:
        return rows
    stated = rows.mask(rows.eq(""))
    is_given_twice = (stated.drop(columns="year", errors="ignore").groupby(level=0).count() > 1).any(axis=1)
    adds_nothing = stated.reindex(columns=["start", "latitude", "longitude"]).isna().all(axis=1)
    is_refused = rows.index.duplicated() & (adds_nothing.to_numpy() | is_given_twice[rows.index].to_numpy())
    if is_refused.any():
        name = rows.index[is_refused][0]
        files = [reading.file for reading in matching if name in reading.rows.index]
        raise InputError(Message("environments.in_several_files", files=files, name=name))
    return stated.groupby(level=0, sort=False).first().fillna({"location": ""})


def _environment_table(phenotypes: Phenotypes, listing: pd.DataFrame, notes: list[Message]) -> pd.DataFrame:
    """Make the table that the module describes: the trials, and then the other environments of the `listing`.

    `listing` has the rows of the user's tables of environments.
    """
    listing = listing.assign(**{name: blank for name, blank in FACTS.items() if name not in listing})
    trials = _trial_labels(phenotypes)
    listed_as = _names_in_listing(trials, listing)
    unlisted = listed_as.index[~listed_as.isin(listing.index)]
    if len(listing) and len(unlisted):
        if len(unlisted) == len(trials):
            raise InputError(Message("environments.none_shared", listed=listing.index, tested=trials.index))
        notes.append(Message("environments.not_listed", environments=unlisted))
    untested = listing[~listing.index.isin(listed_as)]
    untested = untested.assign(listed_as=untested.index, tested=False)
    table = pd.concat([_tested_rows(trials, listing, listed_as), untested])
    table = table.assign(occasion=_occasions(table), soil_from=table.index, past_season=False, whole_season=False)
    return table.astype({"start": "datetime64[ns]", "tested": bool})


def _trial_labels(phenotypes: Phenotypes) -> pd.DataFrame:
    """Tabulate each trial's `environment`, `location`, `year` and `year_is_inferred`, as its plots record them.

    A label on which a trial's plots disagree is unknown.
    """
    plots_by_trial = phenotypes.plots[phenotypes.plots["trial"] != ""].groupby("trial")
    labels = plots_by_trial[["environment", "location", "year"]]
    agreed = labels.first().where(labels.nunique() == 1).fillna({"location": ""})
    return agreed.assign(year_is_inferred=plots_by_trial["year_is_inferred"].any())


def _names_in_listing(trials: pd.DataFrame, listing: pd.DataFrame) -> pd.Series:
    """Find each trial's row in the listing, and return the row's name. An unlisted trial gets its environment's name.

    The row is sought by the trial's name, then by its environment's name, then as the only row of its location and
    year, and last as an undated row that is named after its location.
    """
    located = listing[listing["location"] != ""].drop_duplicates(["location", "year"], keep=False)
    by_location_year = dict(zip(zip(located["location"], located["year"], strict=True), located.index, strict=True))
    undated_locations = listing.index[(listing["location"] == listing.index) & listing["start"].isna()]

    def listed_as(trial: str, environment: str, location: str, year: float) -> str:
        if trial in listing.index:
            return trial
        if environment in listing.index:
            return environment
        if (location, year) in by_location_year:
            return by_location_year[location, year]
        return location if location in undated_locations else environment

    names = [listed_as(*row) for row in trials[["environment", "location", "year"]].itertuples()]
    return pd.Series(names, index=trials.index, dtype=object)


def _tested_rows(trials: pd.DataFrame, listing: pd.DataFrame, listed_as: pd.Series) -> pd.DataFrame:
    """Give each trial its row of the listing, completed by the labels of its plots.

    Where both give a location, the listing's is kept. Where both give a year, that of the plots is kept, unless it was
    only inferred from a name or from two digits.
    """
    rows = listing.reindex(listed_as).set_axis(trials.index).assign(listed_as=listed_as, tested=True)
    rows["environment"] = trials["environment"]
    lacks_location = rows["location"].fillna("") == ""
    rows["location"] = rows["location"].mask(lacks_location, trials["location"])
    plot_years = trials["year"].astype(float)
    stated_years = plot_years.mask(trials["year_is_inferred"])
    rows["year"] = stated_years.fillna(rows["year"].astype(float)).fillna(plot_years)
    return rows


def _occasions(table: pd.DataFrame) -> pd.Series:
    """Label each row by its location and year. If either is unknown, its `environment` or else its name is used."""
    environments = table["environment"].mask(table["environment"] == "")
    fallback = environments.fillna(table.index.to_series())
    has_location_and_year = (table["location"] != "") & table["year"].notna()
    return _location_year_names(table).where(has_location_and_year, fallback)


def _location_year_names(table: pd.DataFrame) -> pd.Series:
    """Name each environment by its location and year."""
    pairs = zip(table["location"], table["year"], strict=True)
    return pd.Series([f"{location} / {year:.0f}" for location, year in pairs], table.index, dtype=str)


def _soil_of_environments(table: pd.DataFrame, soil: pd.DataFrame) -> pd.DataFrame:
    """Give each environment its row of a soil table, found by its `listed_as` or else as "location / year"."""
    is_named_in_soil = table["listed_as"].isin(soil.index)
    soil_names = table["listed_as"].where(is_named_in_soil, _location_year_names(table))
    return soil.reindex(soil_names).set_axis(table.index)


def _note_doubtful_seasons(table: pd.DataFrame, with_weather: pd.Index, notes: list[Message]) -> None:
    """Note seasons that lie outside their stated year, gaps in the weather, and untested environments with no weather.

    Past seasons get no note. A season of unknown length is taken to last a year.
    """
    ends = table["start"] + pd.to_timedelta(table["days"].astype(float).fillna(365), unit="D")
    is_outside_year = (table["year"] < table["start"].dt.year) | (table["year"] > ends.dt.year)
    has_weather = table.index.isin(with_weather)
    is_past = table["past_season"]
    misdated = table.index[is_outside_year & ~is_past]
    with_gaps = table.index[has_weather & ~table["whole_season"] & ~is_past]
    untested_without_weather = table.index[~has_weather & ~table["tested"] & ~is_past]
    if len(misdated):
        notes.append(Message("environments.dates_outside_year", environments=misdated))
    if len(with_gaps):
        notes.append(Message("environments.gaps_in_weather", environments=with_gaps))
    if len(untested_without_weather):
        notes.append(Message("environments.cannot_be_ranked_for", environments=untested_without_weather))


def _check_coverage(
    readings: Sequence[SiteReading], covered: pd.Index, table: pd.DataFrame, kind: Message, notes: list[Message]
) -> None:
    """Note the trials that are not `covered` by this kind of data, soil or weather. Refuse it if it covers no trial."""
    tested = table.index[table["tested"].astype(bool)]
    lacking = tested.difference(covered)
    if len(lacking) == len(tested):
        file = readings[0].file
        places = readings[0].rows.index.unique()
        if tested.empty:
            raise InputError(Message("environments.none_named", file=file, kind=kind, places=places))
        raise InputError(Message("environments.none_matched", file=file, kind=kind, places=places, tested=tested))
    if len(lacking):
        notes.append(Message("environments.lacking", kind=kind, count=len(lacking), environments=lacking))
