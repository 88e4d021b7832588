"""Figures for families, their quotas and a selector of plants."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import tr, tr_as
from gs_core.features.common.style import BLUE, GREY, ORANGE, PALETTE, new_figure, plain
from gs_core.methods.selection.plants.scores import roc_curve

DASHES = ("solid", "dash", "dot", "dashdot")
MOST_BINS = 25
MOST_FAMILIES = 150


def family_effects(families: pd.DataFrame, label: str, checks: pd.DataFrame, optimum: float | None) -> go.Figure:
    """Draw the best families' effects with their 95% intervals, after the checks. `optimum` is a deviation too."""
    rows = families.head(MOST_FAMILIES)
    axis_title = tr("Family, best first")
    if len(rows) < len(families):
        axis_title = tr("The best {most} of {total:,} families", most=MOST_FAMILIES, total=len(families))
    figure = new_figure(axis_title, tr("Effect on {trait}", trait=label))
    error_bars = {"array": rows["high"] - rows["effect"], "color": GREY, "thickness": 1, "width": 0}
    if len(checks):
        marker = {"color": ORANGE, "symbol": "diamond", "size": 9}
        names = checks["family"].map(plain)
        figure.add_scatter(x=names, y=checks["effect"], mode="markers", marker=marker, name=tr("Checks and parents"))
    names = rows["family"].map(plain)
    figure.add_scatter(
        x=names, y=rows["effect"], error_y=error_bars, mode="markers", marker_color=BLUE, name=tr("Families")
    )
    if optimum is not None:
        figure.add_hline(optimum, line={"color": ORANGE, "dash": "dash", "width": 1}, annotation_text=tr("Optimum"))
    figure.add_hline(0, line={"color": GREY, "dash": "dot", "width": 1})
    return figure.update_xaxes(type="category").update_yaxes(hoverformat=".4g")


def plants_by_method(counts: pd.DataFrame) -> go.Figure:
    """Draw how many plants the quotas and individual BLUP each take from each family."""
    figure = new_figure(tr("Family, best first"), tr("Plants taken"), height=320)
    for column, name, colour in (("blupis", tr("Quota (BLUPIS)"), BLUE), ("blupi", tr("By individual BLUP"), ORANGE)):
        figure.add_bar(x=counts.index.map(plain), y=counts[column], name=name, marker_color=colour)
    return figure.update_xaxes(type="category")


def roc_curves(predictions: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Draw a ROC curve for each selector, from its held-out predictions."""
    figure = new_figure(
        tr("Share of your discards that it selects"), tr("Share of your selections that it selects"), 420
    )
    figure.add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", name=tr_as("by luck", "Chance"), line={"color": GREY, "width": 1}
    )
    for (name, rows), colour, dash in zip(predictions.items(), PALETTE, DASHES, strict=False):
        curve = roc_curve(rows["selected"], rows["probability"])
        line = {"color": colour, "dash": dash}
        figure.add_scatter(x=curve["false_select_rate"], y=curve["recall"], mode="lines", name=name, line=line)
    return figure.update_layout(xaxis_hoverformat=".2f", yaxis_hoverformat=".2f")


def histograms_by_class(values: pd.Series, classes: pd.Series, trait: str) -> go.Figure:
    """Stack a trait's histograms, with classes in order of their means. Scores and counts get a bar a value."""
    bar_positions = values
    if values.nunique() > MOST_BINS:
        edges = np.histogram_bin_edges(values, MOST_BINS)
        centres = (edges[1:] + edges[:-1]) / 2
        bar_positions = pd.Series(centres[np.digitize(values, edges[1:-1])], index=values.index)
    figure = new_figure(trait, tr("Plants"), height=300)
    for name in values.groupby(classes).mean().sort_values().index:
        counts = bar_positions[classes == name].value_counts()
        figure.add_bar(x=counts.index, y=counts, name=plain(name))
    return figure.update_layout(barmode="stack", showlegend=True, legend_traceorder="normal")
