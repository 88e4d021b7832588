"""Which lines the trials let a validation compare with each other."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

FIRM_LINES = 20
FIRM_SHARE = 0.5


def comparable_sets(records: pd.DataFrame) -> pd.Series:
    """Number the sets of firmly linked trials, and give each line the set that has most of its records.

    Two trials are firmly linked if they share 20 lines, or half the lines of the smaller one. Where only a few checks
    link them, the errors of those checks' plots shift a whole trial. That shift is in the training lines' values and in
    the held-out lines' alike, so a comparison across such trials would count it as accuracy.
    """
    cells = records[["line", "environment"]].drop_duplicates()
    lines, line_names = pd.factorize(cells["line"], sort=True)
    trials = pd.factorize(cells["environment"], sort=True)[0]
    incidence = sparse.csr_array((np.ones(len(cells)), (lines, trials)))
    shared = (incidence.T @ incidence).toarray()
    sizes = shared.diagonal()
    needed = np.minimum(FIRM_LINES, FIRM_SHARE * np.minimum.outer(sizes, sizes))
    _, set_of_trial = connected_components(shared >= needed, directed=False)
    cells_in_set = sparse.csr_array((np.ones(len(cells)), (lines, set_of_trial[trials])))
    return pd.Series(cells_in_set.argmax(axis=1), index=line_names)


def without_levels(rows: pd.DataFrame, sets: pd.Series) -> pd.DataFrame:
    """Express held-out rows as deviations from the observed and the predicted mean of their set."""
    groups = [rows["model"], rows["repeat"], sets]
    observed_level = rows["observed"].groupby(groups).transform("mean")
    predicted_level = (rows["predicted"] + rows["offset"]).groupby(groups).transform("mean")
    return rows.assign(observed=rows["observed"] - observed_level, offset=rows["offset"] - predicted_level)
