"""Mixed-model tests of markers and haplotype blocks, at the null model's variance ratios."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from scipy.linalg import cholesky, solve_triangular

from gs_core.domain.genotypes import blocks
from gs_core.methods.association.family_effects import NO_FAMILY, FamilyEffects, fit_family_effects
from gs_core.methods.genetics.matrix import MarkerMatrix, MarkerRows
from gs_core.methods.mixed.kernel import SINGLE_PRECISION_CONDITION
from gs_core.methods.mixed.threads import threads_for
from gs_core.methods.models.kernel.additive import GBLUP, gblup_fit

# The fewest copies of a haplotype, among the tested lines, for which its effect is estimated.
FEWEST_COPIES = 6
LEVEL = 0.05


class Whitened:
    """Values and predictors with the kinship, the weights and the mean taken out, so that plain regression is right."""

    def __init__(self, K: np.ndarray, ratio: float, values: np.ndarray, weights: np.ndarray) -> None:
        K[np.diag_indices(len(K))] += ratio / weights
        self.factor = cholesky(K.T, lower=True, overwrite_a=True, check_finite=False)
        self.mean = self._solved(np.ones((len(K), 1)))
        self.mean /= np.linalg.norm(self.mean)
        self.y = self.of((values - values.mean())[:, None])[:, 0].astype(float)

    def _solved(self, columns: np.ndarray) -> np.ndarray:
        return solve_triangular(self.factor, columns.astype(self.factor.dtype), lower=True, check_finite=False)

    def of(self, columns: np.ndarray) -> np.ndarray:
        solved = self._solved(columns)
        solved -= self.mean @ (self.mean.T @ solved)
        return solved

    def single(self, dosages: np.ndarray) -> np.ndarray:
        """Effect, standard error and p value, for each column alone."""
        X, n_free = self.of(dosages), len(self.y) - 2
        squares = np.where(np.ptp(dosages, axis=0) > 1e-6, np.einsum("ij,ij->j", X, X, dtype=float), np.nan)
        effects = self.y.astype(X.dtype) @ X / squares
        errors = np.sqrt(np.maximum(self.y @ self.y - effects**2 * squares, 1e-12 * self.y @ self.y) / n_free / squares)
        return np.column_stack([effects, errors, 2 * scipy.stats.t.sf(np.abs(effects / errors), n_free)])

    def jointly(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Effects, standard errors and the p value of an F test, for columns that are already whitened."""
        inverse, rank = (
            np.linalg.pinv(X.T @ X, 1e-6, hermitian=True),
            np.linalg.matrix_rank(X.T @ X, rtol=1e-6, hermitian=True),
        )
        effects, n_free = inverse @ (X.T @ self.y), len(self.y) - 1 - rank
        explained = effects @ (X.T @ self.y)
        if rank < X.shape[1] or n_free < 1:
            return effects * np.nan, effects * np.nan, np.nan
        noise = max(self.y @ self.y - explained, 1e-12 * self.y @ self.y) / n_free
        return (
            effects,
            np.sqrt(inverse.diagonal() * noise),
            float(scipy.stats.f.sf(explained / rank / noise, rank, n_free)),
        )


@dataclass(frozen=True, eq=False)
class NullModel:
    """The mixed model without a tested marker. `values` has the value and weight of each of the `lines`.

    `ratio` is the residual over the genetic variance. `heritability` is that of the fit without a family effect.
    """

    lines: MarkerRows
    values: pd.DataFrame
    ratio: float
    is_single_precision: bool
    heritability: float
    families: FamilyEffects | None

    def whitened(self, left_out: pd.Index) -> Whitened:
        """With the kinship of all markers but those `left_out`, scaled as that of all."""
        lines, panel = self.lines, self.lines.matrix.panel
        K = lines.products(lines)
        K = K if self.is_single_precision else K.astype(float)
        columns = np.flatnonzero(pd.Index(panel.markers).isin(left_out))
        for part in blocks(len(columns), len(lines)):
            dosages = lines.centred(columns[part], K.dtype.type)
            K -= dosages @ dosages.T
        K /= lines.matrix.scale * (1 - panel.variances[columns].sum() / panel.variances.sum())
        if self.families:
            self.families.add_covariance(K)
        return Whitened(K, self.ratio, self.values["value"].to_numpy(), self.values["weight"].to_numpy())


def fit_null_model(markers: MarkerMatrix, values: pd.DataFrame, families: pd.Series | None) -> NullModel:
    """`families` gives the named families by line, and may be empty. With None, the model has no family effect."""
    lines = markers.select(values.index)
    y, weights = values["value"].to_numpy(), values["weight"].to_numpy()
    fit = gblup_fit(lines, y, weights)
    genetic = fit.genetic * lines.squared_lengths.mean() / markers.scale
    heritability = float(genetic / (genetic + fit.residual * np.mean(1 / weights)))
    ratio = fit.ratio
    del fit
    if families is not None:
        with threads_for(len(lines)):
            K = GBLUP().kernel(lines, lines)
            effects = fit_family_effects(K, y, weights, families.reindex(values.index), ratio.value)
        if effects:
            largest_family = np.bincount(effects.groups[effects.groups != NO_FAMILY]).max()
            condition = (ratio.condition * ratio.value + effects.family_ratio * largest_family) / effects.ratio
            return NullModel(
                lines, values, effects.ratio, condition < SINGLE_PRECISION_CONDITION, heritability, effects
            )
    return NullModel(lines, values, ratio.value, ratio.condition < SINGLE_PRECISION_CONDITION, heritability, None)


@dataclass(frozen=True, eq=False)
class Scan:
    """`markers` has effect, se and p_value. `haplotypes` has effect and se, for two copies in place of two of the
    block's commonest, and the block's p_value."""

    markers: pd.DataFrame
    haplotypes: pd.DataFrame


def scan(
    null: NullModel,
    markers: MarkerMatrix,
    chromosomes: pd.Series,
    haplotypes: pd.DataFrame,
    copies: np.ndarray,
    *,
    leave_out: bool,
    on_progress: Callable[[float], None],
) -> Scan:
    """Test each of the `markers`, which may be more than the kinship has, and each block of `haplotypes`.

    `chromosomes` follows the markers' panel. `haplotypes` has block and chromosome for each column of `copies`, whose
    rows follow the null model's lines. With `leave_out`, the kinship lacks the chromosome that is tested; markers
    without a place get all of it.
    """
    lines = markers.select(null.lines.lines)
    by_marker, by_haplotype = np.empty((len(chromosomes), 3)), np.full((len(haplotypes), 3), np.nan)
    left_out = chromosomes.fillna("") if leave_out else pd.Series("", chromosomes.index)
    done = 0
    with threads_for(len(lines)):
        for chromosome, columns in left_out.groupby(left_out, sort=False).indices.items():
            whitened = null.whitened(chromosomes.index[columns] if chromosome else pd.Index([]))
            for part in blocks(len(columns), len(lines)):
                by_marker[columns[part]] = whitened.single(lines.centred(columns[part], np.float64))
                done += part.stop - part.start
                on_progress(done / len(chromosomes))
            here = np.flatnonzero(haplotypes["chromosome"].isin(chromosomes.iloc[columns]))
            for rows in haplotypes.iloc[here].groupby("block", sort=False).indices.values():
                by_haplotype[here[rows]] = _test_block(whitened, copies[:, here[rows]].astype(float))
    names = ["effect", "se", "p_value"]
    return Scan(pd.DataFrame(by_marker, chromosomes.index, names), pd.DataFrame(by_haplotype, haplotypes.index, names))


def _test_block(whitened: Whitened, copies: np.ndarray) -> np.ndarray:
    """Rare haplotypes are fitted as one, so that they do not count as the commonest."""
    found = np.full((copies.shape[1], 3), np.nan)
    if (called := ~np.isnan(copies[:, 0])).any():
        copies[~called] = copies[called].mean(axis=0)
        fitted = (copies.sum(axis=0) >= FEWEST_COPIES) & (np.arange(copies.shape[1]) > 0)
        rest = 2 - copies[:, 0] - copies[:, fitted].sum(axis=1)
        X = np.column_stack([copies[:, fitted], *[rest] * int(rest.sum() >= FEWEST_COPIES)])
        if X.shape[1] and copies[:, 0].sum() >= FEWEST_COPIES:
            effects, errors, found[:, 2] = whitened.jointly(whitened.of(X / 2).astype(float))
            found[fitted, :2], found[0, 0] = np.column_stack([effects, errors])[: fitted.sum()], 0
    return found


def thresholds(p_values: pd.Series) -> dict[str, float | None]:
    """The p values to beat at 5%, by Bonferroni and by Benjamini and Hochberg, and the inflation of the median test."""
    if (p := np.sort(p_values.dropna())).size == 0:
        return {"tests": 0, "bonferroni": None, "fdr": None, "inflation": None}
    passing = np.flatnonzero(p <= LEVEL * np.arange(1, len(p) + 1) / len(p))
    return {
        "tests": len(p),
        "bonferroni": LEVEL / len(p),
        "fdr": LEVEL * float(passing[-1] + 1) / len(p) if len(passing) else None,
        "inflation": float(scipy.stats.chi2.isf(np.median(p), 1) / scipy.stats.chi2.median(1)),
    }


def q_values(p_values: pd.Series) -> pd.Series:
    known = p_values.dropna()
    return pd.Series(
        scipy.stats.false_discovery_control(known) if len(known) else [], known.index, dtype=float
    ).reindex(p_values.index)
