"""The connectivity of trials through the entries that they have in common."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def shared_entries(trials: pd.Series, entries: pd.Series) -> sparse.csr_array:
    """Count the entries that each pair of trials has in common, with trials in order of appearance.

    The two series have a row for each entry of each trial.
    """
    entry_codes = pd.factorize(entries)[0]
    trial_codes = pd.factorize(trials)[0]
    incidence = sparse.csr_array((np.ones(len(trials), int), (entry_codes, trial_codes)))
    return incidence.T @ incidence


def linked_groups(trials: pd.Series, entries: pd.Series) -> np.ndarray:
    """Number the groups of trials that common entries connect, from 1, and return the group of each row."""
    _, group_of_trial = connected_components(shared_entries(trials, entries), directed=False)
    return group_of_trial[pd.factorize(trials)[0]] + 1
