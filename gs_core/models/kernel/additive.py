"""GBLUP and ridge-regression BLUP: one model, told in lines or in markers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.data.context import Context
from gs_core.genetics.matrix import MarkerRows
from gs_core.models.contract import Inputs
from gs_core.models.kernel.base import KernelModel, Rows


class GBLUP(KernelModel):
    """The kernel is ZZ' / (ploidy × sum of p(1 − p)), with Z the centred dosages (VanRaden 2008), or is given."""

    def kernel(self, lines: Rows, others: Rows) -> np.ndarray:
        products = lines.products(others)  # type: ignore[arg-type]
        products /= lines.matrix.scale
        return products

    def diagonal(self, lines: Rows) -> np.ndarray:
        return lines.squared_lengths / lines.matrix.scale

    def marker_effects(self) -> pd.DataFrame | None:
        """The change in the trait for one more copy of the counted allele."""
        if not isinstance(self.training, MarkerRows):
            return None
        panel = self.training.matrix.panel
        sums = [block.T @ self.solution.coefficients for _, block in self.training.centred_blocks()]
        effects = np.concatenate(sums) / panel.vanraden_scale
        table = pd.DataFrame({"marker": panel.markers, "effect": effects, "frequency": panel.frequencies})
        return table.assign(counted_allele=panel.counted_alleles) if panel.counted_alleles else table


class RRBLUP(GBLUP):
    """Every marker has a random effect of one common variance, which makes the predictions GBLUP's."""

    def fit(self, records: pd.DataFrame, inputs: Inputs, context: Context) -> None:
        super().fit(records, inputs, context)
        marker_variance = self.solution.genetic / self.training.matrix.scale
        self.report = replace(self.report, details={**self.report.details, "marker_variance": marker_variance})
