"""Reproducing kernel Hilbert space regression with a Gaussian kernel (Gianola and van Kaam 2008)."""

import numpy as np

from gs_core.methods.genetics.matrix import MarkerRows
from gs_core.methods.models.kernel.base import KernelModel, Rows
from gs_core.methods.models.kernel.kernels import gaussian


class RKHS(KernelModel):
    """The kernel is exp(−bandwidth × D / mean D), with D the squared distance between two lines' dosages."""

    def __init__(self, *, bandwidth: float) -> None:
        self.bandwidth = bandwidth

    def kernel(self, lines: Rows, others: Rows) -> np.ndarray:
        assert isinstance(lines, MarkerRows) and isinstance(others, MarkerRows)
        return gaussian(lines.products(others), lines, others, self.bandwidth)

    def diagonal(self, lines: Rows) -> np.ndarray:
        return np.ones(len(lines))
