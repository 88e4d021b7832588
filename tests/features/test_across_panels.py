"""Training, scoring and crossing with lines on a sparse panel, against simulated truth."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.features.common.fitted import model_files, save_models
from gs_core.features.crosses import CrossesSpec, TrainingSetSpec, run_crosses, run_training_set
from gs_core.features.crosses.list_fit import fit_again
from gs_core.features.data import DataSpec, FilesInMemory, GenotypeFile, MarkerRules, has_several_panels, load_dataset
from gs_core.features.imputation import is_kept, with_imputed_panels
from gs_core.features.markers import MarkersSpec, run_markers
from gs_core.features.prediction import Adjustment, PredictionSpec, prediction_cost, preview_of, run_prediction
from gs_core.features.scoring import ScoringSpec, run_scoring, saved_models
from gs_core.features.seasons import SeasonsSpec, run_seasons
from gs_core.ingest.archives import zipped
from tests.cheap_panels import programme
from tests.refusals import refused, said
from tests.support import data_spec, quick, small_files, small_hybrids, source, winnow


@cache
def made(dense_sibs=0, step=9):
    return programme(size=60, dense_sibs=dense_sibs, step=step, n_markers=450)


def tables_of(simulated):
    """Give the programme's tables, with two records of each of the progeny, and all lines' true calls."""
    generator = np.random.default_rng(0)
    lines = simulated.genotypes.line_index
    values = pd.Series(simulated.truth @ generator.normal(size=simulated.truth.shape[1]), lines).iloc[4:]
    trials = [(values / values.std() + generator.normal(0, 0.6, len(values))).rename("yield") for _ in "AB"]
    records = pd.concat(trials, keys=["A", "B"], names=["environment", "line"]).reset_index()
    true = pd.DataFrame(simulated.truth, lines.rename("line"), simulated.genotypes.markers).reset_index()
    return simulated.tables() | {"phenotypes": records, "true": true}


def with_new_candidates(simulated):
    """Give the programme's tables, without the records of the lines on the panel."""
    tables = tables_of(simulated)
    is_new = tables["phenotypes"]["line"].isin(tables["sparse"]["line"])
    return tables | {"phenotypes": tables["phenotypes"][~is_new]}


def data_of(files, tables, *genotypes, beside=("phenotypes", "map", "pedigree"), **rules):
    entries = tuple(GenotypeFile(files.add(source(tables[name], f"{name}.csv"))) for name in genotypes)
    data = data_spec(files, {kind: tables[kind] for kind in beside})
    return replace(data, genotypes=entries, markers=MarkerRules(**rules))


def spec_of(data, model="combined"):
    return PredictionSpec(data, ("yield",), (quick(model),))


def saved(result, files, folder):
    save_models(result.models, folder)
    return files.add(zipped("model.zip", model_files(folder)))


def by_line(result, column="gebv"):
    return result.ranking.set_index("line")[column]


def within_families(values, true, simulated):
    lines = simulated.genotypes.line_index[simulated.sparse].intersection(values.index)
    table = pd.DataFrame({"value": values, "true": true}).loc[lines]
    return (table - table.groupby(simulated.pedigree["father"]).transform("mean")).corr().iloc[0, 1]


@pytest.fixture
def files():
    return FilesInMemory()


def test_a_run_imputes_its_panels_once_and_only_when_it_runs(files):
    tables = tables_of(made())
    tables["sparse"].loc[:100, "m9"] = np.nan
    spec = spec_of(data_of(files, tables, "dense", "sparse"))
    before = prediction_cost(spec, files)
    preview_of(spec, load_dataset(spec.data, files), files)
    assert not is_kept(spec.data, files)
    result = run_prediction(spec, files)
    assert is_kept(spec.data, files) and prediction_cost(spec, files).seconds < before.seconds
    assert said(result.notes, "imputation.used") and not said(result.notes, "calls.mostly_missing")
    markers = set(result.marker_effects["marker"])
    assert len(markers) > 250 and "m9" not in markers and by_line(result, "call_rate").median() < 0.12

    true = run_prediction(spec_of(data_of(files, tables, "true")), files)
    by_mean = run_prediction(spec_of(data_of(files, tables, "dense", "sparse", imputation="mean")), files)
    assert by_mean.summary.imputation is None and by_mean.summary.markers["kept"] < 50
    imputed_r, mean_r = (within_families(by_line(run), by_line(true), made()) for run in (result, by_mean))
    assert imputed_r > max(0.93, mean_r)


def test_one_panel_with_scattered_gaps_is_filled_by_the_mean(files):
    data = data_spec(files, small_files(mapped=True))
    runs = [
        run_prediction(spec_of(replace(data, markers=MarkerRules(imputation=way))), files) for way in ("auto", "mean")
    ]
    pd.testing.assert_frame_equal(runs[0].ranking, runs[1].ranking)
    assert not is_kept(data, files)


@pytest.mark.parametrize(("n_sparse", "expected"), [(5, False), (10, True)])
def test_a_few_sparse_lines_are_not_worth_an_imputation(n_sparse, expected, files):
    tables = tables_of(made(dense_sibs=40))
    tables["sparse"] = tables["sparse"][:n_sparse]
    assert has_several_panels(load_dataset(data_of(files, tables, "dense", "sparse"), files)) == expected


def test_an_imputation_that_cannot_be_tested_is_not_used(files):
    tables = tables_of(made())
    data = data_of(files, tables, "dense", "sparse", beside=["phenotypes"])
    result = run_prediction(spec_of(data, "gblup"), files)
    assert said(result.notes, "imputation.not_used") and result.summary.markers["kept"] <= 50


def test_reliabilities_allow_for_imputation_or_are_blank_and_are_saved(files, tmp_path):
    tables = tables_of(made(dense_sibs=30, step=18))
    data = data_of(files, tables, "dense", "sparse")
    sparse = tables["sparse"]["line"]
    dense = tables["dense"]["line"]
    result = run_prediction(spec_of(data), files)
    widths = by_line(result, "gebv_high") - by_line(result)
    assert widths[sparse].mean() > 1.05 * widths[dense[4:]].mean()
    model = saved_models(saved(result, files, tmp_path), files)[0][0].restore()
    targets = pd.DataFrame({"line": sparse, "environment": "", "trait": "yield"})
    restored = model.predict(targets, model.inputs)["reliability"]
    np.testing.assert_allclose(restored, by_line(result, "reliability")[sparse], atol=1e-5)

    gblup = run_prediction(spec_of(data, "gblup"), files)
    assert by_line(gblup, "reliability")[sparse].isna().all() and by_line(gblup, "reliability")[dense].notna().all()


def test_hybrids_are_inferred_from_imputed_parents(files):
    simulated = made(dense_sibs=30)
    tables = tables_of(simulated)
    parents = tables["sparse"]["line"].to_numpy()
    hybrids = pd.DataFrame({"line": [f"H{at}" for at in range(40)], "mother": parents[:40], "father": parents[40:80]})
    tables["pedigree"] = pd.concat([tables["pedigree"], hybrids])
    tables["phenotypes"] = pd.DataFrame({"line": hybrids["line"], "yield": np.arange(40.0)})
    data = data_of(files, tables, "dense", "sparse")
    imputed = with_imputed_panels(load_dataset(data, files), data, files, Context()).imputed
    rows = [simulated.genotypes.rows_of(hybrids[side]) for side in ("mother", "father")]
    truth = (simulated.truth[rows[0]] + simulated.truth[rows[1]]) / 2
    assert np.corrcoef(imputed.select(hybrids["line"]).dosages.ravel(), truth.ravel())[0, 1] > 0.93
    assert (imputed.unrecovered_in(pd.Index(hybrids["line"])) > 0).all()


def test_the_hybrids_of_a_poorly_called_parent_are_no_panel(files):
    tables = dict(small_hybrids())
    calls = tables["genotypes"].set_index("line").astype(float)
    calls.iloc[0, ::3] = np.nan
    assert not has_several_panels(load_dataset(data_spec(files, tables | {"genotypes": calls.reset_index()}), files))


def test_the_seasons_and_a_training_set_use_the_same_imputation_and_a_scan_none(files):
    data = data_of(files, with_new_candidates(made(dense_sibs=40, step=4)), "dense", "sparse")
    assert said(run_markers(MarkersSpec(spec_of(data), with_blocks=False), files).notes, "scan.panels_not_imputed")
    assert not is_kept(data, files)
    assert said(run_seasons(SeasonsSpec(data, {"yield": Adjustment()}), files).notes, "imputation.used")
    assert is_kept(data, files)
    assert said(run_training_set(TrainingSetSpec(data, 2), files).notes, "imputation.used")


def test_imputed_parents_have_cross_variances(files):
    tables = tables_of(made(step=4))
    spec = CrossesSpec(spec_of(data_of(files, tables, "dense", "sparse")), {"yield": 1}, top=6)
    found = run_crosses(spec, files)
    true = run_crosses(CrossesSpec(spec_of(data_of(files, tables, "true")), {"yield": 1}, found.parent_names), files)
    assert found.n_with_sd == 15
    assert found.crosses["sd"].mean() == pytest.approx(true.crosses["sd"].mean(), rel=0.15)


@pytest.mark.parametrize("model", ["combined", "gblup"])
def test_sparse_candidates_are_imputed_and_their_accuracy_is_measured(model, files, tmp_path):
    simulated = made(dense_sibs=40, step=4)
    tables = with_new_candidates(simulated)
    result = run_prediction(spec_of(data_of(files, tables, "dense"), model), files)
    fitted = saved(result, files, tmp_path)
    scores = run_scoring(ScoringSpec(fitted, data_of(files, tables, "sparse", beside=())), files)
    true = run_scoring(ScoringSpec(fitted, data_of(files, tables, "true", beside=())), files)
    (fit,) = scores.summary.fits
    r = within_families(by_line(scores), by_line(true), simulated)
    assert fit.imputed and r > 0.9 and fit.accuracy == pytest.approx(r, abs=0.08)
    assert by_line(scores, "reliability").notna().all() == (model == "combined")


def test_the_command_takes_dense_parents_and_a_pedigree_with_the_candidates(files, tmp_path):
    simulated = made(dense_sibs=40, step=4)
    tables = with_new_candidates(simulated)
    tables["parents"] = tables["dense"][:4]
    tables["dense"] = tables["dense"][4:]
    training = spec_of(data_of(files, tables, "dense", beside=["phenotypes", "map"]))
    fitted = saved(run_prediction(training, files), files, tmp_path / "model")
    flags = ["--fitted", tmp_path / "model", "--out", tmp_path / "out"]
    for name in ("parents", "sparse", "pedigree"):
        tables[name].to_csv(tmp_path / f"{name}.csv", index=False)
        flags += ["--pedigree" if name == "pedigree" else "--genotypes", tmp_path / f"{name}.csv"]
    assert winnow("score", *flags) == 0
    scores = pd.read_csv(tmp_path / "out/ranking.csv", index_col="line")["gebv"]
    true = run_scoring(ScoringSpec(fitted, data_of(files, tables, "true", beside=())), files)
    assert len(scores) == 64 and within_families(scores, by_line(true), simulated) > 0.9
    assert json.loads((tmp_path / "out/summary.json").read_text())["fits"][0]["accuracy"] > 0.8


def test_a_model_trained_on_a_sparse_panel_scores_more_lines_of_it_beside_their_parents(files, tmp_path):
    simulated = made(step=4)
    tables = tables_of(simulated)
    tables["tested"] = tables["sparse"][::2]
    tables["phenotypes"] = tables["phenotypes"][tables["phenotypes"]["line"].isin(tables["tested"]["line"])]
    tables["new"] = pd.concat([tables["sparse"][1::2], tables["dense"][tables["sparse"].columns]])
    fitted = saved(run_prediction(spec_of(data_of(files, tables, "dense", "tested")), files), files, tmp_path)
    scores = run_scoring(ScoringSpec(fitted, data_of(files, tables, "new", beside=())), files)
    true = run_scoring(ScoringSpec(fitted, data_of(files, tables, "true", beside=())), files)
    r = within_families(by_line(scores), by_line(true), simulated)
    assert scores.summary.candidates == 94 and r > 0.9 and 0.5 < scores.summary.fits[0].accuracy < r


def test_a_panel_too_poor_to_rank_on_is_refused_or_left_out(files, tmp_path):
    tables = tables_of(made(dense_sibs=40))
    tables["few"] = tables["sparse"].iloc[:, :4]
    fitted = saved(run_prediction(spec_of(data_of(files, tables, "dense")), files), files, tmp_path)
    with refused("scoring.panel_too_poor"):
        run_scoring(ScoringSpec(fitted, data_of(files, tables, "few", beside=()), same_alleles=True), files)
    scores = run_scoring(ScoringSpec(fitted, data_of(files, tables, "dense", "few", beside=())), files)
    assert said(scores.notes, "scoring.panel_too_poor") and list(scores.ranking["rank"]) == list(range(1, 125))


def test_crosses_get_the_dosages_that_were_scored(files, tmp_path):
    tables = with_new_candidates(made(dense_sibs=40))
    lines = pd.Index(tables["sparse"]["line"])
    training = spec_of(data_of(files, tables, "dense"), "gblup")
    fitted = saved(run_prediction(training, files), files, tmp_path)
    scoring = ScoringSpec(fitted, DataSpec(data_of(files, tables, "sparse").genotypes))
    fit = fit_again(training, scoring, files, Context())
    from_dosages = fit.population.markers(lines).select(lines).times(fit.prediction.marker_effects["effect"].to_numpy())
    scores = by_line(run_scoring(scoring, files))[lines]
    np.testing.assert_allclose(from_dosages - from_dosages.mean(), scores - scores.mean(), atol=1e-4)
