"""The ensemble bagging of Yoosefzadeh-Najafabadi et al. (2022): the best of three learners combines all three."""

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVR

from gs_core.domain.context import Context
from gs_core.methods.composite.blends import Blend
from gs_core.methods.composite.inner_folds import held_out
from gs_core.methods.models.contract import FitReport, Inputs, State

BAGS = 10
# In the order of the members: radial basis functions, support vectors, forest.
ON_TOP = (KernelRidge(kernel="rbf", gamma=0.2), SVR(gamma=0.2), RandomForestRegressor(20, min_samples_leaf=0.05))


class EnsembleBagging(Blend):
    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        found = held_out(self.members, records, inputs, context.part(0, 0.8))
        super().fit(records, inputs, context.part(0.8, 1))
        self._combine(found.predicted.to_numpy(), found.observed, context.seed)

    def _combine(self, predicted: np.ndarray, observed: np.ndarray, seed: int) -> None:
        self.learned = State({"seed": seed}, {"held_out": predicted, "observed": observed})
        self.mean, self.sd = observed.mean(), observed.std()
        best = int(((predicted - observed[:, None]) ** 2).sum(axis=0).argmin())
        self.on_top = BaggingRegressor(ON_TOP[best], BAGS, max_samples=min(len(observed), 1000), random_state=seed)
        self.on_top.fit((predicted - self.mean) / self.sd, (observed - self.mean) / self.sd)
        self.report = FitReport(
            self.report.mean,
            details={"choice": f"{list(self.members.values())[best].title} did best alone, and combines the three."},
        )

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        combined = self.on_top.predict((self.of_members(targets, inputs) - self.mean) / self.sd)
        return pd.DataFrame({"predicted": self.mean + self.sd * combined}, targets.index)

    def state(self) -> State:
        return super().state() | self.learned

    def restore(self, state: State) -> None:
        super().restore(state)
        self._combine(state.arrays["held_out"], state.arrays["observed"], state.facts["seed"])
