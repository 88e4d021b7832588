"""Ranks new candidates, from their genotypes alone, with the models of a finished run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.common.fitted import FittedModel, load_models
from gs_core.features.common.reference import Reference
from gs_core.features.data import FileRef, Files, load_dataset
from gs_core.features.prediction import PredictionSpec, predict_dataset
from gs_core.features.scoring.candidates import align_candidates
from gs_core.features.scoring.one_fit import Candidates, FitScores, score_with
from gs_core.features.scoring.overlap import check_refit, marker_overlap, overlap_counts
from gs_core.features.scoring.panel_accuracy import lines_too_poor
from gs_core.features.scoring.quality import candidate_quality
from gs_core.features.scoring.result import ScoringResult, ScoringSummary
from gs_core.features.scoring.sparse import impute_candidates, sparse_panels
from gs_core.features.scoring.spec import ScoringSpec
from gs_core.ingest.archives import members
from gs_core.ingest.source import MAX_PACKED_BYTES
from gs_core.methods.catalogue import ModelKey, find_model
from gs_core.methods.catalogue.card_work import card_work
from gs_core.methods.devices.choice import CardWork, algebra_where_quickest

# The fractions of the progress bar at which the fits start to score.
IMPUTATION_ENDS = 0.7
REFIT_ENDS = 0.97


def saved_models(fitted: FileRef, files: Files) -> tuple[list[FittedModel], Reference]:
    """Load the fits in a zipped model folder that can score new lines, and their reference genotypes."""
    models = load_models({member.name: member.whole(MAX_PACKED_BYTES) for member in members(files.source(fitted))})
    reference = models[0].reference if models else None
    if reference is None:
        raise InputError(Message("scoring.no_markers"))
    usable = [model for model in models if find_model(model.name).scores_new_lines]
    if not usable:
        raise InputError(Message("scoring.needs_parents", model=find_model(models[0].name).title))
    return usable, reference


def run_scoring(spec: ScoringSpec, files: Files, monitor: Monitor | None = None) -> ScoringResult:
    """Align the candidates to a saved model's markers, and rank them with each of its fits."""
    return score_candidates(spec, files, monitor or Monitor())[0]


def score_candidates(spec: ScoringSpec, files: Files, monitor: Monitor) -> tuple[ScoringResult, Genotypes | None]:
    """Score the candidates. Also give their imputed genotypes, if any fit scored those."""
    notes: list[Message] = []
    monitor.progress(0, Message("stage.reading_candidates"))
    models, reference = saved_models(spec.fitted, files)
    alignment = align_candidates(spec.candidates, reference, files, notes, same_alleles=spec.same_alleles)
    panels = [] if spec.refit else sparse_panels(alignment.genotypes, reference)
    if spec.refit:
        check_refit(marker_overlap(alignment))
    quality = candidate_quality(alignment, panels, reference.genotypes, notes)
    genotypes = alignment.genotypes.select(quality.index)
    panels = [replace(panel, lines=lines) for panel in panels if len(lines := panel.lines.intersection(quality.index))]
    is_shared = alignment.used
    imputed = None
    first_fit = 0.0
    if spec.refit:
        models, reference = _refit(spec.refit, list(alignment.report.loc[is_shared, "marker"]), files, monitor)
        genotypes = genotypes.at_markers(reference.genotypes.markers)
        is_shared = np.ones(len(genotypes.markers), bool)
        first_fit = REFIT_ENDS
    elif panels:
        context = Context(monitor=monitor, stage=Message("stage.imputing"), span=(0.05, IMPUTATION_ENDS))
        imputed = impute_candidates(genotypes, panels, reference, spec.candidates, files, context)
        first_fit = IMPUTATION_ENDS
    candidates = Candidates(genotypes, is_shared, panels, imputed, reference)

    scored = []
    for number, saved in enumerate(models, start=1):
        done = first_fit + (1 - first_fit) * number / (len(models) + 1)
        monitor.progress(
            done, Message("stage.model", model=ModelKey.from_label(saved.name).name_message, trait=saved.trait)
        )
        notes += saved.notes_on_libraries()
        with algebra_where_quickest("auto", [_card_work(saved, reference, len(quality))], notes):
            scored.append(score_with(saved, candidates, notes))
    too_poor = lines_too_poor(panels, [scores.measured for scores in scored], len(quality), notes)
    quality = quality.drop(too_poor)
    if not any(scores.fit.imputed for scores in scored):
        imputed = None
    if imputed:
        notes = [note for note in notes if note.id != "calls.mostly_missing"]
    if imputed and len(imputed.doubted):
        notes.append(Message("imputation.parents_doubted", count=len(imputed.doubted), lines=imputed.doubted))
    summary = ScoringSummary(
        spec=spec,
        fits=tuple(scores.fit for scores in scored),
        candidates=len(quality),
        overlap=overlap_counts(alignment),
        sparse=sum(len(panel.lines) for panel in panels) - len(too_poor),
        notes=tuple(dict.fromkeys(notes)),
    )
    factors = [scores.error_factors for scores in scored if scores.error_factors is not None]
    result = ScoringResult(
        summary=summary,
        ranking=pd.concat([_ranking_table(scores, quality) for scores in scored], ignore_index=True),
        markers=alignment.report,
        error_factors=pd.concat([rows[~rows["line"].isin(too_poor)] for rows in factors], ignore_index=True)
        if factors
        else None,
    )
    return result, imputed.genotypes if imputed else None


def _ranking_table(scores: FitScores, quality: pd.DataFrame) -> pd.DataFrame:
    """Join one fit's scores to the quality of the candidates that stay, and rank those from 1."""
    ranking = scores.ranking.loc[quality.index].join(quality).assign(model=scores.fit.model)
    ranking["rank"] = ranking["rank"].rank().astype("Int64")
    return ranking.reset_index(drop=True).sort_values(["rank", "line"])


def _card_work(saved: FittedModel, reference: Reference, n_candidates: int) -> CardWork | None:
    """Say what a card could do for restoring a fit and scoring the candidates."""
    entry = find_model(saved.name)
    n_trained = len(reference.trained)
    n_markers = len(reference.genotypes.markers)
    return card_work(entry, entry.scoring_seconds(n_trained, n_markers, n_candidates), n_trained, n_markers)


def _refit(
    spec: PredictionSpec, markers: list[str], files: Files, monitor: Monitor
) -> tuple[list[FittedModel], Reference]:
    """Train a spec again on these markers. Returns the fits that can score new lines, and their reference."""
    dataset = load_dataset(spec.data, files)
    dataset = replace(dataset, genotypes=dataset.require_genotypes().at_markers(markers))
    models = predict_dataset(replace(spec, validation=None, rank=True), dataset, files, monitor).models
    assert models[0].reference is not None
    return [model for model in models if find_model(model.name).scores_new_lines], models[0].reference
