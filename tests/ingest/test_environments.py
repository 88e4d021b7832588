from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.daylight import day_length
from gs_core.domain.messages import Message, verbatim
from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory, SiteFile
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.weather.environments import read_environments, read_soil
from gs_core.ingest.weather.reading import read_weather
from gs_core.methods.weather.derived import with_derived
from gs_core.methods.weather.seasons import window_edges
from tests.refusals import refused, said
from tests.support import data_spec, series_tables, source


def environments_of(tables):
    files = FilesInMemory()
    dataset = load_dataset(data_spec(files, tables), files)
    return dataset.environments, dataset.notes


@pytest.mark.parametrize(
    "dates",
    [
        "2026-05-03,2026-09-20",
        "03/05/2026,20/09/2026",
        "5/3/26,9/20/26",
        "3.5.2026,20.9.2026",
        "20260503,2026/9/20",
        "3-May-26,20 Sep 2026",
    ],
)
def test_dates_as_people_write_them(dates):
    planting, harvest = dates.split(",")
    row = read_environments(source(f"Env;Sowing date;Harvest date\nA;{planting};{harvest}\n"), SiteOptions()).rows.loc[
        "A"
    ]
    assert (row["start"], row["days"], row["year"]) == (pd.Timestamp("2026-05-03"), 140, 2026)


@pytest.mark.parametrize(
    ("rows", "id", "values"),
    [
        ("A,03/05/2026,04/09/2026", "date.order_unclear", {"row": 2, "cell": "03/05/2026"}),
        ("A,2026-02-30,2026-09-01", "date.unreadable", {"cell": "2026-02-30"}),
        ("A,3 May,2026-09-01", "date.unreadable", {"cell": "3 May"}),
        ("A,5-7 May,2026-09-01", "date.unreadable", {"cell": "5-7 May"}),
        ("A,2024105,2026-09-01", "date.unreadable", {"cell": "2024105"}),
        ("A,2026-09-01,2026-05-01", "cell.faulty", {"fault": Message("environments.harvest_out_of_season")}),
        ("A,2026-05-01,\nA,2026-05-02,", "environments.listed_twice", {"environment": "A", "row": 3}),
    ],
)
def test_unclear_environments_are_refused(rows, id, values):
    with refused(id, **values):
        read_environments(source(f"env,planting,harvest\n{rows}\n"), SiteOptions())


def test_a_ratoons_season_starts_at_the_previous_harvest():
    text = "env,site,cycle,planted,harvested\nR1,N,2,2024-03-01,2026-06-01\nP,N,1,2024-03-01,2025-07-01\n"
    rows = read_environments(source(text), SiteOptions()).rows
    assert rows["start"].dt.strftime("%F").to_dict() == {"R1": "2025-07-01", "P": "2024-03-01"}


@pytest.mark.parametrize(
    ("cycles", "starts"),
    [
        (("plant cane", "1st ratoon"), ["2024-03-01", "2025-07-01"]),
        (("early", "late"), ["2024-03-01", "2024-03-01"]),
        (("1", "3"), ["2024-03-01", "unknown"]),
        (("R1", "R2"), ["unknown", "2025-07-01"]),
    ],
)
def test_only_a_cycle_that_follows_another_starts_at_its_harvest(cycles, starts):
    text = "env,site,cycle,planted,harvested\nA,N,{},2024-03-01,2025-07-01\nB,N,{},2024-03-01,2026-02-01\n"
    reading = read_environments(source(text.format(*cycles)), SiteOptions())
    assert reading.rows["start"].dt.strftime("%F").fillna("unknown").tolist() == starts
    assert bool(said(reading.notes, "environments.ratoon_without_harvest")) == ("unknown" in starts)


def test_depths_written_as_ranges_weight_the_horizons():
    rows = read_soil(source("env,depth_cm,clay\nA,0-10,10\nA,10–40 cm,30\n"), SiteOptions()).rows
    assert rows.to_dict("index") == {"A": {"clay": 25}}


def test_units_and_fill_values_of_a_plain_table():
    text = "env,date,rain,rh,vp,dayl\nA,2026-05-01,9999,0.5,800,43200\nA,2026-05-02,3,0.25,999,45000\n"
    rows = read_weather(source(text), SiteOptions()).rows.drop(columns="date")
    np.testing.assert_allclose(rows, [[np.nan, 50, 0.8, 12], [3, 25, 0.999, 12.5]])


@pytest.mark.parametrize("per_watt", [1, 3.6, 0.0036])
def test_hourly_radiation_is_summed_and_the_clocks_may_go_back(per_watt):
    hours = pd.date_range("2026-10-24", periods=49, freq="h", tz="Europe/Berlin").tz_localize(None)
    table = pd.DataFrame({"site": "N", "time": hours, "temp": range(49), "srad": 500 * per_watt * (hours.hour == 12)})
    assert read_weather(source(table), SiteOptions()).rows["radiation"].iloc[0] == pytest.approx(1.8)


def test_tables_that_name_environments_differently_join_and_doubts_are_noted():
    dates = pd.date_range("2024-04-01", "2025-05-20")
    tables = {
        "phenotypes": "line,env,year,yield\na,N24,2024,1\na,N25,2026,2\n",
        "environments": "env,site,sown,harvest\nN24,N,2024-05-01,2024-05-29\nN25,N,2025-05-01,2025-05-29\n"
        "Far,S,2025-05-01,2025-05-29\n",
        "soil": "site,year,clay\nN,2024,10\nN,2026,20\n",
        "weather": pd.DataFrame({"site": "N", "date": dates, "tmean": dates.year - 2000, "Growing degree days": 1.0}),
    }
    tables["weather"]["Growing degree days"] = dates.year
    found, notes = environments_of(tables)
    assert found.ground["clay"].dropna().to_dict() == {"N24": 10, "N25": 20}
    assert len(set(found.variables)) == 3
    assert said(notes, "environments.dates_outside_year", environments=["N25"])
    assert said(notes, "environments.gaps_in_weather", environments=["N25"])
    assert said(notes, "environments.cannot_be_ranked_for", environments=["Far"])


def test_horizons_are_averaged_by_thickness():
    rows = read_soil(source("env,top,bottom,clay,ph\nA,0,10,10,6\nA,10,40,30,\nB,0,5,7,5\n"), SiteOptions()).rows
    assert rows.to_dict("index") == {"A": {"clay": 25, "ph": 6}, "B": {"clay": 7, "ph": 5}}


def test_hourly_weather_becomes_daily_and_a_short_day_is_a_gap():
    hours = pd.date_range("2026-05-01", periods=52, freq="h")
    table = pd.DataFrame({"site": "N", "time": hours, "temperature": hours.hour, "rain": 0.5})
    rows = read_weather(source(table), SiteOptions()).rows
    assert rows[["tmin", "tmean", "tmax", "rain"]].iloc[1].tolist() == [0, 11.5, 23, 12]
    assert rows.drop(columns="date").iloc[2].isna().all()


@pytest.mark.parametrize(
    ("rows", "id", "values"),
    [
        (
            "A,2026-05-01,86,60",
            "cell.faulty",
            {"cell": "86", "fault": Message("weather.impossible", quantity=Message("weather.a_temperature"))},
        ),
        ("A,2026-05-01,9,20", "weather.extremes_swapped", {}),
        ("A,2026-05-01,20,9\nA,2026-05-01,21,9", "weather.day_twice", {"place": "A", "date": "2026-05-01", "row": 3}),
    ],
)
def test_unclear_weather_is_refused(rows, id, values):
    with refused(id, **values):
        read_weather(source(f"env,date,tmax,tmin\n{rows}\n"), SiteOptions())


def test_derived_variables_agree_with_daymet_and_with_a_hand_calculation(shared):
    daymet = pd.read_csv(shared / "data/barley_s2met/weather.csv.gz").query("environment == 'AID17'")
    assert day_length(daymet["yday"].to_numpy(), 42.953) == pytest.approx(daymet["daylength"].to_numpy(), abs=0.12)
    day = pd.DataFrame({"tmax": 35.0, "tmin": 5.0, "vapour-pressure": 0.8}, pd.to_datetime(["2026-06-01"]))
    derived = with_derived(day, 0, 10, 30).iloc[0]
    assert derived[["gdd", "kdd", "day-length", "vpd"]].tolist() == pytest.approx(
        [10, 5, 12, (5.623 + 0.872) / 2 - 0.8], abs=0.01
    )


def test_windows():
    assert window_edges("weekly", 31) == (0, 7, 14, 21, 28)
    widths = np.diff(window_edges("widening", 120))
    assert widths[0] == 3
    assert (np.diff(widths) > 0).all()


def test_seasons_cross_new_year_and_differ_in_length():
    dates = pd.date_range("2025-11-01", "2026-03-31")
    tables = {
        "phenotypes": "line,site,year,yield\na,N,2026,1\na,S,2026,2\na,W,2026,3\n",
        "environments": "site,year,sown,harvest\nN,2026,2025-12-25,2026-01-22\n"
        "S,2026,2025-11-01,2025-11-15\nW,2026,2025-12-01,2025-12-29\n",
        "weather": pd.concat([pd.DataFrame({"site": site, "date": dates, "rain": range(len(dates))}) for site in "NS"]),
    }
    found, notes = environments_of(tables)
    rain = found.weather_of(pd.Index(["N", "S"]))[:, :, 0]
    np.testing.assert_array_equal(rain, [[57, 64, 71, 78], [3, 10, np.nan, np.nan]])
    assert said(notes, "environments.lacking", kind=Message("environments.weather_in_season"), environments=["W"])


def test_weather_by_environment_equals_weather_by_location_and_the_past_is_kept():
    tables = series_tables()
    by_location, _ = environments_of(tables)
    weather = tables["weather"].sample(frac=1, random_state=0)
    tables["weather"] = weather.assign(environment=weather.pop("location") + " " + weather["date"].dt.year.astype(str))
    by_environment, _ = environments_of(tables)
    trials = pd.Index(tables["environments"]["environment"])
    np.testing.assert_allclose(by_location.weather_of(trials), by_environment.weather_of(trials))
    assert by_location.table["past_season"].sum() == 4
    earlier = by_location.weather_of(pd.Index(["Delta 2024", "Delta, weather of 2023"])).mean(axis=0)
    np.testing.assert_allclose(by_location.as_expected_before(2025).weather_of(pd.Index(["Delta 2026"]))[0], earlier)


def rain_in_may(column, rain_at, first="2025-05-01", last="2025-05-29", variable="rain"):
    dates = pd.date_range(first, last)
    return pd.concat(pd.DataFrame({column: name, "date": dates, variable: rain}) for name, rain in rain_at.items())


def two_trials(*weather):
    files = FilesInMemory()
    tables = {
        "phenotypes": "line,env,site,year,yield\na,N25,North,2025,1\na,S25,South,2025,2\n",
        "environments": "env,site,sown,harvest\nE1,North,2025-05-01,2025-05-29\nE2,South,2025-05-01,2025-05-29\n",
    }
    entries = tuple(SiteFile(files.add(source(table, f"w{at}.csv"))) for at, table in enumerate(weather))
    dataset = load_dataset(replace(data_spec(files, tables), weather=entries), files)
    found = dataset.environments
    return pd.DataFrame(found.weather[:, 0], found.table.index, found.variables), dataset.notes


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("env", ("E1", "S25")),
        ("env", ("e1", "E 2")),
        ("env", ("North / 2025", "South / 2025")),
        ("env", ("North", "South")),
        ("site", ("E1", "E2")),
        ("site", ("North", "SOUTH")),
    ],
)
def test_weather_finds_its_trial_under_any_of_its_names(column, names):
    weather, _ = two_trials(rain_in_may(column, dict(zip(names, (1, 2), strict=True))))
    assert weather["Rain"].to_dict() == {"N25": 1, "S25": 2}


def test_a_season_that_only_the_weather_names_is_an_untested_environment():
    weather, notes = two_trials(rain_in_may("env", {"E1": 1, "E2": 2, "New": 3}))
    assert weather["Rain"].to_dict() == {"N25": 1, "S25": 2, "New": 3}
    assert said(notes, "weather.only_named_there", environments=["New"])


@pytest.mark.parametrize(("column", "names"), [("env", ("E1", "E2")), ("site", ("North", "South"))])
def test_unlisted_weather_that_shows_no_season_is_named(column, names):
    rain_at = dict(zip((*names, "Far"), (1, 2, 3), strict=True))
    weather, notes = two_trials(rain_in_may(column, rain_at, "2025-01-01", "2025-12-31"))
    assert list(weather.index) == ["N25", "S25"]
    assert said(notes, "weather.unknown_places", file="w0.csv", places=["Far"])


def test_an_unlisted_trials_weather_is_said_to_lack_a_planting_date():
    tables = {
        "phenotypes": "line,site,yield\na,N,1\na,S,2\na,W,3\n",
        "environments": "site,sown,harvest\nN,2025-05-01,2025-05-29\nS,2025-05-01,2025-05-29\n",
        "weather": rain_in_may("site", {"N": 1, "S": 2, "W": 3}),
    }
    assert said(environments_of(tables)[1], "weather.undated", environments=["W"])


def test_a_locations_weather_fills_what_the_environments_own_lacks():
    station = rain_in_may("site", {"North": 20, "South": 30}, variable="tmax").assign(rain=9)
    weather, _ = two_trials(rain_in_may("env", {"E1": 1}), station)
    assert weather[["Rain", "Highest temperature"]].to_numpy().tolist() == [[1, 20], [9, 30]]


def test_overruled_and_constant_weather_is_named():
    first = rain_in_may("env", {"E1": 1, "E2": 2}).assign(wind=4)
    weather, notes = two_trials(first, rain_in_may("env", {"E1": 1, "E2": 5}))
    assert weather.to_dict("list") == {"Rain": [1, 2]}
    assert said(notes, "weather.files_differ", file="w0.csv", other_file="w1.csv", count=29, places=["E2"])
    assert said(notes, "weather.variables_unused", variables=[verbatim("wind")])
