"""What a prediction will take, from the sizes of its data alone, which is quick enough for every click."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.budget import GIGABYTE, START_GIGABYTES, START_SECONDS, Cost
from gs_core.features.common.parallel.settings import Demand, Workers
from gs_core.features.data import Dataset, Files, adjusting_cost, imputing_cost, kept_markers, reading_cost
from gs_core.features.prediction.checking import ON_PLAIN_MEANS
from gs_core.features.prediction.curves import LINE_SHARES, MARKER_SHARES
from gs_core.features.prediction.defaults import with_scheme_chosen
from gs_core.features.prediction.spec import ModelChoice, PredictionSpec, Validation
from gs_core.ingest.phenotypes.folds import read_folds
from gs_core.ingest.tables.table import TableOptions
from gs_core.methods.catalogue import (
    DEFAULT,
    MAIN_EFFECT,
    PHENOTYPES_ALONE,
    RELATEDNESS,
    STANDARD,
    entry_of,
    find_model,
)
from gs_core.methods.catalogue.entry import BY_ENVIRONMENT, MARKER_MAP, SEVERAL_TRAITS, USES_WEATHER
from gs_core.methods.genetics.matrix import MOST_KEPT_LINES
from gs_core.methods.mixed.threads import usable_cores
from gs_core.methods.trials.corrections import Adjustment

# A ranking takes so many times as long as a plain fit.
RANKING_FITS = 1.5
# For each held-out prediction: its row, and its part in the metrics and their intervals.
SECONDS_A_ROW, BYTES_A_ROW = 5e-5, 600


@dataclass(frozen=True)
class Fits:
    """So many fits of one model at one size."""

    choice: ModelChoice
    number: float
    n_lines: int
    n_markers: int
    n_records: int

    def thinned(self, number: float, lines: float = 1, markers: float = 1) -> "Fits":
        sizes = round(self.n_lines * lines), round(self.n_markers * markers), round(self.n_records * lines)
        return Fits(self.choice, number, *sizes)


@dataclass(frozen=True)
class Workload:
    """`own` is what the calling process does and holds, wherever the tasks run. The gigabytes of `data` go to the
    workers, and those `shared` are the products among the training lines, which all fits use."""

    own: Cost
    data: float
    shared: float
    demand: Demand

    @property
    def held_for_workers(self) -> float:
        """Local workers share one more copy of the data and the products."""
        return self.data + 2 * self.shared

    def cost(self, workers: Workers) -> Cost:
        """On a cluster, the time is still that of this machine, and the memory only that which is needed here."""
        demand = self.demand
        if workers.scheduler:
            return self.own + Cost(demand.seconds, self.data)
        if (n_workers := workers.here(demand, self.own.gigabytes + self.held_for_workers)) == 1:
            return self.own + Cost(demand.seconds, self.shared + demand.gigabytes)
        rounds = -(-demand.n_tasks // n_workers) / demand.n_tasks
        slower = max(1, min(demand.cores, 2) * n_workers / usable_cores())
        apart = n_workers * (START_GIGABYTES + demand.gigabytes)
        return self.own + Cost(START_SECONDS + demand.seconds * rounds * slower, self.held_for_workers + apart)


def workload_of(spec: PredictionSpec, dataset: Dataset, files: Files) -> Workload:
    spec = with_scheme_chosen(spec, dataset)
    phenotypes, own, fits = dataset.phenotypes, reading_cost(dataset), list[Fits]()
    n_markers, adjusting = kept_markers(dataset, spec.data.markers), Cost()
    traits = list(dict.fromkeys(map(phenotypes.find_trait, spec.traits)))
    n_traits, n_rows, most_lines = len({*traits, *spec.helpers}), 0, 0
    for trait in traits:
        records = phenotypes.records_of(trait)
        if spec.use_design and phenotypes.has_design:
            cost = adjusting_cost(phenotypes, trait, spec.adjustments.get(trait, Adjustment()))
            adjusting = Cost(adjusting.seconds + cost.seconds, max(adjusting.gigabytes, cost.gigabytes))
        lines = phenotypes.lines[phenotypes.lines.index.isin(records["line"].unique())]
        share = 1 / max(len(lines), 1)
        if spec.train_families is not None:
            lines = lines[lines["family"].isin(spec.train_families) | (lines["entry_type"] != CANDIDATE)]
        n_records, n_marked = round(len(records) * len(lines) * share), int(dataset.predictable.isin(lines.index).sum())
        n_splits, trained_share = _splits(spec.validation, dataset, files) if spec.validation else (0, 1.0)
        if records["environment"].nunique() > 1 and any(map(_takes_default_line_values, spec.models)):
            # All the models of a fold share that fit, so it is no task of its own.
            own += Cost((spec.rank + n_splits) * entry_of(DEFAULT).seconds(len(lines), n_markers, n_records))
        for choice, is_chosen in _models(spec, dataset):
            entry = entry_of(choice.name)
            n_lines = len(lines) if "pedigree" in entry.needs or not entry.needs else n_marked
            most_lines = max(most_lines, n_lines)
            cells = n_lines * (n_traits if SEVERAL_TRAITS in entry.abilities else 1)
            whole = Fits(choice, RANKING_FITS * (spec.rank and is_chosen), cells, n_markers, n_records)
            fits += [whole, fold := whole.thinned(n_splits, trained_share)]
            if validation := spec.validation:
                n_rows += (n_records if validation.by_environment else n_lines) * validation.repeats
                once = n_splits / validation.repeats * (validation.curves and is_chosen)
                fits += [fold.thinned(once, lines=part) for part in LINE_SHARES]
                fits += [fold.thinned(once, markers=part) for part in MARKER_SHARES]
    fits = [fit for fit in fits if fit.number]
    shares_products = most_lines <= MOST_KEPT_LINES and any(
        entry_of(fit.choice.name).relates_lines(fit.n_lines, fit.n_markers) for fit in fits if fit.n_markers
    )
    # A fitted model may keep the calls of its training lines.
    kept = spec.rank * len(traits) * len(spec.models) * most_lines * n_markers
    own += imputing_cost(dataset, spec.data.markers)
    own += adjusting + Cost(SECONDS_A_ROW * n_rows, (BYTES_A_ROW * n_rows + kept) / GIGABYTE)
    validation = spec.validation or Validation()
    n_products = shares_products * (1 + len(MARKER_SHARES) * validation.curves + 2 * validation.all_predictors)
    data = dataset.genotypes.dosages.nbytes if dataset.genotypes else 0
    return Workload(own, data / GIGABYTE, 4 * n_products * most_lines**2 / GIGABYTE, _demand(fits))


def _demand(fits: list[Fits]) -> Demand:
    if not fits:
        return Demand(0, 0, 1, 0)
    seconds, cores, gigabytes = [], [], []
    for fit in fits:
        entry, sizes = entry_of(fit.choice.name), (fit.n_lines, fit.n_markers, fit.n_records)
        seconds.append(fit.number * entry.seconds(*sizes, fit.choice.settings))
        cores.append(min(entry.cores(fit.n_lines, fit.n_markers), usable_cores()))
        gigabytes.append(entry.gigabytes(*sizes))
    n_tasks = sum(max(1, int(fit.number)) for fit in fits)
    return Demand(n_tasks, sum(seconds), float(np.average(cores, weights=seconds)), max(gigabytes))


def _models(spec: PredictionSpec, dataset: Dataset) -> Iterator[tuple[ModelChoice, bool]]:
    """Each with whether it was chosen. The others are twins, and the baselines that take time."""
    chosen = [replace(choice, name=find_model(choice.name).name) for choice in spec.models]
    yield from ((choice, True) for choice in chosen)
    if (validation := spec.validation) is None:
        return
    further = chosen * 2 * validation.all_predictors
    has_relatives = bool({"relationships", "pedigree"} & dataset.offers)
    if validation.scheme == "replay" and (has_relatives or DEFAULT not in (own.name for own in chosen)):
        further.append(ModelChoice(PHENOTYPES_ALONE))
    if validation.by_environment and validation.scheme != "replay":
        weathered = (own for own in chosen if {USES_WEATHER, BY_ENVIRONMENT} <= set(entry_of(own.name).abilities))
        further += [*(weathered if dataset.environments.variables else ()), ModelChoice(MAIN_EFFECT)]
    elif len(dataset.genotyped):
        further += [ModelChoice(STANDARD)] * (STANDARD not in (choice.name for choice in chosen))
        further += [ModelChoice(RELATEDNESS)] * any(MARKER_MAP in entry_of(own.name).abilities for own in chosen)
    yield from ((choice, False) for choice in further)


def _takes_default_line_values(choice: ModelChoice) -> bool:
    """Whether each of its fits starts with one of the default model."""
    entry = find_model(choice.name)
    return entry.name not in (DEFAULT, *ON_PLAIN_MEANS) and BY_ENVIRONMENT not in entry.abilities


def _splits(validation: Validation, dataset: Dataset, files: Files) -> tuple[int, float]:
    """Their number, and the share of the records that one trains on."""
    n_folds, repeats = validation.n_folds, validation.repeats
    if validation.folds:
        n_folds, repeats = read_folds(files.source(validation.folds), TableOptions()).nunique(), 1
    elif validation.scheme in ("new-years", "forward", "replay", "new-both"):
        tested = pd.Index(dataset.phenotypes.plots["environment"].unique())
        n_years = max(2, dataset.environments.facts(tested)["year"].nunique())
        if validation.scheme == "new-both":
            return n_years * n_folds * repeats, (1 - 1 / n_years) * (1 - 1 / n_folds)
        if validation.scheme == "new-years":
            return n_years, 1 - 1 / n_years
        return n_years - 1, 0.5
    return n_folds * repeats, 1 - 1 / max(n_folds, 2)
