"""Standardises weather, soil and management by the environments that a model was trained on.

`ground` stands for the soil properties and management factors, as in `Environments.ground`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.environments import Environments, mean_known
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.weather.derived import variable_in_words

# Standardised values are clipped at this many standard deviations.
FARTHEST = 4


@dataclass(frozen=True, eq=False)
class Scaling:
    """The means and standard deviations that standardise weather, soil and management.

    `weather_mean` is windows × variables. A variable has one standard deviation, pooled over windows, since one for
    each window would exaggerate a rare frost or storm. That of a constant variable is NaN.
    """

    variables: tuple[str, ...]
    edges: tuple[int, ...]
    properties: tuple[str, ...]
    weather_mean: np.ndarray
    weather_spread: np.ndarray
    ground_mean: np.ndarray
    ground_spread: np.ndarray

    @classmethod
    def learn(cls, environments: Environments, names: pd.Index) -> "Scaling":
        """Estimate the means and standard deviations from the named environments."""
        weather = environments.weather_of(names)
        ground = environments.ground.reindex(names).to_numpy(float)
        weather_mean = mean_known(weather)
        ground_mean = mean_known(ground)
        squares = ((weather - weather_mean) ** 2).reshape(weather.shape[0] * weather.shape[1], weather.shape[2])
        return cls(
            variables=environments.variables,
            edges=environments.edges,
            properties=tuple(environments.ground.columns),
            weather_mean=weather_mean,
            weather_spread=_standard_deviation(squares),
            ground_mean=ground_mean,
            ground_spread=_standard_deviation((ground - ground_mean) ** 2),
        )

    @property
    def has_weather(self) -> bool:
        """Whether any weather variable varies among the training environments."""
        return not np.isnan(self.weather_spread).all()

    @property
    def has_ground(self) -> bool:
        """Whether any soil property or management factor varies among the training environments."""
        return not np.isnan(self.ground_spread).all()

    def weather(self, environments: Environments, names: pd.Index) -> np.ndarray:
        """Return standardised weather, environments × windows × variables, with NaN where it is unknown."""
        if not self.has_weather or not environments.variables:
            return np.full((len(names), *self.weather_mean.shape), np.nan)
        if (environments.variables, environments.edges) != (self.variables, self.edges):
            raise InputError(Message("weather.other_windows", variables=map(variable_in_words, self.variables)))
        return np.clip((environments.weather_of(names) - self.weather_mean) / self.weather_spread, -FARTHEST, FARTHEST)

    def ground(self, environments: Environments, names: pd.Index) -> np.ndarray:
        """Return standardised soil and management, environments × properties, with 0 (the mean) where unknown."""
        values = environments.ground.reindex(index=names, columns=list(self.properties)).to_numpy(float)
        return np.nan_to_num(np.clip((values - self.ground_mean) / self.ground_spread, -FARTHEST, FARTHEST))

    def flat_weather(self, environments: Environments, names: pd.Index) -> np.ndarray:
        """Return standardised weather with one row for each environment, and 0 (the mean) where unknown."""
        return np.nan_to_num(self.weather(environments, names)).reshape(len(names), self.weather_mean.size)


def _standard_deviation(squared_deviations: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation over its known values, or NaN if it is constant."""
    deviation = np.sqrt(mean_known(squared_deviations))
    return np.where(deviation > 1e-9, deviation, np.nan)


def resemblance(environments: Environments) -> pd.DataFrame:
    """Return the cosine similarity, from −1 to 1, of the environments' standardised weather.

    Past seasons, and environments without weather, are left out.
    """
    names = environments.with_weather.difference(environments.table.index[environments.table["past_season"]])
    departures = Scaling.learn(environments, names).flat_weather(environments, names)
    unit = departures / np.maximum(np.linalg.norm(departures, axis=1, keepdims=True), 1e-12)
    return pd.DataFrame(unit @ unit.T, names, names)
