"""A random effect of family in a scan, for differences between families that the kinship does not explain.

Families are often sown, stored or scored together, and so differ for reasons that are not genetic. Any marker whose
frequency differs between them would then look like a gene. The null model is

    y = mean + g + Zf + e,   var(g) = s K,   var(f) = s × family_ratio × I,   var(e) = s × ratio / weights,

with K the kinship and Z each line's family. Both ratios are estimated by REML. The families are those named in the
data, or groups of close relatives found from the markers where those fit clearly better.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

NO_FAMILY = -1
MAX_GROUPS = 200
MIN_MEAN_GROUP_SIZE = 5
GROUPINGS_TRIED = 20
# Groups found from markers are the best of many tries, so they must lower the deviance by this much to be preferred.
SEARCH_PENALTY = 2.0
# The range of the residual over the genetic variance.
RATIO_BOUNDS = (1e-3, 1e4)
# The range of the family variance over the genetic plus residual variance.
FAMILY_SHARE_BOUNDS = (1e-4, 1e3)
LOG_RATIO_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class FamilyEffects:
    """The null model's fit with a family effect.

    `groups` has each line's family as a number from 0, or `NO_FAMILY`, and `effects` the BLUP of each family.
    """

    groups: np.ndarray
    from_markers: bool
    ratio: float
    family_ratio: float
    effects: np.ndarray
    deviance: float

    @property
    def by_line(self) -> np.ndarray:
        """Each line's family effect, which is 0 for a line with no family."""
        return np.where(self.groups == NO_FAMILY, 0, self.effects[self.groups])

    def add_covariance(self, K: np.ndarray) -> None:
        """Add family_ratio × ZZ' to a kinship, in place."""
        for group in range(len(self.effects)):
            members = np.flatnonzero(self.groups == group)
            K[np.ix_(members, members)] += self.family_ratio


def fit_family_effects(
    K: np.ndarray, values: np.ndarray, weights: np.ndarray, families: pd.Series, ratio: float
) -> FamilyEffects | None:
    """The REML fit with a family effect, or None if it is no better than the fit without, whose ratio is `ratio`.

    `families` follows the rows of K, and is NaN for a line with no named family. K is left as it was.
    """
    named = pd.factorize(families)[0]
    groupings = [_Nested(named, [named], from_markers=False)] if named.max() > 0 else []
    cuts = groups_of_relatives(K)
    if cuts:
        groupings.append(_Nested(cuts[-1], cuts, from_markers=True))
    if not groupings:
        return None

    def best_at(whitening: _Whitening) -> FamilyEffects:
        return min((fit for grouping in groupings for fit in whitening.fits(grouping)), key=_penalised_deviance)

    plain = _Whitening(K, values, weights, ratio)
    plain_deviance = plain.deviance_without_families
    fits = [best_at(plain)]
    del plain  # Frees its Cholesky factor before the next is made.
    if fits[0].deviance >= plain_deviance:
        return None

    def criterion(log_ratio: float) -> float:
        fits.append(best_at(_Whitening(K, values, weights, float(np.exp(log_ratio)))))
        return _penalised_deviance(fits[-1])

    bounds = np.log(RATIO_BOUNDS) + np.log(K.diagonal().mean() / np.mean(1 / weights))
    minimize_scalar(criterion, bounds=bounds, options={"xatol": LOG_RATIO_TOLERANCE})
    best = min(fits, key=_penalised_deviance)
    return best if _penalised_deviance(best) < plain_deviance else None


def _penalised_deviance(fit: FamilyEffects) -> float:
    return fit.deviance + (SEARCH_PENALTY if fit.from_markers else 0)


def groups_of_relatives(K: np.ndarray) -> list[np.ndarray]:
    """Each line's group at several cuts of Ward's tree of the marker distances, from two groups to many."""
    max_groups = min(MAX_GROUPS, len(K) // MIN_MEAN_GROUP_SIZE)
    if max_groups < 2:
        return []
    lengths = K.diagonal().astype(float)
    squares = np.concatenate([lengths[i] + lengths[i + 1 :] - 2 * K[i, i + 1 :] for i in range(len(K) - 1)])
    tree = linkage(np.sqrt(squares.clip(min=0, out=squares), out=squares), "ward")
    counts = np.unique(np.geomspace(2, max_groups, GROUPINGS_TRIED).round().astype(int))
    return [fcluster(tree, count, "maxclust") - 1 for count in counts]


@dataclass(frozen=True, eq=False)
class _Nested:
    """Groupings of the lines, each of which only merges groups of the `finest`."""

    finest: np.ndarray
    cuts: list[np.ndarray]
    from_markers: bool


def _incidence(groups: np.ndarray) -> csr_array:
    """Return lines × groups, with 1 where the line is in the group."""
    rows = np.flatnonzero(groups != NO_FAMILY)
    return csr_array((np.ones(len(rows)), (rows, groups[rows])), (len(groups), groups.max() + 1))


class _Whitening:
    """The values with H = K + ratio / weights and the mean taken out, which leaves a problem in families alone."""

    def __init__(self, K: np.ndarray, values: np.ndarray, weights: np.ndarray, ratio: float) -> None:
        H = K.astype(float)
        H[np.diag_indices(len(H))] += ratio / weights
        self.ratio = ratio
        self.line_variance = float(H.diagonal().mean())
        self.factor = cholesky(H.T, lower=True, overwrite_a=True, check_finite=False)
        ones = solve_triangular(self.factor, np.ones(len(H)), lower=True, check_finite=False)
        self.mean = ones / np.linalg.norm(ones)
        self.log_determinant = 2 * np.log(self.factor.diagonal()).sum() + np.log(ones @ ones)
        self.y = self._whiten((values - values.mean())[:, None])[:, 0]
        self.deviance_without_families = self._deviance(self.y @ self.y)

    def _whiten(self, columns: np.ndarray) -> np.ndarray:
        solved = solve_triangular(self.factor, columns, lower=True, check_finite=False)
        return solved - np.outer(self.mean, self.mean @ solved)

    def _deviance(self, residual_squares: float) -> float:
        """−2 × the restricted log likelihood, up to a constant, with the scale s profiled out."""
        return (len(self.y) - 1) * np.log(residual_squares) + self.log_determinant

    def fits(self, nested: _Nested) -> list[FamilyEffects]:
        """Fit the family variance by REML for each of the groupings."""
        Z = self._whiten(_incidence(nested.finest).toarray())
        ZZ = Z.T @ Z
        Zy = Z.T @ self.y
        first_members = [np.argmax(nested.finest == group) for group in range(Z.shape[1])]
        fits = []
        for groups in nested.cuts:
            merging = _incidence(groups[first_members]).T
            fits.append(self._fit(merging @ (merging @ ZZ).T, merging @ Zy, groups, from_markers=nested.from_markers))
        return fits

    def _fit(self, ZZ: np.ndarray, Zy: np.ndarray, groups: np.ndarray, *, from_markers: bool) -> FamilyEffects:
        """Estimate the ratio of family variance by REML, and return the BLUPs of the family effects at that ratio.

        `ZZ` and `Zy` are Z'Z and Z'y for the families' design Z. One eigendecomposition of Z'Z serves every ratio
        tried.
        """
        eigenvalues, vectors = np.linalg.eigh(ZZ)
        eigenvalues = eigenvalues.clip(min=0)
        projections = vectors.T @ Zy

        def deviance(log_family_ratio: float) -> float:
            family_ratio = np.exp(log_family_ratio)
            explained = np.sum(projections**2 / (eigenvalues + 1 / family_ratio))
            return self._deviance(self.y @ self.y - explained) + np.log1p(family_ratio * eigenvalues).sum()

        best = minimize_scalar(deviance, bounds=np.log(FAMILY_SHARE_BOUNDS) + np.log(self.line_variance))
        family_ratio = float(np.exp(best.x))
        effects = vectors @ (projections / (eigenvalues + 1 / family_ratio))
        return FamilyEffects(groups, from_markers, self.ratio, family_ratio, effects, float(best.fun))
