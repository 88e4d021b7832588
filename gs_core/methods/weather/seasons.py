"""Aligns weather to the days from planting, in windows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.environments import mean_known
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.weather.derived import TITLES, with_derived

Window = Literal["daily", "weekly", "monthly", "widening"]
WIDTHS = {"daily": 1, "weekly": 7, "monthly": 30}
USUAL_DAYS = 120
MOST_DAYS = 730
MOST_VARIABLES = 40


@dataclass(frozen=True)
class SeasonRules:
    """How a season's daily weather is summarised.

    `days` is the length of the season, by default the median. Growing degree days count from `base` up to `heat`, in
    °C.
    """

    window: Window = "weekly"
    days: int | None = None
    base: float = 10.0
    heat: float = 30.0

    def __post_init__(self) -> None:
        if self.days is not None and not 7 <= self.days <= MOST_DAYS:
            raise InputError(Message("weather.season_out_of_range", most=MOST_DAYS))
        if not -20 <= self.base < self.heat <= 60:
            raise InputError(Message("weather.base_above_heat"))


def window_edges(window: Window, days: int) -> tuple[int, ...]:
    """Return the boundaries of a season's windows, in days from planting.

    Widening windows start at three days and grow by a quarter. A last window is left out if less than half of it lies
    in the season.
    """
    edges = [0]
    while True:
        width = WIDTHS.get(window) or round(3 * 1.25 ** (len(edges) - 1))
        if edges[-1] + width / 2 > days and len(edges) > 1:
            return tuple(edges)
        edges.append(edges[-1] + width)


def season_of(daily: pd.DataFrame, facts: Mapping, edges: tuple[int, ...], rules: SeasonRules) -> pd.DataFrame:
    """Average one environment's daily weather within windows. Returns windows × variables.

    `facts` gives its `start` date, `latitude` and `days` to harvest. Days after harvest count as missing, and a window
    that lacks over half of its days is NaN.
    """
    dates = pd.date_range(facts["start"], periods=edges[-1])
    days = with_derived(daily.reindex(dates), facts["latitude"], rules.base, rules.heat)
    values = days.to_numpy(float, copy=True)
    values[np.arange(len(dates)) > facts["days"]] = np.nan
    windows = [values[start:end] for start, end in pairwise(edges)]
    means = [np.where(np.isnan(window).mean(axis=0) <= 0.5, mean_known(window), np.nan) for window in windows]
    return pd.DataFrame(means, columns=days.columns)


def stacked(seasons: Mapping[str, pd.DataFrame], names: pd.Index, n_windows: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Stack seasons as environments × windows × variables, and return that array with the variables' titles.

    Variables that do not differ between environments are left out.
    """
    found = {name for season in seasons.values() for name in season}
    variables = [*(name for name in TITLES if name in found), *sorted(found - set(TITLES))]
    weather = np.full((len(names), n_windows, len(variables)), np.nan)
    for name, season in seasons.items():
        weather[names.get_loc(name)] = season.reindex(columns=variables)
    varying = (np.abs(weather - mean_known(weather)) > 1e-9).any(axis=(0, 1))
    if varying.sum() > MOST_VARIABLES:
        raise InputError(Message("weather.too_many_variables", n_variables=varying.sum(), most=MOST_VARIABLES))
    return weather[:, :, varying], tuple(compress(map(title_of, variables), varying))


def title_of(variable: str) -> str:
    """Return a weather variable's title. An extra variable keeps its name, marked "(as given)" if that is a title."""
    if variable in TITLES:
        return TITLES[variable]
    return f"{variable} (as given)" if variable in TITLES.values() else variable
