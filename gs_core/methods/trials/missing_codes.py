"""Finds numbers such as 999 and -9 that were typed for a missing value."""

import numpy as np
import pandas as pd
import scipy

NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 9999999)
CODES = (*NINES, -9, -9.9, -9.99, *(-code for code in NINES))
# A value is a code if it lies this many times as far from its trial's median as 95% of the other values do.
TIMES_AS_FAR = 3
# The significance level of the Poisson test that a value is too frequent.
CHANCE = 0.001


def is_missing_code(values: pd.Series, trials: pd.Series) -> np.ndarray:
    """Whether each value is a number such as 999 or -9 that cannot be a measurement of this trait.

    Such numbers are compared only with the other values, so they are found however many there are.
    """
    nines = values.isin(CODES)
    others = values.mask(nines)
    if not nines.any() or others.isna().all():
        return np.zeros(len(values), bool)
    median = others.groupby(trials).transform("median").fillna(others.median())
    distances = (others - median).abs()
    usual_distance = distances.groupby(trials).transform("quantile", 0.95).fillna(distances.quantile(0.95))
    far = (values - median).abs() > TIMES_AS_FAR * usual_distance

    # Counts and percentages do reach 99, so the whole trait must stay well below it.
    two_digits = values.between(0, 100)
    has_zeros = (others == 0).groupby(trials).transform("mean") > 0.1
    highest = others.groupby(trials).transform("quantile", 0.99).fillna(others.quantile(0.99))
    highest = highest.mask(has_zeros, others.max())
    far &= ~two_digits | (values > 2 * highest)

    only_negative = (values < 0) & (others.min() >= 0)
    heaped = _is_heaped(values, suspects=nines & (values.abs() >= 999))
    return (nines & (far | only_negative | heaped)).to_numpy()


def _is_heaped(values: pd.Series, suspects: pd.Series) -> pd.Series:
    """Whether a suspect value is far commoner than its neighbours explain, as 9999 may be among yields in kg/ha."""
    heaped = []
    counts = values.value_counts()
    for code in values[suspects].unique():
        half_window = 0.1 * abs(code)
        neighbours = counts[(abs(counts.index - code) < half_window) & (counts.index != code)].to_numpy()
        # Values on a coarse grid, as from a converted unit, all recur.
        recurrences = neighbours.mean() - 1 if len(neighbours) else 0
        expected = max((neighbours.sum() + 1) / (2 * half_window), recurrences)
        if scipy.special.pdtrc(counts[code] - 1, expected) < CHANCE:
            heaped.append(code)
    return values.isin(heaped)
