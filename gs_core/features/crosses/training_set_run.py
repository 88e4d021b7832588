"""Chooses the lines to phenotype next, and compares them with random sets of the same size."""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.crosses.training_set_candidates import check_sizes, known_and_candidates
from gs_core.features.crosses.training_set_result import TrainingSetResult, TrainingSetSummary
from gs_core.features.crosses.training_set_spec import (
    DEFAULT_HERITABILITY,
    MAX_HERITABILITY,
    MIN_HERITABILITY,
    TrainingSetSpec,
)
from gs_core.features.data import Dataset, Files, load_dataset
from gs_core.features.imputation import with_imputed_panels
from gs_core.features.prediction import PredictionSpec, line_table, make_plan
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.models.combined.model import Combined
from gs_core.methods.selection.crosses.training_set import Design

RANDOM_SETS = 50
# The genetic variances behind the heritability are averaged over at most this many lines.
LINES_FOR_VARIANCE = 500


def run_training_set(spec: TrainingSetSpec, files: Files, monitor: Monitor | None = None) -> TrainingSetResult:
    """Choose the candidates whose records would predict all the candidates most reliably (CDmean)."""
    context = Context(spec.seed, monitor=monitor or Monitor(), stage=Message("stage.relating_lines"))
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    known, candidates = known_and_candidates(spec, dataset)
    check_sizes(spec.size, known, candidates)
    dataset = with_imputed_panels(dataset, spec.data, files, context.part(0, 0.1))
    notes = list(dataset.notes)
    heritability = _heritability(
        spec, dataset, files, context.part(0.1, 0.2, stage=Message("stage.estimating_heritability")), notes
    )

    relatives = dataset.inputs(spec.data.markers).relatives
    rows = relatives.select([*known, *candidates])
    G = rows.products(rows) / relatives.scale  # type: ignore[arg-type]
    residual_variance = float(G.diagonal().mean()) * (1 / heritability - 1)
    design = Design.of(G, len(known), residual_variance)
    chosen = design.choose(spec.size, context.part(0.3, 0.9, stage=Message("stage.choosing")))

    context.monitor.progress(0.9, Message("stage.drawing_random_sets"))
    generator = np.random.default_rng(spec.seed)
    random_sets = [generator.permutation(len(candidates))[: spec.size] for _ in range(RANDOM_SETS)]
    random_curves = np.array([design.curve(random_set) for random_set in random_sets])
    lines = pd.DataFrame(
        {
            "order": np.arange(1, spec.size + 1),
            "line": candidates[chosen],
            "family": line_table(dataset).loc[candidates[chosen], "family"].to_numpy(),
            "cdmean": design.curve(chosen),
            "random_mean": random_curves.mean(axis=0),
            "random_low": random_curves.min(axis=0),
            "random_high": random_curves.max(axis=0),
        }
    )
    summary = TrainingSetSummary(
        spec=spec,
        known=len(known),
        candidates=len(candidates),
        start=design.start,
        random_sets=RANDOM_SETS,
        heritability=heritability,
        notes=tuple(notes),
    )
    return TrainingSetResult(summary=summary, lines=lines)


def _heritability(
    spec: TrainingSetSpec, dataset: Dataset, files: Files, context: Context, notes: list[Message]
) -> float:
    """Return the stated heritability, or else the estimated one, or else the default. A failed estimate is noted."""
    if spec.training is None:
        return spec.heritability or DEFAULT_HERITABILITY
    try:
        estimate = _estimate_heritability(spec.training, dataset, files, context)
    except InputError:
        # Too few records to train on are just the case in which a trial is planned.
        estimate = None
    if estimate is None:
        notes.append(Message("training_set.default_heritability", heritability=DEFAULT_HERITABILITY))
        return DEFAULT_HERITABILITY
    return estimate


def _estimate_heritability(training: PredictionSpec, dataset: Dataset, files: Files, context: Context) -> float | None:
    """Estimate the variance of breeding values over that of a tested line's mean. None if the records cannot."""
    plan = make_plan(training, dataset, files, context.part(0, 0.3))
    (trait,) = plan.traits
    model = Combined()
    model.fit(plan.records_for(plan.models[0].name, trait), plan.inputs, context.part(0.3, 1))
    means = model.line_values()
    lines = means.index[spread_over(len(means), LINES_FOR_VARIANCE)]
    breeding = model.breeding_values(lines, plan.inputs)
    genotypic = model.predict(pd.DataFrame({"line": lines, "environment": "", "trait": trait.trait}), plan.inputs)
    if breeding is None or "error_variance" not in genotypic:
        return None
    # Prediction error variance = (1 − reliability) × variance.
    additive = (breeding["breeding_value_error_variance"] / (1 - breeding["breeding_value_reliability"])).mean()
    genetic = (genotypic["error_variance"] / (1 - genotypic["reliability"])).mean()
    heritability = additive / (genetic + means["error"].median())
    if not np.isfinite(heritability):
        return None
    return float(np.clip(heritability, MIN_HERITABILITY, MAX_HERITABILITY))
