import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn

from gs_core.domain.alleles import COMPLEMENT
from gs_core.features.common.fitted import model_files, save_models
from gs_core.features.data.files import DataSpec, GenotypeFile
from gs_core.features.prediction.run import run_prediction
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.features.scoring import ScoringSpec, run_scoring
from gs_core.ingest.archives import zipped
from gs_core.methods.catalogue import CATALOGUE
from gs_core.methods.composite.predictors import Predictors
from gs_core.methods.genetics.qc import MarkerRules
from tests.refusals import refused, said
from tests.support import (
    FilesReadOnce,
    data_spec,
    dosages_in,
    files_for,
    gebv_of,
    quick,
    source,
    winnow,
    with_fixed_markers,
    with_relatives,
)
from tests.writers import WRITERS, swapped, vcf, with_letters

ALL_SNPS = Predictors()


class Trained:
    def __init__(self, tables, folder, model="gblup", *, letters=True, predictors=ALL_SNPS, hasty=False, **rules):
        self.calls, self.files = with_letters(dosages_in(tables)), FilesReadOnce()
        data = data_spec(self.files, tables | ({"genotypes": vcf(self.calls).whole()} if letters else {}))
        self.spec = PredictionSpec(replace(data, markers=MarkerRules(**rules)), ("yield",), (quick(model, hasty),))
        self.spec = with_fixed_markers(replace(self.spec, predictors=predictors), tables)
        outcome = run_prediction(self.spec, self.files)
        save_models(outcome.models, folder)
        self.ranking = outcome.tables["ranking"].set_index("line")
        self.fitted, self.gebv = self.files.add(zipped("model.zip", model_files(folder))), gebv_of(outcome)

    def score(self, file, **choices):
        return run_scoring(
            ScoringSpec(self.fitted, DataSpec((GenotypeFile(self.files.add(file)),)), **choices), self.files
        )


@pytest.fixture
def trained(tables, tmp_path):
    return Trained(tables, tmp_path / "model")


def jumbled(calls):
    generator = np.random.default_rng(1)
    return swapped(calls.at_markers(generator.permutation(calls.markers).tolist()), slice(0, None, 3))


@pytest.mark.parametrize("model", [name for name, entry in CATALOGUE.items() if entry.scores_new_lines])
def test_every_model_scores_shuffled_and_swapped_markers_as_it_ranked_them(model, tmp_path, quick_members):
    trained = Trained(files_for(model)(), tmp_path, model, hasty=True)
    assert trained.gebv.std() > 0.001
    scores = gebv_of(trained.score(vcf(jumbled(trained.calls))))
    np.testing.assert_allclose(scores, trained.gebv[scores.index], atol=1e-4)


def test_a_model_of_the_pedigree_alone_scores_no_markers(tmp_path):
    trained = Trained(files_for("pedigree-blup")(), tmp_path, "pedigree-blup")
    with refused("scoring.needs_parents"):
        trained.score(vcf(trained.calls))


@pytest.mark.parametrize("name", ["hapmap", "bed", "ped", "raw", "letters", "dart, two rows", "kasp long"])
def test_a_few_candidates_in_another_format_get_the_same_values(trained, name):
    few = jumbled(trained.calls).select(trained.calls.lines[-4:])
    found = gebv_of(trained.score(WRITERS[name](few)))
    np.testing.assert_allclose(found, trained.gebv[found.index], atol=1e-6)


def test_markers_under_other_names_are_found_by_position(trained):
    calls = jumbled(trained.calls)
    renamed = replace(
        calls,
        markers=tuple(f"new{name}" for name in calls.markers),
        places=tuple(f"Chr0{place}" for place in calls.places),
    )
    outcome = trained.score(vcf(renamed))
    np.testing.assert_allclose(gebv_of(outcome), trained.gebv, atol=1e-6)
    assert set(outcome.tables["markers"]["matched_by"]) == {"position"}
    assert said(outcome.summary.notes, "scoring.strand_trusted")


def test_on_the_other_strand_ambiguous_markers_are_left_out(trained):
    calls = trained.calls
    turned = {name: tuple(map(COMPLEMENT.get, getattr(calls, name))) for name in ("counted_alleles", "other_alleles")}
    outcome = trained.score(vcf(jumbled(replace(calls, **turned))))
    report = outcome.tables["markers"]
    assert report.groupby("ambiguous_strand")["status"].agg(set).to_dict() == {
        False: {"other strand"},
        True: {"strand unknown"},
    }
    clear = calls.at_markers(report.loc[~report["ambiguous_strand"], "marker"])
    np.testing.assert_allclose(gebv_of(outcome), gebv_of(trained.score(vcf(clear))), atol=1e-6)


def test_another_panel_shows_its_overlap_and_a_refit_does_better(tables, tmp_path):
    trained = Trained(tables, tmp_path, imputation="mean")
    half = vcf(trained.calls.at_markers(trained.calls.markers[::2]))
    plain, refitted = trained.score(half), trained.score(half, refit=trained.spec)
    assert plain.summary.marker_overlap.shared / plain.summary.marker_overlap.in_model == pytest.approx(0.5, abs=0.05)
    assert plain.summary.fits[0].agreement == pytest.approx(gebv_of(plain).corr(trained.gebv), abs=0.02)
    assert (gebv_of(refitted) - trained.gebv).std() < (gebv_of(plain) - trained.gebv).std()
    assert plain.tables["ranking"]["reliability"].isna().all()
    assert refitted.tables["ranking"]["reliability"].notna().all()
    with refused("scoring.overlap_too_small"):
        trained.score(vcf(trained.calls.at_markers(trained.calls.markers[::10])), refit=trained.spec)


def test_strangers_are_flagged_and_lines_with_hardly_a_call_are_not_scored(trained):
    dosages = trained.calls.dosages.copy()
    dosages[0], dosages[1, 5:] = 2 * np.random.default_rng(0).integers(0, 2, dosages.shape[1]), -128
    ranking = trained.score(vcf(replace(trained.calls, dosages=dosages))).tables["ranking"].set_index("line")
    assert ranking.at[trained.calls.lines[0], "unlike_training"]
    assert ranking["unlike_training"].mean() < 0.05
    assert trained.calls.lines[1] not in ranking.index


def test_numbers_that_may_count_other_alleles_are_refused_until_confirmed(tables, trained, tmp_path):
    numbers = source(tables["genotypes"])
    with refused("scoring.alleles_on_one_side"):
        trained.score(numbers)
    np.testing.assert_allclose(gebv_of(trained.score(numbers, same_alleles=True)), trained.gebv, atol=1e-6)
    numeric, calls = Trained(tables, tmp_path, letters=False), trained.calls.to_frame()
    for frame, message in ((2 - calls, "scoring.alleles_seem_opposed"), (calls.clip(upper=1), "scoring.other_coding")):
        with refused(message):
            numeric.score(source(frame.reset_index()))


def test_a_model_that_filled_from_neighbours_does_so_for_candidates(tables, tmp_path):
    calls = dosages_in(tables)
    gapped = calls.mask(np.random.default_rng(0).random(calls.shape) < 0.25)
    errors = {}
    for method in ("mean", "knn"):
        trained = Trained(tables, tmp_path, imputation=method)
        errors[method] = (gebv_of(trained.score(vcf(with_letters(gapped)))) - trained.gebv).std()
    assert errors["knn"] < 0.8 * errors["mean"]


def test_the_command_scores_a_file_of_genotypes_alone(trained, tmp_path, capsys):
    (tmp_path / "new.vcf").write_bytes(vcf(jumbled(trained.calls)).whole())
    flags = ["--fitted", tmp_path / "model", "--genotypes", tmp_path / "new.vcf", "--out", tmp_path / "out"]
    assert winnow("score", *flags) == 0
    ranking = pd.read_csv(tmp_path / "out/ranking.csv")
    assert list(ranking)[:6] == ["rank", "line", "trait", "gebv", "reliability", "phenotyped"]
    np.testing.assert_allclose(ranking["gebv"], trained.gebv.sort_values(ascending=False), atol=1e-6)
    (tmp_path / "model/fit-0.safetensors").write_bytes(b"cut")
    assert winnow("score", *flags) == 2
    assert "damaged" in capsys.readouterr().err


def test_one_inbred_line_on_the_other_strand_is_recognised(trained):
    line = trained.calls.select(trained.calls.lines[:1])
    line = replace(line, dosages=np.where(line.dosages == 1, 2, line.dosages))
    turned = {name: tuple(map(COMPLEMENT.get, getattr(line, name))) for name in ("counted_alleles", "other_alleles")}
    outcome = trained.score(WRITERS["letters"](replace(line, **turned)))
    report = outcome.tables["markers"]
    clear = line.at_markers(report.loc[~report["ambiguous_strand"], "marker"])
    np.testing.assert_allclose(gebv_of(outcome), gebv_of(trained.score(vcf(clear))), atol=1e-6)


def test_another_panel_under_the_same_marker_names_is_refused(tables, trained):
    with refused("scoring.other_panel"):
        trained.score(vcf(with_letters(dosages_in(tables), seed=5)))
    with refused("scoring.other_panel", alleles="Alt/Ref"):
        trained.score(WRITERS["dartag"](trained.calls))


@pytest.mark.parametrize(
    "predictors", [Predictors("tags"), Predictors("haplotypes"), Predictors("haplotypes", top_blocks=9)]
)
@pytest.mark.parametrize("model", ["gblup", "random-forest"])
def test_a_model_on_tags_or_haplotypes_scores_snps(mapped, tmp_path, model, predictors):
    trained = Trained(mapped, tmp_path, model, predictors=predictors)
    np.testing.assert_allclose(gebv_of(trained.score(vcf(jumbled(trained.calls)))), trained.gebv, atol=1e-4)
    assert trained.gebv.corr(mapped["true_values"].set_index("line")["yield"]) > 0.6


BOTH_VALUES = ["gebv", "reliability", "gebv_low", "breeding_value", "breeding_value_reliability", "breeding_value_high"]


def scores_of(outcome):
    return outcome.tables["ranking"].set_index("line")


def with_ungenotyped_lines():
    """With a pedigree, without the markers of every fifth line, and with a family effect that markers barely see."""
    tables = dict(with_relatives())
    del tables["omics"]
    records = tables["phenotypes"]
    extra = records["family"].map({"F01": 6, "F02": -6, "F03": 4}).fillna(0)
    genotypes = tables["genotypes"][np.arange(len(tables["genotypes"])) % 5 > 0]
    return tables | {"phenotypes": records.assign(**{"yield": records["yield"] + extra}), "genotypes": genotypes}


@pytest.mark.parametrize("model", ["combined", "auto"])
def test_candidates_in_the_pedigree_get_both_values_as_the_run_ranked_them(model, tmp_path, quick_members):
    trained = Trained(with_ungenotyped_lines(), tmp_path, model, hasty=True)
    untested = trained.ranking.index[~trained.ranking["phenotyped"]].intersection(trained.calls.lines)
    scores = scores_of(trained.score(vcf(trained.calls.select(untested[:7]))))
    assert len(scores) == 7 and scores[BOTH_VALUES].notna().all(axis=None)
    np.testing.assert_allclose(scores[BOTH_VALUES], trained.ranking.loc[scores.index, BOTH_VALUES], atol=1e-4)


@pytest.mark.parametrize("model", ["combined", "auto"])
@pytest.mark.parametrize("tested", [True, False])
def test_lines_genotyped_after_training_are_scored_as_if_trained_with_their_markers(
    tmp_path, model, tested, quick_members
):
    """Two families have records and a pedigree. The markers of their tested, or their untested, lines come later."""
    tables = dict(with_relatives())
    del tables["omics"]
    genotypes, calls = tables["genotypes"], with_letters(dosages_in(tables))
    in_late_family = genotypes["family"].isin(["F02", "F05"])
    is_late = in_late_family & (genotypes["line"].isin(tables["phenotypes"]["line"]) == tested)
    late = list(genotypes.loc[is_late, "line"])
    trained = Trained(tables | {"genotypes": genotypes[~in_late_family]}, tmp_path, model, hasty=True)
    # Auto has no held-out predictions of a line that was tested without markers, and leaves it the default's value.
    twin = "combined" if tested else model
    again = Trained(tables | {"genotypes": genotypes[~in_late_family | is_late]}, tmp_path, twin, hasty=True)
    scores = scores_of(trained.score(vcf(calls.select(late)))).loc[late]
    gap, gap_without_markers = ((own["gebv"] - again.gebv).loc[late].std() for own in (scores, trained.ranking))
    assert gap < 0.25 * gap_without_markers
    assert scores["reliability"].mean() == pytest.approx(again.ranking.loc[late, "reliability"].mean(), abs=0.05)
    assert list(scores["phenotyped"].unique()) == [tested]


@pytest.mark.parametrize("alone", [True, False])
def test_in_other_models_a_line_tested_without_markers_keeps_its_records(tables, tmp_path, alone):
    trained = Trained(with_ungenotyped_lines(), tmp_path, "single-step")
    late = trained.ranking.index[trained.ranking["phenotyped"]].difference(trained.calls.lines)
    late = late[late.str.startswith("F")]
    calls = with_letters(dosages_in(tables))
    outcome = trained.score(vcf(calls.select(late) if alone else calls))
    scores = scores_of(outcome).loc[late]
    np.testing.assert_allclose(scores["gebv"], trained.gebv[late], atol=1e-4)
    assert scores["phenotyped"].all() and said(outcome.notes, "scoring.tested_without_markers")


def test_on_a_smaller_panel_the_default_model_keeps_its_spread_and_widens_its_intervals(tables, tmp_path):
    trained = Trained(tables, tmp_path, "combined")
    full = trained.ranking[~trained.ranking["phenotyped"]]
    outcome = trained.score(vcf(trained.calls.select(full.index).at_markers(trained.calls.markers[::3])))
    scores = scores_of(outcome).loc[full.index]
    assert (scores["gebv_high"] - scores["gebv"]).mean() > (full["gebv_high"] - full["gebv"]).mean()
    assert 0.85 < scores["gebv"].std() / full["gebv"].std() < 1.1
    truth = tables["true_values"].set_index("line")["yield"]
    truth -= truth[trained.ranking.index[trained.ranking["phenotyped"]]].mean()
    assert truth[full.index].between(scores["gebv_low"], scores["gebv_high"]).mean() > 0.85
    assert list(outcome.tables) == ["ranking", "markers"]
    assert set(outcome.error_factors["line"]) == set(full.index)


def test_a_panel_that_lacks_an_eighth_of_the_markers_does_not_pull_values_to_the_mean(tables, tmp_path):
    trained = Trained(tables, tmp_path, "combined")
    full = trained.ranking.loc[~trained.ranking["phenotyped"], "gebv"]
    panel = [marker for place, marker in enumerate(trained.calls.markers) if place % 8]
    scores = gebv_of(trained.score(vcf(trained.calls.select(full.index).at_markers(panel))))
    assert scores.std() / full.std() == pytest.approx(1, abs=0.04)


def test_calls_filled_from_neighbours_give_no_intervals_on_a_smaller_panel(tables, tmp_path):
    trained = Trained(tables, tmp_path, "combined", imputation="knn")
    outcome = trained.score(vcf(trained.calls.at_markers(trained.calls.markers[::2])))
    assert scores_of(outcome)[BOTH_VALUES].notna().any().tolist() == [True, False, False, True, False, False]
    assert outcome.error_factors is None


def test_the_commands_write_breeding_values_and_no_error_factors(tables, tmp_path):
    for kind in ("genotypes", "phenotypes"):
        tables[kind].to_csv(tmp_path / f"{kind}.csv", index=False)
    genotypes, records = ["--genotypes", tmp_path / "genotypes.csv"], ["--phenotypes", tmp_path / "phenotypes.csv"]
    assert winnow("predict", *genotypes, *records, "--trait", "yield", "--out", tmp_path / "run") == 0
    assert winnow("score", *genotypes, "--fitted", tmp_path / "run", "--out", tmp_path / "new") == 0
    ranked, scored = (pd.read_csv(tmp_path / name / "ranking.csv") for name in ("run", "new"))
    np.testing.assert_allclose(scored[BOTH_VALUES], ranked[BOTH_VALUES], atol=1e-5)
    assert not list(tmp_path.rglob("error_factors*"))


@pytest.mark.parametrize(
    ("model", "is_refitted"), [("random-forest", True), ("mean", True), ("gblup", False), ("xgboost", False)]
)
def test_a_learner_says_when_it_is_fitted_again_by_another_version(model, is_refitted, tables, tmp_path, quick_members):
    trained = Trained(tables, tmp_path, model, hasty=True)
    assert not said(trained.score(vcf(trained.calls)).notes, "saved_model.other_library")
    stored = json.loads((tmp_path / "model.json").read_text())
    assert stored["fits"][0]["libraries"]["scikit-learn"] == sklearn.__version__
    stored["fits"][0]["libraries"]["scikit-learn"] = "1.0.2"
    (tmp_path / "model.json").write_text(json.dumps(stored))
    trained.fitted = trained.files.add(zipped("model.zip", model_files(tmp_path)))
    notes = trained.score(vcf(trained.calls)).notes
    assert bool(said(notes, "saved_model.other_library", then="1.0.2", now=sklearn.__version__)) == is_refitted
