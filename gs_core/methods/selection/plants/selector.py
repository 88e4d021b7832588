"""A trained selector: the network and logistic regression on the same inputs. It is stored as plain JSON."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, listed
from gs_core.domain.labels import find_column
from gs_core.domain.plants import Plants
from gs_core.methods.selection.plants.inputs import Feature, inputs_of
from gs_core.methods.selection.plants.logistic import Logistic, fit_logistic, profile_intervals
from gs_core.methods.selection.plants.network import Network, NetworkSettings, fit_network

Method = Literal["network", "logistic"]
METHODS: dict[Method, str] = {"network": "Neural network", "logistic": "Logistic regression"}
LARGEST_LOG_ODDS = 700


@dataclass(frozen=True)
class Selector:
    features: tuple[Feature, ...]
    network: Network
    logistic: Logistic

    def probabilities(self, traits: pd.DataFrame, method: Method) -> np.ndarray:
        model = self.network if method == "network" else self.logistic
        return model.probabilities(inputs_of(self.features, traits))

    def score(self, plants: Plants, method: Method) -> pd.DataFrame:
        """By plant: the probability or, where there is none, the `doubt` that prevents it."""
        found = {feature.trait: find_column(feature.trait, list(plants.records)) for feature in self.features}
        if lacking := [trait for trait, column in found.items() if column is None]:
            raise InputError(
                f"{plants.source}: the selector needs the traits {listed(lacking, 10)}. Add those columns under the "
                "same names, or train a selector without them."
            )
        traits = plants.traits[list(found.values())].set_axis(list(found), axis=1)
        table = pd.DataFrame({"probability": np.nan, "doubt": ""}, index=traits.index)
        for feature in self.features:
            table["doubt"] = table["doubt"].mask(table["doubt"] == "", feature.doubts(traits[feature.trait]))
        if (sound := table["doubt"] == "").any():
            table.loc[sound, "probability"] = self.probabilities(traits[sound], method)
        return table

    def odds_ratios(self, traits: pd.DataFrame, decisions: pd.Series) -> pd.DataFrame:
        """For one unit or one class more, with 95% limits. The arguments are what it was trained on."""
        inputs = [(name, feature.step) for feature in self.features for name in feature.names]
        names, steps = zip(*(inputs[at] for at in self.logistic.used), strict=True)
        limits = profile_intervals(self.logistic, inputs_of(self.features, traits), decisions.to_numpy())
        logs = np.column_stack([self.logistic.coefficients[1:], limits]) * np.array(steps)[:, None]
        ratios = np.exp(np.where(np.abs(logs) < LARGEST_LOG_ODDS, logs, np.nan))
        return pd.DataFrame({"input": names, "odds_ratio": ratios[:, 0], "low": ratios[:, 1], "high": ratios[:, 2]})


def train_selector(
    traits: pd.DataFrame, decisions: pd.Series, in_thirds: Collection[str], settings: NetworkSettings, context: Context
) -> Selector:
    """The scaling, too, is learned from these plants alone."""
    features = [Feature.learn(values, in_thirds=trait in in_thirds) for trait, values in traits.items()]
    if not (varying := tuple(feature for feature in features if feature.names)):
        raise InputError("No trait varies among the plants to train on. Choose other traits, or decide more plants.")
    X, y = inputs_of(varying, traits), decisions.to_numpy(float)
    return Selector(varying, fit_network(X, y, settings, context.seed, context.progress), fit_logistic(X, y))
