"""Figures for a selector of plants."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.features.common.style import GREY, PALETTE, new_figure, plain
from gs_core.methods.selection.plants.scores import roc_curve

DASHES = ("solid", "dash", "dot", "dashdot")
MOST_BINS = 25


def roc_curves(predictions: Mapping[str, pd.DataFrame]) -> go.Figure:
    """A curve for each name's held-out predictions."""
    figure = new_figure("Share of your discards that it selects", "Share of your selections that it selects", 420)
    figure.add_scatter(x=[0, 1], y=[0, 1], mode="lines", name="Chance", line={"color": GREY, "width": 1})
    for (name, rows), colour, dash in zip(predictions.items(), PALETTE, DASHES, strict=False):
        curve, line = roc_curve(rows["selected"], rows["probability"]), {"color": colour, "dash": dash}
        figure.add_scatter(x=curve["false_select_rate"], y=curve["recall"], mode="lines", name=name, line=line)
    return figure.update_layout(xaxis_hoverformat=".2f", yaxis_hoverformat=".2f")


def histograms_by_class(values: pd.Series, classes: pd.Series, trait: str) -> go.Figure:
    """Stacked, with the classes in the order of their means. Scores and counts get a bar for each value."""
    places = values
    if values.nunique() > MOST_BINS:
        edges = np.histogram_bin_edges(values, MOST_BINS)
        places = pd.Series(((edges[1:] + edges[:-1]) / 2)[np.digitize(values, edges[1:-1])], index=values.index)
    figure = new_figure(trait, "Plants", height=300)
    for name in values.groupby(classes).mean().sort_values().index:
        counts = places[classes == name].value_counts()
        figure.add_bar(x=counts.index, y=counts, name=plain(name))
    return figure.update_layout(barmode="stack", showlegend=True, legend_traceorder="normal")
