"""Years and locations: from columns, from names, and as the user states them."""

import json

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.plain import from_json
from gs_core.features.data.environments import join_environments
from gs_core.features.data.flags import Reading
from gs_core.ingest.phenotypes.options import PhenotypeOptions
from gs_core.ingest.phenotypes.reading import read_phenotypes
from gs_core.ingest.phenotypes.records import join_phenotypes
from gs_core.ingest.phenotypes.year_location import FROM_NAMES, NOWHERE
from gs_core.ingest.source import Source
from gs_core.ingest.tables.roled_table import SiteOptions
from gs_core.ingest.weather.environments import read_environments
from gs_core.methods.weather.seasons import SeasonRules
from tests.refusals import refused, said
from tests.support import source, winnow


def table(**columns):
    """One line in each trial."""
    return pd.DataFrame({"line": "A", **columns}).assign(height=lambda rows: rows.index + 0.5).to_csv(index=False)


def trials(text, options=None, listing=None):
    """The name, year and location of each trial, as the models get them. An unknown year is None."""
    phenotypes, _ = join_phenotypes([read_phenotypes(source(text), options or PhenotypeOptions())], {})
    tables = [read_environments(source(listing), SiteOptions())] if listing else []
    environments = join_environments(phenotypes, tables, [], [], SeasonRules(), [])
    facts = environments.facts(pd.Index(phenotypes.plots["trial"].unique()))
    years = [None if np.isnan(year) else year for year in facts["year"]]
    return list(zip(facts.index, years, facts["location"], strict=True))


def flags(*columns):
    return Reading(column=list(columns)).phenotypes


@pytest.mark.parametrize(
    "pattern",
    [
        "{place}_{year}",
        "{year}_{place}",
        "{place}{year}",
        "{year}{place}",
        "{place} ({year})",
        "{place}-{short:02}",
        "{place}{short:02}",
        "{short:02}{place}",
        "{place} {year}/{next:02}",
    ],
)
def test_names_give_back_the_year_and_place_that_they_were_made_from(pattern):
    generator = np.random.default_rng(0)
    for first in generator.integers(2005, 2030, 5):
        places = generator.choice(["FL", "STP", "Évora", "North", "ny"], 2, replace=False)
        pairs = [(year, place) for year in range(first, first + 3) for place in places]
        names = [pattern.format(place=place, year=year, short=year % 100, next=year % 100 + 1) for year, place in pairs]
        assert trials(table(environment=names)) == [(name, *pair) for name, pair in zip(names, pairs, strict=True)]


@pytest.mark.parametrize(
    "names",
    [
        "E01 E02 E03",
        "E14 E15 T14",
        "T12 T13",
        "Trial10 Trial11 Site10",
        "A0 A1 B0",
        "FL01 FL02 GA01 GA02",
        "FL11 FL12 GA13 GA14",
        "FL60 GA60 FL75",
        "E2001 E2002",
        "FL_2014 FL_2015 greenhouse",
        "FL_12014 GA_12015",
        "14 15 16",
        "Hancock15",
        "Hancock03 Hancock04 Hancock05",
        *(f"{word}11 {word}12" for word in ("TR", "Env", "Exp", "Site", "Field", "Loc", "Block", "Set", "Plot")),
        "YieldTrial11 YieldTrial12",
        "Test_plot_11 Test_plot_12",
    ],
)
def test_numbered_names_are_never_taken_for_years(names):
    assert trials(table(environment=names.split())) == [(name, None, "") for name in names.split()]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"year": [2014, 2015]}, [("2014", 2014, ""), ("2015", 2015, "")]),
        ({"Year": [99, "01"]}, [("99", 1999, ""), ("01", 2001, "")]),
        ({"year": ["Y1", "Y2"]}, [("Y1", 1, ""), ("Y2", 2, "")]),
        ({"season": [1, 2]}, [("1", None, ""), ("2", None, "")]),
        ({"location": ["FL", "GA"]}, [("FL", None, "FL"), ("GA", None, "GA")]),
        ({"site": "FL", "year": [2014, 2015]}, [("FL / 2014", 2014, "FL"), ("FL / 2015", 2015, "FL")]),
        ({"env": ["E1", "E2"], "loc": "FL", "yr": [2014, 2015]}, [("E1", 2014, "FL"), ("E2", 2015, "FL")]),
        ({"env": ["AID16", "AID17"], "year": [2016, 2017]}, [("AID16", 2016, "AID"), ("AID17", 2017, "AID")]),
        ({"env": ["FL11", "GA11"], "year": [2016, 2017]}, [("FL11", 2016, ""), ("GA11", 2017, "")]),
        ({"env": ["Trial_2014", "Trial_2015"]}, [("Trial_2014", 2014, ""), ("Trial_2015", 2015, "")]),
        ({"trial": ["FL_2014", "FL_2015"]}, [("FL_2014", 2014, "FL"), ("FL_2015", 2015, "FL")]),
    ],
)
def test_columns_are_proposed(columns, expected):
    assert trials(table(**columns)) == expected


@pytest.mark.parametrize("place", ["Hancock", "STP", "St Paul", "Springfield", "Évora"])
@pytest.mark.parametrize("pattern", ["{place}{short}", "{short}-{place}"])
def test_one_station_over_several_years_is_dated(place, pattern):
    names = [pattern.format(place=place, short=short) for short in (15, 16, 18)]
    assert trials(table(env=names)) == [
        (name, year, place) for name, year in zip(names, (2015, 2016, 2018), strict=True)
    ]


@pytest.mark.parametrize(
    ("first", "last", "choice", "expected"),
    [
        (["Hancock18", "Hancock19"], "Hancock20", None, [[2018, 2019, 2020], ["Hancock"]]),
        (["Hancock19"], "Hancock20", None, [[2019, 2020], ["Hancock"]]),
        (["Hancock18", "Hancock19"], "Hancock20", NOWHERE, [[2018, 2019], ["Hancock", ""]]),
        (["Trial19"], "Trial20", None, [[], [""]]),
    ],
)
def test_a_file_of_one_year_is_dated_by_the_names_in_the_others(first, last, choice, expected):
    earlier = read_phenotypes(source(table(env=first)), PhenotypeOptions())
    later = read_phenotypes(source(table(env=[last])), PhenotypeOptions(year=choice))
    plots = join_phenotypes([earlier, later], {})[0].plots
    assert [plots["year"].dropna().tolist(), plots["location"].unique().tolist()] == expected


SERIES = table(code=["a", "b", "c"], campaign=[2014, 2014, 2015], farm=["FL", "GA", "FL"])
YEARS, PLACES = [2014, 2014, 2015], ["FL", "GA", "FL"]


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        (["year=campaign", "location=farm"], ["2014 / FL", "2014 / GA", "2015 / FL"]),
        (["location=FARM", "year=campaign"], ["2014 / FL", "2014 / GA", "2015 / FL"]),
        (["environment=campaign", "environment=farm"], ["2014 / FL", "2014 / GA", "2015 / FL"]),
        (["environment=code", "year=campaign", "location=farm"], ["a / 2014 / FL", "b / 2014 / GA", "c / 2015 / FL"]),
    ],
)
def test_flags_name_the_environments_and_date_them(columns, names):
    assert trials(SERIES, flags("line=line", *columns)) == list(zip(names, YEARS, PLACES, strict=True))


def test_naming_the_year_does_not_pool_the_environments_of_a_year():
    found = trials(SERIES.replace("code", "environment"), flags("year=campaign"))
    assert found == [("a", 2014, ""), ("b", 2014, ""), ("c", 2015, "")]


def test_a_stored_spec_keeps_its_environments():
    stored = {"roles": {"line": "line", "site": "environment", "year": "ignore", "height": "trait"}}
    options = from_json(PhenotypeOptions, json.dumps(stored))
    assert trials(table(site="FL", year=[2014, 2015]), options) == [("FL", None, "FL")]


def test_a_year_chosen_on_the_page_splits_an_environment_but_not_a_plots_harvests():
    roles = {"line": "line", "site": "environment", "when": "ignore", "cut": "ignore", "height": "trait"}
    text = table(site="FL", when=[2014, 2015], cut=[1, 2])
    assert trials(text, PhenotypeOptions(roles=roles, year="when")) == [
        ("FL / 2014", 2014, "FL"),
        ("FL / 2015", 2015, "FL"),
    ]
    assert trials(text, PhenotypeOptions(roles=roles | {"cut": "cycle"}, year="when")) == [("FL", None, "FL")]


def test_the_user_can_state_what_is_not_proposed_and_deny_what_is():
    doubtful, expected = table(env=["FL01", "FL02"]), [("FL01", 2001, "FL"), ("FL02", 2002, "FL")]
    assert trials(doubtful, flags("year=env")) == expected
    assert trials(doubtful, flags("environment=env", "year=env", "location=env")) == expected
    assert trials(doubtful, PhenotypeOptions(year=FROM_NAMES)) == expected
    plain, undated = table(env=["FL_2014", "GA_2015"]), [("FL_2014", None, ""), ("GA_2015", None, "")]
    assert trials(plain, flags("year=", "location=")) == undated
    assert trials(plain, PhenotypeOptions(year=NOWHERE, location=NOWHERE)) == undated


@pytest.mark.parametrize("slip", ["north", "North.", "\uff2eorth"])
def test_a_slip_in_a_locations_spelling_makes_no_further_trial(slip):
    places = ["North", slip, "North", "South"]
    assert trials(table(site=places)) == [("North", None, "North"), ("South", None, "South")]
    assert trials(table(env=["a", "b", "a", "c"], site=places))[1] == ("b", None, "North")
    assert trials(table(env=["a", "a", "a", "c"], site=places)) == [("a", None, "North"), ("c", None, "South")]


@pytest.mark.parametrize("dated", [["FL_2014", "FL_2015"], ["Hancock14", "Hancock15"], ["FL14", "GA14"]])
@pytest.mark.parametrize("odd", ["greenhouse", "Trial12"])
def test_a_name_that_keeps_the_others_from_giving_years_is_pointed_out(dated, odd):
    reading = read_phenotypes(source(table(env=[*dated, odd])), PhenotypeOptions())
    assert said(reading.notes, "years.undated_names", names=[odd])


def test_a_table_of_environments_corrects_what_names_suggest():
    listing = "environment,location,year\nFL_2014,Citra,2015\n"
    found = trials(table(environment=["FL_2014", "GA_2014"]), listing=listing)
    assert found == [("FL_2014", 2015, "Citra"), ("GA_2014", 2014, "GA")]


def test_columns_that_are_environments_are_dated_by_their_headings():
    found = trials("line,FL_2014,GA_2015\nA,1.5,2.5\nB,2.5,3.5\n", PhenotypeOptions(one_trait="yield"))
    assert found == [("FL_2014", 2014, "FL"), ("GA_2015", 2015, "GA")]


def test_inspect_shows_the_roles_and_what_they_gave(tmp_path, capsys):
    (path := tmp_path / "trials.csv").write_text(SERIES)
    given = ["--column", "line=line", "--column", "year=campaign", "--column", "location=farm"]
    assert winnow("inspect", path, "--kind", "phenotypes", *given) == 0
    (about,) = json.loads(capsys.readouterr().out)["files"]
    assert (about["roles"]["campaign"], about["roles"]["farm"]) == ("year", "location")
    assert (about["years"], about["locations"]) == ([2014, 2015], ["FL", "GA"])
    assert winnow("inspect", path, "--kind", "phenotypes", "--column", "year=campain") == 2


def test_an_environment_described_twice_is_refused_with_only_the_files_that_describe_it():
    phenotypes, _ = join_phenotypes(
        [read_phenotypes(source("line,env,yield\nA,E1,1\nB,E1,2\n"), PhenotypeOptions())], {}
    )
    tables = [
        read_environments(Source(file, f"environment,year\n{name},2026\n".encode()), SiteOptions())
        for file, name in [("a.csv", "E1"), ("b.csv", "E2"), ("c.csv", "E1")]
    ]
    with refused("environments.in_several_files", files=["a.csv", "c.csv"], name="E1"):
        join_environments(phenotypes, tables, [], [], SeasonRules(), [])
