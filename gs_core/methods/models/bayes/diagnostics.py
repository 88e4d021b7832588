"""Whether chains agree, and how many independent draws they are worth (Gelman et al. 2013, chapter 11)."""

import numpy as np


def r_hat_and_size(draws: np.ndarray) -> tuple[float, float]:
    """`draws` is chains × iterations. Each chain is split in two. NaN if nothing varies."""
    n = draws.shape[1] // 2
    halves = np.vstack([draws[:, :n], draws[:, -n:]])
    if not (within := halves.var(axis=1, ddof=1).mean()) > 1e-24 * np.mean(halves**2):
        return np.nan, np.nan
    total = within * (n - 1) / n + halves.mean(axis=1).var(ddof=1)
    spectra = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * n)) ** 2
    correlations = 1 - (within - np.fft.irfft(spectra).mean(axis=0)[: n - n % 2] / n) / total
    pairs = np.minimum.accumulate(correlations.reshape(-1, 2).sum(axis=1))
    return float(np.sqrt(total / within)), float(halves.size / max(2 * pairs[pairs > 0].sum() - 1, 1))
