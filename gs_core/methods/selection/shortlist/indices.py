"""Selection indices. Each is a weighted sum of the joint values, but for the plain sum of each trait's own.

With Γ the covariance of the joint values, selecting on the weights a changes the true values in proportion to Γa.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh, null_space

from gs_core.domain.errors import InputError, listed
from gs_core.methods.selection.shortlist.joint import Joint, covariance_of, joint_values
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import BY_GAINS, METHODS, Rules

NEEDS_COVARIANCES = (
    "needs the genetic covariances between the traits, and these data cannot give them: that takes markers or "
    "repeated records of the same lines, and traits that show genetic variance. Use the weighted sum."
)


@dataclass(frozen=True, eq=False)
class Index:
    """The index is `weights` times the `values`, which are the pool's own or its joint ones, less their means."""

    weights: pd.Series
    values: pd.DataFrame
    joint: Joint | None
    notes: tuple[str, ...]

    @property
    def on_own_values(self) -> pd.Series:
        """The weights that give the same index from each trait's own values."""
        weights = self.weights.reindex(self.values.columns, fill_value=0.0)
        if self.joint and self.values is self.joint.values:
            weights.update(self.joint.coefficients @ weights[self.joint.coefficients.columns])
        # Rounding must not give a weight to a trait that has none.
        reach = (weights * self.values.std()).abs()
        return weights.where(reach > 1e-6 * reach.max(), 0.0)


def restricted_weights(spread: np.ndarray, weights: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Kempthorne and Nordskog (1959). `spread` is Γ, and `held` marks the traits that are to gain nothing."""
    found = weights.astype(float)
    found[held] -= np.linalg.solve(spread[np.ix_(held, held)], spread[held] @ weights)
    return found


def desired_gain_weights(spread: np.ndarray, gains: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """Pešek and Baker (1969): the largest gains in these proportions. Traits that are not `stated` are free."""
    found = np.zeros(len(gains))
    found[stated] = np.linalg.solve(spread[np.ix_(stated, stated)], gains[stated])
    return found


def eigen_weights(spread: np.ndarray, genetic: np.ndarray, gains: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """Cerón-Rojas et al. (2016): of the indices with gains in these proportions, that which correlates best with
    any sum of the true values."""
    contrasts = null_space(gains[None, stated]).T @ spread[stated]
    allowed = null_space(contrasts) if len(contrasts) else np.eye(len(gains))
    reach = spread @ allowed
    found = allowed @ eigh(reach.T @ np.linalg.pinv(genetic, hermitian=True) @ reach, allowed.T @ reach)[1][:, -1]
    return found * np.sign(gains[stated] @ (spread @ found)[stated])


def build_index(pool: Pool, rules: Rules) -> Index:
    if not rules.weights:
        raise InputError(f"Give at least one trait a {'desired gain' if rules.method in BY_GAINS else 'weight'}.")
    notes, sd = list[str](), pool.values[pool.is_candidate].std()
    named, known = [*rules.weights, *rules.held], [] if pool.genetic is None else list(pool.genetic.index)
    if flat := [trait for trait in named if not sd[trait] > 1e-9 * pool.values[trait].abs().max()]:
        raise InputError(f"The candidates do not differ in {listed(flat)}, so it cannot be selected on or held.")
    given = pd.Series(rules.weights, dtype=float).reindex(sd.index, fill_value=0.0)
    if rules.method == "weights" or len(sd) == 1:
        joint = None
        with suppress(InputError):
            joint = joint_values(pool) if known else None
        return Index((given if rules.per_unit else given / sd)[named], pool.values, joint, ())
    if unknown := [trait for trait in named if trait not in known]:
        one_model = any(set(named) <= set(group) for group in pool.together)
        if rules.method == "eigen" or (rules.method == "smith-hazel" and len(known) < 2 and not one_model):
            raise InputError(f"The {METHODS[rules.method]} {NEEDS_COVARIANCES}")
        if not one_model:
            notes.append(f"No genetic covariances are known for {listed(unknown)}, whose values are used as they are.")
    joint = joint_values(pool) if known else None
    values = joint.values if joint else pool.values
    # Everything below is in standard deviations, which keeps the matrices well scaled.
    traits = known if rules.method == "eigen" else named
    given, sd = given[traits], sd[traits]
    weights = (given if not rules.per_unit else given / sd if rules.method in BY_GAINS else given * sd).to_numpy()
    if rules.method != "smith-hazel":
        spread, stated = covariance_of(values.loc[pool.is_candidate, traits] / sd), sd.index.isin(named)
        if rules.method == "restricted":
            weights = restricted_weights(spread, weights, sd.index.isin(rules.held))
        elif rules.method == "desired-gains":
            weights = desired_gain_weights(spread, weights, stated)
        else:
            assert pool.genetic is not None
            weights = eigen_weights(spread, pool.genetic.to_numpy() / np.outer(sd, sd), weights, stated)
    return Index(weights / sd, values, joint, (*notes, *(joint.notes if joint else ())))
