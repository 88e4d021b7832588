"""What a spec asks of sparse testing, with the budget that it has unless the user gives one."""

import numpy as np

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.designs.copies import capacities, usual_check_plots
from gs_core.features.designs.relatives import Relatives
from gs_core.features.designs.spec import MOST_PLOTS, DesignSpec
from gs_core.methods.designs.sparse import Testing


def budget_of(spec: DesignSpec) -> int:
    """Give the user's budget of plots or, with none, as many as the ground and the seed allow at one plot a site."""
    n_sites = len(spec.sites)
    of_tests = np.minimum(spec.most_plots, spec.is_allowed.sum(axis=1))[~spec.is_check].sum()
    of_checks = spec.is_check.sum() * n_sites * (spec.check_plots or usual_check_plots(spec, of_tests / n_sites))
    budget = spec.plots or int(min(capacities(spec).sum(), of_tests + of_checks))
    if budget > MOST_PLOTS:
        raise InputError(Message("designs.too_many_plots", count=budget, most=MOST_PLOTS))
    return budget


def testing_of(spec: DesignSpec, relatives: Relatives | None) -> Testing:
    """State the spec as a problem of sparse testing. Only a line with markers may go without a plot."""
    budget = budget_of(spec)
    n_sites = len(spec.sites)
    check_plots = spec.check_plots or usual_check_plots(spec, budget / n_sites)
    if spec.check_plots is None and spec.is_check.any():
        # The usual number gives way to the checks' seed, and to a first plot for every test.
        by_seed = spec.most_plots[spec.is_check].min() // n_sites
        by_budget = (budget - (~spec.is_check).sum()) // (spec.is_check.sum() * n_sites)
        check_plots = max(1, min(check_plots, by_seed, by_budget))
    return Testing(
        kinship=relatives.kinship if relatives else None,
        needs_plot=~relatives.has_markers if relatives else None,
        names=tuple(spec.lines),
        site_names=tuple(site.name for site in spec.sites),
        is_check=spec.is_check,
        most_plots=spec.most_plots,
        capacities=tuple(ground.n_usable if (ground := site.ground) else None for site in spec.sites),
        budget=budget,
        variances=spec.basis.variances,
        is_allowed=spec.is_allowed,
        check_plots=int(check_plots),
        most_copies=spec.replicates or 2,
    )
