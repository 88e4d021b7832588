"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from gs_core.features.common.budget import Cost
from gs_core.features.data import Files, adjusting_cost, load_dataset, reading_cost
from gs_core.features.trials.spec import TrialsSpec


def trials_cost(spec: TrialsSpec, files: Files) -> Cost:
    """Estimate the time and memory of fitting and combining the trials, one trait after another."""
    dataset = load_dataset(spec.records, files)
    fits = [adjusting_cost(dataset.phenotypes, trait, adjustment) for trait, adjustment in spec.adjustments.items()]
    # Each trial is fitted with entries fixed and with entries random, and then all are fitted together.
    n_plots = len(dataset.phenotypes.plots)
    seconds = sum(2 * fit.seconds + 5e-5 * n_plots for fit in fits)
    gigabytes = max(fit.gigabytes for fit in fits) + 1e-6 * n_plots * len(fits)
    return reading_cost(dataset) + Cost(seconds, gigabytes)
