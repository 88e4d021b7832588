"""Whether one set of held-out predictions is better than another, judged environment by environment."""

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.mixed.intervals import student_reach
from gs_core.methods.validation.scoring import MIN_FAMILY_LINES

MIN_ENVIRONMENTS = 3
# The spread of fewer years says too little.
FEWEST_YEARS = 5


def environment_correlations(rows: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """Correlate each column of `predicted` with the observed values, within environments.

    The result is occasions × columns, averaged over trials and repeats.
    """
    groups = [rows["occasion"], rows["environment"], rows["repeat"]]
    x = predicted - predicted.groupby(groups).transform("mean")
    y = rows["observed"] - rows["observed"].groupby(groups).transform("mean")
    squares = (x**2).groupby(groups).sum().mul((y**2).groupby(groups).sum(), axis=0)
    # Predictions that do not differ rank no better than chance.
    r = (x.mul(y, axis=0).groupby(groups).sum() / np.sqrt(squares.where(squares > 0))).fillna(0)
    return r[y.groupby(groups).size() >= MIN_FAMILY_LINES].groupby(level=0).mean()


def years_of_occasions(rows: pd.DataFrame) -> pd.Series | None:
    """The year of each occasion of these held-out rows, if they have years."""
    return rows.groupby("occasion")["year"].first() if "year" in rows else None


def paired_gain(differences: pd.Series, years: pd.Series | None = None) -> dict[str, float | None]:
    """Return the mean of the differences by environment, with its 95% interval if there are enough of them.

    Environments of one year share its weather and its lines. So with five `years` or more, the interval is at least as
    wide as the one from the years' means.
    """
    n = len(differences)
    mean = float(differences.mean()) if len(differences) else None
    if mean is None or n < MIN_ENVIRONMENTS:
        return {"gain": mean, "low": None, "high": None}
    half_width = float(student_reach(n - 1) * differences.sem())
    if years is not None:
        by_year = differences.groupby(years.reindex(differences.index)).mean()
        if len(by_year) >= FEWEST_YEARS:
            half_width = max(half_width, float(student_reach(len(by_year) - 1) * by_year.sem()))
    return {"gain": mean, "low": mean - half_width, "high": mean + half_width}


def weather_verdict(gain: dict[str, float | None]) -> tuple[bool, Message]:
    """Decide whether weather helped, from a model's gain over itself without weather, and say so in a sentence."""
    if gain["low"] is None:
        return False, Message("verdict.weather_untested")
    if round(gain["low"], 3) > 0:
        return True, Message("verdict.weather_helped", gain=gain["gain"], low=gain["low"], high=gain["high"])
    return False, Message("verdict.weather_did_not_help", gain=gain["gain"], low=gain["low"], high=gain["high"])
