"""Weighted means of models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.methods.composite.inner_folds import Member, held_out
from gs_core.methods.models.contract import FitReport, Inputs, Model, State


def fitted_members(
    members: Mapping[str, Member], records: pd.DataFrame, inputs: Inputs, context: Context
) -> dict[str, Model]:
    models = {name: member.build() for name, member in members.items()}
    for at, (name, model) in enumerate(models.items()):
        model.fit(records, inputs, context.part(at / len(models), (at + 1) / len(models), name))
    return models


def members_state(models: Mapping[str, Model]) -> State:
    states = {name: model.state() for name, model in models.items()}
    arrays = {f"{name}/{key}": array for name, own in states.items() for key, array in own.arrays.items()}
    return State({"members": {name: own.facts for name, own in states.items()}}, arrays)


def restored_members(members: Mapping[str, Member], state: State) -> dict[str, Model]:
    """Those of the `members` that `members_state` saved."""
    models = {name: members[name].build() for name in state.facts["members"]}
    for name, model in models.items():
        model.restore(State(state.facts["members"][name], state.arrays_under(f"{name}/")))
    return models


class Blend(Model):
    """The plain mean of its members."""

    def __init__(self, *, members: Mapping[str, Member]) -> None:
        self.members = members

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.blend(dict.fromkeys(self.members, 1 / len(self.members)), records, inputs, context)

    def blend(self, weights: Mapping[str, float], records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.weights = {name: float(weight) for name, weight in weights.items() if weight > 0}
        self.fitted = fitted_members({name: self.members[name] for name in self.weights}, records, inputs, context)
        self._take_stock()

    def _take_stock(self) -> None:
        fitted = self.fitted
        self.is_non_additive = any(
            self.members[name].is_non_additive or fitted[name].is_non_additive for name in fitted
        )
        mean = sum(weight * fitted[name].report.mean for name, weight in self.weights.items())
        alone = next(iter(fitted.values())).report if len(fitted) == 1 else FitReport(mean)
        self.report = FitReport(mean, alone.variances, alone.notes, {"blend": self.weights})

    def of_members(self, targets: pd.DataFrame, inputs: Inputs) -> np.ndarray:
        return np.column_stack([model.predict_values(targets, inputs)["predicted"] for model in self.fitted.values()])

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        weights = [self.weights[name] for name in self.fitted]
        return pd.DataFrame({"predicted": self.of_members(targets, inputs) @ weights}, targets.index)

    def state(self) -> State:
        return members_state(self.fitted) | State({"weights": self.weights}, {})

    def restore(self, state: State) -> None:
        self.weights, self.fitted = state.facts["weights"], restored_members(self.members, state)
        self._take_stock()


class Stack(Blend):
    """The weights come from cross-validation inside the training lines."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        found = held_out(self.members, records, inputs, context.part(0, 0.8))
        self.blend(dict(zip(self.members, found.best_weights(), strict=True)), records, inputs, context.part(0.8, 1))
