import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gs_core.domain.messages import Message
from gs_core.domain.traits import MORE, Target
from gs_core.methods.simulation.demos import DEMOS
from gs_core.methods.trials import blupi
from gs_core.methods.trials.blupis import NO_VARIANCE, QuotaRule, expected_gain, merits, quotas, spread_over_plots
from gs_core.methods.trials.cane import CANE, SUGAR, CaneYield
from tests.fields import families_of, field
from tests.refusals import refused

MERIT = pd.Series([8.0, 5.25, 3.0, 0.1, 0.0, -4.0, -12.35], list("abcdefg"))


def family_field(**options):
    return field(**options)[0].rename(columns={"line": "family"}).drop(columns=["row", "col"])


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (QuotaRule(), [16, 0, 0, 0, 0, 0, 0]),
        (QuotaRule(top_share=0.3), [16, 11, 6, 0, 0, 0, 0]),
        (QuotaRule("above-mean", best_quota=40), [40, 26, 15, 1, 0, 0, 0]),
        (QuotaRule("picked", picked=("b", "c", "f"), best_quota=7), [0, 7, 4, 0, 0, 0, 0]),
        (QuotaRule(top_share=0.2, typed={"a": 3, "f": 2}), [3, 11, 0, 0, 0, 2, 0]),
        (QuotaRule(top_share=0.3, total=12, typed={"g": 2}), [5, 3, 2, 0, 0, 0, 2]),
    ],
)
def test_quotas_worked_by_hand(rule, expected):
    assert quotas(MERIT, rule).tolist() == expected


def test_a_share_that_is_whole_is_not_rounded_up():
    assert (quotas(pd.Series(np.linspace(2, 1, 100)), QuotaRule(top_share=0.07)) > 0).sum() == 7


@given(st.lists(st.floats(0.01, 50), min_size=1, max_size=40), st.integers(1, 5000))
def test_a_total_is_met_exactly_and_fairly(effects, total):
    merit = pd.Series(sorted(effects, reverse=True))
    found = quotas(merit, QuotaRule("above-mean", total=total))
    assert found.sum() == total
    assert ((found - total * merit / merit.sum()).abs() < 1).all()
    assert found.is_monotonic_decreasing


def test_typed_quotas_above_the_total_are_refused():
    with refused("quotas.total_unreachable", typed=9):
        quotas(MERIT, QuotaRule(total=5, typed={"a": 9}))


@pytest.mark.parametrize("quota", [-1, 1_000_001])
def test_a_typed_quota_out_of_range_is_refused(quota):
    with refused("quotas.bad_typed_quota", family="b"):
        QuotaRule(typed={"a": 0, "b": quota})


def test_less_is_better_mirrors_more_is_better():
    plots, found = family_field(sites="AB"), []
    for sign in (1, -1):
        tables = families_of(plots.assign(**{"yield": sign * plots["yield"]}), lower_is_better=sign < 0).tables
        effects = tables["families"].set_index("family")["effect"]
        target = Target.of(lower_is_better=sign < 0)
        quota = quotas(merits(effects, target), QuotaRule())
        spread = spread_over_plots(tables["plots"], effects, quota, target)
        assert spread.groupby("family")["plants"].sum().to_dict() == quota[quota > 0].to_dict()
        gain = expected_gain(effects, quota, target)
        found.append((quota.to_dict(), spread["replicate"].tolist(), round(sign * gain, 6)))
    assert found[0] == found[1]


def test_families_that_cannot_be_told_apart():
    plots = family_field()
    plots["yield"] -= plots.groupby("family")["yield"].transform("mean")
    result = families_of(plots)
    assert NO_VARIANCE in result.summary.notes
    assert result.families["rank"].isna().all()
    assert quotas(merits(result.effects, MORE), QuotaRule(total=9)).sum() == 0


def test_one_plot_a_family_is_refused_however_many_plants_it_has():
    with refused("families.not_fitted", cause=Message("families.confounded")):
        families_of(family_field().rename(columns={"rep": "plant"}))


def test_checks_get_no_rank_and_do_not_move_the_mean():
    plots = family_field().assign(check="no")
    check = pd.DataFrame({"family": "Ace", "site": "A", "rep": [1, 2, 3], "check": "yes"})
    check["yield"] = plots.groupby("rep")["yield"].mean().to_numpy() + 30
    without, beside = (families_of(table) for table in (plots, pd.concat([plots, check])))
    assert beside.families["family"].tolist() == without.families["family"].tolist()
    assert beside.summary.mean == pytest.approx(without.summary.mean)


def test_a_weighted_sum_ranks_as_its_own_column_would():
    plots = family_field().assign(smut=family_field(seed=1)["yield"])
    summed = families_of(plots, "yield", "smut", weights={"yield": 2, "smut": -1}).families
    direct = families_of(plots.assign(**{"yield": 2 * plots["yield"] - plots["smut"]})).families
    pd.testing.assert_frame_equal(summed[list(direct)], direct, rtol=1e-5)


def test_the_demo_has_the_papers_shape_and_its_intervals_hold_the_truth():
    tables = DEMOS["sugarcane"].tables()
    plots, cane = tables["phenotypes"], CaneYield("stalks", "stalk_weight_kg", 7, "pol")
    assert plots[["family", "site", "experiment", "replicate"]].nunique().tolist() == [128, 2, 7, 4]
    assert set(tables["plants"].groupby("plot").size()) == {10}
    tonnes = plots["stalks"] * plots["stalk_weight_kg"] * 10 / 7
    assert families_of(plots, SUGAR, cane=cane).summary.mean == pytest.approx(
        (tonnes * plots["pol"]).mean() / 100, rel=0.02
    )
    families = families_of(plots, CANE, cane=cane).families.set_index("family")
    truth = tables["true_values"].set_index("line")[CANE][families.index]
    assert truth.between(families["low"], families["high"]).mean() > 0.88


@pytest.mark.parametrize(("sibs", "relationship"), [("half-sib", 0.25), ("full-sib", 0.5)])
def test_individual_blups_equal_those_of_an_individual_model(sibs, relationship):
    generator = np.random.default_rng(3)
    trees = pd.DataFrame(
        [(f, r, p) for f in range(15) for r in range(3) for p in range(4)], columns=["family", "rep", "plant"]
    )
    trees["yield"] = generator.normal(0, 0.5, 15)[trees["family"]] + np.repeat(generator.normal(0, 0.6, 45), 4)
    trees["yield"] += generator.normal(0, 1.5, 180)
    result = families_of(trees.sample(frac=0.9, random_state=0))
    plants, variances = result.plants, result.summary.variances
    heritability = blupi.within_family_heritability(variances, sibs)
    ours = blupi.individual_blups(plants, result.families.set_index("family")["effect"], heritability)
    F, X = (pd.get_dummies(plants[name]).to_numpy(float) for name in ("family", "replicate"))
    additive, identity = variances["family"] / relationship, np.eye(len(plants))
    G = additive * (relationship * F @ F.T + (1 - relationship) * identity)
    error = variances["residual"] - additive * (1 - relationship)
    inverse = np.linalg.inv(G + variances["plot"] * (F @ F.T) * (X @ X.T) + error * identity)
    deviations = plants["value"] - X @ np.linalg.solve(X.T @ inverse @ X, X.T @ inverse @ plants["value"])
    assert 0 < heritability < 1
    assert ours.to_numpy() == pytest.approx(G @ inverse @ deviations, abs=1e-6)


def test_agreement_counts_the_places_that_both_methods_fill():
    found = blupi.agreement(pd.Series(list("aabbc")), pd.Series([5, 1, 4, 0, 3]), pd.Series({"a": 2, "b": 1, "c": 0}))
    assert (found.counts["blupi"].tolist(), found.shared) == ([1, 1, 1], pytest.approx(2 / 3))


def test_plots_may_be_known_by_position_and_plants_by_an_id_that_recurs():
    plots = field(n_lines=20)[0].rename(columns={"line": "family"}).drop(columns="rep")
    plants = plots.merge(pd.DataFrame({"id": range(4)}), how="cross")
    plants["yield"] += np.random.default_rng(0).normal(size=len(plants))
    result = families_of(plants)
    assert result.summary.variances["plot"] > 0
    assert len(result.plants.drop_duplicates(["plot", "plant"])) == 240
