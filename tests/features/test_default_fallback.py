"""The default scheme scores the families to rank, and passes over trials that cannot be scored."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data.dataset import load_dataset
from gs_core.features.prediction.defaults import DEFAULT_MODELS, suited_scheme
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.methods.catalogue import DEFAULT
from gs_core.methods.trials.corrections import Adjustment
from tests.refusals import refused, said
from tests.support import FilesReadOnce, analyse, data_spec
from tests.years import programme

AUTO = Validation("auto")
pytestmark = pytest.mark.usefixtures("few_resamples")


def scheme_of(outcome):
    return outcome.summary.spec.validation.scheme


def scored_families(outcome):
    return set(outcome.tables["predictions"]["family"])


def scheme_on_train_page(tables):
    files = FilesReadOnce()
    spec = PredictionSpec(data_spec(files, tables), ("yield",), DEFAULT_MODELS)
    return suited_scheme(spec, load_dataset(spec.data, files))


def two_years(replicates=2):
    """2020 at two sites, and 2021 at one."""
    tables = programme(replicates=replicates)
    tables["phenotypes"] = tables["phenotypes"].query("year == 2020 or (year == 2021 and location == 'A')").copy()
    return tables, tables["phenotypes"]


def test_a_replay_scores_only_the_families_to_rank():
    tables = programme()
    everyone = analyse(tables, rank=False, validation=AUTO).tables["predictions"]
    rows = everyone.query("model == 'gblup' and family == 'F05'")
    by_hand = np.mean([trial["predicted"].corr(trial["observed"]) for _, trial in rows.groupby("environment")])
    outcome = analyse(tables, rank=False, validation=AUTO, rank_families=("F05",))
    found = outcome.tables["replay"].set_index(["model", "lines"]).loc["gblup", "all"]
    assert found["n_lines"] == 16 and found["r"] == pytest.approx(by_hand)


def test_a_curve_counts_the_training_lines_of_families_that_are_not_ranked():
    outcome = analyse(programme(), rank=False, validation=replace(AUTO, curves=True), rank_families=("F07",))
    assert outcome.tables["curves"].query("axis == 'training lines'")["size"].max() == 6 * 16 + 2


def test_ranked_families_that_are_too_few_to_replay_get_the_next_scheme():
    tables = programme()
    tables["phenotypes"] = tables["phenotypes"].query("family != 'F01' or year == 2020")
    outcome = analyse(tables, rank=False, validation=AUTO, rank_families=("F01", "F02"))
    assert scheme_of(outcome) == "ranked-families" and scored_families(outcome) == {"F01", "F02"}
    with refused("scheme.unsuited", trait="yield") as raised:
        analyse(tables, rank=False, validation=Validation("replay"), rank_families=("F01", "F02"))
    assert said(raised.value.message, "replay.needs_ranked_lines")


def test_held_out_trials_score_the_families_to_rank_unless_the_scheme_is_named():
    tables = {"phenotypes": programme()["phenotypes"].query("year == 2020")}
    choices = {"rank": False, "rank_families": ("F01",)}
    chosen = analyse(tables, DEFAULT, validation=AUTO, **choices)
    assert scheme_of(chosen) == "new-environments" and scored_families(chosen) == {"F01"}
    assert not said(chosen.summary.verdicts[0].verdict, "verdict.for_all_tested_lines")
    named = analyse(tables, DEFAULT, validation=Validation("new-environments", 2), **choices)
    assert scored_families(named) == {"F01", "F02"}
    assert said(named.summary.verdicts[0].verdict, "verdict.for_all_tested_lines")


@pytest.mark.parametrize("replicates", [1, 2])
def test_a_year_of_constant_values_is_not_replayed(replicates):
    tables, records = two_years(replicates)
    assert scheme_on_train_page(tables) == "replay"
    records.loc[records["year"] == 2021, "yield"] = 50.0
    scheme = scheme_of(analyse(tables, rank=False, validation=AUTO))
    assert scheme == scheme_on_train_page(tables) != "replay"
    with refused("scheme.unsuited", trait="yield") as raised:
        analyse(tables, rank=False, validation=Validation("replay"))
    (cause,) = said(raised.value.message, "replay.trials_unusable")
    assert "2021" in cause.arguments["trials"][0]


def test_a_trial_that_cannot_be_fitted_takes_no_fold_and_makes_no_second_year():
    tables, records = two_years()
    records.loc[records["year"] == 2021, "yield"] = 50.0
    outcome = analyse({"phenotypes": records}, DEFAULT, rank=False, validation=AUTO)
    assert outcome.tables["predictions"].groupby("fold")["environment"].nunique().tolist() == [1, 1]
    with refused("scheme.unsuited", trait="yield") as raised:
        analyse(tables, rank=False, validation=Validation("forward"))
    assert said(raised.value.message, "scheme.needs_two_years", scheme="forward")


def test_a_year_whose_replicates_are_copies_is_found_unfit_after_the_replay_was_chosen():
    tables, records = two_years()
    late = records[records["year"] == 2021]
    records.loc[late.index, "yield"] = late.groupby("line")["yield"].transform("first")
    outcome = analyse(tables, rank=False, validation=replace(AUTO, scheme="replay", by_default=True))
    assert said(outcome.summary.notes, "trials.one_failed")
    assert scheme_of(outcome) != "replay" and len(outcome.tables["metrics"])


def test_a_year_that_the_screening_leaves_with_nine_candidates_is_not_replayed():
    tables, records = two_years(replicates=1)
    late = records.query("year == 2021 and family == 'F01'").head(10).copy()
    late.loc[late.index[0], "yield"] = 999
    tables["phenotypes"] = pd.concat([records.query("year == 2020"), late])
    assert scheme_of(analyse(tables, rank=False, validation=AUTO)) == scheme_on_train_page(tables) != "replay"
    as_typed = {"yield": Adjustment(screened=False)}
    assert scheme_of(analyse(tables, rank=False, validation=AUTO, adjustments=as_typed)) == "replay"
