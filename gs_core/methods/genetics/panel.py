"""The markers that a model uses, with all it takes to code a new line as the training lines were coded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.methods.genetics.qc import CONSTANT, KEPT, TOO_MANY_MISSING, TOO_RARE, MarkerRules, marker_fates


@dataclass(frozen=True, eq=False)
class MarkerPanel:
    """The markers that a model uses, with their coding and their statistics in the training lines.

    `fills` are the dosages imputed for missing calls. `means` and `variances` are those of the dosages after
    imputation.
    """

    markers: tuple[str, ...]
    counted_alleles: tuple[str, ...]
    ploidy: int
    means: np.ndarray
    variances: np.ndarray
    fills: np.ndarray

    @property
    def frequencies(self) -> np.ndarray:
        """The frequency of each marker's counted allele."""
        return self.means / self.ploidy

    @property
    def vanraden_scale(self) -> float:
        """ploidy × sum of p(1 − p): the divisor of VanRaden's (2008) first relationship matrix."""
        return float(self.ploidy * np.sum(self.frequencies * (1 - self.frequencies)))

    @property
    def mean_squared_distance(self) -> float:
        """The mean squared Euclidean distance over all ordered pairs of lines, each line with itself included."""
        return float(2 * self.variances.sum())


def choose_panel(genotypes: Genotypes, statistics: pd.DataFrame, rules: MarkerRules | None) -> MarkerPanel:
    """Build the panel of markers that pass `rules`, from `marker_statistics`. Without rules, all are kept."""
    fates = marker_fates(statistics, rules) if rules else pd.Series(KEPT, statistics.index)
    keep = (fates == KEPT).to_numpy()
    if not keep.any():
        raise InputError(
            Message(
                "panel.no_marker_passes",
                n_missing=(fates == TOO_MANY_MISSING).sum(),
                n_constant=(fates == CONSTANT).sum(),
                n_rare=(fates == TOO_RARE).sum(),
            )
        )
    kept = statistics[keep]
    missing = kept["missing"].to_numpy()
    called_mean = kept["mean"].to_numpy()
    fills = kept["commonest" if rules and rules.imputation == "commonest" else "mean"].to_numpy()
    means = called_mean + missing * (fills - called_mean)
    variances = (1 - missing) * (kept["variance"].to_numpy() + missing * (fills - called_mean) ** 2)
    alleles = tuple(np.array(genotypes.counted_alleles)[keep]) if genotypes.counted_alleles else ()
    return MarkerPanel(tuple(kept.index), alleles, genotypes.ploidy, means, variances, fills)
