"""The Seasons page, from its first click to a run that is brought up to date."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data import NamedChecks, SiteFile, TraitDirection, TrialSet
from gs_core.features.seasons import SeasonsSpec
from gs_core.features.trials import Adjustment
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.staleness import Staleness
from pages.common.staleness import UPDATE
from tests.pages.driver import every_tab, labelled, visit
from tests.support import data_spec, finished, run_queued, source, stored_result


def with_plots(change=lambda plots: plots):
    design = Design(n_years=4, stages=(Stage(16, 3, 2), Stage(10, 3, 2)), named_checks=False, error_sd=2)
    plots = simulate_seasons(np.random.default_rng(0), design).plots.drop(columns=["trial", "entry_type"])
    project = Workspace().create("p")
    project.confirm_data(data_spec(project.files, {"phenotypes": change(plots)}))
    return project


def with_tab(name, page=None):
    page = page or visit("seasons")
    page.session_state["seasons tab"] = name
    assert not page.run().exception
    return page


def test_one_click_analyses_the_programme_and_the_checks_chosen_are_kept():
    project = with_plots()
    labelled(visit("seasons").button, "Analyse seasons").click().run()
    run_queued(project)
    assert [bool(page.error) for page in every_tab("seasons")] == [False] * 8

    page = with_tab("Against checks")
    assert labelled(page.selectbox, "Show as").value == "value"
    labelled(page.multiselect, "Checks for").set_value(["Check2"])
    with_tab("Against checks", page)
    first = with_tab("Against checks").dataframe[0].value.iloc[0]
    assert (first["Line"], first["Type"], first["yield"]) == ("Check2", "check", pytest.approx(100))

    plots = pd.read_csv(project.files.source(project.data().spec.phenotypes[0].file).open())
    corrected = plots.replace({"Check2": "Aurora"}).rename(columns={"yield": "Grain"})
    project.confirm_data(data_spec(project.files, {"phenotypes": corrected}))
    assert with_tab("Against checks").dataframe[0].value.iloc[0].equals(first)


def test_what_the_project_is_told_reaches_the_run_by_one_update():
    project = with_plots(lambda plots: plots[plots["year"] > 2016])
    data = project.data().spec
    first = finished(project, SeasonsSpec(data, {"yield": Adjustment()}))
    page = visit("seasons")
    labelled(page.multiselect, "Trials to leave out").set_value(["2018 / Site03"])
    labelled(page.text_input, "Reason").set_value("Hail")
    labelled(page.button, "Leave out").click().run()
    for fact in (NamedChecks(("Check1",)), TraitDirection("yield", "less"), TrialSet("West", (), ("Site01",))):
        DataHistory(project).state(fact, data)
    labelled(visit("seasons").button, UPDATE).click().run()
    run_queued(project)
    (second,) = [run for run in project.runs("seasons") if run.id != first.id]
    result = stored_result(project, second)
    assert len(result.trials) == 5 and set(result.against_checks["check"]) == {"Check1"}
    assert result.lines["value"].is_monotonic_increasing and set(result.regions["region"]) == {"West"}
    assert not Staleness(project, DataHistory(project).present()).reasons(second)
    assert len(with_tab("Regions").dataframe[-1].value) > 10


def test_a_file_that_the_analysis_does_not_read_leaves_it_current():
    project = with_plots(lambda plots: plots[plots["year"] == 2016])
    data = project.data().spec
    run = finished(project, SeasonsSpec(data, {"yield": Adjustment()}, factors=0))
    soil = project.files.add(source("location,clay\nSite01,20\nSite02,30\n", "soil.csv"))
    project.confirm_data(replace(data, soil=(SiteFile(soil),)))
    assert not Staleness(project, DataHistory(project).present()).reasons(run)


@pytest.mark.parametrize(
    "change",
    [
        lambda plots: plots.query("year == 2016 and location == 'Site01'").drop(columns=["year", "location"]),
        lambda plots: plots.query("location == 'Site01'").drop(columns="location"),
        lambda plots: plots.query("year == 2016 and replicate == 1").drop(columns=["year", "replicate"]),
    ],
    ids=["one trial", "only years", "only places and no replicates"],
)
def test_every_tab_opens_on_thin_data(change):
    project = with_plots(change)
    finished(project, SeasonsSpec(project.data().spec, {"yield": Adjustment()}))
    assert not any(page.error for page in every_tab("seasons"))
