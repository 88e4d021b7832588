"""The best estimates of the true values, from the predictions of all traits together.

With x the predictions, P = var(x) and C = cov(x, true values), these joint values are C' inv(P) x, and their
covariance is Gamma = C' inv(P) C. Where relationships are known, the multi-trait fit gives inv(P) C itself.
G is the genetic covariance. All of these are in standard deviations of the predictions. They are taken over all
entries under test, as G is, so an entry's joint values do not depend on who else is a candidate.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.pool import Pool

# If a correlation matrix has a smaller eigenvalue, one trait is all but a sum of the others.
MIN_EIGENVALUE = 1e-4
# A covariance matrix needs this many more candidates than it has traits.
SPARE_CANDIDATES = 10


@dataclass(frozen=True, eq=False)
class Joint:
    """The joint `values`, shaped as the pool's. As deviations, they are the pool's values times `coefficients`.

    `errors` is the covariance between the traits' errors for an average entry. All are in the traits' units.
    """

    values: pd.DataFrame
    coefficients: pd.DataFrame
    errors: pd.DataFrame
    notes: tuple[Message, ...] = ()


def covariance_with_true_values(P: np.ndarray, G: np.ndarray, groups: list[list[int]]) -> np.ndarray:
    """Work out C, given the groups of traits that were predicted together.

    A BLUP's covariance with its true value is its variance, and it tells of other traits only through that value.
    """
    C = np.empty_like(P)
    for group in groups:
        block = np.ix_(group, group)
        C[group] = P[block] @ np.linalg.lstsq(G[block], G[group])[0]
        C[block] = P[block]
    return C


def joint_values(pool: Pool) -> Joint:
    """Improve each trait's values by what the others tell of it. The pool must have genetic covariances."""
    assert pool.genetic is not None
    traits = list(pool.genetic.index)
    predictions = pool.values[traits]
    means = predictions[pool.is_under_test].mean()
    sd = predictions[pool.is_under_test].std()
    sd_products = np.outer(sd, sd)
    sd_ratios = np.outer(sd, 1 / sd)

    x = ((predictions - means) / sd).to_numpy()
    P = covariance_of(pd.DataFrame(x, predictions.index, traits)[pool.is_under_test])
    G = pool.genetic.to_numpy() / sd_products
    if pool.borrowing:
        # Among relatives P rests on a few families, and its chance departures from G must not pass for information.
        C = P @ (np.array(pool.borrowing.coefficients) * sd_ratios)
    else:
        C = covariance_with_true_values(P, G, pool.groups_of(traits))
    pev = (pool.error_variances.loc[pool.is_under_test, traits].mean() / sd**2).to_numpy()
    true_variances = np.where(np.isnan(pev), np.maximum(G.diagonal(), P.diagonal()), P.diagonal() + pev)
    C, share = _shrunk(C, P, true_variances)
    notes = []
    if share < 1:
        notes.append(Message("index.borrowing_limited", share=share))

    joint = _regressed(x, P, C)
    in_units = {trait: means[trait] + sd[trait] * joint[:, column] for column, trait in enumerate(traits)}
    coefficients = np.linalg.solve(P, C)
    if pool.borrowing:
        errors = np.array(pool.borrowing.errors) * np.sqrt(np.outer(pev, pev))
    else:
        errors = _unexplained(G, true_variances, Gamma=C.T @ coefficients)
    return Joint(
        values=pool.values.assign(**in_units),
        coefficients=pd.DataFrame(coefficients / sd_ratios, index=traits, columns=traits),
        errors=pd.DataFrame(errors * sd_products, index=traits, columns=traits),
        notes=tuple(notes),
    )


def _shrunk(C: np.ndarray, P: np.ndarray, true_variances: np.ndarray) -> tuple[np.ndarray, float]:
    """Move C towards P, at which the traits borrow nothing, until no joint value varies more than its true value.

    Returns the new C, and the share of the old one in it.
    """
    for share in np.linspace(1, 0, 21):
        blend = share * C + (1 - share) * P
        joint_variances = (blend * np.linalg.solve(P, blend)).sum(axis=0)
        if (joint_variances <= true_variances + 1e-9).all():
            break
    return blend, share


def _regressed(x: np.ndarray, P: np.ndarray, C: np.ndarray) -> np.ndarray:
    """Give each entry's joint values from the traits that it has. A trait that it lacks stays NaN."""
    joint = np.full_like(x, np.nan)
    patterns, pattern_of_entry = np.unique(~np.isnan(x), axis=0, return_inverse=True)
    for pattern, is_known in enumerate(patterns):
        cells = np.ix_(pattern_of_entry.ravel() == pattern, is_known)
        block = np.ix_(is_known, is_known)
        joint[cells] = x[cells] @ np.linalg.solve(P[block], C[block])
    return joint


def _unexplained(G: np.ndarray, true_variances: np.ndarray, Gamma: np.ndarray) -> np.ndarray:
    """Give the errors' covariance: G, rescaled to the true variances, less Gamma, with no negative eigenvalue."""
    scales = np.sqrt(true_variances / np.maximum(G.diagonal(), np.finfo(float).tiny))
    eigenvalues, eigenvectors = np.linalg.eigh(G * np.outer(scales, scales) - Gamma)
    return (eigenvectors * np.maximum(eigenvalues, 0)) @ eigenvectors.T


def covariance_of(values: pd.DataFrame) -> np.ndarray:
    """Give the covariance of the complete rows. Raises InputError if they are too few, or the traits collinear."""
    complete = values.dropna()
    if len(complete) < values.shape[1] + SPARE_CANDIDATES:
        raise InputError(Message("index.too_few_complete", count=len(complete), traits=values))
    if not (complete.std() > 0).all() or np.linalg.eigvalsh(complete.corr())[0] < MIN_EIGENVALUE:
        raise InputError(Message("index.collinear", traits=values))
    return complete.cov().to_numpy()
