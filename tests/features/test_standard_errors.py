"""Means that come with standard errors are weighted by them."""

import numpy as np
import pandas as pd
import pytest

from gs_core.features.data.files import FilesInMemory
from gs_core.features.trials.run import TrialsSpec, run_trials
from gs_core.methods.trials.corrections import Adjustment
from tests.support import analyse, gebv_of
from tests.trial_files import read, seasons_spec


def means_of(truth, seed=0, n_trials=4):
    """Each mean has an error of its own: half are nearly exact, and half are very noisy."""
    generator, parts = np.random.default_rng(seed), []
    for trial in range(n_trials):
        se = truth.std() * generator.choice([0.3, 2.0], len(truth))
        means = {"yield": 100 + 5 * trial + truth.to_numpy() + generator.normal(0, se), "yield_se": se}
        parts.append(pd.DataFrame({"line": truth.index, "environment": f"E{trial}"} | means))
    return pd.concat(parts, ignore_index=True)


def trial_tables(table, **adjustment):
    files = FilesInMemory()
    spec = TrialsSpec(seasons_spec(files, table), "yield", Adjustment(screened=False, **adjustment))
    return run_trials(spec, files).tables


TRUTH = pd.Series(np.random.default_rng(1).normal(0, 3, 30), [f"L{at:02}" for at in range(30)])


@pytest.mark.parametrize(
    "heading", ["yield_se", "SE (yield)", "yield.SE", "YieldSE", "SE", "Std. Error", "Erro padrão da média", "EP"]
)
def test_headings_of_standard_errors(heading):
    table = means_of(TRUTH)
    reading = read(table.rename(columns={"yield_se": heading}))
    assert list(reading.values) == ["yield"]
    assert reading.errors["yield"].to_numpy() == pytest.approx(table["yield_se"])


def test_each_error_finds_its_trait_despite_units_or_bare_headings():
    table = means_of(TRUTH).assign(height=lambda means: means["yield"] * 2, height_se=1.0)
    for headings in (["yield_kg_ha", "yield_se", "height_cm", "height_se"], ["yield", "SE", "height", "SE.1"]):
        assert list(read(table.set_axis(["line", "environment", *headings], axis=1)).errors) == headings[::2]


def test_selenium_is_a_trait_and_the_user_may_name_any_column():
    table = means_of(TRUTH).rename(columns={"yield_se": "Se"})
    assert list(read(table).values) == ["yield", "Se"]
    assert list(read(table, roles={"Se": "standard-error"}).errors) == ["yield"]


def test_combined_means_agree_with_weighted_least_squares():
    table = means_of(TRUTH)
    found = trial_tables(table)["entries"].set_index("entry").sort_index()
    X = pd.get_dummies(table[["line", "environment"]], dtype=float).to_numpy()
    weights = 1 / table["yield_se"].to_numpy()
    expected = np.linalg.lstsq(X * weights[:, None], table["yield"] * weights)[0][: len(TRUTH)]
    plain = table.groupby("line")["yield"].mean()
    assert np.corrcoef(found["blue"], expected)[0, 1] > 0.995 > 0.9 > np.corrcoef(plain, expected)[0, 1]


def test_errors_follow_their_means_to_another_unit_or_scale():
    table = means_of(TRUTH, n_trials=1)
    assert trial_tables(table, factor=10)["trial_entries"]["se"].to_numpy() == pytest.approx(10 * table["yield_se"])
    on_roots = trial_tables(table, transformation="sqrt")["trial_entries"]["se"].to_numpy()
    assert on_roots == pytest.approx(table["yield_se"] / (2 * np.sqrt(table["yield"])), rel=0.03)


@pytest.mark.parametrize("model", ["combined", "gblup"])
def test_predictions_gain_from_the_errors(tables, model):
    truth = tables["true_values"].set_index("line")["yield"]
    table = means_of(truth)

    def accuracy(phenotypes):
        return gebv_of(analyse({"genotypes": tables["genotypes"], "phenotypes": phenotypes}, model)).corr(truth)

    assert accuracy(table) > accuracy(table.drop(columns="yield_se")) + 0.03
