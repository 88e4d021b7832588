"""What a breeder says of a plot or a trait outlasts corrected and further files."""

import io

import pandas as pd
import pytest

from gs_core.domain.plain import from_json
from gs_core.features.data import DataSpec, Exclusions, PhenotypeFile, Source, TraitDirection, TraitUnit
from gs_core.features.prediction import PredictionSpec
from gs_core.features.trials import TrialsSpec
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.transfer import export_project, import_project
from pages.common.display import DIRECTIONS
from tests.fields import field, plot_data
from tests.pages.driver import labelled, visit
from tests.pages.test_trial_pages import finish
from tests.refusals import said
from tests.support import source, stored_result


@pytest.fixture
def plots():
    return field(sites="AB")[0].round(2)


def confirm(project, plots):
    project.confirm_data(plot_data(plots, project.files))


def exclude(project, rows):
    """Exclude the plots in these rows of the latest data, counted from 0."""
    history = DataHistory(project)
    records = history.snapshot(len(history.versions)).ids.index[rows]
    history.state(Exclusions("yield", tuple(records)), project.data().spec)


def excluded_values(project, trait="yield"):
    history = DataHistory(project)
    values = history.snapshot(len(history.versions)).plots.values
    return sorted(values.loc[list(history.facts().excluded(trait).records), trait])


def test_an_excluded_plot_stays_out_of_trials_and_training_after_the_file_is_corrected_and_sorted(project, plots):
    plots.loc[5, "yield"] += 10
    confirm(project, plots)
    page = finish(project, visit("trials"), "Fit trials", trials_tab="Outliers")
    finish(project, page, "Exclude all flagged", trials_tab="Outliers")
    plots.loc[100, "yield"] += 0.5
    confirm(project, plots.sort_values("line").rename(columns={"yield": "Grain"}))

    finish(project, visit("trials"), "Fit trials")
    fitted = stored_result(project, project.jobs()[0]).plots
    assert fitted.loc[fitted["excluded"], "value"].tolist() == [plots.at[5, "yield"]]
    finish(project, visit("train"), "Start training")
    trained = stored_result(project, project.jobs()[0])
    assert trained.summary.spec.adjustments["Grain"].excluded == tuple(fitted.loc[fitted["excluded"], "record"])
    by_trial = stored_result(project, project.jobs()[1]).trial_entries.merge(trained.blues, on=["trial", "line"])
    assert len(by_trial) == 80 and by_trial["blue_x"].to_numpy() == pytest.approx(by_trial["blue_y"])


def test_a_record_kept_as_typed_stays_kept_until_its_own_value_changes(project, plots):
    plots.loc[5, "yield"] = 999
    confirm(project, plots)
    finish(project, finish(project, visit("trials"), "Fit trials"), "Keep")
    for row, value, set_aside in ((100, 51.25, []), (5, 9999, [9999])):
        plots.loc[row, "yield"] = value
        confirm(project, plots)
        finish(project, visit("trials"), "Fit trials")
        assert stored_result(project, project.jobs()[0]).set_aside["value"].tolist() == set_aside


def test_the_user_is_told_of_an_excluded_plot_that_was_corrected_or_is_gone(project, plots):
    confirm(project, plots)
    exclude(project, [5, 6])
    before = plots.at[5, "yield"]
    plots.loc[5, "yield"] = 49.0
    confirm(project, plots.drop(6))
    notes = DataHistory(project).facts().excluded("yield").notes
    assert said(notes, "exclusions.corrected", count=1, row=7, before=before, now=49.0)
    assert said(notes, "exclusions.gone", count=1, lines=[plots.at[6, "line"]])
    assert excluded_values(project) == [49.0] and visit("trials").warning


def test_exclusions_of_a_file_that_is_away_come_back_with_it_and_travel_with_an_export(project, plots):
    later = field(seed=1, sites="AB")[0].round(2)
    files = [
        PhenotypeFile(project.files.add(source(table.assign(year=year), f"{year}.csv")))
        for year, table in ((2019, plots), (2020, later))
    ]
    project.confirm_data(DataSpec(phenotypes=(files[0],)))
    exclude(project, [5])
    project.confirm_data(DataSpec(phenotypes=(files[1],)))
    assert excluded_values(project) == []
    exclude(project, [9])
    project.confirm_data(DataSpec(phenotypes=tuple(files)))
    export_project(project, exported := io.BytesIO(), genotypes=False)
    imported = import_project(Workspace(), Source("p.zip", exported.getvalue()))
    assert excluded_values(project) == excluded_values(imported) == sorted([plots.at[5, "yield"], later.at[9, "yield"]])


def test_a_direction_that_is_set_on_one_page_holds_on_the_others_and_under_a_new_heading(project, plots):
    plots = plots.assign(height=plots["yield"].sample(frac=1, random_state=0).to_numpy() * 2, family=plots["line"])
    confirm(project, plots)
    page = visit("train")
    labelled(page.multiselect, "Traits").set_value(["height"]).run()
    page.radio[0].set_value(DIRECTIONS[1]).run()
    labelled(page.multiselect, "Traits").set_value(["yield"]).run()
    assert page.radio[0].value == DIRECTIONS[0]
    labelled(page.multiselect, "Traits").set_value(["height"]).run()
    assert page.radio[0].value == DIRECTIONS[1]

    confirm(project, plots.rename(columns={"height": "Altura"}))
    labelled(visit("train").button, "Start training").click().run()
    launched = from_json(PredictionSpec, project.jobs()[0].spec)
    assert launched.traits == launched.lower_is_better == ("Altura",)
    page = visit("families")
    assert page.radio[0].value == DIRECTIONS[0]
    assert labelled(page.multiselect, "Traits").set_value(["Altura"]).run().radio[0].value == DIRECTIONS[1]


def test_the_data_page_lists_the_traits_and_then_what_a_corrected_file_changes(project, plots):
    confirm(project, plots)
    history = DataHistory(project)
    history.state(TraitUnit("yield", "dt/ha"), project.data().spec)
    history.state(TraitDirection("yield", "more"), project.data().spec)
    project.launch(TrialsSpec(project.data().spec, "yield"))
    labelled(visit("data").button, "Confirm").click().run()
    (traits,) = [table.value for table in visit("data", tab="Units and targets").dataframe]
    assert traits.drop(columns="optimum").to_numpy().tolist() == [["yield", "Continuous", "dt/ha", DIRECTIONS[0]]]

    plots.loc[5, "yield"] = 49.0
    project.save_draft("data", plot_data(pd.concat([plots[1:], field(sites="C")[0]]), project.files))
    cards = {card.label: card.value for card in visit("data").metric}
    assert [cards[f"Plots {what}"] for what in ("recognised", "added", "gone")] == ["239", "120", "1"]
    assert cards["Values changed"] == "1"
