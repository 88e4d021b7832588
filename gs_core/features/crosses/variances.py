"""The variance among each cross's progeny, from a project's genotypes and map, with what had to be assumed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes
from gs_core.domain.messages import Message
from gs_core.features.crosses.phase import inferred_phase, phase_table
from gs_core.features.crosses.population import Population
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import Files, haplotypes_of, map_unit_in_heading
from gs_core.methods.genetics.imputation import spread_over
from gs_core.methods.genetics.linkage import Linkage, linkage_of
from gs_core.methods.imputation.map_check import checked_map
from gs_core.methods.selection.crosses.usefulness import (
    MIN_CALLED,
    default_progeny,
    has_valid_variance,
    is_worth_phasing,
)
from gs_core.methods.selection.crosses.variance import Parents, Progeny, progeny_variances

# The map is checked against the calls of at most this many lines.
CHECKED_LINES = 2000
SD_OF_PREDICTIONS = Message("crosses.sd_of_predictions")


@dataclass(frozen=True, eq=False)
class CrossVariances:
    """`matrix` is parents × parents, and NaN where a cross has no valid variance.

    `parent_calls` has the heterozygosity and call rate of the genotyped parents, if there are marker effects.
    If their phase was inferred, it has the confidence too, and `phase` is the table of their haplotypes.
    """

    matrix: np.ndarray
    parent_calls: pd.DataFrame
    progeny: Progeny | None
    assumptions: tuple[Message, ...]
    phase: pd.DataFrame | None = None


def cross_variances(
    spec: CrossesSpec,
    population: Population,
    files: Files,
    names: pd.Index,
    effects: pd.Series | None,
    notes: list[Message],
    context: Context,
) -> CrossVariances:
    """Predict the progeny variance of each pair of the named parents, from the markers' `effects` on the index.

    Without effects there is none. Any other reason why crosses lack a variance is added to `notes`.
    """
    matrix = np.full((len(names), len(names)), np.nan)
    is_genotyped = names.isin(population.genotyped)
    genotyped = names[is_genotyped]
    ungenotyped = names[~is_genotyped]
    if population.dataset.genotypes and len(ungenotyped):
        notes.append(Message("crosses.ungenotyped_parents", count=len(ungenotyped), parents=ungenotyped))
    if effects is None or genotyped.empty:
        return CrossVariances(matrix, pd.DataFrame(index=names), spec.progeny, ())

    genotypes = population.calls(genotyped)
    parents = _parent_genotypes(genotypes, population, files)
    progeny = spec.progeny or default_progeny(parents)
    unit = map_unit_in_heading(spec.data, files)
    marker_map = population.dataset.marker_map
    linkage, map_assumptions = linkage_of(marker_map, effects.index, spec.map, unit)
    linkage = _without_wrong_places(linkage, population, effects.index, notes)
    parent_calls = pd.DataFrame({"heterozygosity": parents.heterozygosity, "call_rate": parents.call_rates}, genotyped)
    haplotypes = None
    if marker_map is not None and is_worth_phasing(parents, linkage, progeny):
        phase = inferred_phase(genotyped, population, linkage, parents.haplotypes, context)
        # Only calls as read are phased, so those of a cheap panel cannot vouch for the imputed ones.
        confidence = np.where(genotypes.call_rates >= MIN_CALLED, phase.confidence(effects.to_numpy() ** 2), 0)
        parents = replace(parents, draws=phase.draws, confidence=confidence)
        parent_calls["phase_confidence"] = parents.confidence
        haplotypes = phase_table(phase, genotypes, marker_map)
    is_valid = has_valid_variance(parents, genotyped, linkage, progeny, notes, rough=spec.rough_sd)
    assumptions: tuple[Message, ...] = ()
    if is_valid.sum() > 1:
        variances = progeny_variances(parents, effects.to_numpy(), linkage, progeny)
        matrix[np.ix_(is_genotyped, is_genotyped)] = np.where(is_valid[:, None] & is_valid, variances, np.nan)
        assumptions = (SD_OF_PREDICTIONS, *map_assumptions, *_assumptions_on_genotypes(parents, linkage, is_valid))
    return CrossVariances(matrix, parent_calls, progeny, assumptions, haplotypes)


def _without_wrong_places(linkage: Linkage, population: Population, markers: pd.Index, notes: list[Message]) -> Linkage:
    """Take off the map any stretch whose order the calls of the training lines contradict, and say so."""
    if not linkage.placed.any():
        return linkage
    genotypes = population.dataset.require_genotypes()
    sample = genotypes.select(genotypes.line_index[spread_over(len(genotypes.lines), CHECKED_LINES)])
    check = checked_map(sample.at_markers(markers), linkage)
    if not check.distrusted.any():
        return linkage
    notes.append(Message("crosses.map_contradicted", count=check.distrusted.sum()))
    return check.linkage


def _parent_genotypes(genotypes: Genotypes, population: Population, files: Files) -> Parents:
    """Gather the parents' calls, imputed dosages and stated phase at the markers that the model used."""
    names = genotypes.line_index
    return Parents(
        dosages=population.markers(names).select(names).centred(),
        calls=population.sure_calls(names),
        ploidy=genotypes.ploidy,
        haplotypes=haplotypes_of(genotypes, population.data, files),
    )


def _assumptions_on_genotypes(parents: Parents, linkage: Linkage, is_valid: np.ndarray) -> list[Message]:
    """List what the variances assume about unplaced markers, phase, missing calls and polyploid meiosis."""
    assumptions = []
    if not linkage.placed.all():
        assumptions.append(Message("crosses.unplaced_markers", count=(~linkage.placed).sum()))
    if parents.haplotypes is not None:
        assumptions.append(Message("crosses.phase_from_vcf"))
    if parents.draws is not None and parents.confidence is not None:
        confidence = parents.confidence[is_valid].mean()
        assumptions.append(Message("crosses.phase_inferred", confidence=confidence, count=len(parents.draws)))
    if parents.unphased.any():
        assumptions.append(Message("crosses.unphased_calls", share=parents.unphased.mean()))
    is_missing = np.isnan(parents.calls)
    if is_missing.any():
        assumptions.append(Message("crosses.missing_calls", share=is_missing.mean()))
    if parents.ploidy > 2:
        assumptions.append(Message("crosses.bivalents"))
    return assumptions
