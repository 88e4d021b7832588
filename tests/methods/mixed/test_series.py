"""The REML of a series of trials, against a dense likelihood over its plots."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from gs_core.methods.mixed.series.likelihood import Block, Likelihood
from gs_core.methods.mixed.series.parameters import Parameters
from gs_core.methods.mixed.series.reml import estimate_variances
from gs_core.methods.models.combined.kinship import Kinship
from gs_core.methods.models.combined.records import series_of
from tests.series import noise_patterns, projection, series

NOISE_TERMS = ["line × year", "line × location", "line × environment", "residual"]


def laid_out(plots, inputs, names):
    found = series_of(plots, inputs.environments)
    kinship = Kinship(found.lines, inputs)
    kernels = kinship.between(kinship.tested, kinship.tested, *({name: 1.0} for name in names))
    return found, Block(slice(0, len(found.lines)), dict(zip(names, np.array(kernels, float), strict=True)))


@pytest.mark.parametrize("names", [["additive"], ["additive", "Gaussian", "line"]])
def test_variances_are_those_of_a_dense_twin(names):
    plots, inputs, _ = series(0, n_families=3, family_size=12, share=0.6)
    found, block = laid_out(plots, inputs, names)
    ours = estimate_variances(found.cells, [block], NOISE_TERMS, trials_differ=False)

    line = found.lines.get_indexer(plots["line"])
    patterns = [block.kernels[name][np.ix_(line, line)] for name in names] + list(noise_patterns(plots).values())
    X, y = pd.get_dummies(plots["environment"]).to_numpy(float), plots["value"].to_numpy() / found.unit
    sizes = np.array([block.size_of(name) for name in names])

    def deviance(logs):
        P, determinants = projection(np.tensordot(np.exp(logs), patterns, 1), X)
        slopes = np.exp(logs) * [np.sum(P * own) - y @ P @ own @ P @ y for own in patterns]
        shares = sizes * np.exp(logs[: len(names)]) / (sizes @ np.exp(logs[: len(names)]))
        slopes[: len(names)] -= 2 * (1 - len(names) * shares)
        return determinants + y @ P @ y - 2 * np.log(shares).sum(), slopes

    expected = np.exp(minimize(deviance, np.full(len(patterns), -2.0), jac=True).x)
    assert ours.converged
    assert list(ours.terms.values()) == pytest.approx(expected, rel=0.02)


def test_with_trials_that_differ_the_likelihood_and_its_slopes_are_a_dense_twins():
    plots, inputs, _ = series(1, n_families=3, family_size=8)
    found, block = laid_out(plots, inputs, ["additive", "line"])
    layout = Parameters(found.cells, [block], NOISE_TERMS, trials_differ=True)
    line, trial = found.lines.get_indexer(plots["line"]), found.trials.get_indexer(plots["environment"])
    X, y, patterns = np.eye(len(found.trials))[trial], plots["value"].to_numpy() / found.unit, noise_patterns(plots)

    def dense(values):
        variances, departures, power = layout.variances(values), values[layout.departures][trial], values[-1]
        shared = sum(variances[name] * kernel[np.ix_(line, line)] for name, kernel in block.kernels.items())
        shared += sum(variances[term] * patterns[term] for term in NOISE_TERMS[:2])
        scales, roots = np.exp(power * departures / 2), np.exp(departures / 2)
        own = sum(variances[term] * patterns[term] for term in NOISE_TERMS[2:])
        P, determinants = projection(shared * np.outer(scales, scales) + own * np.outer(roots, roots), X)
        return determinants + y @ P @ y

    def ours(values):
        return Likelihood(found.cells, [block], layout.genetic(values), layout.noise(values))

    first, second = np.random.default_rng(0).uniform(0.1, 0.8, (2, layout.size))
    assert ours(first).deviance - ours(second).deviance == pytest.approx(dense(first) - dense(second))
    slopes = [(dense(first + step) - dense(first - step)) / 2e-5 for step in 1e-5 * np.eye(layout.size)]
    assert layout.slopes(first, ours(first)).gradient == pytest.approx(slopes, abs=1e-3)


@pytest.mark.parametrize(
    ("trials", "separable"),
    [
        (["A2021", "B2021", "A2022", "B2022"], ("line × year", "line × location")),
        (["A2021", "B2021"], ()),
        (["A2021", "A2022", "A2023"], ()),
        (["A2021", "B2021", "A2022"], ("line × year", "line × location")),
        (["A2021", "B2022"], ()),
    ],
)
def test_an_interaction_is_fitted_only_where_the_trials_can_show_it(trials, separable):
    plots, inputs, _ = series(0, share=1)
    found = series_of(plots[plots["environment"].isin(trials)], inputs.environments)
    assert found.cells.separable_interactions() == separable
