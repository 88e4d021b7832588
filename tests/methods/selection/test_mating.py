from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.methods.selection.crosses.mating import MatingRules, plan_matings
from gs_core.methods.selection.crosses.search import Search
from tests.refusals import refused, said


def case(seed, n_parents=7, n_markers=12):
    generator, names = np.random.default_rng(seed), [f"P{at}" for at in range(n_parents)]
    Z = generator.normal(size=(n_parents, n_markers)) + 0.5 * generator.normal(size=n_markers)
    values = dict(zip(names, Z[:, :3].sum(axis=1), strict=True))
    crosses = pd.DataFrame(combinations(names, 2), columns=["parent_1", "parent_2"])
    crosses["mean"] = crosses.map(values.get).mean(axis=1)
    crosses["usefulness"] = crosses["mean"] + generator.random(len(crosses))
    return crosses, pd.DataFrame(Z @ Z.T / n_markers, names, names)


def every_plan(crosses, K, rules):
    """The gain and coancestry of all that keep to the rules other than that on coancestry."""
    found = {}
    for plan in combinations(zip(crosses["parent_1"], crosses["parent_2"], crosses[rules.merit], strict=True), 3):
        uses = Counter(name for cross in plan for name in cross[:2])
        if any(n > rules.uses.get(name, rules.max_uses) for name, n in uses.items()) or any(
            {a, b} <= set(rules.male_sterile) or b in rules.forbidden.get(a, ()) or a in rules.forbidden.get(b, ())
            for a, b, _ in plan
        ):
            continue
        shares = np.array([uses[name] / 6 for name in K.index])
        found[frozenset(frozenset(cross[:2]) for cross in plan)] = (
            sum(c[2] for c in plan) / 3,
            shares @ K.values @ shares,
        )
    return found


@pytest.mark.parametrize("swaps", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_the_plan_and_its_frontier_are_those_of_brute_force(seed, swaps, monkeypatch):
    if not swaps:
        monkeypatch.setattr(Search, "_improve_by_swaps", lambda self, plan, *_: plan)
    (crosses, K), direction = case(seed, n_markers=5 if seed == 5 else 12), (1, -1)[seed % 2]
    rules = MatingRules(3, 2, None, "usefulness" if seed % 3 else "mean", {"P0": 3, "P1": 1}, ("P2", "P5"), seconds=600)
    rules = replace(rules, forbidden={"P6": ("P0", "P3")})
    plans = every_plan(crosses, K, rules)
    limit = np.quantile([coancestry for _, coancestry in plans.values()], 0.1) + 1e-9
    found = plan_matings(crosses, K, replace(rules, max_coancestry=limit), direction, Context())
    for row in found.frontier.itertuples():
        best = max(direction * gain for gain, coancestry in plans.values() if coancestry <= row.limit + 1e-9)
        assert row.proved
        assert direction * row.gain == pytest.approx(best, abs=1e-6)
    chosen = frozenset(map(frozenset, found.crosses[["female", "male"]].to_numpy()))
    assert plans[chosen] == pytest.approx((found.figures.gain, found.figures.coancestry))
    assert found.figures.coancestry <= limit
    assert not found.crosses["male"].isin(rules.male_sterile).any()
    assert found.crosses["reversible"].equals(~found.crosses["female"].isin(rules.male_sterile))


def test_a_limit_just_below_the_least_coancestry_is_proved_impossible():
    (crosses, K), rules = case(1), MatingRules(3, 2, seconds=600)
    least = min(coancestry for _, coancestry in every_plan(crosses, K, rules).values())
    with refused("mating.limit_impossible"):
        plan_matings(crosses, K, replace(rules, max_coancestry=0.999 * least), 1, Context())
    found = plan_matings(crosses, K, replace(rules, max_coancestry=1.001 * least), 1, Context())
    assert found.figures.coancestry == pytest.approx(least)


def test_without_time_nothing_is_claimed_and_the_bound_holds():
    (crosses, K), rules = case(2), MatingRules(3, 2, seconds=0)
    found = plan_matings(crosses, K, rules, 1, Context()).figures
    best = max(gain for gain, coancestry in every_plan(crosses, K, rules).values() if coancestry <= found.limit)
    assert not found.proved
    assert found.gain - 1e-9 <= best <= found.bound
    with refused("mating.limit_not_reached"):
        plan_matings(crosses, K, replace(rules, max_coancestry=0), 1, Context())


@pytest.mark.parametrize(
    ("rules", "id", "values"),
    [
        (
            MatingRules(21, 9, forbidden={"P1": ("P0",)}),
            "mating.too_few_allowed",
            {"n_allowed": 20, "counts": [Message("mating.in_all", count=21), Message("mating.forbidden", count=1)]},
        ),
        (MatingRules(4, 1), "mating.too_few_uses", {"count": 3}),
        (MatingRules(3, 1, male_sterile=("P0", "P1", "P2", "P3", "P4")), "mating.infeasible", {}),
        (MatingRules(3, male_sterile=("Q",)), "mating.unknown_parents", {"lines": ["Q"]}),
    ],
)
def test_rules_that_cannot_be_kept_are_named(rules, id, values):
    with refused(id, **values):
        plan_matings(*case(0), rules, 1, Context())


def test_crosses_without_an_sd_are_left_out_and_counted():
    crosses, K = case(0)
    crosses.loc[crosses["parent_1"] == "P0", "usefulness"] = np.nan
    found = plan_matings(crosses, K, MatingRules(3, seconds=0), 1, Context())
    assert "P0" not in found.crosses[["female", "male"]].to_numpy()
    assert said(found.notes[0], "mating.left_out", n_missing=6, n_crosses=21)
