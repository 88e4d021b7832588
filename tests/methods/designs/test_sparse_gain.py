"""The curves of expected gain against plots."""

from dataclasses import replace

import numpy as np
import pytest

from gs_core.domain.context import Context
from gs_core.domain.designs import PlanningVariances
from gs_core.methods.designs.sparse import allocate, expected_accuracy, gain_curves
from gs_core.methods.designs.sparse.gain import selection_intensity
from tests.methods.designs.sparse_support import family_kinship, request, simulated_trials
from tests.refusals import refused

VARIANCES = PlanningVariances(line=9, line_by_site=5, field=4, error=12)


def simulated_gain(testing, copies, n_selected, n_lists=1):
    """Select from several lists, each with a trial of its own."""
    trials = simulated_trials(testing, copies, 2000 * n_lists, np.random.default_rng(0))
    true, predicted = (values.reshape(-1, 2000) for values in trials)
    return np.take_along_axis(true, predicted.argsort(axis=0)[-n_selected:], axis=0).mean()


@pytest.mark.parametrize(
    ("n_selected", "n_lines", "expected"),
    [(1, 2, 1 / np.sqrt(np.pi)), (1, 3, 1.5 / np.sqrt(np.pi)), (2, 3, 0.75 / np.sqrt(np.pi)), (5000, 50_000, 1.75498)],
)
def test_the_intensity_is_that_of_order_statistics(n_selected, n_lines, expected):
    assert selection_intensity(n_selected, n_lines) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("is_related", [False, True])
def test_every_strategy_gains_what_simulated_selection_gains(is_related):
    kinship = family_kinship(64, np.random.default_rng(1), 4) if is_related else None
    testing = request(64, 5, 256, kinship=kinship, variances=VARIANCES)
    allocation = allocate(testing, Context())
    rows = gain_curves(testing, 6, Context(), allocation).query("plots == 256").set_index("strategy")

    assert rows.at["sparse", "accuracy"] == allocation.accuracy
    assert rows.at["sparse", "gain"] == pytest.approx(simulated_gain(testing, allocation.copies, 6), rel=0.025)
    assert rows[["lines", "sites", "replicates"]].to_numpy()[1:].tolist() == [[64, 4, 1], [64, 2, 2], [128, 2, 1]]
    for row in rows.drop("sparse").itertuples():
        complete = replace(testing, capacities=(None,) * row.sites)
        copies = np.full((64, row.sites), int(row.replicates))
        assert row.accuracy == pytest.approx(expected_accuracy(complete, copies), abs=1e-6)
        assert row.gain == pytest.approx(simulated_gain(complete, copies, 6, row.lines // 64), rel=0.025)


def test_the_curves_rise_past_the_seed_and_the_ground_and_count_the_checks():
    kinship = family_kinship(70, np.random.default_rng(0))
    testing = request(70, 3, 150, kinship=kinship, n_checks=2, seed_plots=[6, 6] + [3] * 68, capacities=(50,) * 3)
    curves = dict(list(gain_curves(testing, 7, Context()).groupby("strategy")))

    assert curves["sparse"]["plots"].tolist() == [38, 75, 112, 150, 225, 300]
    assert curves["more sites"]["plots"].tolist() == [72, 144, 216, 288]
    assert curves["more replicates"]["plots"].tolist() == [72, 140, 208, 276]
    assert curves["more lines"]["plots"].tolist() == [72, 140, 208, 276]
    for curve in curves.values():
        assert (np.diff(curve["gain"]) > 0).all()


def test_the_sparse_curve_of_unrelated_lines_starts_at_one_plot_each():
    curves = gain_curves(request(70, 3, 100), 7, Context())
    assert curves.query("strategy == 'sparse'")["plots"].tolist() == [70, 75, 100, 150, 200]


def test_selecting_every_line_is_refused():
    with refused("sparse.bad_selection", wanted=8, most=7):
        gain_curves(request(10, 2, 30, n_checks=2), 8, Context())
