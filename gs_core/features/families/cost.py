"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from itertools import pairwise

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files, load_dataset, reading_cost
from gs_core.features.families.selector_plan import MAX_DECIDED
from gs_core.features.families.selector_spec import SelectorSpec
from gs_core.features.families.spec import FamiliesSpec


def families_cost(spec: FamiliesSpec, files: Files) -> Cost:
    """Estimate the time and memory of a ranking, which fits each trait and any sum of them."""
    dataset = load_dataset(spec.data.records_only, files)
    n_fits = len(spec.traits)
    if len(spec.traits) > 1:
        n_fits += 1
    n_records = len(dataset.phenotypes.plots)
    return reading_cost(dataset) + Cost(n_fits * (0.2 + 5e-5 * n_records), 2e-6 * n_records)


def selector_cost(spec: SelectorSpec, files: Files) -> Cost:
    """Estimate the time and memory of training a selector in each fold, and then on all plants."""
    plants = spec.plants.read(files)
    network = spec.network
    n_decided = min(int(plants.decisions.count()), MAX_DECIDED)
    n_folds = 1 if spec.train_replicates else spec.n_folds
    n_fits = len(spec.versions) * (n_folds + 1)
    layer_sizes = (len(spec.traits) + 1, *network.hidden, 1)
    n_weights = sum(inputs * units for inputs, units in pairwise(layer_sizes))
    step_seconds = 3e-4 + n_decided * (2e-8 * n_weights + 5e-11 * n_weights**2) + 2e-10 * n_weights**3
    n_cells = plants.records.size + plants.labels.size
    seconds = 3e-6 * n_cells + n_fits * network.starts * min(network.steps, 150) * step_seconds
    return START + Cost(seconds, (200 * n_cells + 24 * n_decided * n_weights) / GIGABYTE)
