"""A weak prior on how the lines' variance divides into lasting merit and line × year.

Often only a few checks link the years. Plain REML then divides the two by chance, and may leave no merit at all. The
prior is a beta distribution on merit's share of their sum. It is soon outweighed where many lines are retested.
"""

from dataclasses import dataclass

import numpy as np

# The beta distribution's parameters less 1. Its mode, a share of 0.71, is usual for yield.
MERIT_WEIGHT = 2.5
YEAR_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class Penalty:
    """What a prior adds to the deviance, with its derivatives in the parameters."""

    value: float
    gradient: np.ndarray
    curvature: np.ndarray

    @classmethod
    def none(cls, n_parameters: int) -> "Penalty":
        """Give the penalty of no prior."""
        return cls(0.0, np.zeros(n_parameters), np.zeros((n_parameters, n_parameters)))


def year_share_penalty(merit: float, merit_slopes: np.ndarray, year: float, year_slopes: np.ndarray) -> Penalty:
    """Give −2 times the log prior at these two variances. Their slopes are their derivatives in the parameters."""
    share = merit / (merit + year)
    share_slopes = (year * merit_slopes - merit * year_slopes) / (merit + year) ** 2
    value = -2 * (MERIT_WEIGHT * np.log(share) + YEAR_WEIGHT * np.log(1 - share))
    slope = -2 * (MERIT_WEIGHT / share - YEAR_WEIGHT / (1 - share))
    bend = 2 * (MERIT_WEIGHT / share**2 + YEAR_WEIGHT / (1 - share) ** 2)
    return Penalty(float(value), slope * share_slopes, bend * np.outer(share_slopes, share_slopes))
