"""Keeps trials of whole families and trials of their clones out of each other's rankings.

A family's plot holds unselected seedlings, and a clone's plot one selected genotype. Among lines, a family would be
ranked as if it were a clone. Among families, the chosen clones would flatter their family.
"""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from gs_core.domain.messages import Message
from gs_core.domain.phenotypes import CANDIDATE, Phenotypes
from gs_core.features.data.stated import with_values


def whole_family_plots(phenotypes: Phenotypes) -> pd.Series:
    """Mark the plots whose entry is a family, in the trials where that holds for most candidates' plots."""
    plots = phenotypes.plots
    is_candidate = _is_candidate(phenotypes)
    is_family = is_candidate & (plots["line"] == plots["family"])
    return is_family & (is_family.groupby(plots["trial"]).transform("sum") > _in_trial(is_candidate, plots) / 2)


def family_stage(phenotypes: Phenotypes) -> pd.Series:
    """Mark the plots of whole families and, in trials that have no other candidates, those of the checks."""
    is_family = whole_family_plots(phenotypes)
    return _with_their_checks(is_family, _is_candidate(phenotypes) & ~is_family, phenotypes.plots)


def clone_stage(phenotypes: Phenotypes, clones: Collection[str]) -> pd.Series:
    """Mark the plots of these clones as candidates and, in their trials without whole families, all other plots."""
    is_clone = _is_candidate(phenotypes) & phenotypes.plots["line"].isin(clones)
    return _with_their_checks(is_clone, whole_family_plots(phenotypes), phenotypes.plots)


def _is_candidate(phenotypes: Phenotypes) -> pd.Series:
    return phenotypes.plots["line"].map(phenotypes.lines["entry_type"]) == CANDIDATE


def _in_trial(is_marked: pd.Series, plots: pd.DataFrame) -> pd.Series:
    """Count, for each plot, the marked plots of its trial."""
    return is_marked.groupby(plots["trial"]).transform("sum")


def _with_their_checks(is_marked: pd.Series, is_other_stage: pd.Series, plots: pd.DataFrame) -> pd.Series:
    """Extend the marks to whole trials, except those that also hold the other stage."""
    return is_marked | ((_in_trial(is_marked, plots) > 0) & (_in_trial(is_other_stage, plots) == 0))


def at_one_stage(
    phenotypes: Phenotypes, clones: Collection[str], *, for_families: bool
) -> tuple[Phenotypes, dict[Message, set[str]]]:
    """Give the records for a ranking of families, or for one of lines, and a note with the traits that it concerns.

    The former lack the plots of clones. The latter keep the plots of whole families, but not their values, for any
    trait that the clones have too.
    """
    plots = phenotypes.plots
    values = phenotypes.values
    is_clones = clone_stage(phenotypes, clones)
    if is_clones.all() or not is_clones.any():
        return phenotypes, {}
    of_clones = values.columns[values[is_clones].notna().any()]
    if for_families:
        kept = values[~is_clones].dropna(axis=1, how="all")
        problems = {trait: Message("clones.trait_of_clones", trait=trait) for trait in values if trait not in kept}
        note = Message("clones.not_among_families", trials=plots.loc[is_clones, "trial"].unique())
        without_clones = replace(with_values(phenotypes, kept), problems=phenotypes.problems | problems)
        return without_clones, {note: set(of_clones)}
    is_families = family_stage(phenotypes)
    shared = of_clones[values.loc[is_families, of_clones].notna().any()]
    if shared.empty:
        return phenotypes, {}
    values = values.copy()
    values.loc[is_families, shared] = float("nan")
    note = Message("clones.families_not_among_lines", trials=plots.loc[is_families, "trial"].unique())
    return with_values(phenotypes, values), {note: set(shared)}
