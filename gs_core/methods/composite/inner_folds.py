"""Cross-validation inside the training lines, from which a blend of models gets its weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from gs_core.domain.context import Context
from gs_core.methods.genetics.identity import twin_groups
from gs_core.methods.models.contract import Inputs, Model
from gs_core.methods.models.training_values import training_values
from gs_core.methods.validation.twins import genotype_names

INNER_FOLDS = 5


@dataclass(frozen=True)
class Member:
    """A model that a blend may hold. `seconds` is the rough time of a fit, for so many lines and markers."""

    title: str
    build: Callable[[], Model]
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
        equations = np.vstack([errors / (np.abs(errors).sum() or 1), np.ones(errors.shape[1])])
        found = nnls(equations, np.append(np.zeros(len(errors)), 1))[0]
        return (found / found.sum() + (found > 0) / (found > 0).sum()) / 2

    def within(self, groups: pd.Series) -> "HeldOut":
        """As deviations from the mean of the lines of one group and fold. A line that is alone there is left out.

        `groups` is by line. Only predictions from one fit are compared, since holding a line out shifts the others'.
        """
        lines = self.predicted.index
        cells = pd.factorize(pd.factorize(groups[lines])[0] * INNER_FOLDS + self.folds)[0]
        kept = np.bincount(cells)[cells] > 1

        def deviations(values: np.ndarray) -> np.ndarray:
            means = np.bincount(cells, self.weights * values) / np.bincount(cells, self.weights)
            return (values - means[cells])[kept]

        predicted = {name: deviations(column.to_numpy()) for name, column in self.predicted.items()}
        return replace(
            self,
            predicted=pd.DataFrame(predicted, lines[kept]),
            observed=deviations(self.observed),
            weights=self.weights[kept],
            folds=self.folds[kept],
        )


def held_out(members: Mapping[str, Member], records: pd.DataFrame, inputs: Inputs, context: Context) -> HeldOut:
    """Each member's predictions of the genotyped lines with records."""
    values = training_values(records, inputs)
    folds = _folds(values.index, inputs, context.seed)
    predicted = pd.DataFrame(np.nan, values.index, list(members))
    tasks = [(name, fold) for name in members for fold in range(folds.max() + 1)]
    for at, (name, fold) in enumerate(tasks):
        step = context.part(at / len(tasks), (at + 1) / len(tasks), name, fold)
        step.progress(0)
        lines = values.index[folds == fold]
        model = members[name].build()
        model.fit(records[~records["line"].isin(lines)], inputs, step)
        targets = pd.DataFrame({"line": lines, "environment": "", "trait": records["trait"].iloc[0]}, lines)
        predicted.loc[lines, name] = model.predict_values(targets, inputs)["predicted"]
    return HeldOut(predicted, values["value"].to_numpy(), values["weight"].to_numpy(), folds)


def _folds(lines: pd.Index, inputs: Inputs, seed: int) -> np.ndarray:
    """Random, but near-identical lines share a fold: apart, they would favour a member that learns lines by heart."""
    twins = twin_groups(inputs.markers.genotypes, lines)
    genotypes, names = pd.factorize(genotype_names(lines.to_series(), twins))
    if len(names) < INNER_FOLDS:
        genotypes = np.arange(len(lines))
    return (np.random.default_rng(seed).permutation(genotypes.max() + 1) % INNER_FOLDS)[genotypes]
