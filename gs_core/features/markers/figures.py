"""Figures of linkage disequilibrium, scans, haplotypes and genes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.language import local_number
from gs_core.domain.messages import tr
from gs_core.features.common.style import BLUE, GREEN, GREY, ORANGE, SKY, VERMILION, new_figure, plain, scatter_type

# Points that would fall on one cell of this grid are drawn once, whatever the number of markers.
GRID = (500, 60)
NARROW_GRID = (100, 100)
MAX_UNTHINNED = 6000


def thinned(
    x: np.ndarray, y: np.ndarray, grid: tuple[int, int] = GRID, max_unthinned: int = MAX_UNTHINNED
) -> np.ndarray:
    """Return the rows to draw: all of them if they are few, and otherwise the highest in each cell of the grid."""
    if len(x) <= max_unthinned:
        return np.arange(len(x))
    n_across, n_up = grid
    cells = _cell_along(x, n_across) * (n_up + 1) + _cell_along(y, n_up)
    highest_first = np.argsort(-y, kind="stable")
    _, first_in_cell = np.unique(cells[highest_first], return_index=True)
    return np.sort(highest_first[first_in_cell])


def _cell_along(values: np.ndarray, n_cells: int) -> np.ndarray:
    return ((values - values.min()) / (np.ptp(values) or 1) * n_cells).astype(int)


def minus_log(p_values: pd.Series | float) -> pd.Series:
    """Return −log10 p, which stays finite for a p value that has underflowed to zero."""
    return -np.log10(np.maximum(p_values, 1e-300))


def manhattan(points: pd.DataFrame, label: str, lines: Mapping[str, float | None], height: int = 360) -> go.Figure:
    """Plot values along the genome, with up to two named horizontal `lines`.

    `points` has name, chromosome, position and value, in map order.
    """
    points = points.dropna(subset=["position", "value"])
    spans = points.groupby("chromosome", sort=False)["position"].agg(["min", "max"])
    lengths = spans["max"] - spans["min"]
    gap = 0.1 * lengths.mean() or 1
    lengths += gap
    offsets = lengths.cumsum() - lengths - spans["min"]
    x = (points["position"] + points["chromosome"].map(offsets)).to_numpy()
    rows = thinned(x, points["value"].to_numpy())
    shown = points.iloc[rows]
    figure = new_figure(tr("Chromosome"), label, height)
    is_odd_chromosome = spans.index.get_indexer(shown["chromosome"]) % 2 == 0
    for colour, has_colour in ((BLUE, is_odd_chromosome), (SKY, ~is_odd_chromosome)):
        trace = scatter_type(len(rows))(
            x=x[rows][has_colour],
            y=shown["value"][has_colour],
            mode="markers",
            marker={"color": colour, "size": 5},
            customdata=shown["name"][has_colour].map(plain),
            hovertemplate="%{customdata}<br>%{y:.3g}<extra></extra>",
            showlegend=False,
        )
        figure.add_trace(trace)
    for (name, level), colour in zip(lines.items(), (VERMILION, GREEN), strict=False):
        if level is not None:
            figure.add_scatter(
                x=[0, lengths.sum()],
                y=[level, level],
                name=name,
                mode="lines",
                line={"color": colour, "dash": "dash", "width": 1.5},
            )
    figure.update_xaxes(tickvals=lengths.cumsum() - lengths / 2, ticktext=spans.index.map(plain), showgrid=False)
    return figure.update_yaxes(rangemode="tozero")


def quantiles(p_values: pd.Series) -> go.Figure:
    """Draw the QQ plot of −log10 p against what is expected if no marker has an effect."""
    observed = np.asarray(minus_log(p_values.dropna().sort_values()))
    expected = -np.log10((np.arange(len(observed)) + 0.5) / len(observed))
    rows = thinned(expected, observed, NARROW_GRID, max_unthinned=200)
    figure = new_figure(tr("Expected −log10 p"), tr("Observed"), 360)
    figure.add_scatter(x=expected[rows], y=observed[rows], mode="markers", marker={"color": BLUE, "size": 5}, name="")
    figure.add_scatter(x=[0, expected[0]], y=[0, expected[0]], mode="lines", line={"color": ORANGE}, name="")
    return figure.update_layout(showlegend=False)


def ld_decay(decay: pd.DataFrame) -> go.Figure:
    """Plot the mean r² and D′ against the distance between two markers."""
    figure = new_figure(tr("Distance, in the map's unit"), tr("Mean"), 340)
    for column, name in (("r2", "r²"), ("d_prime", "D′")):
        figure.add_scatter(x=decay["distance"], y=decay[column], name=name, mode="lines+markers")
    return figure.update_xaxes(type="log").update_yaxes(range=[0, 1.02], hoverformat=".2f")


def ld_triangle(values: np.ndarray, places: pd.DataFrame, label: str) -> go.Figure:
    """Draw each pair's LD below the middle of its two markers, and outline the blocks.

    `values` has the pairs of the markers in `places`, in the order of `np.triu_indices`.
    """
    n = len(places)
    figure = new_figure("", "", 420)
    first, second = np.triu_indices(n, 1)
    grid = np.full((n - 1, 2 * n), np.nan)
    names = np.full((n - 1, 2 * n), "", object)
    labels = places["marker"].map(plain).to_numpy(object)
    # A pair covers two cells, so that each row can be shifted by half a marker.
    for half in (0, 1):
        cells = second - first - 1, first + second + half
        grid[cells] = values
        names[cells] = labels[first] + "<br>" + labels[second]
    figure.add_heatmap(
        x=np.arange(2 * n) / 2 - 0.25,
        y=np.arange(1, n),
        z=grid,
        customdata=names,
        zmin=0,
        zmax=1,
        colorscale=["#F7F7F7", VERMILION],
        colorbar_title=label,
        hoverongaps=False,
        hovertemplate="%{customdata}<br>%{z:.2f}<extra></extra>",
    )
    for block, rows in places.reset_index(drop=True).query("block != ''").groupby("block"):
        left = rows.index[0]
        right = rows.index[-1]
        corners = {
            "x": [left - 0.25, (left + right) / 2, right + 0.25, left - 0.25],
            "y": [0.5, right - left + 1, 0.5, 0.5],
        }
        figure.add_scatter(
            **corners, mode="lines", line={"color": BLUE, "width": 1.5}, name=plain(block), hoverinfo="name"
        )
    ticks = np.unique(np.linspace(0, n - 1, 7).astype(int))
    labels_at_ticks = [local_number(position, ",.10g") for position in places["position"].iloc[ticks]]
    figure.update_xaxes(side="top", tickvals=ticks, ticktext=labels_at_ticks, showgrid=False)
    return figure.update_yaxes(autorange="reversed", visible=False).update_layout(showlegend=False)


def haplotype_effects(rows: pd.DataFrame, trait: str) -> go.Figure:
    """Plot each haplotype's effect with its 95% confidence interval."""
    figure = new_figure("", tr("{trait}, beside the commonest haplotype", trait=trait), 320)
    figure.add_scatter(
        x=rows["haplotype"].map(plain), y=rows["effect"], error_y={"array": 1.96 * rows["se"]}, mode="markers", name=""
    )
    figure.update_traces(marker={"color": BLUE, "size": 10}).update_xaxes(type="category")
    return figure.add_hline(0, line={"color": GREY, "dash": "dot"})


def gene_track(genes: pd.DataFrame, markers: pd.DataFrame, start: float, end: float) -> go.Figure:
    """Plot a region's marker tests above the genes of each strand."""
    figure = new_figure(tr("Position (bp)"), "−log10 p", 380)
    figure.add_scatter(
        x=markers["position"],
        y=minus_log(markers["p_value"]),
        mode="markers",
        name=tr("Markers"),
        customdata=markers["marker"].map(plain),
        hovertemplate="%{customdata}<br>%{y:.2f}<extra></extra>",
    )
    figure.add_bar(
        base=genes["start"],
        x=np.maximum(genes["end"] - genes["start"], (end - start) / 400),
        y=genes["strand"].where(genes["strand"].isin(["+", "-"]), "?"),
        orientation="h",
        yaxis="y2",
        name=tr("Genes"),
        marker_color=GREEN,
        customdata=genes["gene"].map(plain),
        hovertemplate="%{customdata}<extra></extra>",
    )
    figure.update_layout(
        yaxis={"domain": [0.3, 1], "rangemode": "tozero"},
        yaxis2={"domain": [0, 0.22], "title": tr("Strand"), "type": "category"},
    )
    return figure.update_xaxes(range=[start, end], anchor="y2")
