"""The hand-over from a shortlist: its selected lines become the parents, and its columns give their values."""

import math
from collections.abc import Sequence
from dataclasses import replace

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.traits import Target
from gs_core.features.crosses.list_column import AS_PREDICTOR, ListColumn
from gs_core.features.crosses.spec import MAX_PARENTS, CrossesSpec
from gs_core.features.data import DataSpec
from gs_core.features.families import FamiliesResult
from gs_core.features.prediction import DEFAULT_MODELS, Adjustment, PredictionResult, PredictionSpec, rows_where
from gs_core.features.scoring import ScoringResult
from gs_core.features.shortlists import Column, Library, ShortlistResult
from gs_core.features.trials import TrialsResult
from gs_core.methods.catalogue import find_model
from gs_core.methods.catalogue.entry import SEVERAL_TRAITS


def shortlist_parents(shortlist: ShortlistResult) -> tuple[str, ...]:
    """Return the selected entries if they are lines, and from 2 to `MAX_PARENTS` of them, and otherwise none."""
    selected = shortlist.selected_entries
    if shortlist.summary.unit == "line" and 2 <= len(selected) <= MAX_PARENTS:
        return selected
    return ()


def crosses_from_shortlist(
    shortlist: ShortlistResult, library: Library, data: DataSpec, draft: CrossesSpec | None
) -> CrossesSpec:
    """Give the spec that crosses a shortlist's lines on its own index, with the `draft`'s choices of progeny and map.

    `data` are the project's present data. They give genotypes to the columns that come from no trained model.
    """
    parents = shortlist_parents(shortlist)
    if not parents:
        raise InputError(Message("crosses.list_without_parents", most=MAX_PARENTS))
    spec = shortlist.summary.spec
    gains = shortlist.gains.set_index("trait")
    columns = []
    weights = {}
    for column in spec.columns:
        linear_weight = float(gains["own_weight"][column.label])
        optimum = shortlist.optima.get(column.label)
        distance_weight = 0.0 if optimum is None else abs(float(gains["index_weight"][column.label]))
        if not linear_weight and not distance_weight:
            continue
        source = _source_of(column, spec.columns, library, data)
        follows_project = spec.rules.goal(column.label).follows_project
        if optimum is not None and distance_weight:
            target = Target("optimum", _over_all_environments(optimum, column, library))
            columns.append(replace(source, target=target, follows_project=follows_project))
            weights[column.label] = distance_weight
        if linear_weight:
            # An index that borrows between traits also uses a trait with an optimum to predict the others.
            label = column.label + AS_PREDICTOR if distance_weight else column.label
            target = Target.of(lower_is_better=bool(gains["lower_is_better"][column.label]))
            follows_project = follows_project and optimum is None
            columns.append(replace(source, label=label, target=target, follows_project=follows_project))
            weights[label] = linear_weight

    # The first column supplies the parents' genotypes, so a stand-in comes after those that may have candidates.
    columns.sort(key=lambda column: column.stands_in)
    handed = CrossesSpec(columns[0].training, weights, parents, columns=tuple(columns))
    return _with_choices_of(draft, handed) if draft else handed


def following_hand_over(spec: CrossesSpec, handed: CrossesSpec) -> CrossesSpec:
    """Take the parents, columns and weights of a list's new hand-over. The spec stays equal if they are its own."""
    if set(spec.parents) == set(handed.parents) and spec.columns == handed.columns and _weigh_alike(spec, handed):
        return spec
    return replace(_with_choices_of(spec, handed), shortlist=spec.shortlist)


def _weigh_alike(first: CrossesSpec, second: CrossesSpec) -> bool:
    """Whether two specs of the same columns have the same weights. Of a single weight, only the sign counts."""
    pairs = [(weight, second.weights[label]) for label, weight in first.weights.items()]
    if len(pairs) == 1:
        return math.prod(pairs[0]) > 0
    return all(math.isclose(one, other, rel_tol=1e-6) for one, other in pairs)


def _with_choices_of(draft: CrossesSpec, handed: CrossesSpec) -> CrossesSpec:
    """Give a hand-over those choices of a draft that no shortlist makes."""
    return replace(
        handed,
        top=draft.top,
        progeny=draft.progeny,
        selected_share=draft.selected_share,
        map=draft.map,
        rough_sd=draft.rough_sd,
    )


def _source_of(column: Column, all_columns: Sequence[Column], library: Library, data: DataSpec) -> ListColumn:
    """Describe how a column's values come about."""
    run = library.run(column.run)
    if not isinstance(run.result, PredictionResult | ScoringResult):
        return _stand_in(column, library, data)
    scoring = run.result.summary.spec if isinstance(run.result, ScoringResult) else None
    training = scoring.refit if scoring and scoring.refit else library.prediction_behind(run).summary.spec
    traits = {other.trait for other in all_columns if (other.run, other.model) == (column.run, column.model)}
    return ListColumn(
        label=column.label,
        trait=column.trait,
        training=_for_one_model(training, column.model, traits),
        environment=column.environment,
        scoring=scoring,
        breeding_values=column.breeding_values,
    )


def _for_one_model(training: PredictionSpec, model: str, traits: set[str]) -> PredictionSpec:
    """Cut a training down to what gives one model's values of these traits, for the lines of every family.

    A classifier stays beside the model, since it decides how a trait in classes is adjusted for all of them.
    """
    choice = next(choice for choice in training.models if choice.name == model)
    classifiers = [
        other for other in training.models if other != choice and find_model(other.name).classifies(other.settings)
    ]
    # A joint fit needs the other traits, and their lines are among those that missing calls are imputed from.
    needs_all_traits = SEVERAL_TRAITS in find_model(model).abilities or training.data.markers.imputation == "knn"
    folded = {trait.casefold() for trait in traits}
    return replace(
        training.with_one_model(choice),
        models=(choice, *classifiers),
        traits=tuple(trait for trait in training.traits if needs_all_traits or trait.casefold() in folded),
        predictors=training.predictors,
        rank=True,
        rank_families=None,
        lower_is_better=(),
        optima={},
    )


def _stand_in(column: Column, library: Library, data: DataSpec) -> ListColumn:
    """Describe the default model's fit to the records behind a column from trials or families.

    Those analyses read no markers, so the genotypes and the other files are taken from the present `data`.
    """
    result = library.training_result(column.run)
    if result is None:
        raise InputError(Message("crosses.column_not_a_trait", trait=column.label))
    records = result.summary.spec.data
    if column.trait not in library.dataset(records.records_only).phenotypes.traits:
        raise InputError(Message("crosses.column_not_a_trait", trait=column.label))
    adjustment = Adjustment()
    if isinstance(result, TrialsResult):
        adjustment = result.summary.spec.adjustments[column.trait]
    elif isinstance(result, FamiliesResult):
        ranked = result.summary.spec
        adjustment = Adjustment(kept=ranked.kept, screened=ranked.screened, transformation=ranked.transformation)
    same_records = data.as_analysed.with_records_of(records)
    training = PredictionSpec(same_records, (column.trait,), DEFAULT_MODELS, adjustments={column.trait: adjustment})
    return ListColumn(column.label, column.trait, training, stands_in=True)


def _over_all_environments(optimum: float, column: Column, library: Library) -> float:
    """Move a column's optimum from its environment's mean, or from 0 if that is unknown, to the overall mean."""
    if not column.environment:
        return optimum
    result = library.run(column.run).result_as(PredictionResult)
    fit = next(fit for fit in result.summary.fits if (fit.trait, fit.model) == (column.trait, column.model))
    rows = rows_where(result.by_environment, trait=column.trait, model=column.model, environment=column.environment)
    local_mean = (rows["predicted"] - rows["gebv"]).fillna(0).mean()
    return optimum - float(local_mean) + fit.mean
