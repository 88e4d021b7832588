"""Reproducing kernel Hilbert space regression with a Gaussian kernel (Gianola and van Kaam 2008)."""

import numpy as np

from gs_core.genetics.matrix import MarkerRows
from gs_core.models.kernel.base import KernelModel, Rows


class RKHS(KernelModel):
    """The kernel is exp(−bandwidth × D / mean D), with D the squared distance between two lines' dosages."""

    def __init__(self, *, bandwidth: float) -> None:
        self.bandwidth = bandwidth

    def kernel(self, lines: Rows, others: Rows) -> np.ndarray:
        assert isinstance(lines, MarkerRows) and isinstance(others, MarkerRows)
        exponent = lines.products(others)
        exponent *= 2
        exponent -= lines.squared_lengths[:, None].astype(exponent.dtype)
        exponent -= others.squared_lengths.astype(exponent.dtype)
        exponent *= self.bandwidth / lines.matrix.panel.mean_squared_distance
        return np.exp(exponent, out=exponent)

    def diagonal(self, lines: Rows) -> np.ndarray:
        return np.ones(len(lines))
