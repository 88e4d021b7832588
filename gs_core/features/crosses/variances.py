"""The variance among each cross's progeny, from a project's genotypes and map, with what had to be assumed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.genotypes import as_floats
from gs_core.domain.messages import Message
from gs_core.features.crosses.population import Population
from gs_core.features.crosses.spec import CrossesSpec
from gs_core.features.data import Files, haplotypes_of, map_unit_in_heading
from gs_core.methods.genetics.linkage import Linkage, linkage_of
from gs_core.methods.selection.crosses.usefulness import default_progeny, has_valid_variance
from gs_core.methods.selection.crosses.variance import Parents, Progeny, progeny_variances

SD_OF_PREDICTIONS = Message("crosses.sd_of_predictions")


@dataclass(frozen=True, eq=False)
class CrossVariances:
    """`matrix` is parents × parents, and NaN where a cross has no valid variance.

    `parent_calls` has the heterozygosity and call rate of the genotyped parents, if there are marker effects.
    """

    matrix: np.ndarray
    parent_calls: pd.DataFrame
    progeny: Progeny | None
    assumptions: tuple[Message, ...]


def cross_variances(
    spec: CrossesSpec,
    population: Population,
    files: Files,
    names: pd.Index,
    effects: pd.Series | None,
    notes: list[Message],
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

    parents = _parent_genotypes(genotyped, population, files)
    progeny = spec.progeny or default_progeny(parents)
    unit = map_unit_in_heading(spec.data, files)
    linkage, map_assumptions = linkage_of(population.dataset.marker_map, effects.index, spec.map, unit)
    is_valid = has_valid_variance(parents, genotyped, linkage, progeny, notes, rough=spec.rough_sd)
    assumptions: tuple[Message, ...] = ()
    if is_valid.sum() > 1:
        variances = progeny_variances(parents, effects.to_numpy(), linkage, progeny)
        matrix[np.ix_(is_genotyped, is_genotyped)] = np.where(is_valid[:, None] & is_valid, variances, np.nan)
        assumptions = (SD_OF_PREDICTIONS, *map_assumptions, *_assumptions_on_genotypes(parents, linkage))
    call_rates = 1 - np.isnan(parents.calls).mean(axis=1)
    parent_calls = pd.DataFrame({"heterozygosity": parents.heterozygosity, "call_rate": call_rates}, genotyped)
    return CrossVariances(matrix, parent_calls, progeny, assumptions)


def _parent_genotypes(names: pd.Index, population: Population, files: Files) -> Parents:
    """Gather the parents' calls, imputed dosages and phase at the markers that the model used."""
    genotypes = population.calls(names)
    return Parents(
        dosages=population.markers(names).select(names).centred(),
        calls=as_floats(genotypes.dosages),
        ploidy=genotypes.ploidy,
        haplotypes=haplotypes_of(genotypes, population.data, files),
    )


def _assumptions_on_genotypes(parents: Parents, linkage: Linkage) -> list[Message]:
    """List what the variances assume about unplaced markers, phase, missing calls and polyploid meiosis."""
    assumptions = []
    if not linkage.placed.all():
        assumptions.append(Message("crosses.unplaced_markers", count=(~linkage.placed).sum()))
    if parents.haplotypes is not None:
        assumptions.append(Message("crosses.phase_from_vcf"))
    if parents.unphased.any():
        assumptions.append(Message("crosses.unphased_calls", share=parents.unphased.mean()))
    is_missing = np.isnan(parents.calls)
    if is_missing.any():
        assumptions.append(Message("crosses.missing_calls", share=is_missing.mean()))
    if parents.ploidy > 2:
        assumptions.append(Message("crosses.bivalents"))
    return assumptions
