import json
import subprocess
import sys

import pandas as pd
import pytest

from gs_core.methods.catalogue import CATALOGUE
from tests.support import ROOT, winnow


@pytest.fixture
def run(tables, tmp_path):
    def command(name, *flags):
        data = []
        for kind in ("genotypes", "phenotypes"):
            table, path = tables[kind], tmp_path / f"{kind}.csv"
            path.write_text(table if isinstance(table, str) else table.to_csv(index=False), newline="")
            data += [f"--{kind}", path]
        return winnow(name, *data, "--trait", "yield", "--out", tmp_path / "out", *flags)

    return command


def test_predict_writes_the_promised_files_and_leaves_the_workspace_alone(run, tmp_path, home):
    assert run("predict", "--model", "rkhs", "--set", "rkhs.bandwidth=1") == 0
    out = tmp_path / "out"
    assert (out / "ranking.csv").read_text().startswith("rank,line,trait,gebv,reliability,phenotyped,")
    summary = json.loads((out / "summary.json").read_text())
    assert set(summary["variances"]) == {"genetic", "residual"}
    assert summary["fits"][0]["settings"] == {"bandwidth": 1}
    assert (out / "model" / "model.json").exists()
    assert not home.exists()


def test_validate_writes_metrics_that_its_predictions_reproduce(run, tmp_path):
    assert run("validate", "--repeats", 2, "--n-folds", 3) == 0
    predictions, metrics = (pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("predictions", "metrics"))
    assert ",".join(predictions.columns[:8]) == "model,trait,repeat,fold,line,environment,observed,predicted"
    assert ",".join(metrics.columns[:6]) == "model,trait,scope,metric,value,se"
    r = metrics.query("metric == 'r' and scope == 'pooled'").set_index("model")["value"]
    assert set(r.index) == {"combined", "gblup", "family-mean"}
    for model, rows in predictions.groupby("model"):
        repeats = [repeat["observed"].corr(repeat["predicted"]) for _, repeat in rows.groupby("repeat")]
        assert r[model] == pytest.approx(sum(repeats) / 2)


def with_text(table):
    return table.assign(**{"yield": table["yield"].astype(object).mask(table.index == 3, "lodged")})


BAD_FILES = {
    "empty": ("phenotypes", lambda table: "", ["phenotypes.csv", "empty"]),
    "no common IDs": ("phenotypes", lambda t: t.assign(line="x" + t["line"]), ["genotypes.csv", "in common", "xP01"]),
    "text": ("phenotypes", with_text, ["phenotypes.csv", "row 5", '"yield"', '"lodged"', "Correct it"]),
    "constant": ("phenotypes", lambda t: t.assign(**{"yield": 3}), ["phenotypes.csv", '"yield"', "constant"]),
    "duplicate": (
        "genotypes",
        lambda t: pd.concat([t, t.iloc[:1]]),
        ["genotypes.csv", 'duplicate line "P01"', "samples 1 and 150"],
    ),
    "few lines": ("phenotypes", lambda t: t.iloc[5:12], ["phenotypes.csv", "fewer lines", "--n-folds"]),
}


@pytest.mark.parametrize(("kind", "spoil", "words"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_gets_its_name_the_place_and_the_cure(run, tables, tmp_path, capsys, kind, spoil, words):
    tables[kind] = spoil(tables[kind])
    assert run("validate", "--n-folds", 10) == 2
    message = capsys.readouterr().err
    assert [word for word in words if word not in message] == []
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model", "nope"], 'no model "nope"'),
        (["--set", "depth=3"], 'no setting "depth"'),
        (["--model", "mlp", "--set", "units=1.5"], "whole number"),
        (["--min-maf", 5], "5% is 0.05"),
        (["--trait", "nope"], 'no trait "nope"'),
        (["--column", "family=nope"], 'no column "nope"'),
        (["--column", "nope"], "ROLE=NAME"),
        (["--where", "location=Z"], "no row is left"),
        (["--encoding", "nope"], "--encoding"),
        (["--genotypes", "nowhere.csv"], "cannot be opened"),
    ],
)
def test_a_bad_flag_is_explained(run, capsys, flags, words):
    assert run("predict", *flags) == 2
    assert words in capsys.readouterr().err


def test_models_lists_the_catalogue(capsys):
    assert winnow("models", "--json") == 0
    assert [model["name"] for model in json.loads(capsys.readouterr().out)] == list(CATALOGUE)


def test_inspect_exports_calls_as_read_and_never_overwrites_its_input(tmp_path, capsys):
    calls = tmp_path / "calls.tsv"
    calls.write_text("marker\t007\t=A\nm1\t-1\tNA\nm2\t1\t0\n")
    assert winnow("inspect", calls, "--export", tmp_path / "tidy.csv") == 0
    assert json.loads(capsys.readouterr().out)["files"][0]["lines_in"] == "columns"
    assert (tmp_path / "tidy.csv").read_text() == "line,m1,m2\n007,0,2\n=A,,1\n"
    assert winnow("inspect", calls, "--export", calls) == 2


def test_inspect_counts_the_lines_that_two_files_share(wheat, capsys):
    assert winnow("inspect", wheat / "genotypes.csv.gz", wheat / "phenotypes.csv") == 0
    assert json.loads(capsys.readouterr().out)["lines"] == {"genotyped": 599, "phenotyped": 599, "both": 599}


def test_the_compute_layers_import_without_the_dashboards_libraries():
    heavy = ["streamlit", "plotly", "torch", "typer", "safetensors", "python_calamine", "psutil", "platformdirs"]
    script = "import sys, gs_core.features.registry as registry; registry.analyses(); "
    script += f"sys.exit(any(name in sys.modules for name in {heavy}))"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0


@pytest.mark.parametrize("version", [(3, 10, 0), (3, 15, 0)])
def test_the_launcher_refuses_other_pythons(version):
    script = f"import runpy, sys; sys.version_info = {version}; runpy.run_path('run.py')"
    ended = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=False)
    assert (ended.returncode, "needs Python 3.11 to 3.14" in ended.stderr) == (1, True)
