"""The choices that crosses, mating plans and training sets start with."""

from dataclasses import replace

import pandas as pd
import pytest

from gs_core.domain.traits import Target
from gs_core.features import crosses
from gs_core.features.crosses import CrossesResult, CrossesSpec, MatingRules
from gs_core.features.crosses.mating_rules import default_rules, with_edit
from gs_core.features.data import DataSpec, Facts, FilesInMemory, Statement, TraitDirection, load_dataset
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, ModelChoice, PredictionSpec
from tests.refusals import refused
from tests.support import data_spec, small_files

FILES = FilesInMemory()
TRAITS = ("yield", "height")


@pytest.fixture(scope="module")
def data():
    return data_spec(FILES, small_files(mapped=True))


@pytest.fixture(scope="module")
def predicted(data):
    training = PredictionSpec(data, (), (ModelChoice("gblup"),))
    return crosses.run_crosses(CrossesSpec(training, {"yield": 1}, ("P01", "P02", "P03", "P04")), FILES)


def proposed(data, draft, trained, *stated):
    facts = Facts([Statement(fact, 1, "", 0) for fact in stated], 1, None)
    return crosses.propose_crosses(data, TRAITS, draft, trained, facts)


def test_with_nothing_chosen_the_default_model_crosses_existing_lines_for_the_first_trait(data):
    spec = proposed(data, None, []).spec
    assert spec == CrossesSpec(PredictionSpec(data, (), DEFAULT_MODELS), {"yield": 1}) and not spec.all_lines


def test_the_newest_run_gives_the_trait_and_the_newest_on_these_files_the_model(data):
    elsewhere = PredictionSpec(DataSpec(), ("height",), (ModelChoice("rkhs"),), ("height",))
    here = PredictionSpec(data, ("yield",), (ModelChoice("gblup"),))
    with_check = replace(data, checks=("P01",))
    proposal = proposed(with_check, None, [elsewhere, here])
    assert proposal.spec == CrossesSpec(replace(here, data=with_check), {"height": -1})
    assert proposal.targets == {"yield": Target("more"), "height": Target("less")}
    stated = proposed(data, None, [elsewhere], TraitDirection("height", "optimum", 88))
    assert stated.targets["height"] == Target("optimum", 88)


def test_a_draft_keeps_its_choices_and_no_trait_replaces_a_lost_one(data):
    training = PredictionSpec(DataSpec(), (), (), rank_families=("F01",))
    draft = CrossesSpec(training, {"gone": 1, "height": -0.5}, top=7, progeny="ril")
    proposal = proposed(data, draft, [])
    assert proposal.spec == replace(draft, training=PredictionSpec(data, (), DEFAULT_MODELS, rank_families=("F01",)))
    assert proposal.traits == ["height"]
    chosen = proposal.for_traits({"height": -1}, proposal.targets, dict.fromkeys(TRAITS, Adjustment()))
    assert list(chosen.training.adjustments) == ["height"]
    assert proposed(data, replace(draft, weights={"gone": 1}), []).traits == []


def test_a_trait_added_to_an_index_counts_one_for_each_sd(data):
    phenotypes = load_dataset(data, FILES).phenotypes
    proposal = proposed(data, CrossesSpec(PredictionSpec(data, (), ()), {"gone": 1, "height": -0.5}), [])
    sd = phenotypes.records_of("yield").groupby("line")["value"].mean().std()
    assert proposal.index_weight("yield", phenotypes) == pytest.approx(1 / sd, rel=0.1)
    assert proposal.index_weight("height", phenotypes) == -0.5


def test_a_projects_rules_are_cut_down_to_the_parents_of_a_run(predicted):
    known = MatingRules(2, male_sterile=("P01", "P09"), forbidden={"P02": ("P03", "P09"), "P09": ("P01",)})
    rules = crosses.among_parents(known, predicted.parent_names)
    assert rules == MatingRules(2, male_sterile=("P01",), forbidden={"P02": ("P03",)})
    crosses.check_rules(predicted, rules)
    with refused("mating.unknown_parents", lines=["P09"]):
        crosses.check_rules(predicted, known)


def test_an_edit_changes_only_what_is_known_of_its_own_parents():
    known = MatingRules(uses={"A": 1, "X": 0}, male_sterile=("A", "X"), forbidden={"A": ("B", "X"), "X": ("A",)})
    edited = MatingRules(5, male_sterile=("B",), forbidden={"A": ("C",)})
    expected = MatingRules(5, uses={"X": 0}, male_sterile=("X", "B"), forbidden={"A": ("C", "X"), "X": ("A",)})
    assert with_edit(known, edited, ["A", "B", "C"]) == expected


@pytest.mark.parametrize(
    ("n_with_sd", "merit", "offered"),
    [(4, "usefulness", ["usefulness", "mean"]), (3, "mean", ["usefulness", "mean"]), (0, "mean", ["mean"])],
)
def test_a_plan_goes_by_usefulness_if_most_crosses_have_one(predicted, n_with_sd, merit, offered):
    table = predicted.crosses
    fewer = replace(predicted, crosses=table.assign(usefulness=table["usefulness"].where(table.index < n_with_sd)))
    assert default_rules(fewer).merit == merit
    assert crosses.available_merits(fewer) == offered


def test_a_training_set_adds_to_the_records_unless_hardly_a_line_is_untested(tables):
    files = FilesInMemory()
    data = data_spec(files, tables)
    spec = crosses.propose_training_set(data, dataset := load_dataset(data, files), ["gone", "height"])
    assert spec.trait == "height"
    assert spec.size == len(crosses.known_and_candidates(spec, dataset)[1]) // 3

    calls = tables["genotypes"]
    tested = tables["phenotypes"].dropna(subset="yield")["line"]
    data = data_spec(files, tables | {"genotypes": calls[calls["line"].isin(tested)]})
    assert crosses.propose_training_set(data, load_dataset(data, files)).trait is None


def test_predicted_crosses_are_read_back_as_they_were_written(predicted):
    decoded = CrossesResult.decoded(predicted.encoded())
    assert decoded.summary == predicted.summary
    pd.testing.assert_frame_equal(decoded.crosses, predicted.crosses)
