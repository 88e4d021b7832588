"""The trials of several years and locations in one analysis, from each line's mean in each trial.

A cell is one line in one trial. For line i in a trial at location l,

    value = trial's mean + loadings_l · scores_i + line × location + line × year + line × location × year + error.

The error's variance is known from the trial's own fit. In the model of `variances.py` every loading is 1, so that a
line's one score is its value. In that of `factors.py` each location has loadings and a specific variance of its own.

`means.py` holds the data, `kin.py` what makes lines alike, `likelihood.py` and `search.py` REML, and `predictions.py`
the BLUPs. The other modules read results from those.
"""
