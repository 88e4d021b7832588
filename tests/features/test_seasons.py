"""A programme from its files to its tables and reports."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.errors import InputError
from gs_core.domain.traits import Target
from gs_core.features.data import FilesInMemory, LeftOut
from gs_core.features.seasons import (
    CheckChoice,
    SeasonsSpec,
    against_table,
    checks_in_use,
    pairing_of,
    run_seasons,
    seasons_cost,
)
from gs_core.features.seasons.report import Report, html_report, workbook
from gs_core.features.trials import Adjustment
from gs_core.methods.seasons import means
from gs_core.methods.simulation.seasons import Design, Stage, simulate_seasons
from tests.support import data_spec

HOSTILE = '=<img src=x onerror="1">'


@cache
def programme():
    design = Design(n_years=4, stages=(Stage(24, 3, 2), Stage(12, 3, 2)), n_checks=2, missing_share=0, error_sd=2)
    return simulate_seasons(np.random.default_rng(1), design)


def plots():
    return programme().plots.drop(columns="trial")


def analysed(table, traits=("yield",), left_out=(), **choices):
    files = FilesInMemory()
    data = replace(data_spec(files, {"phenotypes": table}), left_out=left_out)
    return run_seasons(SeasonsSpec(data, dict.fromkeys(traits, Adjustment()), **choices), files)


@cache
def two_traits():
    table = plots().replace({"line": {"Check2": HOSTILE}, "location": {"Site01": HOSTILE}})
    table["frost"] = table["yield"].mean() - table["yield"]
    return analysed(table, ("frost", "yield"), targets={"frost": Target("less")}, regions={HOSTILE: (HOSTILE,)})


def note_ids(result):
    return {note.id for summary in result.summary.traits.values() for note in summary.notes}


def test_a_trait_and_its_mirror_image_give_the_same_ranks_and_chances():
    result = two_traits()
    more, less = result.of_trait("yield"), result.of_trait("frost")
    assert list(result.summary.traits) == ["yield", "frost"]
    assert more.lines.set_index("line")["value"].corr(programme().lines["value"]) > 0.8
    for name in ("lines", "years", "regions"):
        pd.testing.assert_frame_equal(getattr(more, name)[["line", "rank"]], getattr(less, name)[["line", "rank"]])
    assert more.against_checks["chance_better"].to_numpy() == pytest.approx(less.against_checks["chance_better"])
    assert less.against_checks["percent"].isna().all() and less.gain["percent"].isna().all()
    assert more.lines.loc[more.lines["entry_type"] == "check", "rank"].isna().all()


def test_each_trait_is_measured_against_its_own_checks():
    result = two_traits()
    assert {trait: set(lines) for trait, lines in checks_in_use(result, CheckChoice()).items()} == {
        "yield": {"Check1", HOSTILE},
        "frost": {"Check1", HOSTILE},
    }
    checks = checks_in_use(result, CheckChoice({"yield": ("Check1",), "frost": ("gone", HOSTILE)}))
    values = result.lines.pivot(index="line", columns="trait", values="value")
    tables = {
        measure: against_table(result, checks, measure, "yield").set_index("Line")
        for measure in ("percent", "difference", "chance_better")
    }
    line = "L2018-0001"
    assert tables["percent"].at[line, "yield"] == pytest.approx(100 * values.at[line, "yield"] / values["yield"].Check1)
    assert tables["percent"]["frost"].isna().all()
    assert tables["difference"].at[line, "frost"] == pytest.approx(values.at[line, "frost"] - values["frost"][HOSTILE])
    in_run = result.of_trait("yield").against_checks.set_index(["line", "check"]).loc[line, "Check1"]
    pairing = pairing_of(result, line, "Check1").traits.set_index("Trait").loc["yield"]
    chance = np.clip(round(100 * in_run["chance_better"]), 1, 99)
    assert tables["chance_better"].at[line, "yield"] == pairing["% chance of being better"] == chance
    means = plots().groupby(["line", "year", "location"])["yield"].mean()
    assert pairing["Difference"] == in_run["difference"] == pytest.approx((means[line] - means["Check1"]).mean())


def test_the_report_and_the_workbook_hold_everything_and_keep_names_as_text():
    result = two_traits()
    further = {"Decisions": pd.DataFrame({"Line": [HOSTILE], "Decision": ["advance"]})}
    report = Report(result, HOSTILE, {}, checks_in_use(result, CheckChoice()), further)
    page = html_report(report).decode().split("<script>")[0]
    assert "<img" not in page and "default-src 'none'" in page
    assert all(f">{heading}<" in page for heading in ("Trials", "Variances", "Locations", "Genetic gain", "Decisions"))
    sheets = pd.read_excel(io.BytesIO(workbook(report)), None, engine="calamine")
    assert {"Per cent of the checks", "Trials", "Correlations", "Regions", "Gain", "Decisions"} <= set(sheets)
    assert len(sheets["Lines"]) == len(result.lines) and HOSTILE in set(sheets["Lines"]["Line"])


def test_spoilt_trials_get_their_verdicts_and_sound_ones_do_not():
    generator = np.random.default_rng(0)
    design = Design(n_years=2, stages=(Stage(70, 3, 2),), error_sd=2, error_spread=0, missing_share=0)
    table = simulate_seasons(generator, design).plots
    noisy, mislabelled, patchy = (table["trial"] == trial for trial in table["trial"].unique()[[0, 3, 5]])
    table.loc[noisy, "yield"] = generator.normal(table.loc[noisy, "yield"].mean(), 7, noisy.sum())
    names = table.loc[mislabelled & (table["entry_type"] != "check"), "line"].unique()
    table.loc[mislabelled, "line"] = table["line"].replace(dict(zip(names, generator.permutation(names), strict=True)))
    table.loc[patchy & (generator.random(len(table)) < 0.6), "yield"] = np.nan
    trials = analysed(table.drop(columns="trial"), factors=0).trials
    assert list(trials["verdict"]) == ["poor", "good", "good", "doubtful", "good", "poor"]
    assert trials["missing"].iloc[5] == table["yield"].isna().sum()
    assert list(trials["linking_years"][:5]) == [3] * 5


def test_means_with_standard_errors_get_verdicts_and_the_values_of_their_plots():
    whole = two_traits().of_trait("yield")
    table = whole.means[["line", "year", "location", "value", "se"]].rename(
        columns={"value": "yield", "se": "yield_se"}
    )
    table["entry_type"] = np.where(whole.means["is_check"], "check", "candidate")
    result = analysed(table, factors=0)
    assert result.trials["heritability"].to_numpy() == pytest.approx(whole.trials["heritability"], abs=0.02)
    assert result.trials["cv_percent"].isna().all() and "unjudged" not in set(result.trials["verdict"])
    assert result.lines["value"].to_numpy() == pytest.approx(whole.lines["value"])


def test_a_left_out_trial_is_as_if_it_had_never_been():
    table = plots().query("year >= 2017")
    without = analysed(table.query("year != 2018 or location != 'Site02'"), factors=0)
    result = analysed(table, left_out=(LeftOut("2018 / Site02", None, "Hail"),), factors=0)
    pd.testing.assert_frame_equal(result.lines, without.lines)
    assert "Hail" in str(result.notes[0])


def test_one_trial_is_described_and_gives_no_values():
    result = analysed(plots().query("year == 2016 and location == 'Site01'").drop(columns=["year", "location"]))
    assert len(result.trials) == 1 and result.lines.empty
    assert result.summary.traits["yield"].failure.id == "seasons.no_repeated_lines"
    assert b"Too few lines" in html_report(Report(result, "", {}, {})) and workbook(Report(result, "", {}, {}))


def test_one_year_says_what_it_cannot_measure():
    result = analysed(plots().query("year == 2016"))
    assert [term for term, variance in result.summary.variances.items() if variance is None] == [
        "line:year",
        "line:location",
    ]
    assert {"seasons.one_year", "seasons.fewer_factors", "seasons.locations_of_one_year"} <= note_ids(result)
    assert result.gain.empty and len(result.correlations) == 3


def test_lines_that_no_trial_links_to_a_check_get_no_chance_against_it():
    table = plots().query("year == 2015 or (year == 2018 and entry_type != 'check')")
    result = analysed(table, factors=0)
    assert "seasons.unlinked_groups" in note_ids(result)
    assert set(result.against_checks["line"]) == set(table.query("year == 2015")["line"])
    assert (result.lines["rank"] == 1).sum() == 2
    compared = against_table(result, {"yield": ["Check1"]}, "difference", "yield").set_index("Line")
    assert np.isnan(compared.at["L2018-0001", "yield"])
    assert "Expected difference" not in pairing_of(result, "L2018-0001", "Check1").traits


def test_data_past_the_limit_are_refused_before_any_fit(monkeypatch):
    monkeypatch.setattr(means, "MOST_PAIRS", 1000)
    files = FilesInMemory()
    with pytest.raises(InputError) as refusal:
        seasons_cost(SeasonsSpec(data_spec(files, {"phenotypes": plots()}), {"yield": Adjustment()}), files)
    assert refusal.value.message.id == "seasons.too_many_pairs"


def test_regions_that_rank_lines_in_opposite_orders_are_ranked_though_the_whole_is_not():
    generator = np.random.default_rng(0)
    table = plots().query("year == 2016 and location == 'Site01'").drop(columns=["year", "location"])
    table = table.merge(pd.DataFrame({"year": [2016, 2017]}), "cross")
    table = table.merge(pd.DataFrame({"location": list("ABCD"), "side": [1, 1, -1, -1]}), "cross")
    merit = pd.Series(generator.normal(0, 3, table["line"].nunique()), table["line"].unique())
    table["yield"] = 50 + table.pop("side") * table["line"].map(merit) + generator.normal(0, 1, len(table))
    result = analysed(table, regions={"North": ("A", "B"), "South": ("C", "D")})
    assert result.summary.traits["yield"].failure.id == "seasons.no_line_variance"
    assert result.lines["value"].isna().all() and result.against_checks.empty
    by_region = result.regions.pivot(index="line", columns="region", values="value").corrwith(merit)
    assert by_region["North"] > 0.95 and by_region["South"] < -0.95
    assert b"Ranking for South" in html_report(Report(result, "", {}, checks_in_use(result, CheckChoice())))


def test_gain_is_not_taken_for_line_by_year():
    design = Design(n_years=6, gain=2, stages=(Stage(50, 2, 2), Stage(12, 2, 2)), error_sd=2)
    result = analysed(simulate_seasons(np.random.default_rng(0), design).plots.drop(columns="trial"), factors=0)
    assert "seasons.within_cohorts" in note_ids(result)
    assert result.summary.variances["line"] > 6 and result.summary.variances["line:year"] < 3


def test_a_small_trial_of_varieties_is_ranked_and_a_check_at_zero_gives_no_per_cent():
    table = plots().query("year == 2016 and location != 'Site03'")
    table = table[table["line"].isin(table["line"].drop_duplicates().sort_values()[:9])]
    table["rust"] = np.where(table["line"] == "Check1", 0, (table["yield"] - 35).clip(0).round() / 3)
    result = analysed(table, ("rust",))
    against = result.against_checks.query("check == 'Check1'")
    assert len(against) == 8 and against["percent"].isna().all() and (against["difference"] > 0).all()
