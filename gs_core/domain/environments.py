"""What is known of the environments apart from the phenotypes: place, time, soil, management and weather."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd

FACTS = {
    "location": "",
    "year": np.nan,
    "occasion": "",
    "start": pd.NaT,
    "days": np.nan,
    "latitude": np.nan,
    "longitude": np.nan,
    "past_season": False,
    "whole_season": False,
}


@dataclass(frozen=True, eq=False)
class Environments:
    """The place, time, soil, management and weather of each environment.

    `table` is indexed by environment and has the `FACTS`. A past season is a station's weather, and no trial. Trials
    that shared one place and time have one `occasion`, and count as one piece of evidence on the weather.

    `ground` has soil and management as numbers, in the same order. `weather` is environments × windows × variables of
    daily means, with NaN for gaps and after harvest, and `edges` bound the windows in days from the start.
    """

    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(FACTS, index=pd.Index([], dtype=str)))
    ground: pd.DataFrame = field(default_factory=pd.DataFrame)
    weather: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0)))
    variables: tuple[str, ...] = ()
    edges: tuple[int, ...] = ()

    @property
    def with_weather(self) -> pd.Index:
        """The environments that have any weather."""
        return self.table.index[~np.isnan(self.weather).all(axis=(1, 2))]

    @property
    def windows(self) -> list[str]:
        """A label for each window, in days from the start of the season."""
        return [f"{start + 1}–{end}" if end > start + 1 else str(end) for start, end in pairwise(self.edges)]

    def facts(self, names: pd.Index) -> pd.DataFrame:
        """Give the rows of `table` for these environments. One that is not listed is an occasion by itself."""
        return self.table.reindex(names).fillna({"location": "", "occasion": pd.Series(names, names)})

    def weather_of(self, names: pd.Index) -> np.ndarray:
        """Give the weather of these environments, with NaN for one that is not listed."""
        padded = np.concatenate([self.weather, np.full((1, *self.weather.shape[1:]), np.nan)])
        return padded[self.table.index.get_indexer(names)]

    def without_weather(self) -> "Environments":
        """Give a copy in which all weather is unknown."""
        return replace(self, weather=np.full_like(self.weather, np.nan))

    def masked(self, window: int | slice = slice(None), variable: int | slice = slice(None)) -> "Environments":
        """Give a copy in which the weather of these windows and variables is unknown."""
        weather = self.weather.copy()
        weather[:, window, variable] = np.nan
        return replace(self, weather=weather)

    def as_expected_before(self, year: float) -> "Environments":
        """Give a copy with the weather that one would have expected before `year`.

        From that year on, weather is the mean of the location's earlier seasons, or else of all earlier seasons.
        """
        earlier = (self.table["year"] < year).to_numpy() & self.table.index.isin(self.with_weather)
        weather = self.weather.copy()
        locations = self.table["location"].to_numpy()
        for at in np.flatnonzero(~(self.table["year"] < year)):
            local = earlier & (locations == locations[at]) & (locations != "")
            weather[at] = mean_known(self.weather[local if local.any() else earlier])
        return replace(self, weather=weather)


def mean_known(values: np.ndarray) -> np.ndarray:
    """Average the known values over the first axis. The mean is NaN where nothing is known."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan)
