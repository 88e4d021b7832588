"""What the networks and the trees across environments share.

A few dozen environments cannot teach a flexible model everything. So kernels fit each line's main effect, the learner
fits how weather and soil move lines away from it, and kernels then fit what is left in each environment and location.
"""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.methods.models.across.cells import Cells, cells_of
from gs_core.methods.models.across.line_features import LineFeatures
from gs_core.methods.models.across.reaction_norm import Targets, WithoutCovariates
from gs_core.methods.models.contract import Inputs, Model, State

MIN_ENVIRONMENTS = 5


class Learned(Model):
    knows_environments = True
    by_region = False

    @abstractmethod
    def learn(self, cells: Cells, left: np.ndarray, records: pd.DataFrame, inputs: Inputs, context: Context) -> dict:
        """`left` is what main effects leave of each cell. Returns details for the report."""

    @abstractmethod
    def departures(self, lines: pd.Index, environments: pd.Index, inputs: Inputs) -> np.ndarray:
        """Lines × environments, in units of an environment's spread."""

    @property
    def used_weather(self) -> bool:
        return self.has_learned and self.kernels.places.scaling.has_weather

    def new_levels(self, environments: pd.Index, inputs: Inputs) -> np.ndarray | None:
        return None

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        cells, self.kernels = cells_of(records, inputs), WithoutCovariates()
        grid = self.kernels.prepare(cells, inputs, context.part(0, 0.2, "kernels"))
        left, scaling = cells.y - self.kernels.solve(grid, cells, cells.y), self.kernels.places.scaling
        enough = inputs.environments.facts(cells.environments)["occasion"].nunique() >= MIN_ENVIRONMENTS
        self.has_learned = enough and (scaling.has_weather or scaling.has_ground)
        if not self.has_learned:
            if enough:
                note = Message("model.no_weather_differs")
            else:
                note = Message("model.too_few_environments", fewest=MIN_ENVIRONMENTS)
            self.report = replace(self.kernels.report, notes=(note,))
            return
        self.features = LineFeatures.learn(self.kernels.lines, inputs, context.seed, by_region=self.by_region)
        details = self.learn(
            cells, left - cells.environment_means(left)[cells.columns], records, inputs, context.part(0.2, 1)
        )
        departures = self.departures(cells.lines, cells.environments, inputs)
        self.kernels.solve(grid, cells, cells.y - departures[cells.rows, cells.columns])
        self.report = replace(self.kernels.report, details=self.kernels.report.details | details)

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        wanted, levels = Targets.of(targets), None
        grid, named = self.kernels.standardised(wanted, inputs), np.asarray(wanted.environments != "")
        if self.has_learned:
            if named.any():
                grid[:, named] += self.departures(wanted.lines, wanted.environments[named], inputs)
                levels = self.new_levels(wanted.environments, inputs)
            if not named.all():
                grid[:, ~named] += self.departures(wanted.lines, self.kernels.places.names, inputs).mean(axis=1)[
                    :, None
                ]
        return pd.DataFrame({"predicted": self.kernels.in_units(grid, wanted, levels)}, index=targets.index)

    def covariates(self, names: pd.Index, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Weather, NaN where unknown, and ground. A training environment that the inputs lack is as it was."""
        places, environments = self.kernels.places, inputs.environments
        weather, ground = places.scaling.weather(environments, names), places.scaling.ground(environments, names)
        at = np.where(names.isin(environments.table.index), -1, places.names.get_indexer(names))
        weather[at >= 0] = places.features["weather"][at[at >= 0]].reshape((at >= 0).sum(), *weather.shape[1:])
        ground[at >= 0] = places.features["soil"][at[at >= 0]]
        return weather, ground

    def state(self) -> State:
        own = State({"has_learned": bool(self.has_learned)}, {})
        return own | self.kernels.state() | (self.features.state() | self.learned_state() if self.has_learned else own)

    def restore(self, state: State) -> None:
        self.kernels, self.has_learned = WithoutCovariates(), state.facts["has_learned"]
        self.kernels.restore(state)
        self.report = self.kernels.report
        if self.has_learned:
            self.features = LineFeatures.restore(self.kernels.lines, state)
            self.restore_learned(state)

    @abstractmethod
    def learned_state(self) -> State: ...

    @abstractmethod
    def restore_learned(self, state: State) -> None: ...
