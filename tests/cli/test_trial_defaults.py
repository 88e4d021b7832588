"""What `winnow trial` and `winnow families` do when the user chooses nothing, and how to overrule it."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.fields import field
from tests.support import winnow

TYPED = "--fixed site:rep"
RUNS = [f"{command} {terms}" for command in ("trial", "families") for terms in ("", "--design", TYPED)]


@pytest.fixture
def run(tmp_path):
    def run(plots, flags, status=0):
        """The main table by name, the summary, and the records set aside."""
        plots.to_csv(tmp_path / "plots.csv", index=False)
        out, words = tmp_path / "out", flags.split()
        entry = "family" if "family" in plots else "line"
        given = "--phenotypes", tmp_path / "plots.csv", "--trait", "yield", "--entry", entry, "--out", out
        assert winnow(*words, *given) == status
        if status:
            return None
        table, name = ("entries", "entry") if words[0] == "trial" else ("families", "family")
        summary = json.loads((out / "summary.json").read_text())
        main = pd.read_csv(out / f"{table}.csv", index_col=name).sort_index()
        return main, summary, pd.read_csv(out / "set_aside.csv")

    return run


def plain_field(**choices):
    return field(**choices)[0].drop(columns=["row", "col"])


@pytest.mark.parametrize("flags", RUNS)
def test_bad_records_give_the_result_of_a_clean_file(run, capsys, flags):
    plots = plain_field(sites="ABC")
    clean = plots.assign(**{"yield": plots["yield"].mask(plots.index.isin([3, 50, 130]))})
    plots.loc[[3, 50, 130], "yield"] = [999, 0, 10 * plots.at[130, "yield"]]
    plots.loc[plots["site"] == "C", "yield"] *= 1000
    expected, _, nothing = run(clean, flags)
    found, _, changes = run(plots, flags)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4, atol=1e-5)
    assert nothing.empty
    assert changes.query("action == 'set aside'")["row"].tolist() == [5, 52, 132]
    assert changes.query("action == 'rescaled'")["trial"].tolist() == ["C"] * 120
    notes = capsys.readouterr().err
    assert "plots.csv, row 5 (999)" in notes
    assert "divided by 1,000" in notes


@pytest.mark.parametrize("flags", RUNS)
def test_records_are_kept_on_request(run, flags):
    plots = plain_field()
    plots.loc[[3, 50], "yield"] = 999
    for keep, rows in (("--keep 5", [52]), ("--keep plots.csv:5 --keep some/plots.csv:52", []), ("--keep-all", [])):
        _, summary, changes = run(plots, f"{flags} {keep}")
        assert changes["row"].tolist() == rows
        assert summary["records"] == len(plots) - len(rows)


@pytest.mark.parametrize(("place", "message"), [("x", "FILE:ROW"), ("other.csv:5", "plots.csv"), ("9999", "no record")])
def test_a_wrong_place_to_keep_gets_a_message(run, capsys, place, message):
    run(plain_field(), f"trial --keep {place}", status=2)
    assert message in capsys.readouterr().err


def test_a_999_in_a_covariate_is_set_aside(run):
    plots = plain_field().assign(stand=np.random.default_rng(0).integers(40, 60, 120))
    plots.loc[3, "stand"] = 999
    for terms in ("--design", TYPED):
        _, _, changes = run(plots, f"trial {terms} --covariate stand")
        assert changes[["row", "trait"]].to_numpy().tolist() == [[5, "stand"]]


def test_a_typed_treatment_is_no_change_of_unit(run):
    plots = plain_field(sites="AB")
    both = pd.concat([plots.assign(spray="yes"), plots.assign(spray="no", **{"yield": plots["yield"] / 10})])
    assert run(both, "trial --fixed site --fixed spray")[2].empty


@pytest.mark.parametrize("flags", RUNS)
def test_a_transformation_is_proposed_and_accepted(run, capsys, flags):
    plots = plain_field(sites="AB")
    plots["yield"] = np.exp((plots["yield"] - 46) / 2.5).round()
    run(plots, flags)
    assert "--transform log" in capsys.readouterr().err
    expected = run(plots.assign(**{"yield": np.log1p(plots["yield"])}), flags)[0]
    pd.testing.assert_frame_equal(run(plots, f"{flags} --transform log")[0], expected, rtol=1e-4, atol=1e-6)


def families_in_plots(seed, family_sd):
    generator = np.random.default_rng(seed)
    plants = pd.MultiIndex.from_product([range(40), range(3), range(6)], names=["family", "rep", "plant"])
    values = generator.normal(0, family_sd, (40, 1, 1)) + generator.normal(size=(40, 3, 1))
    return plants.to_frame(index=False).assign(**{"yield": (50 + generator.normal(values, 1, (40, 3, 6))).ravel()})


@pytest.mark.parametrize("terms", ["", "--fixed rep --random family:rep"])
def test_a_family_whose_only_plot_was_lost_is_listed_at_the_mean(run, terms):
    plants = families_in_plots(0, family_sd=1).query("family != 7 or rep == 0")
    plants.loc[plants["family"] == 7, "yield"] = 0
    table, summary, changes = run(plants, f"families {terms}")
    assert len(changes) == 6
    assert table.loc[7, ["effect", "reliability", "quota"]].tolist() == [0, 0, 0]
    assert table.at[7, "high"] == pytest.approx(1.96 * summary["variances"]["family"] ** 0.5, rel=0.001)


def test_with_no_terms_the_design_is_used(run):
    plants = families_in_plots(0, family_sd=0)
    table, summary, _ = run(plants, "families")
    pd.testing.assert_frame_equal(table, run(plants, "families --design")[0])
    assert summary["variances"]["plot"] == pytest.approx(1, abs=0.3)
    assert table["quota"].sum() == 0
    assert run(plants, "families --no-design")[1]["heritability"] > 0.6


def test_with_no_terms_the_files_keep_the_names_of_typed_models(run):
    plots = plain_field(sites="AB")
    entries, summary, _ = run(plots, "trial")
    assert list(entries)[:4] == ["blup", "reliability", "pev", "predicted"]
    assert {"line", "residual"} <= summary["variances"].keys()
    typed = run(plots, f"trial {TYPED}")[0]
    assert entries["predicted"].to_numpy() == pytest.approx(typed["predicted"], abs=0.2)
    assert entries["pev"].to_numpy() == pytest.approx(typed["pev"], rel=0.2)


@pytest.mark.parametrize("terms", ["", "--fixed rep --random family:rep"])
def test_quotas_need_families_that_differ(run, capsys, terms):
    alike = families_in_plots(1, family_sd=0.3)
    table, summary, _ = run(alike, f"families {terms} --total 30")
    assert 0.05 < summary["p_value"] < 0.5
    assert table["quota"].sum() == 0
    assert "--quotas-anyway" in capsys.readouterr().err
    assert run(alike, f"families {terms} --total 30 --quotas-anyway")[0]["quota"].sum() == 30
    assert run(families_in_plots(1, family_sd=1), f"families {terms} --total 30")[0]["quota"].sum() == 30


def family_per_trial(checks):
    """Twelve families of thirty lines, each in a trial of its own, and their true effects."""
    generator = np.random.default_rng(1)
    truth = pd.Series(generator.normal(0, 2, 12), [f"F{at:02}" for at in range(12)])
    trials = []
    for family, effect in truth.items():
        lines = pd.DataFrame({"line": [f"{family}-{at}" for at in range(30)], "family": family, "merit": effect})
        known = pd.DataFrame({"line": checks, "entry_type": "check", "merit": 0.0})
        plots = pd.concat([lines, known]).assign(site=f"Field of {family}")
        noise = generator.normal(0, 1, len(plots))
        trials.append(plots.assign(**{"yield": generator.normal(50, 2) + plots.pop("merit") + noise}))
    return pd.concat(trials).drop(columns="merit", errors="ignore"), truth


def test_families_in_trials_of_their_own_are_ranked_through_the_checks(run):
    plots, truth = family_per_trial(["C1", "C2", "C3", "C4"])
    families, summary, _ = run(plots, "families")
    assert families["effect"].corr(truth) > 0.85
    assert sorted(families["rank"]) == list(range(1, 13)) and families["quota"].max() == 16
    assert summary["p_value"] < 0.01 and not any("chance" in note for note in summary["notes"])


def test_families_alone_in_their_trials_are_refused_with_the_cause(run, capsys):
    run(family_per_trial([])[0], "families", status=2)
    assert "each family stands alone in its environment" in capsys.readouterr().err
