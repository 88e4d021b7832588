"""The figures of a design: a site's ground, its field map, and the curves of expected gain."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.designs import Ground
from gs_core.domain.messages import phrase, tr
from gs_core.domain.phenotypes import CHECK, FILLER
from gs_core.features.common.style import BLUE, GREY, ORANGE, PALETTE, SYMBOLS, new_figure, plain, scatter_type
from gs_core.features.common.table_words import code_word

INK = "#1A1A1A"
# Text fits in a plot only while a field has no more columns and rows than these.
MOST_LABELLED_COLUMNS = 30
MOST_LABELLED_ROWS = 40
PLOT_COLOURS = {
    phrase("Test"): "#DCE9E1",
    phrase("Usable"): "#DCE9E1",
    phrase("Replicated test"): "#9CCDEB",
    phrase("Check"): ORANGE,
    phrase("Filler"): "#F4F4F4",
    phrase("Unusable"): "#555555",
}


def _field_figure(kinds: np.ndarray) -> go.Figure:
    """Draw a grid of rows × columns, whose cells name a colour of `PLOT_COLOURS` or are "". Row 1 is at the top."""
    n_rows, n_columns = kinds.shape
    figure = new_figure(tr("Column"), tr("Row"), height=int(np.clip(110 + 28 * n_rows, 220, 1230)))
    for name, colour in PLOT_COLOURS.items():
        if not (kinds == name).any():
            continue
        figure.add_heatmap(
            z=np.where(kinds == name, 1, np.nan),
            x=np.arange(1, n_columns + 1),
            y=np.arange(1, n_rows + 1),
            colorscale=[(0, colour), (1, colour)],
            showscale=False,
            showlegend=True,
            name=tr(name),
            xgap=1,
            ygap=1,
            hoverinfo="skip",
        )
    figure.update_xaxes(range=(0.45, n_columns + 0.55), showgrid=False, dtick=1 if n_columns <= 40 else None)
    figure.update_yaxes(range=(n_rows + 0.55, 0.45), showgrid=False, dtick=1 if n_rows <= 40 else None)
    # Streamlit passes clicks on only while dragging does something other than select.
    return figure.update_layout(dragmode="zoom", hoverdistance=-1, legend_itemclick=False)


def _add_targets(figure: go.Figure, rows: np.ndarray, columns: np.ndarray, hover: list[str]) -> None:
    """Put an unseen point on each plot, since only points can be picked. A picked one shows."""
    figure.add_trace(
        scatter_type(len(rows))(
            x=columns,
            y=rows,
            mode="markers",
            marker={"symbol": "square", "size": 22, "color": BLUE, "opacity": 0},
            selected={"marker": {"opacity": 0.45}},
            unselected={"marker": {"opacity": 0}},
            hovertext=hover,
            hoverinfo="text",
            showlegend=False,
        )
    )


def ground_map(ground: Ground) -> go.Figure:
    """Draw a site's usable and unusable plots. A picked point has the plot's column as x and its row as y."""
    figure = _field_figure(np.where(ground.is_usable, "Usable", "Unusable"))
    rows, columns = np.indices((ground.rows, ground.columns)).reshape(2, -1) + 1
    _add_targets(figure, rows, columns, [f"R{row}C{column}" for row, column in zip(rows, columns, strict=True)])
    return figure


def field_map(plots: pd.DataFrame, unusable: tuple[tuple[int, int], ...], shown: str) -> go.Figure:
    """Draw one site's plots of a field book, each with its value of the column `shown`, and outline the blocks."""
    rows = plots["row"].to_numpy(int)
    columns = plots["column"].to_numpy(int)
    plots = plots.assign(line=plots["line"].mask(plots["type"] == FILLER, tr("Filler")))
    kinds = np.full((rows.max(), columns.max()), "", dtype=object)
    for row, column in unusable:
        kinds[row - 1 : row, column - 1 : column] = "Unusable"
    copies = plots.groupby("line")["line"].transform("size")
    is_extra = (copies > 1) & (plots["replicate"].nunique() == 1)
    is_kind = [plots["type"] == FILLER, plots["type"] == CHECK, is_extra]
    kinds[rows - 1, columns - 1] = np.select(is_kind, ["Filler", "Check", "Replicated test"], "Test")
    figure = _field_figure(kinds)
    for label, width in (("block", 1.5), ("replicate", 3.5)):
        x, y = _outlines(plots, label, kinds.shape)
        figure.add_scatter(
            x=x, y=y, mode="lines", line={"color": GREY, "width": width}, hoverinfo="skip", showlegend=False
        )
    if columns.max() <= MOST_LABELLED_COLUMNS and rows.max() <= MOST_LABELLED_ROWS:
        longest = 140 // columns.max()
        texts = ["" if pd.isna(value) else str(value) for value in plots[shown].astype(object)]
        texts = [plain(text if len(text) <= longest else "…" + text[1 - longest :]) for text in texts]
        font = {"color": INK, "size": 11}
        figure.add_scatter(
            x=columns, y=rows, mode="text", text=texts, textfont=font, hoverinfo="skip", showlegend=False
        )
        figure.update_traces(unselected={"textfont": {"color": INK}}, selector={"mode": "text"})
    about = tr("Plot {plot}: {line}<br>Replicate {replicate}, block {block}<br>Row {row}, column {column}")
    labels = plots[["plot", "replicate", "block", "row", "column"]].assign(line=plots["line"].map(plain))
    hover = [about.format_map(plot) for plot in labels.to_dict("records")]
    _add_targets(figure, rows, columns, hover)
    return figure


def _outlines(plots: pd.DataFrame, label: str, shape: tuple[int, ...]) -> tuple[list, list]:
    """Give the x and y of the edges between plots that differ in a label, with None between edges."""
    grid = np.zeros((shape[0] + 2, shape[1] + 2), dtype=int)
    grid[plots["row"].to_numpy(int), plots["column"].to_numpy(int)] = plots[label]
    x: list[float | None] = []
    y: list[float | None] = []
    for row, column in np.argwhere(grid[:-1] != grid[1:]):
        x += [column - 0.5, column + 0.5, None]
        y += [row + 0.5, row + 0.5, None]
    for row, column in np.argwhere(grid[:, :-1] != grid[:, 1:]):
        x += [column + 0.5, column + 0.5, None]
        y += [row - 0.5, row + 0.5, None]
    return x, y


def gain_against_plots(curves: pd.DataFrame, budget: int, unit: str) -> go.Figure:
    """Draw the expected gain of each way to spend plots, with a line at the budget."""
    gain = tr("Expected gain ({unit})", unit=unit) if unit else tr("Expected gain")
    figure = new_figure(tr("Plots over all sites"), gain, height=420)
    hover = tr(
        "{plots} plots: gain {gain}<br>{lines} lines, {sites} sites, {replicates} replicates<br>accuracy {accuracy}",
        plots="%{x:,}",
        gain="%{y:.3g}",
        lines="%{customdata[0]:,}",
        sites="%{customdata[1]:.3g}",
        replicates="%{customdata[2]:.3g}",
        accuracy="%{customdata[3]:.2f}",
    )
    for number, (strategy, points) in enumerate(curves.groupby("strategy", sort=False)):
        points = points.sort_values("plots")
        figure.add_scatter(
            x=points["plots"],
            y=points["gain"],
            name=code_word(str(strategy)).capitalize(),
            mode="lines+markers",
            line={"color": PALETTE[number]},
            marker={"symbol": SYMBOLS[number % len(SYMBOLS)], "size": 8},
            customdata=points[["lines", "sites", "replicates", "accuracy"]],
            hovertemplate=hover,
        )
    figure.add_vline(budget, line={"color": GREY, "dash": "dash"}, annotation_text=tr("This design"))
    return figure
