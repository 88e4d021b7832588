"""Imputes missing calls from the most similar lines, and measures the error of each imputation method."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks

# A missing call is the mean of this many neighbours' calls, sought among the `CONSIDERED` nearest donors.
NEIGHBOURS = 5
CONSIDERED = 20
# Larger data are thinned evenly to this many donors, and to this many markers for the distances.
MOST_DONORS = 5000
SAMPLE_MARKERS = 3000
# The methods are tested by masking this share of the calls of this many lines.
TESTED_LINES = 500
MASKED_SHARE = 0.05


def spread_over(n_items: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced indexes into `n_items` items."""
    return np.unique(np.linspace(0, n_items - 1, min(n_items, most)).astype(int))


def distances(calls: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the mean squared difference in dosage between each row of `calls` and each row of `others`.

    Both are lines × markers, with NaN for missing calls. The mean is over the markers called in both lines, and is
    infinite if the lines share no called marker.
    """
    if calls.shape[1] and not (np.isnan(calls).any() or np.isnan(others).any()):
        lengths = (calls**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
        return (lengths - 2 * calls @ others.T).clip(0) / calls.shape[1]
    x = np.nan_to_num(calls)
    x_called = (~np.isnan(calls)).astype(np.float32)
    y = np.nan_to_num(others)
    y_called = (~np.isnan(others)).astype(np.float32)
    shared = x_called @ y_called.T
    squares = x**2 @ y_called.T + x_called @ (y**2).T - 2 * x @ y.T
    return np.where(shared > 0, squares.clip(0) / shared.clip(1), np.inf)


def filled_from_neighbours(genotypes: Genotypes, donors: Genotypes | None = None) -> Genotypes:
    """Impute missing calls from the k nearest neighbours.

    A missing call gets the mean dosage of the five nearest donors that are called at its marker, among the twenty
    nearest donors. If there are fewer than five, the marker's mean replaces each lacking donor. A donor that shares no
    called marker with a line, among the markers sampled for the distances, is not its neighbour.

    `donors` must have the same markers, and default to `genotypes`.
    """
    incomplete = np.flatnonzero(genotypes.call_rates < 1)
    if not len(incomplete):
        return genotypes
    source = donors or genotypes
    chosen = spread_over(len(source.lines), MOST_DONORS)
    columns = spread_over(len(source.markers), SAMPLE_MARKERS)
    donor_calls = as_floats(source.dosages[chosen])
    calls = as_floats(genotypes.dosages)
    means = pd.DataFrame(donor_calls, copy=False).mean().to_numpy(np.float32)
    compared = donor_calls[:, columns]
    for part in blocks(len(incomplete), max(len(chosen), len(columns))):
        rows = incomplete[part]
        to_donors = distances(calls[np.ix_(rows, columns)], compared)
        for row, distance in zip(rows, to_donors, strict=True):
            nearest = np.argsort(distance, kind="stable")[:CONSIDERED]
            nearest = nearest[np.isfinite(distance[nearest])]
            gaps = np.flatnonzero(np.isnan(calls[row]))
            calls[row, gaps] = _mean_of_nearest(donor_calls[np.ix_(nearest, gaps)], means[gaps])
    return replace(genotypes, dosages=calls)


def _mean_of_nearest(neighbour_calls: np.ndarray, marker_means: np.ndarray) -> np.ndarray:
    """Average the first `NEIGHBOURS` known calls of each marker, made up to that number with the marker's mean.

    `neighbour_calls` is neighbours × markers, with the nearest neighbour first.
    """
    is_called = ~np.isnan(neighbour_calls)
    is_used = is_called & (np.cumsum(is_called, axis=0) <= NEIGHBOURS)
    n_lacking = NEIGHBOURS - is_used.sum(axis=0)
    total = np.where(is_used, neighbour_calls, 0).sum(axis=0) + n_lacking * marker_means
    return np.asarray(total / NEIGHBOURS)


def imputation_errors(genotypes: Genotypes, seed: int = 0) -> pd.DataFrame:
    """Measure each imputation method by masking 5% of the known calls in a sample of lines.

    Returns a row for each method: `rmse` in allele copies, the share of calls that round to the `wrong` dosage, and the
    number of `calls` tested.
    """
    generator = np.random.default_rng(seed)
    rows = spread_over(len(genotypes.lines), MOST_DONORS)
    columns = spread_over(len(genotypes.markers), SAMPLE_MARKERS)
    truth = as_floats(genotypes.dosages[np.ix_(rows, columns)])
    tested = generator.permutation(len(rows))[:TESTED_LINES]
    hidden = np.zeros(truth.shape, bool)
    hidden[tested] = (generator.random((len(tested), len(columns))) < MASKED_SHARE) & ~np.isnan(truth[tested])
    shown = np.where(hidden, np.nan, truth)
    donors = Genotypes(tuple(map(str, rows)), tuple(map(str, columns)), shown, genotypes.ploidy)
    counts = np.array([(np.rint(shown) == dose).sum(axis=0) for dose in range(genotypes.ploidy + 1)])
    imputed_by_method = {
        "mean": pd.DataFrame(shown).mean().to_numpy(),
        "commonest": counts.argmax(axis=0),
        "knn": filled_from_neighbours(donors.select(map(str, rows[tested])), donors).dosages,
    }
    accuracy = {}
    for method, imputed in imputed_by_method.items():
        errors = pd.Series((imputed - truth[tested])[hidden[tested]]).dropna()
        accuracy[method] = {
            "rmse": (errors**2).mean() ** 0.5,
            "wrong": (errors.abs() >= 0.5).mean(),
            "calls": len(errors),
        }
    return pd.DataFrame(accuracy).T
