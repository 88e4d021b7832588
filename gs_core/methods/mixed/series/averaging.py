"""Posterior means of the variance components, which allow for the uncertainty of their estimates.

A prediction's squared error is linear in the true variances. So error variances that are worked out from the variances'
posterior means hold on average, where those from the likeliest variances would be too small.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from gs_core.methods.mixed.series.cells import Cells
from gs_core.methods.mixed.series.likelihood import Block, Likelihood
from gs_core.methods.mixed.series.noise import Noise
from gs_core.methods.mixed.series.reml import Variances

# Heritabilities are tried at the squared sines of evenly spaced angles, which lie closer near 0 and 1.
ANGLES = (np.arange(24) + 0.5) / 24 * np.pi / 2


def averaged_over_fits(fits_with_odds: Sequence[tuple[Variances, float]]) -> Variances:
    """Average several fits, each given with its prior odds, with weights of likelihood × prior odds."""
    fits = [fit for fit, _ in fits_with_odds]
    weights = softmax([np.log(odds) - fit.deviance / 2 for fit, odds in fits_with_odds])

    def by_name(of_fits: Sequence[dict[str, float]]) -> dict[str, float]:
        """Average each named variance over the fits. A fit that lacks it counts as 0."""
        names = dict.fromkeys(name for variances in of_fits for name in variances)
        return {name: float(weights @ [variances.get(name, 0) for variances in of_fits]) for name in names}

    noise = Noise(
        by_name([fit.noise.interactions for fit in fits]),
        weights @ [fit.noise.scales for fit in fits],
        weights @ [fit.noise.line_by_trial for fit in fits],
        weights @ [fit.noise.plot_error for fit in fits],
    )
    genetic = by_name([fit.genetic for fit in fits])
    terms = genetic | by_name([fit.terms for fit in fits])
    return replace(fits[weights.argmax()], terms=terms, genetic=genetic, noise=noise)


def averaged_over_heritability(found: Variances, cells: Cells, blocks: Sequence[Block]) -> Variances:
    """The posterior means of the genetic variance and of the noise, under a uniform prior on heritability.

    The terms within each of the two keep their proportions. The blocks need the kernels of `found.genetic`.
    """
    genetic = sum(
        variance * np.mean([block.size_of(name) for block in blocks]) for name, variance in found.genetic.items()
    )
    noise = float(found.noise.of_cells(cells).mean()) + sum(found.noise.interactions.values())
    degrees = len(cells) - cells.n_trials + cells.error_degrees.sum()
    log_densities = []
    factors = []
    for angle in ANGLES:
        genetic_factor = np.sin(angle) ** 2 / genetic
        noise_factor = np.cos(angle) ** 2 / noise
        tried = _scaled(found, genetic_factor, noise_factor)
        at = Likelihood(cells, blocks, tried.genetic, tried.noise)
        # The total variance is integrated out.
        deviance = at.deviance - at.squares + degrees * np.log(at.squares)
        # sin(2 × angle) is the Jacobian that makes the prior uniform in the heritability, sin²(angle).
        log_densities.append(np.log(np.sin(2 * angle)) - deviance / 2)
        factors.append(np.array([genetic_factor, noise_factor]) * at.squares / max(degrees - 2, 1))
    genetic_factor, noise_factor = softmax(log_densities) @ factors
    return _scaled(found, genetic_factor, noise_factor)


def _scaled(found: Variances, genetic_factor: float, noise_factor: float) -> Variances:
    """Multiply the genetic variances by `genetic_factor`, and all the others by `noise_factor`."""
    terms = {
        name: float(value * (genetic_factor if name in found.genetic else noise_factor))
        for name, value in found.terms.items()
    }
    noise = Noise(
        {term: terms[term] for term in found.noise.interactions},
        found.noise.scales,
        noise_factor * found.noise.line_by_trial,
        noise_factor * found.noise.plot_error,
    )
    return replace(found, terms=terms, genetic={name: terms[name] for name in found.genetic}, noise=noise)
