from dataclasses import replace

import pytest

from gs_core.domain.plain import from_json
from gs_core.features.crosses import CrossesResult, TrainingSetSpec
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import LineStatus, NamedChecks, TraitDirection
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.methods.selection.crosses.mating import MatingRules
from gs_core.runtime.job_process import run_job
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import create_shortlist
from gs_core.store.staleness import spec_of
from pages.common.staleness import UPDATE
from tests.pages.driver import labelled, visit
from tests.pages.test_trial_pages import finish, press
from tests.pages.test_whole_project import is_marked, stored_state
from tests.support import data_spec, finished, quick, run_queued, shortlist_spec

PLAN, SET = {"crosses_step": "Mating plan"}, {"crosses_step": "Lines to phenotype"}


def test_from_an_index_to_a_plan_with_choices_that_outlast_a_reload(project, mapped):
    project.confirm_data(data_spec(project.files, mapped))
    page = visit("crosses")
    press(page, labelled(page.multiselect, "Traits").select("height"), {})
    labelled(page.number_input, "Weight of ` height").set_value(-0.5)
    press(page, labelled(page.number_input, "How many").set_value(6), {})
    page = finish(project, visit("crosses"), "Predict crosses")
    assert from_json(CrossesSpec, project.jobs()[0].spec).weights["height"] == -0.5
    assert page.dataframe[0].value["usefulness"].count() == 15
    best = page.dataframe[0].value.iloc[0]
    for tab in ("Mean and spread", "Parents", "Assumptions"):
        assert labelled(press(page, page, {"crosses_tab": tab}).tabs, tab).children

    labelled(press(page, page, PLAN).multiselect, "Male-sterile").select(best["parent_2"])
    press(page, labelled(page.multiselect, "Parents with forbidden").select(best["parent_1"]), PLAN)
    press(page, labelled(page.multiselect, "Never cross").select(best["parent_2"]), PLAN)
    page = press(page := visit("crosses"), page, PLAN)
    plan = finish(project, page, "Make the plan", **PLAN).dataframe[0].value
    assert len(plan) == 5
    assert best["parent_2"] not in set(plan["male"])
    assert best["parent_1"] not in set(plan.loc[plan["female"] == best["parent_2"], "male"])
    for tab in ("Gain and diversity", "Use of parents"):
        assert labelled(press(page, page, PLAN | {"mating_tab": tab}).tabs, tab).children

    press(page, labelled(page.number_input, "Limit on coancestry").set_value(0.0), PLAN)
    press(page, labelled(page.button, "Make the plan").click(), PLAN)
    run_job(project.workspace.queue, project.jobs()[0])
    assert "The lowest found is" in page.run().error[0].value


def test_the_page_opens_with_the_parents_and_weights_of_its_draft(project, tables):
    start = ("P01", "P02", "P03", "unknown"), {"yield": 2.0, "height": -1.0}
    project.confirm_data(data := data_spec(project.files, tables))
    project.save_draft("crosses", CrossesSpec(PredictionSpec(data, (), ()), start[1], start[0]))
    page = finish(project, visit("crosses"), "Predict crosses")
    spec = from_json(CrossesSpec, project.jobs()[0].spec)
    assert (spec.parents, spec.weights) == (start[0][:3], start[1])
    assert "There is no map" in page.warning[-1].value
    assert "sd" not in page.dataframe[0].value
    assert len(finish(project, press(page, page, PLAN), "Make the plan", **PLAN).dataframe[0].value) == 1


def test_lines_to_phenotype(project, tables):
    project.confirm_data(data_spec(project.files, tables))
    page = visit("crosses")
    assert "Predict the crosses first" in press(page, page, PLAN).info[0].value
    finish(project, press(page, page, SET), "Choose lines", **SET)
    chosen, random, before = (float(metric.value) for metric in page.metric)
    assert chosen > random > before > 0
    assert page.dataframe[0].value["cdmean"].iloc[-1] == pytest.approx(chosen, abs=1e-3)


def test_what_is_known_of_a_parent_outlasts_a_plan_without_it(project, tables):
    project.confirm_data(data := data_spec(project.files, tables))
    known = MatingRules(male_sterile=("P01", "P04"), forbidden={"P01": ("P02", "P05"), "P04": ("P01",)})
    project.save_draft("mating", known)
    finished(project, CrossesSpec(PredictionSpec(data, (), ()), {"yield": 1}, ("P01", "P02", "P03")))
    page = visit("crosses", step="plan")
    press(page, labelled(page.multiselect, "Male-sterile").unselect("P01"), PLAN)
    assert project.draft("mating", MatingRules) == MatingRules(male_sterile=("P04",), forbidden=known.forbidden)


def claims_to_be_best(page):
    return any("no plan under these rules is better" in caption.value for caption in page.caption)


def test_a_male_sterile_mark_outlasts_a_look_at_an_older_run_and_a_changed_rule_marks_the_plan(project, tables):
    project.confirm_data(data := data_spec(project.files, tables))
    older, newer = (finished(project, CrossesSpec(PredictionSpec(data, (), ()), {"yield": 1}, top=n)) for n in (4, 5))
    best = project.result(newer, CrossesResult).parent_names[0]
    page = finish(project, visit("crosses", step="plan", run=older.id), "Make the plan", **PLAN)
    assert claims_to_be_best(page) and not is_marked(page)

    page = visit("crosses", step="plan", run=newer.id)
    press(page, labelled(page.multiselect, "Male-sterile").select(best), PLAN)
    before = stored_state(project)
    page = visit("crosses", step="plan", run=older.id)
    assert stored_state(project) == before
    assert labelled(page.multiselect, "Male-sterile").value == [best]
    assert is_marked(page) and not claims_to_be_best(page)

    press(page, labelled(page.number_input, "Crosses to make").set_value(3), PLAN)
    press(page, labelled(page.button, UPDATE).click(), PLAN)
    run_queued(project)
    assert claims_to_be_best(press(page, page, PLAN)) and not is_marked(page)
    plan = page.dataframe[0].value
    assert len(plan) == 3 and best in set(plan["female"]) - set(plan["male"])
    assert labelled(visit("crosses", step="plan", run=newer.id).number_input, "Crosses to make").value == 3


def test_a_page_left_open_does_not_undo_a_mark_made_in_another_tab(project, tables):
    project.confirm_data(data := data_spec(project.files, tables))
    finished(project, CrossesSpec(PredictionSpec(data, (), ()), {"yield": 1}, ("P01", "P02", "P03")))
    first, second = visit("crosses", step="plan"), visit("crosses", step="plan")
    press(second, labelled(second.multiselect, "Male-sterile").select("P02"), PLAN)
    assert labelled(press(first, first, PLAN).multiselect, "Male-sterile").value == ["P02"]
    assert project.draft("mating", MatingRules).male_sterile == ("P02",)


def test_records_alone_give_crosses_for_an_optimum_beside_the_checks_and_without_a_dropped_line(project, tables):
    project.confirm_data(data := data_spec(project.files, {"phenotypes": tables["phenotypes"]}))
    page = visit("crosses")
    before = stored_state(project)
    DataHistory(project).state(NamedChecks(("F01-001",)), data)
    DataHistory(project).state(TraitDirection("yield", "optimum", 52), data)
    page.run()
    assert not [row for row in stored_state(project) - before if "drafts" in row]

    crosses = finish(project, page, "Predict crosses").dataframe[0].value
    assert crosses["distance"].is_monotonic_increasing and "over_checks" in crosses and "coancestry" not in crosses
    checks, parents = (table.value for table in press(page, page, {"crosses_tab": "Parents"}).dataframe)
    assert "F01-001" in set(checks["line"]) and set(parents["status"]) == {"current"}
    finish(project, press(page, page, PLAN), "Make the plan", **PLAN)
    assert [metric.value for metric in page.metric][1] == "Unknown"

    DataHistory(project).state(LineStatus((parents["line"][0],), "dropped"), data)
    assert is_marked(visit("crosses")) and is_marked(visit("crosses", step="plan"))


def test_a_trait_that_new_data_spoil_is_named_and_no_other_takes_its_place(project, tables):
    data = data_spec(project.files, tables)
    project.save_draft("crosses", CrossesSpec(PredictionSpec(data, (), ()), {"yield": 1}))
    project.save_draft("training set", TrainingSetSpec(data, 5, "yield"))
    spoilt = tables["phenotypes"].astype({"yield": object})
    spoilt.loc[3, "yield"] = "4x9"
    project.confirm_data(data_spec(project.files, tables | {"phenotypes": spoilt}))
    for step in ("set", "crosses"):
        page = visit("crosses", step=step)
        assert "yield" in page.warning[0].value and "which you chose before" in page.warning[0].value
        assert not [button for button in page.button if button.label in ("Predict crosses", "Choose lines")]
    labelled(page.multiselect, "Traits").select("height").run()
    assert project.draft("crosses", CrossesSpec).weights == {"height": 1}


def test_a_shortlists_model_reaches_the_job_until_other_traits_are_chosen(project, tables):
    create_shortlist(project, "List", shortlist_spec(project, tables, "rkhs"))
    finished(project, replace(spec_of(project.jobs()[0]), models=(quick("gblup"),)))
    labelled(visit("shortlists").button, "Plan crosses").click().run()
    page = finish(project, visit("crosses"), "Predict crosses")
    assert project.result(project.jobs()[0], CrossesResult).summary.model == "rkhs" and not is_marked(page)
    labelled(page.button, "Choose other traits").click().run()
    assert labelled(page.multiselect, "Traits").value == ["yield"]
    assert len(labelled(page.multiselect, "Parents by name").value) == 20


@pytest.mark.parametrize("model", [None, "combined", "auto"])
def test_the_default_model_gives_the_crosses_with_or_without_a_run(project, mapped, model, quick_members):
    unmarked = mapped["phenotypes"].groupby("line")["yield"].mean().idxmax()
    mapped["genotypes"] = mapped["genotypes"][mapped["genotypes"]["line"] != unmarked]
    project.confirm_data(data := data_spec(project.files, mapped))
    if model:
        finished(project, PredictionSpec(data, ("yield",), (quick(model),)))
    page = finish(project, visit("crosses"), "Predict crosses")
    assert any("Breeding values (Combined BLUP)" in caption.value for caption in page.caption)
    crosses = page.dataframe[0].value
    assert list(crosses["sd"].isna()) == list((crosses[["parent_1", "parent_2"]] == unmarked).any(axis=1))
    assert crosses["sd"].isna().sum() == 19
    assert len(finish(project, press(page, page, PLAN), "Make the plan", **PLAN).dataframe[0].value) == 10
