"""Predicts every cross among the parents: the one path behind the page and the command line."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gs_core.domain.context import Context, Monitor
from gs_core.domain.errors import InputError, counted, listed, quoted
from gs_core.domain.genotypes import as_floats
from gs_core.domain.labels import keyword
from gs_core.features.common.outcome import Outcome, provenance
from gs_core.features.crosses.parents import best_parents, coancestries, fit_breeding_values, possible_parents
from gs_core.features.crosses.phase import haplotypes_of
from gs_core.features.crosses.spec import CrossesSpec, suits_crosses
from gs_core.features.data import DataSpec, Files, load_dataset
from gs_core.features.prediction import Plan, make_plan
from gs_core.methods.catalogue import find_model, title_of
from gs_core.methods.catalogue.entry import BREEDING_VALUES
from gs_core.methods.selection.crosses.linkage import Unit, linkage_of
from gs_core.methods.selection.crosses.usefulness import cross_table, intensity, usual_progeny, with_valid_variance
from gs_core.methods.selection.crosses.variance import Parents, progeny_variances

READ, PLANNED, FITTED = 0.05, 0.4, 0.9
UNIT_ENDING = re.compile("(cm|mbp?|(?<!k)bp)$")
UNITS: dict[str, Unit] = {"cm": "cM", "mb": "Mb", "mbp": "Mb", "bp": "bp"}
SHRUNK = (
    "An SD is that of the progeny's predicted values, so usefulness is the breeding value that selecting them on "
    "these markers can be expected to reach."
)


def run_crosses(spec: CrossesSpec, files: Files, monitor: Monitor | None = None) -> Outcome:
    context = Context(spec.training.seed, spec.training.device, monitor or Monitor(), "Reading the data")
    context.progress(0)
    dataset = load_dataset(spec.data, files)
    weights = pd.Series(list(spec.weights.values()), [dataset.phenotypes.find_trait(name) for name in spec.weights])
    for trait in weights.index[weights.index.duplicated()]:
        raise InputError(f"The trait {quoted(trait)} is named twice. Name it once.")
    plan = make_plan(spec.additive, dataset, files, context.part(READ, PLANNED))
    notes = _notes_on_model(spec)
    additive = fit_breeding_values(plan, possible_parents(spec, plan), context.part(PLANNED, FITTED), notes)
    # One trait keeps its unit and its sign.
    direction, weights = (float(np.sign(weights.iloc[0])), weights**0) if len(weights) == 1 else (1.0, weights)
    values = best_parents(additive.values @ weights, direction, spec.n_parents)
    if not spec.parents and len(values) < spec.top:
        notes.append(f"There are only {len(values):,} lines to choose from, so all of them are parents.")
    context.monitor.progress(FITTED, "Predicting the crosses")
    variances, about, said = _variances(spec, plan, files, values.index, additive.effects, weights, notes)
    crosses = cross_table(values, variances, spec.selected_share, direction)
    coancestry = coancestries(values.index, plan)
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


def _notes_on_model(spec: CrossesSpec) -> list[str]:
    """Says so if the default model stands in for those chosen. Auto's breeding values are that model's anyway."""
    chosen = [find_model(model.name) for model in spec.training.models]
    if any(map(suits_crosses, spec.training.models)) or any(BREEDING_VALUES in entry.abilities for entry in chosen):
        return []
    used = title_of(spec.additive.models[0].name)
    return [f"{entry.title} does not give additive marker effects, so {used} was used." for entry in chosen]


def _variances(
    spec: CrossesSpec,
    plan: Plan,
    files: Files,
    everyone: pd.Index,
    effects: pd.DataFrame | None,
    weights: pd.Series,
    notes: list[str],
) -> tuple[np.ndarray, pd.DataFrame, dict[str, Any]]:
    """NaN where none is valid. With a table about the parents, and the summary's part on what was assumed."""
    variances = np.full((len(everyone), len(everyone)), np.nan)
    has_markers = everyone.isin(plan.dataset.genotyped)
    names = everyone[has_markers]
    if effects is None:
        notes.append("Without markers there are no marker effects, so the crosses have means alone.")
    elif len(unmarked := everyone[~has_markers]):
        notes.append(
            f"Without markers: {counted(len(unmarked), 'parent')} ({listed(unmarked, 3)}). Their crosses have means "
            "alone, and their coancestries come from the pedigree, or are 0 without one."
        )
    if effects is None or names.empty:
        return variances, pd.DataFrame(index=everyone), {"progeny": spec.progeny, "assumptions": []}
    panel, genotypes = plan.inputs.markers.panel, plan.dataset.require_genotypes()
    own = genotypes.select(names).at_markers(panel.markers)
    filled = plan.inputs.markers.select(names).centred()
    parents = Parents(filled, as_floats(own.dosages), own.ploidy, haplotypes_of(own, spec.data, files))
    progeny = spec.progeny or usual_progeny(parents)
    linkage, said = linkage_of(plan.dataset.marker_map, effects.index, spec.map, _named_unit(spec.data, files))
    valid = with_valid_variance(parents, names, linkage, progeny, notes, rough=spec.rough_sd)
    if valid.sum() > 1:
        found = progeny_variances(parents, (effects @ weights).to_numpy(), linkage, progeny)
        variances[np.ix_(has_markers, has_markers)] = np.where(valid[:, None] & valid, found, np.nan)
    gaps = np.isnan(parents.calls)
    further = {
        f"{(~linkage.placed).sum():,} markers without a place are taken as unlinked.": not linkage.placed.all(),
        "The phase comes from the VCF.": parents.haplotypes is not None,
        f"{parents.unphased.mean():.1%} of the calls of the parents are heterozygous and unphased. Each is taken to "
        "segregate independently, which makes SDs smaller.": parents.unphased.any(),
        f"{gaps.mean():.1%} of the calls of the parents are missing, and were filled.": gaps.any(),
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
