"""The sentences above a ranking name the right scale, and compare models on the same lines."""

import numpy as np
import pytest

from gs_core.domain.messages import Message
from gs_core.features.prediction.spec import Validation
from gs_core.methods.catalogue import DEFAULT
from gs_core.methods.trials.corrections import Adjustment
from tests.refusals import said
from tests.support import analyse
from tests.years import programme

AUTO = Validation("auto")
pytestmark = pytest.mark.usefixtures("few_resamples")


def verdict_of(outcome):
    return outcome.summary.verdicts[0].verdict


def mean_r(rows):
    return np.mean([trial["predicted"].corr(trial["observed"]) for _, trial in rows.groupby("environment")])


@pytest.mark.parametrize(
    ("transformation", "scale"), [("log", Message("transformation.log")), ("sqrt", Message("transformation.sqrt"))]
)
def test_a_transformed_trait_has_its_scale_named_and_no_per_cent(transformation, scale):
    choices = {"rank": False, "adjustments": {"yield": Adjustment(transformation=transformation)}}
    replayed = analyse(programme(), validation=AUTO, **choices)
    assert replayed.tables["replay"]["percent"].isna().all()
    assert not said(verdict_of(replayed), "replay.percent_of_reference")
    tables = programme()
    tables["phenotypes"] = tables["phenotypes"].drop(columns="family")
    tables["genotypes"] = tables["genotypes"].drop(columns="family", errors="ignore")
    for outcome in (replayed, analyse(tables, validation=Validation(), **choices)):
        assert said(verdict_of(outcome), "transformation.scale", transformation=scale)
        assert not said(verdict_of(outcome), "transformation.traits_unit")


def test_a_yes_or_no_trait_has_a_per_cent_although_some_blues_are_negative():
    tables = programme(replicates=2)
    records = tables["phenotypes"]
    is_high = records["yield"] > records.groupby(["year", "location"])["yield"].transform("median")
    tables["phenotypes"] = records.assign(**{"yield": is_high.astype(int)}, entry_type="test").sample(
        frac=0.9, random_state=0
    )
    outcome = analyse(tables, rank=False, validation=AUTO)
    assert outcome.tables["predictions"]["observed"].min() < 0
    row = outcome.tables["replay"].set_index(["model", "lines"]).loc["gblup", "all"]
    mean = outcome.tables["predictions"].query("model == 'gblup'").groupby("environment")["observed"].mean().mean()
    assert row["percent"] == pytest.approx(100 * (mean + row["gain"]) / mean)


def test_a_trait_with_negative_values_has_no_per_cent_and_its_gain_is_said_once():
    tables = programme()
    records = tables["phenotypes"].query("year == 2020").assign(entry_type="test")
    years = records["location"].map({"A": 2020, "B": 2021})
    tables["phenotypes"] = records.assign(year=years, **{"yield": records["yield"] - records["yield"].median()})
    outcome = analyse(tables, rank=False, validation=AUTO)
    replay = outcome.tables["replay"]
    assert replay["percent"].isna().all() and np.allclose(replay["lead"], replay["gain"])
    assert said(said(verdict_of(outcome), "replay.verdict", lead=()), "transformation.traits_unit")
    verdicts = outcome.tables["leaderboard"].set_index("model")["verdict"]
    assert verdicts["phenotypes-alone"] == Message("standing.unknown", reference="GBLUP")


def test_gblup_is_compared_on_the_lines_that_have_a_genotype():
    tables = programme()
    genotypes = tables["genotypes"] = tables["genotypes"][~tables["genotypes"]["line"].str.endswith(("2", "5"))]
    outcome = analyse(tables, DEFAULT, rank=False, validation=AUTO)
    rows = outcome.tables["predictions"]
    assert rows.loc[rows["model"] == "gblup", "line"].isin(genotypes["line"]).all()
    shared = rows[rows["line"].isin(genotypes["line"])]
    ours, theirs = (shared[shared["model"] == model] for model in (DEFAULT, "gblup"))
    board = outcome.tables["leaderboard"].set_index("model")
    assert board.at[DEFAULT, "gain"] == pytest.approx(mean_r(ours) - mean_r(theirs))
    assert said(board.at[DEFAULT, "verdict"], "standing.on_genotyped_lines", model="GBLUP")

    r = outcome.tables["replay"].set_index(["model", "lines"])["r"]
    assert r[DEFAULT, "retested-genotyped"] == pytest.approx(mean_r(ours[ours["retested"]]))
    assert set(r["gblup"].index) == {"retested-genotyped", "new-genotyped", "all-genotyped"}
    assert said(verdict_of(outcome), "replay.on_genotyped_lines", baseline="GBLUP", n_genotyped=33, n_lines=42)
    assert "gblup" not in set(outcome.tables["metrics"]["model"])


def test_gblup_gets_no_verdict_where_no_trial_holds_ten_genotyped_lines():
    tables = programme()
    tables["genotypes"] = tables["genotypes"][tables["genotypes"]["line"].str.contains("F0[12].*1[0-6]$|^P")]
    tables["genotypes"] = tables["genotypes"][~tables["genotypes"]["line"].str.contains("F01.*1[0-1]$")]
    outcome = analyse(tables, DEFAULT, rank=False, validation=AUTO)
    assert outcome.summary.verdicts[0].sentences[-1] == Message("replay.no_gblup")
    assert "gblup" not in set(outcome.tables["leaderboard"]["against"])
