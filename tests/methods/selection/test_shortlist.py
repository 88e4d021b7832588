from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space

from gs_core.domain.messages import Message, verbatim
from gs_core.methods.selection.shortlist.chances import chances
from gs_core.methods.selection.shortlist.changes import changed_rules, moves
from gs_core.methods.selection.shortlist.deciding import decide
from gs_core.methods.selection.shortlist.indices import build_index
from gs_core.methods.selection.shortlist.pool import Fault, Pool
from gs_core.methods.selection.shortlist.rules import Goal, Limit, Override, Rules
from tests.refusals import refused, said

TRAITS, UNITS = ["a", "b", "c"], np.array([100, 1, 0.01])
G = np.array([[1, -0.5, 0.3], [-0.5, 1, 0.2], [0.3, 0.2, 1]]) * np.outer(UNITS, UNITS)
R = np.array([[3, 0.3, 0], [0.3, 0.4, 0], [0, 0, 1]]) * np.outer(UNITS, UNITS)


@cache
def simulated(n=40_000, seed=0):
    """Single-trait BLUPs from one record each, with the true values and the records."""
    generator, h2 = np.random.default_rng(seed), G.diagonal() / (G + R).diagonal()
    truth = generator.multivariate_normal(np.zeros(3), G, n)
    records = truth + generator.multivariate_normal(np.zeros(3), R, n)
    names = pd.Index([f"L{at:05}" for at in range(n)], name="entry")
    entries = pd.DataFrame({"family": [f"F{at % 7}" for at in range(n)], "entry_type": "candidate"}, names)

    def table(values):
        return pd.DataFrame(np.broadcast_to(values, (n, 3)), names, TRAITS)

    about = table(10 * UNITS + h2 * records), table((1 - h2) * G.diagonal()), table(h2)
    return Pool(entries, *about, genetic=pd.DataFrame(G, TRAITS, TRAITS)), table(truth), records


def scores(pool, rules):
    index = build_index(pool, rules)
    return index.values[index.weights.index] @ index.weights


def true_response(rules):
    pool, truth, _ = simulated()
    return (truth / UNITS).apply(scores(pool, rules).corr).to_numpy()


def test_smith_hazel_on_single_trait_blups_is_the_textbook_index_on_the_records():
    pool, _, records = simulated()
    weights = np.array([0.02, 1, -30])
    goals = {"a": Goal(0.02), "b": Goal(1), "c": Goal(30, lower_is_better=True)}
    textbook = records @ np.linalg.solve(G + R, G @ weights)
    found, plain = (scores(pool, Rules(goals, method, per_unit=True)) for method in ("smith-hazel", "weights"))
    assert np.corrcoef(found, textbook)[0, 1] > 0.999 > 0.9 > np.corrcoef(plain, textbook)[0, 1]


def test_multi_trait_blups_take_the_weights_as_they_are():
    pool, goals = replace(simulated()[0], together=(tuple(TRAITS),)), {"a": Goal(0.02), "b": Goal(1)}
    assert scores(pool, Rules(goals, "smith-hazel", True)).to_numpy() == pytest.approx(pool.values @ [0.02, 1, 0])
    assert build_index(pool, Rules(goals, "smith-hazel", True)).single_trait_weights["c"] == 0


def test_a_restricted_trait_truly_gains_nothing():
    goals = {"a": Goal(1), "b": Goal(held=True)}
    free, held = true_response(Rules(goals, "smith-hazel")), true_response(Rules(goals, "restricted"))
    assert free[1] < -0.3 and abs(held[1]) < 0.015 and held[0] > 0.3
    gains = decide(simulated()[0], Rules(goals, "restricted", size=4000)).gains["in_sd"]
    assert abs(gains["b"]) < 0.05 < 1 < gains["a"]


@pytest.mark.parametrize("method", ["desired-gains", "eigen"])
def test_true_gains_come_in_the_desired_proportions(method):
    response = true_response(Rules({"a": Goal(100), "b": Goal(2, lower_is_better=True)}, method, per_unit=True))
    assert response[0] > 0.1 and response[1] / response[0] == pytest.approx(-2, abs=0.15)


def test_the_eigen_index_is_the_most_heritable_with_those_proportions():
    pool, _, records = simulated()
    allowed = null_space([[-2 / 100, -1, 0] @ G / UNITS])
    angles = np.linspace(0, np.pi, 2000)
    tried = (allowed @ [np.cos(angles), np.sin(angles)]).T / UNITS
    best = max(tried, key=lambda b: (b @ G @ b) / (b @ (G + R) @ b))
    found = scores(pool, Rules({"a": Goal(100), "b": Goal(2, lower_is_better=True)}, "eigen", per_unit=True))
    assert abs(np.corrcoef(found, records @ best)[0, 1]) > 0.995


def test_correlations_that_cannot_be_true_are_damped():
    pool = simulated(500)[0]
    twins = pool.values.assign(b=pool.values["a"] / 100 + pool.values["b"] / 50)
    decision = decide(replace(pool, values=twins), Rules({"a": Goal(1)}, "smith-hazel"))
    assert said(decision.notes[0], "index.borrowing_limited") and decision.gains.at["a", "in_sd"] < 5


@pytest.mark.parametrize("goals", [{"a": Goal(1)}, {"a": Goal(1), "b": Goal(1)}])
def test_chances_match_how_often_lines_truly_belong(goals):
    pool, truth, _ = simulated()
    decision = decide(pool, Rules(goals, size=4000))
    belongs = (truth @ decision.gains["index_weight"]).rank(ascending=False) <= 4000
    chance = decision.entries["chance"]
    bins = pd.cut(chance, [0, 0.05, 0.15, 0.3, 1])
    assert chance.sum() == pytest.approx(4000)
    assert belongs.groupby(bins).mean().to_numpy() == pytest.approx(chance.groupby(bins).mean(), abs=0.03)


@given(st.integers(1, 40), st.sampled_from(["free", "cap", "quota"]), st.integers(0, 4), st.floats(8, 11), st.data())
def test_the_list_is_that_of_a_walk_down_the_ranking(size, mode, per_family, least, data):
    pool = simulated(60)[0]
    forced = data.draw(st.dictionaries(st.sampled_from(list(pool.entries.index)), st.booleans(), max_size=5))
    overrides = {line: Override(keep, "why") for line, keep in forced.items()}
    rules = Rules({"a": Goal(1, lower_is_better=True)}, size=size, limits={"b": Limit(least)}, overrides=overrides)
    found = decide(pool, replace(rules, family_mode=mode, per_family=per_family, by_family={"F0": 6})).entries
    wanted, family = [line for line, keep in forced.items() if keep], pool.entries["family"]
    for line in pool.values["a"].sort_values().index.drop(list(forced)):
        room = mode == "free" or (family[wanted] == family[line]).sum() < (6 if family[line] == "F0" else per_family)
        if pool.values.at[line, "b"] >= least and room and (mode == "quota" or len(wanted) < size):
            wanted.append(line)
    assert set(found.index[found["selected"]]) == set(wanted)
    assert not set(found.loc[found["selected"], "reason"]) & set(found.loc[~found["selected"], "reason"])
    assert (found["reason"] != "").all()


def test_diversity_is_expected_heterozygosity():
    pool = simulated(4)[0]
    order = pool.values["a"].sort_values(ascending=False).index
    pool = replace(pool, frequencies=pd.DataFrame([[1, 1], [1, 0], [0, 1], [0, 0]], order, dtype=float))
    assert decide(pool, Rules({"a": Goal(1)}, size=2)).diversity.heterozygosity_kept == 0.5


@pytest.mark.parametrize(
    ("changes", "id"),
    [
        ({"goals": {"a": Goal(0)}}, "index.no_weight"),
        ({"limits": {"b": Limit(2, 1)}}, "limit.impossible"),
        ({"limits": {"b": Limit(95, of_checks=True)}}, "limit.no_checks"),
        ({"limits": {"b": Limit(95, of_checks=True)}, "checks": ("X",)}, "limit.checks_without_means"),
        ({"method": "smith-hazel"}, "index.needs_covariances"),
    ],
)
def test_rules_that_cannot_be_applied_are_refused(changes, id):
    with refused(id):
        decide(replace(simulated(60)[0], genetic=None), replace(Rules({"a": Goal(1)}), **changes))


def test_a_comparison_says_who_moved_and_why():
    pool, first = simulated(60)[0], Rules({"a": Goal(1)}, size=5)
    best = pool.values["a"].nlargest(6).index
    second = replace(first, overrides={best[0]: Override(False, "lodged")}, least_reliability=0.1)
    moved = moves(*(decide(pool, rules).entries.reset_index() for rules in (first, second)))
    assert moved[["entry", "move", "reason_after"]].to_numpy().tolist() == [
        [best[5], "entered", Message("shortlist.by_index")],
        [best[0], "left", Message("override.anonymous", direction=Message("override.out"), reason="lodged")],
    ]
    assert changed_rules(first.in_words(), second.in_words()).to_numpy().tolist() == [
        ["Least reliability", Message("rule.absent"), Message("rule.reliability", reliability=0.1)]
    ]


def test_rules_and_reasons_that_were_saved_as_plain_words_can_be_compared():
    pool, rules = simulated(60)[0], Rules({"a": Goal(1)}, size=5)
    saved_rules = {heading: verbatim(rule) for heading, rule in rules.in_words().items()}
    assert changed_rules(saved_rules, rules.in_words()).empty
    now = decide(pool, rules).entries.reset_index()
    saved = now.assign(reason=now["reason"].map(str)).iloc[1:]
    assert moves(saved, now)["reason_before"].tolist() == [Message("shortlist.absent")]


def test_an_entry_is_given_every_rule_that_it_breaks():
    pool = simulated(60)[0]
    limits = {trait: Limit(least=pool.values[trait].median()) for trait in ("a", "b")}
    reasons = decide(pool, Rules({"a": Goal(1)}, limits=limits)).entries["reason"]
    for trait, limit in limits.items():
        is_named = reasons.map(lambda reason, trait=trait: bool(said(reason, "shortlist.below", trait=trait)))
        assert is_named.to_dict() == (pool.values[trait] < limit.least).to_dict()


def test_a_list_that_differs_from_what_the_rules_ask_says_so():
    pool, goals = simulated(60)[0], {"a": Goal(1)}
    forced = dict.fromkeys(pool.entries.index[:3], Override(True, "why"))
    assert said(decide(pool, Rules(goals, size=2, overrides=forced)).notes[0], "shortlist.overfull", count=1)
    quotas = Rules(goals, family_mode="quota", per_family=0, by_family={"F0": 2, "gone": 3}, limits={"a": Limit(1e9)})
    absent, empty, _ = decide(pool, quotas).notes
    assert said(absent, "shortlist.empty_families", families=["gone"])
    assert said(empty, "shortlist.places_empty", count=2, n_wanted=2)


@pytest.mark.parametrize("n_places", [1, 10])
def test_chances_with_family_errors_match_counts_in_dense_draws(n_places):
    generator, names = np.random.default_rng(0), pd.Index([f"L{at:02}" for at in range(80)])
    families = np.arange(80) % 4
    scores, errors = pd.Series(generator.normal(0, 0.5, 80), names), pd.Series(1.0 + families / 4, names)
    loadings = pd.DataFrame(0.9 * np.eye(4)[families], names)
    correlation = (loadings @ loadings.T).to_numpy() + 0.19 * np.eye(80)
    true = generator.multivariate_normal(scores, correlation * np.outer(errors, errors), 40_000)
    passing = true[:, 1:]
    bars = np.sort(passing, axis=1)[:, [-n_places]]
    found = chances(scores, errors, loadings, names[1:], n_places)
    assert found.to_numpy() == pytest.approx((true >= bars).mean(axis=0), abs=0.012)
    assert chances(scores[::-1], errors, loadings, names[1:], n_places)[names].equals(found)


def test_an_error_that_all_entries_share_changes_no_chance():
    pool, rules = simulated(300)[0], Rules({"a": Goal(1)}, size=30)
    spread = float(np.sqrt(pool.error_variances["a"].iloc[0]))

    def chances_with(shared):
        factors = {"a": pd.DataFrame(shared, pool.entries.index, [0])}
        errors = pool.error_variances.assign(a=spread**2 + shared**2)
        return decide(replace(pool, error_variances=errors, error_factors=factors), rules).entries["chance"].to_numpy()

    assert chances_with(3 * spread) == pytest.approx(decide(pool, rules).entries["chance"].to_numpy(), abs=0.01)


@pytest.mark.parametrize("method", ["weights", "smith-hazel"])
def test_an_optimum_brings_the_true_values_nearer_and_its_chances_come_true(method):
    pool, truth, _ = simulated(4000)
    truth = truth + 10 * UNITS
    rules = Rules({"a": Goal(0.01), "b": Goal(2, optimum=10.3)}, method, per_unit=True, size=400)
    decision = decide(pool, rules)
    entries = decision.entries
    selected = entries.index[entries["selected"]]
    distances = (truth["b"] - 10.3).abs()
    assert distances[selected].mean() < 0.65 * distances.mean()
    gains = decision.gains.loc["b"]
    assert gains["change"] == pytest.approx(truth.loc[selected, "b"].mean() - truth["b"].mean(), abs=0.08)
    assert gains["distance_of_selected"] == pytest.approx((pool.values.loc[selected, "b"] - 10.3).abs().mean())
    assert gains["progress"] > 0 and not said(decision.notes, "shortlist.wrong_way")

    deserves = (0.01 * truth["a"] - 2 * distances).rank(ascending=False) <= 400
    bands = pd.cut(entries["chance"], [-1, 0.05, 0.15, 0.3, 1])
    stated = entries["chance"].groupby(bands).mean()
    assert deserves.groupby(bands).mean().to_numpy() == pytest.approx(stated.to_numpy(), abs=0.05)
    assert entries["chance"].sum() == pytest.approx(400)


def test_an_optimum_beyond_every_value_is_the_same_as_more():
    pool = simulated(300)[0]
    more, far = (decide(pool, Rules({"a": Goal(1), "b": goal})).entries for goal in (Goal(2), Goal(2, optimum=1000.0)))
    assert far["index"].to_numpy() == pytest.approx(more["index"].to_numpy())
    assert far["chance"].to_numpy() == pytest.approx(more["chance"].to_numpy(), abs=0.03)


@pytest.mark.parametrize("method", ["restricted", "desired-gains", "eigen"])
def test_an_index_of_linear_gains_refuses_an_optimum_unless_the_trait_is_held(method):
    pool = simulated(300)[0]
    with refused("index.takes_no_optimum", traits=["b"]):
        decide(pool, Rules({"a": Goal(1), "b": Goal(1, optimum=10.0)}, method))
    held = decide(pool, Rules({"a": Goal(1), "b": Goal(1, held=True, optimum=10.0)}, method))
    assert held.entries["selected"].sum() == 20


def test_an_empty_list_says_which_rules_empty_it():
    pool = simulated(300)[0]
    a, b = pool.values["a"], pool.values["b"]
    limits = {"a": Limit(least=a.nlargest(3).min()), "b": Limit(least=b[a.nlargest(3).index].max() + 1e-6)}
    decision = decide(pool, Rules({"a": Goal(1)}, limits=limits))
    assert not decision.entries["selected"].any()
    culls = {
        cull.arguments["reason"].arguments["trait"]: cull.arguments["n"]
        for cull in said(decision.notes, "shortlist.cull")
    }
    assert culls == {"a": 297, "b": (b < limits["b"].least).sum()}


def test_joint_values_do_not_depend_on_who_else_is_a_candidate():
    pool = simulated(300)[0]
    is_gone = pool.values["a"].rank() > 8
    few = replace(pool, passed_over=(Fault(is_gone, verbatim("gone")),))
    rules = Rules({"a": Goal(0.02), "b": Goal(1)}, "smith-hazel", per_unit=True, size=3)
    pd.testing.assert_series_equal(scores(few, rules), scores(pool, rules))
    entries = decide(few, rules).entries
    assert set(entries.index[entries["selected"]]) == set(scores(pool, rules)[~is_gone].nlargest(3).index)
