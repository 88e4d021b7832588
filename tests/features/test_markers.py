"""What a scan starts with, how its result is stored, and what it hands over to prediction."""

import json
from dataclasses import replace

import numpy as np
import pytest

from gs_core.domain.traits import Target
from gs_core.features import markers
from gs_core.features.data import FilesInMemory, MarkerRules, load_dataset
from gs_core.features.markers import BlockRules, MarkersResult, MarkersSpec, Predictors, TraitFindings
from gs_core.features.prediction import Adjustment, ModelChoice, PredictionSpec
from tests.refusals import refused
from tests.support import data_spec, small_files

FILES = FilesInMemory()
TRAITS = ("yield", "height")


@pytest.fixture(scope="module")
def data():
    return data_spec(FILES, small_files(mapped=True))


@pytest.fixture(scope="module")
def dataset(data):
    return load_dataset(data, FILES)


@pytest.fixture(scope="module")
def result(data):
    training = PredictionSpec(data, TRAITS, (), ("height",))
    return markers.run_markers(MarkersSpec(training, leave_out=False, permutations=19), FILES)


def test_a_scan_starts_from_the_last_scan_or_else_from_the_draft_for_training(data):
    assert markers.propose_markers(data, TRAITS, None, None) == MarkersSpec(PredictionSpec(data, ("yield",), ()))
    draft = PredictionSpec(data, ("gone", "height"), (ModelChoice("rkhs"),), ("height",))
    expected = PredictionSpec(data, ("height",), (), ("height",))
    assert markers.propose_markers(data, TRAITS, None, draft).training == expected
    earlier = MarkersSpec(PredictionSpec(data, TRAITS, ()), BlockRules("windows"), permutations=0)
    assert markers.propose_markers(data, TRAITS, earlier, draft) == earlier


def test_a_scan_takes_a_raised_limit_on_frequency_and_its_own_traits_adjustments(data):
    assert not markers.scan_filter(data, 5).by_frequency
    assert markers.scan_filter(replace(data, markers=MarkerRules(min_maf=0.2)), 5).by_frequency
    training = markers.scan_training(data, {"height": Target()}, dict.fromkeys(TRAITS, Adjustment()))
    assert list(training.adjustments) == ["height"]


def test_the_summary_is_read_back_whole_and_names_an_absent_family_effect(result):
    stored = result.encoded()
    assert json.loads(stored.summary_json)["traits"]["yield"]["family_effect"] is None
    assert MarkersResult.decoded(stored).summary == result.summary


@pytest.mark.parametrize(("trait", "sign"), [("yield", 1), ("height", -1)])
def test_the_better_allele_follows_the_direction_of_the_trait(result, trait, sign):
    findings = TraitFindings(result, trait)
    gains = sign * findings.markers.set_index("marker")["effect"]
    assert findings.better_allele(gains.idxmax()) == markers.COUNTED
    assert findings.better_allele(gains.idxmin()) != markers.COUNTED


def test_important_blocks_are_those_above_the_threshold_of_any_trait(result):
    tests = result.block_tests
    limits = tests["trait"].map(lambda trait: result.summary.traits[trait].importance_threshold)
    expected = tests.loc[tests["importance"] > limits, "block"].value_counts().to_dict()
    assert expected
    assert TraitFindings(result, "yield").important_blocks().set_index("block")["traits"].to_dict() == expected


def test_a_run_without_haplotypes_says_so(result):
    with refused("blocks.no_haplotypes"):
        TraitFindings(replace(result, block_tests=None), "yield").important_blocks()


def test_a_region_stays_on_its_chromosome_and_has_every_pair(result, dataset):
    places = result.places[result.places["chromosome"] == result.places["chromosome"][0]]
    assert markers.markers_around(places, -1, 4).equals(places[:4])
    assert markers.markers_around(places, np.inf, 4).equals(places[-4:])
    pairs = markers.ld_between(dataset.genotypes, places[:4])
    assert len(pairs) == len({frozenset(pair) for pair in zip(pairs["marker"], pairs["other"], strict=True)}) == 6


def test_markers_to_fix_join_those_of_the_draft(result, data, dataset):
    draft = PredictionSpec(data, TRAITS, (), fixed_markers=("a", "b"), predictors=Predictors("tags"))
    spec = markers.with_fixed_markers(draft, result.summary.spec, "height", ["b", "c"])
    assert (spec.traits, spec.fixed_markers, spec.predictors) == (("height",), ("a", "b", "c"), Predictors())
    assert markers.takes_fixed_markers(dataset, spec.models)
    assert not markers.takes_fixed_markers(dataset, [ModelChoice("gblup")])


def test_a_marker_under_the_limit_on_frequency_cannot_be_fixed(result, dataset):
    rarest = result.markers.set_index("marker")["frequency"].idxmin()
    assert markers.is_too_rare_to_fix(dataset.genotypes, [rarest], MarkerRules(min_maf=0.4))
    assert not markers.is_too_rare_to_fix(dataset.genotypes, [rarest], MarkerRules(min_maf=0))


def test_predictors_need_a_map_and_are_compared_on_the_scans_blocks(data, dataset):
    assert list(markers.predictor_kinds(dataset)) == ["snps", "tags", "haplotypes"]
    assert markers.predictor_kinds(load_dataset(replace(data, map=()), FILES)) == {}
    spec = markers.comparison_spec(MarkersSpec(PredictionSpec(data, TRAITS, ()), BlockRules("windows")), "height")
    assert spec.traits == ("height",)
    assert spec.predictors.blocks == BlockRules("windows")
    assert spec.validation.all_predictors
