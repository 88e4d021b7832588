"""Models that are saved as their training data and seed, and fitted again on loading: they have no safe format."""

from abc import abstractmethod
from dataclasses import asdict
from typing import Any

import pandas as pd

from gs_core.data.context import Context
from gs_core.models.contract import FitReport, Inputs, Model, State
from gs_core.models.saved_inputs import inputs_state, restore_inputs


class Refitted(Model):
    """`learned` keeps, as JSON values, what was slow to find, so that `learn` can skip it the second time."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.records, self.inputs, self.seed = records, inputs, context.seed
        self.learned: dict[str, Any] = {}
        self.learn(context)

    @abstractmethod
    def learn(self, context: Context) -> None:
        """From `records` and `inputs`."""

    def lines_used(self) -> pd.Index:
        """Those whose markers `learn` looks at."""
        return pd.Index(self.records["line"].unique())

    def state(self) -> State:
        facts = {
            "records": {name: self.records[name].tolist() for name in ("line", "environment", "trait")},
            "seed": self.seed,
            "learned": self.learned,
            "report": asdict(self.report),
        }
        arrays = {name: self.records[name].to_numpy(float) for name in ("value", "weight")}
        return State(facts, arrays) | inputs_state(self.inputs, self.lines_used())

    def restore(self, state: State) -> None:
        facts, arrays = state.facts, state.arrays
        self.records = pd.DataFrame(facts["records"] | {name: arrays[name] for name in ("value", "weight")})
        self.inputs, self.seed, self.learned = restore_inputs(state), facts["seed"], facts["learned"]
        self.learn(Context(self.seed, "cpu"))
        self.report = FitReport(**facts["report"] | {"notes": tuple(facts["report"]["notes"])})
