"""Repeats the training and the scoring behind a shortlist's column, by the code that first made its values."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.messages import Message
from gs_core.features.common.fitted import FittedModel, model_files, save_models
from gs_core.features.common.parallel.settings import Workers
from gs_core.features.common.reference import Reference
from gs_core.features.crosses.population import Population, ScoredLines
from gs_core.features.data import Dataset, FileRef, Files, Source, load_dataset
from gs_core.features.imputation import will_impute, with_imputed_panels
from gs_core.features.prediction import PredictionResult, PredictionSpec, predict_dataset
from gs_core.features.scoring import ScoringSpec, align_candidates, score_candidates
from gs_core.ingest.archives import zipped
from gs_core.methods.genetics.alignment import Alignment

# The share of the progress bar that an imputation of sparse panels takes.
IMPUTATION_ENDS = 0.2


@dataclass(frozen=True, eq=False)
class ListFit:
    """A training's `prediction`. `ranking` has its lines and the scored candidates, whose scores count first."""

    prediction: PredictionResult
    ranking: pd.DataFrame
    population: Population
    scoring_notes: tuple[Message, ...] = ()


class _ProgressOnly(Monitor):
    """Passes progress on, and keeps no checkpoints, since two trainings of one job may name their fits alike."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def progress(self, done: float, stage: Message) -> None:
        replace(self.context, stage=stage).progress(done)


class _WithFile(Files):
    """Some files, and one more that is held in memory."""

    def __init__(self, files: Files, further: Source) -> None:
        self.files = files
        self.further = further

    @property
    def cache(self) -> Path:
        return self.files.cache

    def source(self, file: FileRef) -> Source:
        return self.further if file.sha256 == self.further.sha256 else self.files.source(file)


def fit_again(training: PredictionSpec, scoring: ScoringSpec | None, files: Files, context: Context) -> ListFit:
    """Train the model, and score the candidates with it if there are any."""
    dataset = load_dataset(training.data, files)
    if scoring and scoring.refit:
        dataset = _on_shared_markers(dataset, training, scoring, files)
    if will_impute(dataset, training.data):
        dataset = with_imputed_panels(dataset, training.data, files, context.part(0, IMPUTATION_ENDS))
        context = context.part(IMPUTATION_ENDS, 1)
    prediction = predict_dataset(training, dataset, files, _ProgressOnly(context), Workers(most=1))
    assert prediction.ranking is not None and prediction.adjusted_means is not None
    trained = pd.Index(prediction.adjusted_means["line"].unique())
    population = Population(training.data, dataset, dataset.inputs(training.data.markers), trained)
    if scoring is None:
        return ListFit(prediction, prediction.ranking, population)

    saved = _saved(prediction.models)
    with_new_fit = replace(scoring, fitted=FileRef(saved.name, saved.sha256), refit=None)
    scores, imputed = score_candidates(with_new_fit, _WithFile(files, saved), Monitor())
    reference = prediction.models[0].reference
    assert reference is not None
    alignment = _aligned(scoring, reference, files)
    scored = ScoredLines(
        genotypes=alignment.genotypes.select(scores.ranking["line"].unique()),
        is_shared=alignment.used | bool(imputed),
        imputed=imputed,
        donors=reference.genotypes if reference.imputation == "knn" else None,
    )
    data = replace(
        training.data,
        genotypes=(*scoring.candidates.genotypes, *training.data.genotypes),
        aliases=training.data.aliases | scoring.candidates.aliases,
    )
    ranking = pd.concat([scores.ranking, prediction.ranking]).drop_duplicates(["line", "trait", "model"])
    return ListFit(
        prediction,
        ranking,
        replace(population, data=data, scored=scored),
        tuple(scores.notes) if imputed else scores.summary.notes,
    )


def _aligned(scoring: ScoringSpec, reference: Reference, files: Files) -> Alignment:
    return align_candidates(scoring.candidates, reference, files, [], same_alleles=scoring.same_alleles)


def _on_shared_markers(dataset: Dataset, training: PredictionSpec, scoring: ScoringSpec, files: Files) -> Dataset:
    """Keep those of the model's markers that the candidates have."""
    tested = tuple(dataset.genotyped.intersection(dataset.phenotyped))
    rules = training.data.markers
    inputs = replace(with_imputed_panels(dataset, training.data, files, Context()).inputs(rules), frequent_lines=tested)
    alignment = _aligned(scoring, Reference.of(inputs, dataset.coding), files)
    shared = alignment.report.loc[alignment.used, "marker"]
    return replace(dataset, genotypes=dataset.require_genotypes().at_markers(shared))


def _saved(models: tuple[FittedModel, ...]) -> Source:
    """Write fits as the zip that scoring reads."""
    with tempfile.TemporaryDirectory() as folder:
        save_models(models, Path(folder))
        return zipped("model.zip", model_files(Path(folder)))
