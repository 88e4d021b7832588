"""Each entry's chance that its true index earns a place on the list.

Errors are normal. Relatives share much of theirs, and a shared error moves them all past the others together, so it
matters less among sibs and more between families than independent errors would.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from gs_core.methods.selection.shortlist.indices import Index
from gs_core.methods.selection.shortlist.pool import Pool

# Entries × draws is kept to this, within the bounds on the draws, so that moving a weight stays quick.
MAX_VALUES = 8_000_000
MIN_DRAWS = 400
MAX_DRAWS = 20_000
VALUES_PER_BATCH = 500_000
# At least this share of an entry's error variance is independent of all other entries' errors.
MIN_SPECIFIC_SHARE = 1e-4


class TraitErrors(NamedTuple):
    """The `expected` true values of an index's traits, as entries × traits, and how far they may be out.

    An entry's errors have the traits × traits `covariance`, multiplied on each side by its row of `scales`.
    """

    expected: pd.DataFrame
    scales: pd.DataFrame
    covariance: pd.DataFrame


def chances_of_entries(pool: Pool, index: Index, passing: pd.Index, n_places: int) -> pd.Series:
    """Give each entry's chance that its true index is among the best `n_places` of the `passing` entries."""
    errors = _trait_errors(pool, index)
    if errors is None:
        return pd.Series(np.nan, pool.entries.index)
    loadings = error_loadings(pool, index.weights)
    if index.optima:
        return chances_with_optima(index, errors, loadings, passing, n_places)
    scaled = errors.scales * index.weights
    variances = (scaled @ errors.covariance * scaled).sum(axis=1, skipna=False)
    return chances(errors.expected @ index.weights, np.sqrt(variances.abs()), loadings, passing, n_places)


def _trait_errors(pool: Pool, index: Index) -> TraitErrors | None:
    """Describe the errors of an index's traits. None for several traits whose errors' covariances are unknown."""
    traits = index.weights.index
    error_variances = pool.error_variances[traits]
    joint = index.joint
    if len(traits) == 1 and not index.uses_joint_values:
        joint = None
    if joint is not None and traits.isin(joint.errors.index).all():
        # `joint.errors` is for an average entry, so each entry's are scaled by the size of its own errors.
        scales = np.sqrt(error_variances / error_variances[pool.is_under_test].mean())
        return TraitErrors(joint.values[traits], scales, joint.errors.loc[traits, traits])
    if len(traits) > 1:
        return None
    return TraitErrors(pool.values[traits], np.sqrt(error_variances), pd.DataFrame(1.0, traits, traits))


def error_loadings(pool: Pool, weights: pd.Series) -> pd.DataFrame | None:
    """Give entries × factors L, such that LL' is the correlation between different entries' errors in the index.

    That is the mean of the traits' correlations, each weighted by the error variance that it adds to the index.
    A trait without error factors has independent errors. None if no trait has any.
    """
    variances = pool.error_variances[weights.index]
    contributions = weights**2 * variances[pool.is_candidate].mean()
    loadings = []
    for trait, share in (contributions / contributions.sum()).items():
        if share > 0 and trait in pool.error_factors:
            factors = pool.error_factors[str(trait)]
            # A breeding value has the factors of the whole genetic value, which may hold more than all its error.
            total = np.maximum(variances[trait], (factors**2).sum(axis=1))
            loadings.append(factors.mul(np.sqrt(share / total), axis=0))
    return pd.concat(loadings, axis=1).fillna(0) if loadings else None


def chances(
    scores: pd.Series, errors: pd.Series, loadings: pd.DataFrame | None, passing: pd.Index, n_places: int
) -> pd.Series:
    """Give each entry's chance that its true index is among the best `n_places` of the `passing` entries.

    `scores` are the expected true indices, `errors` their standard errors, and `loadings` as from `error_loadings`.
    An entry that does not pass gets the chance that it would have if it did. All chances are NaN if a passing entry
    has no standard error, or if there are places for none or for all.
    """
    errors = errors.clip(lower=1e-9 * scores.std())
    if not 0 < n_places < len(passing) or errors[passing].isna().any():
        return pd.Series(np.nan, scores.index)
    if loadings is None:
        return _with_independent_errors(scores, errors, passing, n_places)
    # In the order of the names, so that each entry keeps its draws when a weight moves.
    entries = scores.index.sort_values()
    simulated = _with_shared_errors(
        scores=(scores[entries] - scores[passing].mean()).to_numpy(np.float32),
        errors=errors[entries].to_numpy(np.float32),
        loadings=loadings.loc[entries].to_numpy(np.float32),
        passes=entries.isin(passing),
        n_places=n_places,
    )
    return pd.Series(simulated, entries).reindex(scores.index)


def _with_independent_errors(scores: pd.Series, errors: pd.Series, passing: pd.Index, n_places: int) -> pd.Series:
    """Give the chances of exceeding the truncation point that `n_places` passing entries are expected to exceed.

    With independent errors the truncation point hardly varies, so it is taken as fixed.
    """
    means = scores[passing].to_numpy()
    sd = errors[passing].to_numpy()

    def surplus_above(point: float) -> float:
        return ndtr((means - point) / sd).sum() - n_places

    margin = 10 * sd.max()
    truncation_point = brentq(surplus_above, means.min() - margin, means.max() + margin)
    return ndtr((scores - truncation_point) / errors)


def _with_shared_errors(
    scores: np.ndarray, errors: np.ndarray, loadings: np.ndarray, passes: np.ndarray, n_places: int
) -> np.ndarray:
    """Give the chances from many draws of every entry's true index.

    In each draw, an entry has to beat the last of the others that would get a place. Its specific error is integrated
    out there, which is more precise than counting how often it wins.
    """
    specific_shares = np.maximum(1 - np.sum(loadings**2, axis=1), MIN_SPECIFIC_SHARE)
    specific_sd = np.sqrt(specific_shares) * errors
    factors = loadings * errors[:, None]
    total = np.zeros(len(scores))
    n_draws = 0
    for shared, specific in _drawn_errors(factors, specific_sd):
        expected = scores + shared
        true = expected + specific
        best_first = -np.partition(-true[:, passes], n_places, axis=1)
        last_in = best_first[:, :n_places].min(axis=1, keepdims=True)
        first_out = best_first[:, [n_places]]
        to_beat = np.where(passes & (true >= last_in), first_out, last_in)
        total += ndtr((expected - to_beat) / specific_sd).sum(axis=0, dtype=float)
        n_draws += len(true)
    return total / n_draws


def chances_with_optima(
    index: Index, errors: TraitErrors, loadings: pd.DataFrame | None, passing: pd.Index, n_places: int
) -> pd.Series:
    """Give the chances under an index with optima, whose error is not normal, by drawing each trait's true value.

    The other arguments, and where the chances are NaN, are as in `chances`.
    """
    entries = errors.expected.index.sort_values()
    if not 0 < n_places < len(passing) or errors.scales.loc[passing].isna().any(axis=None):
        return pd.Series(np.nan, entries)
    expected = errors.expected.loc[entries].to_numpy()
    scales = errors.scales.loc[entries].to_numpy()
    factors = np.zeros((len(entries), 0)) if loadings is None else loadings.loc[entries].to_numpy()
    specific_sd = np.sqrt(np.maximum(1 - np.sum(factors**2, axis=1), MIN_SPECIFIC_SHARE))
    eigenvalues, eigenvectors = np.linalg.eigh(errors.covariance.to_numpy())
    root = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    passes = entries.isin(passing)

    n_wins = np.zeros(len(entries))
    n_draws = 0
    streams = [_drawn_errors(factors, specific_sd, seed) for seed in range(len(index.weights))]
    for batches in zip(*streams, strict=True):
        independent = np.stack([shared + specific for shared, specific in batches], axis=-1)
        true = expected + independent @ root.T * scales  # draws × entries × traits
        for position, trait in enumerate(index.weights.index):
            if trait in index.optima:
                true[..., position] = np.abs(true[..., position] - index.optima[trait])
        merits = true @ index.weights.to_numpy()
        last_in = -np.partition(-merits[:, passes], n_places - 1, axis=1)[:, [n_places - 1]]
        n_wins += (merits >= last_in).sum(axis=0)
        n_draws += len(merits)
    return pd.Series(n_wins / n_draws, entries).where(np.isfinite(expected + scales).all(axis=1))


def _drawn_errors(
    factors: np.ndarray, specific_sd: np.ndarray, seed: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield batches of shared and of specific errors, as draws × entries, each followed by its antithetic batch."""
    generator = np.random.default_rng(seed)
    n_entries, n_factors = factors.shape
    n_pairs = int(np.clip(MAX_VALUES // n_entries, MIN_DRAWS, MAX_DRAWS)) // 2
    batch_size = max(VALUES_PER_BATCH // n_entries, 1)
    for n_done in range(0, n_pairs, batch_size):
        n_draws = min(batch_size, n_pairs - n_done)
        shared = generator.standard_normal((n_draws, n_factors), np.float32) @ factors.T
        specific = generator.standard_normal((n_draws, n_entries), np.float32) * specific_sd
        yield shared, specific
        yield -shared, -specific
