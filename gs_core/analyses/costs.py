"""The time and memory of any job, before it starts. Rates are for two cores; `benchmarks/estimates.py` checks them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, singledispatch

from gs_core.analyses.budget import GIGABYTE, Cost, check_fits
from gs_core.analyses.crosses.mating import MatingSpec
from gs_core.analyses.crosses.spec import CrossesSpec
from gs_core.analyses.crosses.training_set import MAX_CANDIDATES, MAX_LINES, TrainingSetSpec
from gs_core.analyses.dataset import Dataset, load_dataset
from gs_core.analyses.families import FamiliesSpec
from gs_core.analyses.files import DataSpec, Files
from gs_core.analyses.markers.run import BAYES, MarkersSpec
from gs_core.analyses.parallel.settings import Workers
from gs_core.analyses.prediction.spec import ModelChoice, PredictionSpec
from gs_core.analyses.prediction.workload import workload_of
from gs_core.analyses.scoring import ScoringSpec
from gs_core.analyses.selector import MAX_DECIDED, PlantFile, SelectorSpec
from gs_core.analyses.sizes import START, adjusting_cost, kept_markers, reading_cost
from gs_core.analyses.trials import TrialsSpec
from gs_core.catalogue import DEFAULT, STANDARD, find_model
from gs_core.data.errors import InputError
from gs_core.data.plants import Plants
from gs_core.readers.archives import members
from gs_core.readers.genotypes import Known

__all__ = ["Cost", "check_fits", "cost_of"]

Load = Callable[[DataSpec], Dataset]
ALONE = Workers(most=1)


@dataclass(frozen=True)
class _Data:
    files: Files
    load: Load
    read_plants: Callable[[PlantFile], Plants]


def cost_of(
    spec: object, files: Files, load: Load | None = None, read_plants: Callable[[PlantFile], Plants] | None = None
) -> Cost:
    """`load` and `read_plants` hand over what is already read. Bad input may raise InputError, as the job would."""
    data = _Data(files, load or partial(load_dataset, files=files), read_plants or partial(PlantFile.read, files=files))
    cost = _cost(spec, data)
    return Cost(float(cost.seconds), float(cost.gigabytes))


@singledispatch
def _cost(spec: object, data: _Data) -> Cost:
    raise TypeError(f"no estimate for {type(spec).__name__}")


@_cost.register
def _prediction(spec: PredictionSpec, data: _Data) -> Cost:
    return workload_of(spec, data.load(spec.data), data.files).cost(Workers.chosen())


@_cost.register
def _trials(spec: TrialsSpec, data: _Data) -> Cost:
    dataset = data.load(spec.data.records_only)
    once = adjusting_cost(dataset.phenotypes, spec.trait, spec.adjustment)
    # Each trial is fitted with entries fixed and with entries random, and then all are fitted together.
    n_plots = len(dataset.phenotypes.plots)
    return reading_cost(dataset) + Cost(2 * once.seconds + 5e-5 * n_plots, once.gigabytes + 1e-6 * n_plots)


@_cost.register
def _families(spec: FamiliesSpec, data: _Data) -> Cost:
    dataset = data.load(spec.data.records_only)
    n_fits, n_records = len(spec.traits) + (len(spec.traits) > 1), len(dataset.phenotypes.plots)
    return reading_cost(dataset) + Cost(n_fits * (0.2 + 5e-5 * n_records), 2e-6 * n_records)


@_cost.register
def _selector(spec: SelectorSpec, data: _Data) -> Cost:
    plants = data.read_plants(spec.plants)
    n_decided, network = min(int(plants.decisions.count()), MAX_DECIDED), spec.network
    n_fits = len(spec.versions) * (2 if spec.train_replicates else spec.n_folds + 1)
    n_weights = sum(a * b for a, b in zip((len(spec.traits) + 1, *network.hidden), (*network.hidden, 1), strict=True))
    step = 3e-4 + n_decided * (2e-8 * n_weights + 5e-11 * n_weights**2) + 2e-10 * n_weights**3
    n_cells = plants.records.size + plants.labels.size
    seconds = 3e-6 * n_cells + n_fits * network.starts * min(network.steps, 150) * step
    return START + Cost(seconds, (200 * n_cells + 24 * n_decided * n_weights) / GIGABYTE)


@_cost.register
def _scoring(spec: ScoringSpec, data: _Data) -> Cost:
    archive = data.files.source(spec.fitted)
    try:
        stored = json.loads({member.name: member for member in members(archive)}["model.json"].whole())
        reference, entries = stored["reference"], [find_model(fit["model"]) for fit in stored["fits"]]
        markers, n_trained = (reference["markers"], len(reference["trained"])) if reference else ([], 0)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("The saved model is damaged or incomplete. Train it again.") from error
    known, n_markers = Known(markers=frozenset(markers)), len(markers)
    read = [data.files.genotypes(entry, known).genotypes.dosages for entry in spec.candidates.genotypes]
    n_calls, n_lines = sum(own.size for own in read), sum(map(len, read))
    held = sum(own.nbytes for own in read) + 2 * n_lines * n_markers * max((own.itemsize for own in read), default=1)
    cost = START + Cost(2e-8 * n_calls + 2e-10 * n_lines * min(n_trained, 2000) * min(n_markers, 3000))
    cost += Cost(1e-8 * archive.size, (held + 3 * archive.size) / GIGABYTE)
    for entry in entries:
        cost += Cost(entry.scoring_seconds(n_trained, n_markers, n_lines))
    if spec.refit:
        return cost + _cost(replace(spec.refit, validation=None, rank=True), data)
    return cost + Cost(0, max((entry.gigabytes(n_trained, n_markers) for entry in entries), default=0))


@_cost.register
def _crosses(spec: CrossesSpec, data: _Data) -> Cost:
    dataset = data.load(spec.data)
    calls = spec.n_parents * kept_markers(dataset, spec.data.markers)
    crossing = Cost(2e-9 * spec.n_parents * calls, 100 * calls / GIGABYTE)
    return workload_of(spec.additive, dataset, data.files).cost(ALONE) + crossing


@_cost.register
def _mating(spec: MatingSpec, data: _Data) -> Cost:
    """The search may end sooner than it is allowed to."""
    return START + Cost(spec.rules.seconds, 150 * data.files.source(spec.crosses).size / GIGABYTE)


@_cost.register
def _training_set(spec: TrainingSetSpec, data: _Data) -> Cost:
    dataset = data.load(spec.data)
    n_lines, n_markers = min(len(dataset.genotyped), MAX_LINES), kept_markers(dataset, spec.data.markers)
    choosing = 4e-10 * spec.size * min(n_lines, MAX_CANDIDATES) ** 2
    seconds = 1e-11 * n_lines**2 * n_markers + 4e-11 * n_lines**3 + choosing
    gigabytes = 45 * n_lines**2 / GIGABYTE
    if spec.training:
        size = len(dataset.phenotyped), n_markers, len(dataset.phenotypes.plots)
        seconds += find_model(DEFAULT).seconds(*size)
        gigabytes = max(gigabytes, find_model(DEFAULT).gigabytes(*size))
    return reading_cost(dataset) + Cost(seconds, gigabytes)


@_cost.register
def _markers(spec: MarkersSpec, data: _Data) -> Cost:
    dataset = data.load(spec.data)
    fits = workload_of(spec.training.with_one_model(ModelChoice(STANDARD)), dataset, data.files)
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
