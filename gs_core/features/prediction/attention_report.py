"""A finished fit's attention maps, laid out beside the weather and the accuracy lost by hiding it."""

import pandas as pd

from gs_core.domain.keys import natural_order
from gs_core.features.prediction.fit_result import FitResult
from gs_core.features.prediction.result import rows_where

ALL_ENVIRONMENTS = ""


class AttentionReport:
    """One fit's rows of the table `attention`, as `maps`. Its `windows` are the titles of their columns."""

    def __init__(self, fit: FitResult) -> None:
        weather = fit.run.summary.weather
        self.windows = list(weather.windows) if weather else []
        self.maps = fit.rows(fit.run.attention)
        self._weather = fit.run.weather_by_window
        self._masking = fit.rows(fit.run.masking)

    @property
    def axes(self) -> set[str]:
        """What the rows of the maps can be: `variable`, and for some networks `region`."""
        return set(self.maps["axis"])

    @property
    def environments(self) -> list[str]:
        """The environments that have a map, after `ALL_ENVIRONMENTS`, which stands for their average."""
        return sorted(set(self.maps["environment"]), key=natural_order)

    @property
    def variables(self) -> list[str]:
        """The weather variables, in the order of the map's rows."""
        return list(self._overall_map["item"].unique())

    @property
    def leading_variable(self) -> str:
        """The weather variable that holds the largest weight of the average map."""
        overall = self._overall_map
        return overall.loc[overall["weight"].idxmax(), "item"]

    def weights(self, axis: str, environment: str) -> pd.DataFrame:
        """Lay one map out as items × windows."""
        rows = rows_where(self.maps, axis=axis, environment=environment)
        grid = rows.pivot(index="item", columns="window", values="weight")
        return grid.loc[rows["item"].unique()].set_axis(self.windows, axis=1)

    def weather(self, variable: str, environment: str) -> pd.DataFrame:
        """Give by window a variable's `value` in one environment, and its `low` and `high` over all environments."""
        rows = rows_where(self._weather, variable=variable)
        values = rows.pivot(index="window", columns="environment", values="value")
        value = values.mean(axis=1) if environment == ALL_ENVIRONMENTS else values[environment]
        return pd.DataFrame({"value": value, "low": values.min(axis=1), "high": values.max(axis=1)})

    def accuracy_lost(self, kind: str) -> pd.DataFrame | None:
        """Give the r lost by hiding each `window` or each `variable`. None if the validation did not measure it."""
        return None if self._masking.empty else rows_where(self._masking, kind=kind)

    def with_days(self) -> pd.DataFrame:
        """Give the maps with a column `days` that names each window."""
        return self.maps.assign(days=self.maps["window"].map(dict(enumerate(self.windows))))

    @property
    def _overall_map(self) -> pd.DataFrame:
        return rows_where(self.maps, axis="variable", environment=ALL_ENVIRONMENTS)
