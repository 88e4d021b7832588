"""The model that a trial's labels call for, without the entries themselves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gs_core.domain.messages import Message
from gs_core.methods.trials.layout import (
    BLOCK,
    are_complete,
    blocks_follow_families,
    grid_columns,
    has,
    plot_columns,
    positions,
)
from gs_core.methods.trials.spatial import spline_terms
from gs_core.methods.trials.terms import Term, covariate, factor, group_codes


@dataclass(frozen=True, eq=False)
class Field:
    """Each record's row, column and grid. A grid is a part of a field with coordinates of its own.

    `within` names the labels that tell grids apart.
    """

    rows: np.ndarray
    columns: np.ndarray
    grids: np.ndarray
    within: list[str]

    @classmethod
    def of(cls, plots: pd.DataFrame, axes: list[str], entry: str, candidates: list[str]) -> "Field":
        """Read the field from the two label columns in `axes`. Any of the `candidates` may tell its grids apart."""
        within = grid_columns(plots, axes, entry, candidates)
        row, column = axes
        return cls(positions(plots[row]), positions(plots[column]), group_codes(plots, within), within)

    def surface(self, plots: pd.DataFrame) -> tuple[list[Term], list[Term]]:
        """The fixed and the random terms of the splines, with a level for each grid."""
        fixed, random = spline_terms(self.rows, self.columns, self.grids)
        if self.within:
            random.insert(0, factor("grid", plots, self.within))
        return fixed, random


@dataclass(frozen=True, eq=False)
class Design:
    """A trial's terms other than its entries, and the `name` of its design.

    `fixed` has complete blocks and the plane of a spline surface, and `corrections` has crop cycles and covariates.
    `field_terms` are the random blocks, rows, columns and splines. `plot_terms` are random too, and tie the records
    of a plot together. `plot_codes` numbers each record's plot.
    """

    name: Message
    fixed: list[Term]
    field_terms: list[Term]
    plot_terms: list[Term]
    corrections: list[Term]
    plot_codes: np.ndarray
    field: Field | None
    blocks_follow_families: bool

    @property
    def n_plots(self) -> int:
        """The number of plots, each of which may have several records."""
        return int(self.plot_codes.max()) + 1


def design_of(plots: pd.DataFrame, covariates: pd.DataFrame, *, splines: bool) -> Design:
    """Build the terms that a trial's labels call for.

    Complete replicates are fixed. Incomplete blocks, rows and columns are random, and nested in them.
    """
    fixed, field_terms, incomplete_blocks = _block_terms(plots)
    field = None
    if has(plots, "row") and has(plots, "column"):
        field = Field.of(plots, ["row", "column"], "line", BLOCK)
    name = _name(plots, complete=bool(fixed), incomplete=bool(field_terms), gridded=field is not None)

    # Rows and columns are nested in grids and replicates. A spline surface spans replicates, so with splines they are
    # nested in grids only.
    nested_in = list(field.within) if field else []
    if not (splines and field):
        nested_in += ["experiment", "replicate"]
    if fixed and fixed[0].name == "block" and not splines:
        nested_in.append("block")
    for axis in ("row", "column"):
        if has(plots, axis):
            field_terms.append(factor(axis, plots, [*nested_in, axis], where=plots[axis] != ""))
    if splines and field:
        plane, smooth = field.surface(plots)
        fixed += plane
        field_terms += smooth

    corrections = [covariate(f"{trait} (covariate)", values.to_numpy()) for trait, values in covariates.items()]
    plot_labels = plot_columns(plots, "line")
    plot_terms = [factor("plot", plots, plot_labels)] if plot_labels else []
    if plots["cycle"].nunique() > 1:
        corrections.insert(0, factor("cycle", plots, ["cycle"]))
        plot_terms += repeated_measures(plots, plot_labels, "line", "entry")
    return Design(
        name=name,
        fixed=fixed,
        field_terms=field_terms,
        plot_terms=plot_terms,
        corrections=corrections,
        plot_codes=group_codes(plots, plot_labels) if plot_labels else np.arange(len(plots)),
        field=field,
        blocks_follow_families=bool(incomplete_blocks) and blocks_follow_families(plots, incomplete_blocks),
    )


def _block_terms(plots: pd.DataFrame) -> tuple[list[Term], list[Term], list[str]]:
    """The fixed and the random terms of experiments, replicates and blocks, and the labels of the finest random one.

    Only the coarsest grouping can be fixed, and only if it is complete.
    """
    fixed: list[Term] = []
    random: list[Term] = []
    finest_random = []
    for depth, label in enumerate(BLOCK, start=1):
        if plots[label].nunique() < 2:
            continue
        labels = BLOCK[:depth]
        term = factor(label, plots, labels, where=plots[label] != "")
        if not fixed and not random and are_complete(plots, labels, "line"):
            fixed.append(term)
        else:
            random.append(term)
            finest_random = labels
    return fixed, random, finest_random


def repeated_measures(plots: pd.DataFrame, plot_labels: list[str], entry: str, entry_term: str) -> list[Term]:
    """The random terms that several harvests add to a plot term. `entry` is the column of the `entry_term`."""
    terms = [factor(f"{entry_term} × cycle", plots, [entry, "cycle"])]
    if has(plots, "replicate"):
        terms.append(factor("replicate × cycle", plots, ["trial", "experiment", "replicate", "cycle"]))
    if has(plots, "plant"):
        terms += [
            factor("plot × cycle", plots, [*plot_labels, "cycle"]),
            factor("plant", plots, [*plot_labels, "plant"]),
        ]
    return terms


def _name(plots: pd.DataFrame, *, complete: bool, incomplete: bool, gridded: bool) -> Message:
    """Name the design, from its kinds of blocks and the number of plots that its entries have."""
    n_plots = plots.drop_duplicates(["line", *BLOCK, "plot", "row", "column"])["line"].value_counts()
    if n_plots.median() == 1 and (incomplete or gridded):
        by_most_plots = {1: Message("design.unreplicated"), 2: Message("design.partly_replicated")}
        kind = by_most_plots.get(n_plots.max(), Message("design.augmented"))
        # Where the checks are marked, the question is only whether any other entry is repeated.
        is_check = n_plots.index.isin(plots.loc[plots["is_check"], "line"])
        if n_plots[is_check].max() > 1 and n_plots[~is_check].max() <= 2:
            has_repeated_tests = n_plots[~is_check].max() == 2
            kind = Message("design.partly_replicated") if has_repeated_tests else Message("design.augmented")
    elif incomplete:
        kind = Message("design.resolvable") if complete else Message("design.incomplete_blocks")
    else:
        kind = Message("design.complete_blocks") if complete else Message("design.no_blocks")
    return Message("design.with_rows_and_columns", kind=kind) if gridded else kind
