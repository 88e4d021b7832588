"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from gs_core.features.common.budget import Cost
from gs_core.features.data import Files, adjusting_cost, load_dataset, reading_cost
from gs_core.features.trials.spec import TrialsSpec


def trials_cost(spec: TrialsSpec, files: Files) -> Cost:
    """Estimate the time and memory of fitting and combining the trials."""
    dataset = load_dataset(spec.records, files)
    one_fit = adjusting_cost(dataset.phenotypes, spec.trait, spec.adjustment)
    # Each trial is fitted with entries fixed and with entries random, and then all are fitted together.
    n_plots = len(dataset.phenotypes.plots)
    return reading_cost(dataset) + Cost(2 * one_fit.seconds + 5e-5 * n_plots, one_fit.gigabytes + 1e-6 * n_plots)
