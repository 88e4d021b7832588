"""Which trials their common entries link."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def shared_entries(trials: pd.Series, entries: pd.Series) -> sparse.csr_array:
    """How many entries each two trials have in common, with trials in order of appearance."""
    incidence = sparse.csr_array((np.ones(len(trials), int), (pd.factorize(entries)[0], pd.factorize(trials)[0])))
    return incidence.T @ incidence


def linked_groups(trials: pd.Series, entries: pd.Series) -> np.ndarray:
    """For each row, from 1: the group of trials that common entries link its trial to."""
    return connected_components(shared_entries(trials, entries), directed=False)[1][pd.factorize(trials)[0]] + 1
