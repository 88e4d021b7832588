import numpy as np
import pandas as pd
import pytest

from gs_core.features.prediction.spec import Validation
from gs_core.methods.trials.corrections import Adjustment
from tests.refusals import refused, said
from tests.support import analyse


def ranking(tables, **choices):
    return analyse(tables, **choices).tables["ranking"].set_index("line")


def test_every_genotyped_line_is_ranked_with_its_family(tables):
    found = ranking(tables)
    assert sorted(found.index) == sorted(tables["genotypes"]["line"])
    assert found["rank"].tolist() == list(range(1, len(found) + 1))
    assert found["gebv"].round(8).is_monotonic_decreasing
    assert set(found.index[found["phenotyped"]]) == set(tables["phenotypes"].dropna(subset="yield")["line"])
    assert (found.loc[~found["phenotyped"], "family"] != "").all()
    assert found.groupby("phenotyped")["reliability"].mean().is_monotonic_increasing


def test_the_order_of_rows_and_columns_changes_nothing(tables):
    before = analyse(tables, validation=Validation()).tables
    tables["phenotypes"] = tables["phenotypes"].sample(frac=1, random_state=1)
    calls = tables["genotypes"].sample(frac=1, random_state=2)
    tables["genotypes"] = calls[["line", *calls.columns[:0:-1]]]
    after = analyse(tables, validation=Validation()).tables
    for name in ("ranking", "predictions", "metrics"):
        pd.testing.assert_frame_equal(after[name], before[name], rtol=1e-5, atol=1e-6)


def test_less_is_better_reverses_ranks_and_keeps_signs(tables):
    more, less = ranking(tables), ranking(tables, lower_is_better=("yield",))
    assert less["gebv"].to_dict() == more["gebv"].to_dict()
    assert less["gebv"].round(8).is_monotonic_increasing


def test_environment_effects_are_removed_from_unbalanced_records(tables):
    records = tables["phenotypes"] = tables["phenotypes"].sample(frac=0.6, random_state=0)
    before = ranking(tables)
    records["yield"] += records["location"].map({"A": 500, "B": 0, "C": -80})
    after = ranking(tables)
    assert after["gebv"][before.index].to_numpy() == pytest.approx(before["gebv"].to_numpy(), abs=1e-5)
    assert after["records_used"].sum() == records["yield"].count()


def test_more_records_make_a_line_more_reliable(tables):
    records, line = tables["phenotypes"], tables["phenotypes"]["line"].iloc[20]
    tables["phenotypes"] = pd.concat([records, *[records[records["line"] == line]] * 5])
    many = ranking(tables)
    tables["phenotypes"] = records
    assert many.loc[line, "reliability"] > ranking(tables).loc[line, "reliability"] + 0.01


def test_families_to_train_on_and_to_rank(tables):
    choices = {"train_families": ("F01", "F02", "F03"), "rank_families": ("F04",)}
    before = ranking(tables, **choices)
    assert set(before["family"]) == {"F04", ""}
    assert set(before.loc[before["family"] == "", "entry_type"]) == {"parent"}
    tables["phenotypes"].loc[tables["phenotypes"]["family"] == "F04", "yield"] += 100
    assert ranking(tables, **choices)["gebv"].equals(before["gebv"])
    with refused("prediction.unknown_family_to_train", families=["F99"]):
        ranking(tables, train_families=("F99",))


def test_the_family_mean_baseline_leaves_parents_out(tables):
    records = tables["phenotypes"].query("location == 'A'").dropna(subset="yield").copy()
    records.loc[records["entry_type"] == "parent", ["family", "yield"]] = ["F01", 1000.0]
    tables["phenotypes"] = records
    rows = analyse(tables, validation=Validation()).tables["predictions"].query("model == 'family-mean'")
    rows = rows[rows["family"] == "F01"]
    assert not rows["line"].str.startswith("P").any()
    for fold, held in rows.groupby("fold"):
        assert held["predicted"].to_numpy() == pytest.approx(rows.loc[rows["fold"] != fold, "observed"].mean())


def test_a_fold_that_takes_its_environments_along_is_scored_on_the_common_level(tables):
    records = tables["phenotypes"].query("location == 'A'")
    parents = records[records["entry_type"] == "parent"]
    families = records.drop(parents.index).groupby("family")
    trials = [pd.concat([family, parents]).assign(location=name) for name, family in families]
    tables["phenotypes"] = pd.concat(trials)

    def pooled():
        metrics = analyse(tables, validation=Validation("new-families", 3)).tables["metrics"]
        return metrics.query("model == 'gblup' and scope == 'pooled'")["value"].to_numpy()

    level = pooled()
    tables["phenotypes"]["yield"] += 300 * (tables["phenotypes"]["location"] == "F02")
    assert pooled() == pytest.approx(level, rel=1e-4)


def test_no_genetic_variance_leaves_ranks_and_reliabilities_blank(tables):
    calls = tables["genotypes"].iloc[:30]
    # Each genotype comes twice, with opposite values.
    tables["genotypes"] = pd.concat([calls, calls.assign(line=calls["line"] + "b")])
    values = np.arange(1.0, 31)
    tables["phenotypes"] = pd.DataFrame({"line": tables["genotypes"]["line"], "yield": np.r_[values, -values]})
    outcome = analyse(tables)
    assert outcome.tables["ranking"][["rank", "reliability"]].isna().all().all()
    assert said(outcome.summary.fits[0].notes[0], "model.no_genetic_variance")


def test_a_line_without_calls_is_left_out_and_a_wild_value_is_named(tables):
    tables["genotypes"].iloc[10, 2:] = np.nan
    tables["phenotypes"].loc[30, "yield"] = 5000
    outcome = analyse(tables)
    assert tables["genotypes"]["line"][10] not in set(outcome.tables["ranking"]["line"])
    assert said(outcome.summary.notes, "calls.lines_left_out", count=1)
    assert said(outcome.summary.notes, "screening.place", file="phenotypes.csv", row=32, value=5000)
    assert outcome.tables["set_aside"][["row", "value"]].to_numpy().tolist() == [[32, 5000]]


def in_replicates(tables, noise):
    """Two replicates of each record, the second shifted, with a fifth of the plots lost."""
    generator, records = np.random.default_rng(0), tables["phenotypes"]
    plots = pd.concat([records.assign(rep=1), records.assign(rep=2)], ignore_index=True)
    plots["yield"] += 40 * plots["rep"] + generator.normal(size=len(plots)) * plots["location"].map(noise)
    return tables | {"phenotypes": plots.sample(frac=0.8, random_state=0)}


def test_plot_data_train_on_blues_weighted_by_their_precision(tables):
    before = ranking(tables | {"phenotypes": tables["phenotypes"].query("location != 'C'")})["gebv"]
    plots = in_replicates(tables, {"A": 1, "B": 1, "C": 60})
    assert ranking(plots)["gebv"].corr(before) > 0.97
    assert ranking(plots, use_design=False)["gebv"].corr(before) < 0.94
    assert analyse(plots).summary.traits[0].adjusted_for == Adjustment().description


def test_a_note_names_three_of_the_lines_without_a_genotype_and_counts_the_rest(tables):
    ungenotyped = list(tables["phenotypes"]["line"].unique()[-8:])
    tables["genotypes"] = tables["genotypes"][~tables["genotypes"]["line"].isin(ungenotyped)]
    (note,) = said(analyse(tables).summary.notes, "prediction.ungenotyped_left_out", trait="yield", count=8)
    assert said(note, "prediction.first_names", names=sorted(ungenotyped)[:3], n_more=5)
