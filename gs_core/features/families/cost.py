"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import START, Files, load_dataset, reading_cost
from gs_core.features.families.run import FamiliesSpec
from gs_core.features.families.selector import MAX_DECIDED, SelectorSpec


def families_cost(spec: FamiliesSpec, files: Files) -> Cost:
    dataset = load_dataset(spec.data.records_only, files)
    n_fits, n_records = len(spec.traits) + (len(spec.traits) > 1), len(dataset.phenotypes.plots)
    return reading_cost(dataset) + Cost(n_fits * (0.2 + 5e-5 * n_records), 2e-6 * n_records)


def selector_cost(spec: SelectorSpec, files: Files) -> Cost:
    plants = spec.plants.read(files)
    n_decided, network = min(int(plants.decisions.count()), MAX_DECIDED), spec.network
    n_fits = len(spec.versions) * (2 if spec.train_replicates else spec.n_folds + 1)
    n_weights = sum(a * b for a, b in zip((len(spec.traits) + 1, *network.hidden), (*network.hidden, 1), strict=True))
    step = 3e-4 + n_decided * (2e-8 * n_weights + 5e-11 * n_weights**2) + 2e-10 * n_weights**3
    n_cells = plants.records.size + plants.labels.size
    seconds = 3e-6 * n_cells + n_fits * network.starts * min(network.steps, 150) * step
    return START + Cost(seconds, (200 * n_cells + 24 * n_decided * n_weights) / GIGABYTE)
