"""Figures of weather, of attention, and of lines across environments."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import scipy
from plotly.subplots import make_subplots

from gs_core.domain.messages import phrase, tr
from gs_core.features.common.labels import label_positions
from gs_core.features.common.style import BLUE, DIVERGING, GREY, ORANGE, VERMILION, new_figure, plain, scatter_type
from gs_core.features.prediction.units import with_unit
from gs_core.methods.selection.stability import Biplot

DAYS = phrase("Days from planting")
# The height in pixels of each panel beneath an attention map.
PANEL_HEIGHT = 130
# The width and the height that the points of a biplot span on a small screen.
BIPLOT_PIXELS = np.array([800, 400])
MOST_LABELLED_ENVIRONMENTS = 15


def weather_grid(values: pd.DataFrame) -> go.Figure:
    """Draw one weather variable as a heat map of environments × windows. Gaps stay blank."""
    figure = new_figure(tr(DAYS), "", height=min(700, 140 + 16 * len(values)))
    figure.add_trace(_heatmap(values, colorscale="Viridis", colorbar={"thickness": 10}))
    return _with_category_axes(figure)


def resemblance_grid(resemblance: pd.DataFrame) -> go.Figure:
    """Draw the resemblance between environments as a heat map, ordered so that similar ones stand side by side."""
    tree = scipy.cluster.hierarchy.linkage(resemblance.to_numpy(), "average")
    order = scipy.cluster.hierarchy.leaves_list(tree)
    ordered = resemblance.iloc[order, order]
    figure = new_figure("", "", height=min(700, 240 + 14 * len(order)))
    figure.add_trace(_heatmap(ordered, colorscale=DIVERGING, zmin=-1, zmax=1, colorbar={"thickness": 10}))
    return _with_category_axes(figure)


def attention_map(
    weights: pd.DataFrame, weather: pd.DataFrame, variable: str, losses: pd.DataFrame | None
) -> go.Figure:
    """Draw attention `weights` as items × windows, above a variable's weather and the r lost by hiding each window.

    `weather` has value, low and high by window. `losses` has gain, low and high in the same order.
    """
    map_height = max(220, 20 * len(weights))
    heights = [map_height, PANEL_HEIGHT]
    if losses is not None:
        heights.append(PANEL_HEIGHT)
    figure = make_subplots(rows=len(heights), shared_xaxes=True, row_heights=heights, vertical_spacing=0.04)
    figure.update_layout(new_figure("", "", sum(heights) + 100).layout, showlegend=False)
    bar_length = map_height / sum(heights) * 0.92
    colour_bar = {"thickness": 10, "len": bar_length, "y": 1, "yanchor": "top", "tickformat": ".1%"}
    figure.add_trace(_heatmap(weights, colorscale="Viridis", colorbar=colour_bar), row=1, col=1)

    windows = [plain(name) for name in weights.columns]
    band = {"x": windows, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "row": 2, "col": 1}
    figure.add_scatter(y=weather["low"], **band)
    figure.add_scatter(y=weather["high"], fill="tonexty", fillcolor="rgba(140,140,140,0.25)", **band)
    figure.add_scatter(x=windows, y=weather["value"], mode="lines+markers", line_color=VERMILION, name="", row=2, col=1)
    figure.update_yaxes(title=plain(variable).replace(" ", "<br>", 1), row=2, col=1)
    if losses is not None:
        bars = go.Bar(x=windows, y=losses["gain"], error_y=_error_bars(losses), marker_color=BLUE, name="")
        figure.add_trace(bars, row=3, col=1)
        figure.update_yaxes(title=tr("r lost when<br>hidden"), row=3, col=1)
    figure.update_yaxes(type="category", autorange="reversed", showgrid=False, row=1, col=1)
    figure.update_xaxes(type="category")
    return figure.update_xaxes(title=tr(DAYS), tickangle=-90, row=len(heights), col=1)


def losses_by_variable(losses: pd.DataFrame) -> go.Figure:
    """Draw the predictive ability that is lost by hiding each weather variable, with its 95% interval."""
    figure = new_figure(tr("r lost"), "", height=max(220, 20 * len(losses)) + 80)
    figure.add_bar(
        y=losses["item"].map(plain),
        x=losses["gain"],
        error_x=_error_bars(losses),
        orientation="h",
        marker_color=BLUE,
        name="",
    )
    return figure.update_yaxes(type="category", autorange="reversed")


def stability_plot(stability: pd.DataFrame, trait: str, unit: str = "") -> go.Figure:
    """Plot each line's Finlay-Wilkinson slope against its mean."""
    figure = new_figure(
        with_unit(tr("Mean {trait}, predicted", trait=trait), unit), tr("Slope on the environment's mean"), 420
    )
    figure.add_trace(_line_points(stability["mean"], stability["slope"], stability["line"]))
    return figure.add_hline(1, line={"color": GREY, "dash": "dot", "width": 1})


def gge_biplot(biplot: Biplot) -> go.Figure:
    """Draw a GGE biplot. The lines at the polygon's corners win in the environments that lie in their direction."""
    lines = biplot.lines
    environments = biplot.environments
    first = tr("Axis {number} ({share:.0%})", number=1, share=biplot.shares[0])
    second = tr("Axis {number} ({share:.0%})", number=2, share=biplot.shares[1])
    figure = new_figure(first, second, 560)
    figure.add_trace(_line_points(lines[0], lines[1], lines.index))
    labelled = environments if len(environments) <= MOST_LABELLED_ENVIRONMENTS else environments[:0]
    spans_a_plane = len(lines) > 2 and np.linalg.matrix_rank(lines - lines.mean(), rtol=1e-4) == 2
    if spans_a_plane:
        corners = lines.iloc[scipy.spatial.ConvexHull(lines.to_numpy()).vertices]
        polygon = pd.concat([corners, corners[:1]])
        outline = {"color": GREY, "width": 1}
        figure.add_scatter(
            x=polygon[0], y=polygon[1], name=tr("Outermost lines"), mode="lines", line=outline, hoverinfo="skip"
        )
        labelled = pd.concat([corners, labelled])
    figure.add_scatter(
        x=environments[0],
        y=environments[1],
        text=environments.index.map(plain),
        name=tr("Environments"),
        mode="markers",
        marker={"color": ORANGE, "symbol": "diamond", "size": 9},
        hoverinfo="text",
    )
    figure.add_trace(_labels(labelled, pd.concat([lines, environments])))
    return figure.update_xaxes(zeroline=True).update_yaxes(zeroline=True, scaleanchor="x")


def _labels(labelled: pd.DataFrame, all_points: pd.DataFrame) -> go.Scatter:
    """Write the names of some points of a biplot, except those that find no room."""
    extent = (all_points.max() - all_points.min()).to_numpy()
    pixels_per_unit = 1 / max((extent / BIPLOT_PIXELS).max(), np.finfo(float).tiny)
    positions = pd.Series(label_positions(labelled, pixels_per_unit), dtype=object)
    shown = labelled[positions.notna().to_numpy()]
    return go.Scatter(
        x=shown[0],
        y=shown[1],
        text=shown.index.map(plain),
        mode="text",
        textposition=list(positions.dropna()),
        hoverinfo="skip",
        showlegend=False,
    )


def _heatmap(table: pd.DataFrame, **style: object) -> go.Heatmap:
    return go.Heatmap(
        x=[plain(name) for name in table.columns],
        y=[plain(name) for name in table.index],
        z=table.to_numpy(float),
        name="",
        hoverongaps=False,
        zhoverformat=".3g",
        **style,
    )


def _with_category_axes(figure: go.Figure) -> go.Figure:
    figure.update_xaxes(type="category", showgrid=False)
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def _error_bars(losses: pd.DataFrame) -> dict[str, object]:
    return {"array": losses["high"] - losses["gain"], "color": GREY, "thickness": 1, "width": 0}


def _line_points(x: pd.Series, y: pd.Series, names: Sequence[str]) -> go.Scatter:
    return scatter_type(len(x))(
        x=x,
        y=y,
        mode="markers",
        name=tr("Lines"),
        marker={"color": BLUE, "size": 5, "opacity": 0.5},
        text=[plain(name) for name in names],
        hovertemplate="%{text}<br>" + tr("{x}, {y}", x="%{x:.4g}", y="%{y:.3g}") + "<extra></extra>",
    )
