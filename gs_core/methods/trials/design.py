"""The model that a trial's labels call for, without the entries themselves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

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
    """Where each record lies. `within` names the labels that tell grids apart."""

    rows: np.ndarray
    columns: np.ndarray
    grids: np.ndarray
    within: list[str]

    @classmethod
    def of(cls, plots: pd.DataFrame, spot: list[str], entry: str, candidates: list[str]) -> "Field":
        within = grid_columns(plots, spot, entry, candidates)
        return cls(positions(plots[spot[0]]), positions(plots[spot[1]]), group_codes(plots, within), within)

    def surface(self, plots: pd.DataFrame) -> tuple[list[Term], list[Term]]:
        """The fixed and the random terms of the splines, with a level for each grid."""
        fixed, random = spline_terms(self.rows, self.columns, self.grids)
        return fixed, [factor("grid", plots, self.within), *random] if self.within else random


@dataclass(frozen=True, eq=False)
class Design:
    """`ground` terms are those of the field, and `repeats` those that tie the records of a plot together."""

    name: str
    fixed: list[Term]
    ground: list[Term]
    repeats: list[Term]
    corrections: list[Term]
    plot_codes: np.ndarray
    field: Field | None
    follows_families: bool


def design_of(plots: pd.DataFrame, covariates: pd.DataFrame, *, splines: bool) -> Design:
    """Complete replicates are fixed. Incomplete blocks, rows and columns are random, and nested in them."""
    fixed: list[Term] = []
    ground: list[Term] = []
    incomplete = []
    for depth, label in enumerate(BLOCK, start=1):
        if plots[label].nunique() > 1:
            term = factor(label, plots, BLOCK[:depth], plots[label] != "")
            if not fixed and not ground and are_complete(plots, BLOCK[:depth], "line"):
                fixed.append(term)
            else:
                ground.append(term)
                incomplete = BLOCK[:depth]
    field = None
    if has(plots, "row") and has(plots, "column"):
        field = Field.of(plots, ["row", "column"], "line", BLOCK)
    name = _name(plots, complete=bool(fixed), incomplete=bool(ground), gridded=field is not None)
    nesting = (field.within if field else []) + ([] if splines and field else ["experiment", "replicate"])
    if fixed and fixed[0].name == "block" and not splines:
        nesting.append("block")
    ground += [
        factor(axis, plots, [*nesting, axis], plots[axis] != "") for axis in ("row", "column") if has(plots, axis)
    ]
    if splines and field:
        plane, smooth = field.surface(plots)
        fixed, ground = fixed + plane, ground + smooth
    corrections = [covariate(f"{name} (covariate)", values.to_numpy()) for name, values in covariates.items()]
    cell, repeats = plot_columns(plots, "line"), []
    if cell:
        repeats.append(factor("plot", plots, cell))
    if plots["cycle"].nunique() > 1:
        corrections.insert(0, factor("cycle", plots, ["cycle"]))
        repeats += repeated_measures(plots, cell, "line", "entry")
    plot_codes = group_codes(plots, cell) if cell else np.arange(len(plots))
    follows = bool(incomplete) and blocks_follow_families(plots, incomplete)
    return Design(name, fixed, ground, repeats, corrections, plot_codes, field, follows)


def repeated_measures(plots: pd.DataFrame, cell: list[str], entry: str, called: str) -> list[Term]:
    """What several harvests add to a plot term."""
    terms = [factor(f"{called} × cycle", plots, [entry, "cycle"])]
    if has(plots, "replicate"):
        terms.append(factor("replicate × cycle", plots, ["trial", "experiment", "replicate", "cycle"]))
    if has(plots, "plant"):
        terms += [factor("plot × cycle", plots, [*cell, "cycle"]), factor("plant", plots, [*cell, "plant"])]
    return terms


def _name(plots: pd.DataFrame, *, complete: bool, incomplete: bool, gridded: bool) -> str:
    places = plots.drop_duplicates(["line", *BLOCK, "plot", "row", "column"])["line"].value_counts()
    if places.median() == 1 and (incomplete or gridded):
        kind = "augmented" if places.max() > 2 else "partly replicated" if places.max() == 2 else "unreplicated"
    elif incomplete:
        kind = "incomplete blocks in replicates" if complete else "incomplete blocks"
    else:
        kind = "complete blocks" if complete else "no blocks"
    return f"{kind}, rows and columns" if gridded else kind
