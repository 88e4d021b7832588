"""The choices that crosses, mating plans and training sets start with."""

from dataclasses import replace

import pandas as pd
import pytest

from gs_core.features import crosses
from gs_core.features.crosses import CrossesResult, CrossesSpec, MatingRules
from gs_core.features.data import DataSpec, FilesInMemory, load_dataset
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, ModelChoice, PredictionSpec
from tests.refusals import refused
from tests.support import data_spec, shortlist_spec, small_files, worked_out

FILES = FilesInMemory()
TRAITS = ("yield", "height")


@pytest.fixture(scope="module")
def data():
    return data_spec(FILES, small_files(mapped=True))


@pytest.fixture(scope="module")
def predicted(data):
    training = PredictionSpec(data, (), (ModelChoice("gblup"),))
    return crosses.run_crosses(CrossesSpec(training, {"yield": 1}, ("P01", "P02", "P03", "P04")), FILES)


def test_with_nothing_chosen_the_default_model_crosses_for_the_first_trait(data):
    expected = CrossesSpec(PredictionSpec(data, (), DEFAULT_MODELS), {"yield": 1})
    assert crosses.propose_crosses(data, TRAITS, None, []).spec == expected


def test_the_newest_run_gives_the_trait_and_the_newest_on_these_data_the_model(data):
    elsewhere = PredictionSpec(DataSpec(), ("height",), (ModelChoice("rkhs"),), ("height",))
    here = PredictionSpec(data, ("yield",), (ModelChoice("gblup"),))
    proposal = crosses.propose_crosses(data, TRAITS, None, [elsewhere, here])
    assert proposal.spec == CrossesSpec(here, {"height": -1})
    assert [proposal.direction(trait) for trait in TRAITS] == [1, -1]


def test_a_draft_keeps_its_choices_less_the_traits_that_the_data_lack(data):
    training = PredictionSpec(DataSpec(), (), (), rank_families=("F01",))
    draft = CrossesSpec(training, {"gone": 1, "height": -0.5}, top=7, progeny="ril")
    proposal = crosses.propose_crosses(data, TRAITS, draft, [])
    current = PredictionSpec(data, (), DEFAULT_MODELS, rank_families=("F01",))
    assert proposal.spec == replace(draft, training=current, weights={"height": -0.5})
    assert proposal.absent_traits == ["gone"]
    adjustments = dict.fromkeys(TRAITS, Adjustment())
    assert list(proposal.training_for(["height"], None, adjustments).adjustments) == ["height"]


def test_a_trait_added_to_an_index_counts_one_for_each_sd(data):
    phenotypes = load_dataset(data, FILES).phenotypes
    draft = CrossesSpec(PredictionSpec(data, (), ()), {"gone": 1, "height": -0.5})
    proposal = crosses.propose_crosses(data, TRAITS, draft, [])
    sd = phenotypes.records_of("yield").groupby("line")["value"].mean().std()
    assert proposal.index_weight("yield", phenotypes) == pytest.approx(1 / sd, rel=0.1)
    assert proposal.index_weight("height", phenotypes) == -0.5


def test_proposed_rules_keep_what_is_known_of_these_parents_and_can_be_run(predicted):
    known = MatingRules(male_sterile=("P01", "P09"), forbidden={"P02": ("P03", "P09"), "P09": ("P01",)})
    rules = crosses.propose_rules(predicted, known)
    assert rules == MatingRules(2, male_sterile=("P01",), forbidden={"P02": ("P03",)})
    crosses.check_rules(predicted, rules)
    with refused("mating.unknown_parents", lines=["P09"]):
        crosses.check_rules(predicted, known)


@pytest.mark.parametrize(
    ("n_with_sd", "merit", "offered"),
    [(4, "usefulness", ["usefulness", "mean"]), (3, "mean", ["usefulness", "mean"]), (0, "mean", ["mean"])],
)
def test_a_plan_goes_by_usefulness_if_most_crosses_have_one(predicted, n_with_sd, merit, offered):
    table = predicted.crosses
    fewer = replace(predicted, crosses=table.assign(sd=table["sd"].where(table.index < n_with_sd)))
    assert crosses.propose_rules(fewer, None).merit == merit
    assert crosses.available_merits(fewer) == offered


def test_a_plan_changes_only_what_is_known_of_its_own_parents():
    known = MatingRules(male_sterile=("A", "X"), forbidden={"A": ("B", "X"), "X": ("A",)})
    rules = MatingRules(5, male_sterile=("B",), forbidden={"A": ("C",)})
    expected = MatingRules(male_sterile=("X", "B"), forbidden={"A": ("C", "X"), "X": ("A",)})
    assert crosses.remember_parents(known, rules, ["A", "B", "C"]) == expected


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


def test_a_shortlist_hands_over_its_lines_and_its_index(project, tables):
    spec = shortlist_spec(project, tables)
    shortlist = worked_out(project, spec)
    data = project.data().spec
    draft = CrossesSpec(PredictionSpec(data, (), ()), {"gone": 1}, progeny="ril")
    handed = crosses.crosses_from_shortlist(shortlist, data, draft)
    assert list(handed.parents) == list(shortlist.entries.query("selected")["entry"])
    weights = [weight for weight in shortlist.gains["own_weight"] if weight]
    assert list(handed.weights.values()) == pytest.approx(weights, rel=1e-3)
    assert handed.progeny == "ril"
    assert crosses.shortlist_parents(shortlist, data.records_only) == ()


def test_predicted_crosses_are_read_back_as_they_were_written(predicted):
    decoded = CrossesResult.decoded(predicted.encoded())
    assert decoded.summary == predicted.summary
    pd.testing.assert_frame_equal(decoded.crosses, predicted.crosses)
