"""A shortlist hands everything to the crosses, so that their parents have the list's own values."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.crosses_truth import Case, Simulation
from gs_core.domain.plain import from_json, to_json
from gs_core.features.crosses import CrossesSpec, crosses_from_shortlist, crosses_in_words, run_crosses
from gs_core.features.crosses.cost import crosses_cost
from gs_core.features.crosses.updating import updated_crosses
from gs_core.features.data import DataSpec, GenotypeFile, TraitDirection, TrialSet
from gs_core.features.prediction import Adjustment, PredictionSpec
from gs_core.features.scoring import ScoringSpec
from gs_core.features.shortlists import Column, ShortlistSpec, starting_from
from gs_core.features.trials import TrialsSpec
from gs_core.methods.selection.shortlist.rules import Goal
from gs_core.store.history import DataHistory
from gs_core.store.staleness import spec_of
from tests.refusals import said
from tests.support import (
    data_spec,
    dosages_in,
    finished,
    library_of,
    quick,
    series_tables,
    shortlist_spec,
    source,
    worked_out,
)


def handed_over(project, spec, **rules):
    """Give the list's rows of the selected lines, and their crosses from a spec that has been stored and read."""
    shortlist = worked_out(project, spec, size=5, **rules)
    handed = crosses_from_shortlist(shortlist, library_of(project), project.data().spec, None)
    handed = from_json(CrossesSpec, to_json(handed))
    assert updated_crosses(handed, DataHistory(project).present()) == handed
    assert crosses_cost(handed, project.files).seconds > 0
    result = run_crosses(handed, project.files)
    assert said(crosses_in_words(result), "crosses.index") or len(handed.weights) == 1
    assert set(result.parent_names) == set(shortlist.selected_entries)
    return shortlist.entries.set_index("entry").loc[result.parent_names], result


def assert_agree(listed, result, label):
    values = result.parents["value"] + result.summary.trait_means.get(label, 0)
    assert list(values) == pytest.approx(list(listed[f"value of {label}"]), abs=1e-5)


def test_the_lists_model_families_trials_and_adjustments_give_the_values_and_not_the_latest_runs(project, mapped):
    project.confirm_data(data := data_spec(project.files, mapped))
    region = replace(data, trial_set=TrialSet("North", ("A", "B")))
    training = PredictionSpec(
        region,
        ("yield", "height"),
        (quick("gblup"), quick("bayes-ridge")),
        train_families=("F01", "F02", "F03", "F04"),
        adjustments={"yield": Adjustment(transformation="sqrt")},
        seed=7,
    )
    run = finished(project, training)
    finished(project, PredictionSpec(data, ("yield",), (quick("gblup"),)))
    listed, result = handed_over(project, starting_from(Column("", run.id, "", "bayes-ridge"), library_of(project)))
    assert_agree(listed, result, "yield")
    assert result.n_with_usefulness == 10


def test_each_column_keeps_its_environment(project):
    tables = series_tables()
    spec = shortlist_spec(project, tables, "marker-environment", ("yield",))
    first, second = tables["phenotypes"]["environment"].unique()[:2]
    there = ShortlistSpec(()).with_column(spec.columns[0].of_trait("yield", first), Goal(1.0))
    listed, result = handed_over(project, there)
    assert_agree(listed, result, f"yield in {first}")
    assert result.n_with_sd == 0 and said(result.notes, "crosses.column_without_effects")
    assert result.checks is None and "over_checks" not in result.crosses

    optimum = float(listed[f"value of yield in {first}"].min())
    both = there.with_column(spec.columns[0].of_trait("yield", second), Goal(0.5))
    goals = both.rules.goals | {f"yield in {first}": Goal(1.0, optimum=optimum)}
    listed, result = handed_over(project, both, goals=goals)
    # The list's index is centred on its candidates.
    assert np.ptp(result.parents["value"].to_numpy() - listed["index"].to_numpy()) < 1e-5


@pytest.mark.parametrize(("step", "refit"), [(1, False), (2, False), (2, True)])
def test_scored_seedlings_are_parents_with_their_scores(project, mapped, step, refit):
    shortlist_spec(project, mapped, "combined", ("yield",))
    run = project.jobs()[0]
    calls = dosages_in(mapped).filter(like="F05", axis=0)
    seedlings = calls.iloc[:, ::-step].add_prefix("new ", axis=0)
    candidates = DataSpec((GenotypeFile(project.files.add(source(seedlings.rename_axis("line").reset_index()))),))
    scoring = ScoringSpec(project.fitted(run), candidates, True, spec_of(run) if refit else None, run.id)
    column = Column("", finished(project, scoring).id, "", "combined", breeding_values=True)
    listed, result = handed_over(project, starting_from(column, library_of(project)))
    assert_agree(listed, result, "yield (breeding value)")
    assert set(result.parents["status"]) == {"new"}
    assert result.n_with_sd == 10

    # Each seedling has the calls of a line in the data.
    twins = tuple(name.removeprefix("new ") for name in result.parent_names)
    of_twins = run_crosses(CrossesSpec(spec_of(run), {"yield": 1}, twins), project.files)
    kinship = pd.DataFrame(of_twins.coancestry.to_numpy(), of_twins.parent_names, of_twins.parent_names)
    expected = kinship.loc[list(twins), list(twins)].to_numpy()
    assert result.coancestry.to_numpy() == pytest.approx(expected, abs=1e-4 if step == 1 else 0.15)
    if step == 1:
        assert sorted(result.crosses["sd"]) == pytest.approx(sorted(of_twins.crosses["sd"]), rel=1e-4)


def test_heterozygous_seedlings_that_were_scored_are_phased_with_the_training_lines(project):
    simulation = Simulation(Case("clonal", 0), np.random.default_rng(0), 200, 2)
    training = simulation.training(project.files)
    project.confirm_data(training.data)
    run = finished(project, training)
    seedlings = simulation.progeny(0, 150, 30)
    table = pd.DataFrame(seedlings, pd.Index([f"S{at}" for at in range(30)], name="line")).add_prefix("M")
    candidates = DataSpec((GenotypeFile(project.files.add(source(table.reset_index()))),))
    scoring = ScoringSpec(project.fitted(run), candidates, True, None, run.id)
    _, result = handed_over(
        project, starting_from(Column("", finished(project, scoring).id, "", "gblup"), library_of(project))
    )
    assert result.n_with_sd == 10
    assert result.parents["phase_confidence"].mean() > 0.8


def test_a_list_of_genetic_values_is_crossed_on_breeding_values_and_shows_both(project, mapped):
    listed, result = handed_over(project, shortlist_spec(project, mapped, "combined", ("yield",)))
    genetic = result.parents["genetic_value"] + result.summary.trait_means["yield"]
    assert list(genetic) == pytest.approx(list(listed["value of yield"]))
    assert said(result.notes, "crosses.list_of_genetic_values") and result.summary.are_breeding_values


def test_a_model_without_breeding_values_keeps_its_own_and_follows_the_projects_target(project, mapped):
    listed, result = handed_over(project, shortlist_spec(project, mapped, "rkhs", ("yield",)))
    assert_agree(listed, result, "yield")
    assert said(result.notes, "crosses.whole_values") and result.n_with_sd == 0
    DataHistory(project).state(TraitDirection("yield", "less"), project.data().spec)
    assert updated_crosses(result.summary.spec, DataHistory(project).present()).weights["yield"] < 0


def test_a_lists_own_optimum_and_weights_follow_a_trait_into_another_unit(project, mapped):
    spec = shortlist_spec(project, mapped)
    _, before = handed_over(project, spec, goals={"yield": Goal(1.0), "height": Goal(1.0, optimum=88)})
    in_metres = mapped["phenotypes"].assign(height=mapped["phenotypes"]["height"] / 100)
    project.confirm_data(data_spec(project.files, mapped | {"phenotypes": in_metres}))
    after = run_crosses(updated_crosses(before.summary.spec, DataHistory(project).present()), project.files)
    assert after.summary.trait_means["height"] + after.summary.optima["height"] == pytest.approx(0.88)
    assert list(after.crosses["mean"]) == pytest.approx(list(before.crosses["mean"]), abs=1e-4)


def test_a_list_from_trials_is_crossed_by_the_default_model_and_says_so(project, mapped):
    project.confirm_data(data := data_spec(project.files, mapped))
    run = finished(project, TrialsSpec(data.records_only, "yield"))
    _, result = handed_over(project, starting_from(Column("", run.id, ""), library_of(project)))
    assert said(result.notes, "crosses.list_values_replaced", trait="yield", model="Combined BLUP")
    assert result.n_with_sd == 10
