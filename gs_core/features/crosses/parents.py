"""Which lines may be parents, what each passes on, and how they are related."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.errors import InputError, listed, quoted
from gs_core.domain.labels import clean
from gs_core.domain.rounding import is_constant, with_ties
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.prediction import Plan, line_scores, reach_of
from gs_core.methods.catalogue import find_model, title_of
from gs_core.methods.catalogue.entry import BREEDING_VALUES
from gs_core.methods.models.combined.kinship import ADDITIVE, PEDIGREE, Kinship
from gs_core.methods.models.contract import Model

NO_BREEDING_VALUES = (
    "What a line passes on cannot be told without markers (--genotypes), or a pedigree (--pedigree) or relationship "
    "matrix that relates the tested lines. Add one."
)


@dataclass(frozen=True, eq=False)
class BreedingValues:
    """`values` are lines × traits, as deviations from the `means`, and the markers' `effects` are markers × traits."""

    values: pd.DataFrame
    means: dict[str, float]
    effects: pd.DataFrame | None


def possible_parents(spec: CrossesSpec, plan: Plan) -> pd.Index:
    """The lines named or, if none is, the ranked lines that have markers or records.

    A line that is only a name in the pedigree may be long gone, so it is a parent only if it is named.
    """
    model, dataset = plan.models[0].name, plan.dataset
    if not spec.parents:
        return plan.ranked_by(model).intersection(dataset.genotyped.union(dataset.phenotyped))
    known = reach_of(find_model(model), dataset, plan.inputs)
    named = pd.Index([spec.data.aliases.get(name, name) for name in map(clean, spec.parents)], dtype=str).unique()
    if len(unknown := named.difference(known)):
        raise InputError(f"There is no genotype for the parent {listed(unknown)}. The lines are {listed(known, 3)}.")
    return named


def fit_breeding_values(plan: Plan, lines: pd.Index, context: Context, notes: list[str]) -> BreedingValues:
    """Fits the plan's one model to each trait. What the fits have to say is added to `notes`."""
    (choice,), values, means, effects = plan.models, {}, {}, {}
    for trait, own in zip(plan.traits, context.members(len(plan.traits), "trait"), strict=True):
        own = replace(own, stage=f"{title_of(choice.name)}, {trait.trait}")
        own.progress(0)
        model = find_model(choice.name).build(choice.settings)
        model.fit(plan.records_for(choice.name, trait), plan.inputs, own)
        means[trait.trait] = model.report.mean
        if (found := model.marker_effects()) is not None:
            effects[trait.trait] = found.set_index("marker")["effect"]
        values[trait.trait] = _passed_on(model, plan, lines, trait.trait, effects.get(trait.trait))
        notes += [f"{quoted(trait.trait)}: {note}" for note in model.report.notes]
    return BreedingValues(pd.DataFrame(values), means, pd.DataFrame(effects) if effects else None)


def _passed_on(model: Model, plan: Plan, lines: pd.Index, trait: str, effects: pd.Series | None) -> pd.Series:
    """A model that gives no breeding values of their own is additive here, so its predictions are those."""
    if BREEDING_VALUES in find_model(plan.models[0].name).abilities:
        as_parents = model.breeding_values(lines, plan.inputs)
        if as_parents is None:
            raise InputError(NO_BREEDING_VALUES)
        return as_parents["breeding_value"]
    if effects is None or not lines.isin(plan.dataset.genotyped).all():
        return line_scores(model, lines, trait, plan.inputs, lower_is_better=False)["gebv"]
    # The model's own prediction would spend most of its time on reliabilities.
    parts = plan.inputs.markers.select(lines).centred_blocks()
    return pd.Series(sum(Z @ effects.to_numpy()[part] for part, Z in parts), lines)


def best_parents(values: pd.Series, direction: float, number: int) -> pd.Series:
    """The best `number` of the values, in the order of a ranking: lines with equal values follow their names."""
    if len(values) < 2:
        raise InputError("There is only one line to choose from, and a cross needs two.")
    if is_constant(values.to_numpy()):
        raise InputError("The markers explain no differences between these lines, so their crosses cannot be ranked.")
    values = values.sort_index()
    return values.iloc[np.argsort(-direction * with_ties(values.to_numpy()), kind="stable")[:number]]


def coancestries(parents: pd.Index, plan: Plan) -> np.ndarray:
    """Parents × parents: their additive relationships over the ploidy.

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
