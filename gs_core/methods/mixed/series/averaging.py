"""Variances that allow for what the records leave open.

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


def averaged_over_fits(accounts: Sequence[tuple[Variances, float]]) -> Variances:
    """The mean of several fits, each weighted by its likelihood and by the prior odds that it comes with."""
    fits = [fit for fit, _ in accounts]
    weights = softmax([np.log(odds) - fit.deviance / 2 for fit, odds in accounts])

    def by_name(of_fits: Sequence[dict[str, float]]) -> dict[str, float]:
        names = dict.fromkeys(name for own in of_fits for name in own)
        return {name: float(weights @ [own.get(name, 0) for own in of_fits]) for name in names}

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
    """The posterior means of the genetic variance and of the noise, with every heritability as likely beforehand.

    The terms within each of the two keep their proportions. The blocks need the kernels of `found.genetic`.
    """
    genetic = sum(
        variance * np.mean([block.size_of(name) for block in blocks]) for name, variance in found.genetic.items()
    )
    noise = float(found.noise.of_cells(cells).mean()) + sum(found.noise.interactions.values())
    degrees = len(cells) - cells.n_trials + cells.error_degrees.sum()
    log_densities, factors = [], []
    for angle in ANGLES:
        by = np.array([np.sin(angle) ** 2 / genetic, np.cos(angle) ** 2 / noise])
        tried = _scaled(found, *by)
        at = Likelihood(cells, blocks, tried.genetic, tried.noise)
        # The total variance is integrated out.
        deviance = at.deviance - at.squares + degrees * np.log(at.squares)
        log_densities.append(np.log(np.sin(2 * angle)) - deviance / 2)
        factors.append(by * at.squares / max(degrees - 2, 1))
    return _scaled(found, *softmax(log_densities) @ factors)


def _scaled(found: Variances, of_genetic: float, of_noise: float) -> Variances:
    terms = {
        name: float(value * (of_genetic if name in found.genetic else of_noise)) for name, value in found.terms.items()
    }
    noise = Noise(
        {term: terms[term] for term in found.noise.interactions},
        found.noise.scales,
        of_noise * found.noise.line_by_trial,
        of_noise * found.noise.plot_error,
    )
    return replace(found, terms=terms, genetic={name: terms[name] for name in found.genetic}, noise=noise)
