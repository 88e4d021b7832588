"""Whether chains agree, and how many independent draws they are worth (Gelman et al. 2013, chapter 11)."""

import numpy as np


def r_hat_and_size(draws: np.ndarray) -> tuple[float, float]:
    """Return split R-hat and the effective sample size of `draws`, chains × iterations. NaN if nothing varies."""
    n = draws.shape[1] // 2
    halves = np.vstack([draws[:, :n], draws[:, -n:]])
    within = halves.var(axis=1, ddof=1).mean()
    if not within > 1e-24 * np.mean(halves**2):
        return np.nan, np.nan
    total = within * (n - 1) / n + halves.mean(axis=1).var(ddof=1)
    r_hat = np.sqrt(total / within)

    spectra = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * n)) ** 2
    autocovariances = np.fft.irfft(spectra).mean(axis=0)[: n - n % 2] / n
    correlations = 1 - (within - autocovariances) / total
    # Geyer's initial monotone sequence: sums of two successive lags, for as long as they are positive.
    pairs = np.minimum.accumulate(correlations.reshape(-1, 2).sum(axis=1))
    autocorrelation_time = max(2 * pairs[pairs > 0].sum() - 1, 1)
    return float(r_hat), float(halves.size / autocorrelation_time)
