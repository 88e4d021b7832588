"""The best estimates of the true values, from the predictions of all traits together.

With x the predictions, P = var(x) and C = cov(x, true values), they are C'P⁻¹x, and their covariance is Γ = C'P⁻¹C.
Where relationships are known, the multi-trait fit gives P⁻¹C itself.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError, listed
from gs_core.methods.selection.shortlist.pool import Pool

# Of a correlation matrix. Below it, one trait is all but a sum of the others.
LEAST_EIGENVALUE, SPARE_LINES = 1e-4, 10


@dataclass(frozen=True, eq=False)
class Joint:
    """`values` are shaped as the pool's, and are its own times `coefficients` but for their means.

    `errors` is the covariance of their errors for an average candidate.
    """

    values: pd.DataFrame
    coefficients: pd.DataFrame
    errors: pd.DataFrame
    notes: tuple[str, ...] = ()


def with_true_values(P: np.ndarray, genetic: np.ndarray, together: list[list[int]]) -> np.ndarray:
    """C. A BLUP's covariance with its own trait is its variance, and it knows other traits only through that one."""
    C = np.empty_like(P)
    for own in together:
        block = np.ix_(own, own)
        C[own] = P[block] @ np.linalg.lstsq(genetic[block], genetic[own])[0]
        C[block] = P[block]
    return C


def joint_values(pool: Pool) -> Joint:
    """Each trait's values, improved by what the others tell of it. Traits predicted together stay as they are."""
    assert pool.genetic is not None
    traits = list(pool.genetic.index)
    own = pool.values[traits]
    means, sd = own[pool.is_candidate].mean(), own[pool.is_candidate].std()
    x = ((own - means) / sd).to_numpy()
    P = covariance_of(pd.DataFrame(x, own.index, traits)[pool.is_candidate])
    genetic = pool.genetic.to_numpy() / np.outer(sd, sd)
    ratios = np.outer(sd, 1 / sd)
    if pool.borrowing:
        # Among relatives P rests on a few families, and its chance departures from G must not pass for information.
        C = P @ (np.array(pool.borrowing.coefficients) * ratios)
    else:
        C = with_true_values(P, genetic, pool.groups_of(traits))
    errors = (pool.error_variances.loc[pool.is_candidate, traits].mean() / sd**2).to_numpy()
    ceiling = np.where(np.isnan(errors), np.maximum(genetic.diagonal(), P.diagonal()), P.diagonal() + errors)
    for trust in np.linspace(1, 0, 21):
        blend = trust * C + (1 - trust) * P
        if ((blend * np.linalg.solve(P, blend)).sum(axis=0) <= ceiling + 1e-9).all():
            break
    notes = []
    if trust < 1:
        notes.append(
            "The estimated genetic correlations would have the traits explain more than all of each other, so the "
            f"traits draw on each other only {trust:.0%} as much as they call for."
        )
    joint = np.full_like(x, np.nan)
    patterns, members = np.unique(~np.isnan(x), axis=0, return_inverse=True)
    for at, known in enumerate(patterns):
        cells, block = np.ix_(members.ravel() == at, known), np.ix_(known, known)
        joint[cells] = x[cells] @ np.linalg.solve(P[block], blend[block])
    values = pool.values.assign(**{trait: means[trait] + sd[trait] * joint[:, at] for at, trait in enumerate(traits)})
    coefficients = np.linalg.solve(P, blend)
    if pool.borrowing:
        left = np.array(pool.borrowing.errors) * np.sqrt(np.outer(errors, errors))
    else:
        stretch = np.sqrt(ceiling / np.maximum(genetic.diagonal(), np.finfo(float).tiny))
        sizes, axes = np.linalg.eigh(genetic * np.outer(stretch, stretch) - blend.T @ coefficients)
        left = (axes * np.maximum(sizes, 0)) @ axes.T
    by_trait = partial(pd.DataFrame, index=traits, columns=traits)
    return Joint(values, by_trait(coefficients / ratios), by_trait(left * np.outer(sd, sd)), tuple(notes))


def covariance_of(values: pd.DataFrame) -> np.ndarray:
    complete = values.dropna()
    if len(complete) < values.shape[1] + SPARE_LINES:
        raise InputError(
            f"Only {len(complete)} candidates have values for all of {listed(values, 10)}: too few for this index. "
            "Remove a trait, or use the weighted sum."
        )
    if not (complete.std() > 0).all() or np.linalg.eigvalsh(complete.corr())[0] < LEAST_EIGENVALUE:
        raise InputError(
            f"One of {listed(values, 10)} follows from the others, so this index cannot tell them apart. Remove it."
        )
    return complete.cov().to_numpy()
