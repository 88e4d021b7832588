"""Imputation by local LD, against dense algebra and simulated truth."""

import numpy as np
import pytest

from gs_core.methods.genetics.imputation import filled_from_neighbours
from gs_core.methods.imputation.ld_reference import Reference
from gs_core.methods.imputation.ld_regression import LDRegression, fill_gaps
from gs_core.methods.imputation.ld_ridge import Partners, WhitenedPanel, places_in
from gs_core.methods.imputation.ld_validation import validated
from gs_core.methods.imputation.local_ld import LocalLD
from gs_core.methods.imputation.panels import panels_of
from tests.methods.imputation.ld_populations import as_genotypes, doubled_haploids, outbred

N_MARKERS = 360
COLUMNS = np.arange(N_MARKERS)


def with_gaps(rng, truth, share=0.03):
    return np.where(rng.random(truth.shape) < share, np.nan, truth)


def imputed(shown, ploidy=2):
    dosages, errors = LocalLD(as_genotypes(shown, ploidy)).predict(shown)
    assert dosages.dtype == errors.dtype == np.float32
    assert ((dosages >= 0) & (dosages <= ploidy) & (errors > 0) & (errors <= ploidy**2)).all()
    return dosages, errors


def squared_error(guess, truth, hidden):
    return ((guess - truth)[hidden] ** 2).mean()


def effect_variances(reference, panel, target, settings):
    """The variance of each panel marker's effect on a target, with none for the target itself."""
    scores = reference.scores[panel]
    whitened = WhitenedPanel(scores, scores.T @ scores, settings.ridge)
    partners = Partners.of(reference.scores[[target]], places_in(panel, np.array([target])), whitened)
    penalties = (partners.equations(settings.local_variance, scores.shape[1]) - partners.with_each_other)[0].diagonal()
    variances = np.full(len(panel), whitened.effect_variance)
    variances[partners.markers[0]] += 1 / (penalties * whitened.lengths[partners.markers[0]] ** 2)
    return np.where(panel == target, 0, variances)


@pytest.mark.parametrize("target", [0, 1], ids=["in the panel", "outside it"])
def test_a_prediction_is_that_of_one_ridge_regression_on_all_other_markers(target):
    calls = outbred(np.random.default_rng(1), 70, N_MARKERS, 4).T
    reference = Reference.of(calls[:, :60].copy())
    panel = COLUMNS[::2]
    target += 2 * reference.sds[target::2].argmax()
    regression = LDRegression(reference, panel, COLUMNS, 4)
    dosages, _ = regression.predict(calls[panel, 60:], np.zeros((len(panel), 10)))
    X = reference.scores[panel].T.astype(float)
    D = effect_variances(reference, panel, target, regression.settings)
    effects = D * (X.T @ np.linalg.solve(X * D @ X.T + np.eye(60), reference.scores[target]))
    deviations = regression.settings.gain * effects @ reference.standardised(calls[panel, 60:], panel)
    expected = reference.means[target] + reference.sds[target] * deviations
    assert expected.std() > 0.1
    np.testing.assert_allclose(dosages[target], expected.clip(0, 4), atol=2e-3)


def test_a_gap_in_the_reference_is_filled_as_if_its_line_were_left_out():
    calls = outbred(np.random.default_rng(1), 60, N_MARKERS, 4).T.copy()
    target = calls.var(axis=1).argmax()
    calls[target, 0] = np.nan
    reference = Reference.of(calls)
    settings = validated(reference, COLUMNS, np.array([target]), 4)
    X = reference.scores.T.astype(float)
    K = X * effect_variances(reference, COLUMNS, target, settings) @ X.T
    expected = settings.gain * K[0, 1:] @ np.linalg.solve(K[1:, 1:] + np.eye(59), X[1:, target])
    fill_gaps(reference, COLUMNS, 4)
    assert reference.scores[target, 0] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("ploidy", [2, 4])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_it_beats_the_nearest_neighbours_and_knows_its_error(ploidy, is_sparse):
    rng = np.random.default_rng(2)
    truth = outbred(rng, 200, N_MARKERS, ploidy)
    shown = with_gaps(rng, truth)
    if is_sparse:
        shown[120:, COLUMNS % 3 > 0] = np.nan
    hidden = np.isnan(shown)
    dosages, errors = imputed(shown, ploidy)
    error = squared_error(dosages, truth, hidden)
    assert error < 0.75 * squared_error(filled_from_neighbours(as_genotypes(shown, ploidy)).dosages, truth, hidden)
    assert error == pytest.approx(errors[hidden].mean(), rel=0.2)


def test_overlapping_panels_are_told_apart_and_predict_each_other():
    rng = np.random.default_rng(3)
    truth = doubled_haploids(rng, 1, 180, N_MARKERS)
    shown = with_gaps(rng, truth)
    for panel in range(3):
        shown[panel::3, panel::3] = np.nan
    patterns = panels_of(shown)
    assert sorted(list(pattern.rows) for pattern in patterns) == [list(range(panel, 180, 3)) for panel in range(3)]
    hidden = np.isnan(shown)
    assert squared_error(imputed(shown)[0], truth, hidden) < 0.4 * squared_error(truth.mean(axis=0), truth, hidden)


@pytest.mark.parametrize("share", [0, 0.1, 0.7])
def test_scattered_gaps_make_no_panel(share):
    assert len(panels_of(with_gaps(np.random.default_rng(4), np.ones((100, N_MARKERS)), share))) == 1


@pytest.mark.parametrize("n_dense", [1, 2, 6, 12, 40])
def test_few_dense_lines_without_ld_do_about_as_well_as_their_mean(n_dense):
    rng = np.random.default_rng(5)
    truth = rng.binomial(2, rng.beta(0.5, 0.5, N_MARKERS), (140, N_MARKERS)).astype(np.float32)
    shown = truth.copy()
    shown[n_dense:, COLUMNS % 6 > 0] = np.nan
    hidden = np.isnan(shown)
    dosages, errors = imputed(shown)
    error = squared_error(dosages, truth, hidden)
    assert error < 1.03 * squared_error(truth[:n_dense].mean(axis=0), truth, hidden)
    assert error == pytest.approx(errors[hidden].mean(), rel=0.15 if n_dense > 20 else 0.35)


def test_new_lines_of_a_new_panel_get_the_chosen_targets_in_any_blocks():
    truth = outbred(np.random.default_rng(6), 160, N_MARKERS)
    new = np.where(COLUMNS % 2 == 0, truth[120:], np.nan)
    targets = COLUMNS[1::2][::-1]
    model = LocalLD(as_genotypes(truth[:120]), targets)
    dosages, _ = model.predict(new)
    assert ((dosages - truth[120:, targets]) ** 2).mean() < 0.85 * truth[:, targets].var(axis=0).mean()
    np.testing.assert_allclose(model.predict(new[:1])[0], dosages[:1], atol=1e-4)


def test_lines_without_relatives_are_expected_to_do_worse():
    truth = doubled_haploids(np.random.default_rng(7), 2, 100, N_MARKERS)
    truth[:, ::7] = outbred(np.random.default_rng(8), 200, N_MARKERS)[:, ::7]
    shown = truth.copy()
    shown[70:, 1::2] = np.nan
    errors = imputed(shown)[1][:, 1::2]
    assert errors[100:].mean() > errors[70:100].mean()


@pytest.mark.parametrize("shape", [(1, 1), (30, 1), (30, 2), (3, 50), (30, 50)])
@pytest.mark.parametrize("share", [0.2, 1])
def test_constant_and_uncalled_markers_and_lines_get_a_dosage(shape, share):
    shown = with_gaps(np.random.default_rng(9), np.full(shape, 2, np.float32), share)
    shown[0] = np.nan
    dosages, _ = imputed(shown)
    assert (dosages == np.where(np.isnan(shown).all(axis=0), 1, 2)).all()
