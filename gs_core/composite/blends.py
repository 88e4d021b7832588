"""Weighted means of models. The weights come from cross-validation inside the training lines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from gs_core.data.context import Context
from gs_core.models.contract import FitReport, Inputs, Model, State
from gs_core.models.line_values import training_values

INNER_FOLDS = 5


@dataclass(frozen=True)
class Member:
    """`seconds` is the rough time of a fit, for so many lines and markers."""

    title: str
    build: Callable[[], Model]
    needs: tuple[str, ...]
    seconds: Callable[[int, int], float]
    is_non_additive: bool


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`predicted` is training lines × members, each line from a fit that did not see it."""

    predicted: pd.DataFrame
    observed: np.ndarray
    weights: np.ndarray
    folds: np.ndarray

    def best_weights(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Least squares without negative weights, half way to equal ones: members are alike, so they are unsteady."""
        roots = np.sqrt(self.weights[rows])
        errors = (self.predicted.to_numpy()[rows] - self.observed[rows, None]) * roots[:, None]
        # The last row makes the weights sum to 1.
        found = nnls(np.vstack([errors / np.abs(errors).sum(), np.ones(errors.shape[1])]), np.eye(len(errors) + 1)[-1])[
            0
        ]
        return (found / found.sum() + (found > 0) / (found > 0).sum()) / 2


class Blend(Model):
    """The plain mean of its members."""

    def __init__(self, *, members: Mapping[str, Member]) -> None:
        self.members = members

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.blend(dict.fromkeys(self.members, 1 / len(self.members)), records, inputs, context)

    def blend(self, weights: Mapping[str, float], records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        self.weights = {name: float(weight) for name, weight in weights.items() if weight > 0}
        self.fitted = {name: self.members[name].build() for name in self.weights}
        for at, (name, model) in enumerate(self.fitted.items()):
            model.fit(records, inputs, context.part(at / len(self.fitted), (at + 1) / len(self.fitted), name))
        self._take_stock()

    def _take_stock(self) -> None:
        fitted = self.fitted
        self.is_non_additive = any(
            self.members[name].is_non_additive or fitted[name].is_non_additive for name in fitted
        )
        mean = sum(weight * fitted[name].report.mean for name, weight in self.weights.items())
        alone = next(iter(fitted.values())).report if len(fitted) == 1 else FitReport(mean)
        self.report = FitReport(mean, alone.variances, alone.notes, {"blend": self.weights})

    def held_out(self, names: Sequence[str], records: pd.DataFrame, inputs: Inputs, context: Context) -> HeldOut:
        values = training_values(records, inputs)
        folds = np.random.default_rng(context.seed).permutation(len(values)) % INNER_FOLDS
        predicted = pd.DataFrame(np.nan, values.index, names)
        tasks = [(name, fold) for name in names for fold in range(INNER_FOLDS)]
        for at, (name, fold) in enumerate(tasks):
            own, lines = context.part(at / len(tasks), (at + 1) / len(tasks), name, fold), values.index[folds == fold]
            own.progress(0)
            model = self.members[name].build()
            model.fit(records[~records["line"].isin(lines)], inputs, own)
            targets = pd.DataFrame({"line": lines, "environment": "", "trait": records["trait"].iloc[0]}, lines)
            predicted.loc[lines, name] = model.predict_values(targets, inputs)["predicted"]
        return HeldOut(predicted, values["value"].to_numpy(), values["weight"].to_numpy(), folds)

    def of_members(self, targets: pd.DataFrame, inputs: Inputs) -> np.ndarray:
        return np.column_stack([model.predict_values(targets, inputs)["predicted"] for model in self.fitted.values()])

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return pd.DataFrame(
            {"predicted": self.of_members(targets, inputs) @ list(self.weights.values())}, targets.index
        )

    def state(self) -> State:
        states = {name: model.state() for name, model in self.fitted.items()}
        arrays = {f"{name}/{key}": array for name, own in states.items() for key, array in own.arrays.items()}
        return State({"weights": self.weights, "members": {name: own.facts for name, own in states.items()}}, arrays)

    def restore(self, state: State) -> None:
        self.weights = state.facts["weights"]
        self.fitted = {name: self.members[name].build() for name in self.weights}
        for name, model in self.fitted.items():
            model.restore(State(state.facts["members"][name], state.arrays_under(f"{name}/")))
        self._take_stock()


class Stack(Blend):
    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        found = self.held_out(list(self.members), records, inputs, context.part(0, 0.8))
        self.blend(dict(zip(self.members, found.best_weights(), strict=True)), records, inputs, context.part(0.8, 1))
