"""Without a scheme, the validation and its headline are about the lines that are ranked."""

import numpy as np
import pandas as pd
import pytest

import gs_core
from gs_core.domain.messages import Message
from gs_core.features.prediction.spec import Validation
from gs_core.methods.catalogue import DEFAULT
from gs_core.methods.trials.corrections import Adjustment
from tests.refusals import refused, said
from tests.support import analyse, gebv_of, winnow
from tests.years import CHECKS, programme

AUTO = Validation("auto")
pytestmark = pytest.mark.usefixtures("few_resamples")


def scheme_of(outcome):
    return outcome.summary.spec.validation.scheme


def r_of(outcome, scope, model="gblup"):
    return outcome.tables["metrics"].set_index(["model", "scope", "metric"]).at[(model, scope, "r"), "value"]


def written(tables, folder):
    """The flags that name these tables as files."""
    flags = []
    for kind, table in tables.items():
        table.to_csv(folder / f"{kind}.csv", index=False)
        flags += [f"--{kind}", folder / f"{kind}.csv"]
    return [*flags, "--trait", "yield", "--out", folder / "out"]


def test_several_years_are_replayed_beside_phenotypes_alone_and_gblup(tmp_path, capsys):
    tables = programme()
    assert winnow("validate", *written(tables, tmp_path)) == 0
    printed, replay = (
        capsys.readouterr().out,
        pd.read_csv(tmp_path / "out" / "replay.csv").set_index(["model", "lines"]),
    )
    assert set(replay.index.unique("model")) == {DEFAULT, "phenotypes-alone", "gblup"}
    assert (replay.groupby("lines")[["trials", "n_lines"]].nunique() == 1).all(axis=None)
    assert np.isnan(replay.at[("phenotypes-alone", "new"), "r"]) and replay.at[(DEFAULT, "retested"), "r"] > 0.5

    records = tables["phenotypes"]
    rows = pd.read_csv(tmp_path / "out" / "predictions.csv").query("model == @DEFAULT and retested")
    assert (rows["line"].map(records.groupby("line")["year"].min()) < rows["fold"]).all()
    best = rows.sort_values("predicted").groupby("environment").tail(2)["observed"].mean()
    checks = records[records["line"].isin(CHECKS) & (records["year"] > 2020)]["yield"].mean()
    assert replay.at[(DEFAULT, "retested"), "percent"] == pytest.approx(100 * best / checks)
    percent = Message("replay.percent_of_reference", percent=100 * best / checks, reference=Message("replay.checks"))
    in_order = [Message("replay.retested_lines"), percent, Message("replay.new_lines")]
    retested_at, percent_at, new_at = (printed.index(str(message)) for message in in_order)
    assert retested_at < percent_at < new_at


@pytest.mark.parametrize("flags", [["--scheme", "kfold"], ["--n-folds", 5], ["--repeats", 1]])
def test_folds_that_are_asked_for_are_random_folds_of_lines(flags, tmp_path):
    assert winnow("validate", *written(programme(), tmp_path), "--model", "gblup", *flags) == 0
    assert set(pd.read_csv(tmp_path / "out" / "predictions.csv")["fold"]) == {1, 2, 3, 4, 5}


def test_the_function_chooses_the_scheme_too_and_needs_no_genotypes():
    metrics = gs_core.validate(None, programme()["phenotypes"], trait="yield")
    assert metrics.attrs["scheme"] == "replay"
    assert metrics.attrs["verdicts"][DEFAULT].startswith(str(Message("replay.retested_lines")))
    assert set(metrics["model"]) == {DEFAULT} and "Phenotypes alone" not in metrics.attrs["verdicts"][DEFAULT]


def test_lines_without_a_genotype_are_replayed_and_do_not_cost_the_comparison_with_gblup():
    tables = programme()
    tables["genotypes"] = tables["genotypes"][~tables["genotypes"]["line"].str.endswith("001")]
    rows = analyse(tables, DEFAULT, rank=False, validation=AUTO).tables["predictions"]
    unmarked = rows[rows["line"].str.endswith("001")]
    assert unmarked["retested"].all() and set(unmarked["model"]) == {DEFAULT, "phenotypes-alone"}
    assert "gblup" in set(rows["model"])
    rows = analyse(tables, DEFAULT, rank=False, validation=Validation()).tables["predictions"]
    assert "gblup" in set(rows["model"]) and not rows["line"].str.endswith("001").any()


def test_one_year_has_random_folds_and_one_trial_without_markers_has_none(tables):
    assert scheme_of(analyse(tables, rank=False, validation=AUTO)) == "kfold"
    unmarked = {"phenotypes": tables["phenotypes"]}
    assert scheme_of(analyse(unmarked, DEFAULT, rank=False, validation=AUTO)) == "new-environments"
    one_trial = {"phenotypes": tables["phenotypes"].query("location == 'A'")}
    assert "metrics" not in analyse(one_trial, DEFAULT, validation=AUTO).tables
    with refused("scheme.must_be_named", reason=Message("scheme.none_suits")):
        analyse(one_trial, DEFAULT, rank=False, validation=AUTO)


def test_families_that_are_not_trained_on_are_scored_against_their_own_records(tables):
    records = tables["phenotypes"] = tables["phenotypes"].query("location == 'A'")
    families = {"train_families": ("F01", "F02", "F03"), "rank_families": ("F05", "F06")}
    outcome = analyse(tables, validation=AUTO, **families)
    records = records.assign(gebv=records["line"].map(gebv_of(outcome))).query("family in ['F05', 'F06']")
    by_hand = [family["gebv"].corr(family["yield"]) for _, family in records.groupby("family")]
    assert r_of(outcome, "within-family") == pytest.approx(np.mean(by_hand))
    assert said(outcome.summary.verdicts[0].verdict, "verdict.for_untrained_families", families=["F05", "F06"])


def test_families_without_records_are_judged_by_holding_whole_families_out(tables):
    tables["phenotypes"] = tables["phenotypes"].query("family not in ['F05', 'F06']")
    only_new = analyse(tables, rank=False, validation=AUTO, rank_families=("F05", "F06"))
    assert scheme_of(only_new) == "new-families"
    both = analyse(tables, rank=False, validation=AUTO)
    siblings = analyse(tables, rank=False, validation=Validation())
    assert r_of(both, "within-family") == r_of(only_new, "within-family")
    assert r_of(both, "trained-families") == r_of(siblings, "within-family")
    assert said(both.summary.verdicts[0].verdict, "verdict.for_unrecorded_families")


def test_a_few_trained_families_to_rank_are_scored_alone(tables):
    rows = analyse(tables, rank=False, validation=AUTO, rank_families=("F01", "F02")).tables["predictions"]
    assert set(rows["family"]) == {"F01", "F02"}


def test_the_errors_of_two_checks_that_link_the_trials_do_not_pass_for_accuracy(tables):
    """The trait is noise, so its accuracy is zero."""
    generator, lines = np.random.default_rng(0), tables["genotypes"].query("family != ''")[["line", "family"]]
    checks = pd.DataFrame({"line": ["C1", "C2"], "entry_type": "check"})
    trials = [pd.concat([family, checks]).assign(location=name) for name, family in lines.groupby("family")]
    records = pd.concat(trials)
    tables["phenotypes"] = records.assign(**{"yield": generator.normal(50, 1, len(records))})
    outcome = analyse(tables, rank=False, validation=Validation())
    rows = outcome.tables["predictions"].query("model == 'gblup'")
    assert rows["predicted"].corr(rows["observed"]) > 0.25 and r_of(outcome, "pooled") < 0.1


@pytest.mark.parametrize("replicates", [1, 2])
def test_gross_errors_of_every_trait_are_set_aside_and_can_be_kept(replicates):
    tables = programme(replicates=replicates)
    clean = gebv_of(analyse(tables, "multitrait-gblup", helpers=("height",)))
    tables["phenotypes"].loc[7, "yield"] = 999
    tables["phenotypes"].loc[20, "height"] = 900
    outcome = analyse(tables, "multitrait-gblup", helpers=("height",))
    found = outcome.tables["set_aside"]
    assert found[["file", "row", "trait"]].to_numpy().tolist() == [
        ["phenotypes.csv", 9, "yield"],
        ["phenotypes.csv", 22, "height"],
    ]
    assert gebv_of(outcome).corr(clean) > 0.99
    kept = analyse(tables, adjustments={"yield": Adjustment(kept=(found.at[0, "record"],))})
    assert kept.tables["set_aside"].empty
    assert not np.allclose(gebv_of(kept), gebv_of(analyse(tables)))


def test_the_flags_keep_a_record_or_all(tmp_path):
    tables = programme()
    tables["phenotypes"].loc[[7, 150], "yield"] = 999
    left = []
    for flags in ([], ["--keep", "phenotypes.csv:9"], ["--keep-all"]):
        assert winnow("predict", *written(tables, tmp_path), "--model", "gblup", *flags) == 0
        left.append(pd.read_csv(tmp_path / "out" / "set_aside.csv")["row"].tolist())
    assert left == [[9, 152], [152], []]


def test_one_tested_family_is_validated_although_others_have_only_genotypes(tables):
    tables["phenotypes"] = tables["phenotypes"].query("family == 'F01'")
    assert scheme_of(analyse(tables, rank=False, validation=AUTO)) == "kfold"


@pytest.mark.parametrize(
    ("model", "how"), [(DEFAULT, "prediction.groups_linked_by_kinship"), ("gblup", "prediction.groups_taken_as_equal")]
)
def test_the_note_on_unlinked_trials_says_what_the_model_does(tables, model, how):
    records = tables["phenotypes"].query("location == 'A'").dropna(subset="family")
    tables["phenotypes"] = records.assign(location=np.where(records["family"] < "F04", "North", "South"))
    (note,) = said(analyse(tables, model).summary.notes, "prediction.unlinked_groups", n_groups=2)
    assert said(note, how)


def test_predict_writes_the_weight_of_each_trial(tmp_path):
    tables = programme()
    records = tables["phenotypes"]
    is_noisy = (records["year"] == 2021) & (records["location"] == "B")
    records.loc[is_noisy, "yield"] += np.random.default_rng(0).normal(0, 8, is_noisy.sum())
    assert winnow("predict", *written(tables, tmp_path)) == 0
    trials = pd.read_csv(tmp_path / "out" / "trial_weights.csv").sort_values("weight")
    assert len(trials) == 8 and set(trials["model"]) == {DEFAULT}
    assert "2021" in trials["environment"].iloc[0] and "B" in trials["environment"].iloc[0]
    assert trials["error_sd"].iloc[0] > 2 * trials["error_sd"].median()


def test_a_replay_also_gives_curves_and_takes_a_k_for_ndcg(tmp_path):
    assert winnow("validate", *written(programme(), tmp_path), "--model", "gblup", "--curves", "--ndcg-k", 3) == 0
    curves = pd.read_csv(tmp_path / "out" / "curves.csv")
    assert curves["axis"].nunique() == 2 and curves["r"].notna().all()


def test_the_family_mean_stays_a_baseline_where_weakly_linked_years_each_hold_several_families():
    outcome = analyse(programme(), rank=False, validation=Validation())
    assert said(outcome.summary.notes, "prediction.weakly_linked_sets")
    assert 0 < r_of(outcome, "pooled", "family-mean") < r_of(outcome, "pooled")
