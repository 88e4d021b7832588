"""Estimates a prediction's time and memory from the sizes of its data alone, fast enough to redo on every click."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.budget import GIGABYTE, START_GIGABYTES, START_SECONDS, Cost
from gs_core.features.common.parallel.settings import Demand, Workers
from gs_core.features.data import Dataset, Files, adjusting_cost, imputing_cost, kept_markers, reading_cost
from gs_core.features.imputation import panels_cost, will_impute
from gs_core.features.prediction.curves import LINE_SHARES, MARKER_SHARES
from gs_core.features.prediction.defaults import with_scheme_chosen
from gs_core.features.prediction.spec import PredictionSpec, Validation
from gs_core.ingest.phenotypes.folds import read_folds
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.catalogue import (
    DEFAULT,
    MAIN_EFFECT,
    PHENOTYPES_ALONE,
    RELATEDNESS,
    STANDARD,
    ModelKey,
    entry_of,
    find_model,
)
from gs_core.methods.catalogue.entry import BY_ENVIRONMENT, MARKER_MAP, ON_PLAIN_MEANS, SEVERAL_TRAITS, USES_WEATHER
from gs_core.methods.devices.threads import usable_cores
from gs_core.methods.genetics.matrix import MOST_KEPT_LINES
from gs_core.methods.models.combined.solution import MOST_EXACT_LINES
from gs_core.methods.trials.corrections import Adjustment

# A ranking takes this many times as long as a plain fit.
RANKING_FITS = 1.5
# For each held-out prediction: its row, and its part in the metrics and their intervals.
SECONDS_A_ROW = 5e-5
BYTES_A_ROW = 600
# Two bits, and as much again while the model is written.
PACKED_BYTES_A_CALL = 0.5
# A comparison of predictors fits each model again on tag SNPs and on haplotypes.
N_OTHER_PREDICTORS = 2


@dataclass(frozen=True)
class Workload:
    """What a prediction run asks of the computer.

    `local` is the cost to the calling process, wherever the fits run, and `demand` is the cost of the fits. `data` is
    the gigabytes of genotypes sent to the workers. `shared` is the gigabytes of the marker cross-products among the
    training lines, which all fits use.
    """

    local: Cost
    data: float
    shared: float
    demand: Demand

    @property
    def held_for_workers(self) -> float:
        """The gigabytes of the products, and of the one further copy of data and products that local workers share."""
        return self.data + 2 * self.shared

    def cost(self, workers: Workers) -> Cost:
        """Estimate the run on these workers. For a cluster, it is the time and memory that this machine would need."""
        demand = self.demand
        if workers.scheduler:
            return self.local + Cost(demand.seconds, self.data)
        n_workers = workers.here(demand, self.local.gigabytes + self.held_for_workers)
        if n_workers == 1:
            return self.local + Cost(demand.seconds, self.shared + demand.gigabytes)
        share_of_busiest = math.ceil(demand.n_tasks / n_workers) / demand.n_tasks
        slowdown = max(1, min(demand.cores, 2) * n_workers / usable_cores())
        seconds = START_SECONDS + demand.seconds * share_of_busiest * slowdown
        gigabytes = self.held_for_workers + n_workers * (START_GIGABYTES + demand.gigabytes)
        return self.local + Cost(seconds, gigabytes)


@dataclass(frozen=True)
class _FitBatch:
    """A `number` of fits of one model at one size. A ranking counts as `RANKING_FITS` of them."""

    model: ModelKey
    number: float
    n_lines: int
    n_markers: int
    n_records: int

    def scaled(self, number: float, *, line_share: float = 1, marker_share: float = 1) -> "_FitBatch":
        """Another number of fits, on a share of the lines or of the markers."""
        return _FitBatch(
            self.model,
            number,
            n_lines=round(self.n_lines * line_share),
            n_markers=round(self.n_markers * marker_share),
            n_records=round(self.n_records * line_share),
        )


@dataclass(frozen=True)
class _TraitSize:
    """A trait's training lines, those of them that have markers, and their records."""

    n_lines: int
    n_genotyped: int
    n_records: int
    n_environments: int

    def lines_for(self, model: ModelKey) -> int:
        """The number of lines that a model trains on."""
        needs = model.entry.needs
        return self.n_lines if "pedigree" in needs or not needs else self.n_genotyped


@dataclass(frozen=True)
class _Folds:
    """The number of a validation's splits, and the share of the records that each trains on."""

    number: int
    training_share: float


def affords_gblup(n_lines: int, n_markers: int) -> bool:
    """Whether GBLUP is fitted as a baseline. It has an equation for each line or each marker, whichever are fewer."""
    return min(n_lines, n_markers) <= MOST_EXACT_LINES


def workload_of(spec: PredictionSpec, dataset: Dataset, files: Files) -> Workload:
    """Count the fits that a spec will make, and estimate their time and memory without making any."""
    spec = with_scheme_chosen(spec, dataset)
    validation = spec.validation
    traits = list(dict.fromkeys(dataset.phenotypes.find_trait(name) for name in spec.traits))
    n_traits = len({*traits, *spec.helpers})
    n_markers = kept_markers(dataset, spec.data.markers)
    chosen = [ModelKey(find_model(choice.name).name, choice.settings) for choice in spec.models]
    models = chosen + _further_models(chosen, validation, dataset)
    folds = _folds(validation, dataset, files)
    fits_per_model = folds.number + 1 if spec.rank else folds.number

    local_cost = reading_cost(dataset)
    batches = []
    n_predictions = 0
    most_lines = 0
    for trait in traits:
        size = _trait_size(spec, dataset, trait)
        if size.n_environments > 1 and any(_starts_from_default_model(model) for model in chosen):
            # All the models of a fold share that fit, so it is not a task.
            local_cost += Cost(fits_per_model * entry_of(DEFAULT).seconds(size.n_lines, n_markers, size.n_records))
        for position, model in enumerate(models):
            n_lines = size.lines_for(model)
            if model == ModelKey(STANDARD) and model not in chosen and not affords_gblup(size.n_lines, n_markers):
                continue
            most_lines = max(most_lines, n_lines)
            n_equations = n_lines * n_traits if SEVERAL_TRAITS in model.entry.abilities else n_lines
            full_fit = _FitBatch(model, 1, n_equations, n_markers, size.n_records)
            batches += _batches_of_model(full_fit, spec, folds, is_chosen=position < len(chosen))
            if validation:
                n_predictions += (size.n_records if validation.by_environment else n_lines) * validation.repeats

    # A fitted model may keep the calls of its training lines, at a byte each, or at two bits if they can be packed.
    genotypes = dataset.genotypes
    is_packed = genotypes and genotypes.ploidy <= 2 and genotypes.dosages.dtype == np.int8
    bytes_a_call = PACKED_BYTES_A_CALL if is_packed else 1
    genotype_bytes = genotypes.dosages.nbytes if genotypes else 0
    if genotypes and (dataset.imputed or will_impute(dataset, spec.data)):
        bytes_a_call = np.float32().itemsize
        genotype_bytes += bytes_a_call * genotypes.dosages.size
    model_bytes = len(traits) * len(spec.models) * most_lines * n_markers * bytes_a_call if spec.rank else 0
    local_cost += imputing_cost(dataset, spec.data.markers) + panels_cost(dataset, spec.data, files)
    local_cost += _trial_fits_cost(spec, dataset, traits)
    local_cost += Cost(SECONDS_A_ROW * n_predictions, (BYTES_A_ROW * n_predictions + model_bytes) / GIGABYTE)
    return Workload(
        local=local_cost,
        data=genotype_bytes / GIGABYTE,
        shared=_product_gigabytes(batches, most_lines, validation),
        demand=_demand(batches),
    )


def _trait_size(spec: PredictionSpec, dataset: Dataset, trait: str) -> _TraitSize:
    phenotypes = dataset.phenotypes
    records = phenotypes.records_of(trait)
    lines = phenotypes.lines[phenotypes.lines.index.isin(records["line"].unique())]
    n_phenotyped = max(len(lines), 1)
    if spec.train_families is not None:
        lines = lines[lines["family"].isin(spec.train_families) | (lines["entry_type"] != CANDIDATE)]
    return _TraitSize(
        n_lines=len(lines),
        n_genotyped=int(dataset.predictable.isin(lines.index).sum()),
        n_records=round(len(records) * len(lines) / n_phenotyped),
        n_environments=records["environment"].nunique(),
    )


def _batches_of_model(full_fit: _FitBatch, spec: PredictionSpec, folds: _Folds, *, is_chosen: bool) -> list[_FitBatch]:
    """List one model's fits to one trait. Only a chosen model ranks the lines, and has learning curves."""
    batches = []
    if spec.rank and is_chosen:
        batches.append(full_fit.scaled(RANKING_FITS))
    if spec.validation and folds.number:
        fold_fits = full_fit.scaled(folds.number, line_share=folds.training_share)
        batches.append(fold_fits)
        if spec.validation.curves and is_chosen:
            folds_per_repeat = folds.number / spec.validation.repeats
            batches += [fold_fits.scaled(folds_per_repeat, line_share=share) for share in LINE_SHARES]
            batches += [fold_fits.scaled(folds_per_repeat, marker_share=share) for share in MARKER_SHARES]
    return batches


def _trial_fits_cost(spec: PredictionSpec, dataset: Dataset, traits: list[str]) -> Cost:
    """The cost of turning plots into BLUEs, one trait after another."""
    phenotypes = dataset.phenotypes
    if not (spec.use_design and phenotypes.has_design):
        return Cost()
    costs = [adjusting_cost(phenotypes, trait, spec.adjustments.get(trait, Adjustment())) for trait in traits]
    return Cost(sum(cost.seconds for cost in costs), max((cost.gigabytes for cost in costs), default=0))


def _product_gigabytes(batches: list[_FitBatch], n_lines: int, validation: Validation | None) -> float:
    """The size of the lines × lines marker products that fits share: a float32 matrix for each set of predictors."""
    relates_lines = any(
        batch.model.entry.relates_lines(batch.n_lines, batch.n_markers) for batch in batches if batch.n_markers
    )
    if n_lines > MOST_KEPT_LINES or not relates_lines:
        return 0.0
    n_matrices = 1
    if validation and validation.curves:
        n_matrices += len(MARKER_SHARES)
    if validation and validation.all_predictors:
        n_matrices += N_OTHER_PREDICTORS
    return 4 * n_matrices * n_lines**2 / GIGABYTE


def _demand(batches: list[_FitBatch]) -> Demand:
    """Sum the fits' tasks and times, and give their mean use of cores and their largest use of memory."""
    if not batches:
        return Demand(0, 0, 1, 0)
    seconds = []
    cores = []
    gigabytes = []
    for batch in batches:
        entry = batch.model.entry
        one_fit = entry.seconds(batch.n_lines, batch.n_markers, batch.n_records, batch.model.settings)
        seconds.append(batch.number * one_fit)
        cores.append(min(entry.cores(batch.n_lines, batch.n_markers), usable_cores()))
        gigabytes.append(entry.gigabytes(batch.n_lines, batch.n_markers, batch.n_records))
    n_tasks = sum(max(1, int(batch.number)) for batch in batches)
    return Demand(n_tasks, sum(seconds), float(np.average(cores, weights=seconds)), max(gigabytes))


def _further_models(chosen: list[ModelKey], validation: Validation | None, dataset: Dataset) -> list[ModelKey]:
    """List what a validation fits beside the chosen models: their variants, and the baselines that take time."""
    if validation is None:
        return []
    further = []
    if validation.all_predictors:
        for _ in range(N_OTHER_PREDICTORS):
            further += chosen
    has_relatives = bool({"relationships", "pedigree"} & dataset.offers)
    if validation.scheme == "replay" and (has_relatives or ModelKey(DEFAULT) not in chosen):
        further.append(ModelKey(PHENOTYPES_ALONE))
    if validation.by_environment and validation.scheme != "replay":
        for model in chosen:
            abilities = model.entry.abilities
            if dataset.environments.variables and USES_WEATHER in abilities and BY_ENVIRONMENT in abilities:
                further.append(model.without_weather())
        if not ModelKey(MAIN_EFFECT).entry.known_lack():
            further.append(ModelKey(MAIN_EFFECT))
    elif len(dataset.genotyped):
        if ModelKey(STANDARD) not in chosen:
            further.append(ModelKey(STANDARD))
        if any(MARKER_MAP in model.entry.abilities for model in chosen):
            further.append(ModelKey(RELATEDNESS))
    return further


def _starts_from_default_model(model: ModelKey) -> bool:
    """Whether a model is trained on line values that a fit of the default model gives."""
    entry = model.entry
    return entry.name != DEFAULT and ON_PLAIN_MEANS not in entry.abilities and BY_ENVIRONMENT not in entry.abilities


def _folds(validation: Validation | None, dataset: Dataset, files: Files) -> _Folds:
    if validation is None:
        return _Folds(0, 1.0)
    n_folds = validation.n_folds
    if validation.folds:
        n_folds = read_folds(files.source(validation.folds), TableOptions()).nunique()
        return _Folds(n_folds, 1 - 1 / max(n_folds, 2))
    if validation.scheme not in ("new-years", "forward", "replay", "new-both"):
        return _Folds(n_folds * validation.repeats, 1 - 1 / n_folds)
    trials = pd.Index(dataset.phenotypes.plots["environment"].unique())
    n_years = max(2, dataset.environments.facts(trials)["year"].nunique())
    if validation.scheme == "new-both":
        return _Folds(n_years * n_folds * validation.repeats, (1 - 1 / n_years) * (1 - 1 / n_folds))
    if validation.scheme == "new-years":
        return _Folds(n_years, 1 - 1 / n_years)
    # Each year but the first is predicted from those before it, which are half of the records on average.
    return _Folds(n_years - 1, 0.5)
