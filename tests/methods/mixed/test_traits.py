import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.stats import multivariate_normal

from gs_core.methods.mixed.kernel import KernelFit
from gs_core.methods.mixed.traits import borrowing, trait_covariances


def simulated(n_lines):
    generator = np.random.default_rng(1)
    Z = generator.normal(size=(n_lines, 25)) / 5
    Y = Z @ generator.multivariate_normal([0, 0], [[1, -6], [-6, 100]], 25)
    return Z @ Z.T, 50 + Y + generator.multivariate_normal([0, 0], [[1, 5], [5, 80]], n_lines)


def test_one_trait_gives_the_single_trait_estimates():
    K, Y = simulated(80)
    found, single = trait_covariances(K, Y[:, :1]), KernelFit(K.copy(), Y[:, 0], np.ones(80), np.ones((80, 1)))
    assert [found.genetic.item(), found.residual.item()] == pytest.approx([single.genetic, single.residual], 1e-4)


def test_no_step_from_the_estimates_raises_the_likelihood_written_out_in_full():
    K, Y = simulated(60)
    found, contrasts = trait_covariances(K, Y), null_space(np.ones((1, 60)))

    def likelihood(G, R):
        V = np.kron(G, contrasts.T @ K @ contrasts) + np.kron(R, np.eye(59))
        return multivariate_normal(cov=V).logpdf((contrasts.T @ Y).ravel("F"))

    best = likelihood(found.genetic, found.residual)
    for steps in np.random.default_rng(0).normal(0, 0.003, (12, 2, 2, 2)):
        G, R = (own * (1 + step + step.T) for own, step in zip((found.genetic, found.residual), steps, strict=True))
        assert found.converged and likelihood(G, R) < best


def test_borrowing_is_the_regression_of_multi_trait_blups_on_separate_ones():
    K, Y = simulated(60)
    fit, contrasts = trait_covariances(K, Y), null_space(np.ones((1, 60)))
    K, y = contrasts.T @ K @ contrasts, (contrasts.T @ Y).ravel("F")

    def blups(G, R):
        return (np.kron(G, K) @ np.linalg.solve(np.kron(G, K) + np.kron(R, np.eye(59)), y)).reshape(2, -1).T

    separate, joint = blups(fit.genetic * np.eye(2), fit.residual * np.eye(2)), blups(fit.genetic, fit.residual)
    found = borrowing(fit, [[0], [1]])
    assert np.array(found.coefficients) == pytest.approx(np.linalg.lstsq(separate, joint)[0], 1e-5)
    assert (np.diag(found.errors) < 1).all()
    assert np.array(borrowing(fit, [[0, 1]]).coefficients) == pytest.approx(np.eye(2), abs=1e-8)


def test_the_evidence_for_a_genetic_variance_is_that_of_the_likelihoods_written_out_in_full():
    K, Y = simulated(60)
    single, contrasts = trait_covariances(K, Y[:, :1]), null_space(np.ones((1, 60)))
    y, V = contrasts.T @ Y[:, 0], single.genetic * (contrasts.T @ K @ contrasts) + single.residual * np.eye(59)
    gain = multivariate_normal(cov=V).logpdf(y) - multivariate_normal(cov=np.mean(y**2) * np.eye(59)).logpdf(y)
    assert trait_covariances(K, Y).evidence[0] == pytest.approx(np.sqrt(2 * gain), abs=0.01)
