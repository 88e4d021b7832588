"""A low-rank approximation to the covariances between the prediction errors of lines."""

import numpy as np
import pandas as pd

from gs_core.methods.genetics.matrix import MarkerMatrix
from gs_core.methods.mixed.series.posterior import Explained
from gs_core.methods.models.combined.solution import Deviations, Solution

MOST_FACTORS = 40
SAMPLED_LINES = 600


def error_factors(solution: Solution, lines: pd.Index, markers: MarkerMatrix | None) -> pd.DataFrame:
    """Return F, lines × factors, such that FF' approximates the prediction error covariances of standardised values.

    The factors are the principal components of the error covariance of a sample of the lines. The other lines are
    projected on them (the Nyström method).
    """
    whole = solution.whole
    sampled = lines[np.sort(np.random.default_rng(0).permutation(len(lines))[:SAMPLED_LINES])]
    sample = [whole.deviations(group) for group in solution.groups(sampled, markers)]

    def prior_covariances(deviations: Deviations) -> np.ndarray:
        return np.hstack([whole.covariances(deviations, part) for part in sample])

    explained = Explained.joined([whole.explained(part) for part in sample])
    among = np.vstack([prior_covariances(part) for part in sample])
    among = among - explained.covariances(explained) - np.diag(explained.diagonal)
    eigenvalues, eigenvectors = np.linalg.eigh(among)
    kept = np.flatnonzero(eigenvalues > 1e-6 * eigenvalues[-1])[::-1][:MOST_FACTORS]
    to_factors = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])

    of_factors = explained.combined(to_factors)
    tables = []
    for group in solution.groups(lines, markers):
        deviations = whole.deviations(group)
        by_records = solution.posterior.covariances(deviations.targets, whole.mean_row, of_factors)
        tables.append(pd.DataFrame(prior_covariances(deviations) @ to_factors - by_records, group.names))
    factors = pd.concat(tables).loc[lines]
    factors.loc[np.concatenate([part.group.names for part in sample])] = among @ to_factors
    return factors
