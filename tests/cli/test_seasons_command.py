"""`winnow seasons`, and its agreement with published fits of public trial series."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support import winnow

# StageWise 1.17, Vignette 2: FA2 by ASReml. The pairs are in the alphabet's order, from CA and FL to OR and WI.
STAGEWISE = """.642 .685 .728 .839 .686 .869 .751 .665 .711 .699 .699 .734 .717 .932 .860 .930 .908 .932 .921 .998 .972
.999 .904 .953 .928 .956 .996 .979"""


def seasons(out, phenotypes, trait, *flags):
    return winnow("seasons", "--phenotypes", phenotypes, "--trait", trait, "--out", out, *flags)


def test_the_maize_variances_are_those_of_asreml(shared, tmp_path):
    assert seasons(tmp_path, shared / "data/agridat_series/barrero_maize.csv.gz", "yield", "--factors", 0) == 0
    variances = json.loads((tmp_path / "summary.json").read_text())["variances"]
    # The help of agridat's barrero.maize, which agrees with table 6 of Barrero et al. 2013.
    assert [variances["line"], variances["line:location:year"]] == pytest.approx([0.505, 0.2068], rel=0.07)
    assert [variances["line:year"], variances["line:location"]] == pytest.approx([0.05157, 0.02283], abs=0.005)


def test_the_potato_locations_correlate_as_in_stagewise(shared, tmp_path):
    flags = ("--check", "Atlantic", "--region", "North=MI,NY,WI")
    assert seasons(tmp_path, shared / "data/potato_ncpt/plots.csv", "Yield.Mg.ha", *flags) == 0
    tables = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    assert np.abs(tables["correlations"]["correlation"] - np.array(STAGEWISE.split(), float)).mean() < 0.1
    explained = tables["locations"].set_index("location")["explained"]
    assert explained.idxmin() == "FL" and explained.max() == 1
    for name, columns in {
        "lines": "line value se reliability first_year trials",
        "locations": "location explained",
        "correlations": "location_1 location_2 correlation",
        "against_checks": "line check trials difference percent chance_better",
        "gain": "method slope low high",
    }.items():
        assert " ".join(tables[name]).startswith(columns) and len(tables[name])
    assert set(tables["regions"]["region"]) == {"North"} and "errors" not in tables


def test_the_era_trial_of_wheat_gains_five_and_a_half_kilograms_a_year(shared, tmp_path):
    path = shared / "data/agridat_series/perry_springwheat.csv"
    assert seasons(tmp_path, path, "yield", "--column", "released=yor") == 0
    assert list(pd.read_csv(tmp_path / "gain.csv")["slope"].round(1)) == [5.5] * 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--region", "East=S1,S9"), "S9"),
        (("--region", "S1"), "not a region"),
        (("--factors", "9"), "from 0 to 4"),
        (("--check", "G99"), "G99"),
        (("--lower-is-better", "height"), "height"),
        (("--where", "site=S1"), "more than one trial"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(shared, tmp_path, capsys, flags, words):
    assert seasons(tmp_path / "out", shared / "data/agridat_series/damesa_maize.csv", "yield", *flags) == 2
    assert words in capsys.readouterr().err and not (tmp_path / "out").exists()
