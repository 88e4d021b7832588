"""Auto: the default model, replaced by a blend of models if that predicts better within families and trials.

A tested line is one with records. A line's `move` is the blend's prediction less the default model's.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant
from gs_core.methods.composite.blends import fitted_members, members_state, restored_members
from gs_core.methods.composite.inner_folds import INNER_FOLDS, HeldOut, Member, held_out
from gs_core.methods.models.combined.model import Combined
from gs_core.methods.models.contract import Inputs, Model, State
from gs_core.methods.models.training_values import adjusted_values
from gs_core.methods.validation.metrics import measure

FEWEST_LINES = 50
# Lines of a smaller family are compared with the other lines of their trial.
FEWEST_SIBLINGS = 5


class Auto(Model):
    """The default model, moved to a blend of the `members` if that is better on inner folds.

    The first member is the default model. It gives the reliabilities and the breeding values.
    """

    is_non_additive = True
    allows_for_imputation = True

    def __init__(self, *, members: Mapping[str, Member], minutes: float) -> None:
        self.members = members
        self.budget_seconds = 60 * minutes
        self.default_name = next(iter(members))
        self.tried: pd.DataFrame | None = None

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        """Choose weights for the member models by inner cross-validation, and fit the chosen members to all records.

        The default model is used alone if there are no markers, if no other member fits the time budget, or if too few
        lines differ. The default model is always fitted, and its report gains the weights and the reason for them.
        """
        default_title = self.members[self.default_name].title
        self.weights = {self.default_name: 1.0}
        self.tried = None
        validation = None
        too_slow: list[str] = []
        if inputs.genotypes is None:
            choice = Message("auto.no_markers", default=default_title)
        else:
            affordable, too_slow = self._split_by_time(records, inputs)
            if len(affordable) == 1:
                choice = Message("auto.default_alone", default=default_title)
            elif _enough_lines_differ(records, inputs):
                candidates = {name: self.members[name] for name in affordable}
                validation = held_out(candidates, records, inputs, context.part(0, 0.8))
                choice = self._choose(validation.within(_comparison_groups(records, inputs)))
            else:
                choice = Message("auto.too_few_differ", default=default_title)
        if too_slow:
            titles = [self.members[name].title for name in too_slow]
            choice = Message("auto.out_of_time", choice=choice, models=titles)

        names = dict.fromkeys([self.default_name, *self.weights])
        self.others = fitted_members(
            {name: self.members[name] for name in names}, records, inputs, context.part(0.8, 1)
        )
        self.default = self.others.pop(self.default_name)
        self.moves_of_tested = pd.Series(dtype=float)
        if validation and self.others:
            moves = self._moves_of_tested(validation, records["trait"].iloc[0], inputs)
            # A line that was tested without markers never moves, since the other models know nothing of its records.
            self.moves_of_tested = moves.reindex(records["line"].unique(), fill_value=0.0)
        details = self.default.report.details | {"blend": self.weights, "choice": choice}
        self.report = replace(self.default.report, details=details)

    def _split_by_time(self, records: pd.DataFrame, inputs: Inputs) -> tuple[list[str], list[str]]:
        """Split the members into those that fit the time budget and those that do not. The first is always kept.

        Estimated times are used, so that every computer makes the same choice.
        """
        n_lines = records["line"].nunique()
        n_markers = len(inputs.markers.columns)
        remaining = self.budget_seconds
        affordable: list[str] = []
        too_slow: list[str] = []
        for name, member in self.members.items():
            seconds = member.seconds(n_lines, n_markers)
            seconds += INNER_FOLDS * member.seconds(n_lines - n_lines // INNER_FOLDS, n_markers)
            if seconds <= remaining or not affordable:
                affordable.append(name)
                remaining -= seconds
            else:
                too_slow.append(name)
        return affordable, too_slow

    def _choose(self, compared: HeldOut) -> Message:
        """Set the members' `weights` and the table of those `tried`. Returns what was chosen, and why."""
        default_title = self.members[self.default_name].title
        if len(compared.observed) < FEWEST_LINES or is_constant(compared.observed):
            return Message("auto.too_few_in_groups", default=default_title)
        gain, error = _gain_of_blending(compared)
        if gain <= 0:
            change = Message("auto.more_error", share=abs(gain), default=default_title, error=error)
            choice = Message("auto.kept_default", default=default_title, change=change)
        else:
            change = Message("auto.less_error", share=gain, default=default_title, error=error)
            weights = zip(compared.predicted, compared.best_weights(_default_alone(compared)).tolist(), strict=True)
            self.weights = {str(name): weight for name, weight in weights if weight}
            parts = [
                Message("auto.member", weight=weight, model=self.members[name].title)
                for name, weight in self.weights.items()
            ]
            choice = Message("auto.chose_blend", parts=parts, change=change)
        names = list(compared.predicted)
        scores = pd.DataFrame([measure(compared.observed, compared.predicted[name].to_numpy()) for name in names])
        shares = [self.weights.get(str(name), 0.0) for name in names]
        self.tried = pd.DataFrame({"member": names, "weight": shares, "r": scores["r"], "rmse": scores["rmse"]})
        return choice

    def _moves_of_tested(self, validation: HeldOut, trait: str, inputs: Inputs) -> pd.Series:
        """Work out how far the blend moves each tested line from the default model's value.

        A BLUP is w × (the line's own records) + (1 − w) × (the prediction from its relatives), where w is the BLUP's
        error variance over that of the records. The blend improves only the prediction from relatives. So the move is 1
        − w times the difference between the blend's and the default's held-out predictions.
        """
        assert isinstance(self.default, Combined)
        lines = validation.predicted.index
        moves = (
            validation.predicted[list(self.weights)] @ pd.Series(self.weights) - validation.predicted[self.default_name]
        )
        estimates = self.default.predict(
            pd.DataFrame({"line": lines, "environment": "", "trait": trait}, lines), inputs
        )
        weight_of_records = estimates.get("error_variance", np.inf) / self.default.line_values().loc[lines, "error"]
        return moves * (1 - weight_of_records.clip(0, 1))

    def _moved(self, table: pd.DataFrame, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        """Add each line's move to the default model's predictions in `table`. Lines without markers do not move."""
        if not self.others or inputs.genotypes is None:
            return table
        moves = targets["line"].map(self.moves_of_tested).fillna(0).to_numpy(float, copy=True)
        is_genotyped = targets["line"].isin(inputs.genotypes.line_index)
        is_new = (is_genotyped & ~targets["line"].isin(self.moves_of_tested.index)).to_numpy()
        if is_new.any():
            for name, model in self.others.items():
                predicted = model.predict_values(targets[is_new], inputs)["predicted"].to_numpy()
                moves[is_new] += self.weights[name] * (predicted - table["predicted"].to_numpy()[is_new])
        return table.assign(predicted=table["predicted"] + moves)

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self._moved(self.default.predict(targets, inputs), targets, inputs)

    def predict_values(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        return self._moved(self.default.predict_values(targets, inputs), targets, inputs)

    def reliability_within_families(self, inputs: Inputs) -> pd.Series | None:
        return self.default.reliability_within_families(inputs)

    def breeding_values(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self.default.breeding_values(lines, inputs)

    def error_factors(self, lines: pd.Index, inputs: Inputs) -> pd.DataFrame | None:
        return self.default.error_factors(lines, inputs)

    def marker_effects(self) -> pd.DataFrame | None:
        return self.default.marker_effects()

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.default.tables() | ({} if self.tried is None else {"tried": self.tried})

    def state(self) -> State:
        facts = {"weights": self.weights, "moves_of_tested": self.moves_of_tested.to_dict()}
        return members_state({self.default_name: self.default} | self.others) | State(facts, {})

    def restore(self, state: State) -> None:
        self.weights = state.facts["weights"]
        self.moves_of_tested = pd.Series(state.facts["moves_of_tested"], dtype=float)
        self.others = restored_members(self.members, state)
        self.default = self.others.pop(self.default_name)
        self.report = self.default.report


def _enough_lines_differ(records: pd.DataFrame, inputs: Inputs) -> bool:
    """Whether there are enough genotyped lines to compare models on, and their values vary beyond a few extremes."""
    values = adjusted_values(records, inputs)["value"]
    genotyped = values[values.index.isin(inputs.markers.line_index)].sort_values()
    return len(genotyped) >= FEWEST_LINES and not is_constant(genotyped.iloc[INNER_FOLDS:-INNER_FOLDS])


def _comparison_groups(records: pd.DataFrame, inputs: Inputs) -> pd.Series:
    """Give each tested line its family or else its first trial by name. Selection is mostly within such groups."""
    trials = records.groupby("line")["environment"].min()
    families = inputs.families.reindex(trials.index, fill_value="")
    has_siblings = (families != "") & (families.map(families.value_counts()) >= FEWEST_SIBLINGS)
    return ("family " + families).where(has_siblings, "trial " + trials)


def _default_alone(validation: HeldOut) -> np.ndarray:
    """Give the weights that Auto expects before it has seen any records: all on the default model."""
    return np.eye(validation.predicted.shape[1])[0]


def _gain_of_blending(validation: HeldOut) -> tuple[float, float]:
    """Estimate the share of the first member's squared error that a blend saves, with its standard error.

    Each fold is blended by weights from the other folds, so that fitting the weights does not inflate the gain.
    """
    predicted = validation.predicted.to_numpy()
    blended = np.empty(len(validation.observed))
    for fold in np.unique(validation.folds):
        rows = validation.folds == fold
        blended[rows] = predicted[rows] @ validation.best_weights(_default_alone(validation), ~rows)
    errors_of_first = validation.weights * (predicted[:, 0] - validation.observed) ** 2
    errors_of_blend = validation.weights * (blended - validation.observed) ** 2
    saved = (errors_of_first - errors_of_blend) / errors_of_first.mean()
    return float(saved.mean()), float(saved.std(ddof=1) / np.sqrt(len(saved)))
