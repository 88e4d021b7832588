"""The result of a prediction run: its summary and its tables."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.features.common.result import Columns, Result
from gs_core.features.prediction.summary import PredictionSummary

# The columns that say which fit a row belongs to.
FIT = ("trait", "model")


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionResult(Result):
    """Every table may be None: a run may rank, validate or do both, and many tables come only from some models."""

    summary: PredictionSummary

    # From the fits to all records.
    ranking: Annotated[
        pd.DataFrame | None,
        Columns(
            *FIT,
            "rank",
            "line",
            "gebv",
            "reliability",
            "phenotyped",
            "family",
            "entry_type",
            "gebv_low",
            "gebv_high",
            "reliability_within_family",
            "predicted",
            "observed",
            "records_used",
            "call_rate",
        ),
    ] = None
    adjusted_means: Annotated[
        pd.DataFrame | None, Columns("line", "trait", "value", "weight", "records", "entry_type")
    ] = None
    set_aside: Annotated[
        pd.DataFrame | None, Columns("file", "row", "line", "trial", "trait", "value", "action", "reason", "record")
    ] = None
    blues: Annotated[
        pd.DataFrame | None, Columns("trait", "trial", "line", "blue", "se", "weight", "plots", working=True)
    ] = None
    error_factors: Annotated[pd.DataFrame | None, Columns(*FIT, "line", working=True)] = None
    trial_weights: Annotated[
        pd.DataFrame | None, Columns(*FIT, "environment", "lines", "mean", "scale", "error_sd", "weight")
    ] = None
    marker_effects: Annotated[pd.DataFrame | None, Columns(*FIT, "marker", "effect")] = None
    marker_weights: Annotated[pd.DataFrame | None, Columns(*FIT, "marker", "kind", "weight", "sd_of_networks")] = None
    correlations: Annotated[pd.DataFrame | None, Columns(*FIT, "other_trait", "genetic", "residual")] = None
    hybrids: Annotated[
        pd.DataFrame | None, Columns(*FIT, "line", "mother", "father", "gca_mother", "gca_father", "sca")
    ] = None
    gca: Annotated[pd.DataFrame | None, Columns(*FIT, "parent", "side", "gca", "hybrids_tested")] = None
    chains: Annotated[pd.DataFrame | None, Columns(*FIT, "figure", "mean", "sd", "r_hat", "effective_draws")] = None
    trace: Annotated[pd.DataFrame | None, Columns(*FIT, "chain", "iteration", "figure", "value")] = None
    tried: Annotated[pd.DataFrame | None, Columns(*FIT, "member", "weight", "r", "rmse")] = None

    # From the models that tell environments apart.
    by_environment: Annotated[
        pd.DataFrame | None, Columns(*FIT, "environment", "line", "gebv", "predicted", "tested", "rank")
    ] = None
    by_site: Annotated[
        pd.DataFrame | None, Columns(*FIT, "location", "line", "gebv", "sd", "low", "high", "seasons")
    ] = None
    stability: Annotated[pd.DataFrame | None, Columns(*FIT, "line", "mean", "slope", "scatter")] = None
    attention: Annotated[pd.DataFrame | None, Columns(*FIT, "environment", "axis", "item", "window", "weight")] = None
    weather_by_window: Annotated[pd.DataFrame | None, Columns("environment", "window", "variable", "value")] = None

    # From the validation.
    predictions: Annotated[
        pd.DataFrame | None,
        Columns(*FIT, "repeat", "fold", "line", "environment", "observed", "predicted", "family", "offset"),
    ] = None
    metrics: Annotated[pd.DataFrame | None, Columns(*FIT, "scope", "metric", "value", "se", "low", "high", "n")] = None
    fold_metrics: Annotated[pd.DataFrame | None, Columns(*FIT, "repeat", "fold", "scope", "r")] = None
    leaderboard: Annotated[
        pd.DataFrame | None, Columns(*FIT, "scope", "r", "se", "against", "gain", "low", "high", "verdict", "seconds")
    ] = None
    replay: Annotated[
        pd.DataFrame | None, Columns(*FIT, "lines", "trials", "r", "gain", "reference", "lead", "percent")
    ] = None
    confusion: Annotated[pd.DataFrame | None, Columns(*FIT, "observed", "predicted", "lines")] = None
    masking: Annotated[pd.DataFrame | None, Columns(*FIT, "kind", "item", "gain", "low", "high")] = None
    curves: Annotated[pd.DataFrame | None, Columns(*FIT, "axis", "size", "scope", "r", "se")] = None

    @property
    def notes(self) -> list[Message]:
        """The notes on the run, followed by those on its fits, each once."""
        fit_notes = [note for fit in self.summary.fits for note in fit.notes]
        return list(dict.fromkeys([*self.summary.notes, *fit_notes]))


def rows_where(table: pd.DataFrame | None, **values: str) -> pd.DataFrame:
    """Select the rows that have the given value in each named column. A table that is None gives an empty frame."""
    if table is None:
        return pd.DataFrame()
    matches = table[list(values)] == pd.Series(values)
    return table[matches.all(axis=1)]
