"""Tries what suits the data and the time, and keeps its first member unless a blend is clearly better."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.composite.blends import INNER_FOLDS, Blend, HeldOut, Member
from gs_core.data.context import Context
from gs_core.data.rounding import is_constant
from gs_core.models.contract import Inputs
from gs_core.models.line_values import training_values
from gs_core.validation.metrics import measure

FEWEST_LINES = 50
# In standard errors of the paired difference. On simulated traits, a stricter rule only gave up gains.
CLEARLY = 0.5


class Auto(Blend):
    def __init__(self, *, members: Mapping[str, Member], minutes: float) -> None:
        super().__init__(members=members)
        self.seconds = 60 * minutes

    def _affordable(self, records: pd.DataFrame, inputs: Inputs, n_lines: int) -> tuple[list[str], list[str]]:
        """And those that are not. Estimates decide, not the clock, so that any computer makes the same choice."""
        offered, left, chosen, dropped = inputs.offers, self.seconds, list[str](), list[str]()
        all_genotyped = records["line"].isin(inputs.markers.line_index).all()
        for name, member in self.members.items():
            if offered.issuperset(member.needs) and not ("pedigree" in member.needs and all_genotyped):
                inner = member.seconds(n_lines - n_lines // INNER_FOLDS, len(inputs.markers.columns))
                cost = INNER_FOLDS * inner + member.seconds(n_lines, len(inputs.markers.columns))
                (chosen if cost <= left or not chosen else dropped).append(name)
                left -= cost * (name in chosen)
        return chosen, dropped

    def _rivals(self, found: HeldOut) -> HeldOut:
        """The second member holds the first as a special case, so beside it the first would only water a blend down."""
        plain, wider, *_ = self.members
        return replace(found, predicted=found.predicted.drop(columns=plain)) if wider in found.predicted else found

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        values = training_values(records, inputs)["value"]
        names, dropped = self._affordable(records, inputs, len(values))
        plain, weights = self.members[names[0]].title, {names[0]: 1.0}
        self.trials = None
        if len(values) < FEWEST_LINES or is_constant(values.sort_values()[INNER_FOLDS:-INNER_FOLDS]):
            choice = f"Too few lines differ to compare models on, so Auto is {plain}."
        elif len(names) == 1:
            choice = f"Auto is {plain}."
        else:
            found = self.held_out(names, records, inputs, context.part(0, 0.8))
            gain, error = _gain_of_blending(found, rivals := self._rivals(found))
            how = f"{abs(gain):.1%} {'less' if gain > 0 else 'more'} squared error than {plain} (± {error:.1%})"
            if gain > CLEARLY * error:
                weights = dict(zip(rivals.predicted, rivals.best_weights(), strict=True))
                parts = [f"{weight:.0%} {self.members[name].title}" for name, weight in weights.items() if weight]
                choice = f"Auto chose {', '.join(parts)}. Within the training lines, that had {how}."
            else:
                choice = (
                    f"Auto chose {plain}: nothing was clearly better. Within the training lines, a blend had {how}."
                )
            scores = [measure(found.observed, own.to_numpy()) for _, own in found.predicted.items()]
            self.trials = pd.DataFrame(scores)[["r", "rmse"]].assign(
                member=names, weight=[weights.get(name, 0.0) for name in names]
            )
        if dropped:
            choice += f" There was no time for {', '.join(self.members[name].title for name in dropped)}."
        self.blend(weights, records, inputs, context.part(0.8, 1))
        self.report = replace(self.report, details=self.report.details | {"choice": choice})

    @property
    def _alone(self) -> bool:
        return len(self.fitted) == 1

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        if self._alone:
            return next(iter(self.fitted.values())).predict(targets, inputs)
        return super().predict(targets, inputs)

    def predict_values(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        if self._alone:
            return next(iter(self.fitted.values())).predict_values(targets, inputs)
        return self.predict(targets, inputs)

    def reliability_within_families(self, inputs: Inputs) -> pd.Series | None:
        return next(iter(self.fitted.values())).reliability_within_families(inputs) if self._alone else None

    def marker_effects(self) -> pd.DataFrame | None:
        return next(iter(self.fitted.values())).marker_effects() if self._alone else None

    def tables(self) -> dict[str, pd.DataFrame]:
        return {} if self.trials is None else {"tried": self.trials[["member", "weight", "r", "rmse"]]}


def _gain_of_blending(found: HeldOut, rivals: HeldOut) -> tuple[float, float]:
    """The share of the first member's squared error that it saves, and its standard error. Each fold is blended by
    weights from the others, so that choosing them earns nothing."""
    predicted, blended = found.predicted.to_numpy(), np.empty(len(found.observed))
    for fold in range(INNER_FOLDS):
        rows = found.folds == fold
        blended[rows] = rivals.predicted.to_numpy()[rows] @ rivals.best_weights(~rows)
    plain, better = (found.weights * (own - found.observed) ** 2 for own in (predicted[:, 0], blended))
    saved = (plain - better) / plain.mean()
    return float(saved.mean()), float(saved.std(ddof=1) / np.sqrt(len(saved)))
