"""Realised gain against a dense twin, an era trial and simulated truth, and where it has no answer."""

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.seasons import gain_model
from gs_core.methods.seasons.gain import _coded, realised_gain
from gs_core.methods.seasons.gain_cohorts import with_cohorts
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons

SMALL = (Stage(20, 2, 2), Stage(6, 3, 2), Stage(2, 3, 2))


def cells_of(seed=0, **design):
    return simulate_seasons(np.random.default_rng(seed), Design(**{"stages": SMALL, "n_years": 6} | design)).cells()


def ids(gain):
    return [note.id for note in gain.notes]


def test_effects_and_their_errors_agree_with_a_dense_twin():
    cells = _coded(with_cohorts(cells_of(), None))
    variances = gain_model.estimate_variances(cells, lambda: None)
    X = pd.get_dummies(cells[["trial", "group"]].astype("category")).to_numpy(float)[:, 1:]
    y = cells["value"].to_numpy()

    def same(column):
        return cells[column].to_numpy()[:, None] == cells[column].to_numpy()

    patterns = np.array([same("line") & same(column) for column in ("line", "year", "location", "trial")], float)

    def dense(values):
        W = np.linalg.inv(np.diag(cells["error"]) + np.tensordot(values, patterns, 1))
        covariance = np.linalg.inv(X.T @ W @ X)
        return covariance @ X.T @ W @ y, covariance, W - W @ X @ covariance @ X.T @ W

    values = np.array(list(variances.values.values()))
    effects, covariance, P = dense(values)
    variates = patterns @ P @ y
    slopes = np.column_stack([(dense(values + 1e-5 * step)[0] - effects) / 1e-5 for step in np.eye(4)])
    covariance += slopes @ np.linalg.inv(variates @ P @ variates.T / 2) @ slopes.T
    found = gain_model.estimate_effects(cells, variances)
    assert found.values[1:] == pytest.approx(effects)
    np.testing.assert_allclose(found.covariance[1:, 1:], covariance, atol=1e-4)


def test_cohort_means_agree_with_lme4():
    # lme4 1.1.31: lmer(value ~ group + trial + (1 | line) + (1 | line:year) + (1 | line:location)) on these cells.
    cells = cells_of(stages=(Stage(30, 3, 2), Stage(10, 4, 2))).assign(error=np.nan)
    means = realised_gain(cells).cohorts["mean"]
    assert list(means[1:] - means[0]) == pytest.approx([-0.342007, 0.412709, -0.486632, 1.966118], abs=1e-4)


def test_perrys_era_trial(shared):
    means = pd.read_csv(shared / "data" / "agridat_series" / "perry_springwheat.csv")
    cells = means.rename(columns={"env": "trial", "gen": "line", "yield": "value", "site": "location"})
    cells = cells.assign(error=np.nan, is_check=False)
    released = means.groupby("gen")["yor"].first()
    for variant in (cells, cells.assign(year=np.nan, location="")):
        gain = realised_gain(variant, released)
        assert list(gain.estimates["slope"]) == pytest.approx([5.497] * 3, abs=0.05)
        assert 4 < gain.low < gain.high < 7


def test_neither_selection_nor_a_year_trend_is_read_as_gain():
    stages = (Stage(150, 1, 1), Stage(15, 3, 2))
    gains = [realised_gain(cells_of(seed, stages=stages, gain=0, year_trend=2, n_years=8)) for seed in range(10)]
    slopes = pd.concat(gain.estimates for gain in gains).groupby("method")["slope"].mean()
    assert list(slopes) == pytest.approx([0] * 4, abs=0.4)
    assert sum(gain.low < 0 < gain.high for gain in gains) >= 9


@pytest.mark.parametrize(
    "design",
    [{}, {"named_checks": False}, {"n_checks": 0}, {"stages": (Stage(20, 1, 2),)}, {"trial_per_stage": True}],
    ids=str,
)
@pytest.mark.parametrize("has_errors", [True, False])
def test_a_clear_gain_is_found_in_any_design(design, has_errors):
    cells = cells_of(gain=5, year_trend=-3, n_years=8, **design)
    gain = realised_gain(cells if has_errors else cells.assign(error=np.nan))
    assert len(gain.estimates) >= 3
    assert 2 < gain.low < 5 < gain.high < 8


def test_units_order_and_trial_effects_change_nothing():
    cells = cells_of()
    shift = cells["year"] * 7 - 20_000
    other = cells.assign(value=cells["value"] * 1000 + shift, error=cells["error"] * 1e6).sample(frac=1, random_state=1)
    first, second = (realised_gain(table).estimates.set_index("method").drop("two_slopes") for table in (cells, other))
    np.testing.assert_allclose(second[["slope", "low", "high"]] / 1000, first[["slope", "low", "high"]], atol=1e-3)


def test_cohorts_leave_out_checks_older_varieties_and_the_first_year():
    gain = realised_gain(cells_of(check_turnover=2), pd.Series({"L2017-0001": 1990.0}))
    assert dict(gain.cohorts[["year", "lines"]].to_numpy()) == {2016: 20, 2017: 19, 2018: 20, 2019: 20, 2020: 20}
    assert list(gain.links["checks"]) == [0, 3, 2, 3, 2, 3]
    assert list(gain.links["shared"] - gain.links["checks"]) == [0, 8, 8, 8, 8, 8]
    assert gain.n_linking_lines == 6 * 5 + 2 + 5


def test_variances_from_a_sample_give_nearly_the_same_gain(monkeypatch):
    cells = cells_of(stages=Design().stages)
    whole = realised_gain(cells)
    monkeypatch.setattr(gain_model, "MOST_CELLS_FOR_VARIANCES", len(cells) // 2)
    sampled = realised_gain(cells)
    assert list(sampled.cohorts["lines"]) == list(whole.cohorts["lines"])
    assert sampled.low < whole.estimates["slope"][0] < sampled.high


def test_declining_checks_and_thin_links_are_named():
    assert "realised.estimators_differ" in ids(
        realised_gain(cells_of(check_decay=4, n_years=10, stages=Design().stages))
    )
    thin = realised_gain(cells_of(n_checks=1, stages=SMALL[:1]))
    assert {"realised.weak_links", "realised.controls_alone"} <= set(ids(thin))
    assert "2016, 2017" in str(thin.notes[0])


@pytest.mark.parametrize(
    ("design", "changes", "reason"),
    [
        ({}, {"year": np.nan}, "realised.no_years"),
        ({"n_years": 3}, {}, "realised.few_cohorts"),
        ({"n_checks": 0, "stages": SMALL[:1]}, {}, "realised.unlinked"),
        ({"n_checks": 0, "trial_per_stage": True}, {}, "realised.unlinked"),
        ({"stages": SMALL[:1], "check_turnover": 1, "n_checks": 1}, {}, "realised.unlinked"),
        ({}, {"value": 1.0}, "realised.no_fit"),
        ({}, {"value": np.nan}, "realised.no_years"),
    ],
)
def test_no_number_without_an_answer(design, changes, reason):
    gain = realised_gain(cells_of(**design).assign(**changes))
    assert gain.estimates.empty
    assert (gain.low, gain.high) == (None, None)
    assert ids(gain) == [reason]
    assert str(gain.notes[0]).endswith(".")
