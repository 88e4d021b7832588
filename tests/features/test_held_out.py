"""Nothing of the records held out reaches a fit: not through screening, error variances or weights either."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data.dataset import load_dataset
from gs_core.features.data.files import FilesInMemory
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.methods.catalogue import DEFAULT
from tests.support import analyse, data_spec, gebv_of
from tests.years import programme

pytestmark = pytest.mark.usefixtures("few_resamples")


def with_slips(tables):
    """An early gross error, and an early trial that cannot measure its own error and has to borrow one."""
    records = tables["phenotypes"]
    records.loc[5, "yield"] = 500
    if "rep" in records:
        tables["phenotypes"] = records.query("not (year == 2020 and location == 'B' and rep == 2)").copy()
    return tables


def spoil(records, rows):
    """Values on another scale and with far more error, which would move any limit, factor or weight that leaked."""
    for trait in ("yield", "height"):
        noise = np.random.default_rng(0).normal(0, 30, len(records))
        records.loc[rows, trait] = (10 * records[trait] + noise)[rows]


@pytest.mark.parametrize("replicates", [1, 2])
@pytest.mark.parametrize("model", [DEFAULT, "multitrait-gblup"])
def test_a_replayed_year_is_predicted_alike_whatever_it_and_later_years_hold(model, replicates):
    tables = with_slips(programme(replicates=replicates))
    helpers = ("height",) if model == "multitrait-gblup" else ()

    def predictions():
        outcome = analyse(tables, model, rank=False, validation=Validation("replay"), helpers=helpers)
        return outcome.tables["predictions"].set_index(["fold", "model", "line", "environment"]).sort_index()

    before = predictions()
    spoil(tables["phenotypes"], tables["phenotypes"]["year"] >= 2022)
    after = predictions()
    both = before.join(after.add_suffix("_after"), how="inner")
    assert len(both) > 0.95 * len(before)
    for year in ("2021", "2022"):
        assert both.loc[year, "predicted_after"].tolist() == both.loc[year, "predicted"].tolist()
    assert not np.allclose(both.loc["2022", "observed_after"], both.loc["2022", "observed"])
    assert not np.allclose(both.loc["2023", "predicted_after"], both.loc["2023", "predicted"])


@pytest.mark.parametrize("replicates", [1, 2])
def test_a_replayed_year_is_ranked_as_a_run_on_the_earlier_years_ranks_it(replicates):
    tables = with_slips(programme(replicates=replicates))
    rows = analyse(tables, DEFAULT, rank=False, validation=Validation("replay")).tables["predictions"]
    rows = rows[(rows["model"] == DEFAULT) & (rows["fold"] == "2022")]
    ranking = gebv_of(analyse(tables | {"phenotypes": tables["phenotypes"].query("year < 2022")}, DEFAULT))
    assert rows["predicted"].to_numpy() == pytest.approx(ranking[rows["line"]].to_numpy(), abs=1e-3)


def test_a_folds_records_are_screened_without_the_lines_held_out():
    tables = with_slips(programme())

    def last_fold():
        files = FilesInMemory()
        spec = PredictionSpec(data_spec(files, tables), ("yield",), (ModelChoice(DEFAULT),), validation=Validation())
        plan = make_plan(spec, load_dataset(spec.data, files), files)
        trait = plan.traits[0]
        split = next(own for own in trait.splits if slipped in set(trait.records["line"][own.training]))
        return plan.records_for(DEFAULT, trait, split.training), trait.records["line"][split.tested]

    slipped = tables["phenotypes"].at[5, "line"]
    before, held_out = last_fold()
    spoil(tables["phenotypes"], tables["phenotypes"]["line"].isin(held_out))
    after, _ = last_fold()
    assert before["value"].max() < 100
    pd.testing.assert_frame_equal(after, before)
