"""Servers that differ from the dialects' mocks: sparing ones, and ones whose data move during a fetch."""

import json
import time
from dataclasses import replace

import pytest

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError
from gs_core.features.data import DataSpec, FilesInMemory, SiteOptions, load_dataset
from gs_core.features.fetching import other_changes, trials_held_twice
from gs_core.features.fetching.trials_run import fetch_brapi
from gs_core.ingest.servers.replies import Journal
from tests.fetching import fetched, spec_for
from tests.mock_brapi import TOKEN, Specification, trial_tables
from tests.mock_server import Response
from tests.refusals import refused, said
from tests.support import data_spec, series_tables

TABLES = trial_tables()
LOST = {"metadata": {"status": [{"messageType": "ERROR", "message": "database connection lost"}]}, "result": None}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def trials_of(mock, **choices):
    return fetched(mock, variant_sets=(), **choices)


@pytest.fixture(scope="module")
def expected():
    with Specification(TABLES) as mock:
        return trials_of(mock)


class SmallPages(Specification):
    n_removed = 0

    def paged(self, call, records, paging):
        records = list(records)[self.n_removed if call == "observations" else 0 :]
        return super().paged(call, records, {**paging, "pageSize": 20})


def test_a_list_that_has_moved_since_an_interruption_is_read_again(tmp_path):
    with SmallPages(TABLES) as mock:
        spec = spec_for(mock, variant_sets=(), studies=mock.study_ids[:1])
        mock.fail(Response("down", 503), matching="/observations", after=2, times=9)
        with pytest.raises(InputError):
            fetch_brapi(spec, TOKEN, Journal(tmp_path), Monitor())
        mock.mend()
        mock.n_removed = 1
        resumed = fetch_brapi(spec, TOKEN, Journal(tmp_path), Monitor())
        assert resumed.phenotypes.equals(fetch_brapi(spec, TOKEN, Journal(), Monitor()).phenotypes)


@pytest.mark.parametrize("is_counted", [False, True])
def test_an_error_on_a_later_page_is_not_the_end_of_a_list(is_counted):
    class Uncounted(SmallPages):
        def pagination(self, call, page, size, total):
            return {"pageSize": size, "totalCount": min(total, size * (page + 1))} if is_counted else {}

    with Uncounted(TABLES) as mock:
        mock.fail(Response(json.dumps(LOST)), matching="/observations", after=2)
        with refused("brapi.error"):
            trials_of(mock)


def test_a_server_with_only_lists_gives_the_same_tables(expected):
    class OnlyLists(Specification):
        def single(self, call, record_id):
            return Response("Unknown call", 400)

        def unit(self, plot):
            return super().unit(plot) | {"germplasmName": None}

    with OnlyLists(TABLES) as mock:
        result = trials_of(mock)
    assert all(table.equals(expected.tables[name]) for name, table in result.tables.items())


def test_a_failing_pedigree_stops_a_fetch_unless_that_is_accepted(expected):
    with Specification(TABLES) as mock:
        mock.fail(Response("no", 500), matching="pedigree", times=99)
        with refused("brapi.optional_failed"):
            trials_of(mock)
        result = trials_of(mock, accepts_incomplete=True)
    assert not result.summary.complete and result.phenotypes.equals(expected.phenotypes)


def test_each_combination_of_two_factors_is_an_environment():
    class Factorial(Specification):
        def unit(self, plot):
            unit = super().unit(plot)
            levels = (
                ["low", "high"] if int(unit["observationUnitPosition"]["positionCoordinateX"]) % 2 else ["high", "low"]
            )
            pairs = zip(("N", "water"), levels, strict=True)
            return unit | {"treatments": [{"factor": factor, "modality": level} for factor, level in pairs]}

    with Factorial(TABLES) as mock:
        environments = trials_of(mock, studies=mock.study_ids[:1]).environments["environment"]
    assert sorted(environments.str.partition(" / ")[2]) == ["N high + water low", "N low + water high"]


def test_a_trial_that_was_uploaded_as_means_is_named_when_its_plots_are_fetched():
    def held_twice(uploaded):
        files = FilesInMemory()
        parts = [data_spec(files, {"phenotypes": table}).phenotypes[0] for table in (uploaded, plots)]
        parts[1] = replace(parts[1], file=replace(parts[1].file, name="fetched.csv"))
        return trials_held_twice(load_dataset(DataSpec(phenotypes=tuple(parts)), files).phenotypes, "fetched.csv")

    plots = TABLES["phenotypes"][["line", "environment", "replicate", "yield"]]
    means = plots.groupby(["line", "environment"], as_index=False)["yield"].mean()
    assert said(held_twice(means), "fetch.held_twice", trials=plots["environment"].unique())
    assert not held_twice(means.assign(environment="Far " + means["environment"]))


def test_a_moved_site_is_listed_and_loses_the_weather_that_was_fetched_for_it():
    tables = series_tables()
    sites = tables["environments"].assign(longitude=10.0)
    tables = tables | {"environments": sites}
    files = FilesInMemory()
    before = data_spec(files, tables)
    points = {name: (north, east) for name, north, east in sites[["environment", "latitude", "longitude"]].to_numpy()}
    weather = tuple(replace(entry, options=SiteOptions(fetched_for=points)) for entry in before.weather)
    before = replace(before, weather=weather)
    is_moved = sites["location"] == sites["location"][0]
    moved = sites.assign(latitude=sites["latitude"] - 5 * is_moved)
    after = replace(before, environments=data_spec(files, {"environments": moved}).environments)
    assert set(other_changes(before, after, files)["of"]) == set(sites.loc[is_moved, "environment"])
    assert not said(load_dataset(before, files).notes, "weather.fetched_elsewhere")
    dataset = load_dataset(after, files)
    assert said(dataset.notes, "weather.fetched_elsewhere")
    assert set(sites["environment"]) & set(dataset.environments.with_weather) == set(
        sites.loc[~is_moved, "environment"]
    )
