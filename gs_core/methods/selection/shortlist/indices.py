"""Selection indices. The plain weighted sum is of the single-trait values, and every other of the joint values.

With Gamma the covariance of the joint values, selection on the weights b changes the true values in proportion to
Gamma b.
"""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.linalg import eigh, null_space

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.selection.shortlist.joint import Joint, covariance_of, joint_values
from gs_core.methods.selection.shortlist.pool import Pool
from gs_core.methods.selection.shortlist.rules import METHODS, WITH_OPTIMA, Rules


@dataclass(frozen=True, eq=False)
class Index:
    """An entry's index is `weights` times its `values`, as deviations from the candidates' means.

    `values` are the pool's, or those of `joint`. An index on the pool's values may still have `joint`, from which the
    expected changes are worked out. The weight of a trait in `optima` applies to its distance from the optimum.
    """

    weights: pd.Series
    values: pd.DataFrame
    joint: Joint | None
    notes: tuple[Message, ...] = ()
    optima: dict[str, float] = field(default_factory=dict)

    @property
    def terms(self) -> pd.DataFrame:
        """Entries × weighted traits: what the weights multiply."""
        distances = {trait: (self.values[trait] - optimum).abs() for trait, optimum in self.optima.items()}
        return self.values[self.weights.index].assign(**distances)

    @property
    def uses_joint_values(self) -> bool:
        """Whether the weights apply to the joint values."""
        return self.joint is not None and self.values is self.joint.values

    @property
    def single_trait_weights(self) -> pd.Series:
        """The weights that give the same index from the pool's values, without its terms for optima."""
        weights = self.weights.drop(list(self.optima)).reindex(self.values.columns, fill_value=0.0)
        if self.joint and self.uses_joint_values:
            weights.update(self.joint.coefficients @ weights[self.joint.coefficients.columns])
        # Rounding errors must not give a weight to a trait that has none.
        influence = (weights * self.values.std()).abs()
        return weights.where(influence > 1e-6 * influence.max(), 0.0)


def restricted_weights(Gamma: np.ndarray, weights: np.ndarray, is_held: np.ndarray) -> np.ndarray:
    """Adjust economic weights so that the held traits gain nothing (Kempthorne and Nordskog 1959)."""
    b = weights.astype(float)
    b[is_held] -= np.linalg.solve(Gamma[np.ix_(is_held, is_held)], Gamma[is_held] @ weights)
    return b


def desired_gain_weights(Gamma: np.ndarray, gains: np.ndarray, is_stated: np.ndarray) -> np.ndarray:
    """Find the weights for the largest gains in these proportions (Pesek and Baker 1969). Unstated traits are free."""
    b = np.zeros(len(gains))
    b[is_stated] = np.linalg.solve(Gamma[np.ix_(is_stated, is_stated)], gains[is_stated])
    return b


def eigen_weights(Gamma: np.ndarray, G: np.ndarray, gains: np.ndarray, is_stated: np.ndarray) -> np.ndarray:
    """Find the weights of the proportional-gains eigen index (Ceron-Rojas et al. 2016). G is the genetic covariance.

    Of the indices whose gains have the stated proportions, it correlates best with some sum of the true values.
    """
    constraints = null_space(gains[None, is_stated]).T @ Gamma[is_stated]
    # The weights that meet the constraints are the combinations of these columns.
    basis = null_space(constraints) if len(constraints) else np.eye(len(gains))
    responses = Gamma @ basis
    explained = responses.T @ np.linalg.pinv(G, hermitian=True) @ responses
    _, eigenvectors = eigh(explained, basis.T @ responses)
    b = basis @ eigenvectors[:, -1]
    # An eigenvector's sign is arbitrary, and the gains have to go the way that was asked for.
    return b * np.sign(gains[is_stated] @ (Gamma @ b)[is_stated])


def build_index(pool: Pool, rules: Rules) -> Index:
    """Work out the index that the rules ask for. Raises InputError if these candidates cannot give it."""
    if not rules.weights and rules.states_gains:
        raise InputError(Message("index.no_gain"))
    if not rules.weights:
        raise InputError(Message("index.no_weight"))
    named = [*rules.weights, *rules.held]
    sd = pool.values[pool.is_candidate].std()
    constant = [trait for trait in named if not sd[trait] > 1e-9 * pool.values[trait].abs().max()]
    if constant:
        raise InputError(Message("index.constant_traits", traits=constant))
    given = pd.Series(rules.weights, dtype=float).reindex(sd.index, fill_value=0.0)
    with_covariances = [] if pool.genetic is None else list(pool.genetic.index)

    joint = None
    if rules.method == "weights" or len(sd) == 1:
        if with_covariances:
            # The weighted sum does not need the joint values. They only improve its expected changes.
            with suppress(InputError):
                joint = joint_values(pool)
        per_unit = given if rules.per_unit else given / sd
        return Index(per_unit[named], pool.values, joint, optima=rules.optima)

    if rules.optima and rules.method not in WITH_OPTIMA:
        raise InputError(Message("index.takes_no_optimum", index=METHODS[rules.method], traits=rules.optima))
    notes = _check_covariances(pool, rules, named, with_covariances)
    values = pool.values
    if with_covariances:
        joint = joint_values(pool)
        values = joint.values
        notes += joint.notes
    traits = with_covariances if rules.method == "eigen" else named
    per_sd = _weights_per_sd(pool, rules, values, given[traits], sd[traits])
    return Index(per_sd / sd[traits], values, joint, tuple(notes), rules.optima)


def _check_covariances(pool: Pool, rules: Rules, named: list[str], with_covariances: list[str]) -> list[Message]:
    """Refuse an index that lacks the genetic covariances that it needs, and note where it does without some."""
    without = [trait for trait in named if trait not in with_covariances]
    if not without:
        return []
    predicted_together = any(set(named) <= set(group) for group in pool.together)
    has_nothing_to_borrow = len(with_covariances) < 2 and not predicted_together
    if rules.method == "eigen" or (rules.method == "smith-hazel" and has_nothing_to_borrow):
        raise InputError(Message("index.needs_covariances", index=METHODS[rules.method]))
    if predicted_together:
        return []
    return [Message("index.without_covariances", traits=without)]


def _weights_per_sd(pool: Pool, rules: Rules, values: pd.DataFrame, given: pd.Series, sd: pd.Series) -> np.ndarray:
    """Solve for the index's weights with every trait in standard deviations, which keeps the matrices well scaled.

    `given` has the rules' weights or desired gains.
    """
    if rules.per_unit:
        given = given / sd if rules.states_gains else given * sd
    goals = given.to_numpy()
    if rules.method == "smith-hazel":
        return goals
    Gamma = covariance_of(values.loc[pool.is_candidate, sd.index] / sd)
    if rules.method == "restricted":
        return restricted_weights(Gamma, goals, sd.index.isin(rules.held))
    is_stated = sd.index.isin([*rules.weights, *rules.held])
    if rules.method == "desired-gains":
        return desired_gain_weights(Gamma, goals, is_stated)
    assert pool.genetic is not None
    return eigen_weights(Gamma, pool.genetic.to_numpy() / np.outer(sd, sd), goals, is_stated)
