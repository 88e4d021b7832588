"""GBLUP with more lines than markers, against the same model solved among the lines."""

import numpy as np
import pandas as pd
import pytest

from gs_core.domain.context import Context
from gs_core.domain.genotypes import MISSING, Genotypes
from gs_core.methods.genetics import matrix
from gs_core.methods.genetics.qc import MarkerRules
from gs_core.methods.mixed import kernel
from gs_core.methods.models.contract import Inputs
from gs_core.methods.models.kernel import base
from gs_core.methods.models.kernel.additive import GBLUP
from gs_core.methods.simulation.population import simulate_population
from tests.refusals import refused, said
from tests.support import records_from


class AmongLines(GBLUP):
    def _solution(self, ratio):
        return base.KernelModel._solution(self, ratio)


def problem(heritability=0.5, n_trained=300, gaps=0.03):
    """Related lines, so that many markers repeat each other, with missing calls and unequal weights."""
    generator = np.random.default_rng(5)
    population = simulate_population(generator, n_families=8, family_size=50, n_markers=120, n_chromosomes=3)
    given, families = population.genotypes, population.lines["family"]
    dosages = np.hstack([given.dosages, given.dosages[:, :10]])
    truth = pd.Series(dosages @ generator.normal(size=130), given.line_index).iloc[:n_trained]
    dosages[generator.random(dosages.shape) < gaps] = MISSING
    weights = generator.integers(1, 5, n_trained).astype(float)
    noise = generator.normal(size=n_trained) * np.sqrt((1 - heritability) / weights)
    records = records_from(1000 + truth / truth.std() * np.sqrt(heritability) + noise).assign(weight=weights)
    genotypes = Genotypes(given.lines, tuple(f"m{at}" for at in range(130)), dosages)
    return records, Inputs(genotypes, MarkerRules(min_maf=0), families[families != ""], tuple(truth.index))


def answers(model, records, inputs):
    model.fit(records, inputs, Context())
    lines = inputs.genotypes.line_index
    table = model.predict(pd.DataFrame({"line": lines}, index=lines), inputs)
    table["predicted"] -= 1000
    return table.assign(within=model.reliability_within_families(inputs))


@pytest.mark.parametrize(("heritability", "spare_lines"), [(0.5, 170), (0.1, 170), (0.98, 170), (0.5, 1)])
def test_it_gives_the_kernels_variances_predictions_and_reliabilities(heritability, spare_lines):
    n_markers = len(problem()[1].markers.columns)
    records, inputs = problem(heritability, n_markers + spare_lines)
    ours, theirs = GBLUP(), AmongLines()
    found = answers(ours, records, inputs)
    assert ours.in_markers and "frequent_products" not in vars(inputs.markers)
    pd.testing.assert_frame_equal(found, answers(theirs, records, inputs), rtol=1e-5, atol=1e-6)
    assert found["reliability"].notna().all()
    assert ours.report.variances == pytest.approx(theirs.report.variances, rel=1e-5)
    assert ours.report.mean == pytest.approx(theirs.report.mean, abs=1e-6)
    pd.testing.assert_frame_equal(ours.marker_effects(), theirs.marker_effects(), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("heritability", [0.1, 0.5, 0.98])
def test_single_precision_and_newtons_steps_land_on_the_exact_fit(monkeypatch, heritability):
    records, inputs = problem(heritability)
    expected = answers(exact := AmongLines(), records, inputs)
    monkeypatch.setattr(kernel, "EXACT_LINES", 50)
    monkeypatch.setattr(matrix, "DOUBLE_PRECISION_LINES", 50)
    pd.testing.assert_frame_equal(answers(fast := GBLUP(), records, inputs), expected, rtol=0, atol=2e-3)
    assert fast.report.variances == pytest.approx(exact.report.variances, rel=0.01)
    assert fast.solution.ratio.converged


@pytest.mark.parametrize("exact_lines", [2000, 50])
def test_a_variance_at_zero_is_found_as_among_the_lines(monkeypatch, exact_lines):
    monkeypatch.setattr(kernel, "EXACT_LINES", exact_lines)
    monkeypatch.setattr(matrix, "DOUBLE_PRECISION_LINES", exact_lines)
    records, inputs = problem(1.0, gaps=0)
    Z = np.column_stack([np.ones(300), inputs.markers.select(records["line"]).centred(dtype=np.float64)])
    noise = np.random.default_rng(0).normal(size=300)
    unrelated = records.assign(value=noise - Z @ np.linalg.lstsq(Z, noise)[0], weight=1.0)
    for own, at_zero in ((records, "residual"), (unrelated, "genetic")):
        found = answers(model := GBLUP(), own, inputs)
        assert (model.solution.ratio.at_zero, "reliability" in found) == (at_zero, False)
        assert found["predicted"].to_numpy() == pytest.approx(answers(AmongLines(), own, inputs)["predicted"], abs=0.02)


def test_the_limit_on_lines_holds_only_among_the_lines_and_a_saved_fit_reloads(monkeypatch):
    monkeypatch.setattr(base, "MAX_TRAINING_LINES", 200)
    records, inputs = problem()
    with refused("model.too_many_lines", most=200):
        answers(AmongLines(), records, inputs)
    expected, again = answers(model := GBLUP(), records, inputs), GBLUP()
    again.restore(model.state())
    found = again.predict(pd.DataFrame({"line": expected.index}, index=expected.index), inputs)
    assert found["reliability"].to_numpy() == pytest.approx(expected["reliability"])
    assert found["predicted"].to_numpy() - 1000 == pytest.approx(expected["predicted"])


@pytest.mark.parametrize("n_trained", [150, 300])
def test_far_more_lines_than_markers_bring_a_warning_about_the_intervals(n_trained):
    (model := GBLUP()).fit(*problem(n_trained=n_trained), Context())
    assert bool(said(model.report.notes, "model.few_markers")) == (n_trained == 300)
