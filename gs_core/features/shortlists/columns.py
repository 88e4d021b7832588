"""The columns that each kind of run offers a shortlist: its models, traits, environments and kinds of value."""

from collections.abc import Collection
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message, phrase, tr
from gs_core.domain.traits import MORE, Target
from gs_core.features.families import FamiliesResult, PlantFile, PlantFiles, SelectorResult
from gs_core.features.prediction import PredictionResult
from gs_core.features.registry import analyses
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists.library import SOURCES, Library, Run
from gs_core.features.shortlists.spec import Column, ShortlistSpec
from gs_core.features.trials import TrialsResult
from gs_core.methods.catalogue import ModelKey
from gs_core.methods.selection.plants.selector import METHODS
from gs_core.methods.trials import blupi

PROBABILITY = "probability of selection"
GENETIC_VALUE = phrase("Genetic value")
BREEDING_VALUE = phrase("Breeding value")


def offers_columns(kind: str) -> bool:
    """Say whether a finished job of this kind has values that a shortlist can select on."""
    analysis = analyses().get(kind)
    return analysis is not None and issubclass(analysis.result, SOURCES)


def ranks_lines(column: Column, library: Library) -> bool:
    """Say whether a column's entries are lines, and not families or plants."""
    return isinstance(library.run(column.run).result, PredictionResult | ScoringResult | TrialsResult)


def models_of(run: Run) -> dict[str, Message]:
    """Give a run's choices of `Column.model`, with their titles. The first is the one proposed."""
    result = run.result
    match result:
        case PredictionResult() | ScoringResult():
            keys = {fit.model: ModelKey.from_label(fit.model) for fit in result.summary.fits}
            return {model: Message("source.model", title=key.name_message) for model, key in keys.items()}
        case TrialsResult():
            return {"": Message("source.trials")}
        case FamiliesResult():
            models = {"": Message("source.families")}
            if result.plants is not None:
                for sibs in blupi.WITHIN_FAMILY:
                    models[sibs] = Message("source.individuals", sibs=sibs)
            return models
    best_first = run.result_as(SelectorResult).metrics.sort_values("error_rate", kind="stable")
    return {
        f"{row.version} {row.method}": Message("source.selector", method=METHODS[row.method], version=row.version)
        for row in best_first.itertuples()
    }


def plant_files_for(run: Run, uploaded: PlantFiles | None) -> tuple[PlantFile, ...]:
    """Give the files that a selector can be applied to: the project's, or else the one that it was trained on.

    Other kinds of run are applied to no file.
    """
    if not isinstance(run.result, SelectorResult):
        return ()
    if uploaded is not None and uploaded.files:
        return uploaded.files
    return (run.result.summary.spec.plants,)


def traits_of(run: Run, model: str, library: Library) -> dict[str, Target]:
    """Give the traits that one model of a run has values of, each with the target that the run gave it."""
    result = run.result
    match result:
        case SelectorResult():
            measured = result.distributions["trait"].unique()
            return dict.fromkeys([PROBABILITY, *measured], MORE)
        case FamiliesResult():
            return _family_traits(result, of_plants=bool(model))
        case TrialsResult():
            return dict.fromkeys(result.by_trait, MORE)
    return {summary.trait: summary.target for summary in library.prediction_behind(run).summary.traits}


def _family_traits(result: FamiliesResult, *, of_plants: bool) -> dict[str, Target]:
    """Give the ranked trait. If it is a weighted sum, families also have values of the traits in it."""
    spec = result.summary.spec
    traits = {spec.label: result.summary.fitted_target}
    if of_plants or len(spec.traits) == 1:
        return traits
    for trait in spec.traits:
        has_negative_weight = spec.weights.get(trait, 1) < 0
        traits[trait] = Target.of(lower_is_better=has_negative_weight != spec.lower_is_better)
    return traits


def traits_with_breeding_values(run: Run, model: str) -> set[str]:
    """Give the traits for which one model of a run has breeding values apart from its whole genetic values."""
    if not isinstance(run.result, PredictionResult | ScoringResult):
        return set()
    ranking = run.result.ranking
    if ranking is None or "breeding_value" not in ranking:
        return set()
    return set(ranking.loc[ranking["breeding_value"].notna() & (ranking["model"] == model), "trait"].unique())


def kind_of_values(column: Column, library: Library) -> str:
    """Say whether a column holds genetic values or breeding values, or give "" if its run has only one kind."""
    if column.breeding_values:
        return BREEDING_VALUE
    has_both = column.trait in traits_with_breeding_values(library.run(column.run), column.model)
    return GENETIC_VALUE if has_both else ""


def environments_of(run: Run, model: str) -> list[str]:
    """Give the environments for which one model of a run has separate predictions."""
    if not isinstance(run.result, PredictionResult) or run.result.by_environment is None:
        return []
    rows = run.result.by_environment
    return list(rows.loc[rows["model"] == model, "environment"].unique())


def offered_environments(source: Column, library: Library) -> list[str]:
    """Give the single environments that a column from this source can be of. Breeding values are of none."""
    if source.breeding_values:
        return []
    return environments_of(library.run(source.run), source.model)


def offered_traits(source: Column, library: Library) -> list[str]:
    """List the traits that a source has values of.

    A source is a column that names a run, a model and a kind of value, and as yet no trait.
    """
    run = library.run(source.run)
    traits = traits_of(run, source.model, library)
    if not source.breeding_values:
        return list(traits)
    with_breeding_values = traits_with_breeding_values(run, source.model)
    if not with_breeding_values:
        raise InputError(Message("shortlist.no_breeding_values", run=library.shown_title(run.id, run.title)))
    return [trait for trait in traits if trait in with_breeding_values]


def proposed_name(taken: Collection[str]) -> str:
    """Name a project's next shortlist by its number, passing over names that are taken."""
    number = len(taken) + 1
    while tr("Shortlist {number}", number=number) in taken:
        number += 1
    return tr("Shortlist {number}", number=number)


def from_another_run(spec: ShortlistSpec, source: Column, library: Library) -> ShortlistSpec:
    """Give the same shortlist, with the values of every trait that the source's run has taken from that run."""
    run = library.run(source.run)
    traits = traits_of(run, source.model, library)
    environments = ["", *environments_of(run, source.model)]
    available = [column for column in spec.columns if column.trait in traits and column.environment in environments]
    if not available:
        raise InputError(Message("shortlist.no_shared_trait", run=library.shown_title(run.id, run.title)))
    has_breeding_values = bool(traits_with_breeding_values(run, source.model))

    def moved(column: Column) -> Column:
        breeding_values = column.breeding_values and has_breeding_values
        return replace(
            column, run=source.run, model=source.model, plants=source.plants, breeding_values=breeding_values
        )

    return replace(spec, columns=tuple(moved(column) if column in available else column for column in spec.columns))
