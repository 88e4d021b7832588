"""The ensemble bagging of Yoosefzadeh-Najafabadi et al. (2022).

Three learners predict the lines. A bagged learner of the same kind as the most accurate one combines their predictions.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVR

from gs_core.domain.context import Context
from gs_core.domain.messages import Message
from gs_core.methods.composite.blends import Blend
from gs_core.methods.composite.inner_folds import held_out
from gs_core.methods.models.contract import FitReport, Inputs, State

N_BAGS = 10
MOST_LINES_IN_A_BAG = 1000
# The learner that combines the members' predictions, for each member in order: RBF network, support vectors, forest.
COMBINERS = (KernelRidge(kernel="rbf", gamma=0.2), SVR(gamma=0.2), RandomForestRegressor(20, min_samples_leaf=0.05))


class EnsembleBagging(Blend):
    """Bags a learner of the best member's kind on the held-out predictions of all the members."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        validation = held_out(self.members, records, inputs, context.part(0, 0.8))
        super().fit(records, inputs, context.part(0.8, 1))
        self._fit_combiner(validation.predicted.to_numpy(), validation.observed, context.seed)

    def _fit_combiner(self, predicted: np.ndarray, observed: np.ndarray, seed: int) -> None:
        """Learn the observed values from the held-out predictions, lines × members, on a standardised scale."""
        # The combiner cannot be saved, so its training data are, and it is fitted again on loading.
        self.combiner_data = State({"seed": seed}, {"held_out": predicted, "observed": observed})
        self.mean = observed.mean()
        self.sd = observed.std()
        squared_errors = ((predicted - observed[:, None]) ** 2).sum(axis=0)
        best = int(squared_errors.argmin())
        self.combiner = BaggingRegressor(
            COMBINERS[best],
            n_estimators=N_BAGS,
            max_samples=min(len(observed), MOST_LINES_IN_A_BAG),
            random_state=seed,
        )
        self.combiner.fit((predicted - self.mean) / self.sd, (observed - self.mean) / self.sd)
        title = list(self.members.values())[best].title
        choice = Message("model.bagging_combiner", model=title)
        self.report = FitReport(self.report.mean, details={"choice": choice})

    def predict(self, targets: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
        standardised = (self.member_predictions(targets, inputs) - self.mean) / self.sd
        return pd.DataFrame({"predicted": self.mean + self.sd * self.combiner.predict(standardised)}, targets.index)

    def state(self) -> State:
        return super().state() | self.combiner_data

    def restore(self, state: State) -> None:
        super().restore(state)
        self._fit_combiner(state.arrays["held_out"], state.arrays["observed"], state.facts["seed"])
