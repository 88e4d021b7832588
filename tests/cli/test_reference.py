"""Agreement with rrBLUP on the CIMMYT wheat."""

import json

import pandas as pd
import pytest

from tests.support import winnow

TRAITS = [f"yield_E{number}" for number in range(1, 5)]


@pytest.fixture
def data(wheat, tmp_path):
    files = ["--genotypes", wheat / "genotypes.csv.gz", "--phenotypes", wheat / "phenotypes.csv"]
    return [*files, "--min-maf", 0, "--out", tmp_path, *(part for trait in TRAITS for part in ("--trait", trait))]


@pytest.mark.parametrize("model", ["gblup", "rrblup"])
def test_variances_values_and_error_variances(model, data, shared, reference, tmp_path):
    assert winnow("predict", *data, "--model", model) == 0
    expected = pd.read_csv(shared / "reference" / "wheat_gebv.csv", dtype={"line": str}).set_index("line")
    ranking = pd.read_csv(tmp_path / "ranking.csv", dtype={"line": str}).set_index(["trait", "line"])
    fits = json.loads((tmp_path / "summary.json").read_text())["fits"]
    assert [fit["trait"] for fit in fits] == TRAITS
    for fit in fits:
        known = reference["wheat_gblup"][fit["trait"]]
        assert fit["variances"] == pytest.approx({name: known[name] for name in ("genetic", "residual")}, rel=1e-3)
        assert (ranking.loc[fit["trait"], "gebv"] - expected[fit["trait"]]).abs().max(skipna=False) < 1e-3
    first = ranking.loc[TRAITS[0]]
    error_variance = ((first["gebv_high"] - first["gebv"]) / 1.959964) ** 2
    assert (error_variance - expected["yield_E1_pev"]).abs().max(skipna=False) < 1e-3


def test_cross_validation(data, wheat, reference, tmp_path):
    assert winnow("validate", *data, "--model", "gblup", "--model", "rkhs", "--folds", wheat / "folds.csv") == 0
    r = pd.read_csv(tmp_path / "metrics.csv").query("metric == 'r'").set_index(["model", "trait"])["value"]
    for model in ("gblup", "rkhs"):
        assert r[model].to_dict() == pytest.approx(reference["wheat_cv"][model], abs=0.002)
