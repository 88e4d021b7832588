"""Finds the candidates on sparse panels, and imputes them from a saved model's lines and from dense candidates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gs_core.domain.context import Context
from gs_core.domain.genotypes import Genotypes, are_missing, as_floats, blocks, stacked
from gs_core.domain.messages import Message
from gs_core.features.common.reference import Reference
from gs_core.features.data import (
    DataSpec,
    Files,
    families_by_parents,
    map_of,
    map_unit_in_heading,
    pedigree_in_files,
    sparse_among,
)
from gs_core.features.scoring.overlap import LEAST_OVERLAP
from gs_core.features.scoring.rehearsal import Rehearsal, rehearse
from gs_core.ingest.genotypes.marker_map import map_in
from gs_core.methods.genetics.linkage import Linkage, MapRules, linkage_of
from gs_core.methods.imputation.by_line import line_figures
from gs_core.methods.imputation.from_parents import DENSE
from gs_core.methods.imputation.imputer import Imputer
from gs_core.methods.imputation.panels import COVERING_SHARE, Panel, panels_of

# Tells a sparse candidate from the dense line of the same name that a saved model holds.
NAMESAKE = " (candidate)"
# The share of the work that the imputation takes, before its tests.
FILLED = 0.6


@dataclass(frozen=True, eq=False)
class SparsePanel:
    """Candidates that all lack many of a model's markers. `typed` marks those that they have."""

    lines: pd.Index
    typed: np.ndarray


@dataclass(frozen=True, eq=False)
class ImputedCandidates:
    """All candidates' `genotypes`, with the sparse ones imputed, and for each sparse panel its rehearsal, if any.

    `doubted` are the lines whose calls fit the population better than their recorded parents.
    """

    genotypes: Genotypes
    rehearsals: dict[SparsePanel, Rehearsal]
    doubted: pd.Index


def sparse_panels(candidates: Genotypes, reference: Reference) -> list[SparsePanel]:
    """Find the sparse panels among candidates that are aligned to a model's markers.

    A model that was told how to fill its gaps does so in candidates too, unless they have too few markers for that.
    """
    panels = sparse_among(panels_of(candidates.dosages), np.ones(len(candidates.markers), bool))
    return [
        SparsePanel(candidates.line_index[panel.rows], panel.typed)
        for panel in panels
        if reference.imputation == "auto" or panel.typed.mean() < LEAST_OVERLAP
    ]


def impute_candidates(
    candidates: Genotypes,
    panels: list[SparsePanel],
    reference: Reference,
    data: DataSpec,
    files: Files,
    context: Context,
) -> ImputedCandidates:
    """Impute the lines of these panels, and rehearse that on lines whose true calls are known."""
    context.progress(0)
    is_sparse = candidates.line_index.isin([line for panel in panels for line in panel.lines])
    joined = _with_donors(candidates, is_sparse, _donors(reference, panels))
    pedigree = _pedigree(data, reference, files)
    if pedigree is not None:
        own = pedigree.reindex(candidates.line_index).set_axis(joined.line_index[: len(is_sparse)]).dropna()
        pedigree = own.combine_first(pedigree)
    imputer = Imputer(joined, _linkage(data, reference, files), pedigree)

    dosages = as_floats(candidates.dosages)
    figures = []
    sparse_rows = np.flatnonzero(is_sparse)
    for block in imputer.in_blocks(sparse_rows):
        dosages[block.rows] = np.where(imputer.never_called, np.nan, block.dosages)
        figures.append(line_figures(block, imputer))
        context.progress(FILLED * (block.rows[-1] + 1) / len(dosages))
    lines = pd.concat(figures).set_axis(candidates.line_index[sparse_rows])

    testing = replace(context, stage=Message("stage.testing_imputation"))
    testing.progress(FILLED)
    families = families_by_parents(pedigree, reference.families).reindex(joined.line_index, fill_value="").to_numpy(str)
    rehearsals = {}
    for panel in panels:
        rows = candidates.rows_of(panel.lines)
        rehearsal = rehearse(imputer, Panel(rows, panel.typed), families, float(lines.loc[panel.lines, "doubt"].mean()))
        if rehearsal:
            rehearsals[panel] = rehearsal
    genotypes = replace(candidates, dosages=dosages, unrecovered=lines["unrecovered"].astype(float))
    return ImputedCandidates(genotypes, rehearsals, lines.index[lines["parents_doubted"]])


def _donors(reference: Reference, panels: list[SparsePanel]) -> Genotypes:
    """Gather those of the model's lines that have calls where the sparse candidates have none."""
    known = reference.genotypes
    if reference.relatives:
        known = _stacked(known, reference.relatives)
    shared = np.all([panel.typed for panel in panels], axis=0)
    n_shared = [(~are_missing(known.dosages[rows][:, shared])).sum(axis=1) for rows in blocks(*known.dosages.shape)]
    adds_calls = np.concatenate(n_shared) < COVERING_SHARE * known.call_rates * len(known.markers)
    return known.select(known.line_index[adds_calls])


def _with_donors(candidates: Genotypes, is_sparse: np.ndarray, donors: Genotypes) -> Genotypes:
    """Put the donors after the candidates.

    A candidate replaces the donor of its name, unless it is sparse and the donor dense, as when parents are run on the
    cheap panel beside their progeny. The donor then keeps the name, and its place in the pedigree.
    """
    names = candidates.line_index
    is_namesake = is_sparse & names.isin(donors.line_index[donors.call_rates >= DENSE])
    names = names.where(~is_namesake, names + NAMESAKE)
    others = donors.select(donors.line_index.difference(names, sort=False))
    return _stacked(replace(candidates, lines=tuple(names)), others)


def _stacked(first: Genotypes, second: Genotypes) -> Genotypes:
    """Join two sets of lines that have the same markers."""
    return replace(first, lines=(*first.lines, *second.lines), dosages=stacked(first.dosages, second.dosages))


def _pedigree(data: DataSpec, reference: Reference, files: Files) -> pd.DataFrame | None:
    """Join the pedigree given with the candidates, which counts first, to the one that the model was trained with."""
    given = pedigree_in_files(data, files)
    if given is None or reference.pedigree is None:
        return reference.pedigree if given is None else given
    return given[(given != "").any(axis=1)].combine_first(reference.pedigree)


def _linkage(data: DataSpec, reference: Reference, files: Files) -> Linkage:
    """Give the distances between the model's markers, by its own map or else by the one given with the candidates."""
    if reference.linkage is not None:
        return reference.linkage
    markers = pd.Index(reference.genotypes.markers)
    own_map = map_in(reference.genotypes)
    tables = [files.site_table("map", entry) for entry in data.map]
    if own_map is None and any(markers.isin(table.rows.index).any() for table in tables):
        given = map_of(tables, reference.genotypes, [])
        return linkage_of(given, markers, MapRules(), map_unit_in_heading(data, files))[0]
    return linkage_of(own_map, markers, MapRules())[0]
