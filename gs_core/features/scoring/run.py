"""Ranks new candidates, from their genotypes alone, with the models of a finished run."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Monitor
from gs_core.domain.errors import InputError, counted, listed
from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.features.common.error_factors import ERROR_FACTORS, factor_table
from gs_core.features.common.fitted import FittedModel, load_models
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.common.reference import Reference
from gs_core.features.data import DataSpec, FileRef, Files, load_dataset
from gs_core.features.prediction import PredictionSpec, further_columns, line_scores, predict_dataset
from gs_core.features.scoring.candidates import LEAST_OVERLAP, check_overlap, line_up, overlap_counts
from gs_core.features.scoring.late_genotypes import with_late_genotypes
from gs_core.ingest.archives import members
from gs_core.methods.catalogue import find_model, title_of
from gs_core.methods.genetics.identity import UNLIKE, remoteness
from gs_core.methods.genetics.imputation import filled_from_neighbours, spread_over
from gs_core.methods.models.contract import Inputs, Model

# With a smaller share of its markers, the reliabilities of a model that takes filled calls for real no longer hold.
FULL_OVERLAP, COMPARED_LINES = 0.95, 300
COLUMNS = ["rank", "line", "trait", "gebv", "reliability", "phenotyped", "gebv_low", "gebv_high", "predicted"]
ABOUT_ERRORS = ("reliability", "_low", "_high")


@dataclass(frozen=True)
class ScoringSpec:
    """`fitted` is a zip of a model's folder, and `origin` names its run. `candidates` has genotypes and maybe a map.

    `same_alleles` is the user's word that calls in numbers count the alleles that the model counts. With `refit`,
    that spec is trained again on the markers that the candidates have.
    """

    fitted: FileRef
    candidates: DataSpec
    same_alleles: bool = False
    refit: PredictionSpec | None = None
    origin: str = ""
    version: int = 1

    @property
    def title(self) -> str:
        names = ", ".join(entry.file.name for entry in self.candidates.genotypes)
        return f"Scores for {names}{', refitted' if self.refit else ''}"


@dataclass(frozen=True, eq=False)
class _Scores:
    """From one fit: the `ranking` by line, and the table of its error `factors` if it has them."""

    ranking: pd.DataFrame
    factors: pd.DataFrame | None


def saved_models(fitted: FileRef, files: Files) -> tuple[list[FittedModel], Reference]:
    models = load_models({member.name: member.whole() for member in members(files.source(fitted))})
    if not models or (reference := models[0].reference) is None:
        raise InputError("This model was trained without markers, so it cannot score lines from their genotypes.")
    if not (able := [model for model in models if find_model(model.name).scores_new_lines]):
        raise InputError(
            f"{title_of(models[0].name)} predicts a line from its parents, and not from its own markers. "
            "Add the new lines to the pedigree and train again, or score them with another model."
        )
    return able, reference


def run_scoring(spec: ScoringSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    monitor, notes = monitor or Monitor(), list[str]()
    monitor.progress(0, "Reading the candidates")
    models, reference = saved_models(spec.fitted, files)
    alignment = line_up(spec.candidates, reference, files, notes, same_alleles=spec.same_alleles)
    check_overlap(alignment, refit=spec.refit is not None)
    shared = list(alignment.report.loc[alignment.used, "marker"])
    candidates = alignment.genotypes
    about = _about_lines(candidates.at_markers(shared), reference.genotypes.at_markers(shared), notes)
    candidates = candidates.select(about.index)
    if spec.refit:
        models, reference = _refitted(spec.refit, shared, files, monitor)
        candidates = candidates.at_markers(reference.genotypes.markers)
    lacking = 0.0 if spec.refit else 1 - float(alignment.used.mean())
    rankings, factors, fits = [], [], []
    inputs = _inputs(candidates, reference)
    assert inputs.genotypes is not None
    for at, saved in enumerate(models):
        done = 0.97 if spec.refit else (at + 1) / (len(models) + 1)
        monitor.progress(done, f"{title_of(saved.name)}, {saved.trait}")
        fitted = with_late_genotypes(saved, inputs.genotypes)
        model = fitted.restore()
        scores = _score(fitted, model, inputs, reference, lacking, notes)
        phenotyped = about.index.isin([*reference.trained, *saved.unmarked])
        ranking = scores.ranking.assign(phenotyped=phenotyped).join(about).assign(model=fitted.name)
        rankings.append(ranking.reset_index(drop=True).sort_values(["rank", "line"]))
        if scores.factors is not None:
            factors.append(scores.factors.assign(trait=fitted.trait, model=fitted.name))
        fits.append(
            {
                "model": fitted.name,
                "trait": fitted.trait,
                "mean": model.report.mean,
                "agreement": _agreement(model, fitted.trait, reference, alignment.used) if lacking else None,
                "notes": list(model.report.notes),
            }
        )
    summary: dict[str, Any] = {
        "fits": fits,
        "candidates": len(about),
        "overlap": overlap_counts(alignment),
        "notes": list(dict.fromkeys(notes)),
    }
    tables = {"ranking": pd.concat(rankings, ignore_index=True), "markers": alignment.report}
    if factors:
        tables[ERROR_FACTORS] = pd.concat(factors, ignore_index=True)
    return Outcome(tables, summary | provenance(spec))


def _score(
    fitted: FittedModel, model: Model, inputs: Inputs, reference: Reference, lacking: float, notes: list[str]
) -> _Scores:
    """Scores every line of the `inputs`, which lack that share of the model's markers."""
    assert inputs.genotypes is not None
    lines = inputs.genotypes.line_index
    if len(unmarked := lines.intersection(list(fitted.unmarked))):
        # The fit joined their records to no markers, so a value from their markers would lose those records.
        inputs = replace(inputs, genotypes=inputs.genotypes.select(lines.difference(unmarked)))
        notes.append(
            f"Tested without markers, and so valued as in the run: {counted(len(unmarked), 'line')} "
            f"({listed(unmarked, 3)}). Train again with their genotypes, to use both their records and their markers."
        )
    scores = line_scores(model, lines, fitted.trait, inputs, lower_is_better=fitted.lower_is_better)
    scores = scores.reindex(columns=[*COLUMNS, *further_columns(scores)])
    factors = factor_table(model, lines, inputs)
    if 1 - lacking >= FULL_OVERLAP:
        return _Scores(scores, factors)
    lack = f"The candidates lack {lacking:.0%} of the model's markers"
    # The models that give error factors are those that allow for missing calls, unless neighbours filled them first.
    if factors is not None and reference.imputation != "knn":
        notes.append(f"{lack}. The reliabilities and intervals of {title_of(fitted.name)} allow for that.")
        return _Scores(scores, factors)
    notes.append(
        f"{lack}, so their values by {title_of(fitted.name)} are pulled towards the mean and have no reliabilities. "
        "A refit on the shared markers does better."
    )
    return _Scores(scores.assign(**{name: np.nan for name in scores if name.endswith(ABOUT_ERRORS)}), None)


def _about_lines(candidates: Genotypes, training: Genotypes, notes: list[str]) -> pd.DataFrame:
    """For the candidates with enough calls to be scored."""
    about = pd.DataFrame(
        {"call_rate": candidates.call_rates, "distance": remoteness(candidates, training)}, candidates.line_index
    )
    sparse = about["call_rate"] < LEAST_OVERLAP
    if sparse.all():
        raise InputError(f"No candidate has calls at {LEAST_OVERLAP:.0%} of the shared markers. Genotype them again.")
    about["unlike_training"] = (about["distance"] > UNLIKE) & ~sparse
    for found, what in (
        (sparse, f"Not scored, with calls at under {LEAST_OVERLAP:.0%} of the shared markers"),
        (about["unlike_training"], "Unlike the training lines, so that the validated accuracy does not hold for them"),
    ):
        if found.any():
            notes.append(f"{what}: {counted(int(found.sum()), 'line')} ({listed(about.index[found], 3)}).")
    return about[~sparse]


def _inputs(genotypes: Genotypes, reference: Reference) -> Inputs:
    if reference.imputation == "knn":
        genotypes = filled_from_neighbours(genotypes, reference.genotypes)
    return Inputs(genotypes, environments=reference.environments, maturity_groups=reference.maturity_groups)


def _agreement(model: Model, trait: str, reference: Reference, used: np.ndarray) -> float | None:
    """The correlation of training lines' values from all markers and from the shared ones."""
    known = reference.genotypes
    whole = known.select(known.line_index[spread_over(len(known.lines), COMPARED_LINES)])
    thinned = replace(whole, dosages=np.where(used, as_floats(whole.dosages), np.float32(np.nan)))
    # Filled from neighbours, a training line would be filled from itself.
    plain = replace(reference, imputation="mean")
    first, second = (
        line_scores(model, own.line_index, trait, _inputs(own, plain), lower_is_better=False)
        for own in (whole, thinned)
    )
    return (
        float(first["gebv"].corr(second["gebv"]))
        if first["rank"].notna().all() and second["rank"].notna().all()
        else None
    )


def _refitted(
    spec: PredictionSpec, markers: list[str], files: Files, monitor: Monitor
) -> tuple[list[FittedModel], Reference]:
    dataset = load_dataset(spec.data, files)
    dataset = replace(dataset, genotypes=dataset.require_genotypes().at_markers(markers))
    models = predict_dataset(replace(spec, validation=None, rank=True), dataset, files, monitor).models
    assert models[0].reference is not None
    return [model for model in models if find_model(model.name).scores_new_lines], models[0].reference
