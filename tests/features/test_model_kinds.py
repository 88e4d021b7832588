"""Hybrids, helper traits, classes, Auto and the comparisons of models, through the whole analysis."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from gs_core.domain.messages import Message
from gs_core.features.prediction.spec import Validation
from gs_core.methods.models.learners.naive_bayes import information_gain
from gs_core.methods.validation.classifying import class_scores
from gs_core.methods.validation.comparing import gain_over
from tests.refusals import refused, said
from tests.support import analyse, gebv_of, small_hybrids, winnow

pytestmark = pytest.mark.usefixtures("quick_members")


def hybrids():
    return {kind: table.copy() for kind, table in small_hybrids().items() if kind != "pedigree"}


def r_of(outcome, model, scope="pooled"):
    return outcome.tables["metrics"].set_index(["model", "scope", "metric"]).at[(model, scope, "r"), "value"]


def test_the_maize_factorial_has_sommers_variances_and_every_cross(shared, reference, tmp_path):
    folder = shared / "data" / "maize_technow"
    flags = ["--genotypes", folder / "geno_dent.csv.gz", "--genotypes", folder / "geno_flint.csv.gz", "--min-maf", 0]
    flags += ["--phenotypes", folder / "hybrids.csv", "--column", "mother=dent", "--column", "father=flint"]
    assert winnow("predict", *flags, "--trait", "GY", "--model", "hybrid", "--out", tmp_path) == 0
    variances = json.loads((tmp_path / "summary.json").read_text())["variances"]
    assert list(variances.values()) == pytest.approx(list(reference["technow_hybrids"].values()), rel=0.01)
    ranking = pd.read_csv(tmp_path / "ranking.csv")
    assert (len(ranking), ranking["phenotyped"].sum()) == (123 * 86, 1254)


def test_tetraploid_potato_runs_from_its_files(shared, tmp_path):
    folder = shared / "data" / "potato_ncpt"
    flags = ["--genotypes", folder / "dosage.csv.gz", "--phenotypes", folder / "plots.csv", "--trait", "Yield.Mg.ha"]
    assert winnow("predict", *flags, "--model", "gblup-dominance", "--out", tmp_path) == 0
    ranking, summary = pd.read_csv(tmp_path / "ranking.csv"), json.loads((tmp_path / "summary.json").read_text())
    assert len(ranking) == 336 and summary["markers"]["kept"] > 5200 and ranking["gebv"].corr(ranking["observed"]) > 0.7


@pytest.mark.parametrize("diallel", [False, True])
def test_a_cross_is_the_sum_of_its_combining_abilities(diallel):
    tables = hybrids()
    if diallel:
        records = tables["phenotypes"]
        turned = records["line"].str.contains("[1357] ×")
        records.loc[turned, ["mother", "father"]] = records.loc[turned, ["father", "mother"]].to_numpy()
    outcome = analyse(tables, "hybrid")
    parts = outcome.tables["hybrids"].set_index("line").sort_index()
    assert len(parts) == (28 * 27 // 2 if diallel else 14 * 14) and len(outcome.tables["gca"]) == 28
    assert parts[["gca_mother", "gca_father", "sca"]].sum(axis=1).to_numpy() == pytest.approx(gebv_of(outcome))
    assert gebv_of(outcome).corr(tables["true_values"].set_index("line")["yield"]) > 0.85


def test_hybrids_get_their_parents_mean_genotype_and_are_judged_by_parents_tested():
    outcome = analyse(hybrids(), "hybrid", validation=Validation("new-parents", 3, 2))
    assert said(outcome.summary.notes, "hybrids.inferred")
    for model in ("hybrid", "gblup"):
        assert r_of(outcome, model, "two-parents-tested") > r_of(outcome, model, "no-parent-tested")
    rows = outcome.tables["predictions"].query("model == 'hybrid'")
    assert set(rows["parents_tested"]) == {0, 1, 2} and not rows.duplicated(["repeat", "line"]).any()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("hybrid", "prediction.needs_parents"),
        ("single-step", "prediction.needs_pedigree"),
        ("gblup-omics", "prediction.needs_omics"),
    ],
)
def test_a_model_names_the_file_that_it_lacks(tables, model, message):
    with refused(message):
        analyse(tables, model)


def test_a_cheap_trait_helps_only_where_it_is_known(tables):
    records, truth = tables["phenotypes"], tables["true_values"].set_index("line")["yield"]
    records["height"] = records["line"].map(truth) + np.random.default_rng(0).normal(0, 1, len(records))
    hidden, known = (
        analyse(tables, "multitrait-gblup", helpers=("height",), validation=Validation(n_folds=3, helpers_known=own))
        for own in (False, True)
    )
    assert r_of(known, "multitrait-gblup") > r_of(hidden, "multitrait-gblup") + 0.02
    assert said(hidden.summary.other_traits, "verdict.other_traits_hidden")
    assert said(known.summary.other_traits, "verdict.helpers_known")
    assert known.tables["correlations"]["genetic"].item() > 0.9 and set(known.tables["ranking"]["trait"]) == {"yield"}


@pytest.mark.parametrize("words", [("no", "yes"), ("S", "MR", "R")])
def test_a_trait_in_words_is_classified(tables, tmp_path, words):
    records = tables["phenotypes"].dropna()
    records = records.assign(
        rust=pd.qcut(records["line"].map(tables["true_values"].set_index("line")["yield"]), len(words), words)
    )
    records.to_csv(tmp_path / "records.csv", index=False)
    tables["genotypes"].to_csv(tmp_path / "calls.csv", index=False)
    flags = ["--genotypes", tmp_path / "calls.csv", "--phenotypes", tmp_path / "records.csv", "--trait", "rust"]
    flags += ["--classes", "rust=S,MR,R"] * (len(words) > 2)
    assert winnow("validate", *flags, "--model", "pnn", "--n-folds", 3, "--out", tmp_path) == 0
    found = (
        pd.read_csv(tmp_path / "metrics.csv").query("model == 'pnn' and scope == 'pooled'").set_index("metric")["value"]
    )
    assert found["auc"] > 0.75 and found["accuracy"] > found["commonest"] and found["r"] > 0.5
    assert (
        pd.read_csv(tmp_path / "confusion.csv")["lines"].sum()
        == records.query("entry_type != 'parent'")["line"].nunique()
    )


def test_a_measured_trait_is_cut_30_40_30(tables):
    counts = analyse(tables, "naive-bayes", validation=Validation(n_folds=2)).tables["confusion"]
    shares = counts.groupby("observed", sort=False)["lines"].sum() / counts["lines"].sum()
    assert shares.to_dict() == pytest.approx({"bottom 30%": 0.3, "middle 40%": 0.4, "top 30%": 0.3}, abs=0.04)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_metrics_and_information_gain_are_scikit_learns(n_classes):
    generator = np.random.default_rng(0)
    observed = generator.integers(n_classes, size=200)
    probabilities = generator.dirichlet(np.ones(n_classes), 200) * 0.8 + 0.2 * np.eye(n_classes)[observed]
    called, average = probabilities.argmax(axis=1), "binary" if n_classes == 2 else "macro"
    expected = dict(
        zip(
            ("precision", "recall", "f1"),
            metrics.precision_recall_fscore_support(observed, called, average=average),
            strict=False,
        )
    )
    expected["mcc"], expected["accuracy"] = (
        metrics.matthews_corrcoef(observed, called),
        metrics.accuracy_score(observed, called),
    )
    expected["auc"] = metrics.roc_auc_score(
        observed, probabilities[:, 1] if n_classes == 2 else probabilities, multi_class="ovr"
    )
    found = class_scores(observed, probabilities)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert information_gain(called[:, None], observed).item() == pytest.approx(
        metrics.mutual_info_score(called, observed)
    )


def test_the_leaderboard_curves_and_shortcut_check(tables):
    outcome = analyse(tables, "rrblup", "decision-tree", "mlp", validation=Validation(n_folds=3, curves=True))
    board = outcome.tables["leaderboard"].set_index("model")
    assert board.loc["rrblup", "verdict"] == Message("standing.not_clearly_better", reference="GBLUP")
    assert board.at["decision-tree", "gain"] < 0
    assert board["gain"].dropna().to_numpy() == pytest.approx((board["r"] - board.at["gblup", "r"]).drop("gblup"))
    curve = outcome.tables["curves"].query("model == 'rrblup'").groupby("axis")["r"]
    assert curve.last()["training lines"] > curve.first()["training lines"]
    assert curve.last().to_numpy() == pytest.approx(board.at["rrblup", "r"])
    assert [verdict.shortcut is not None for verdict in outcome.summary.verdicts] == [False, False, True, False]


def test_two_equally_good_models_are_seldom_told_apart():
    generator, alarms = np.random.default_rng(0), []
    for _ in range(60):
        rows = pd.DataFrame({"line": range(80), "environment": "", "repeat": 1, "fold": "1", "offset": 0.0})
        rows["observed"] = generator.normal(size=80)
        gain = gain_over(
            *(rows.assign(predicted=rows["observed"] + generator.normal(size=80)) for _ in range(2)), "pooled"
        )
        alarms.append(not gain["low"] < 0 < gain["high"])
    assert 0 < np.mean(alarms) < 0.13
