"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from dataclasses import replace

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.data import Files, kept_markers, load_dataset
from gs_core.features.markers.spec import MarkersSpec
from gs_core.features.markers.trait_scan import BAYES_MODEL
from gs_core.features.prediction import ModelChoice, workload_of
from gs_core.methods.catalogue import STANDARD, find_model


def markers_cost(spec: MarkersSpec, files: Files) -> Cost:
    """Estimate the cost of finding the blocks once, and of scanning each trait."""
    dataset = load_dataset(spec.data, files)
    # A scan never imputes panels.
    rules = (
        replace(spec.data.markers, imputation="mean") if spec.data.markers.imputation == "auto" else spec.data.markers
    )
    training = replace(spec.training, data=replace(spec.data, markers=rules))
    fits = workload_of(training.with_one_model(ModelChoice(STANDARD)), dataset, files)
    n_lines = dataset.line_counts["both"]
    n_markers = kept_markers(dataset, rules)
    n_kinships = 1
    if spec.leave_out and dataset.marker_map is not None:
        n_kinships = dataset.marker_map["chromosome"].nunique()

    trait_seconds = n_kinships * (3e-12 * n_lines**3 + 1e-8 * n_lines**2) + 2e-11 * n_lines**2 * n_markers
    block_seconds = 0.0
    gigabytes = 20 * n_lines**2 / GIGABYTE
    if spec.bayes:
        trait_seconds += find_model(BAYES_MODEL).seconds(n_lines, n_markers)
    if spec.with_blocks:
        trait_seconds += 1e-8 * (1 + spec.permutations) * n_lines * n_markers
        block_seconds = 2 + 2e-7 * len(dataset.genotyped) * n_markers
        gigabytes += 12 * n_lines * n_markers / GIGABYTE
    return fits.local + Cost(fits.demand.seconds + block_seconds + len(spec.training.traits) * trait_seconds, gigabytes)
