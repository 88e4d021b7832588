"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import Files, kept_markers, load_dataset
from gs_core.features.markers.run import BAYES, MarkersSpec
from gs_core.features.prediction import ModelChoice, workload_of
from gs_core.methods.catalogue import STANDARD, find_model


def markers_cost(spec: MarkersSpec, files: Files) -> Cost:
    dataset = load_dataset(spec.data, files)
    fits = workload_of(spec.training.with_one_model(ModelChoice(STANDARD)), dataset, files)
    n_lines, n_markers = dataset.line_counts["both"], kept_markers(dataset, spec.data.markers)
    places = dataset.marker_map
    n_kinships = places["chromosome"].nunique() if spec.leave_out and places is not None else 1
    each = n_kinships * (3e-12 * n_lines**3 + 1e-8 * n_lines**2) + 2e-11 * n_lines**2 * n_markers
    each += spec.bayes * find_model(BAYES).seconds(n_lines, n_markers)
    gigabytes = 20 * n_lines**2 / GIGABYTE
    if spec.with_blocks:
        each += 1e-8 * (1 + spec.permutations) * n_lines * n_markers
        gigabytes += 12 * n_lines * n_markers / GIGABYTE
    blocks = spec.with_blocks * (2 + 2e-7 * len(dataset.genotyped) * n_markers)
    return fits.own + Cost(fits.demand.seconds + blocks + len(spec.training.traits) * each, gigabytes)
