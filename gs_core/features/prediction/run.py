"""Runs a prediction spec: the one path behind the page, the worker and the command line."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.common.budget import check_fits
from gs_core.features.common.fitted import FittedModel
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.common.parallel.tasks import Pool, Task, run_tasks
from gs_core.features.common.reference import Reference
from gs_core.features.data import Dataset, Files, load_dataset, map_unit_in_heading
from gs_core.features.imputation import will_impute, with_imputed_panels
from gs_core.features.prediction.accuracy import accuracy_tables
from gs_core.features.prediction.by_environment import weather_table
from gs_core.features.prediction.checkpoints import CheckpointingMonitor
from gs_core.features.prediction.curves import CurvePoint, curve_table
from gs_core.features.prediction.defaults import with_scheme_chosen
from gs_core.features.prediction.held_out import HeldOut
from gs_core.features.prediction.placement import with_devices
from gs_core.features.prediction.plan import Plan
from gs_core.features.prediction.planning import make_plan
from gs_core.features.prediction.pools import check_workers, pool_for
from gs_core.features.prediction.ranking import Ranking
from gs_core.features.prediction.result import PredictionResult
from gs_core.features.prediction.spec import PredictionSpec
from gs_core.features.prediction.summary import LineCounts, PredictionSummary, TraitSummary, WeatherUse
from gs_core.features.prediction.tasks import tasks_of
from gs_core.features.prediction.verdicts import verdicts, weak_link_notes
from gs_core.features.prediction.workload import workload_of
from gs_core.methods.genetics.qc import marker_counts, marker_statistics

# The fraction of the progress bar at which each stage ends.
READING_ENDS = 0.05
IMPUTATION_ENDS = 0.2
TRIAL_FITS_END = 0.25
MODEL_FITS_END = 0.97


def run_prediction(
    spec: PredictionSpec, files: Files, monitor: Monitor | None = None, workers: Workers | None = None
) -> PredictionResult:
    """Read the spec's data, then rank the lines and validate the models as it asks."""
    monitor = monitor or Monitor()
    monitor.progress(0, Message("stage.reading_data"))
    return predict_dataset(spec, load_dataset(spec.data, files), files, monitor, workers)


def predict_dataset(
    spec: PredictionSpec, dataset: Dataset, files: Files, monitor: Monitor, workers: Workers | None = None
) -> PredictionResult:
    """Rank the lines and validate the models as the spec asks, on data that are already read."""
    workers = workers or Workers.chosen()
    check_workers(workers)
    spec = with_scheme_chosen(spec, dataset)
    workload = workload_of(spec, dataset, files)
    check_fits(workload.cost(workers))

    context = Context(spec.seed, spec.device, CheckpointingMonitor(monitor))
    planning_starts = IMPUTATION_ENDS if will_impute(dataset, spec.data) else READING_ENDS
    dataset = with_imputed_panels(dataset, spec.data, files, context.part(READING_ENDS, planning_starts))
    planning_ends = TRIAL_FITS_END if spec.use_design and dataset.phenotypes.has_design else planning_starts
    plan = make_plan(spec, dataset, files, context.part(planning_starts, planning_ends))
    device_notes: list[Message] = []
    tasks = with_devices(tasks_of(plan), spec.device, workers, device_notes)

    def choose_pool(remaining: list[Task]) -> Pool | None:
        return pool_for(plan, workload, workers, remaining, sum(task.seconds for task in tasks))

    outputs = run_tasks(tasks, replace(context, span=(planning_ends, MODEL_FITS_END)), choose_pool)
    monitor.progress(MODEL_FITS_END, Message("stage.making_tables"))
    rankings: list[Ranking] = []
    folds: list[HeldOut] = []
    curve_folds: list[tuple[CurvePoint, HeldOut]] = []
    for task, output in zip(tasks, outputs, strict=True):
        if isinstance(output, Ranking):
            rankings.append(output)
        elif task.curve_point is None:
            folds.append(output.scored())
        else:
            curve_folds.append((task.curve_point, output.scored()))
    plan = replace(plan, notes=(*plan.notes, *dict.fromkeys(device_notes)))
    return replace(_result(plan, rankings, folds, curve_folds), models=_models_to_save(plan, rankings, files))


def _result(
    plan: Plan, rankings: list[Ranking], folds: list[HeldOut], curve_folds: list[tuple[CurvePoint, HeldOut]]
) -> PredictionResult:
    """Assemble the run's result from the outputs of its tasks."""
    tables = _stacked_tables(rankings)
    tables["set_aside"] = plan.set_aside
    if rankings:
        tables["adjusted_means"] = _adjusted_means(plan)
    if rankings and plan.traits[0].adjustment:
        tables["blues"] = _blues(plan)
    if "attention" in tables:
        tables["weather_by_window"] = weather_table(plan)
    if plan.spec.validation:
        tables |= accuracy_tables(folds, plan)
    if plan.validation.curves:
        tables["curves"] = curve_table(curve_folds, plan, tables["predictions"], tables["metrics"])

    summary = _summary(plan, rankings, folds)
    if plan.spec.validation:
        found = verdicts(plan, tables["predictions"], tables["metrics"], tables.get("replay"))
        summary = replace(summary, verdicts=found, other_traits=_note_on_other_traits(plan))
    return PredictionResult(summary=summary, **tables)


def _stacked_tables(rankings: list[Ranking]) -> dict[str, pd.DataFrame]:
    """Stack the fits' tables of the same name into one."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for ranking in rankings:
        for name, table in ranking.tables.items():
            parts.setdefault(name, []).append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _adjusted_means(plan: Plan) -> pd.DataFrame:
    """Each line's mean for each trait, adjusted for the environments that it was tested in."""
    means = [trait.values.table.reset_index().assign(trait=trait.trait) for trait in plan.traits]
    return pd.concat(means, ignore_index=True).join(plan.lines["entry_type"], on="line")


def _blues(plan: Plan) -> pd.DataFrame:
    """Each line's BLUE in each trial, with its standard error and weight, as the ranking was trained on it."""
    records = pd.concat([trait.learned.records for trait in plan.traits], ignore_index=True)
    blues = records.rename(columns={"environment": "trial", "value": "blue"})
    return blues.assign(se=blues["error_variance"] ** 0.5)[["trait", "trial", "line", "blue", "se", "weight", "plots"]]


def _models_to_save(plan: Plan, rankings: list[Ranking], files: Files) -> tuple[FittedModel, ...]:
    """The fitted models, with the reference genotypes that scoring new lines needs, if the run had markers."""
    reference = None
    if rankings and plan.dataset.genotypes and plan.inputs.frequent_lines:
        unit = None
        # Maps in mixed units stop no ranking.
        with suppress(InputError):
            unit = map_unit_in_heading(plan.spec.data, files)
        calls = plan.dataset.genotypes if plan.dataset.imputed else None
        reference = Reference.of(plan.inputs, plan.dataset.coding, calls, unit)
    return tuple(replace(ranking.fitted, reference=reference) for ranking in rankings)


def _note_on_other_traits(plan: Plan) -> Message | None:
    """Say what the validation knew of the held-out lines' other traits. None if the run has a single trait."""
    if len(plan.traits) + len(plan.helpers) == 1:
        return None
    if plan.validation.helpers_known:
        return Message("verdict.helpers_known", helpers=plan.spec.helpers)
    return Message("verdict.other_traits_hidden")


def _summary(plan: Plan, rankings: list[Ranking], folds: list[HeldOut]) -> PredictionSummary:
    """Summarise the data, the fits and the notes. The validation's verdicts are added by the caller."""
    dataset = plan.dataset
    notes = list(plan.notes)
    if plan.spec.validation:
        notes += weak_link_notes(plan)
    notes += dict.fromkeys(note for fold in folds for note in fold.notes)

    markers = None
    if dataset.genotypes is not None:
        statistics = plan.inputs.marker_statistics
        if dataset.imputed:
            statistics = statistics.assign(missing=marker_statistics(dataset.genotypes)["missing"])
        markers = marker_counts(statistics, plan.spec.data.markers, len(dataset.genotyped))
    weather = None
    if dataset.environments.variables:
        used = (
            Message("prediction.weather_of_earlier_years")
            if plan.validation.past_weather
            else Message("prediction.weather_as_recorded")
        )
        weather = WeatherUse(windows=tuple(dataset.environments.windows), of_held_out_trials=used)

    traits = [
        TraitSummary(
            trait=trait.trait,
            lower_is_better=trait.lower_is_better,
            optimum=trait.target.optimum,
            training_lines=len(trait.trained),
            records=len(trait.learned.records),
            environments=len(trait.values.environments),
            adjusted_for=trait.adjustment.description if trait.adjustment else None,
        )
        for trait in plan.traits
    ]
    summary = PredictionSummary(
        spec=plan.spec,
        fits=tuple(ranking.summary for ranking in rankings),
        traits=tuple(traits),
        markers=markers,
        imputation=dataset.imputation,
        weather=weather,
        lines=LineCounts(**dataset.line_counts),
        notes=tuple(notes),
    )
    if len(summary.fits) == 1:
        fit = summary.fits[0]
        return replace(summary, model=fit.model, trait=fit.trait, mean=fit.mean, variances=fit.variances)
    return summary
