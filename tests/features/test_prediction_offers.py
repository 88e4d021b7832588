"""What is offered for training, and what is shown of a finished fit, as the pages get it from the feature."""

from dataclasses import replace

import pandas as pd
import pytest

from gs_core.features.data import load_dataset
from gs_core.features.prediction import (
    Adjustment,
    EnvironmentReport,
    FitResult,
    ModelChoice,
    PredictionResult,
    PredictionSpec,
    Validation,
    candidate_families,
    headline,
    helper_offer,
    model_offer,
    proposed_traits,
    training_adjustments,
    validation_offer,
)
from tests.support import FilesReadOnce, analyse, assert_same_outcome, data_spec, small_files, small_series


def spec_and_dataset(tables):
    files = FilesReadOnce()
    data = data_spec(files, tables)
    return PredictionSpec(data, ("yield",), (ModelChoice("gblup"),)), load_dataset(data, files)


def offered_models(dataset, traits):
    offer = model_offer(dataset, traits)
    others = [entry for entries in offer.others.values() for entry in entries]
    return [entry.name for entry in (*offer.recommended, *others)]


@pytest.fixture(scope="module")
def validated():
    return analyse(small_files(), "combined", validation=Validation(n_folds=3))


def test_models_are_offered_once_and_only_where_the_data_meet_their_needs():
    _, dataset = spec_and_dataset(small_files())
    names = offered_models(dataset, ["yield"])
    assert len(names) == len(set(names)) and "gblup" in names
    assert not {"hybrid", "single-step"} & set(names)
    _, without_markers = spec_and_dataset({"phenotypes": small_files()["phenotypes"]})
    assert "gblup" not in offered_models(without_markers, ["yield"])


def test_traits_and_helpers_follow_the_data_and_the_models():
    spec, dataset = spec_and_dataset(small_files())
    assert proposed_traits(dataset, ["gone", "height"]) == ["height"]
    assert proposed_traits(dataset, ["gone"]) == []
    assert proposed_traits(dataset, []) == ["yield"]
    assert helper_offer(dataset, ["yield"], spec.models) is None
    assert helper_offer(dataset, ["yield"], [ModelChoice("multitrait-gblup")]) == ["height"]


def test_records_kept_for_training_join_those_kept_for_a_trait():
    chosen = {"yield": Adjustment(kept=("a",), transformation="log")}
    adjustments = training_adjustments(["yield", "height"], chosen, Adjustment(kept=("b", "a"), screened=False))
    assert adjustments == {
        "yield": Adjustment(kept=("a", "b"), screened=False, transformation="log"),
        "height": Adjustment(kept=("b", "a"), screened=False),
    }


def test_schemes_and_folds_follow_the_families_to_train_on():
    spec, dataset = spec_and_dataset(small_files())
    families = tuple(family for family in candidate_families(dataset) if family)
    offer = validation_offer(replace(spec, train_families=families[:3]), dataset)
    assert "new-families" in offer.schemes and not {"replay", "new-parents"} & set(offer.schemes)
    assert (offer.proposed_folds("new-families", 5), offer.proposed_folds("kfold", 5)) == (3, 5)
    assert "new-families" not in validation_offer(replace(spec, train_families=families[:1]), dataset).schemes


def test_the_options_of_a_scheme_follow_what_auto_stands_for():
    spec, dataset = spec_and_dataset(small_series())
    offer = validation_offer(spec, dataset)
    assert offer.resolve("auto") == "replay" and not offer.draws_folds("auto") and offer.draws_folds("kfold")
    assert offer.allows_past_weather("forward") and not offer.allows_past_weather("auto")
    with_helpers = replace(offer, has_helpers=True)
    assert with_helpers.allows_known_helpers("kfold") and not with_helpers.allows_known_helpers("auto")


def test_a_result_comes_back_from_its_encoded_form_with_its_working_table(validated):
    encoded = validated.encoded()
    assert list(encoded.working_tables) == ["error_factors"] and "error_factors" not in encoded.tables
    decoded = PredictionResult.decoded(encoded)
    assert_same_outcome(decoded, validated)
    pd.testing.assert_frame_equal(decoded.error_factors, validated.error_factors)


def test_the_headline_leads_within_families_and_ends_with_the_family_mean(validated):
    r = validated.metrics.query("metric == 'r'").set_index(["model", "scope"])["value"]
    shown = headline(FitResult(validated, "yield", "combined"))
    expected = [r["combined", "within-family"], r["combined", "pooled"], r["family-mean", "pooled"]]
    assert [figure.r for figure in shown.figures] == expected and shown.caution is None


def test_rankings_across_environments_follow_the_direction_of_the_trait():
    result = analyse(small_series(), "reaction-norm", lower_is_better=("yield",))
    report = EnvironmentReport(FitResult(result, "yield", "reaction-norm"))
    chosen = report.tested_environments[:2]
    means = report.cells[report.cells["environment"].isin(chosen)].groupby("line")["gebv"].mean()
    assert report.ranking_in(chosen).set_index("rank").at[1, "line"] == means.idxmin()
    first = report.cells[report.cells["environment"] == chosen[0]].set_index("line")["gebv"]
    assert report.winners().set_index("environment").at[chosen[0], "best"] == first.idxmin()
