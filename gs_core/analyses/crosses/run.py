"""Predicts every cross among the parents: the one path behind the page and the command line."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gs_core.analyses.crosses.phase import haplotypes_of
from gs_core.analyses.crosses.spec import CrossesSpec, is_additive
from gs_core.analyses.dataset import load_dataset
from gs_core.analyses.files import DataSpec, Files
from gs_core.analyses.outcome import Outcome, provenance
from gs_core.analyses.prediction.plan import Plan, make_plan
from gs_core.analyses.prediction.ranking import line_scores
from gs_core.catalogue import find_model, title_of
from gs_core.data.context import Context, Monitor
from gs_core.data.errors import InputError, listed, quoted
from gs_core.data.genotypes import as_floats
from gs_core.data.rounding import is_constant, with_ties
from gs_core.readers.names import clean, keyword
from gs_core.selection.crosses.linkage import Unit, linkage_of
from gs_core.selection.crosses.usefulness import cross_table, intensity, usual_progeny, with_valid_variance
from gs_core.selection.crosses.variance import Parents, progeny_variances

READ, PLANNED, FITTED = 0.05, 0.4, 0.9
UNIT_ENDING = re.compile("(cm|mbp?|(?<!k)bp)$")
UNITS: dict[str, Unit] = {"cm": "cM", "mb": "Mb", "mbp": "Mb", "bp": "bp"}
SHRUNK = (
    "Marker effects are shrunk, so an SD is that of the progeny's predicted values. Their true values spread more "
    "widely, and usefulness is what selection on these markers can be expected to reach."
)


@dataclass(frozen=True, eq=False)
class Additive:
    """`values` are lines × traits, as deviations from the `means`, and `effects` markers × traits."""

    values: pd.DataFrame
    means: dict[str, float]
    effects: pd.DataFrame | None


def run_crosses(spec: CrossesSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(spec.training.seed, spec.training.device, monitor or Monitor(), "Reading the data")
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    weights = pd.Series(list(spec.weights.values()), [dataset.phenotypes.find_trait(name) for name in spec.weights])
    for trait in weights.index[weights.index.duplicated()]:
        raise InputError(f"The trait {quoted(trait)} is named twice. Name it once.")
    named = named_parents(spec, dataset.predictable)
    plan = make_plan(spec.additive, dataset, files, context.part(READ, PLANNED))
    notes = [
        f"{title_of(model.name)} does not give additive marker effects, so {title_of(plan.models[0].name)} was used."
        for model in spec.training.models
        if not any(map(is_additive, spec.training.models))
    ]
    additive = _fit(plan, plan.ranked if named.empty else named, context.part(PLANNED, FITTED), notes)
    # One trait keeps its unit and its sign.
    direction, weights = (float(np.sign(weights.iloc[0])), weights**0) if len(weights) == 1 else (1.0, weights)
    values = _best(additive.values @ weights, direction, spec.n_parents)
    if named.empty and len(values) < spec.top:
        notes.append(f"There are only {len(values):,} lines to choose from, so all of them are parents.")
    context.monitor.progress(FITTED, "Predicting the crosses")
    variances, about, said = _variances(spec, plan, files, values.index, additive.effects, weights, notes)
    crosses = cross_table(values, variances, spec.selected_share, direction)
    rows = plan.inputs.relatives.select(values.index)
    coancestry = rows.products(rows) / rows.matrix.scale / (dataset.genotypes.ploidy if dataset.genotypes else 2)  # type: ignore[arg-type]
    first, second = (values.index.get_indexer(crosses[column]) for column in ("parent_1", "parent_2"))
    by_trait = additive.values.loc[values.index, weights.index if len(weights) > 1 else []]
    means = pd.DataFrame((by_trait.to_numpy()[first] + by_trait.to_numpy()[second]) / 2, columns=by_trait.columns)
    parents = pd.concat([values.rename("value"), plan.lines["family"], about], axis=1).loc[values.index]
    tables = {
        "crosses": crosses.assign(coancestry=coancestry[first, second]).join(means.add_prefix("mean_")),
        "parents": parents.join(by_trait.add_prefix("gebv_")).rename_axis("line").reset_index(),
        "coancestry": pd.DataFrame(coancestry, columns=values.index),
    }
    summary = {
        "model": plan.models[0].name,
        "trait_means": additive.means,
        "lower_is_better": bool(direction < 0),
        "intensity": intensity(spec.selected_share),
        **said,
        "notes": notes,
        "data_notes": list(plan.notes),
    }
    return Outcome(tables, summary | provenance(spec))


def named_parents(spec: CrossesSpec, known: pd.Index) -> pd.Index:
    named = pd.Index([spec.data.aliases.get(name, name) for name in map(clean, spec.parents)], dtype=str).unique()
    if len(unknown := named.difference(known)):
        raise InputError(f"There is no genotype for the parent {listed(unknown)}. The lines are {listed(known, 3)}.")
    return named


def _fit(plan: Plan, lines: pd.Index, context: Context, notes: list[str]) -> Additive:
    (choice,), values, means, effects = plan.models, {}, {}, {}
    for trait, own in zip(plan.traits, context.members(len(plan.traits), "trait"), strict=True):
        own = replace(own, stage=f"{title_of(choice.name)}, {trait.trait}")
        own.progress(0)
        model = find_model(choice.name).build(choice.settings)
        model.fit(plan.records_for(choice.name, trait), plan.inputs, own)
        means[trait.trait] = model.report.mean
        if (found := model.marker_effects()) is None:
            values[trait.trait] = line_scores(model, lines, trait.trait, plan.inputs, lower_is_better=False)["gebv"]
        else:
            # The model's own prediction would spend most of its time on reliabilities.
            effects[trait.trait] = own_effects = found.set_index("marker")["effect"]
            parts = plan.inputs.markers.select(lines).centred_blocks()
            values[trait.trait] = pd.Series(sum(Z @ own_effects.to_numpy()[part] for part, Z in parts), lines)
        notes += [f"{quoted(trait.trait)}: {note}" for note in model.report.notes]
    return Additive(pd.DataFrame(values), means, pd.DataFrame(effects) if effects else None)


def _best(values: pd.Series, direction: float, number: int) -> pd.Series:
    """In the order of a ranking: lines with equal values follow their names."""
    if len(values) < 2:
        raise InputError("There is only one line to choose from, and a cross needs two.")
    if is_constant(values.to_numpy()):
        raise InputError("The markers explain no differences between these lines, so their crosses cannot be ranked.")
    values = values.sort_index()
    return values.iloc[np.argsort(-direction * with_ties(values.to_numpy()), kind="stable")[:number]]


def _variances(
    spec: CrossesSpec,
    plan: Plan,
    files: Files,
    names: pd.Index,
    effects: pd.DataFrame | None,
    weights: pd.Series,
    notes: list[str],
) -> tuple[np.ndarray, pd.DataFrame, dict[str, Any]]:
    """NaN where none is valid. With a table about the parents, and the summary's part on what was assumed."""
    variances = np.full((len(names), len(names)), np.nan)
    if effects is None:
        notes.append("A relationship matrix gives no marker effects, so the crosses have means alone.")
        return variances, pd.DataFrame(index=names), {"progeny": spec.progeny, "assumptions": []}
    panel, genotypes = plan.inputs.markers.panel, plan.dataset.require_genotypes()
    own = genotypes.select(names).at_markers(panel.markers)
    filled = plan.inputs.markers.select(names).centred()
    parents = Parents(filled, as_floats(own.dosages), own.ploidy, haplotypes_of(own, spec.data, files))
    progeny = spec.progeny or usual_progeny(parents)
    linkage, said = linkage_of(plan.dataset.marker_map, effects.index, spec.map, _named_unit(spec.data, files))
    valid = with_valid_variance(parents, names, linkage, progeny, notes, rough=spec.rough_sd)
    if valid.sum() > 1:
        found = progeny_variances(parents, (effects @ weights).to_numpy(), linkage, progeny)
        variances = np.where(valid[:, None] & valid, found, np.nan)
    gaps = np.isnan(parents.calls)
    further = {
        f"{(~linkage.placed).sum():,} markers without a place are taken as unlinked.": not linkage.placed.all(),
        "The phase comes from the VCF.": parents.haplotypes is not None,
        f"{parents.unphased.mean():.1%} of the calls of the parents are heterozygous and unphased. Each is taken to "
        "segregate independently, which makes SDs smaller.": parents.unphased.any(),
        f"{gaps.mean():.1%} of the calls of the parents are missing, and filled as the model fills them.": gaps.any(),
        "Chromosomes pair at random in bivalents, without double reduction.": own.ploidy > 2,
    }
    assumptions = [SHRUNK, *said, *(text for text, holds in further.items() if holds)] if valid.sum() > 1 else []
    about = pd.DataFrame({"heterozygosity": parents.heterozygosity, "call_rate": 1 - gaps.mean(axis=1)}, names)
    return variances, about, {"progeny": progeny, "assumptions": assumptions}


def _named_unit(data: DataSpec, files: Files) -> Unit | None:
    """Of the positions. Those in a genotype file have no heading, and go by their size."""
    roles = [files.site_table("map", entry).roles for entry in data.map]
    headings = [keyword(column) for own in roles for column, role in own.items() if role == "position"]
    units = {UNITS[found[0]] for name in headings if (found := UNIT_ENDING.search(name))}
    if len(units) > 1:
        raise InputError(f"The maps are in different units ({listed(sorted(units))}). Give them all in one.")
    return next(iter(units), None)
