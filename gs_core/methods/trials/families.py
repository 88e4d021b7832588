"""Family effects by REML and BLUP, in the model of Resende (2007) that Brasileiro et al. (2015) use for sugarcane."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from gs_core.domain.errors import InputError
from gs_core.domain.messages import Message
from gs_core.domain.plants import POSITION
from gs_core.domain.traits import Target
from gs_core.methods.mixed.intervals import NORMAL_REACH
from gs_core.methods.trials.design import repeated_measures
from gs_core.methods.trials.layout import BLOCK, are_complete, has, plot_columns
from gs_core.methods.trials.model import MixedFit, fit_model
from gs_core.methods.trials.single import FAMILY, entry_terms
from gs_core.methods.trials.terms import Term, factor, group_codes

SITE = "environment"
PLOT_LABELS = [SITE, *BLOCK, "plot", "family"]


def fit_families(plots: pd.DataFrame, on_step: Callable[[], None] = lambda: None) -> MixedFit:
    """Fit families as random, beside fixed replicates within sites and whatever else the labels call for.

    `plots` has a family for every record. That of a check is its own name.
    """
    if plots.loc[~plots["is_check"], "family"].nunique() < 2:
        raise InputError(Message("families.too_few"))
    if plots.groupby(SITE)["family"].nunique().max() == 1:
        raise InputError(Message("families.each_alone"))
    replicate = "replicate"
    if not has(plots, "replicate") and are_complete(plots, ["experiment", "block"], "family", [SITE]):
        replicate = "block"
    checks, families = entry_terms(plots, "family", FAMILY)
    fixed = [factor("replicate within site" if has(plots, replicate) else "site", plots, [SITE, replicate])]
    random = [families]
    if plots[~plots["is_check"]].groupby("family")[SITE].nunique().max() > 1:
        random.append(factor("family × site", plots, ["family", SITE]))
    elif plots[plots["is_check"]].groupby("family")[SITE].nunique().max() > 1:
        # As in a single trial, a family that stood at one site cannot be told from its response to that site.
        random.append(factor("check × site", plots, ["family", SITE], plots["is_check"]))
    blocks = factor("block", plots, ["trial", *BLOCK])
    if not blocks.groups_as(fixed[0]):
        random.append(blocks)
    plot_labels = family_plot(plots)
    random += _rows_and_columns(plots, plot_labels)
    if plot_labels:
        random.append(factor("plot", plots, plot_labels))
    if plots["cycle"].nunique() > 1:
        fixed.append(factor("cycle within site", plots, [SITE, "cycle"]))
        random += repeated_measures(plots, plot_labels, "family", FAMILY)
    fit = fit_model(plots["value"].to_numpy(float), [*fixed, *checks], random, on_step=on_step)
    one_plot_each = bool(plot_labels) and group_codes(plots, plot_labels).max() < plots["family"].nunique()
    if FAMILY not in fit or one_plot_each:
        raise InputError(Message("families.confounded"))
    return fit


def _rows_and_columns(plots: pd.DataFrame, plot_labels: list[str]) -> list[Term]:
    """The rows and columns within replicates, if they are those of whole plots and not of single plants."""
    if len(_axes(plots)) < len(POSITION):
        return []
    if plot_labels and plots.groupby(plot_labels)[POSITION].nunique().max(axis=None) > 1:
        return []
    within = ["trial", "experiment", "replicate"]
    return [factor(axis, plots, [*within, axis], where=plots[axis] != "") for axis in POSITION]


def family_plot(plots: pd.DataFrame) -> list[str]:
    """The labels that the records of one plot share. Empty if every record is a plot.

    In a blocked trial, trees with positions of their own still share their family's plot.
    """
    if has(plots, "block") or has(plots, "replicate"):
        plots = plots.assign(row="", column="")
    return plot_columns(plots, "family")


def family_table(fit: MixedFit, term: str, target: Target, set_aside: Collection[str] = ()) -> pd.DataFrame:
    """The families' effects with 95% limits, best first. With no variance between families there are no ranks.

    Any optimum of the `target` is a deviation, as the effects are. `set_aside` names families that lost records to the
    screening. One that has none left is predicted at the mean.
    """
    blups = fit.blups(term)
    unknown = {"blup": 0.0, "pev": fit.variances[term] or np.nan, "reliability": 0.0}
    blups = blups.reindex(blups.index.union(pd.Index(set_aside, dtype=str).unique())).fillna(unknown)
    effect = blups["blup"]
    half_width = NORMAL_REACH * np.sqrt(blups["pev"])
    columns = {"family": blups.index, "effect": effect, "reliability": blups["reliability"]}
    table = pd.DataFrame(columns | {"low": effect - half_width, "high": effect + half_width}).reset_index(drop=True)
    # Rounded, so that equal families follow their names and not the last digit.
    merit = (target.merits(table["effect"]) / fit.scale).round(10)
    ranks = merit.rank(method="first", ascending=False).where(np.full(len(table), fit.variances[term] > 0))
    table.insert(0, "rank", ranks.astype("Int64"))
    return table.sort_values("rank", kind="stable", ignore_index=True)


def plot_table(plots: pd.DataFrame, fit: MixedFit) -> pd.DataFrame:
    """Each plot's effect: its BLUP or, where a plot has one record, its residual.

    If the trial has rows and columns, a plot has those that all its records share.
    """
    effects = fit.contribution(["plot"]) if "plot" in fit else fit.residuals
    rows = plots.assign(effect=effects)[~plots["is_check"]]
    by_plot = rows.groupby(PLOT_LABELS)
    table = by_plot.agg(effect=("effect", "mean"), records=("effect", "size"))
    for axis in _axes(rows):
        table[axis] = by_plot[axis].first().where(by_plot[axis].nunique() == 1, "")
    return table.reset_index()


def _axes(plots: pd.DataFrame) -> list[str]:
    """Those of row and column that the trial has."""
    return [axis for axis in POSITION if has(plots, axis)]


def plant_table(plots: pd.DataFrame, fit: MixedFit) -> pd.DataFrame | None:
    """Each plant's deviation from what its family and place predict. None unless the records are of plants."""
    deviations = fit.contribution(["plant"]) if "plant" in fit else fit.residuals
    rows = plots.assign(deviation=deviations)[~plots["is_check"]]
    lines_name_plants = bool((rows["line"] != rows["family"]).any())
    if not _are_of_plants(rows, fit, lines_name_plants=lines_name_plants):
        return None
    if has(rows, "plant") and "plant" in fit:
        rows = rows.drop_duplicates([*PLOT_LABELS, "line", "plant"])
    if lines_name_plants:
        names = rows["line"]
    else:
        names = rows["plant"].mask(rows["plant"] == "", "row " + rows["file_row"].astype(str))
    return rows.assign(plant=names)[[*PLOT_LABELS, "plant", "value", "deviation", *_axes(rows)]].reset_index(drop=True)


def _are_of_plants(rows: pd.DataFrame, fit: MixedFit, *, lines_name_plants: bool) -> bool:
    """Whether the records are of single plants that can be told apart."""
    if has(rows, "plant"):
        # If each plot has one number, and a family's plots repeat it, the column counts plants instead of naming them.
        repeats = rows["plant"].nunique() > 1 and rows.duplicated([SITE, "family", "plant"]).any()
        return "plot" in fit or not repeats
    if rows["cycle"].nunique() > 1:
        return False
    return rows["line"].is_unique if lines_name_plants else "plot" in fit
