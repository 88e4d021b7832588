"""The exercise of picking plants by eye. One seed gives a whole class the same plants."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import phrase
from gs_core.features.learning.engines import SMALL_NETWORK
from gs_core.methods.selection.plants.selector import train_selector
from gs_core.methods.selection.plants.sheet import CANE_TRAITS
from gs_core.methods.simulation.cane import simulate_plants

N_SHOWN = 30
N_TRAINING = 400
MERIT_SD = 0.7


def plants_to_pick(seed: int) -> pd.DataFrame:
    """Simulate the sugarcane seedlings to pick from.

    Beside their traits, they have their true `merit` in genetic SDs, and the `probability` of selection from a
    network that learned from a breeder's decisions on other plants.
    """
    generator = np.random.default_rng(seed)
    merit = generator.normal(0, MERIT_SD, N_SHOWN + N_TRAINING)
    plants = simulate_plants(merit, generator)
    traits = plants[list(CANE_TRAITS)]
    traits = traits.astype(dict.fromkeys(traits.select_dtypes("number"), float))
    decisions = (plants["decision"] == "select").astype(float)
    selector = train_selector(traits[N_SHOWN:], decisions[N_SHOWN:], (), SMALL_NETWORK, Context(seed))
    shown = traits[:N_SHOWN]
    shown = shown.assign(merit=merit[:N_SHOWN] / MERIT_SD, probability=selector.probabilities(shown, "network"))
    return shown.set_axis(pd.RangeIndex(1, N_SHOWN + 1, name="plant"))


def picking_gains(plants: pd.DataFrame, picked: Collection[int]) -> pd.Series:
    """Return the true gain of the `picked` plants, of as many picked by the network, and of the best as many."""
    merit = plants["merit"] - plants["merit"].mean()
    picks = {
        phrase("You"): list(picked),
        phrase("The network"): plants["probability"].nlargest(len(picked)).index,
        phrase("The best possible"): merit.nlargest(len(picked)).index,
    }
    return pd.Series({picker: merit[chosen].mean() for picker, chosen in picks.items()})
