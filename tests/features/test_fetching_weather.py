"""Weather by coordinates, from mocks of both services."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Monitor
from gs_core.domain.messages import Message
from gs_core.features.data import FilesInMemory, listed_environments, load_dataset
from gs_core.features.fetching import ARCHIVES, WeatherSpec, plan_weather, sowings_in, weather_run, weather_source
from gs_core.features.fetching.weather_outline import is_at_sea
from gs_core.ingest.servers.replies import Journal
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.weather.archives import Span
from gs_core.ingest.weather.environments import read_environments
from tests.mock_server import CUT, Response
from tests.mock_weather import POWER_FAILED, VARIABLES, MockOpenMeteo, MockPower, climate
from tests.refusals import refused, said
from tests.support import data_spec, source, winnow

TODAY = "2026-07-01"
HEADER = "environment,location,latitude,longitude,planting,harvest\n"
TWO_SITES = "A24,Ames,42,-93.6,2024-04-20,2024-08-20\nF24,Fargo,46.9,-96.8,2024-05-01,2024-08-25\n"
SERVICES = [MockPower, MockOpenMeteo]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that a fetch would have waited."""
    waited = []
    monkeypatch.setattr(weather_run, "sleep", waited.append)
    return waited


@pytest.fixture(params=SERVICES)
def mock(request):
    with request.param(today=TODAY) as server:
        yield server


@pytest.fixture
def power():
    with MockPower(today=TODAY) as server:
        yield server


@pytest.fixture
def open_meteo():
    with MockOpenMeteo(today=TODAY) as server:
        yield server


def spec_for(mock, rows=TWO_SITES, **choices):
    sowings = sowings_in(listed_environments([read_environments(source(HEADER + rows), SiteOptions())]))
    return WeatherSpec(mock.service, ARCHIVES[mock.service].address(mock.url), TODAY, sowings, **choices)


def fetch(mock, rows=TWO_SITES, **choices):
    return weather_run.fetch_weather(spec_for(mock, rows, **choices), Journal(), Monitor())


def read_back(environments, weather):
    """The dataset of two lines in each environment, with this weather."""
    names = pd.read_csv(io.StringIO(environments))["environment"]
    plots = pd.DataFrame([(line, name, len(name) + at) for name in names for at, line in enumerate("XY")])
    tables = {"phenotypes": plots.set_axis(["line", "environment", "yield"], axis=1), "environments": environments}
    files = FilesInMemory()
    return load_dataset(data_spec(files, tables | {"weather": weather}), files)


def dataset_of(rows, result):
    return read_back(HEADER + rows, weather_source(result).whole())


def first_week(dataset, name):
    environments = dataset.environments
    return environments.weather_of(pd.Index([name]))[0, 0, environments.variables.index("Highest temperature")]


def true_week(latitude, longitude, start):
    return pytest.approx(climate(latitude, longitude, pd.date_range(start, periods=7))["tmax"].mean())


def command(mock, folder, *flags, rows=TWO_SITES, out="out"):
    (folder / "environments.csv").write_text(rows if rows.startswith("environment") else HEADER + rows)
    where = ["--environments", folder / "environments.csv", "--out", folder / out]
    return winnow("fetch", "weather", *where, "--service", mock.service, "--server", mock.url, *flags)


@pytest.mark.parametrize("service", SERVICES)
def test_the_barleys_weather_gives_the_same_windows_fetched_as_uploaded(service, shared, tmp_path):
    folder = shared / "data" / "barley_s2met"
    uploaded = pd.read_csv(folder / "weather.csv.gz", parse_dates=["date"])
    listing = pd.read_csv(folder / "environments.csv").query("has_weather")
    days = uploaded.merge(listing[["environment", "latitude", "longitude"]])
    days = days.rename(columns={"prcp": "rain", "radn": "radiation"})
    logarithm = np.log(days["vp"].where(days["vp"] > 0) / 610.8)
    days["dew-point"] = 237.3 * logarithm / (17.27 - logarithm)
    # The file has neither of these, and no window that is compared depends on them.
    days = days.assign(tmean=(days["tmin"] + days["tmax"]) / 2, humidity=60.0)

    def barley(latitude, longitude, dates):
        there = days[np.hypot(days["latitude"] - latitude, days["longitude"] - longitude) < 1e-5]
        return there.drop_duplicates("date").set_index("date")

    environments = listing.to_csv(index=False)
    with service(barley) as mock:
        assert command(mock, tmp_path, rows=environments) == 0
    fetched = read_back(environments, (tmp_path / "out" / "weather.csv").read_text()).environments
    expected = read_back(environments, uploaded).environments
    assert list(fetched.with_weather) == list(expected.with_weather) and len(fetched.with_weather) == 42
    assert fetched.edges == expected.edges
    shared_variables = set(fetched.variables) & set(expected.variables) - {"Day length"}
    assert len(shared_variables) == 7
    for variable in shared_variables:
        found, wanted = (each.weather[..., each.variables.index(variable)] for each in (fetched, expected))
        # POWER rounds to two decimals.
        np.testing.assert_allclose(found, wanted, atol=0.005 if service is MockPower else 1e-9, err_msg=variable)


def test_the_table_has_the_services_values_and_is_read_with_no_note(mock):
    result = fetch(mock)
    expected = climate(42, -93.6, pd.date_range("2024-04-20", "2024-08-20"))
    np.testing.assert_allclose(result.weather.query("environment == 'A24'").iloc[:, 2:], expected)
    assert result.notes == [] and mock.host in result.replies["request"][0]
    reading = FilesInMemory()
    roles = reading.site_table("weather", data_spec(reading, {"weather": result.weather}).weather[0]).roles
    assert list(roles.values()) == ["environment", "date", *VARIABLES]
    assert not [note for note in dataset_of(TWO_SITES, result).notes if note.id.startswith(("weather", "radiation"))]


def test_units_are_read_from_the_reply(power, open_meteo):
    expected = fetch(power).weather
    power.radiation_unit, open_meteo.is_fahrenheit = ("kW-hr/m^2/day", 3.6), True
    for mock in (power, open_meteo):
        pd.testing.assert_frame_equal(fetch(mock).weather, expected, atol=0.02)


def test_the_recorded_replies_of_power_count_as_whole(shared):
    for name in ("ag_year_doy.csv", "sb_year_mo_dy.csv"):
        text = (shared / "formats" / "nasa_power" / name).read_text()
        assert ARCHIVES["power"].table(text) == text
        assert str(ARCHIVES["power"].stated_last_day(text)) == "1983-01-01"


def test_each_field_of_a_location_has_its_own_weather_beside_past_seasons_across_new_year(mock):
    rows = (
        "Flat,Farm,-34.1,146.2,2023-11-10,2024-03-01\nRidge,Farm,-35.9,148.3,2023-11-20,2024-03-11\n"
        "Hill,Hill,-30,150,2024-02-29,2024-06-20\n"
    )
    dataset = dataset_of(rows, fetch(mock, rows, past_seasons=4))
    assert first_week(dataset, "Flat") == true_week(-34.1, 146.2, "2023-11-10")
    assert first_week(dataset, "Ridge") == true_week(-35.9, 148.3, "2023-11-20")
    assert first_week(dataset, "Hill") == true_week(-30, 150, "2024-02-29")
    assert first_week(dataset, "Farm, weather of 2025") == true_week(-35.9, 148.3, "2025-11-20")
    assert first_week(dataset, "Hill, weather of 2023") == true_week(-30, 150, "2023-02-28")
    table = dataset.environments.table
    assert list(table.index[table["past_season"]]) == [
        *(f"Farm, weather of {year}" for year in (2022, 2024, 2025)),
        *(f"Hill, weather of {year}" for year in (2023, 2025, 2026)),
    ]
    assert table["whole_season"].all() and not said(dataset.notes, "weather.unknown_places")


def test_an_environment_with_the_name_of_another_place_is_refused(power):
    with refused("weather_fetch.namesake", environment="Ames"):
        fetch(power, TWO_SITES + "Ames,Boone,42.1,-93.9,2024-04-20,2024-08-20\n", past_seasons=2)


def test_seasons_under_way_and_to_come(mock):
    rows = TWO_SITES + "A26,Ames,42,-93.6,2026-04-01,2026-08-01\nN27,New,45,-100,2027-04-01,\n"
    result = fetch(mock, rows, past_seasons=2)
    assert said(result.notes, "weather_fetch.under_way", environments=["A26"])
    assert said(result.notes, "weather_fetch.to_come", environments=["N27"])
    assert said(result.notes, "weather_fetch.provisional", places=["A26"])
    assert bool(said(result.notes, "weather_fetch.last_days_missing")) == (mock.service == "power")
    assert result.weather["date"].max() == {"power": "2026-06-28", "open-meteo": "2026-06-26"}[mock.service]
    assert result.weather.iloc[:, 2:].min(axis=None) > -50
    with_weather = dataset_of(rows, result).environments.with_weather
    assert {"A26", "New, weather of 2024", "New, weather of 2025"} <= set(with_weather) and "N27" not in with_weather
    with refused("weather_fetch.nothing_to_fetch") as raised:
        fetch(mock, "N27,New,45,-100,2027-04-01,\n")
    assert said(raised.value.message, "weather_fetch.to_come_without_past")


def test_the_dark_weeks_of_a_winter_crop_are_no_other_unit_of_radiation(power):
    rows = TWO_SITES + "W,Lund,55.7,13.2,2024-12-01,2025-01-20\n"
    assert "W" in dataset_of(rows, fetch(power, rows)).environments.with_weather


def test_a_service_whose_today_is_earlier_gives_what_it_has(mock):
    mock.today = pd.Timestamp("2026-06-01")
    result = fetch(mock, "A26,Ames,42,-93.6,2026-04-01,2026-08-01\n")
    assert result.weather["date"].max() == {"power": "2026-05-29", "open-meteo": "2026-05-27"}[mock.service]
    assert said(result.notes, "weather_fetch.gaps", places=["A26"])


def test_a_season_with_no_harvest_date_fills_its_last_window(power):
    rows = "A,Ames,42,-93.6,2024-04-20,\nF,Fargo,46.9,-96.8,2024-05-01,\n"
    assert not np.isnan(dataset_of(rows, fetch(power, rows)).environments.weather).any()


def test_years_before_the_service_and_before_its_radiation(power):
    rows = "A79,Ames,42,-93.6,1979-04-20,1979-08-20\nA82,Ames,42,-93.6,1982-04-20,1982-08-20\n"
    result = fetch(power, rows)
    assert said(result.notes, "weather_fetch.too_early", environments=["A79"], year=1981)
    assert said(result.notes, "weather_fetch.no_radiation", environments=["A82"])
    assert set(result.weather["environment"]) == {"A82"} and not result.weather["radiation (MJ/m2)"].count()
    assert not said(result.notes, "weather_fetch.gaps")
    assert list(dataset_of(rows, result).environments.table.query("whole_season").index) == ["A82"]


def test_fill_values_are_blank_and_a_column_of_them_is_an_error(mock):
    def lacking(variables, days):
        def weather(*where):
            values = climate(*where)
            values.iloc[days, [VARIABLES.index(variable) for variable in variables]] = np.nan
            return values

        return weather

    mock.weather = lacking(["rain", "tmin"], slice(3, 5))
    result = fetch(mock)
    assert result.weather.isna().sum().sum() == 8 and said(result.notes, "weather_fetch.gaps", places=["A24", "F24"])
    for variables in (["rain"], VARIABLES):
        mock.weather = lacking(variables, slice(None))
        named = [Message("table.column_name", name=variable) for variable in variables]
        with refused("weather_fetch.all_fill", variables=named):
            fetch(mock)


def test_power_gets_one_request_for_a_place_and_open_meteo_the_fewest_calls(power, open_meteo):
    rows = TWO_SITES + "A24 late,Ames,42,-93.6,2024-05-20,2024-09-20\n"
    assert len(plan_weather(spec_for(power, rows, past_seasons=10)).requests) == 2
    plan = plan_weather(spec_for(open_meteo, rows, past_seasons=10))
    assert len(plan.requests) == 20
    assert plan.calls == np.ceil(0.7 * (154 + 9 * 124 + 10 * 117) / 14)
    many = "".join(f"E{at},L{at},{30 + at / 10},-100,2024-01-01,2024-12-20\n" for at in range(30))
    with refused("weather_fetch.over_quota"):
        fetch(open_meteo, many, past_seasons=30)
    assert said(plan_weather(spec_for(open_meteo, many, past_seasons=12)).notes, "weather_fetch.over_an_hour")
    with refused("weather_fetch.past_seasons_out_of_range"):
        fetch(open_meteo, past_seasons=31)
    assert not open_meteo.requests


def test_what_an_environment_lacks_is_named_and_its_coordinates_are_not_sent(power):
    rows = TWO_SITES + "B,B,,,2024-04-20,\nZ,Z,0,0,2024-04-20,\nL,L,42,266.4,2024-04-20,\nU,U,44,-94,,\n"
    notes = fetch(power, rows).notes
    assert said(notes, "weather_fetch.no_coordinates", environments=["B"])
    assert said(notes, "weather_fetch.impossible_coordinates", environments=["Z", "L"])
    assert said(notes, "weather_fetch.no_planting", environments=["U"])
    assert [float(request.query["latitude"]) for request in power.requests] == [42, 46.9]


@pytest.mark.parametrize(
    ("typed", "doubt"),
    [("-44,-94", "weather_fetch.at_sea"), ("44,94", "weather_fetch.far_off"), ("44,-94", None), ("52,5", None)],
)
def test_coordinates_that_look_wrong_are_flagged_before_any_request(power, typed, doubt):
    plan = plan_weather(spec_for(power, f"{TWO_SITES}X,X,{typed},2024-04-20,\n"))
    assert [message.id for message in plan.doubts] == ([doubt] if doubt else [])
    assert [site.names for site in plan.sites if site.is_doubtful] == ([("X",)] if doubt else [])
    assert bool(said(plan.doubts, "weather_fetch.perhaps", coordinates="44, -94")) == bool(doubt)


def test_land_is_told_from_sea():
    fields = {
        **{"Mauritius": (-20.24, 57.49), "Barbados": (13.15, -59.55), "Maui": (20.85, -156.45), "Lesotho": (-29.5, 28)},
        **{"Fiji": (-17.6, 177.45), "Taveuni": (-16.85, -179.95), "Chukotka": (67, -178), "Brasilia": (-15.8, -47.9)},
        **{"Charlottetown": (46.35, -63.18), "Los Banos": (14.17, 121.26), "Njoro": (-0.33, 35.94), "Bonn": (50.7, 7)},
    }
    assert [name for name, point in fields.items() if is_at_sea(*point)] == []
    assert all(is_at_sea(*point) for point in [(0, 0), (15.8, -47.9), (-47.9, -15.8), (5.2, 52.1), (40, 180), (88, 0)])


def test_places_in_one_grid_cell_are_named(power, open_meteo):
    rows = TWO_SITES + "B24,Boone,42.1,-93.9,2024-04-20,2024-08-20\n"
    assert said(plan_weather(spec_for(power, rows)).notes, "weather_fetch.one_cell", places=["Ames", "Boone"])
    assert not plan_weather(spec_for(open_meteo, rows)).notes


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (422, {"header": POWER_FAILED, "messages": ["Incorrect: FOO."]}, "Incorrect: FOO."),
        (422, {"detail": [{"loc": ["query", "community"], "msg": "Field required"}]}, "community: Field required"),
        (400, {"error": True, "reason": "Latitude must be in range"}, "Latitude must be in range"),
    ],
)
def test_a_refusal_shows_its_cause_and_is_not_tried_again(mock, status, body, cause):
    mock.fail(Response(body, status))
    with refused("weather_fetch.refused", status=status, cause=cause):
        fetch(mock)
    assert len(mock.requests) == 1


def limit(name):
    return Response({"error": True, "reason": f"{name} API request limit exceeded. Please try again later."}, 429)


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [(Response("", 429, {"Retry-After": 7}), 7), (limit("Minutely"), 60), (Response("Overloaded", 503), 1), (CUT, 1)],
)
def test_a_passing_fault_is_waited_out(mock, pauses, fault, seconds):
    mock.fail(fault)
    assert len(fetch(mock).weather) == 123 + 117 and pauses == [seconds]


@pytest.mark.parametrize(("name", "minutes"), [("Hourly", 60), ("Daily", 1440)])
def test_a_spent_quota_stops_the_fetch(open_meteo, pauses, name, minutes):
    open_meteo.fail(limit(name))
    with refused("web.come_back_later", minutes=minutes):
        fetch(open_meteo)
    assert len(open_meteo.requests) == 1 and not pauses


def test_no_beginning_of_a_reply_passes_for_the_whole(mock):
    rows = "A,Ames,42,-93.6,2024-04-20,2024-04-23\n"
    expected = fetch(mock, rows).weather
    whole = mock.answer(mock.requests[0]).body
    whole = whole if isinstance(whole, str) else json.dumps(whole)
    line_ends = [at + 1 for at, letter in enumerate(whole[:-1]) if letter == "\n"]
    for end in [20, *line_ends[-5:], *range(len(whole) - 12, len(whole) - 2)]:
        mock.fail(Response(whole[:end]))
        pd.testing.assert_frame_equal(fetch(mock, rows).weather, expected)
    mock.fail(Response(whole[: line_ends[-1] if line_ends else -9]), times=5)
    with refused("weather_fetch.cut_short"):
        fetch(mock, rows)


@pytest.mark.parametrize("body", ["<html>Sign in to the guest network</html>", {"error": True, "reason": "Sign in"}])
def test_an_error_with_status_200_is_an_error(mock, body):
    mock.fail(Response(body))
    with refused("weather_fetch.not_weather") as raised:
        fetch(mock)
    assert "Sign in" in raised.value.message.arguments["text"]


@pytest.mark.parametrize("fault", [CUT, Response("<html>Sign in</html>")])
def test_a_command_resumes_and_can_be_repeated_with_no_network(mock, tmp_path, capsys, fault):
    mock.fail(fault, after=1, times=5)
    assert command(mock, tmp_path) == 2
    assert "The same command resumes it" in capsys.readouterr().err and not (tmp_path / "out" / "weather.csv").exists()
    mock.mend()
    mock.requests.clear()
    assert command(mock, tmp_path) == 0 and len(mock.requests) == 1
    out = tmp_path / "out"
    assert {"weather.csv", "summary.json", "replies.jsonl.gz"} <= {path.name for path in out.iterdir()}
    assert ARCHIVES[mock.service].title.split()[-1] in json.loads((out / "summary.json").read_text())["credit"]
    assert command(mock, tmp_path) == 0 and len(mock.requests) == 3

    mock.stop()
    assert command(mock, tmp_path, "--replies", out / "replies.jsonl.gz", out="again") == 0
    assert (tmp_path / "again" / "weather.csv").read_bytes() == (out / "weather.csv").read_bytes()


def test_a_services_address():
    power, open_meteo = ARCHIVES.values()
    assert power.usual_host + power.path == "https://power.larc.nasa.gov/api/temporal/daily/point"
    assert open_meteo.usual_host + open_meteo.path == "https://archive-api.open-meteo.com/v1/archive"
    assert power.address().startswith("http://127.0.0.1:") and power.address().endswith(power.path)
    assert power.address("http://127.0.0.1:1/mirror/") == "http://127.0.0.1:1/mirror"
    span = Span(0.00001, 1, pd.Timestamp("2020-01-01").date(), pd.Timestamp("2020-01-02").date())
    assert power.query(span)["latitude"] == "0.000010"
    assert open_meteo.query(replace(span, latitude=1))["models"] == "era5_seamless"


def test_a_second_table_may_add_coordinates_but_not_change_them():
    def listed(*tables):
        return listed_environments([read_environments(source(table), SiteOptions()) for table in tables])

    first = "environment,location,year,latitude,longitude\nA,Ames,2025,42,-93\nB,,2025,,\n"
    table = listed(first, "environment,latitude,longitude,planting\nA,,,2024-10-01\nB,45,-95,\n")
    assert table[["location", "year", "latitude"]].to_numpy().tolist() == [["Ames", 2025, 42], ["", 2025, 45]]
    assert table.loc["A", "start"] == pd.Timestamp("2024-10-01")
    with refused("environments.in_several_files", name="A"):
        listed(first, "environment,latitude,longitude\nA,43,-93\n")
