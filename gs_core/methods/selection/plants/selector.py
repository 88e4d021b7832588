"""A trained selector: the network and logistic regression on the same inputs. It is stored as plain JSON."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase
from gs_core.domain.plants import Plants
from gs_core.domain.spelling import spelled_alike
from gs_core.methods.selection.plants.inputs import Feature, inputs_of
from gs_core.methods.selection.plants.logistic import Logistic, fit_logistic, profile_intervals
from gs_core.methods.selection.plants.network import Network, NetworkSettings, fit_network

Method = Literal["network", "logistic"]
METHODS: dict[Method, str] = {"network": phrase("Neural network"), "logistic": phrase("Logistic regression")}
# exp() overflows a little beyond this.
LARGEST_LOG_ODDS = 700


@dataclass(frozen=True)
class Selector:
    """The coding of the traits as inputs, and the two models that were trained on them."""

    features: tuple[Feature, ...]
    network: Network
    logistic: Logistic

    def probabilities(self, traits: pd.DataFrame, method: Method) -> np.ndarray:
        """Each plant's probability of selection by one method. Every plant needs every trait."""
        model = self.network if method == "network" else self.logistic
        return model.probabilities(inputs_of(self.features, traits))

    def score(self, plants: Plants, method: Method) -> pd.DataFrame:
        """Give each plant its `probability` of selection or, if it cannot be scored, NaN and the reason in `doubt`."""
        columns = spelled_alike([feature.trait for feature in self.features], plants.records.columns)
        lacking = [feature.trait for feature in self.features if feature.trait not in columns]
        if lacking:
            raise InputError(Message("selector.traits_lacking", file=plants.source, traits=lacking))
        traits = plants.traits[list(columns.values())].set_axis(list(columns), axis=1)
        table = pd.DataFrame({"probability": np.nan, "doubt": ""}, index=traits.index).astype({"doubt": object})
        for feature in self.features:
            traits[feature.trait] = feature.respelled(traits[feature.trait])
            table["doubt"] = table["doubt"].mask(table["doubt"] == "", feature.doubts(traits[feature.trait]))
        scorable = table["doubt"] == ""
        if scorable.any():
            table.loc[scorable, "probability"] = self.probabilities(traits[scorable], method)
        return table

    def odds_ratios(self, traits: pd.DataFrame, decisions: pd.Series) -> pd.DataFrame:
        """The odds ratio of selection for one unit or one class more of each input, with 95% limits.

        The arguments are the plants that the selector was trained on.
        """
        inputs = [(name, feature.step) for feature in self.features for name in feature.names]
        used = [inputs[index] for index in self.logistic.used]
        names = [name for name, _ in used]
        steps = [step for _, step in used]
        limits = profile_intervals(self.logistic, inputs_of(self.features, traits), decisions.to_numpy())
        logs = np.column_stack([self.logistic.coefficients[1:], limits]) * np.array(steps)[:, None]
        ratios = np.exp(np.where(np.abs(logs) < LARGEST_LOG_ODDS, logs, np.nan))
        return pd.DataFrame({"input": names, "odds_ratio": ratios[:, 0], "low": ratios[:, 1], "high": ratios[:, 2]})


def train_selector(
    traits: pd.DataFrame, decisions: pd.Series, in_thirds: Collection[str], settings: NetworkSettings, context: Context
) -> Selector:
    """Train the network and logistic regression on the decisions. The scaling is learned from these plants alone.

    The traits named `in_thirds` are used as three classes, and not as measured.
    """
    features = [Feature.learn(values, in_thirds=trait in in_thirds) for trait, values in traits.items()]
    varying = tuple(feature for feature in features if feature.names)
    if not varying:
        raise InputError(Message("selector.nothing_varies"))
    X = inputs_of(varying, traits)
    y = decisions.to_numpy(float)
    return Selector(varying, fit_network(X, y, settings, context.seed, context.progress), fit_logistic(X, y))
