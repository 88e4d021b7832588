"""Effects that are not overstated for having been picked out of a scan."""

import numpy as np
import pandas as pd
from scipy.special import softmax

EM_STEPS = 300


def shrunk_effects(effects: pd.Series, standard_errors: pd.Series) -> pd.Series:
    """The posterior mean of each effect, under a prior that is learned from all the effects of the scan.

    Each z = effect / standard error is its true value plus a standard normal error. The true values come from a
    mixture of normals with mean zero and a fixed range of variances, whose shares are estimated by EM. A posterior
    mean stays right when effects are chosen for being large. An effect with no standard error is left as it is.
    """
    z = (effects / standard_errors).dropna()
    if z.empty:
        return effects.copy()
    # Rounding makes the work independent of the number of markers.
    sizes, which, counts = np.unique(z.abs().round(2), return_inverse=True, return_counts=True)
    prior_variances = np.append(0, np.geomspace(0.25, 4 * max(sizes[-1], 1) ** 2, 15))
    log_densities = -0.5 * (np.log(1 + prior_variances) + sizes[:, None] ** 2 / (1 + prior_variances))
    densities = softmax(log_densities, axis=1)
    shares = np.full(len(prior_variances), 1 / len(prior_variances))
    for _ in range(EM_STEPS):
        membership = densities * shares
        membership /= membership.sum(axis=1, keepdims=True)
        shares = counts @ membership / counts.sum()
    kept_share = membership @ (prior_variances / (1 + prior_variances))
    return effects * pd.Series(kept_share[which], z.index).reindex(effects.index, fill_value=1.0)
