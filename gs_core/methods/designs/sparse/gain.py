"""Expected gain against plots: for the sparse allocation, and for three ways to enlarge a complete trial.

The three start from one base, in which every test is sown once at each site. It has as many sites as half of the budget
pays for, and at least one. "more sites" adds sites, "more replicates" repeats the tests within the base's sites, and
"more lines" adds further lists like the present one. They ignore seed and ground, and every site has the checks' plots.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd
from scipy.linalg import eigvalsh
from scipy.special import bdtr, ndtr

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.methods.designs.sparse.accuracy import Prior
from gs_core.methods.designs.sparse.allocation import Allocation, allocate, search
from gs_core.methods.designs.sparse.dealing import deal
from gs_core.methods.designs.sparse.testing import Testing
from gs_core.methods.devices.threads import threads_for

COLUMNS = ["strategy", "plots", "lines", "sites", "replicates", "accuracy", "gain"]
# The other budgets of the sparse curve, as multiples of the plots of the allocation.
MULTIPLES = (0.25, 0.5, 0.75, 1.5, 2.0)
# With more entries than this, the other budgets are dealt out evenly and not searched.
MOST_SEARCHED = 500


def gain_curves(
    testing: Testing, n_selected: int, context: Context, allocation: Allocation | None = None
) -> pd.DataFrame:
    """Tabulate the accuracy and the gain of each strategy against its plots, checks included.

    `gain` is the expected superiority of the `n_selected` best tests over the mean of all, in the unit of the square
    root of `variances.line`. `lines` counts the candidates, and `replicates` the mean plots of a test where it is sown.
    An `allocation` that has been made for this `testing` is not searched for again.
    """
    n_tests = int(testing.is_test.sum())
    if not 1 <= n_selected < n_tests:
        raise InputError(Message("sparse.bad_selection", wanted=n_selected, n_tests=n_tests, most=n_tests - 1))
    allocation = allocation or allocate(testing, context)
    prior = Prior(testing)
    with threads_for(len(testing.is_check)):
        rows = [*_sparse_trials(testing, prior, allocation, context), *_complete_trials(testing, prior, allocation)]
    curves = pd.DataFrame(rows, columns=COLUMNS[:-1])
    genetic_sd = np.sqrt(testing.variances.line * prior.variances[testing.is_test].sum() / (n_tests - 1))
    intensities = [selection_intensity(n_selected, n_lines) for n_lines in curves["lines"]]
    return curves.assign(gain=genetic_sd * curves["accuracy"] * intensities)


def selection_intensity(n_selected: int, n_lines: int) -> float:
    """Give the expected mean of the largest `n_selected` of `n_lines` standard normal values."""
    values = np.linspace(-8, 8, 4001)
    densities = np.exp(-(values**2) / 2) / np.sqrt(2 * np.pi)
    # A value is selected if fewer than `n_selected` of the others exceed it.
    chances = bdtr(n_selected - 1, n_lines - 1, ndtr(-values))
    return float(n_lines / n_selected * np.trapezoid(values * densities * chances, values))


def _sparse_trials(testing: Testing, prior: Prior, allocation: Allocation, context: Context) -> Iterator[tuple]:
    """Give a row for the allocation, and for each other budget that is possible, in the order of their plots."""
    n_plots = int(allocation.copies.sum())
    found = {n_plots: (allocation.copies, allocation.accuracy)}
    budgets = sorted({max(round(multiple * n_plots), testing.least_budget) for multiple in MULTIPLES} - {n_plots})
    for at, budget in enumerate(budgets):
        part = context.part(at / len(budgets), (at + 1) / len(budgets), budget)
        part.progress(0)
        other = _with_budget(testing, budget, max(budget / n_plots, 1))
        if len(testing.is_check) <= MOST_SEARCHED:
            searched = search(other, prior, part)
            copies, accuracy = searched.copies, searched.accuracy
        else:
            copies = deal(other, np.random.default_rng(part.seed))
            accuracy = prior.forecast(copies).accuracy
        found.setdefault(int(copies.sum()), (copies, accuracy))
    for plots, (copies, accuracy) in sorted(found.items()):
        of_tests = copies[testing.is_test]
        yield "sparse", plots, len(of_tests), testing.n_sites, of_tests[of_tests > 0].mean(), accuracy


def _with_budget(testing: Testing, budget: int, growth: float) -> Testing:
    """Give the same request with another budget, and with `growth` times the seed, the ground and the copies."""
    return replace(
        testing,
        budget=budget,
        most_plots=np.ceil(growth * testing.seed),
        capacities=tuple(None if plots is None else ceil(growth * plots) for plots in testing.capacities),
        most_copies=ceil(growth * testing.most_copies),
    )


def _complete_trials(testing: Testing, prior: Prior, allocation: Allocation) -> Iterator[tuple]:
    """Give the rows of the three strategies, from their base to at least twice the allocation's plots."""
    n_tests = int(testing.is_test.sum())
    n_plots = int(allocation.copies.sum())
    check_plots = int(testing.is_check.sum()) * testing.check_plots
    base_sites = max(n_plots // (2 * (n_tests + check_plots)), 1)
    multiples = range(1, max(round(2 * n_plots / (base_sites * (n_tests + check_plots))), 2) + 1)
    trials = [
        *(("more sites", 1, sites, 1) for sites in range(base_sites, base_sites * multiples[-1] + 1)),
        *(("more replicates", 1, base_sites, multiple) for multiple in multiples),
        *(("more lines", multiple, base_sites, 1) for multiple in multiples),
    ]
    centred = prior.less_test_mean(prior.less_test_mean(prior.K).T)
    eigenvalues = eigvalsh(centred[np.ix_(testing.is_test, testing.is_test)], overwrite_a=True).clip(0)
    for strategy, n_lists, sites, replicates in trials:
        plots = sites * (n_lists * n_tests * replicates + check_plots)
        accuracy = _complete_accuracy(prior, eigenvalues, sites, replicates)
        yield strategy, plots, n_lists * n_tests, sites, replicates, accuracy


def _complete_accuracy(prior: Prior, eigenvalues: np.ndarray, sites: int, replicates: int) -> float:
    """Give the accuracy of a trial with every test at every site, from the eigenvalues of the tests' centred kinship.

    In such a trial the default model shrinks the tests' means along each eigenvector separately.
    """
    error = prior.plot_error / (sites * replicates)
    shrinkage = eigenvalues / (eigenvalues + prior.line_by_site / sites + error)
    of_means = eigenvalues * (1 + prior.line_by_site / sites) + error
    return float(shrinkage @ eigenvalues / np.sqrt(eigenvalues.sum() * (shrinkage**2 @ of_means)))
