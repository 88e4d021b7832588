"""Decides at which sites each test's plots lie, by letting two tests change sites.

Such a swap leaves every entry's total precision as it is. It changes only two parts of the tests' squared errors:

- Estimating the sites' effects costs trace(F⁻¹ G), with F = diag(the sites' precisions) − B'CB and G = B'QB. This is
  small if the sites share many entries, and have a like mixture of families.
- Relatives at one site share their entry × site, which costs about trace(B'AB). A is Q times the covariance of entry ×
  site, element by element.

B is the cells' precisions, C the error covariance if the sites' effects were known, and Q is C H C, where H takes the
tests' deviations from their mean.
"""

from itertools import combinations

import numpy as np

from gs_core.domain.context import Context
from gs_core.methods.designs.sparse.accuracy import Prior, site_precisions
from gs_core.methods.designs.sparse.dealing import fewest_copies
from gs_core.methods.designs.sparse.testing import Testing

# The tests of each site that gain most by moving are tried in all pairs.
N_MOVERS = 12
# A gain below this is rounding error.
LEAST_GAIN = 1e-9


class _Costs:
    """The two costs of an allocation. `matrices` has C, Q and A, and `products` has B' times each of them."""

    def __init__(self, prior: Prior, copies: np.ndarray) -> None:
        self.prior = prior
        self.copies = copies
        B = prior.precision_of(copies)
        C = prior.errors_with_known_sites(B)
        deviations = prior.less_test_mean(C)[prior.is_test]
        Q = deviations.T @ deviations
        # What all entries share of entry × site is a part of the site's effect.
        A = prior.less_test_mean(prior.less_test_mean(prior.K).T)
        A *= Q.T
        A *= prior.line_by_site
        self.matrices = (C, Q, A.T)
        self.diagonals = np.array([matrix.diagonal() for matrix in self.matrices])
        self.products = np.array([B.T @ matrix for matrix in self.matrices])
        self.of_sites = np.diag(site_precisions(B))
        self.forms = self.products @ B
        self.cost, self.slopes = self._cost(self.forms)

    def _cost(self, forms: np.ndarray) -> tuple[float, np.ndarray]:
        """Give the cost for these B'CB, B'QB and B'AB, and its derivative by each of them."""
        inverse = np.linalg.inv(self.of_sites - forms[0])
        ratio = inverse @ forms[1]
        slopes = np.array([ratio @ inverse, inverse, np.eye(len(inverse))])
        return float(ratio.trace() + forms[2].trace()), slopes

    def swap_best(self, site: int, other: int, leaving: np.ndarray, coming: np.ndarray) -> bool:
        """Make the best swap of a test `leaving` the site for the other with one `coming`, if it gains. Tell whether.

        The pair is chosen by the cost's derivatives, and then checked by the cost itself.
        """
        along = self.slopes[:, other] - self.slopes[:, site]
        curvatures = along[:, other] - along[:, site]
        pull = 2 * along.ravel() @ self.products.reshape(along.size, -1)
        inertia = curvatures @ self.diagonals
        leaving, of_leaving = self._movers(leaving, site, pull, inertia)
        coming, of_coming = self._movers(coming, other, -pull, inertia)
        plots = self.copies[leaving, site]
        block = np.ix_(leaving, coming)
        between = sum(weight * matrix[block] for weight, matrix in zip(curvatures, self.matrices, strict=True))
        precisions = self.prior.precision_of(plots)
        changes = of_leaving[:, None] + of_coming - 2 * precisions[:, None] ** 2 * between
        changes[plots[:, None] != self.copies[coming, other]] = np.inf
        row, column = np.unravel_index(changes.argmin(), changes.shape)
        if changes[row, column] > -LEAST_GAIN:
            return False
        return self._swap_if_better(site, other, leaving[row], coming[column], precisions[row])

    def _movers(
        self, entries: np.ndarray, site: int, pull: np.ndarray, inertia: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Choose the entries whose leaving the site would by itself cost least. Return them with those costs."""
        precisions = self.prior.precision_of(self.copies[entries, site])
        changes = precisions * (pull[entries] + precisions * inertia[entries])
        best = np.argsort(changes, kind="stable")[:N_MOVERS]
        return entries[best], changes[best]

    def _swap_if_better(self, site: int, other: int, leaving: int, coming: int, precision: float) -> bool:
        """B would change by vz', with v = precision × (leaving − coming) and z = other − site."""
        z = np.zeros(len(self.of_sites))
        z[[site, other]] = -1, 1
        rows = precision * np.array([matrix[leaving] - matrix[coming] for matrix in self.matrices])
        with_sites = precision * (self.products[:, :, leaving] - self.products[:, :, coming])
        with_itself = precision * (rows[:, leaving] - rows[:, coming])
        half = (with_sites + with_itself[:, None] * z / 2)[:, :, None] * z
        forms = self.forms + half + half.transpose(0, 2, 1)
        cost, slopes = self._cost(forms)
        if cost > self.cost - LEAST_GAIN:
            return False
        self.forms, self.cost, self.slopes = forms, cost, slopes
        self.products[:, site] -= rows
        self.products[:, other] += rows
        for entry in (leaving, coming):
            self.copies[entry, [site, other]] = self.copies[entry, [other, site]]
        return True


def rotate_over_sites(testing: Testing, prior: Prior, copies: np.ndarray, most_tries: int, context: Context) -> None:
    """Improve `copies` in place. Each pass tries one swap for every pair of sites, until a pass finds none."""
    pairs = np.array(list(combinations(range(testing.n_sites), 2)))
    if not len(pairs):
        return
    generator = np.random.default_rng(context.seed)
    costs = _Costs(prior, copies)
    n_passes = max(most_tries // len(pairs), 1)
    for n_done in range(n_passes):
        context.progress(n_done / n_passes)
        is_free = testing.is_test[:, None] & (fewest_copies(testing, copies, generator) == 0)
        has_swapped = False
        for site, other in generator.permutation(pairs).tolist():
            is_here = copies[:, site] > 0
            is_there = copies[:, other] > 0
            leaving = np.flatnonzero(is_here & ~is_there & is_free[:, site] & testing.may_grow[:, other])
            coming = np.flatnonzero(is_there & ~is_here & is_free[:, other] & testing.may_grow[:, site])
            if len(leaving) and len(coming):
                has_swapped |= costs.swap_best(site, other, leaving, coming)
        if not has_swapped:
            break
