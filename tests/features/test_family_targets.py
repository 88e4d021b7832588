"""A ranking obeys the trait's target, states its gains against the checks, and knows where its plots lie."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.traits import Target
from gs_core.features import families
from gs_core.features.data import DataSpec, Facts, FilesInMemory, Statement, TraitDirection
from gs_core.features.families import CaneYield, FamiliesSpec, PlantFile, QuotaRule, Quotas
from tests.fields import families_of, field
from tests.refusals import said
from tests.support import source, winnow

PLACED = field(n_lines=20)[0].rename(columns={"line": "family"}).assign(plot=range(101, 161))
# Without positions these are plain complete blocks, whose BLUPs can be worked out by hand.
PLOTS = PLACED.drop(columns=["row", "col"])
ABOVE_MEAN = QuotaRule("above-mean")


@pytest.fixture(scope="module")
def ranking():
    return families_of(PLOTS)


def values_by_hand(ranking):
    """In complete blocks, a family's BLUP is its mean, shrunk by the heritability."""
    means = PLOTS.groupby("family")["yield"].mean()
    variances = ranking.summary.variances
    shrinkage = variances["family"] / (variances["family"] + variances["residual"] / 3)
    return means.mean() + shrinkage * (means - means.mean())


def test_with_an_optimum_ranks_quotas_and_gain_go_by_nearness(ranking):
    optimum = ranking.summary.mean + 0.4
    distance = (values_by_hand(ranking) - optimum).abs().sort_values()
    merit = distance.mean() - distance
    expected = (16 * merit.clip(lower=0) / merit.max()).round()
    quotas = Quotas(families_of(PLOTS, optimum=optimum), ABOVE_MEAN)
    assert quotas.ranking.summary.spec.target == Target("optimum", optimum)
    assert list(quotas.by_family.items()) == list(expected.items())
    assert quotas.expected_gain == pytest.approx(merit @ expected / expected.sum())
    assert quotas.relative_gain is None
    for _, plots in quotas.plots.groupby("family"):
        assert (plots["family"].map(values_by_hand(ranking)) + plots["effect"] - optimum).abs().is_monotonic_increasing


@pytest.mark.parametrize(("optimum", "lower_is_better"), [(500, False), (0, True)])
def test_an_optimum_beyond_every_family_is_a_direction(optimum, lower_is_better):
    by_optimum = Quotas(families_of(PLOTS, optimum=optimum), ABOVE_MEAN)
    by_direction = Quotas(families_of(PLOTS, lower_is_better=lower_is_better), ABOVE_MEAN)
    pd.testing.assert_frame_equal(by_optimum.plots, by_direction.plots)


def test_an_optimum_is_in_the_unit_of_the_files_and_orders_the_individual_blups():
    trees = PLOTS.merge(pd.DataFrame({"plant": range(4)}), how="cross")
    trees["yield"] += np.random.default_rng(0).normal(0, 1.3, len(trees))
    ranking = families_of(trees, optimum=49.0, transformation="sqrt")
    assert (ranking.summary.mean + ranking.effects - 7).abs().is_monotonic_increasing
    blups = families.rank_individuals(Quotas(ranking, ABOVE_MEAN), "full-sib").plants["blup"]
    assert (ranking.summary.mean + blups - 7).abs().is_monotonic_increasing


@pytest.mark.parametrize("flags", [("--optimum", "49.5"), ("--optimum", "Yield=4.95e1", "--fixed", "rep")])
def test_the_command_ranks_by_an_optimum(ranking, tmp_path, flags):
    PLOTS.to_csv(tmp_path / "plots.csv", index=False)
    given = ["families", "--phenotypes", tmp_path / "plots.csv", "--trait", "yield", "--entry", "family"]
    given += ["--out", tmp_path / "out"]
    assert winnow(*given, *flags) == 0
    nearest_first = (values_by_hand(ranking) - 49.5).abs().sort_values().index
    assert pd.read_csv(tmp_path / "out" / "families.csv")["family"].tolist() == list(nearest_first)
    for wrong in (
        ["--optimum", "height=3"],
        ["--optimum", "4,5"],
        ["--optimum", "nan"],
        [*flags, "--lower-is-better", "yield"],
    ):
        assert winnow(*given, *wrong) != 0


def stated(*facts):
    return Facts([Statement(fact, 1, "", 0) for fact in facts], 1, None)


def test_weights_start_with_the_sign_of_the_stated_direction():
    facts = stated(TraitDirection("smut", "less"), TraitDirection("days", "optimum", 60))
    last = FamiliesSpec(DataSpec(), ("yield", "brix"), {"yield": 2.0})
    traits = ("yield", "smut", "days", "new")
    weights = {trait: families.propose_weight(trait, last, facts, lower_is_better=False) for trait in traits}
    assert weights == {"yield": 2, "smut": -1, "days": 0, "new": 1}
    assert families.propose_weight("smut", last, facts, lower_is_better=True) == 1
    notes = families.weight_notes(FamiliesSpec(DataSpec(), traits), facts)
    assert said(notes, "families.weight_against_direction", traits=["smut"])
    assert said(notes, "families.optimum_in_sum", traits=["days"])
    assert not families.weight_notes(FamiliesSpec(DataSpec(), traits[:2], weights), facts)


def test_renamed_traits_keep_their_weights_and_cane_columns():
    facts = stated()
    facts.trait_name = str.upper
    spec = FamiliesSpec(DataSpec(), ("a", "b"), {"a": 2, "b": -1}, cane=CaneYield("n", "kg", 5, "pol"))
    assert spec.carried(facts) == replace(
        spec, traits=("A", "B"), weights={"A": 2, "B": -1}, cane=CaneYield("N", "KG", 5, "POL")
    )


def test_checks_are_pinned_and_gains_are_stated_against_them_and_not_against_parents(ranking):
    replicate_means = PLOTS.groupby("rep")["yield"].mean()
    further = [
        pd.DataFrame({"family": name, "site": "A", "rep": [1, 2, 3], "yield": replicate_means.to_numpy() + lead})
        for name, lead in (("Ace", 1.0), ("Best", 2.0), ("Mum", -3.0))
    ]
    plots = pd.concat([PLOTS[["family", "site", "rep", "yield"]], *further])
    plots["entry_type"] = plots["family"].map({"Ace": "check", "Best": "check", "Mum": "parent"}).fillna("candidate")
    quotas = Quotas(families_of(plots), ABOVE_MEAN)
    table = families.with_checks_pinned(quotas.ranking, quotas.table)
    assert table["family"][:3].tolist() == ["Ace", "Best", "Mum"]
    assert table["effect"][:3].tolist() == pytest.approx([1, 2, -3])
    assert table[["rank", "quota"]][:3].isna().all(axis=None)
    assert table["gain_over_checks"].tolist() == pytest.approx((table["effect"] - 1.5).tolist())
    assert quotas.gain_over_checks == pytest.approx(quotas.expected_gain - 1.5)
    assert families.with_checks_pinned(ranking, ranking.families) is ranking.families

    nearest = families_of(plots, optimum=replicate_means.mean())
    table = families.with_checks_pinned(nearest, nearest.families)
    assert table["gain_over_checks"].tolist() == pytest.approx((1.5 - table["effect"].abs()).tolist())


def test_hand_set_numbers_that_no_longer_fit_are_named(ranking):
    best, worst = ranking.effects.index[[0, -1]]
    quotas = Quotas(ranking, QuotaRule("picked", picked=(best, "gone"), typed={worst: 3, "lost": 2}))
    assert quotas.by_family[quotas.by_family > 0].to_dict() == {best: 16, worst: 3}
    assert said(quotas.misfit_notes, "quotas.families_absent", families=["gone", "lost"])
    assert said(quotas.misfit_notes, "quotas.typed_below_mean", families=[worst])
    assert quotas.passed_over == []


def in_ranking(table, ranking):
    files = FilesInMemory()
    plants = families.as_in_ranking(PlantFile(files.add(source(table.assign(height=2)))).read(files), ranking)
    return plants.labels.loc[plants.file_rows.index]


def test_rows_and_columns_reach_the_sheet_and_plants_that_lack_them():
    ranking = families_of(PLACED)
    sheet = Quotas(ranking, QuotaRule()).scoring_sheet([], plants_in_a_plot=2).drop(columns="decision")
    expected = PLACED.astype(str).set_index("plot").loc[sheet["plot"], ["row", "col"]].to_numpy().tolist()
    assert sheet[["row", "column"]].to_numpy().tolist() == expected
    bare = sheet[["plot", "family", "plant"]].assign(family=sheet["family"].str.lower())
    labels = in_ranking(bare, ranking)
    assert labels[["row", "column"]].to_numpy().tolist() == expected
    assert labels["family"].tolist() == sheet["family"].tolist()
    assert set(in_ranking(sheet.assign(row="99"), ranking)["row"]) == {"99"}
    assert set(in_ranking(sheet[["replicate", "family", "plant"]], ranking)["row"]) == {""}
    assert set(in_ranking(bare.assign(plot=bare["plot"] + "0"), ranking)["row"]) == {""}


def test_trees_have_positions_of_their_own_on_the_sheet():
    trees = PLACED.merge(pd.DataFrame({"plant": range(3)}), how="cross")
    trees["col"] = 3 * trees["col"] + trees["plant"]
    trees["yield"] += np.random.default_rng(0).normal(0, 1, len(trees))
    ranking = families_of(trees)
    sheet = Quotas(ranking, QuotaRule()).scoring_sheet([]).drop(columns="decision")
    expected = sheet[["plot", "plant"]].merge(trees.astype(str))["col"].tolist()
    assert len(sheet) == 18 and sheet["column"].tolist() == expected
    assert in_ranking(sheet.drop(columns=["row", "column"]), ranking)["column"].tolist() == expected
