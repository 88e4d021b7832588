"""Weather and ground as departures from the environments that a model was trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.environments import Environments, mean_known
from gs_core.domain.errors import InputError, listed

FARTHEST = 4


@dataclass(frozen=True, eq=False)
class Scaling:
    """A variable has one spread for all windows: each its own would blow up a rare frost or storm.

    What is unknown becomes 0, the usual.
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
        weather, ground = environments.weather_of(names), environments.ground.reindex(names).to_numpy(float)
        weather_mean, ground_mean = mean_known(weather), mean_known(ground)
        squares = ((weather - weather_mean) ** 2).reshape(weather.shape[0] * weather.shape[1], weather.shape[2])
        spreads = [np.sqrt(mean_known(part)) for part in (squares, (ground - ground_mean) ** 2)]
        weather_spread, ground_spread = (np.where(spread > 1e-9, spread, np.nan) for spread in spreads)
        labels = environments.variables, environments.edges, tuple(environments.ground.columns)
        return cls(*labels, weather_mean, weather_spread, ground_mean, ground_spread)

    @property
    def has_weather(self) -> bool:
        return not np.isnan(self.weather_spread).all()

    @property
    def has_ground(self) -> bool:
        return not np.isnan(self.ground_spread).all()

    def weather(self, environments: Environments, names: pd.Index) -> np.ndarray:
        """With NaN for what is unknown."""
        if not self.has_weather or not environments.variables:
            return np.full((len(names), *self.weather_mean.shape), np.nan)
        if (environments.variables, environments.edges) != (self.variables, self.edges):
            raise InputError(f"The model needs its own windows of weather, with {listed(self.variables, 20)}.")
        return np.clip((environments.weather_of(names) - self.weather_mean) / self.weather_spread, -FARTHEST, FARTHEST)

    def ground(self, environments: Environments, names: pd.Index) -> np.ndarray:
        values = environments.ground.reindex(index=names, columns=list(self.properties)).to_numpy(float)
        return np.nan_to_num(np.clip((values - self.ground_mean) / self.ground_spread, -FARTHEST, FARTHEST))

    def flat_weather(self, environments: Environments, names: pd.Index) -> np.ndarray:
        return np.nan_to_num(self.weather(environments, names)).reshape(len(names), self.weather_mean.size)


def resemblance(environments: Environments) -> pd.DataFrame:
    """From −1 to 1: how alike two environments' departures from the usual weather are."""
    names = environments.with_weather.difference(environments.table.index[environments.table["past_season"]])
    departures = Scaling.learn(environments, names).flat_weather(environments, names)
    unit = departures / np.maximum(np.linalg.norm(departures, axis=1, keepdims=True), 1e-12)
    return pd.DataFrame(unit @ unit.T, names, names)
