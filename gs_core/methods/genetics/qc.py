"""Marker quality control: statistics by marker, and the filters that decide which markers are kept."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.domain.messages import Message

Imputation = Literal["auto", "mean", "commonest", "knn"]
KEPT = "kept"
TOO_MANY_MISSING = "too many missing"
CONSTANT = "constant"
TOO_RARE = "too rare"
# A frequency that lies on a limit must not fall either side of it by rounding.
ROUNDING = 1e-9


@dataclass(frozen=True)
class MarkerRules:
    """The marker filters, and how missing calls are imputed.

    A marker is dropped if its minor allele frequency is at most `min_maf`, or if more than `max_missing` of its calls
    are missing. With "auto", an analysis imputes genotypes of several panels before the filters, and any other gap gets
    the marker's mean.
    """

    min_maf: float = 0.05
    max_missing: float = 0.30
    imputation: Imputation = "auto"

    def __post_init__(self) -> None:
        if not 0 <= self.min_maf < 0.5:
            raise InputError(Message("panel.maf_out_of_range"))
        if not 0 <= self.max_missing <= 1:
            raise InputError(Message("panel.missing_out_of_range"))


def marker_statistics(genotypes: Genotypes) -> pd.DataFrame:
    """Return each marker's missing rate, its mean, variance and commonest dosage, and its `minor_share`.

    `minor_share` is the minor allele frequency. In polyploids it is the share of lines outside the
    commonest dosage, because a useful single-dose marker has a low allele frequency.
    """
    dosages = genotypes.dosages
    counts = dose_counts(dosages, genotypes.ploidy)
    n_called = counts.sum(axis=0)
    divisor = np.maximum(n_called, 1)
    if dosages.dtype == np.int8:
        doses = np.arange(genotypes.ploidy + 1)
        sums, squares = doses @ counts, doses**2 @ counts
    else:
        sums, squares = _sums_and_squares(dosages)
    mean = sums / divisor
    frequency = mean / genotypes.ploidy
    outside_commonest = 1 - counts.max(axis=0) / divisor
    columns = {
        "missing": 1 - n_called / len(dosages),
        "mean": mean,
        "variance": np.maximum(squares / divisor - mean**2, 0),
        "commonest": counts.argmax(axis=0).astype(float),
        "minor_share": outside_commonest if genotypes.ploidy > 2 else np.minimum(frequency, 1 - frequency),
    }
    return pd.DataFrame(columns, index=pd.Index(genotypes.markers, name="marker"))


def dose_counts(dosages: np.ndarray, ploidy: int) -> np.ndarray:
    """Count the lines whose call rounds to each dose from 0 to the ploidy, as doses × markers."""
    counts = np.zeros((ploidy + 1, dosages.shape[1]), np.int64)
    for rows in blocks(*dosages.shape):
        rounded = dosages[rows] if dosages.dtype == np.int8 else np.rint(dosages[rows])
        # The narrowest type that holds the count is summed quickest.
        narrowest = np.min_scalar_type(len(rounded))
        for dose in range(ploidy + 1):
            counts[dose] += (rounded == dose).sum(axis=0, dtype=narrowest)
    return counts


def _sums_and_squares(dosages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum each marker's fractional dosages, and their squares."""
    sums, squares = np.zeros((2, dosages.shape[1]))
    for rows in blocks(*dosages.shape):
        called = np.nan_to_num(as_floats(dosages[rows]), copy=False)
        sums += called.sum(axis=0, dtype=np.float64)
        squares += np.einsum("ij,ij->j", called, called, dtype=np.float64)
    return sums, squares


def with_failure_rates(statistics: pd.DataFrame, rates: pd.Series | None) -> pd.DataFrame:
    """Add `failed`, the share of missing calls among the lines whose panel has the marker, if there are such `rates`.

    The filter on missing calls then goes by that, so that a marker is not dropped for being absent from a panel.
    """
    if rates is None:
        return statistics
    return statistics.assign(failed=rates.reindex(statistics.index, fill_value=0.0))


def marker_fates(statistics: pd.DataFrame, rules: MarkerRules) -> pd.Series:
    """Return, for each marker, `KEPT` or the first filter that it fails."""
    reasons = {
        TOO_MANY_MISSING: statistics.get("failed", statistics["missing"]) > rules.max_missing + ROUNDING,
        CONSTANT: statistics["variance"] < ROUNDING,
        TOO_RARE: (statistics["minor_share"] <= rules.min_maf + ROUNDING) & (rules.min_maf > 0),
    }
    return pd.Series(np.select(list(reasons.values()), list(reasons), KEPT), index=statistics.index)


def marker_counts(statistics: pd.DataFrame, rules: MarkerRules, n_lines: int) -> dict[str, int]:
    """Count the markers read, kept and dropped by each filter, and the calls imputed at the kept markers."""
    fates = marker_fates(statistics, rules)
    counts = {fate: int((fates == fate).sum()) for fate in (KEPT, TOO_MANY_MISSING, CONSTANT, TOO_RARE)}
    imputed = round(statistics.loc[fates == KEPT, "missing"].sum() * n_lines)
    return {"read": len(fates), **counts, "calls imputed": imputed}
