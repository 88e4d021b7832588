"""What each line passes on, by trait, from a fit of the spec's model."""

from dataclasses import dataclass, replace

import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.features.crosses.index import Index
from gs_core.features.crosses.parents import checks_among, possible_parents
from gs_core.features.crosses.population import Population
from gs_core.features.crosses.spec import CrossesSpec, suits_crosses
from gs_core.features.data import Files, load_dataset
from gs_core.features.imputation import with_imputed_panels
from gs_core.features.prediction import Plan, TraitPlan, line_scores, make_plan, reach_of
from gs_core.methods.catalogue import ModelKey, find_model
from gs_core.methods.catalogue.card_work import card_work
from gs_core.methods.catalogue.entry import BREEDING_VALUES
from gs_core.methods.devices.choice import CardWork, algebra_where_quickest
from gs_core.methods.models.contract import Model

# The share of an evaluation that is done once its plan is made.
PLANNED = 0.45


@dataclass(frozen=True, eq=False)
class TraitValues:
    """One trait's `values` by line, as deviations from the `mean`, which is None if it is unknown.

    They are breeding values if `is_additive`, and otherwise whole genetic values. `effects` are by marker, and add up
    to breeding values. `optimum` is a deviation too. `on_list` has a shortlist's values, where those are not `values`.
    """

    values: pd.Series
    mean: float | None
    is_additive: bool
    effects: pd.Series | None = None
    optimum: float | None = None
    on_list: pd.Series | None = None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The values of the `traits`, with their `weights`, for the `possible` parents and the `checks`."""

    population: Population
    traits: dict[str, TraitValues]
    weights: pd.Series
    possible: pd.Index
    checks: pd.Index
    data_notes: tuple[Message, ...]

    @property
    def index(self) -> Index:
        """What the lines are ranked on."""
        optima = {name: trait.optimum for name, trait in self.traits.items() if trait.optimum is not None}
        return Index(self.weights, optima)

    @property
    def values(self) -> pd.DataFrame:
        """Lines × traits."""
        return pd.DataFrame({name: trait.values for name, trait in self.traits.items()})

    @property
    def effects(self) -> pd.Series | None:
        """The markers' effects on the index. None if a trait has none, or if the index is no weighted sum."""
        weights = self.index.linear_weights
        by_trait = {name: trait.effects for name, trait in self.traits.items() if trait.effects is not None}
        if weights is None or len(by_trait) < len(self.traits):
            return None
        return pd.DataFrame(by_trait) @ weights


def evaluate_training(spec: CrossesSpec, files: Files, context: Context, notes: list[Message]) -> Evaluation:
    """Fit the spec's additive model to each trait. What the user should know of the fits is added to `notes`."""
    dataset = load_dataset(spec.data, files)
    weights = pd.Series(list(spec.weights.values()), list(map(dataset.phenotypes.find_trait, spec.weights)))
    repeated = weights.index[weights.index.duplicated()]
    if len(repeated):
        raise InputError(Message("crosses.trait_twice", trait=repeated[0]))
    dataset = with_imputed_panels(dataset, spec.data, files, context.part(0, PLANNED / 2))
    plan = make_plan(spec.additive, dataset, files, context.part(PLANNED / 2, PLANNED))
    notes += _notes_on_model(spec)

    model = plan.models[0].name
    population = Population(spec.data, dataset, plan.inputs, plan.traits[0].trained)
    predictable = reach_of(find_model(model), dataset, plan.inputs)
    possible = possible_parents(spec, population, predictable, plan.ranked_by(model))
    checks = checks_among(predictable, population)
    lines = possible.union(checks, sort=False)
    contexts = context.part(PLANNED, 1).members(len(plan.traits))
    with algebra_where_quickest(context.device, _card_work(plan), notes):
        traits = {
            trait.trait: _fit_trait(plan, trait, lines, trait_context, notes)
            for trait, trait_context in zip(plan.traits, contexts, strict=True)
        }
    from_records = [name for name, trait in traits.items() if not trait.is_additive]
    if from_records:
        notes.append(Message("crosses.from_records_alone", traits=from_records))
    if dataset.genotypes is None:
        notes.append(Message("crosses.no_effects"))
    return Evaluation(population, traits, weights, possible, checks, tuple(plan.notes))


def _card_work(plan: Plan) -> list[CardWork | None]:
    """Say what a card could do for the fit of each trait."""
    entry = find_model(plan.models[0].name)
    sizes = [len(trait.trained) for trait in plan.traits]
    return [card_work(entry, entry.seconds(n_lines, plan.n_markers), n_lines, plan.n_markers) for n_lines in sizes]


def _fit_trait(plan: Plan, trait: TraitPlan, lines: pd.Index, context: Context, notes: list[Message]) -> TraitValues:
    """Fit the plan's one model to a trait, and predict the lines."""
    (choice,) = plan.models
    fitting = replace(
        context, stage=Message("stage.model", model=ModelKey.from_label(choice.name).name_message, trait=trait.trait)
    )
    fitting.progress(0)
    model = find_model(choice.name).build(choice.settings)
    model.fit(plan.records_for(choice.name, trait), plan.inputs, fitting)
    notes += [Message("crosses.about_trait", trait=trait.trait, note=note) for note in model.report.notes]

    mean = float(model.report.mean)
    optimum = trait.target.about(mean).optimum
    marker_effects = model.marker_effects()
    effects = None if marker_effects is None else marker_effects.set_index("marker")["effect"]
    values = _breeding_values(model, plan, lines, trait.trait, effects)
    if values is None:
        whole = line_scores(model, lines, trait.trait, plan.inputs)["gebv"]
        return TraitValues(whole, mean, is_additive=False, optimum=optimum)
    return TraitValues(values, mean, is_additive=True, effects=effects, optimum=optimum)


def _breeding_values(
    model: Model, plan: Plan, lines: pd.Index, trait: str, effects: pd.Series | None
) -> pd.Series | None:
    """Predict the lines' breeding values. None if nothing relates the lines, so that those cannot be told.

    A model that does not single them out is additive, so its GEBVs serve.
    """
    if BREEDING_VALUES in find_model(plan.models[0].name).abilities:
        predicted = model.breeding_values(lines, plan.inputs)
        return None if predicted is None else predicted["breeding_value"]
    if effects is None or not lines.isin(plan.dataset.genotyped).all():
        return line_scores(model, lines, trait, plan.inputs)["gebv"]
    # The model's own prediction would spend most of its time on reliabilities.
    blocks = plan.inputs.markers.select(lines).centred_blocks()
    return pd.Series(sum(Z @ effects.to_numpy()[columns] for columns, Z in blocks), lines)


def _notes_on_model(spec: CrossesSpec) -> list[Message]:
    """Tell the user if the default model stands in for the chosen ones.

    Auto needs no note, because its breeding values are the default model's anyway.
    """
    chosen = [find_model(model.name) for model in spec.training.models]
    if any(map(suits_crosses, spec.training.models)) or any(BREEDING_VALUES in entry.abilities for entry in chosen):
        return []
    used = find_model(spec.additive.models[0].name).title
    return [Message("crosses.model_replaced", model=entry.title, used=used) for entry in chosen]
