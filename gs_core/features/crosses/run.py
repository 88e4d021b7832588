"""Predicts every cross among the parents: the one path behind the page and the command line."""

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import Phenotypes
from gs_core.features.crosses.parents import best_parents, coancestries, fit_breeding_values, possible_parents
from gs_core.features.crosses.result import CrossesResult, CrossesSummary
from gs_core.features.crosses.spec import CrossesSpec, suits_crosses
from gs_core.features.crosses.variances import cross_variances
from gs_core.features.data import Files, load_dataset
from gs_core.features.prediction import make_plan
from gs_core.methods.catalogue import find_model, title_of
from gs_core.methods.catalogue.entry import BREEDING_VALUES
from gs_core.methods.selection.crosses.usefulness import cross_table, intensity

# The share of the work that is done after each stage.
READ = 0.05
PLANNED = 0.4
FITTED = 0.9


def run_crosses(spec: CrossesSpec, files: Files, monitor: Monitor | None = None) -> CrossesResult:
    """Fit breeding values, pick the parents, and predict the mean, SD and usefulness of each pair's progeny."""
    context = Context(spec.training.seed, spec.training.device, monitor or Monitor(), "Reading the data")
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    weights, direction = _weights_and_direction(spec, dataset.phenotypes)
    plan = make_plan(spec.additive, dataset, files, context.part(READ, PLANNED))
    notes = _notes_on_model(spec)
    fit = fit_breeding_values(plan, possible_parents(spec, plan), context.part(PLANNED, FITTED), notes)
    values = best_parents(fit.values @ weights, direction, spec.n_parents)
    names = values.index
    if not spec.parents and len(names) < spec.top:
        notes.append(Message("crosses.few_lines", count=len(names)))

    context.monitor.progress(FITTED, "Predicting the crosses")
    effects = None if fit.effects is None else fit.effects @ weights
    variances = cross_variances(spec, plan, files, names, effects, notes)
    coancestry = coancestries(names, plan)
    crosses = cross_table(values, variances.matrix, spec.selected_share, direction)
    first = names.get_indexer(crosses["parent_1"])
    second = names.get_indexer(crosses["parent_2"])
    crosses["coancestry"] = coancestry[first, second]
    parents = pd.concat([values.rename("value"), plan.lines["family"], variances.parent_calls], axis=1).loc[names]
    if len(weights) > 1:
        for trait in weights.index:
            gebvs = fit.values.loc[names, trait].to_numpy()
            crosses[f"mean_{trait}"] = (gebvs[first] + gebvs[second]) / 2
            parents[f"gebv_{trait}"] = gebvs

    summary = CrossesSummary(
        spec=spec,
        model=plan.models[0].name,
        trait_means=fit.means,
        lower_is_better=direction < 0,
        intensity=intensity(spec.selected_share),
        progeny=variances.progeny,
        assumptions=variances.assumptions,
        notes=tuple(notes),
        data_notes=tuple(plan.notes),
    )
    return CrossesResult(
        summary=summary,
        crosses=crosses,
        parents=parents.rename_axis("line").reset_index(),
        coancestry=pd.DataFrame(coancestry, columns=names),
    )


def _weights_and_direction(spec: CrossesSpec, phenotypes: Phenotypes) -> tuple[pd.Series, float]:
    """Return the weights, by trait as the data spell it, and −1 if a lower weighted sum is better, otherwise 1.

    A single trait keeps its unit and its sign: its weight becomes 1, and the weight's sign becomes the direction.
    """
    traits = [phenotypes.find_trait(name) for name in spec.weights]
    weights = pd.Series(list(spec.weights.values()), traits)
    repeated = weights.index[weights.index.duplicated()]
    if len(repeated):
        raise InputError(Message("crosses.trait_twice", trait=repeated[0]))
    if len(weights) == 1:
        return pd.Series(1, traits, dtype=weights.dtype), float(np.sign(weights.iloc[0]))
    return weights, 1.0


def _notes_on_model(spec: CrossesSpec) -> list[Message]:
    """Tell the user if the default model stands in for the chosen ones.

    Auto needs no note, because its breeding values are the default model's anyway.
    """
    chosen = [find_model(model.name) for model in spec.training.models]
    if any(map(suits_crosses, spec.training.models)) or any(BREEDING_VALUES in entry.abilities for entry in chosen):
        return []
    used = title_of(spec.additive.models[0].name)
    return [Message("crosses.model_replaced", model=entry.title, used=used) for entry in chosen]
