"""Crosses stay tied to the shortlist that gave their parents, and one update takes list, crosses and plan in turn."""

from dataclasses import replace

import pytest

from gs_core.features.crosses import CrossesSpec, MatingRules, TrainingSetSpec, plan_spec
from gs_core.features.data import LineStatus, TraitDirection
from gs_core.features.prediction import PredictionSpec
from gs_core.features.shortlists import Column, starting_from, with_weight
from gs_core.store.history import DataHistory
from gs_core.store.shortlists import Shortlist, create_shortlist, shortlists_of
from gs_core.store.staleness import Staleness, spec_of
from gs_core.store.updating import latest_update, start_update
from tests.pages.driver import labelled, visit
from tests.pages.test_whole_project import stored_state
from tests.support import data_spec, finished, library_of, quick, run_queued, stored_result
from tests.years import programme

RULES = MatingRules(n_crosses=4, merit="mean", seconds=1)


def confirm(project, last_year, height_in_mm=False):
    tables = programme()
    records = tables["phenotypes"].query("year <= @last_year")
    if height_in_mm:
        records = records.assign(height=10 * records["height"]).rename(columns={"height": "height (mm)"})
    project.confirm_data(data_spec(project.files, tables | {"phenotypes": records}))


def state(project, fact):
    DataHistory(project).state(fact, project.data().spec)


def training(project, *traits):
    return PredictionSpec(DataHistory(project).present().data, traits, (quick("gblup"),))


def reasons(project, run):
    return [reason.id for reason in Staleness(project, DataHistory(project).present()).reasons(run)]


def update(project):
    start_update(project)
    run_queued(project)


def latest(project, kind):
    return stored_result(project, project.runs(kind)[0])


def selected(project):
    return set(shortlists_of(project)[0].result().selected_entries)


def change_rules(project, **changes):
    shortlists_of(project)[0].edit(lambda spec: replace(spec, rules=replace(spec.rules, **changes)))


def predict(project, page):
    assert not labelled(page.button, "Predict crosses").click().run().exception
    run_queued(project)
    return project.runs("crosses")[0]


def plan_from(project, crosses):
    spec, sources = plan_spec(stored_result(project, crosses), crosses.id, RULES)
    for source in sources:
        project.files.add(source)
    return finished(project, spec)


def parents_of(plan):
    return {*plan["female"], *plan["male"]}


def hand_over(project, *traits):
    """Make a list of six lines on 2022's data, with any second trait at half the weight, and predict its crosses."""
    confirm(project, 2022)
    run = finished(project, training(project, *traits))
    spec = starting_from(Column("", run.id, "", "gblup"), library_of(project))
    rules = with_weight(spec.rules, traits[1], 0.5) if len(traits) > 1 else spec.rules
    create_shortlist(project, "Parents", replace(spec, rules=replace(rules, size=6)))
    labelled(visit("shortlists").button, "Plan crosses").click().run()
    return predict(project, visit("crosses", after="0"))


def test_after_a_new_season_one_update_takes_the_list_then_its_crosses_then_the_plan(project):
    plan = plan_from(project, hand_over(project, "yield"))
    before = selected(project)
    confirm(project, 2023)
    page = visit("crosses", step="plan")
    shown = page.dataframe[0].value
    last_years = programme()["phenotypes"].groupby("line")["year"].max()
    gone = set(last_years.index[last_years < 2023])
    assert parents_of(shown) & gone
    for side in ("female", "male"):
        assert list(shown[f"{side}_status"] == "no longer grown") == list(shown[side].isin(gone))
    assert any("no longer grown" in warning.value for warning in page.warning)

    update(project)
    assert set(latest(project, "crosses").parent_names) == selected(project) != before
    assert parents_of(latest(project, "mating").plan) <= selected(project) - gone
    assert [len(project.runs(kind)) for kind in ("prediction", "crosses", "mating")] == [2, 2, 2]
    assert reasons(project, plan) and not reasons(project, project.runs("mating")[0])

    relaunched = spec_of(predict(project, visit("crosses")))
    assert relaunched.data.phenotypes == project.data().spec.phenotypes
    assert set(relaunched.parents) == selected(project)


def test_crosses_are_stale_only_while_the_list_would_hand_over_something_else(project, monkeypatch):
    crosses = hand_over(project, "yield")
    plan = plan_from(project, crosses)
    before = selected(project)
    with monkeypatch.context() as patched:
        patched.delattr(Shortlist, "result")
        assert reasons(project, crosses) == []
    state(project, LineStatus(("F02-001",), "dropped"))
    assert reasons(project, crosses) == []

    goal = shortlists_of(project)[0].spec.rules.goal("yield")
    change_rules(project, goals={"yield": replace(goal, lower_is_better=True, follows_project=False)})
    stored = stored_state(project)
    assert reasons(project, crosses) == reasons(project, plan) == ["stale.shortlist"]
    assert stored_state(project) == stored
    update(project)
    assert len(project.runs("prediction")) == 1
    assert latest(project, "crosses").summary.lower_is_better
    assert parents_of(latest(project, "mating").plan) <= selected(project) - before

    change_rules(project, size=1)
    update(project)
    assert [error.id for error in latest_update(project).failures.values()] == ["crosses.list_hands_nothing_over"]
    assert "now gives no parents" in visit("crosses").error[0].value


@pytest.mark.parametrize("untied_by", ["hand", "deletion"])
def test_untied_crosses_keep_their_parents_on_the_present_data_and_plan_without_the_dropped(project, untied_by):
    crosses = hand_over(project, "yield")
    if untied_by == "hand":
        page = visit("crosses")
        labelled(page.multiselect, "Parents by name").select("F05-001").run()
        crosses = predict(project, labelled(page.multiselect, "Parents by name").select("F06-001").run())
        assert {"F05-001", "F06-001"} < set(spec_of(crosses).parents)
        change_rules(project, size=3)
    else:
        shortlists_of(project)[0].delete()
    assert reasons(project, crosses) == []
    dropped = stored_result(project, plan_from(project, crosses)).uses.at[0, "line"]
    state(project, LineStatus((dropped,), "dropped"))
    labelled(visit("crosses", step="plan").button, "Make the plan").click().run()
    run_queued(project)
    assert dropped not in parents_of(latest(project, "mating").plan)

    confirm(project, 2023)
    update(project)
    assert set(latest(project, "crosses").parent_names) == set(spec_of(crosses).parents)
    assert dropped not in parents_of(latest(project, "mating").plan)
    assert not reasons(project, project.runs("mating")[0])
    assert spec_of(predict(project, visit("crosses"))).data.phenotypes == project.data().spec.phenotypes


@pytest.mark.parametrize("route", ["typed weights", "shortlist"])
def test_a_change_of_unit_leaves_the_index_of_crosses_as_it_was(project, route):
    if route == "shortlist":
        run = hand_over(project, "yield", "height")
    else:
        confirm(project, 2022)
        state(project, TraitDirection("height", "less"))
        run = finished(project, CrossesSpec(training(project, "yield"), {"yield": 1.0, "height": -0.3}, top=6))
    before = stored_result(project, run)
    confirm(project, 2022, height_in_mm=True)
    update(project)
    after = latest(project, "crosses")
    of_height, of_yield = before.summary.spec.weights.values()
    assert list(after.summary.spec.weights.values()) == pytest.approx([of_height / 10, of_yield], rel=1e-3)
    assert after.parent_names == before.parent_names
    assert list(after.crosses["mean"]) == pytest.approx(list(before.crosses["mean"]), rel=1e-3)
    assert not reasons(project, project.runs("crosses")[0])


def test_dropping_a_line_that_was_gone_already_marks_nothing(project):
    confirm(project, 2022)
    best = CrossesSpec(training(project, "yield"), {"yield": 1.0}, top=5)
    runs = [finished(project, spec) for spec in (best, TrainingSetSpec(best.data, 3))]
    state(project, LineStatus(("F02-001",), "dropped"))
    assert [reasons(project, run) for run in runs] == [[], []]
    for fact in (LineStatus(("F02-001",), "kept"), LineStatus(("F02-001", "F06-001"), "dropped")):
        state(project, fact)
        assert all(reasons(project, run) for run in runs)
