"""What puts a scikit-learn estimator under the model contract."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import blocks
from gs_core.domain.messages import Message
from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.choices import YesOrNo
from gs_core.methods.models.classes import Classes
from gs_core.methods.models.contract import FitReport, Inputs
from gs_core.methods.models.refitted import Refitted

INNER_FOLDS, MOST_CELLS = 3, 1_000_000_000


def inner_folds(seed: int) -> KFold:
    return KFold(INNER_FOLDS, shuffle=True, random_state=seed)


def dense(lines: MarkerRows) -> np.ndarray:
    if len(lines) * lines.n_markers > MOST_CELLS:
        raise InputError(
            Message("model.too_many_calls", n_lines=len(lines), n_markers=lines.n_markers, most=MOST_CELLS)
        )
    return lines.centred()


class Learner(Refitted):
    """With `classify`, it learns classes. Values reach `train` standardised, and weights averaging 1."""

    def __init__(self, *, classify: YesOrNo = "no", **settings: Any) -> None:
        self.classify = classify == "yes"
        self.settings = settings

    def features(self, lines: MarkerRows) -> np.ndarray:
        return dense(lines)

    @abstractmethod
    def train(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
        """A fitted estimator."""

    def learn(self, context: Context) -> None:
        values = self.lead_values(self.inputs.markers.line_index)
        self.training, weights = self.inputs.markers.select(values.index), values["weight"] / values["weight"].mean()
        self.report, self.sd = FitReport(float(np.average(values["value"], weights=weights))), values["value"].std()
        is_measured = self.records["trait"].iloc[0] in self.inputs.measured_traits
        self.classes = Classes.learn(self.records, values["value"], is_measured=is_measured) if self.classify else None
        y = self.classes.codes if self.classes else ((values["value"] - self.report.mean) / self.sd).to_numpy()
        self.estimator = self.train(self.features(self.training), y, weights.to_numpy())
        self.report.details.update(tuned=dict(self.learned))

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        codes, names = pd.factorize(targets["line"])
        lines = inputs.markers_on(self.training.matrix.panel).select(names)
        answer = self.estimator.predict_proba if self.classes else self.estimator.predict
        found = np.concatenate([answer(self.features(lines[part])) for part in blocks(len(lines), lines.n_markers)])
        if self.classes:
            return self.classes.table(found[codes]).set_axis(targets.index)
        return pd.DataFrame({"predicted": self.report.mean + self.sd * found[codes].astype(float)}, targets.index)
