"""How an association scan follows the project's changes."""

from dataclasses import replace

import pandas as pd

from gs_core.features.analysis import Updating, standings_of
from gs_core.features.data import Present
from gs_core.features.markers.result import MarkersResult
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.prediction import updated_prediction


def updated_markers(spec: MarkersSpec, present: Present) -> MarkersSpec:
    """Give the same scan on the present data."""
    return replace(spec, training=updated_prediction(spec.training, present))


def _standings(result: MarkersResult) -> pd.DataFrame:
    """Rank each trait's markers by their p-values."""
    tested = result.markers.dropna(subset="p_value").sort_values("p_value", kind="stable")
    return pd.concat(
        standings_of(str(trait), rows["marker"], rows["p_value"]) for trait, rows in tested.groupby("trait")
    )


UPDATING: Updating[MarkersSpec, MarkersResult] = Updating(
    updated_markers, lambda spec: frozenset(spec.training.traits), _standings
)
