"""How the scores of new candidates follow the project's changes."""

from dataclasses import replace

from gs_core.features.analysis import Origin, Updating
from gs_core.features.data import DataSpec, Present, SiteFile
from gs_core.features.prediction import PredictionResult, ranking_standings
from gs_core.features.scoring.candidates import with_pedigree
from gs_core.features.scoring.result import ScoringResult
from gs_core.features.scoring.spec import ScoringSpec

# The draft that holds the files of candidates.
DRAFT = "candidates"


def updated_scoring(spec: ScoringSpec, present: Present) -> ScoringSpec:
    """Give the same scoring under the project's present aliases, with any file of candidates that was corrected."""
    uploaded = present.drafts.draft(DRAFT, DataSpec) or DataSpec()
    by_name = {entry.file.name: entry.file for entry in reversed(uploaded.genotypes)}
    genotypes = [replace(entry, file=by_name.get(entry.file.name, entry.file)) for entry in spec.candidates.genotypes]
    candidates = replace(spec.candidates, genotypes=tuple(genotypes), aliases=present.data.aliases)
    candidates = replace(candidates, swaps=present.data.swaps)
    if spec.candidates.pedigree or spec.candidates.corrected_parents:
        candidates = with_pedigree(replace(candidates, pedigree=_pedigree_now(spec, uploaded, present)), present.data)
    return replace(spec, candidates=candidates)


def _pedigree_now(spec: ScoringSpec, uploaded: DataSpec, present: Present) -> tuple[SiteFile, ...]:
    """Give the pedigree files of a scoring, each replaced by any that now has its name."""
    by_name = {entry.file.name: entry for entry in (*present.data.pedigree, *uploaded.pedigree)}
    return tuple(by_name.get(entry.file.name, entry) for entry in spec.candidates.pedigree)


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
