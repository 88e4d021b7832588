"""Missing calls filled from the most similar lines, and how far off each way of filling is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats, blocks

NEIGHBOURS, CONSIDERED, MOST_DONORS = 5, 20, 5000
SAMPLE_MARKERS, TESTED_LINES, MASKED_SHARE = 3000, 500, 0.05


def spread_over(n_items: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, n_items - 1, min(n_items, most)).astype(int))


def distances(calls: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean squared difference between lines, over the markers called in both. Infinite if there are none."""
    if calls.shape[1] and not (np.isnan(calls).any() or np.isnan(others).any()):
        lengths = (calls**2).sum(axis=1)[:, None] + (others**2).sum(axis=1)
        return (lengths - 2 * calls @ others.T).clip(0) / calls.shape[1]
    (x, x_called), (y, y_called) = (
        (np.nan_to_num(part), (~np.isnan(part)).astype(np.float32)) for part in (calls, others)
    )
    shared = x_called @ y_called.T
    squares = x**2 @ y_called.T + x_called @ (y**2).T - 2 * x @ y.T
    return np.where(shared > 0, squares.clip(0) / shared.clip(1), np.inf)


def filled_from_neighbours(genotypes: Genotypes, donors: Genotypes | None = None) -> Genotypes:
    """Each gap gets the mean of the five nearest lines that have the call, among the twenty nearest.

    If fewer have it, the marker's mean stands in for the rest. `donors`, at the same markers, default to the lines.
    """
    gapped = np.flatnonzero(genotypes.call_rates < 1)
    if not len(gapped):
        return genotypes
    source = donors or genotypes
    chosen, columns = spread_over(len(source.lines), MOST_DONORS), spread_over(len(source.markers), SAMPLE_MARKERS)
    given, calls = as_floats(source.dosages[chosen]), as_floats(genotypes.dosages)
    means = pd.DataFrame(given, copy=False).mean().to_numpy(np.float32)
    compared = given[:, columns]
    for part in blocks(len(gapped), max(len(chosen), len(columns))):
        rows = gapped[part]
        apart = distances(calls[np.ix_(rows, columns)], compared)
        for row, nearest in zip(rows, np.argsort(apart, axis=1, kind="stable")[:, :CONSIDERED], strict=True):
            gaps = np.flatnonzero(np.isnan(calls[row]))
            offers = given[np.ix_(nearest, gaps)]
            taken = ~np.isnan(offers) & (np.cumsum(~np.isnan(offers), axis=0) <= NEIGHBOURS)
            total = np.where(taken, offers, 0).sum(axis=0) + (NEIGHBOURS - taken.sum(axis=0)) * means[gaps]
            calls[row, gaps] = total / NEIGHBOURS
    return replace(genotypes, dosages=calls)


def imputation_errors(genotypes: Genotypes, seed: int = 0) -> pd.DataFrame:
    """By method, on calls that were hidden: the root mean squared error in copies, and the share that round wrongly."""
    generator = np.random.default_rng(seed)
    rows, columns = spread_over(len(genotypes.lines), MOST_DONORS), spread_over(len(genotypes.markers), SAMPLE_MARKERS)
    truth = as_floats(genotypes.dosages[np.ix_(rows, columns)])
    tested, hidden = generator.permutation(len(rows))[:TESTED_LINES], np.zeros(truth.shape, bool)
    hidden[tested] = (generator.random((len(tested), len(columns))) < MASKED_SHARE) & ~np.isnan(truth[tested])
    shown = np.where(hidden, np.nan, truth)
    donors = Genotypes(tuple(map(str, rows)), tuple(map(str, columns)), shown, genotypes.ploidy)
    counts = np.array([(np.rint(shown) == dose).sum(axis=0) for dose in range(genotypes.ploidy + 1)])
    guesses = {
        "mean": pd.DataFrame(shown).mean().to_numpy(),
        "commonest": counts.argmax(axis=0),
        "knn": filled_from_neighbours(donors.select(map(str, rows[tested])), donors).dosages,
    }
    errors = {name: pd.Series((guess - truth[tested])[hidden[tested]]).dropna() for name, guess in guesses.items()}
    return pd.DataFrame(
        {
            name: {"rmse": (own**2).mean() ** 0.5, "wrong": (own.abs() >= 0.5).mean(), "calls": len(own)}
            for name, own in errors.items()
        }
    ).T
