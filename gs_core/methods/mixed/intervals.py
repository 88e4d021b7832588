"""How many standard errors a 95% interval reaches to each side.

These spare the usual job scipy.stats, whose import takes longer than a small GBLUP. Where it is needed, it is reached
as an attribute of `scipy`, which imports it on first use.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

NORMAL_REACH = float(ndtri(0.975))


def student_reach(n_free: ArrayLike) -> np.ndarray:
    """Return the 97.5% quantile of Student's t with `n_free` degrees of freedom."""
    return stdtrit(n_free, 0.975)
