"""Marker quality control: statistics by marker, and the filters that decide which markers are kept."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes, as_floats, blocks
from gs_core.domain.messages import Message

Imputation = Literal["mean", "commonest", "knn"]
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
    are missing.
    """

    min_maf: float = 0.05
    max_missing: float = 0.30
    imputation: Imputation = "mean"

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
    n_lines, n_markers = genotypes.dosages.shape
    parts = []
    for columns in blocks(n_markers, n_lines):
        dosages = as_floats(genotypes.dosages[:, columns])
        rounded = np.rint(dosages)
        counts = np.array([(rounded == dose).sum(axis=0) for dose in range(genotypes.ploidy + 1)])
        n_called = counts.sum(axis=0)
        divisor = np.maximum(n_called, 1)
        np.nan_to_num(dosages, copy=False)
        mean = dosages.sum(axis=0, dtype=np.float64) / divisor
        variance = np.einsum("ij,ij->j", dosages, dosages, dtype=np.float64) / divisor - mean**2
        frequency = mean / genotypes.ploidy
        outside_commonest = 1 - counts.max(axis=0) / divisor
        columns_of_block = {
            "missing": 1 - n_called / n_lines,
            "mean": mean,
            "variance": np.maximum(variance, 0),
            "commonest": counts.argmax(axis=0).astype(float),
            "minor_share": outside_commonest if genotypes.ploidy > 2 else np.minimum(frequency, 1 - frequency),
        }
        parts.append(pd.DataFrame(columns_of_block))
    return pd.concat(parts).set_axis(pd.Index(genotypes.markers, name="marker"))


def marker_fates(statistics: pd.DataFrame, rules: MarkerRules) -> pd.Series:
    """Return, for each marker, `KEPT` or the first filter that it fails."""
    reasons = {
        TOO_MANY_MISSING: statistics["missing"] > rules.max_missing + ROUNDING,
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
