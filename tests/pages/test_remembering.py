"""Data, Train, Results and the scores of new lines show what the user has said, and lose none of it."""

import re

import pytest

from gs_core.features.data import DataSpec, LineStatus, NamedChecks, TrialSet
from gs_core.features.prediction import DEFAULT_MODELS, ModelChoice, PredictionSpec, Validation
from gs_core.store.history import DataHistory
from gs_core.store.staleness import spec_of
from pages.common.staleness import UPDATE
from tests.pages.driver import edit_cell, labelled, upload, visit
from tests.support import data_spec, finished, run_queued, small_hybrids, small_series, stored_result
from tests.years import CHECKS, programme

pytestmark = pytest.mark.usefixtures("few_resamples")


@pytest.fixture
def tables(project):
    tables = programme()
    tables["phenotypes"] = tables["phenotypes"].drop(columns="entry_type")
    project.confirm_data(data_spec(project.files, tables))
    return tables


def facts_of(project):
    return DataHistory(project).facts()


def trained(project, traits=("yield",), models=DEFAULT_MODELS, **choices):
    return finished(project, PredictionSpec(DataHistory(project).present().data, traits, models, **choices))


def test_checks_and_statuses_named_on_data_are_pinned_and_obeyed_in_an_earlier_ranking(project, tables):
    ranking = stored_result(project, trained(project)).ranking.set_index("line")
    records = tables["phenotypes"]
    latest = set(records.loc[records["year"] == 2023, "line"])
    kept = records["line"].iloc[2]
    dropped = records["line"].iloc[-1]
    page = visit("data", tab="Lines and checks")
    assert labelled(page.multiselect, "Checks").options[:2] == CHECKS
    labelled(page.multiselect, "Checks").set_value(CHECKS).run()
    for line, button in ((kept, "Mark as kept"), (dropped, "Mark as dropped")):
        labelled(page.multiselect, "Lines to mark").set_value([line]).run()
        labelled(page.button, button).click().run()

    page = visit("results")
    (shown,) = [table.value.set_index("line") for table in page.dataframe if "gebv" in table.value]
    assert set(shown.index[:2]) == set(CHECKS)
    assert set(shown.index[shown["phenotyped"]]) == latest - {dropped} | {kept}
    expected = ranking["gebv"] - ranking.loc[CHECKS, "gebv"].mean()
    assert shown["over_checks"].to_numpy() == pytest.approx(expected[shown.index].to_numpy())
    labelled(page.selectbox, "Show").select("All lines").run()
    assert any(len(table.value) == len(ranking) for table in page.dataframe)


def test_an_optimum_typed_on_data_reaches_train_and_one_set_there_reaches_data(project, tables):
    page = visit("data", tab="Units and targets")
    edit_cell(page, page.dataframe[0], 0, "optimum", "52")
    page = visit("train")
    assert labelled(page.number_input, "Optimum").value == 52
    labelled(page.number_input, "Optimum").set_value(51.0).run()
    labelled(page.button, "Start training").click().run()
    assert spec_of(project.jobs()[0]).optima == {"yield": 51}
    assert visit("data", tab="Units and targets").dataframe[0].value["optimum"].iloc[0] == "51"


def test_a_set_of_trials_is_named_on_data_and_limits_a_run(project, tables):
    page = visit("data", tab="Sets of trials")
    labelled(page.text_input, "Name of the set").set_value("North")
    assert labelled(page.button, "Save set").click().run().error
    labelled(page.multiselect, "Locations").set_value(["A"])
    labelled(page.button, "Save set").click().run()
    assert facts_of(project).trial_sets == {"North": TrialSet("North", locations=("A",))}
    page = visit("trials")
    labelled(page.selectbox, "Trials to use").select("North").run()
    labelled(page.button, "Fit trials").click().run()
    run_queued(project)
    (run,) = project.jobs()
    assert run.title.endswith("[North]")
    assert set(stored_result(project, run).trials["trial"]) == {f"A / {year}" for year in range(2020, 2024)}
    labelled(visit("data", tab="Sets of trials").button, "Remove set").click().run()
    assert facts_of(project).trial_sets == {}


def test_one_bad_cell_does_not_make_train_switch_to_another_trait(project, tables):
    labelled(visit("train").button, "Start training").click().run()
    spoilt = tables["phenotypes"].astype({"yield": str})
    spoilt.loc[3, "yield"] = "5O.2"
    data = data_spec(project.files, tables | {"phenotypes": spoilt})
    project.confirm_data(data.with_traits(["yield"]))
    page = visit("train")
    assert labelled(page.multiselect, "Traits").value == [] and "5O.2" in page.warning[0].value
    assert project.draft("train", PredictionSpec).traits == ("yield",)


def test_results_keep_their_trait_and_model_over_a_reload_and_a_run_is_named_and_deleted(project, tables):
    older = trained(project)
    trained(project, ("yield", "height"), (ModelChoice("gblup"), ModelChoice("rrblup")))
    page = visit("results")
    labelled(page.selectbox, "Trait").select("height").run()
    labelled(page.selectbox, "Model").select("rrblup").run()
    page = visit("results", **page.query_params)
    assert [labelled(page.selectbox, label).value for label in ("Trait", "Model")] == ["height", "rrblup"]
    labelled(page.text_input, "Name of the run").set_value("For the meeting")
    labelled(page.button, "Save name").click().run()
    assert project.jobs()[0].title == "For the meeting"
    labelled(page.checkbox, "I want to delete").check().run()
    labelled(page.button, "Delete run").click().run()
    assert project.jobs() == [older] and not page.exception


def test_files_of_candidates_add_up_can_be_corrected_and_removed_and_their_scores_are_explained(project, tables):
    DataHistory(project).state(NamedChecks(("P01",)), project.data().spec)
    run = trained(project, lower_is_better=("yield",), validation=Validation("replay"))
    new = tables["genotypes"][10:16].assign(line=list("abcdef"))
    page = visit("results", tab="Score new lines")

    def names():
        return [file.name for file in project.draft("candidates", DataSpec).files]

    upload(page, 0, "first.csv", new[:3])
    upload(page, 0, "second.csv", new[3:])
    assert names() == ["first.csv", "second.csv"]
    labelled(page.checkbox, "These calls").check().run()
    labelled(page.button, "Score candidates").click().run()
    run_queued(project)
    page = visit("results", run=run.id, tab="Score new lines")
    scores = page.dataframe[-1].value
    assert scores["line"].iloc[0] == "P01" and sorted(scores["line"][1:]) == list("abcdef")
    assert scores["gebv"][1:].is_monotonic_increasing
    assert any(text.value.startswith("Less is better") and "mean of" in text.value for text in page.caption)
    r = stored_result(project, run).replay.query("lines == 'new' and model == @DEFAULT_MODELS[0].name")["r"].item()
    assert any(f"{r:.2f}" in text.value for text in page.info)
    assert list(labelled(page.text_input, "Search scored").set_value("e").run().dataframe[-1].value["line"]) == [
        "P01",
        "e",
    ]

    upload(page, 0, "second.csv", new[3:5])
    labelled(page.button, "Replace it").click().run()
    labelled(page.button, UPDATE).click().run()
    run_queued(project)
    assert stored_result(project, project.jobs()[0]).summary.candidates == 5
    labelled(page.run().button, "Remove").click().run()
    assert names() == ["second.csv"]


def test_the_sentences_on_hybrids_give_the_figures_of_their_cards(project):
    data = data_spec(project.files, small_hybrids())
    project.confirm_data(data)
    finished(project, PredictionSpec(data, ("yield",), (ModelChoice("hybrid"),), validation=Validation("new-parents")))
    page = visit("results")
    cards = [card.value for card in page.metric]
    assert len(cards) > 1 and re.findall(r"r = (-?[0-9.]+[0-9])", page.info[0].value) == cards


def test_a_ranking_in_one_environment_has_the_checks_first_and_no_dropped_line(project):
    project.confirm_data(data_spec(project.files, small_series()))
    cells = stored_result(project, trained(project, models=(ModelChoice("reaction-norm"),))).by_environment
    check, dropped = cells["line"].iloc[[-1, 0]]
    for fact in (NamedChecks((check,)), LineStatus((dropped,), "dropped")):
        DataHistory(project).state(fact, project.data().spec)
    page = visit("results", tab="Environments")
    shown = page.dataframe[0].value.set_index("line")
    checks = shown.index[shown["entry_type"] == "check"]
    assert check in checks and list(shown.index[: len(checks)]) == list(checks) and dropped not in shown.index
    values = cells[cells["environment"] == page.multiselect[0].value[0]].set_index("line")["gebv"]
    assert shown["over_checks"].to_numpy() == pytest.approx(values[shown.index] - values[checks].mean())
