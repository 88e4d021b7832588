"""The menu, Home's overview, the names of runs, and the question and catalogue on Train."""

from dataclasses import replace

import pytest

from gs_core.domain.plain import from_json
from gs_core.features.data import load_dataset
from gs_core.features.prediction import PredictionSpec, Validation
from gs_core.methods.catalogue import ENTRIES
from gs_core.store.overview import latest_season
from gs_core.store.run_names import distinctions
from gs_core.store.shortlists import create_shortlist
from pages.common.routes import ROUTES
from pages.home.standing import standing
from tests.pages.driver import labelled, visit
from tests.support import data_spec, quick, shortlist_spec
from tests.years import programme


@pytest.fixture
def ready(project, tables):
    project.confirm_data(data_spec(project.files, tables))
    return project


def words(page):
    return " ".join(own.value for own in [*page.markdown, *page.caption])


def test_the_menu_follows_the_year():
    sections = list(dict.fromkeys(route.section for route in ROUTES.values()))
    assert sections == ["", "Data", "Analyse", "Decide", "Plan", "Learn"]
    assert [name for name, route in ROUTES.items() if route.section == "Plan"] == ["crosses", "designs"]


def test_a_long_name_is_shown_whole(project):
    project.rename(name := "Spring barley for malting, northern stations")
    assert visit("learn").sidebar.text[0].value == name


def test_plots_lead_to_trials_and_the_latest_season_counts_only_values(project):
    tables = programme(replicates=2)
    plots = tables["phenotypes"]
    last = plots["year"].max()
    plots.loc[plots["year"] == last, ["yield", "height"]] = None
    project.confirm_data(data_spec(project.files, tables))
    assert standing(project).route == "trials"
    measured = plots[plots["year"] == last - 1]
    season = latest_season(load_dataset(project.data().spec, project.files).phenotypes)
    assert season.arguments == {"year": str(last - 1), "count": 2, "lines": measured["line"].nunique()}


def test_home_names_what_waits_and_what_is_out_of_date(ready, tables):
    assert "Nothing awaits a decision" in words(visit("home"))
    create_shortlist(ready, "Stage 2", shortlist_spec(ready, tables))
    shown = words(visit("home"))
    assert "No meeting has decided" in shown and "up to date" in shown
    tables["phenotypes"].loc[0, "yield"] += 1
    corrected = data_spec(ready.files, tables)
    ready.save_draft("data", corrected)
    assert "not confirmed" in words(visit("home")) and standing(ready).action == "Confirm the data"
    ready.confirm_data(corrected)
    shown = words(visit("home"))
    assert "1 run is out of date" in shown and "not confirmed" not in shown


def test_runs_of_one_title_are_told_apart_by_what_differs(ready):
    spec = PredictionSpec(ready.data().spec, ("yield",), (quick("gblup"),), validation=Validation())
    specs = [spec, replace(spec, validation=None, train_families=("F01",)), replace(spec, traits=("height",), seed=3)]
    runs = [ready.launch(own) for own in specs]
    found = [[item.id for item in items] for items in distinctions(ready, runs).values()]
    assert found == [["run_name.scheme"], ["run_name.trained_on", "run_name.not_validated"], []]


def test_the_decision_and_the_scheme_follow_each_other(ready):
    page = visit("train")
    assert labelled(page.radio, "What do you want").value == "auto"
    labelled(page.selectbox, "Who is held out").select("none").run()
    assert labelled(page.radio, "What do you want").value is None and "will not be tested" in words(page)
    labelled(page.radio, "What do you want").set_value("new-families").run()
    page = visit("train")
    assert labelled(page.radio, "What do you want").value == "new-families"
    labelled(page.button, "Start training").click().run()
    assert from_json(PredictionSpec, ready.jobs()[0].spec).validation.scheme == "new-families"


def test_the_catalogue_has_every_model_and_is_searched(ready):
    page = visit("train")
    table = page.dataframe[0].value
    assert sorted(table["model"]) == sorted(entry.title for entry in ENTRIES)
    assert table["time"].notna().equals(table["is_offered"])
    found = labelled(page.text_input, "Search the catalogue").set_value("WEATHER attention").run().dataframe[0].value
    assert "Dual attention" in set(found["model"]) and not found["is_offered"].any()
