"""The simulated programmes have the structure and the variances that they claim."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data import TraitDirection, TrialSet
from gs_core.methods.simulation.barley import CHECKS, POOR_TRIAL, REGIONS, YIELD
from gs_core.methods.simulation.demos import DEMOS
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons
from gs_core.runtime.demos import open_demo
from gs_core.store.history import DataHistory
from gs_core.store.projects import Workspace


def simulated(**design):
    return simulate_seasons(np.random.default_rng(1), Design(**design))


def test_the_best_lines_go_on_and_checks_are_replaced():
    seasons = simulated(check_turnover=3)
    assert seasons.plots.equals(simulated(check_turnover=3).plots)
    lines = seasons.lines.assign(years=seasons.plots.groupby("line")["year"].nunique())
    by_years = lines[lines["cohort"].between(2015, 2022)].groupby("years")["value"]
    assert list(by_years.size()) == [8 * 80, 8 * 14, 8 * 6]
    assert by_years.mean().is_monotonic_increasing
    assert lines["is_check"].sum() == 6
    assert (seasons.plots.query("entry_type == 'check'").groupby("year")["line"].nunique() == 3).all()
    assert seasons.true_gain == pytest.approx(0.5, abs=0.15)


def test_cells_vary_about_the_truth_as_designed():
    seasons = simulated(stages=(Stage(500, 4, 2),), n_years=3, n_regions=2, line_region_sd=2)
    cells = seasons.cells()
    truth = seasons.at_locations.stack().loc[list(zip(cells["line"], cells["location"], strict=True))]
    noise = cells["value"] - truth.to_numpy()
    noise -= noise.groupby(cells["trial"]).transform("mean")
    assert noise.var() == pytest.approx(1.2**2 + 1.8**2 + cells["error"].mean(), rel=0.06)
    covariance = seasons.at_locations.sub(seasons.lines["value"], axis=0).cov()
    assert list(covariance.iloc[0]) == pytest.approx([4 + 1.2**2, 0, 4, 0], abs=0.5)


@pytest.fixture(scope="module")
def barley():
    return DEMOS["programme"].tables()


def test_the_demos_lines_inherit_their_markers_and_improve(barley):
    calls = barley["genotypes"].set_index("line")
    pedigree = barley["pedigree"]
    trios = pedigree[pedigree.isin(list(calls.index)).all(axis=1)]
    assert len(trios) > 200
    line, mother, father = (calls.loc[trios[column]].to_numpy() for column in trios)
    assert ((line == mother) | (line == father)).all()
    first_year = barley["phenotypes"].groupby("line")["year"].min().drop(list(CHECKS))
    means = barley["true_values"].set_index("line")[YIELD].groupby(first_year).mean()
    assert means[2025] > means[2021] + 0.2


def test_the_demo_has_two_regions_and_one_poor_trial(barley):
    plots = barley["phenotypes"]
    by_replicate = plots.pivot_table(YIELD, ["location", "year", "line"], "replicate")
    errors = (by_replicate[1] - by_replicate[2]).groupby(["location", "year"]).std()
    assert errors[POOR_TRIAL] > 1.5 * errors.drop(POOR_TRIAL).max()
    plots = plots[plots["year"] != POOR_TRIAL[1]]
    leads = plots[YIELD] - plots.groupby(["location", "year"])[YIELD].transform("mean")
    correlations = pd.DataFrame(leads.groupby([plots["line"], plots["location"]]).mean().unstack()).corr()
    coast, inland = (list(locations[:2]) for locations in REGIONS.values())
    within = (correlations.loc[*coast] + correlations.loc[*inland]) / 2
    assert within > correlations.loc[coast, inland].mean(axis=None) + 0.15


def test_the_demo_states_its_regions_and_directions_once(tmp_path):
    open_demo(Workspace(tmp_path), "programme")
    facts = [
        statement.fact for statement in DataHistory(open_demo(Workspace(tmp_path), "programme")).facts().statements
    ]
    assert facts.count(TrialSet("Coast", locations=REGIONS["Coast"])) == 1
    assert TraitDirection("height_cm", "less") in facts
