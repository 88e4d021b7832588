"""The screening against planted errors and planted true extremes, in every layout of trials."""

import numpy as np
import pandas as pd
import pytest

from gs_core.methods.trials.screening import RESCALED, SET_ASIDE, screen
from gs_core.methods.trials.transformation import proposed_transformation

# The numbers of trials, replicates, lines and plants in a plot.
LAYOUTS = {
    "one plot a line": (1, 1, 200, 1),
    "one trial": (1, 3, 60, 1),
    "unreplicated trials": (3, 1, 100, 1),
    "replicated trials": (3, 2, 100, 1),
    "plants in plots": (1, 3, 40, 6),
}
REPLICATED = [name for name in LAYOUTS if name != "one plot a line"]
SERIES = ["unreplicated trials", "replicated trials"]


def trials(layout, seed):
    """Yields near 6 with a CV of 12%, their standard `score`, and a uniform `draw` for each plot."""
    generator, shape = np.random.default_rng(seed), LAYOUTS[layout]
    index = pd.MultiIndex.from_product(map(range, shape), names=["trial", "replicate", "line", "plant"])
    plots = index.to_frame(index=False).rename(index="key {}".format)
    parts = [generator.normal(size=size) for size in ((shape[2], 1), (*shape[:3], 1), shape)]
    plots["score"] = (sum(parts) / np.sqrt(3)).ravel()
    plots["draw"] = np.repeat(generator.random(len(plots) // shape[3]), shape[3])
    return plots.assign(value=((6 + 0.5 * plots["trial"]) * (1 + 0.12 * plots["score"])).round(2))


ERRORS = {
    "2% zeros": lambda plots: plots["value"].mask(plots["draw"] < 0.02, 0),
    "1% 999": lambda plots: plots["value"].mask(plots["draw"] < 0.01, 999),
    "30% 999": lambda plots: plots["value"].mask(plots["draw"] < 0.3, 999),
    "-99": lambda plots: plots["value"].mask(plots["draw"] < 0.05, -99),
    "ten times": lambda plots: plots["value"].mask(plots.index == "key 17", 10 * plots["value"]),
    "zeros behind 999": lambda plots: plots["value"].mask(plots["draw"] < 0.02, 0).mask(plots["draw"] > 0.98, 999),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("error", ERRORS)
def test_just_the_planted_errors_are_set_aside(layout, error):
    for seed in range(3):
        plots = trials(layout, seed)
        typed = ERRORS[error](plots)
        found = screen(plots.assign(value=typed))
        pd.testing.assert_series_equal(found.values, typed.where(typed == plots["value"]))
        assert list(found.set_aside) == list(plots.index[typed != plots["value"]])


def counts(plots, log_mean, log_sd):
    return np.random.default_rng(0).poisson(np.exp(log_mean + log_sd * plots["score"]))


TRUE_VALUES = {
    "clean": lambda plots: plots["value"],
    "an outstanding check": lambda plots: plots["value"] + 9 * (plots["line"] == 1),
    "a rare major gene": lambda plots: plots["value"] + 8 * (plots["line"] < 3),
    "a common major gene": lambda plots: plots["value"] + 8 * (plots["line"] % 3 == 0),
    "a noisy trial": lambda plots: plots["value"] + 7 * plots["score"] * (plots["trial"] == 0),
    "a drought": lambda plots: plots["value"].mask(plots["trial"] == 0, plots["value"] / 5),
    "a near failure": lambda plots: plots["value"].mask(plots["trial"] == 0, (0.6 + 0.3 * plots["score"]).clip(0)),
    "a count with many zeros": lambda plots: counts(plots, 0, 1.2),
    "a large count with extra zeros": lambda plots: counts(plots, 3, 0.2) * (plots["draw"] > 0.3),
    "counts that differ by trial": lambda plots: counts(plots, 1 + 2 * plots["trial"], 0.8),
    "a score with rare nines": lambda plots: np.select([plots["draw"] < 0.02, plots["draw"] < 0.2], [9, 2], 1),
    "a score with rare zeros": lambda plots: (8 + plots["score"]).round().clip(0, 9) * (plots["draw"] > 0.02),
    "a rare class": lambda plots: plots["score"] > 2,
    "a percentage near 100": lambda plots: (100 - np.exp(1 + 1.5 * plots["score"])).round().clip(0),
    "deviations": lambda plots: (4 * plots["score"]).round(),
    "a constant": lambda plots: 0,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("trait", TRUE_VALUES)
def test_true_extremes_survive(layout, trait):
    for seed in range(2):
        plots = trials(layout, seed)
        assert screen(plots.assign(value=TRUE_VALUES[trait](plots))).findings.empty


@pytest.mark.parametrize("layout", REPLICATED)
def test_a_line_that_always_fails_survives_among_lost_plots(layout):
    plots = trials(layout, 0)
    fails, lost = plots["line"] == 1, plots["draw"] < 0.02
    found = screen(plots.assign(value=plots["value"].mask(fails | lost, 0)))
    assert list(found.set_aside) == list(plots.index[lost & ~fails])


def test_a_line_that_fails_in_every_replicate_of_one_trial_survives():
    plots = trials("replicated trials", 0)
    assert screen(plots.assign(value=plots["value"].mask(plots.eval("line == 1 and trial == 0"), 0))).findings.empty


def test_two_lost_plots_that_coincide_by_chance_are_no_failure():
    plots = trials("unreplicated trials", 0)
    lost = (plots["draw"] < 0.02) | plots.eval("line == 1 and trial < 2")
    assert list(screen(plots.assign(value=plots["value"].mask(lost, 0))).set_aside) == list(plots.index[lost])


def test_sibs_speak_for_plants_that_have_their_own_names():
    plots = trials("plants in plots", 0)
    plots = plots.assign(family=plots["line"].astype(str), line=plots.index)
    fails, lost = plots["family"] == "1", (plots["family"] == "2") & (plots["replicate"] == 0)
    found = screen(plots.assign(value=plots["value"].mask(fails | lost, 0)))
    assert list(found.set_aside) == list(plots.index[lost])


@pytest.mark.parametrize("layout", SERIES)
@pytest.mark.parametrize("factor", [0.001, 0.1, 10, 100, 1000])
def test_a_trial_in_other_units_is_put_back_and_screened(layout, factor):
    plots = trials(layout, 0)
    other, lost = plots["trial"] == 1, plots["draw"] < 0.02
    found = screen(plots.assign(value=plots["value"].mask(other, factor * plots["value"]).mask(lost, 0)))
    pd.testing.assert_series_equal(found.values, plots["value"].mask(lost))
    assert list(found.findings.index[found.findings["action"] == RESCALED]) == list(plots.index[other & ~lost])


def test_a_replicate_in_other_units_is_put_back():
    plots = trials("one trial", 0)
    found = screen(plots.assign(value=plots["value"].mask(plots["replicate"] == 0, 1000 * plots["value"])))
    pd.testing.assert_series_equal(found.values, plots["value"])


def test_crop_cycles_are_not_compared_for_units():
    plots = trials("replicated trials", 0).rename(columns={"trial": "cycle"}).assign(trial="")
    assert screen(plots.assign(value=plots["value"] * 10 ** (plots["cycle"] > 0))).findings.empty


def test_keeping_restores_a_record_or_undoes_a_rescaling():
    plots = trials("replicated trials", 0)
    typed = plots["value"].mask(plots["trial"] == 0, 1000 * plots["value"]).mask(plots.index == "key 3", 60_000)
    plots = plots.assign(value=typed)
    assert screen(plots).findings.at["key 3", "action"] == SET_ASIDE
    assert screen(plots, ["key 3"]).values["key 3"] == pytest.approx(60)
    pd.testing.assert_series_equal(screen(plots, ["key 4"]).values, typed.mask(plots.index == "key 3"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_order_of_rows_and_blank_rows_change_nothing(layout):
    plots = trials(layout, 0)
    plots["value"] = (plots["value"] * 1000 ** (plots["trial"] == 1)).mask(plots["draw"] < 0.03, 0)
    blanks = plots.head(20).assign(value=np.nan).rename(index="blank {}".format)
    shuffled = pd.concat([plots, blanks]).sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(screen(shuffled).values[plots.index], screen(plots).values)


@pytest.mark.parametrize("values", [[], [1.0], [1, 2, 999], [999] * 8, [0] * 7 + [999], [np.nan] * 8])
def test_tiny_and_degenerate_tables_get_an_answer(values):
    plots = pd.DataFrame({"line": map(str, range(len(values))), "trial": "", "value": pd.Series(values, dtype=float)})
    found = screen(plots)
    assert found.values.drop(found.findings.index).equals(plots["value"].drop(found.findings.index))


@pytest.mark.parametrize(
    ("trait", "proposal"),
    [
        (lambda plots: counts(plots, 3, 1), "log"),
        (lambda plots: (3 * (1.5 + plots["score"]) ** 2).round(), "sqrt"),
        (lambda plots: counts(plots, 3, 0.1), "none"),
        (TRUE_VALUES["a score with rare nines"], "none"),
        (TRUE_VALUES["a rare class"], "none"),
        (TRUE_VALUES["a rare major gene"], "none"),
    ],
)
def test_a_transformation_is_proposed_for_skewed_counts_alone(trait, proposal):
    plots = trials("replicated trials", 0)
    assert proposed_transformation(pd.Series(trait(plots), plots.index, float), plots["trial"]) == proposal
