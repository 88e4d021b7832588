"""What the methods of imputation make of a block of lines."""

from dataclasses import dataclass

import numpy as np

from gs_core.methods.imputation.anchors import Anchors

# What is added to both a line's squared errors and its variances, so that a few calls cannot set their ratio.
STEADYING = 10
# Errors beyond this many times the variance are of a kind that the model does not know, and are added as they are.
UNFORESEEN = 3


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a model makes of some lines, at the markers of its `anchors`.

    `dosages` is lines × those markers. At a line's own call, it is a prediction that has not seen the call, or NaN.
    `variances` is lines × anchors: the variance that the model gives each of these dosages.
    """

    anchors: Anchors
    dosages: np.ndarray
    variances: np.ndarray

    def doubt(self, calls: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """Give each line's expected sum of squared errors over its gaps among the markers marked in `filled`.

        It is the model's variance, times the ratio of the line's errors at its own `calls` to the variance there.
        """
        columns = self.anchors.anchor_columns
        at_anchors = calls[:, columns]
        squares = (self.dosages[:, self.anchors.at] - at_anchors) ** 2
        expected = np.where(np.isnan(squares), 0, self.variances).sum(axis=1)
        found = np.nansum(squares, axis=1)
        foreseen = np.minimum(found, UNFORESEEN * expected + STEADYING)
        ratio = (foreseen + STEADYING) / (expected + STEADYING)
        unforeseen = (found - foreseen) / np.maximum(np.count_nonzero(~np.isnan(squares), axis=1), 1)
        weights = np.isnan(at_anchors) * (self.anchors.stands_for * filled[columns])
        return ratio * np.nansum(weights * self.variances, axis=1).clip(0) + unforeseen * weights.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Filling:
    """Predictions for some lines, which the methods write into one after another.

    `predicted` is lines × markers, and NaN where no method has spoken. At a line's own call, a prediction has
    not seen that call. `doubt` is each line's expected sum of squared errors over the gaps that are filled.
    """

    predicted: np.ndarray
    doubt: np.ndarray

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "Filling":
        """Start with no prediction for this many lines and markers."""
        return cls(np.full(shape, np.nan, np.float32), np.zeros(shape[0]))

    def take(self, lines: np.ndarray, estimate: Estimate, calls: np.ndarray, fills: np.ndarray) -> None:
        """Take an estimate for these lines: at their own `calls`, and at their gaps among the markers it `fills`."""
        columns = estimate.anchors.columns
        places = np.zeros(len(fills), int)
        places[columns] = np.arange(len(columns))
        is_estimated = np.zeros(len(fills), bool)
        is_estimated[columns] = True
        is_taken = is_estimated & (fills | ~np.isnan(calls))
        self.predicted[lines] = np.where(is_taken, estimate.dosages.take(places, axis=1), self.predicted[lines])
        self.doubt[lines] += estimate.doubt(calls, fills)

    def put(self, lines: np.ndarray, other: "Filling") -> None:
        """Replace what is held for these lines."""
        self.predicted[lines] = other.predicted
        self.doubt[lines] = other.doubt

    def at(self, lines: np.ndarray) -> "Filling":
        """Select some of the lines."""
        return Filling(self.predicted[lines], self.doubt[lines])

    def beats(self, other: "Filling", calls: np.ndarray) -> np.ndarray:
        """Mark the lines that have predictions here, and no larger errors than `other` at calls that both test."""
        differences = (self.predicted - calls) ** 2 - (other.predicted - calls) ** 2
        return (np.nansum(differences, axis=1) <= 0) & ~np.isnan(self.predicted).all(axis=1)
