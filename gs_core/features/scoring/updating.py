"""How the scores of new candidates follow the project's changes."""

from dataclasses import replace

from gs_core.features.analysis import Origin, Updating
from gs_core.features.data import Present
from gs_core.features.prediction import PredictionResult, ranking_standings
from gs_core.features.scoring.result import ScoringResult
from gs_core.features.scoring.spec import ScoringSpec


def updated_scoring(spec: ScoringSpec, present: Present) -> ScoringSpec:
    """Give the same scoring, with the candidates under the project's present aliases."""
    return replace(spec, candidates=replace(spec.candidates, aliases=present.data.aliases))


def _on_origin(spec: ScoringSpec, origin: Origin) -> ScoringSpec:
    """Score the same candidates with the models of another prediction run."""
    assert isinstance(origin.result, PredictionResult)
    trained = origin.result.summary.spec
    return replace(spec, fitted=origin.fitted(), refit=trained if spec.refit else None, origin=origin.id)


UPDATING: Updating[ScoringSpec, ScoringResult] = Updating(
    updated=updated_scoring,
    subject=lambda spec: frozenset(file.name for file in spec.candidates.files),
    standings=lambda result: ranking_standings(result.ranking),
    on_origin=_on_origin,
)
