"""What the families feature proposes and works out between its runs: quotas, selectors and the field list."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.messages import Message
from gs_core.features import families
from gs_core.features.data import DataSpec, FilesInMemory
from gs_core.features.families import (
    CaneYield,
    CullingRule,
    FamiliesResult,
    FamiliesSpec,
    NetworkSettings,
    PickingRules,
    PlantFile,
    PlantOptions,
    QuotaRule,
    Quotas,
    SelectorResult,
    SelectorSpec,
)
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants
from tests.fields import families_of, field
from tests.refusals import refused, said
from tests.support import source

PLANTS = """family,rep,plant,height,smut,decision
A,1,1,2.5,none,select
A,1,2,2.0,some,
A,2,3,1.0,none,discard
B,2,1,3.0,none,
B,2,2,2.8,none,
"""


def without_key(stored, key):
    """Give an encoded result as a release that did not write this key of the summary stored it."""
    summary = json.loads(stored.summary_json)
    del summary[key]
    return replace(stored, summary_json=json.dumps(summary))


def plant_file(content=PLANTS):
    files = FilesInMemory()
    return PlantFile(files.add(source(content))), files


@pytest.fixture
def plants():
    entry, files = plant_file()
    return entry.read(files)


@pytest.fixture(scope="module")
def ranking():
    return families_of(field(sites=("A", "B"), n_lines=20)[0].rename(columns={"line": "family"}))


def test_a_ranking_starts_from_the_last_but_forgets_what_was_said_of_other_traits():
    last = FamiliesSpec(DataSpec(), ("brix",), lower_is_better=True, kept=("a",), screened=False, transformation="log")
    assert families.propose_traits(["stalks", "brix"], None, last) == ["brix"]
    assert families.propose_traits(["stalks"], None, last) == []
    assert families.propose_traits(["cane", "brix"], CaneYield("stalks", "weight", 5), last) == ["cane"]
    assert last.for_traits(["brix"]) == last
    assert last.for_traits(["stalks"]) == FamiliesSpec(DataSpec(), ("stalks",), lower_is_better=True)


def test_quotas_give_their_gain_and_name_picked_families_below_the_mean(ranking):
    best, worst = ranking.effects.index[[0, -1]]
    quotas = Quotas(ranking, QuotaRule("picked", picked=(best, worst)))
    assert quotas.table.set_index("family")["quota"].loc[lambda quota: quota > 0].to_dict() == {best: 16}
    assert quotas.passed_over == [worst]
    assert quotas.expected_gain == pytest.approx(ranking.effects[best])
    assert quotas.relative_gain == pytest.approx(ranking.effects[best] / ranking.summary.mean)
    near_zero = replace(ranking, summary=replace(ranking.summary, mean=0.1))
    assert Quotas(near_zero, quotas.rule).relative_gain is None


def test_a_scoring_sheet_has_the_chosen_families_plots_at_the_chosen_sites(ranking):
    quotas = Quotas(ranking, QuotaRule())
    assert quotas.proposed_traits == ("yield",)
    assert len(quotas.scoring_sheet(["vigour"])) == 2 * 6 * 10
    sheet = quotas.scoring_sheet(["vigour"], sites=["B"], plants_in_a_plot=4)
    assert sheet.groupby(["site", "family"]).size().to_dict() == {("B", name): 12 for name in ranking.effects.index[:2]}


def test_a_stored_ranking_with_no_p_value_keeps_its_quotas(ranking):
    by_chance = replace(ranking, summary=replace(ranking.summary, p_value=0.3))
    assert Quotas(by_chance, QuotaRule()).expected_gain is None
    stored = without_key(by_chance.encoded(), "p_value")
    del stored.tables["set_aside"]
    assert Quotas(FamiliesResult.decoded(stored), QuotaRule()).by_family.max() == 16


def test_the_accuracy_is_known_only_if_the_truth_has_every_family(ranking):
    truth = field(n_lines=20)[1].to_frame("yield")
    assert ranking.accuracy(truth) > 0.85
    assert ranking.accuracy(truth.iloc[1:]) is None


def test_individual_blups_put_the_lowest_first_where_less_is_better():
    plots = field(n_lines=20)[0].rename(columns={"line": "family"}).drop(columns=["row", "col"])
    trees = plots.merge(pd.DataFrame({"plant": range(4)}), how="cross")
    trees["yield"] += np.random.default_rng(0).normal(0, 1.3, len(trees))
    quotas = Quotas(families_of(trees, lower_is_better=True), QuotaRule())
    full_sibs = families.rank_individuals(quotas, "full-sib")
    assert full_sibs.plants["blup"].is_monotonic_increasing
    lowest = full_sibs.plants.head(quotas.by_family.sum())
    assert full_sibs.agreement.counts["blupi"].to_dict() == lowest["family"].value_counts().to_dict()
    assert 0 < full_sibs.heritability < 1
    assert not full_sibs.notes
    half_sibs = families.rank_individuals(quotas, "half-sib")
    assert half_sibs.heritability == 1
    assert len(half_sibs.notes) == 1


def test_a_selector_starts_from_the_last_as_far_as_the_file_allows(plants):
    entry, _ = plant_file()
    assert families.propose_selector(entry, plants, None) == SelectorSpec(entry, ("height", "smut"))
    last = SelectorSpec(entry, ("height", "brix"), {"height": "size", "brix": ""}, ("9",), seed=3)
    assert families.propose_selector(entry, plants, last) == SelectorSpec(
        entry, ("height",), {"height": ""}, ("1",), seed=3
    )
    one_replicate = replace(plants, decisions=plants.decisions.where(plants.decisions == 1))
    assert families.propose_selector(entry, one_replicate, last).train_replicates == ()


def test_the_method_that_errs_least_is_proposed_with_the_scores_of_that_choice():
    seedlings = simulate_plants(np.full(120, 0.5), np.random.default_rng(0))
    entry, files = plant_file(seedlings)
    result = families.run_selector(
        SelectorSpec(entry, CANE_TRAITS, n_folds=3, network=NetworkSettings((3,), 10, 1)), files
    )
    stored = result.encoded()
    assert SelectorResult.decoded(stored).summary == result.summary
    best = result.methods[result.metrics["error_rate"].idxmin()]
    assert list(result.offered) == ["Neural network", "Logistic regression"]
    assert result.offered[best.title] == result.proposed == replace(best, scores=result.summary.scores_of_choice)
    assert SelectorResult.decoded(without_key(stored, "scores_of_choice")).proposed == best


def test_a_column_has_one_role():
    assert families.roles_by_column({"family": "cross", "plot": "no"}) == {"cross": "family", "no": "plot"}
    with refused("plant_file.column_twice", columns=["no"]):
        families.roles_by_column({"plant": "no", "plot": "no"})


def test_only_unusual_meanings_of_words_are_kept():
    options = PlantOptions(meanings={"yes": "discard", "elsewhere": "select"})
    words = families.decision_words(pd.Series(["Yes", "Yes", "YES", "zz", ""]), options)
    assert [(word.spelling, word.n_rows, word.usual) for word in words] == [("Yes", 3, "select"), ("zz", 1, None)]
    meanings = families.with_meanings(options, words, ["select", "discard"]).meanings
    assert meanings == {"elsewhere": "select", "zz": "discard"}


def test_ticks_add_up_and_can_be_cleared(plants):
    entry, files = plant_file()
    first, second = plants.labels.index[:2]
    ticked = families.with_ticks(families.with_ticks(entry, plants, {first: False}), plants, {second: True})
    assert ticked.read(files).decisions[[first, second]].tolist() == [0, 1]
    assert families.without_ticks(ticked) == entry


def test_a_field_list_applies_the_rules_that_fit_its_file_and_says_what_is_short(plants):
    scores = pd.DataFrame({"probability": [0.2, 0.9, 0.9, 0.8, 0.7], "doubt": ""}, index=plants.labels.index)
    culling = (CullingRule("smut", barred=("some",)), CullingRule("height", least=0.5), CullingRule("brix", least=18))
    quotas = pd.Series({"A": 2, "B": 1, "C": 3})
    field_list = families.make_field_list(plants, scores, quotas, PickingRules(culling))
    assert field_list.picked()[["family", "plant", "height"]].to_numpy().tolist() == [["A", "1", 2.5], ["B", "1", 3.0]]
    assert set(field_list.left_out()["reason"]) == {
        Message("picking.culled", trait="smut"),
        Message("picking.discarded"),
        Message("picking.quota_full"),
    }
    assert (field_list.n_picked, field_list.n_empty_places) == (2, 4)
    absent, unbroken = field_list.rule_notes
    assert said(absent, "picking.rule_not_applied", traits=["brix"])
    assert said(unbroken, "picking.rule_unbroken", traits=["height"])
    unscored, short = field_list.quota_notes
    assert said(unscored, "picking.families_absent", families=["C"])
    assert said(short, "picking.quotas_left_short", families=["A"])
    without_quotas = families.make_field_list(plants, scores, None, PickingRules(culling))
    assert (without_quotas.n_picked, without_quotas.balance) == (3, None)


def test_rules_and_classes_that_a_file_lacks_are_kept_for_other_files(plants):
    brix = CullingRule("brix", least=18)
    smut = CullingRule("smut", barred=("severe",))
    rules = PickingRules((brix, smut))
    assert families.traits_to_cull_on(rules, plants) == ["height", "smut", "brix"]
    assert families.classes_to_bar(smut, plants) == ["none", "severe", "some"]


def test_quotas_apply_if_any_family_was_ranked(plants, ranking):
    assert families.quotas_apply(plants, pd.Series({"A": 0}))
    assert not families.quotas_apply(plants, pd.Series({"C": 3}))
    with_check = replace(ranking, values=ranking.values.replace({"family": {"L000": "A"}}))
    assert said(families.unranked_notes(plants, with_check), "picking.unranked_families", families=["B"])
