import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from gs_core.methods.validation.gains import paired_gain
from gs_core.methods.validation.metrics import measure
from gs_core.methods.validation.scoring import POOLED, WITHIN_FAMILY, score
from gs_core.methods.validation.verdict import verdict
from tests.refusals import said


@given(st.integers(0, 10_000), st.integers(1, 30))
def test_metrics_agree_with_scipy_and_scikit_learn(seed, k):
    generator = np.random.default_rng(seed)
    observed = generator.normal(size=40).round(1)
    predicted = (observed + generator.normal(size=40)).round()
    expected = {
        "r": stats.pearsonr(observed, predicted)[0],
        "spearman": stats.spearmanr(observed, predicted)[0],
        "rmse": metrics.root_mean_squared_error(observed, predicted),
        "mae": metrics.mean_absolute_error(observed, predicted),
        "r2": metrics.r2_score(observed, predicted),
        "slope": stats.linregress(predicted, observed).slope,
        "ndcg": metrics.ndcg_score([observed - observed.min()], [predicted], k=k),
    }
    found = measure(observed, predicted, k=k)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert measure(-observed, -predicted, lower_is_better=True, k=k) == pytest.approx(found)


def test_the_top_tenth():
    observed = np.arange(20.0)
    predicted = np.where(observed == 3, 99, observed)
    found = measure(observed, predicted)
    assert (found["top10_found"], found["top10_gain"]) == (0.5, (3 + 19) / 2 - 9.5)


def rows(signal, n_families=8, size=50, seed=0):
    generator = np.random.default_rng(seed)
    family = np.repeat(np.arange(n_families), size)
    own = generator.normal(size=len(family))
    table = {
        "line": np.arange(len(family)),
        "family": family.astype(str),
        "repeat": 1,
        "offset": 0.0,
        "environment": "",
    }
    observed = 5 * family + signal * own + generator.normal(size=len(family))
    return pd.DataFrame(table).assign(fold=lambda t: t["line"] % 5, observed=observed, predicted=5 * family + own)


def scored(table, scope):
    return score(table, scope, lower_is_better=False, k=None).assign(scope=scope)


def test_within_families_is_the_mean_of_their_correlations():
    table = rows(0.5)
    each = [family["observed"].corr(family["predicted"]) for _, family in table.groupby("family")]
    r = scored(table, WITHIN_FAMILY).set_index("metric").loc["r"]
    assert (r["value"], r["se"], r["n"]) == pytest.approx((np.mean(each), stats.sem(each), 8))


def test_the_pooled_error_is_near_that_of_theory():
    r = scored(rows(0.5, 1, 500), POOLED).set_index("metric").loc["r"]
    assert r["se"] == pytest.approx((1 - r["value"] ** 2) / np.sqrt(500), rel=0.2)


def test_predictions_that_vary_only_by_fold_get_no_correlation():
    table = rows(0.5).assign(predicted=lambda t: t["fold"] * 1.0)
    assert set(scored(table, POOLED)["metric"]) == {"rmse", "mae", "r2"}
    assert said(verdict(scored(table, POOLED), "M"), "verdict.no_ranking", model="M")


@pytest.mark.parametrize(
    ("signal", "message"),
    [(0, "verdict.like_chance"), (0.4, "verdict.useful_with_advice"), (1.5, "verdict.strong_with_advice")],
)
def test_the_verdict_is_not_taken_in_by_a_high_pooled_figure(signal, message):
    table = rows(signal)
    both = pd.concat([scored(table, POOLED), scored(table, WITHIN_FAMILY)])
    assert both.query("metric == 'r'")["value"].iloc[0] > 0.95
    assert said(verdict(both, "M"), message)


@pytest.mark.parametrize("signal", [0, 0.5])
def test_small_families_are_judged_among_siblings_of_one_fold(signal):
    table = rows(signal, n_families=400, size=8).assign(fold=lambda t: t["line"] % 3)
    cells, families = (table.groupby(keys)["observed"] for keys in (["family", "fold"], "family"))
    trained_mean = (families.transform("sum") - cells.transform("sum")) / (8 - cells.transform("size"))
    table["predicted"] = trained_mean + 0.4 * (table["predicted"] - 5 * table["family"].astype(int))
    r, truth = scored(table, WITHIN_FAMILY).set_index("metric"), signal / np.hypot(signal, 1)
    assert r.loc["r", "high"] < truth - 0.1
    assert r.loc["r_same_fold", "low"] < truth < r.loc["r_same_fold", "high"]


def test_trials_that_share_their_years_luck_do_not_narrow_a_gains_interval():
    """The true gain is zero, and all eight trials of a year err together."""
    generator, years = np.random.default_rng(0), pd.Series(np.repeat(np.arange(6), 8))
    covered = []
    for _ in range(300):
        differences = pd.Series(generator.normal(0, 0.05, 6)[years] + generator.normal(0, 0.02, len(years)))
        gain = paired_gain(differences, years)
        covered.append(gain["low"] < 0 < gain["high"])
    assert 0.92 < np.mean(covered) < 0.98
