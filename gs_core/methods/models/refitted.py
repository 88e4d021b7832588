"""Models that are saved as their training data and seed, and fitted again on loading: they have no safe format."""

from abc import abstractmethod
from typing import Any

import pandas as pd

from gs_core.domain.context import Context
from gs_core.methods.models.contract import FitReport, Inputs, Model, State
from gs_core.methods.models.saved_inputs import inputs_state, restore_inputs
from gs_core.methods.models.training_values import adjusted_values, checked_for_training


class Refitted(Model):
    """A model that is restored by fitting it again.

    `learned` keeps, as JSON values, whatever was slow to find, such as tuned settings, so that `learn` can skip the
    search the second time.
    """

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.records = records
        self.inputs = inputs
        self.seed = context.seed
        self.values_by_trait = {
            str(trait): adjusted_values(trait_records, inputs) for trait, trait_records in records.groupby("trait")
        }
        self.learned: dict[str, Any] = {}
        self.learn(context)

    @abstractmethod
    def learn(self, context: Context) -> None:
        """Fit the model to `values_by_trait`, `records` and `inputs`, and set `report`."""

    def lead_values(self, lines: pd.Index) -> pd.DataFrame:
        """Return the value and weight of each tested line among `lines`, for the trait of the first record."""
        return checked_for_training(self.values_by_trait[self.records["trait"].iloc[0]], self.records, lines)

    def lines_used(self) -> pd.Index:
        """Return the lines whose markers `learn` reads, and which therefore have to be saved."""
        return pd.Index(self.records["line"].unique())

    def state(self) -> State:
        facts = {
            "records": {name: self.records[name].tolist() for name in ("line", "environment", "trait")},
            "line_values": {trait: table.to_dict("split") for trait, table in self.values_by_trait.items()},
            "seed": self.seed,
            "learned": self.learned,
            "report": self.report.to_facts(),
        }
        arrays = {name: self.records[name].to_numpy(float) for name in ("value", "weight")}
        return State(facts, arrays) | inputs_state(self.inputs, self.lines_used())

    def restore(self, state: State) -> None:
        facts = state.facts
        arrays = state.arrays
        self.records = pd.DataFrame(facts["records"] | {name: arrays[name] for name in ("value", "weight")})
        self.inputs = restore_inputs(state)
        self.seed = facts["seed"]
        self.learned = facts["learned"]
        self.values_by_trait = _saved_values(state)
        self.learn(Context(self.seed, "cpu"))
        self.report = FitReport.from_facts(facts["report"])


def _saved_values(state: State) -> dict[str, pd.DataFrame]:
    """Read each trait's table of line values from a saved state."""
    saved = sorted(state.facts["line_values"].items())
    return {trait: pd.DataFrame(**table).rename_axis("line") for trait, table in saved}
