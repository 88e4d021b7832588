"""The plots of an imputation's accuracy."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import phrase, tr
from gs_core.features.common.style import BLUE, VERMILION, new_figure, plain

SERIES = {False: (phrase("as the rest"), BLUE, ""), True: (phrase("did badly"), VERMILION, "/")}


def accuracy_by_chromosome(chromosomes: pd.DataFrame) -> go.Figure:
    """Plot each chromosome's correlation with the hidden calls, within families if there are any."""
    column = "r_within_families" if chromosomes["r_within_families"].notna().any() else "r"
    figure = new_figure(
        tr("Chromosome"), tr("Correlation within families") if column != "r" else tr("Correlation"), 300
    )
    for did_badly, rows in chromosomes.groupby("did_badly"):
        name, colour, pattern = SERIES[bool(did_badly)]
        figure.add_bar(
            x=rows["chromosome"].map(plain),
            y=rows[column],
            name=tr(name),
            marker={"color": colour, "pattern": {"shape": pattern}},
            hovertemplate="%{x}: %{y:.3f}<extra></extra>",
        )
    figure.update_xaxes(type="category", categoryarray=list(chromosomes["chromosome"].map(plain)))
    figure.update_yaxes(range=[0, 1])
    return figure.update_layout(barmode="overlay")


def accuracy_by_line(lines: pd.DataFrame) -> go.Figure:
    """Plot how many of these lines have each expected accuracy."""
    figure = new_figure(tr("Expected accuracy"), tr("Lines"), 300)
    for did_badly, rows in lines.groupby("did_badly"):
        name, colour, pattern = SERIES[bool(did_badly)]
        counts = rows["accuracy"].round(2).value_counts()
        marker = {"color": colour, "pattern": {"shape": pattern}}
        figure.add_bar(x=counts.index, y=counts, width=0.01, name=tr(name), marker=marker)
    return figure.update_layout(barmode="stack")


def accuracy_by_size(sizes: pd.DataFrame) -> go.Figure:
    """Plot the simulated accuracy of panels of several sizes."""
    figure = new_figure(tr("Markers in the panel"), tr("Correlation within families"), 300)
    hover = tr("{markers} markers: {accuracy}", markers="%{x}", accuracy="%{y:.3f}") + "<extra></extra>"
    figure.add_scatter(x=sizes["markers"], y=sizes["accuracy"], mode="lines+markers", hovertemplate=hover)
    return figure.update_xaxes(tickvals=sizes["markers"])
