"""Scores the candidates with one saved fit."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import Genotypes, as_floats
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant
from gs_core.features.common.error_factors import factor_table
from gs_core.features.common.fitted import FittedModel
from gs_core.features.common.reference import Reference
from gs_core.features.prediction import further_columns, line_scores, notes_on_imputed_lines
from gs_core.features.scoring.late_genotypes import with_late_genotypes
from gs_core.features.scoring.panel_accuracy import Measured, accuracy_notes, measure
from gs_core.features.scoring.result import SCORE_COLUMNS, ScoredFit
from gs_core.features.scoring.sparse import ImputedCandidates, SparsePanel
from gs_core.methods.catalogue import entry_of
from gs_core.methods.genetics.imputation import filled_from_neighbours, spread_over
from gs_core.methods.imputation.from_parents import DENSE
from gs_core.methods.models.contract import Inputs, Model

# With a smaller share of its markers, the reliabilities of a model that takes imputed calls for real no longer hold.
FULL_OVERLAP = 0.95
# The number of training lines whose values are compared with and without the markers that the candidates lack.
COMPARED_LINES = 300
UNCERTAINTY_SUFFIXES = ("reliability", "_low", "_high")


@dataclass(frozen=True, eq=False)
class Candidates:
    """The candidates' `calls` at the markers of a model's `reference`, of which their files have those `is_shared`."""

    calls: Genotypes
    is_shared: np.ndarray
    panels: list[SparsePanel]
    imputed: ImputedCandidates | None
    reference: Reference

    @cached_property
    def plain_inputs(self) -> Inputs:
        """The inputs of a fit that does not impute from linkage."""
        return _model_inputs(self.calls, self.reference)

    @cached_property
    def imputed_inputs(self) -> Inputs:
        """The inputs of a fit that does."""
        assert self.imputed is not None
        return _model_inputs(self.imputed.genotypes, self.reference)

    def missing_share(self, *, imputes: bool) -> float:
        """Give the largest share of the model's markers that a panel of the candidates leaves to the fit."""
        if not imputes:
            return 1 - min(float(typed.mean()) for typed in (self.is_shared, *(panel.typed for panel in self.panels)))
        are_all_imputed = sum(len(panel.lines) for panel in self.panels) == len(self.calls.lines)
        return 0.0 if are_all_imputed else 1 - float(self.is_shared.mean())


@dataclass(frozen=True, eq=False)
class FitScores:
    """One fit's scores by line, the table of its error factors if it has them, and how it fares on sparse panels."""

    fit: ScoredFit
    ranking: pd.DataFrame
    error_factors: pd.DataFrame | None
    measured: Measured


def score_with(saved: FittedModel, candidates: Candidates, notes: list[Message]) -> FitScores:
    """Score all candidates: from their imputed genotypes, if the rehearsals show that to be better for this fit."""
    reference = candidates.reference
    rehearsals = candidates.imputed.rehearsals if candidates.imputed else {}
    model = None
    measured = Measured(imputes=False, by_panel={})
    if rehearsals:
        model = saved.restore()
        measured = measure(rehearsals, partial(_values, model, saved.trait, reference))
    inputs = candidates.imputed_inputs if measured.imputes else candidates.plain_inputs
    assert inputs.genotypes is not None
    fitted = with_late_genotypes(saved, inputs.genotypes)
    if model is None or fitted is not saved:
        model = fitted.restore()

    missing_share = candidates.missing_share(imputes=measured.imputes)
    ranking, factors = _scores(fitted, model, inputs, reference, missing_share, notes)
    agreement = None
    if not measured.imputes and not candidates.is_shared.all():
        agreement = _agreement(model, saved.trait, reference, candidates.is_shared)
    fit = ScoredFit(
        model=saved.name,
        trait=saved.trait,
        mean=model.report.mean,
        agreement=agreement,
        notes=(*accuracy_notes(measured, rehearsals, entry_of(saved.name).title, saved.trait), *model.report.notes),
        imputed=measured.imputes,
        accuracy=measured.accuracy,
    )
    if factors is not None:
        factors = factors.assign(trait=saved.trait, model=saved.name)
    phenotyped = ranking.index.isin([*reference.trained, *saved.unmarked])
    return FitScores(fit, ranking.assign(phenotyped=phenotyped), factors, measured)


def _scores(
    fitted: FittedModel, model: Model, inputs: Inputs, reference: Reference, missing_share: float, notes: list[Message]
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Give the scores and error factors of the lines of the `inputs`, which lack `missing_share` of the markers."""
    assert inputs.genotypes is not None
    lines = inputs.genotypes.line_index
    unmarked = lines.intersection(list(fitted.unmarked))
    if len(unmarked):
        # The fit joined their records to no markers, so a value from their markers would lose those records.
        inputs = replace(inputs, genotypes=inputs.genotypes.select(lines.difference(unmarked)))
        notes.append(Message("scoring.tested_without_markers", count=len(unmarked), lines=unmarked))
    scores = line_scores(model, lines, fitted.trait, inputs, fitted.target)
    scores = scores.reindex(columns=[*SCORE_COLUMNS, *further_columns(scores)])
    notes += notes_on_imputed_lines(model, fitted.name, lines, inputs)
    factors = factor_table(model, lines, inputs)
    if 1 - missing_share >= FULL_OVERLAP:
        return scores, factors
    # The models that give error factors are those that allow for missing calls, unless neighbours filled them first.
    if factors is not None and reference.imputation != "knn":
        notes.append(Message("scoring.lack_allowed_for", share=missing_share, model=entry_of(fitted.name).title))
        return scores, factors
    notes.append(Message("scoring.lack_shrinks", share=missing_share, model=entry_of(fitted.name).title))
    blanks = {name: np.nan for name in scores if name.endswith(UNCERTAINTY_SUFFIXES)}
    return scores.assign(**blanks), None


def _model_inputs(genotypes: Genotypes, reference: Reference) -> Inputs:
    """Prepare genotypes for a saved model, with missing calls imputed as they were in training."""
    if reference.imputation == "knn":
        genotypes = filled_from_neighbours(genotypes, reference.genotypes)
    return Inputs(genotypes, environments=reference.environments, maturity_groups=reference.maturity_groups)


def _values(model: Model, trait: str, reference: Reference, genotypes: Genotypes) -> np.ndarray:
    """Predict lines that the reference may hold, for the average training environment."""
    # Imputed from its nearest neighbours, a training line would be imputed from itself.
    inputs = _model_inputs(genotypes, replace(reference, imputation="mean"))
    targets = pd.DataFrame({"line": genotypes.line_index, "environment": "", "trait": trait})
    return model.predict_values(targets, inputs)["predicted"].to_numpy(float)


def _agreement(model: Model, trait: str, reference: Reference, is_shared: np.ndarray) -> float | None:
    """Correlate dense training lines' values from all markers with those from the shared ones.

    None if either is constant.
    """
    training = reference.genotypes
    dense = training.line_index[training.call_rates >= DENSE]
    if len(dense) < 2:
        return None
    complete = training.select(dense[spread_over(len(dense), COMPARED_LINES)])
    thinned = replace(complete, dosages=np.where(is_shared, as_floats(complete.dosages), np.float32(np.nan)))
    from_all, from_shared = (_values(model, trait, reference, genotypes) for genotypes in (complete, thinned))
    if is_constant(from_all - model.report.mean) or is_constant(from_shared - model.report.mean):
        return None
    return float(np.corrcoef(from_all, from_shared)[0, 1])
