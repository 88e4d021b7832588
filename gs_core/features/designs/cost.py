"""The time and memory of a design, before it starts. Rates are from `benchmarks/designs.py`."""

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import Files
from gs_core.features.designs.copies import copies_for
from gs_core.features.designs.relatives import relatives_cost
from gs_core.features.designs.sparse import budget_of
from gs_core.features.designs.spec import DesignSpec, check_spec


def design_cost(spec: DesignSpec, files: Files) -> Cost:
    """Estimate the cost, and refuse a request that the seed or the budget cannot meet."""
    check_spec(spec)
    if spec.design is None:
        n_plots = spec.plots or 2 * len(spec.entries) * len(spec.sites)
    elif spec.design == "sparse":
        n_plots = budget_of(spec)
    else:
        n_plots = int(copies_for(spec, spec.design).sum())
    n_entries = len(spec.entries)
    seconds = 2 + 0.3 * len(spec.sites) + 1e-3 * n_plots
    if spec.design == "sparse":
        seconds += 2 + 7e-10 * n_entries**3
    layouts = Cost(seconds, 0.15 + 64 * n_entries**2 / GIGABYTE)
    return layouts + relatives_cost(list(spec.lines), spec.data, files)
