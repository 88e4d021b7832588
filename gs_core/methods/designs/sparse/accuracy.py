"""The accuracy that the default model is expected to reach with an allocation.

A cell is one entry at one site. With c plots, its mean is site + g + entry × site + error / √c. Sites are fixed, and g
has the covariance K, the kinship. All variances here are in units of the genetic variance.

The default model takes entry × site as independent between entries. In the field it is inherited like g, so relatives
share it. The predictions are therefore those of the default model, and their accuracy is that under the truth.

B is the cells' precisions, entries × sites, and C the prediction error covariance that the default model assumes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.designs.sparse.testing import Testing

# Added to the diagonal of K, which identical lines make singular.
JITTER = 1e-7
# Some of a field's trend is left in the plots' errors, since blocks and the spatial model remove only a part.
FIELD_LEFT = 0.5


@dataclass(frozen=True, eq=False)
class Forecast:
    """What a trial is expected to tell of each entry's genetic value, as a deviation from the mean of the tests.

    `accuracy` is the correlation of predicted and true values among the tests. `reliabilities` are the squared
    correlations of the single entries.
    """

    accuracy: float
    reliabilities: np.ndarray


class Prior:
    """What is assumed of the entries before the trial. It holds for any budget.

    With `earlier_plots`, entries × trials, the covariance of g is the posterior one that those trials leave.
    """

    def __init__(self, testing: Testing, earlier_plots: np.ndarray | None = None) -> None:
        variances = testing.variances
        self.earlier_plots = earlier_plots
        self.is_test = testing.is_test
        self.K = np.eye(len(self.is_test)) if testing.kinship is None else testing.kinship.astype(float, copy=False)
        self.line_by_site = variances.line_by_site / variances.line
        self.plot_error = (variances.error + FIELD_LEFT * variances.field) / variances.line

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse of the covariance of g."""
        covariance = self.K.copy()
        covariance[np.diag_indices_from(covariance)] += JITTER
        precision = _inverse(covariance)
        if self.earlier_plots is not None:
            B = self.precision_of(self.earlier_plots)
            precision[np.diag_indices_from(precision)] += B.sum(axis=1)
            precision -= (B / site_precisions(B)) @ B.T
        return precision

    @cached_property
    def variances(self) -> np.ndarray:
        """The variance of each entry's deviation from the mean of the tests."""
        return self._of_deviations(self.K) + JITTER

    def precision_of(self, copies: np.ndarray) -> np.ndarray:
        """Give the precision of cells with these numbers of plots."""
        return copies / (self.line_by_site * copies + self.plot_error)

    def less_test_mean(self, by_entry: np.ndarray) -> np.ndarray:
        """Subtract the mean of the tests' rows from every row."""
        return by_entry - (self.is_test / self.is_test.sum()) @ by_entry

    def errors_with_known_sites(self, B: np.ndarray) -> np.ndarray:
        """Give C as it would be if the sites' effects were known."""
        equations = self.precision.copy()
        equations[np.diag_indices_from(equations)] += B.sum(axis=1)
        return _inverse(equations)

    def errors(self, B: np.ndarray) -> np.ndarray:
        """Give the inverse of the mixed-model equations: C for the entries, followed by the sites."""
        of_sites = site_precisions(B)
        equations = np.block([[self.precision, B], [B.T, np.diag(of_sites)]])
        equations[np.diag_indices(len(B))] += B.sum(axis=1)
        return _inverse(equations)

    def forecast(self, copies: np.ndarray) -> Forecast:
        """Work out the accuracy and the reliabilities for these plots, entries × sites."""
        B = self.precision_of(copies)
        C = self.errors(B)[: len(B), : len(B)]
        # A prediction's covariance with the true value, which would also be its variance if the model were right.
        explained = np.maximum(self.variances - self._of_deviations(C), 0)
        predicted = np.maximum(explained + self._shared_interaction(B, C), JITTER)
        tests = self.is_test
        accuracy = explained[tests].sum() / np.sqrt(self.variances[tests].sum() * predicted[tests].sum())
        reliabilities = explained**2 / (self.variances * predicted)
        return Forecast(float(accuracy), reliabilities.clip(0, 1))

    def _of_deviations(self, covariance: np.ndarray) -> np.ndarray:
        """Give the variances of the entries' deviations from the mean of the tests, under this covariance."""
        shares = self.is_test / self.is_test.sum()
        with_mean = covariance @ shares
        return covariance.diagonal() - 2 * with_mean + shares @ with_mean

    def _shared_interaction(self, B: np.ndarray, C: np.ndarray) -> np.ndarray:
        """Give the variance that each prediction has because entry × site has the covariance K, and not I.

        The predictions are C Σ M y over the sites, with M = diag(b) − bb' / Σb for a site's column b of B. So the
        excess is the diagonal of C E C, with E = Σ M (K − I) M times the variance of entry × site.
        """
        excess = self.K.copy()
        excess[np.diag_indices_from(excess)] -= 1
        if not excess.any():
            return np.zeros(len(B))
        shares = B / site_precisions(B)
        with_site_mean = excess @ shares
        of_site_mean = np.sum(shares * with_site_mean, axis=0)
        through_means = B * (with_site_mean - of_site_mean / 2)
        excess *= B @ B.T
        excess -= np.hstack([through_means, B]) @ np.hstack([B, through_means]).T
        deviations = self.less_test_mean(C)
        return self.line_by_site * np.einsum("ij,ij->i", deviations @ excess, deviations)


def expected_accuracy(testing: Testing, copies: np.ndarray) -> float:
    """Give the expected correlation of the tests' predicted and true values, for any plots of entries × sites."""
    return Prior(testing).forecast(copies).accuracy


def site_precisions(B: np.ndarray) -> np.ndarray:
    """Sum the cells' precisions by site. An empty site gets 1, which keeps the equations regular and changes none."""
    totals = B.sum(axis=0)
    return np.where(totals > 0, totals, 1.0)


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Invert a positive definite matrix, which is destroyed."""
    factor, failure = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failure:
        raise InputError(Message("sparse.bad_kinship"))
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    inverse = lower.T + lower
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse
