"""Crosses, mating plans and lines to phenotype obey what the project knows: statuses, checks, targets and rules."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from gs_core.domain.plain import from_json, to_json
from gs_core.features.crosses import (
    CrossesResult,
    CrossesSpec,
    MatingResult,
    MatingRules,
    TrainingSetSpec,
    crosses_in_words,
    known_and_candidates,
    plan_spec,
    run_crosses,
    under_facts,
)
from gs_core.features.crosses.mating_rules import default_rules
from gs_core.features.crosses.mating_run import run_mating
from gs_core.features.data import LineStatus, TraitDirection, load_dataset
from gs_core.features.prediction import Adjustment, ModelChoice, PredictionSpec
from gs_core.migrations.crosses import mating_drafts
from gs_core.migrations.format_1 import converted_cell
from gs_core.store import projects
from gs_core.store.history import DataHistory
from gs_core.store.staleness import Staleness, spec_of
from gs_core.store.updating import start_update
from tests.refusals import refused, said
from tests.support import FilesReadOnce, analyse, data_spec, finished, run_queued, small_files

FILES = FilesReadOnce()
GBLUP = (ModelChoice("gblup"),)
GONE = ("F01", "F02", "F03")


def over_two_years():
    """The first trial was a year before the others, and three families were in no later one."""
    tables = small_files(mapped=True)
    records = tables["phenotypes"]
    records = records.assign(year=np.where(records["location"] == "A", 2020, 2021))
    return tables | {"phenotypes": records[(records["year"] == 2020) | ~records["family"].isin(GONE)]}


@pytest.fixture(scope="module")
def tables():
    return over_two_years()


@pytest.fixture(scope="module")
def ranking(tables):
    return analyse(tables, traits=("yield", "height")).ranking.set_index("line")


@pytest.fixture(scope="module")
def spec(tables):
    return CrossesSpec(PredictionSpec(data_spec(FILES, tables), (), GBLUP), {"yield": 1}, top=12)


@pytest.fixture(scope="module")
def vanished(tables):
    last_years = tables["phenotypes"].groupby("line")["year"].max()
    return last_years.index[last_years < 2021]


def with_training(spec, **fields):
    return replace(spec, training=replace(spec.training, **fields))


def planned(result, rules):
    spec, sources = plan_spec(result, "", rules)
    for source in sources:
        FILES.add(source)
    return run_mating(spec, FILES)


def test_the_best_parents_are_those_that_still_exist_unless_all_lines_are_wanted(spec, ranking, vanished):
    gebv = ranking.query("trait == 'yield'")["gebv"]
    assert list(run_crosses(spec, FILES).parent_names) == list(gebv.drop(vanished).nlargest(12).index)
    of_all = run_crosses(replace(spec, all_lines=True), FILES)
    assert of_all.parent_names == list(gebv.nlargest(12).index)
    gone = of_all.parents.query("status == 'no longer grown'")
    assert set(gone["line"]) == set(vanished) & set(of_all.parent_names) and set(gone["last_year"]) == {2020}
    assert said(of_all.notes, "crosses.lines_not_grown", count=len(gone))

    kept, dropped = gebv[vanished].idxmax(), gebv.drop(vanished).idxmax()
    stated = replace(spec, statuses={kept: "kept", dropped: "dropped"})
    names = run_crosses(stated, FILES).parent_names
    assert kept in names and dropped not in names
    named = run_crosses(replace(stated, parents=(kept, dropped, vanished.drop(kept)[0])), FILES)
    assert said(named.notes, "crosses.lines_dropped", lines=(dropped,))
    assert said(named.notes, "crosses.lines_not_grown", lines=(vanished.drop(kept)[0],))
    with refused("crosses.too_few_exist", count=0):
        run_crosses(replace(spec, statuses=dict.fromkeys(gebv.index, "dropped")), FILES)


def test_no_dropped_or_vanished_line_is_a_candidate_for_phenotyping(spec, vanished):
    dataset = load_dataset(spec.data, FILES)
    _, candidates = known_and_candidates(TrainingSetSpec(spec.data), dataset)
    assert len(candidates) and not candidates.isin(vanished).any()
    stated = TrainingSetSpec(spec.data, statuses={candidates[0]: "dropped", vanished[0]: "kept"})
    assert set(known_and_candidates(stated, dataset)[1]) == {*candidates[1:], vanished[0]}


def test_crosses_are_stated_against_the_checks(spec, ranking):
    result = run_crosses(with_training(spec, data=replace(spec.data, checks=("P01", "P02"))), FILES)
    checks = ranking.query("trait == 'yield'").loc[["P01", "P02"], "gebv"]
    assert result.checks.set_index("line")["value"].to_dict() == pytest.approx(checks.to_dict())
    assert list(result.crosses["over_checks"]) == pytest.approx(list(result.crosses["mean"] - checks.mean()))
    assert said(crosses_in_words(result), "crosses.check_mean", checks=("P01", "P02"))


def test_records_alone_give_means_and_a_plan_and_no_coancestry(tables):
    records = {"phenotypes": tables["phenotypes"]}
    training = PredictionSpec(data_spec(FILES, records), (), ())
    result = run_crosses(CrossesSpec(training, {"yield": 1}, top=6), FILES)
    gebv = analyse(records, "combined").ranking.set_index("line")["gebv"]
    assert list(result.parents["value"]) == pytest.approx(list(gebv[result.parent_names]))
    assert result.crosses[["sd", "usefulness", "coancestry"]].isna().all(axis=None)
    assert said(result.notes, "crosses.kinship_unknown") and said(result.notes, "crosses.from_records_alone")
    assert said(crosses_in_words(result), "crosses.of_genetic_values")

    plan = planned(result, replace(default_rules(result), n_crosses=3, max_uses=1))
    # Three crosses without a parent in common use each of the six once.
    assert plan.summary.gain == pytest.approx(result.parents["value"].mean())
    assert plan.summary.coancestry is None and plan.frontier.empty
    assert MatingResult.decoded(plan.encoded()).summary == plan.summary
    with refused("mating.limit_needs_kinship"):
        planned(result, MatingRules(3, merit="mean", max_coancestry=0.1))


def test_an_optimum_ranks_crosses_and_plans_on_nearness(spec, ranking, vanished):
    predicted = ranking.query("trait == 'yield'")["predicted"].drop(vanished)
    result = run_crosses(with_training(spec, optima={"yield": 52.0}), FILES)
    assert result.parent_names == list((predicted - 52).abs().nsmallest(12).index)
    expected = sorted(abs(predicted[list(pair)].mean() - 52) for pair in combinations(result.parent_names, 2))
    assert list(result.crosses["distance"]) == pytest.approx(expected)
    assert (result.n_with_sd, result.n_with_usefulness) == (66, 0)
    plan = planned(result, replace(default_rules(result), n_crosses=3, max_coancestry=9, seconds=0))
    assert plan.summary.gain == pytest.approx(np.mean(expected[:3]))


def test_an_optimum_is_put_on_the_fitted_scale(spec):
    logged = with_training(spec, optima={"yield": 52.0}, adjustments={"yield": Adjustment(transformation="log")})
    summary = run_crosses(logged, FILES).summary
    assert summary.trait_means["yield"] + summary.optima["yield"] == pytest.approx(np.log1p(52))


def test_in_an_index_an_optimum_counts_by_the_distance_of_the_crosses_mean(spec, ranking):
    index = with_training(replace(spec, weights={"yield": 1, "height": 2}), optima={"height": 90.0})
    result = run_crosses(index, FILES)
    yields, heights = (ranking.query("trait == @trait") for trait in ("yield", "height"))
    pairs = result.crosses[["parent_1", "parent_2"]]
    expected = (
        pairs.map(yields["gebv"].get).mean(axis=1) - 2 * (pairs.map(heights["predicted"].get).mean(axis=1) - 90).abs()
    )
    assert list(result.crosses["mean"]) == pytest.approx(list(expected))
    assert result.crosses["mean"].is_monotonic_decreasing and result.n_with_sd == 0


@pytest.fixture
def stored(project, tables, monkeypatch):
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)
    project.confirm_data(data := data_spec(project.files, tables))
    return CrossesSpec(PredictionSpec(data, (), GBLUP), {"yield": 1}, top=5)


def state(project, fact):
    DataHistory(project).state(fact, project.data().spec)


def is_stale(project, run):
    return bool(Staleness(project, DataHistory(project).present()).reasons(run))


def test_a_spec_follows_each_change_of_a_target_and_nothing_else(project, stored):
    def now(spec):
        return under_facts(spec, DataHistory(project).facts())

    index = replace(stored, weights={"yield": 2, "height": -1}, directions={"yield": "more", "height": "more"})
    state(project, TraitDirection("yield", "more"))
    state(project, TraitDirection("height", "more"))
    assert now(stored) == stored and now(index) == index
    state(project, TraitDirection("yield", "less"))
    assert now(stored).weights == {"yield": -1} and now(index).weights == {"yield": -2, "height": -1}
    state(project, TraitDirection("yield", "optimum", 51))
    with_optimum = now(index)
    assert now(stored).training.optima == with_optimum.training.optima == {"yield": 51}
    assert now(with_optimum) == with_optimum
    state(project, TraitDirection("yield", "less"))
    assert (now(with_optimum).weights["yield"], now(with_optimum).training.optima) == (-2, {})


def test_an_update_drops_a_parent_and_the_rules_reach_the_line_that_takes_its_place(project, stored):
    run = finished(project, stored)
    predicted = project.result(run, CrossesResult)
    best, second, *_ = predicted.parent_names
    sixth = run_crosses(replace(stored, top=6), project.files).parent_names[-1]
    spec, sources = plan_spec(predicted, run.id, MatingRules(5, 2, uses={best: 1}, seconds=1))
    for source in sources:
        project.files.add(source)
    plan = finished(project, replace(spec, rules=replace(spec.rules, n_crosses=4), project_rules=None))
    project.save_draft(f"mating {run.id}", MatingRules(5, 2, seconds=1))
    assert is_stale(project, plan) and not is_stale(project, run)
    project.save_draft(f"mating {run.id}", MatingRules(4, 2, uses={best: 1}, seconds=2))
    project.save_draft("mating", MatingRules(male_sterile=(sixth,), forbidden={second: (sixth,)}))
    assert not is_stale(project, plan)

    state(project, LineStatus((best,), "dropped"))
    assert is_stale(project, run) and is_stale(project, plan)
    start_update(project)
    run_queued(project)
    new_plan, new_run = project.jobs()[:2]
    assert not is_stale(project, new_run) and not is_stale(project, new_plan)
    assert spec_of(new_plan).rules == MatingRules(4, 2, male_sterile=(sixth,), forbidden={second: (sixth,)}, seconds=2)
    crosses = project.result(new_plan, MatingResult).plan
    assert (
        len(crosses) == 4 and best not in {*crosses["female"], *crosses["male"]} and sixth not in set(crosses["male"])
    )


def test_a_male_sterile_line_stays_so_under_a_new_name(project, stored):
    run = finished(project, replace(stored, parents=("F04-001", "F04-002", "F05-001")))
    project.save_draft("mating", MatingRules(male_sterile=("F04-001",)))
    rules = MatingRules(3, male_sterile=("F04-001",), seconds=1)
    spec, sources = plan_spec(project.result(run, CrossesResult), run.id, rules)
    for source in sources:
        project.files.add(source)
    finished(project, spec)
    project.confirm_data(replace(stored.data, aliases={"F04-001": "Atlas"}))
    start_update(project)
    run_queued(project)
    crosses = project.result(project.jobs()[0], MatingResult).plan
    assert list(crosses["female"]).count("Atlas") == 2


def test_an_index_stays_the_same_when_a_trait_changes_its_unit(project, stored, tables):
    run = finished(project, with_training(replace(stored, weights={"yield": 1, "height": 2}), optima={"height": 90.0}))
    records = tables["phenotypes"]
    in_metres = records.assign(height=records["height"] / 100)
    project.confirm_data(data_spec(project.files, tables | {"phenotypes": in_metres}))
    start_update(project)
    run_queued(project)
    before, after = (project.result(job, CrossesResult).crosses for job in (run, project.jobs()[0]))
    assert list(after["mean_height"]) == pytest.approx(list(before["mean_height"] / 100), rel=1e-4)
    assert list(after["mean"]) == pytest.approx(list(before["mean"]), rel=1e-4)


def test_a_run_of_format_1_chose_among_all_lines_and_its_draft_takes_the_default(spec):
    stored = json.loads(to_json(spec))
    for name in ("all_lines", "statuses", "directions", "columns"):
        del stored[name]
    row = {"name": "crosses", "spec": json.dumps(stored), "content": json.dumps(stored)}
    assert from_json(CrossesSpec, converted_cell(row, "jobs")).all_lines
    assert not from_json(CrossesSpec, converted_cell(row, "drafts")).all_lines


def test_the_conversion_keeps_a_mark_that_only_one_runs_rules_still_have():
    drafts = {
        "mating": MatingRules(forbidden={"A": ("B",)}),
        "mating 1": MatingRules(3),
        "mating 2": MatingRules(male_sterile=("C",), forbidden={"A": ("B", "D")}),
    }
    converted = mating_drafts([{"name": name, "content": to_json(rules)} for name, rules in drafts.items()])
    assert from_json(MatingRules, converted["mating"]) == drafts["mating 2"]
