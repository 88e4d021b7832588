"""Which runs are stale, and what an update repeats."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from gs_core.features.common.moves import moves_between
from gs_core.features.data import Exclusions, NamedChecks, Source, TraitDirection, TraitUnit, TrialSet, load_dataset
from gs_core.features.families import FamiliesSpec, QuotaRule
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, PredictionSpec
from gs_core.features.shortlists import Column, realised_gains, starting_from
from gs_core.features.trials import TrialsSpec
from gs_core.store import projects
from gs_core.store.access import VIEWER
from gs_core.store.field_list import run_in_use
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace
from gs_core.store.quotas import quota_draft, quota_rule_of
from gs_core.store.shortlists import create_shortlist, shortlists_of
from gs_core.store.staleness import Staleness, spec_of
from gs_core.store.transfer import export_project, import_project
from gs_core.store.updating import latest_update, progress_of, start_update
from tests.refusals import refused
from tests.support import data_spec, finished, library_of, run_queued, stored_result, worked_out
from tests.years import programme


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    monkeypatch.setattr(projects, "ensure_worker", lambda queue: None)


@pytest.fixture
def plots(project):
    plots = programme(replicates=2)["phenotypes"].query("year > 2021").drop(columns="entry_type")
    confirm(project, plots)
    return plots.reset_index(drop=True)


def confirm(project, plots, **tables):
    project.confirm_data(data_spec(project.files, {"phenotypes": plots, **tables}))


def state(project, fact):
    DataHistory(project).state(fact, project.data().spec)


def present_data(project):
    return DataHistory(project).present().data


def reasons(project, run):
    return [reason.id for reason in Staleness(project, DataHistory(project).present()).reasons(run)]


def trained(project, trait="yield", **data):
    return finished(project, PredictionSpec(replace(present_data(project), **data), (trait,), DEFAULT_MODELS))


def first_record(project):
    return DataHistory(project).snapshot(1).ids.index[0]


def test_a_run_is_stale_only_while_something_that_it_uses_differs(project, plots):
    prediction = trained(project)
    trials = finished(project, TrialsSpec(present_data(project), "yield"))
    with_covariate = finished(project, TrialsSpec(present_data(project), "yield", Adjustment(covariates=("height",))))
    state(project, Exclusions("height", (first_record(project),)))
    assert [reasons(project, run) for run in (prediction, trials, with_covariate)] == [[], [], ["stale.exclusions"]]
    state(project, NamedChecks(("P01",)))
    assert "stale.checks" in reasons(project, prediction)
    state(project, NamedChecks(("P01",), are_checks=False))
    state(project, TraitDirection("yield", "more"))
    assert reasons(project, prediction) == []
    state(project, TraitDirection("yield", "optimum", 50))
    assert reasons(project, prediction) == ["stale.choices"]
    confirm(project, plots, genotypes=programme()["genotypes"])
    assert (reasons(project, prediction), reasons(project, trials)) == (["stale.files"], [])


def test_a_run_whose_adjustment_holds_the_projects_exclusions_is_current(project, plots):
    excluded = (first_record(project),)
    run = finished(project, TrialsSpec(project.data().spec, "yield", Adjustment(excluded=excluded)))
    state(project, Exclusions("yield", excluded))
    assert reasons(project, run) == []


def test_an_update_repeats_the_runs_in_use_under_their_names_and_leaves_older_tries(project, plots):
    listed, older_try, newest = [
        finished(project, PredictionSpec(present_data(project), ("yield",), DEFAULT_MODELS, seed=seed))
        for seed in range(3)
    ]
    spec = starting_from(Column("", listed.id, "", DEFAULT_MODELS[0].name), library_of(project))
    create_shortlist(project, "List", spec)
    project.name_run(newest, "  For the   meeting ")
    project.remove(listed)
    confirm(project, plots[1:].rename(columns={"yield": "Grain"}))
    start_update(project)
    assert shortlists_of(project)[0].spec == spec and progress_of(project, latest_update(project)).is_under_way
    run_queued(project)

    update = latest_update(project)
    assert set(update.successors) == {listed.id, newest.id} and reasons(project, older_try)
    assert project.job(update.successors[newest.id]).title == "For the meeting"
    (shortlist,) = shortlists_of(project)
    assert [(column.run, column.trait) for column in shortlist.spec.columns] == [
        (update.successors[listed.id], "Grain")
    ]
    assert [version.spec for version in shortlist.versions()] == [spec]
    assert not progress_of(project, update).is_under_way

    n_jobs = len(project.jobs())
    start_update(project)
    assert len(project.jobs()) == n_jobs and latest_update(project) == update
    export_project(project, exported := io.BytesIO(), genotypes=True)
    imported = import_project(Workspace(), Source("p.zip", exported.getvalue()))
    assert all(imported.job(run) for pair in latest_update(imported).successors.items() for run in pair)


def test_a_failed_update_says_why_and_leaves_the_shortlist_as_it_was(project, plots):
    run = trained(project)
    spec = starting_from(Column("", run.id, "", DEFAULT_MODELS[0].name), library_of(project))
    create_shortlist(project, "List", spec)
    confirm(project, plots.drop(columns="yield"))
    start_update(project)
    run_queued(project)
    progress = progress_of(project, latest_update(project))
    assert [error.id for error in progress.failures.values()] == ["trait.unknown"] and not progress.is_under_way
    assert shortlists_of(project)[0].spec == spec


def test_a_region_takes_in_next_years_trials_and_keeps_a_trial_that_is_renamed(project, plots):
    confirm(project, plots.query("year == 2022"))
    single = DataHistory(project).snapshot(2).trials.iloc[1]
    state(project, TrialSet("North", trials=(single,), locations=("A",)))
    run = trained(project, trial_set=DataHistory(project).facts().trial_sets["North"])
    confirm(project, plots.replace({"location": {"B": "Bergen"}}))
    start_update(project)
    run_queued(project)
    successor = project.job(latest_update(project).successors[run.id])
    assert spec_of(successor).data.trial_set.name == "North" and reasons(project, successor) == []
    trials = set(stored_result(project, successor).blues["trial"])
    assert trials == {"A / 2022", "A / 2023", "Bergen / 2022"}


def test_an_optimum_follows_its_trait_into_another_unit(project, plots):
    state(project, TraitDirection("height", "optimum", 90))
    confirm(project, plots.assign(height=plots["height"] / 100))
    assert DataHistory(project).facts().target("height").optimum == pytest.approx(0.9)


def test_a_viewer_can_neither_update_nor_name(project, plots):
    run = trained(project)
    project.access.share({"viewer@example.org": VIEWER})
    seen = Workspace(actor="viewer@example.org").find(project.id)
    for change in (lambda: start_update(seen), lambda: seen.name_run(run, "Mine")):
        with refused("access.viewer_only"):
            change()


def test_moves_count_the_newcomers_among_the_best():
    def standings(entries):
        return pd.DataFrame({"ranking": "y", "entry": entries, "rank": range(1, len(entries) + 1), "value": 0.0})

    old = [f"L{number}" for number in range(30)]
    (moves,) = moves_between(standings(old), standings(["new", *reversed(old[1:])]))
    assert (moves.n_top, moves.n_entered, moves.rank_correlation) == (20, 11, pytest.approx(-1))
    assert moves.table["entry"].iloc[[0, -1]].tolist() == ["new", "L0"]


def test_an_update_after_a_change_was_undone_leaves_nothing_stale_in_use(project, plots):
    trained(project)
    for are_checks in (True, False):
        state(project, NamedChecks(("P01",), are_checks))
        start_update(project)
        run_queued(project)
    assert Staleness(project, DataHistory(project).present()).runs_to_update() == []


def test_a_weighted_sum_of_families_stays_the_same_when_a_trait_changes_its_unit(project, plots):
    run = finished(project, FamiliesSpec(present_data(project), ("yield", "height"), {"yield": 2}))
    confirm(project, plots.assign(height=plots["height"] / 100))
    start_update(project)
    run_queued(project)
    after = stored_result(project, project.jobs()[0]).effects
    pd.testing.assert_series_equal(after, stored_result(project, run).effects, rtol=1e-5)


def test_a_regions_shortlist_is_tested_on_that_regions_next_season_alone(project, plots):
    state(project, region := TrialSet("North", locations=("A",)))
    run = trained(project, trial_set=region)
    listed = worked_out(project, starting_from(Column("", run.id, "", DEFAULT_MODELS[0].name), library_of(project)))

    def gains():
        return realised_gains(
            listed, load_dataset(present_data(project), project.files).phenotypes, library_of(project)
        )[0]

    assert gains().empty
    confirm(
        project, pd.concat([plots, plots.query("year == 2023 and location == 'B'").assign(year=2024, location="A")])
    )
    assert len(gains())


def bring_up_to_date(project, also=None):
    start_update(project, also)
    run_queued(project)


def test_the_users_last_try_stays_the_latest_through_several_updates(project, plots):
    listed = finished(project, TrialsSpec(present_data(project), "yield"))
    create_shortlist(project, "List", starting_from(Column("", listed.id, "", ""), library_of(project)))
    finished(project, TrialsSpec(present_data(project), "yield", Adjustment(covariates=("height",))))
    for n_lost in (1, 2):
        confirm(project, plots[n_lost:])
        bring_up_to_date(project)
        latest = project.runs("trials")[0]
        assert spec_of(latest).adjustment.covariates == ("height",) and reasons(project, latest) == []


def test_an_update_changes_neither_the_field_lists_ranking_nor_any_rankings_quotas(project, plots):
    specs = [FamiliesSpec(present_data(project), (trait,)) for trait in ("height", "yield")]
    of_height, of_yield = [finished(project, spec) for spec in specs]
    logged = finished(project, replace(specs[1], transformation="log"))
    for run, total in ((of_yield, 57), (logged, 20)):
        project.save_draft(quota_draft(run), QuotaRule(total=total))
    for record in DataHistory(project).snapshot(1).ids.index[:2]:
        state(project, Exclusions("height", (record,)))
        bring_up_to_date(project)
        assert run_in_use(Staleness(project, DataHistory(project).present()), "families", None) == logged
    state(project, Exclusions("yield", (first_record(project),)))
    bring_up_to_date(project, of_yield)
    successors = [project.job(latest_update(project).successors[run.id]) for run in (of_yield, logged)]
    assert [quota_rule_of(project, run).total for run in successors] == [57, 20] and reasons(project, of_height)


def test_a_region_and_chosen_families_follow_corrected_names(project, plots):
    state(project, region := TrialSet("North", locations=("A", "B")))
    data = replace(present_data(project), trial_set=region)
    finished(project, PredictionSpec(data, ("yield",), DEFAULT_MODELS, train_families=("F05", "F07")))
    confirm(project, plots.replace({"location": {"A": "Arlington"}, "family": {"F07": "Cross7"}}))
    bring_up_to_date(project)
    spec = spec_of(project.runs("prediction")[0])
    assert (spec.data.trial_set.locations, spec.train_families) == (("Arlington", "B"), ("F05", "Cross7"))


@pytest.mark.parametrize(("heading", "factor", "unit"), [("Grain", 1, "dt/ha"), ("Grain", 0.1, ""), ("yield", 0.1, "")])
def test_a_conversion_gives_the_same_values_after_the_file_is_retitled_or_converted(
    project, plots, heading, factor, unit
):
    state(project, TraitUnit("yield", "dt/ha"))
    run = finished(project, TrialsSpec(present_data(project), "yield", Adjustment(factor=0.1, unit="t/ha")))
    confirm(project, plots.assign(**{"yield": plots["yield"] * factor}).rename(columns={"yield": heading}))
    bring_up_to_date(project)
    assert stored_result(project, project.jobs()[0]).summary.mean == pytest.approx(
        stored_result(project, run).summary.mean
    )
    assert DataHistory(project).facts().unit(heading) == unit


def test_a_plot_excluded_outside_a_region_does_not_mark_its_runs(project, plots):
    state(project, region := TrialSet("South", locations=("B",)))
    run = trained(project, trial_set=region)
    state(project, Exclusions("yield", (first_record(project),)))
    assert reasons(project, run) == []
    state(project, Exclusions("yield", (DataHistory(project).snapshot(1).ids.index[-1],)))
    assert reasons(project, run) == ["stale.exclusions"]
