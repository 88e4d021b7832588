"""The trial commands against lme4 and SpATS."""

import json

import pandas as pd
import pytest

from tests.fields import field
from tests.support import winnow


@pytest.fixture
def fit(shared, tmp_path):
    def run(command, file, flags):
        assert winnow(command, "--phenotypes", shared / "data" / file, *flags.split(), "--out", tmp_path) == 0
        return json.loads((tmp_path / "summary.json").read_text())

    return run


def agree(variances, expected):
    expected = {name.replace("Residual", "residual"): value for name, value in expected.items() if name != "records"}
    return variances == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("terms", ["--fixed site --random block --random mum:site", "--design"])
def test_douglas_fir_quotas(fit, shared, reference, tmp_path, terms):
    summary = fit("families", "douglas_families/trees.csv.gz", f"--trait C13 --entry mum {terms}")
    names = {"family": "mum", "family × site": "mum:site"}
    assert agree({names.get(term, term): value for term, value in summary["variances"].items()}, reference["douglas"])
    ours, theirs = (
        pd.read_csv(path) for path in (tmp_path / "families.csv", shared / "reference/douglas_families.csv")
    )
    assert list(ours)[:5] == ["rank", "family", "effect", "reliability", "quota"]
    assert ours[["family", "quota"]].equals(theirs[["family", "quota"]])
    assert (ours["effect"] - theirs["effect"]).abs().max() < 0.001 * theirs["effect"].max()


@pytest.mark.parametrize(
    ("key", "file", "flags"),
    [
        ("john_alpha", "agridat_trials/john_alpha.csv", "--trait yield --entry gen --fixed rep --random rep:block"),
        (
            "potato_families",
            "potato_cip_families/plots.csv",
            "--trait v1 --entry Treatment --where Factor=progenie --fixed Place:Replication --random Treatment:Place",
        ),
        (
            "soynam_trial",
            "soynam/phenotypes.csv.gz",
            "--trait yield --entry line --where entry_type=RIL --fixed environment --random family "
            "--random family:environment --random set:environment",
        ),
    ],
)
def test_typed_models(fit, reference, key, file, flags):
    assert agree(fit("trial", file, flags)["variances"], reference[key])


def test_bamboo_gets_a_plot_term(fit):
    summary = fit("families", "bamboo_families/trees.csv", "--trait height --entry family --design")
    assert agree(
        summary["variances"], {"family": 251.042, "family × site": 267.238, "plot": 201.716, "residual": 1048.89}
    )


@pytest.mark.parametrize(
    ("file", "flags", "p_value"),
    [
        ("bamboo_families/trees.csv", "--trait height --entry family", 0.181926),
        (
            "potato_cip_families/plots.csv",
            "--trait v1 --entry Treatment --where Factor=progenie --fixed Place:Replication --random Treatment:Place",
            0.0366257,
        ),
    ],
)
def test_the_test_of_family_variance(fit, file, flags, p_value):
    """lme4 1.1.31: half of pchisq(REMLcrit(without families) - REMLcrit(with), 1, lower.tail = FALSE)."""
    summary = fit("families", file, flags)
    assert summary["p_value"] == pytest.approx(p_value, rel=0.001)
    assert (summary["plants"] > 0) == (p_value < 0.05)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("john_alpha", {"block": 0.06194, "residual": 0.08523}),
        ("burgueno_rowcol", {"row": 0.1646, "column": 0.2189, "residual": 0.1796}),
        ("kempton_slatehall", {"row": 15595.1, "column": 14811.5, "residual": 8061.81}),
    ],
)
def test_designs_found_from_the_columns(fit, tmp_path, name, expected):
    summary = fit("trial", f"agridat_trials/{name}.csv", "--trait yield --entry gen --design")
    assert agree(summary["trials"]["Trial"]["fixed"]["variances"], expected)
    if name == "john_alpha":
        assert summary["heritability"] == pytest.approx(0.809, abs=0.001)
        assert 2 * (pd.read_csv(tmp_path / "entries.csv")["se"] ** 2).mean() == pytest.approx(0.07010875, rel=0.005)


@pytest.mark.parametrize(("name", "rep"), [("burgueno_rowcol", 0.1916), ("kempton_slatehall", 4262.56)])
def test_random_replicates(fit, name, rep):
    flags = "--trait yield --entry rep --fixed gen --random rep:row --random rep:col"
    assert fit("trial", f"agridat_trials/{name}.csv", flags)["variances"]["rep"] == pytest.approx(rep, rel=0.005)


@pytest.mark.parametrize("design", ["", "--design"])
def test_splines(fit, shared, reference, tmp_path, design):
    summary = fit(
        "trial", "agridat_trials/gilmour_serpentine.csv", f"--trait yield --entry gen --spatial row,col {design}"
    )
    assert summary["heritability"] == pytest.approx(reference["serpentine_spatial"]["heritability"], abs=0.02)
    theirs = pd.read_csv(shared / "reference/serpentine_spatial.csv", index_col="line")["predicted"]
    assert pd.read_csv(tmp_path / "entries.csv", index_col="entry")["blup"].corr(theirs) >= 0.995


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("trial --entry nobody", 'no column "nobody"'),
        ("trial --entry line --random rep:nothing", 'no column "nothing"'),
        ("trial --entry line --fixed line", "fixed effects already account"),
        ("trial --entry line --spatial row", "two columns"),
        ("trial --entry line --where rep=1", "one record a level"),
        ("trial --entry line --weights row", "above zero"),
        ("trial --entry yield", "different columns"),
        ("families --entry line --top-share 10", "--top-share"),
        ("families --entry line --best-quota 0", "--best-quota"),
        ("families --entry line --lower-is-better height", "--lower-is-better"),
    ],
)
def test_bad_input_gets_a_message(tmp_path, capsys, flags, message):
    field()[0].to_csv(path := tmp_path / "field.csv", index=False)
    assert winnow(*flags.split(), "--phenotypes", path, "--trait", "yield", "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
