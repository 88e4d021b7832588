import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.stats import binomtest
from sklearn import metrics

from gs_core.domain.messages import Message
from gs_core.methods.selection.plants import logistic, network, scores
from tests.refusals import said


def test_the_jacobian_is_the_derivative_of_the_log_odds():
    generator, sizes = np.random.default_rng(0), (4, 6, 5, 3, 1)
    X, weights = generator.uniform(-1, 1, (7, 4)), network.first_weights(sizes, generator)
    slow = approx_fprime(weights, lambda tried: network.log_odds(X, tried, sizes), 1e-7)
    assert network.jacobian(X, weights, sizes)[1] == pytest.approx(slow, abs=1e-6)


def test_the_network_learns_a_window_that_logistic_regression_cannot():
    X = np.random.default_rng(1).uniform(-1, 1, (1300, 3))
    y = ((np.abs(X[:, 0]) < 0.5) & (X[:, 1] > -0.6)).astype(float)
    net = network.fit_network(X[:300], y[:300], network.NetworkSettings(starts=2, steps=80), seed=0)
    errors = [
        np.mean((m.probabilities(X[300:]) > 0.5) != y[300:]) for m in (net, logistic.fit_logistic(X[:300], y[:300]))
    ]
    assert errors[0] < 0.07 < 0.3 < errors[1]
    assert 3 < net.effective_parameters < len(net.starts[0].weights) / 2


def test_firth_adds_a_half_to_each_cell_of_a_separated_table():
    X, y = np.repeat([[0.0, 5], [1, 5]], [12, 7], axis=0), np.r_[np.zeros(9), np.ones(10)]
    model = logistic.fit_logistic(X, y)
    assert model.used == (0,)
    assert np.exp(model.coefficients[1]) == pytest.approx((7.5 / 0.5) / (3.5 / 9.5), rel=1e-5)


def test_profile_limits_lie_where_the_likelihood_has_fallen_by_1_92():
    X = np.random.default_rng(2).uniform(-1, 1, (40, 2))
    y, design = (X[:, 0] > 0).astype(float), np.column_stack([np.ones(40), X])
    model = logistic.fit_logistic(X, y)

    def cost(coefficients):
        p = 1 / (1 + np.exp(-np.clip(design @ coefficients, -30, 30)))
        return -np.log(np.where(y, p, 1 - p)).sum() - np.linalg.slogdet(design.T * (p * (1 - p)) @ design)[1] / 2

    best = minimize(cost, np.zeros(3))
    assert model.coefficients == pytest.approx(best.x, abs=1e-2)
    for limit in logistic.profile_intervals(model, X, y)[0]:
        held = minimize(lambda free, limit=limit: cost([free[0], limit, free[1]]), best.x[[0, 2]])
        assert held.fun - best.fun == pytest.approx(1.9207, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    y = generator.random(90) < 0.3
    p = (0.3 * y + 0.7 * generator.random(90)).round(1)
    found = scores.classification_scores(y, p)
    theirs = {"precision": metrics.precision_score, "recall": metrics.recall_score, "f1": metrics.f1_score}
    for name, score in (theirs | {"mcc": metrics.matthews_corrcoef, "error_rate": metrics.zero_one_loss}).items():
        assert getattr(found, name) == pytest.approx(score(y, p > 0.5))
    assert found.specificity == pytest.approx(metrics.recall_score(~y, p <= 0.5))
    assert found.auc == pytest.approx(metrics.roc_auc_score(y, p))
    assert found.p_value == pytest.approx(binomtest(y[p > 0.5].sum(), (p > 0.5).sum(), alternative="greater").pvalue)
    curve = metrics.roc_curve(y, p, drop_intermediate=False)[:2]
    assert pytest.approx(np.array(curve)) == scores.roc_curve(pd.Series(y), pd.Series(p)).to_numpy().T


def test_scores_of_a_small_case_counted_in_full():
    selected = np.array([True, True, True, False, False, False, False, False])
    found = scores.classification_scores(selected, np.array([0.9, 0.8, 0.3, 0.7, 0.6, 0.4, 0.2, 0.1]))
    assert (found.true_select, found.false_select, found.false_discard, found.true_discard) == (2, 2, 1, 3)
    assert (found.precision, found.recall, found.specificity, found.f1) == pytest.approx((1 / 2, 2 / 3, 3 / 5, 4 / 7))
    assert (found.mcc, found.auc) == pytest.approx((4 / 240**0.5, 12 / 15))


def test_a_selector_that_selects_nothing_is_no_better_than_discarding_everything():
    found = scores.classification_scores(np.arange(50) < 10, np.full(50, 0.2))
    assert said(scores.verdict(found, "It"), "selector.no_better", baseline=Message("selector.discard_all"))
    assert (found.precision, found.mcc) == (None, None)
    assert scores.ClassificationScores.from_row(pd.Series(found.as_row())) == found
