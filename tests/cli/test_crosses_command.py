import json

import pandas as pd
import pytest

from tests.support import winnow


@pytest.fixture
def crosses(mapped, tmp_path):
    data = []
    for kind in ("genotypes", "phenotypes", "map"):
        mapped[kind].to_csv(tmp_path / f"{kind}.csv", index=False)
        data += [f"--{kind}", tmp_path / f"{kind}.csv"]
    return lambda *flags: winnow("crosses", *data, "--trait", "yield", "--out", tmp_path / "out", *flags)


def test_all_crosses_among_the_best_lines(crosses, tmp_path, capsys):
    assert crosses("--top", 5) == 0
    table = pd.read_csv(tmp_path / "out" / "crosses.csv")
    assert list(table)[:5] == ["parent_1", "parent_2", "mean", "sd", "usefulness"]
    assert (table["usefulness"] > table["mean"]).sum() == 10
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["model"] == "combined"
    assert "that of the progeny's predicted values" in capsys.readouterr().err


def test_named_parents_on_an_index(crosses, tmp_path):
    index = "--trait", "height", "--weight", "Yield=2", "--weight", "height=0.5", "--lower-is-better", "height"
    assert crosses(*index, "--parent", "P01", "--parent", "P02", "--progeny", "ril", "--selected-share", 0.5) == 0
    (row,) = pd.read_csv(tmp_path / "out" / "crosses.csv").itertuples()
    assert row.mean == pytest.approx(2 * row.mean_yield - 0.5 * row.mean_height)
    assert row.usefulness == pytest.approx(row.mean + 0.7979 * row.sd, abs=1e-3)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["progeny"] == "ril"


def test_an_optimum_ranks_the_crosses_by_their_nearness(crosses, tmp_path):
    assert crosses("--top", 4, "--optimum", "Yield=53", "--model", "gblup") == 0
    table = pd.read_csv(tmp_path / "out" / "crosses.csv")
    mean = json.loads((tmp_path / "out" / "summary.json").read_text())["trait_means"]["yield"]
    assert list(table["distance"]) == pytest.approx(list((mean + table["mean"] - 53).abs()), abs=1e-4)
    assert table["distance"].is_monotonic_increasing and table["distance"].max() < 0.5


def test_the_potato_parents_were_all_grown_in_the_last_year_unless_all_lines_are_wanted(shared, tmp_path):
    folder = shared / "data" / "potato_wisconsin"
    plots = pd.read_csv(folder / "plots_2015_2019.csv")
    plots["year"] = 2000 + plots["env"].str[-2:].astype(int)
    plots[["env", "year", "id", "total.yield"]].to_csv(tmp_path / "plots.csv", index=False)
    last_years = plots.groupby("id")["year"].max()
    flags = "--phenotypes", tmp_path / "plots.csv", "--trait", "total.yield", "--out", tmp_path / "out"
    assert winnow("crosses", *flags) == 0
    parents = pd.read_csv(tmp_path / "out" / "parents.csv")
    assert list(last_years[parents["line"]]) == list(parents["last_year"]) == [2019] * 20
    assert winnow("crosses", *flags, "--all-lines") == 0
    parents = pd.read_csv(tmp_path / "out" / "parents.csv")
    is_gone = last_years[parents["line"]] < 2019
    assert is_gone.any() and list(parents["status"] == "no longer grown") == list(is_gone)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--top", 1], "from 2 to 500"),
        (["--top", 501], "from 2 to 500"),
        (["--parent", "P01", "--parent", "nobody"], 'no genotype for the parent "nobody"'),
        (["--parent", "P01", "--parent", "P02", "--all-lines"], "leave out --all-lines"),
        (["--optimum", "height=90"], "not given as a --trait"),
        (["--parent", "P01", "--top", 3], "leave out --top"),
        (["--trait", "height"], "give each a weight"),
        (["--weight", "yield=1,5"], "decimal point"),
        (["--weight", "yield=nan"], "a number other than zero"),
        (["--weight", "height=1"], "not given as a --trait"),
        (["--lower-is-better", "hieght"], "no trait"),
        (["--selected-share", 10], "10% is 0.1"),
        (["--cm-per-mb", 0], "above 0"),
    ],
)
def test_bad_input_is_named(crosses, flags, message, capsys):
    assert crosses(*flags) == 2
    assert message in capsys.readouterr().err
