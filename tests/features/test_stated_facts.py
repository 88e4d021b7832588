"""What the user says of lines, plots and trials gives the results of files that said so themselves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data import FilesInMemory, TrialSet, line_register, load_dataset
from gs_core.features.families import FamiliesSpec, run_families
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, PredictionSpec, Validation, run_prediction
from gs_core.features.trials import TrialsSpec, run_trials
from tests.refusals import refused, said
from tests.support import analyse, data_spec, small_series, winnow, with_relatives
from tests.years import CHECKS, programme

ANALYSES = {
    "trials": lambda data, files: run_trials(TrialsSpec(data, "yield"), files).entries.set_index("entry")["blup"],
    "families": lambda data, files: run_families(FamiliesSpec(data, ("yield",)), files).effects,
    "prediction": lambda data, files: predicted(data, files, use_design=True),
    "prediction from plain records": lambda data, files: predicted(data, files, use_design=False),
}


def predicted(data, files, **choices):
    ranking = run_prediction(PredictionSpec(data, ("yield",), DEFAULT_MODELS, **choices), files).ranking
    return ranking.set_index("line")["gebv"]


def values_from(analysis, tables, **stated):
    files = FilesInMemory()
    return ANALYSES[analysis](replace(data_spec(files, tables), **stated), files).sort_index()


def dataset_of(tables, **stated):
    files = FilesInMemory()
    return load_dataset(replace(data_spec(files, tables), **stated), files)


@pytest.fixture
def plots():
    return programme(replicates=2)["phenotypes"].query("year > 2021").reset_index(drop=True)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_checks_an_exclusion_and_a_set_of_trials_act_as_an_edited_file_would(plots, analysis):
    plots.loc[5, "yield"] += 7
    unmarked = plots.drop(columns="entry_type")
    record = dataset_of({"phenotypes": unmarked}).phenotypes.plots.index[5]
    stated = {"checks": tuple(CHECKS), "excluded": {"yield": (record,)}, "trial_set": TrialSet("A", locations=("A",))}
    found = values_from(analysis, {"phenotypes": unmarked}, **stated)
    expected = values_from(analysis, {"phenotypes": plots.drop(5).query("location == 'A'")})
    pd.testing.assert_series_equal(found, expected, rtol=1e-6)
    with_the_plot = values_from(analysis, {"phenotypes": unmarked}, **stated | {"excluded": {}})
    assert (with_the_plot - expected).abs().max() > 0.01


def test_a_set_without_records_is_refused_and_so_is_a_trait_that_it_did_not_measure(plots):
    with refused("trial_set.no_records", name="South"):
        dataset_of({"phenotypes": plots}, trial_set=TrialSet("South", locations=("C",)))
    plots.loc[plots["location"] == "A", "height"] = np.nan
    phenotypes = dataset_of({"phenotypes": plots}, trial_set=TrialSet("North", locations=("A",))).phenotypes
    with refused("trial_set.trait_unmeasured", trait="height"):
        phenotypes.records_of("height")


def test_a_pedigree_gives_the_families_that_a_column_would():
    tables = with_relatives()
    pedigree = tables["pedigree"].copy()
    pedigree.loc[pedigree.index[1], ["mother", "father"]] = ["F01f", "F01m"]
    bare = {kind: tables[kind].drop(columns="family") for kind in ("genotypes", "phenotypes")}
    found = dataset_of(bare | {"pedigree": pedigree}).phenotypes.families
    expected = dataset_of({kind: tables[kind] for kind in bare}).phenotypes.families
    assert found.to_dict() == (expected + "m × " + expected + "f").to_dict()
    effects = values_from("families", {"phenotypes": bare["phenotypes"], "pedigree": pedigree})
    assert effects.to_numpy() == pytest.approx(values_from("families", {"phenotypes": tables["phenotypes"]}).to_numpy())


def test_a_line_joins_its_full_sibs_and_an_only_child_has_no_family():
    records = pd.DataFrame({"line": list("abcde"), "family": ["F1", "", "", "", ""], "yield": [1.5, 2, 3, 4, 5]})
    pedigree = pd.DataFrame({"line": list("abcde"), "mother": list("PPPSS"), "father": list("QQRSS")})
    families = dataset_of({"phenotypes": records, "pedigree": pedigree}).phenotypes.families
    assert families.to_dict() == {"a": "F1", "b": "F1", "d": "S selfed", "e": "S selfed"}


def test_statuses_follow_the_latest_year_of_all_trials_and_the_users_word():
    tables = programme()
    records = tables["phenotypes"]
    latest = records[records["year"] == 2023]
    untested = latest["line"].iloc[-1]
    old, older = records["line"].iloc[[2, 3]]
    tables["phenotypes"] = records[
        (records["line"] != untested) & ~records.index.isin(latest.query("location == 'A'").index)
    ]
    tables["pedigree"] = pd.DataFrame({"line": [old, "gone"], "mother": ["P03", "P03"], "father": ["P04", "P05"]})
    dataset = dataset_of(tables, trial_set=TrialSet("A", locations=("A",)))
    lines = line_register(dataset, {older: "kept", "P02": "dropped"})
    expected = {
        "P01": "current",
        "P02": "dropped",
        "P03": "no longer grown",
        untested: "new",
        old: "no longer grown",
        older: "kept",
        "gone": "only in the pedigree",
    }
    assert lines.loc[list(expected), "status"].to_dict() == expected
    assert lines.loc[[old, "P01"], "last_year"].tolist() == [2021, 2023]
    assert set(lines.index[lines["is_available"]]) == {*latest["line"], older, "P05", "P06"} - {"P02"}


@pytest.mark.parametrize("scheme", ["replay", "kfold"])
def test_an_optimum_ranks_by_nearness_and_leaves_out_the_gains_of_the_highest_lines(scheme, few_resamples):
    choices = {"adjustments": {"yield": Adjustment(transformation="sqrt")}, "validation": Validation(scheme)}
    result = analyse(programme(), optima={"yield": 49.0}, **choices)
    assert (result.ranking["predicted"] - 7).abs().is_monotonic_increasing
    assert result.models[0].target.optimum == 7
    assert "r" in set(result.metrics["metric"]) and "top10_gain" not in set(result.metrics["metric"])
    sentences = result.summary.verdicts[0].sentences
    assert not said(sentences, "verdict.better") and not said(sentences, "verdict.worse")


def test_an_optimum_also_orders_the_lines_in_each_environment():
    result = analyse(small_series(), "reaction-norm", optima={"yield": 1e6})
    highest_first = analyse(small_series(), "reaction-norm")
    pd.testing.assert_frame_equal(result.by_environment, highest_first.by_environment)
    mean = result.summary.fits[0].mean
    nearest_first = analyse(small_series(), "reaction-norm", optima={"yield": mean}).by_environment
    assert all(rows["gebv"].abs().is_monotonic_increasing for _, rows in nearest_first.groupby("environment"))


@pytest.mark.parametrize("fifty", ["50", "50.", "5e1"])
def test_the_command_line_takes_checks_and_an_optimum(tmp_path, plots, fifty):
    plots.drop(columns="entry_type").to_csv(tmp_path / "plots.csv", index=False)
    given = ["--phenotypes", tmp_path / "plots.csv", "--trait", "yield", "--out", tmp_path / "out"]
    assert winnow("predict", *given, "--check", "P01", "--optimum", f"Yield={fifty}") == 0
    ranking = pd.read_csv(tmp_path / "out" / "ranking.csv").set_index("line")
    assert list(ranking.index[ranking["entry_type"] == "check"]) == ["P01"]
    assert (ranking["predicted"] - 50).abs().is_monotonic_increasing
    assert ranking["last_year"].to_dict() == plots.groupby("line")["year"].max().to_dict()
    assert winnow("predict", *given, "--check", "P99") == 2
    assert winnow("predict", *given, "--optimum", "yield=high") == 2
    assert winnow("predict", *given, "--optimum", "yield=inf") == 2
