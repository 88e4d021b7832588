import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel import base
from gs_core.methods.models.kernel.additive import GBLUP, RRBLUP
from gs_core.methods.simulation.population import observe, simulate_population


def fit(model, seed=0, family_size=20):
    generator = np.random.default_rng(seed)
    population = simulate_population(generator, n_families=6, family_size=family_size, n_markers=300, n_chromosomes=4)
    truth = population.trait(100, generator)
    values = observe(truth, 0.5, generator).iloc[::2]
    records = pd.DataFrame(
        {"line": values.index, "environment": "", "trait": "t", "value": values.array, "weight": 1.0}
    )
    families = population.lines["family"]
    inputs = Inputs(population.genotypes, MarkerRules(min_maf=0), families[families != ""])
    model.fit(records, inputs, Context())
    return inputs, values, truth, model.predict(pd.DataFrame({"line": truth.index}, index=truth.index), inputs)


def test_marker_effects_are_ridge_regression_and_add_up_to_the_predictions():
    model = RRBLUP()
    inputs, values, truth, predictions = fit(model)
    Z = inputs.markers.select(values.index).centred(dtype=np.float64)
    penalty = model.report.variances["residual"] / model.report.details["marker_variance"]
    ridge = np.linalg.solve(Z.T @ Z + penalty * np.eye(Z.shape[1]), Z.T @ (values - model.report.mean))
    assert model.marker_effects()["effect"].to_numpy() == pytest.approx(ridge, abs=1e-10)
    everyone = inputs.markers.select(truth.index).centred(dtype=np.float64)
    assert predictions["predicted"].to_numpy() == pytest.approx(model.report.mean + everyone @ ridge)


def test_reliability_within_a_family_is_that_of_the_dense_contrast(monkeypatch):
    monkeypatch.setattr(base, "TARGETS_AT_ONCE", 50)
    model = GBLUP()
    inputs, values, _, _ = fit(model)
    Z, training = (
        inputs.markers.select(lines).centred(dtype=np.float64) for lines in (inputs.families.index, values.index)
    )
    scale = model.report.variances["genetic"] / inputs.markers.panel.vanraden_scale
    inverse = np.linalg.inv(scale * training @ training.T + model.report.variances["residual"] * np.eye(len(values)))
    P = inverse - np.outer(inverse.sum(axis=0), inverse.sum(axis=0)) / inverse.sum()
    contrasts = Z - pd.DataFrame(Z).groupby(inputs.families.to_numpy()).transform("mean").to_numpy()
    across = scale * contrasts @ training.T
    expected = np.diag(across @ P @ across.T) / (scale * (contrasts**2).sum(axis=1))
    assert model.reliability_within_families(inputs)[inputs.families.index].to_numpy() == pytest.approx(expected)


def test_intervals_cover_the_simulated_truth():
    covered = []
    for seed in range(10):
        model = GBLUP()
        _, _, truth, predictions = fit(model, seed, family_size=60)
        errors = predictions["predicted"] - model.report.mean - truth
        covered.append((errors.abs() < 1.96 * np.sqrt(predictions["error_variance"])).mean())
    assert 0.9 < np.mean(covered) < 0.98
