"""Figures of weather, of attention, and of lines across environments."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import scipy
from plotly.subplots import make_subplots

from gs_core.features.common.style import BLUE, DIVERGING, GREY, ORANGE, VERMILION, new_figure, plain, scatter_type
from gs_core.methods.selection.stability import Biplot

DAYS = "Days from planting"


def _heatmap(table: pd.DataFrame, **look: object) -> go.Heatmap:
    labels = {"x": [plain(name) for name in table.columns], "y": [plain(name) for name in table.index]}
    return go.Heatmap(**labels, z=table.to_numpy(float), name="", hoverongaps=False, zhoverformat=".3g", **look)


def _as_grid(figure: go.Figure) -> go.Figure:
    figure.update_xaxes(type="category", showgrid=False)
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def weather_grid(values: pd.DataFrame) -> go.Figure:
    """Environments × windows of one variable. Gaps stay blank."""
    figure = new_figure(DAYS, "", height=min(700, 140 + 16 * len(values)))
    return _as_grid(figure.add_trace(_heatmap(values, colorscale="Viridis", colorbar={"thickness": 10})))


def resemblance_grid(resemblance: pd.DataFrame) -> go.Figure:
    """In an order that puts similar environments side by side."""
    order = scipy.cluster.hierarchy.leaves_list(scipy.cluster.hierarchy.linkage(resemblance.to_numpy(), "average"))
    figure = new_figure("", "", height=min(700, 240 + 14 * len(order)))
    look = {"colorscale": DIVERGING, "zmin": -1, "zmax": 1, "colorbar": {"thickness": 10}}
    return _as_grid(figure.add_trace(_heatmap(resemblance.iloc[order, order], **look)))


def attention_map(
    weights: pd.DataFrame, weather: pd.DataFrame, variable: str, losses: pd.DataFrame | None
) -> go.Figure:
    """Items × windows, above one variable's weather and the accuracy lost when each window is hidden.

    `weather` is by window, with value, low and high. `losses` has gain, low and high in the same order.
    """
    heights = [max(220, 20 * len(weights)), 130, *[130] * (losses is not None)]
    figure = make_subplots(len(heights), shared_xaxes=True, row_heights=heights, vertical_spacing=0.04)
    figure.update_layout(new_figure("", "", sum(heights) + 100).layout, showlegend=False)
    share = heights[0] / sum(heights) * 0.92
    bar = {"thickness": 10, "len": share, "y": 1, "yanchor": "top", "tickformat": ".1%"}
    figure.add_trace(_heatmap(weights, colorscale="Viridis", colorbar=bar), 1, 1)
    x = [plain(name) for name in weights.columns]
    edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    figure.add_scatter(x=x, y=weather["low"], **edge, row=2, col=1)
    figure.add_scatter(x=x, y=weather["high"], **edge, fill="tonexty", fillcolor="rgba(140,140,140,0.25)", row=2, col=1)
    figure.add_scatter(x=x, y=weather["value"], mode="lines+markers", line_color=VERMILION, name="", row=2, col=1)
    figure.update_yaxes(title=plain(variable).replace(" ", "<br>", 1), row=2, col=1)
    if losses is not None:
        figure.add_bar(x=x, y=losses["gain"], error_y=_reach(losses), marker_color=BLUE, name="", row=3, col=1)
        figure.update_yaxes(title="r lost when<br>hidden", row=3, col=1)
    figure.update_yaxes(type="category", autorange="reversed", showgrid=False, row=1, col=1)
    return figure.update_xaxes(type="category").update_xaxes(title=DAYS, tickangle=-90, row=len(heights), col=1)


def _reach(losses: pd.DataFrame) -> dict[str, object]:
    return {"array": losses["high"] - losses["gain"], "color": GREY, "thickness": 1, "width": 0}


def losses_by_variable(losses: pd.DataFrame) -> go.Figure:
    figure = new_figure("r lost", "", height=max(220, 20 * len(losses)) + 80)
    figure.add_bar(
        y=losses["item"].map(plain),
        x=losses["gain"],
        error_x=_reach(losses),
        orientation="h",
        marker_color=BLUE,
        name="",
    )
    return figure.update_yaxes(type="category", autorange="reversed")


def _lines(x: pd.Series, y: pd.Series, names: Sequence[str]) -> go.Scatter:
    marker = {"color": BLUE, "size": 5, "opacity": 0.5}
    hover = {"text": [plain(name) for name in names], "hovertemplate": "%{text}<br>%{x:.4g}, %{y:.3g}<extra></extra>"}
    return scatter_type(len(x))(x=x, y=y, mode="markers", name="Lines", marker=marker, **hover)


def stability_plot(stability: pd.DataFrame, trait: str) -> go.Figure:
    figure = new_figure(f"Mean {trait}, predicted", "Slope on the environment's mean", 420)
    figure.add_trace(_lines(stability["mean"], stability["slope"], stability["line"]))
    return figure.add_hline(1, line={"color": GREY, "dash": "dot", "width": 1})


def gge_biplot(biplot: Biplot) -> go.Figure:
    """The lines at the polygon's corners win in the environments that point their way."""
    lines, places = biplot.lines, biplot.environments
    figure = new_figure(f"Axis 1 ({biplot.shares[0]:.0%})", f"Axis 2 ({biplot.shares[1]:.0%})", 560)
    figure.add_trace(_lines(lines[0], lines[1], lines.index))
    if len(lines) > 2 and np.linalg.matrix_rank(lines - lines.mean(), rtol=1e-4) == 2:
        vertices = scipy.spatial.ConvexHull(lines.to_numpy()).vertices
        corners = lines.iloc[np.append(vertices, vertices[0])]
        look = {"mode": "lines+text", "textposition": "top center", "line": {"color": GREY, "width": 1}}
        figure.add_scatter(x=corners[0], y=corners[1], text=corners.index.map(plain), name="Outermost lines", **look)
    marker = {"color": ORANGE, "symbol": "diamond", "size": 9}
    mode = "markers+text" if len(places) <= 15 else "markers"
    look = {"mode": mode, "textposition": "bottom center", "marker": marker, "hoverinfo": "text"}
    figure.add_scatter(x=places[0], y=places[1], text=places.index.map(plain), name="Environments", **look)
    return figure.update_xaxes(zeroline=True).update_yaxes(zeroline=True, scaleanchor="x")
