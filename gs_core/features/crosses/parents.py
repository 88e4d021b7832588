"""Which lines may be parents, what each passes on, and how they are related."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError
from gs_core.domain.labels import clean
from gs_core.domain.messages import Message
from gs_core.domain.rounding import is_constant, with_ties
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.prediction import Plan, line_scores, reach_of
from gs_core.methods.catalogue import find_model, title_of
from gs_core.methods.catalogue.entry import BREEDING_VALUES
from gs_core.methods.models.combined.kinship import ADDITIVE, PEDIGREE, Kinship
from gs_core.methods.models.contract import Model

NO_BREEDING_VALUES = Message("crosses.no_breeding_values")


@dataclass(frozen=True, eq=False)
class BreedingValues:
    """A fit of each trait.

    `values` are lines × traits, as deviations from the trait `means`. `effects` are markers × traits, or None if the
    model has no marker effects.
    """

    values: pd.DataFrame
    means: dict[str, float]
    effects: pd.DataFrame | None


def possible_parents(spec: CrossesSpec, plan: Plan) -> pd.Index:
    """Return the lines named in the spec or, if none is, the ranked lines that have markers or records.

    A line that is only a name in the pedigree may be long gone, so it is a parent only if it is named.
    """
    model = plan.models[0].name
    dataset = plan.dataset
    if not spec.parents:
        return plan.ranked_by(model).intersection(dataset.genotyped.union(dataset.phenotyped))
    known = reach_of(find_model(model), dataset, plan.inputs)
    named = pd.Index([spec.data.aliases.get(name, name) for name in map(clean, spec.parents)], dtype=str).unique()
    unknown = named.difference(known)
    if len(unknown):
        raise InputError(Message("crosses.unknown_parents", parents=unknown, lines=known))
    return named


def fit_breeding_values(plan: Plan, lines: pd.Index, context: Context, notes: list[Message]) -> BreedingValues:
    """Fit the plan's one model to each trait, and predict the lines. The fits' notes are added to `notes`."""
    (choice,) = plan.models
    values = {}
    means = {}
    effects = {}
    for trait, trait_context in zip(plan.traits, context.members(len(plan.traits), "trait"), strict=True):
        fitting = replace(trait_context, stage=f"{title_of(choice.name)}, {trait.trait}")
        fitting.progress(0)
        model = find_model(choice.name).build(choice.settings)
        model.fit(plan.records_for(choice.name, trait), plan.inputs, fitting)
        means[trait.trait] = float(model.report.mean)
        marker_effects = model.marker_effects()
        if marker_effects is not None:
            effects[trait.trait] = marker_effects.set_index("marker")["effect"]
        values[trait.trait] = _breeding_values(model, plan, lines, trait.trait, effects.get(trait.trait))
        notes += [Message("crosses.about_trait", trait=trait.trait, note=note) for note in model.report.notes]
    return BreedingValues(pd.DataFrame(values), means, pd.DataFrame(effects) if effects else None)


def _breeding_values(model: Model, plan: Plan, lines: pd.Index, trait: str, effects: pd.Series | None) -> pd.Series:
    """Predict the lines' breeding values. A model that does not single them out is additive, so its GEBVs serve."""
    if BREEDING_VALUES in find_model(plan.models[0].name).abilities:
        predicted = model.breeding_values(lines, plan.inputs)
        if predicted is None:
            raise InputError(NO_BREEDING_VALUES)
        return predicted["breeding_value"]
    if effects is None or not lines.isin(plan.dataset.genotyped).all():
        return line_scores(model, lines, trait, plan.inputs)["gebv"]
    # The model's own prediction would spend most of its time on reliabilities.
    blocks = plan.inputs.markers.select(lines).centred_blocks()
    return pd.Series(sum(Z @ effects.to_numpy()[columns] for columns, Z in blocks), lines)


def best_parents(values: pd.Series, direction: float, number: int) -> pd.Series:
    """Return the best `number` of the values, best first. Lines with equal values follow their names."""
    if len(values) < 2:
        raise InputError(Message("crosses.one_line"))
    if is_constant(values.to_numpy()):
        raise InputError(Message("crosses.equal_values"))
    values = values.sort_index()
    return values.iloc[np.argsort(-direction * with_ties(values.to_numpy()), kind="stable")[:number]]


def coancestries(parents: pd.Index, plan: Plan) -> np.ndarray:
    """Return the parents × parents coancestries: their additive relationships divided by the ploidy.

    A parent without markers is related to the others through the pedigree, and to none if it is not in it.
    """
    dataset = plan.dataset
    ploidy = dataset.genotypes.ploidy if dataset.genotypes else 2
    if parents.isin(dataset.genotyped).all():
        rows = plan.inputs.relatives.select(parents)
        return rows.products(rows) / rows.matrix.scale / ploidy  # type: ignore[arg-type]
    kinship = Kinship(plan.traits[0].trained, plan.inputs)
    group = kinship.group(parents, kinship.markers)
    (relationships,) = kinship.between(group, group, {ADDITIVE if kinship.markers else PEDIGREE: 1.0})
    return relationships / ploidy
