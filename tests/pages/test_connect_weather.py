"""The Weather tab of Connect."""

import pandas as pd
import pytest

from gs_core.features.data import load_dataset
from gs_core.features.fetching import weather_run
from gs_core.store.fetches import taken_by
from pages.connect import reaching
from tests.mock_server import Response
from tests.mock_weather import MockOpenMeteo, MockPower, climate
from tests.pages.driver import edit_cell, labelled, visit
from tests.support import data_spec, run_queued

PLOTS = pd.DataFrame(
    [(line, name, at + len(name)) for name in ("Ames 24", "Fargo 24") for at, line in enumerate("VWXYZ")],
    columns=["line", "environment", "yield"],
)
LISTING = (
    "environment,location,latitude,longitude,planting,harvest\n"
    "Ames 24,Ames,42,-93.6,2024-04-20,2024-08-20\nFargo 24,Fargo,46.9,-96.8,2024-05-01,2024-08-25\n"
)


@pytest.fixture
def power(monkeypatch):
    with MockPower() as mock:
        monkeypatch.setenv(mock.variable, mock.url)
        yield mock


def confirm(project, **tables):
    project.confirm_data(data_spec(project.files, {"phenotypes": PLOTS, "environments": LISTING} | tables))


def tab():
    return visit("connect", step="weather")


def fetched(project, page):
    labelled(page.checkbox, "Send the coordinates").check().run()
    labelled(page.button, "Fetch the weather").click().run()
    run_queued(project)
    return tab()


def accept(project, page):
    labelled(page.button, "Accept as a new version").click().run()
    assert not page.exception and not page.error and "has all of this" in page.success[0].value
    return load_dataset(project.data().spec, project.files).environments


def weather_files(project):
    return [entry.file.name for entry in project.data().spec.weather]


def warnings(page):
    return " ".join(warning.value for warning in page.warning)


def test_nothing_is_sent_without_consent_and_a_second_fetch_replaces_the_first(project, power, monkeypatch):
    confirm(project)
    page = tab()
    assert power.host in page.checkbox[0].label and labelled(page.button, "Fetch the weather").disabled
    assert not power.requests
    environments = accept(project, fetched(project, page))
    assert environments.table["past_season"].sum() >= 18 and environments.table["whole_season"].all()
    assert weather_files(project) == ["weather from NASA POWER.csv"] and len(power.requests) == 2

    with MockOpenMeteo() as other:
        monkeypatch.setenv(other.variable, other.url)
        page = tab()
        page.checkbox[0].check().run()
        labelled(page.number_input, "Past seasons").set_value(0)
        labelled(page.selectbox, "Source of weather").set_value("open-meteo").run()
        assert "non-commercial" in warnings(page) and "counts as 12 of" in warnings(page)
        assert other.host in page.checkbox[0].label and not page.checkbox[0].value
        assert len(accept(project, fetched(project, page)).table) == 2
    assert weather_files(project) == ["weather from Open-Meteo.csv"]
    assert [taken.source.split("/")[2] for taken in taken_by(project)] == [power.host, other.host]


@pytest.mark.parametrize("keeps", [False, True])
def test_uploaded_weather_is_replaced_or_else_kept_whole(project, power, keeps):
    station = climate(10, 10, pd.date_range("2024-04-01", "2024-09-01")).rename_axis("date").reset_index()
    confirm(project, weather=station.assign(location="Ames", tmax=45))
    page = tab()
    labelled(page.selectbox, "Weather that you uploaded").set_value(keeps).run()
    page = fetched(project, page)
    assert ("takes the place of" in warnings(page)) != keeps
    environments = accept(project, page)
    assert ("weather.csv" in weather_files(project)) == keeps
    assert (environments.weather[:2, 0, 0] == 45).tolist() == [keeps, False] and environments.table[
        "whole_season"
    ].all()


def test_a_failed_fetch_offers_nothing_and_resumes(project, power, monkeypatch):
    monkeypatch.setattr(weather_run, "sleep", lambda seconds: None)
    confirm(project)
    power.fail(Response("Overloaded", 503), after=1, times=5)
    page = fetched(project, tab())
    assert "unfinished" in page.error[0].value and not [button for button in page.button if "Accept" in button.label]
    power.requests.clear()
    labelled(page.button, "Resume the fetch").click().run()
    run_queued(project)
    assert len(power.requests) == 1 and accept(project, tab()).table["whole_season"].all()


def test_a_team_server_reaches_only_a_listed_host(project, power, monkeypatch):
    confirm(project)
    monkeypatch.setattr(reaching, "is_local", lambda: False)
    page = tab()
    assert "may not reach" in page.error[0].value and not page.checkbox
    monkeypatch.setenv("WINNOW_ALLOWED_HOSTS", power.host)
    assert tab().checkbox and not power.requests


@pytest.mark.parametrize("listing", [None, "environment,location,latitude,longitude\nAmes 24,Ames,42,-93.6\n"])
def test_what_the_files_lack_can_be_typed(project, power, listing):
    tables = {"phenotypes": PLOTS} | ({"environments": listing} if listing else {})
    project.confirm_data(data_spec(project.files, tables))
    page = tab()
    assert "planting date" in warnings(page) and not page.checkbox
    cells = {"latitude": "42", "longitude": "-93,6", "planting": "2024-04-20", "harvest": "2024-08-20"}
    for column, value in cells.items():
        labelled(page.button, "Save these").click()
        edit_cell(page, page.dataframe[0], 0, column, value)
        page = tab()
    environments = accept(project, fetched(project, page))
    assert environments.table.loc["Ames 24", ["latitude", "days", "whole_season"]].tolist() == [42, 122, True]
    assert len(project.data().spec.environments) == (2 if listing else 1)


def test_a_draft_without_phenotypes_is_served_and_the_data_page_points_here(project, power):
    assert not [button for button in visit("data").button if "by coordinates" in button.label]
    project.save_draft("data", data_spec(project.files, {"environments": LISTING.replace("46.9", "-46.9")}))
    assert labelled(visit("data").button, "Or fetch it by coordinates")
    page = tab()
    assert "lie in the sea" in warnings(page)
    assert labelled(fetched(project, page).button, "Review on the Data page")


def test_coordinates_that_were_corrected_after_a_fetch_are_named(project, power):
    confirm(project)
    assert "since this fetch" not in warnings(fetched(project, tab()))
    confirm(project, environments=LISTING.replace("46.9", "47.9"))
    (warning,) = [warning.value for warning in tab().warning if "since this fetch" in warning.value]
    assert "Fargo 24" in warning and "Ames 24" not in warning
