"""Missing calls filled from the most similar lines, and how far off each way of filling is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks

NEIGHBOURS = 5
CONSIDERED = 20
MOST_DONORS = 5000
SAMPLE_MARKERS = 3000
TESTED_LINES = 500
MASKED_SHARE = 0.05


def spread_over(n_items: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced indexes into `n_items` items."""
    return np.unique(np.linspace(0, n_items - 1, min(n_items, most)).astype(int))


def distances(calls: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the mean squared difference in dosage between each row of `calls` and each row of `others`.

    Both are lines × markers, with NaN for missing calls. The mean is over the markers called in both lines, and is
    infinite if there are none.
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

    Each gets the mean dosage of the five nearest donors that have the call, among the twenty nearest. If fewer have it,
    the marker's mean stands in for the rest. `donors` must have the same markers, and default to `genotypes`.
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
        for row, nearest in zip(rows, np.argsort(to_donors, axis=1, kind="stable")[:, :CONSIDERED], strict=True):
            gaps = np.flatnonzero(np.isnan(calls[row]))
            neighbour_calls = donor_calls[np.ix_(nearest, gaps)]
            taken = ~np.isnan(neighbour_calls) & (np.cumsum(~np.isnan(neighbour_calls), axis=0) <= NEIGHBOURS)
            total = np.where(taken, neighbour_calls, 0).sum(axis=0) + (NEIGHBOURS - taken.sum(axis=0)) * means[gaps]
            calls[row, gaps] = total / NEIGHBOURS
    return replace(genotypes, dosages=calls)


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
