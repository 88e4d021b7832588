"""What a spec asks of sparse testing, with the budget that it has unless the user gives one."""

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.data import Files, load_dataset
from gs_core.features.designs.copies import capacities, usual_check_plots
from gs_core.features.designs.relatives import Relatives
from gs_core.features.designs.spec import MOST_PLOTS, DesignSpec
from gs_core.methods.designs.sparse import Testing, with_all_sown


def budget_of(spec: DesignSpec) -> int:
    """Give the user's budget of plots or, with none, as many as the ground and the seed allow at one plot a site."""
    n_sites = len(spec.sites)
    of_tests = np.minimum(spec.most_plots, spec.is_allowed.sum(axis=1))[~spec.is_check].sum()
    of_checks = spec.is_check.sum() * n_sites * (spec.check_plots or usual_check_plots(spec, of_tests / n_sites))
    budget = spec.plots or int(min(capacities(spec).sum(), of_tests + of_checks))
    if budget > MOST_PLOTS:
        raise InputError(Message("designs.too_many_plots", count=budget, most=MOST_PLOTS))
    return budget


def testing_of(spec: DesignSpec, relatives: Relatives | None, files: Files) -> Testing:
    """State the spec as a problem of sparse testing.

    Every test that has seed is sown if there are plots for that. Otherwise, only one with markers may go without.
    """
    budget = budget_of(spec)
    check_plots = spec.check_plots or _check_plots(spec, budget)
    testing = Testing(
        kinship=relatives.kinship if relatives else None,
        is_check=spec.is_check,
        most_plots=spec.most_plots,
        capacities=tuple(ground.n_usable if (ground := site.ground) else None for site in spec.sites),
        budget=budget,
        variances=spec.basis.variances,
        is_allowed=spec.is_allowed,
        check_plots=check_plots,
        most_copies=spec.replicates or 2,
        needs_plot=~relatives.has_markers if relatives else None,
        names=tuple(spec.lines),
        site_names=tuple(site.name for site in spec.sites),
        earlier_plots=_earlier_plots(spec, files),
    )
    return with_all_sown(testing)


def _check_plots(spec: DesignSpec, budget: int) -> int:
    """Give a check's usual plots at a site, which give way to the checks' seed and to a first plot for every test."""
    n_sites = len(spec.sites)
    usual = usual_check_plots(spec, budget / n_sites)
    if not spec.is_check.any():
        return usual
    by_seed = spec.most_plots[spec.is_check].min() // n_sites
    by_budget = (budget - (~spec.is_check).sum()) // (spec.is_check.sum() * n_sites)
    return int(max(1, min(usual, by_seed, by_budget)))


def _earlier_plots(spec: DesignSpec, files: Files) -> np.ndarray | None:
    """Count each entry's records of the planned trait in each earlier trial. None if no trait or entry has any."""
    if not spec.basis.trait or not spec.data.phenotypes:
        return None
    records = load_dataset(spec.data.records_only, files).phenotypes.records_of(spec.basis.trait)
    lines = [spec.data.aliases.get(line, line) for line in spec.lines]
    records = records[records["line"].isin(lines)]
    if records.empty:
        return None
    return pd.crosstab(records["line"], records["environment"]).reindex(lines, fill_value=0).to_numpy()
