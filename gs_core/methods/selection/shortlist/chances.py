"""Each entry's chance that its true index earns a place on the list.

Errors are normal. Relatives share much of theirs, and a shared error moves them all past the others together, so it
matters less among sibs and more between families than independent errors would.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from gs_core.methods.selection.shortlist.pool import Pool

# Draws are as many as this number of true values allows, within these bounds, so that moving a weight stays quick.
MOST_VALUES, FEWEST_DRAWS, MOST_DRAWS = 8_000_000, 400, 20_000
VALUES_AT_ONCE = 500_000
# Of an entry's error variance: the least that it shares with no other.
LEAST_OWN = 1e-4


def error_loadings(pool: Pool, weights: pd.Series) -> pd.DataFrame | None:
    """Entries × factors, L, such that LL' is the correlation between two entries' errors in the index.

    It is the mean of the traits' correlations, each counting by the error variance that it brings to the index. A trait
    without error factors has independent errors. None if no trait has any.
    """
    variances = pool.error_variances[weights.index]
    brought = weights**2 * variances[pool.is_candidate].mean()
    parts = []
    for trait, share in (brought / brought.sum()).items():
        if share > 0 and trait in pool.error_factors:
            factors = pool.error_factors[str(trait)]
            # A breeding value has the factors of the whole genetic value, which may hold more than all its error.
            total = np.maximum(variances[trait], (factors**2).sum(axis=1))
            parts.append(factors.mul(np.sqrt(share / total), axis=0))
    return pd.concat(parts, axis=1).fillna(0) if parts else None


def chances(
    scores: pd.Series, errors: pd.Series, loadings: pd.DataFrame | None, passing: pd.Index, n_places: int
) -> pd.Series:
    """By entry: the chance that its true index is among the best `n_places` of the `passing` entries.

    `scores` are the expected true indices, `errors` their standard errors, and `loadings` as from `error_loadings`.
    An entry that does not pass gets the chance that it would have if it did.
    """
    errors = errors.clip(lower=1e-9 * scores.std())
    if not 0 < n_places < len(passing) or errors[passing].isna().any():
        return pd.Series(np.nan, scores.index)
    if loadings is None:
        return _with_independent_errors(scores, errors, passing, n_places)
    # In the order of the names, so that each entry keeps its draws when a weight moves.
    entries = scores.index.sort_values()
    found = _with_shared_errors(
        (scores[entries] - scores[passing].mean()).to_numpy(np.float32),
        errors[entries].to_numpy(np.float32),
        loadings.loc[entries].to_numpy(np.float32),
        entries.isin(passing),
        n_places,
    )
    return pd.Series(found, entries).reindex(scores.index)


def _with_independent_errors(scores: pd.Series, errors: pd.Series, passing: pd.Index, n_places: int) -> pd.Series:
    """The bar then hardly varies, so it is put where `n_places` of the passing entries are expected to clear it."""
    means, spreads = scores[passing].to_numpy(), errors[passing].to_numpy()
    reach = 10 * spreads.max()
    bar = brentq(lambda at: ndtr((means - at) / spreads).sum() - n_places, means.min() - reach, means.max() + reach)
    return ndtr((scores - bar) / errors)


def _with_shared_errors(
    scores: np.ndarray, errors: np.ndarray, loadings: np.ndarray, passes: np.ndarray, n_places: int
) -> np.ndarray:
    """Draws every entry's true index many times. In each draw, an entry has to beat the last of the others to get a
    place. Its own error is integrated out there, which is more precise than counting how often it wins."""
    own_shares = np.maximum(1 - np.sum(loadings**2, axis=1), LEAST_OWN)
    factors, own_errors = loadings * errors[:, None], np.sqrt(own_shares) * errors
    total, n_draws = np.zeros(len(scores)), 0
    for shared, own in _drawn_errors(factors, own_errors):
        expected = scores + shared
        true = expected + own
        best_first = -np.partition(-true[:, passes], n_places, axis=1)
        last_in = best_first[:, :n_places].min(axis=1, keepdims=True)
        first_out = best_first[:, [n_places]]
        bars = np.where(passes & (true >= last_in), first_out, last_in)
        total += ndtr((expected - bars) / own_errors).sum(axis=0, dtype=float)
        n_draws += len(true)
    return total / n_draws


def _drawn_errors(factors: np.ndarray, own_errors: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of shared and of own errors, draws × entries. Each batch is followed by its mirror image."""
    generator, (n_entries, n_factors) = np.random.default_rng(0), factors.shape
    n_pairs = int(np.clip(MOST_VALUES // n_entries, FEWEST_DRAWS, MOST_DRAWS)) // 2
    at_once = max(VALUES_AT_ONCE // n_entries, 1)
    for done in range(0, n_pairs, at_once):
        n_draws = min(at_once, n_pairs - done)
        shared = generator.standard_normal((n_draws, n_factors), np.float32) @ factors.T
        own = generator.standard_normal((n_draws, n_entries), np.float32) * own_errors
        yield shared, own
        yield -shared, -own
