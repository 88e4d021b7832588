"""Figures on the quality and structure of a data set."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.keys import natural_order
from gs_core.domain.messages import tr
from gs_core.features.common.style import BLUE, DIVERGING, GREY, MANY_POINTS, PALETTE, SYMBOLS, new_figure, plain
from gs_core.features.data.quality import Structure

BINS = 40
MOST_CHROMOSOMES = 40
MOST_FAMILIES = 35
NAMED_LINES = 40


def distribution(values: pd.Series, title: str, counted: str, *, shares: bool = False) -> go.Figure:
    """Draw a histogram. It is counted here, so that a million values are not sent to the browser."""
    counts, edges = np.histogram(values.dropna(), BINS, (0, 1) if shares and values.nunique() < 2 else None)
    figure = new_figure(title, counted, height=260)
    figure.add_bar(
        x=(edges[1:] + edges[:-1]) / 2, y=counts, marker_color=BLUE, hovertemplate="%{x}: %{y}<extra></extra>"
    )
    return figure.update_layout(bargap=0.05, xaxis_tickformat="~%" if shares else None)


def marker_density(marker_map: pd.DataFrame) -> go.Figure:
    """Draw the number of markers along each chromosome."""
    chromosomes = sorted(marker_map["chromosome"].value_counts().index[:MOST_CHROMOSOMES], key=natural_order)
    edges = np.histogram_bin_edges(marker_map["position"], 100)
    counts = []
    for chromosome in chromosomes:
        positions = marker_map.loc[marker_map["chromosome"] == chromosome, "position"]
        counts.append(np.where(edges[:-1] <= positions.max(), np.histogram(positions, edges)[0], np.nan))
    figure = new_figure(tr("Position"), tr("Chromosome"), height=120 + 22 * len(chromosomes))
    figure.add_heatmap(
        x=edges,
        y=list(map(plain, chromosomes)),
        z=counts,
        ygap=4,
        zmin=0,
        colorscale="Viridis",
        colorbar_title=tr("Markers"),
    )
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def components_by_family(found: Structure, families: pd.Series) -> go.Figure:
    """Draw the lines on their first two principal components, coloured by family."""
    x_title, y_title = (
        tr("Component {number} ({share:.1%} of the variance)", number=at + 1, share=share)
        for at, share in enumerate(found.explained[:2])
    )
    figure = new_figure(x_title, y_title, 520)
    family = families.reindex(found.components.index)
    if len(family) > MANY_POINTS:
        return figure.add_trace(_all_families_at_once(found.components, family.fillna("")))
    named = sorted(family.value_counts().index[:MOST_FAMILIES], key=natural_order)
    for at, name in enumerate([*named, None]):
        points = found.components[family == name if name else ~family.isin(named)]
        colour = PALETTE[at % 7] if name else GREY
        symbol = SYMBOLS[at // 7 % len(SYMBOLS)]
        figure.add_scatter(
            x=points[0],
            y=points[1],
            text=list(map(plain, points.index)),
            name=plain(name or tr("Other lines")),
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 6, "opacity": 0.8},
            hoverinfo="text+name",
        )
    return figure.update_layout(
        showlegend=bool(named), legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"}
    )


def _all_families_at_once(points: pd.DataFrame, family: pd.Series) -> go.Scattergl:
    """Make one trace of all the lines, since one for each family would take seconds to draw."""
    colours = np.where(family == "", len(PALETTE) - 1, pd.factorize(family)[0] % (len(PALETTE) - 1))
    return go.Scattergl(
        x=points[0],
        y=points[1],
        text=[
            f"{plain(line)}<br>{plain(name)}" for line, name in zip(points.index.tolist(), family.tolist(), strict=True)
        ],
        mode="markers",
        marker={"color": colours, "colorscale": PALETTE, "cmin": 0, "cmax": len(PALETTE) - 1, "size": 5},
        hoverinfo="text",
    )


def likeness_map(values: pd.DataFrame, title: str, limit: float | None = None) -> go.Figure:
    """Draw a square table as a heat map, coloured from its zero outwards."""
    names = list(map(plain, values.index))
    figure = new_figure("", "", min(520, 200 + 40 * len(values)))
    figure.add_heatmap(
        x=names,
        y=names,
        z=values.round(3).to_numpy(),
        colorscale=DIVERGING,
        colorbar_title=title,
        texttemplate="%{z:.2f}" if len(values) <= 12 else None,
        hovertemplate="%{y}<br>%{x}<br>%{z}<extra></extra>",
        **({"zmin": -limit, "zmax": limit} if limit else {"zmid": 0}),
    )
    axes = {"type": "category", "showticklabels": len(values) <= NAMED_LINES, "showgrid": False}
    return figure.update_xaxes(**axes).update_yaxes(**axes, autorange="reversed")
