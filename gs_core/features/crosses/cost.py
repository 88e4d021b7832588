"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from dataclasses import replace

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.crosses.list_evaluation import distinct_fits
from gs_core.features.crosses.mating_spec import MatingSpec
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.training_set_candidates import MAX_CANDIDATES, MAX_LINES
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data import START, Files, kept_markers, load_dataset, reading_cost
from gs_core.features.prediction import workload_of
from gs_core.features.scoring import scoring_cost
from gs_core.methods.catalogue import DEFAULT, find_model


def crosses_cost(spec: CrossesSpec, files: Files) -> Cost:
    """Estimate the cost of fitting the model and of the variances of all crosses."""
    dataset = load_dataset(spec.data, files)
    calls = spec.n_parents * kept_markers(dataset, spec.data.markers)
    crossing = Cost(2e-9 * spec.n_parents * calls, 100 * calls / GIGABYTE)
    if not spec.columns:
        return workload_of(spec.additive, dataset, files).cost(Workers(most=1)) + crossing
    cost = crossing
    for column in distinct_fits(spec.columns).values():
        cost += workload_of(column.training, load_dataset(column.training.data, files), files).cost(Workers(most=1))
        if column.scoring:
            cost += scoring_cost(replace(column.scoring, refit=None), files)
    return cost


def mating_cost(spec: MatingSpec, files: Files) -> Cost:
    """Estimate the cost of a mating plan whose search takes all the time allowed."""
    return START + Cost(spec.rules.seconds, 150 * files.source(spec.crosses).size / GIGABYTE)


def training_set_cost(spec: TrainingSetSpec, files: Files) -> Cost:
    """Estimate the cost of choosing the lines, and of estimating the heritability if that is needed."""
    dataset = load_dataset(spec.data, files)
    n_lines = min(len(dataset.genotyped), MAX_LINES)
    n_markers = kept_markers(dataset, spec.data.markers)
    choosing = 4e-10 * spec.size * min(n_lines, MAX_CANDIDATES) ** 2
    seconds = 1e-11 * n_lines**2 * n_markers + 4e-11 * n_lines**3 + choosing
    gigabytes = 45 * n_lines**2 / GIGABYTE
    if spec.training:
        model = find_model(DEFAULT)
        n_phenotyped = len(dataset.phenotyped)
        n_plots = len(dataset.phenotypes.plots)
        seconds += model.seconds(n_phenotyped, n_markers, n_plots)
        gigabytes = max(gigabytes, model.gigabytes(n_phenotyped, n_markers, n_plots))
    return reading_cost(dataset) + Cost(seconds, gigabytes)
