"""Values that differ only by rounding error."""

import math

import numpy as np
import pandas as pd


def is_constant(values: np.ndarray | pd.Series) -> bool:
    """Whether the values differ by no more than rounding error."""
    return bool(np.ptp(values) <= 1e-10 * np.abs(values).max())


def with_ties(values: np.ndarray) -> np.ndarray:
    """Round the values so that those which differ only by rounding error, as identical lines' do, tie."""
    return np.round(values, 9 - math.floor(math.log10(np.ptp(values) or 1)))
