import pytest
from playwright.sync_api import expect

from gs_core.store.projects import Workspace
from tests.browser.machine import serving
from tests.browser.steps import click, settle
from tests.mock_weather import MockPower
from tests.pages.test_connect_weather import confirm, weather_files


@pytest.fixture
def power(monkeypatch):
    with MockPower() as mock:
        monkeypatch.setenv(mock.variable, mock.url)
        yield mock


@pytest.fixture
def server(home, power):
    """A dashboard of this test's own, since it has to know the mock's address."""
    with serving() as server:
        yield server


def test_the_map_needs_no_network_and_one_button_fetches_the_weather(page, server, power):
    project = Workspace().create("Barley")
    confirm(project)
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    page.goto("/connect?step=weather")
    expect(page.locator(".js-plotly-plot .point")).to_have_count(2)
    assert page.locator(".js-plotly-plot .js-line").count() > 10
    expect(page.get_by_role("button", name="Fetch the weather")).to_be_disabled()
    page.get_by_text("Send the coordinates and dates of 2 sites").click()
    settle(page)
    assert not power.requests
    click(page, "Fetch the weather")
    click(page, "Accept as a new version")
    expect(page.get_by_text("Version 2 of the data has all of this")).to_be_visible()
    assert weather_files(project) == ["weather from NASA POWER.csv"]
    assert [url for url in requested if not url.removeprefix("blob:").startswith((server.url, "data:"))] == []
