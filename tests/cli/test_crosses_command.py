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


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--top", 1], "from 2 to 500"),
        (["--top", 501], "from 2 to 500"),
        (["--parent", "P01", "--parent", "nobody"], 'no genotype for the parent "nobody"'),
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
