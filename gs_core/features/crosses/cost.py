"""The time and memory of a job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

from dataclasses import replace

import numpy as np

from gs_core.features.common.budget import GIGABYTE, Cost
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.crosses.list_evaluation import distinct_fits
from gs_core.features.crosses.mating_spec import MatingSpec
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.crosses.training_set_candidates import MAX_CANDIDATES, MAX_LINES
from gs_core.features.crosses.training_set_spec import TrainingSetSpec
from gs_core.features.data import START, Dataset, Files, kept_markers, load_dataset, reading_cost
from gs_core.features.imputation import panels_cost
from gs_core.features.prediction import workload_of
from gs_core.features.scoring import scoring_cost
from gs_core.methods.catalogue import DEFAULT, find_model
from gs_core.methods.imputation.phase_relatives import MAX_OTHERS
from gs_core.methods.selection.crosses.usefulness import MAX_INBRED_HETEROZYGOSITY

SAMPLE_LINES = 100
# Phasing goes ten times over about this many markers at most, and twice over all.
SCAFFOLD_MARKERS = 3000


def crosses_cost(spec: CrossesSpec, files: Files) -> Cost:
    """Estimate the cost of fitting the model and of the variances of all crosses."""
    dataset = load_dataset(spec.data, files)
    n_markers = kept_markers(dataset, spec.data.markers)
    calls = spec.n_parents * n_markers
    crossing = Cost(2e-9 * spec.n_parents * calls, 100 * calls / GIGABYTE) + _phasing_cost(spec, dataset, n_markers)
    if not spec.columns:
        return workload_of(spec.additive, dataset, files).cost(Workers(most=1)) + crossing
    cost = crossing
    for column in distinct_fits(spec.columns).values():
        cost += workload_of(column.training, load_dataset(column.training.data, files), files).cost(Workers(most=1))
        if column.scoring:
            cost += scoring_cost(replace(column.scoring, refit=None), files)
    return cost


def _phasing_cost(spec: CrossesSpec, dataset: Dataset, n_markers: int) -> Cost:
    """Estimate the cost of phasing the parents. There is none unless the lines are heterozygous diploids with a map."""
    genotypes = dataset.genotypes
    if genotypes is None or genotypes.ploidy != 2 or dataset.marker_map is None:
        return Cost(0, 0)
    n_lines = len(genotypes.lines)
    sample = genotypes.dosages[:: max(1, n_lines // SAMPLE_LINES)]
    if spec.progeny != "clonal" and np.mean(sample == 1) <= MAX_INBRED_HETEROZYGOSITY:
        return Cost(0, 0)
    n_phased = min(n_lines, spec.n_parents + MAX_OTHERS)
    seconds = 1e-6 * n_phased * (10 * min(n_markers, SCAFFOLD_MARKERS) + 2 * n_markers)
    return Cost(seconds, (2 * n_lines + 50 * spec.n_parents) * n_markers / GIGABYTE)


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
    return reading_cost(dataset) + panels_cost(dataset, spec.data, files) + Cost(seconds, gigabytes)
