"""Figures for trials."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import tr
from gs_core.features.common.style import DIVERGING, new_figure, plain

MOST_TRIALS = 60
# A field is a heat map up to this many cells, however few hold a plot. A larger, sparse field is drawn as points.
FEW_CELLS = 8000


def field_map(plots: pd.DataFrame, column: str) -> go.Figure:
    """Map a column over one grid of plots. Trend and residuals are coloured about zero, and outliers are crossed."""
    spots = plots.dropna(subset=["x", "y", column]).groupby(["x", "y"], as_index=False)
    cells = spots.agg(z=(column, "mean"), line=("line", "first"), outlier=("outlier", "any"))
    figure = new_figure(tr("Column"), tr("Row"))
    colours = {"colorscale": "Viridis"} if column == "value" else {"colorscale": DIVERGING, "cmid": 0}
    figure.update_layout(coloraxis=colours | {"colorbar": {"thickness": 10}}, showlegend=False)
    shared = {"x": cells["x"], "y": cells["y"], "text": cells["line"].map(plain), "name": ""}
    if cells["x"].nunique() * cells["y"].nunique() <= max(4 * len(cells), FEW_CELLS):
        hover = "%{text}<br>" + tr("row {row}, column {column}", row="%{y}", column="%{x}") + "<br>%{z:.4g}"
        figure.add_heatmap(**shared, z=cells["z"], coloraxis="coloraxis", hoverongaps=False, hovertemplate=hover)
    else:
        marker = {"color": cells["z"], "coloraxis": "coloraxis", "symbol": "square", "size": 5}
        figure.add_scattergl(**shared, mode="markers", marker=marker)
    flagged = cells[cells["outlier"]]
    cross = {"symbol": "x", "color": "black", "size": 9, "line": {"color": "white", "width": 1}}
    figure.add_scatter(x=flagged["x"], y=flagged["y"], mode="markers", marker=cross, hoverinfo="skip")
    return figure.update_xaxes(showgrid=False).update_yaxes(showgrid=False)


def trial_links(links: pd.DataFrame, column: str) -> go.Figure:
    """Draw a matrix of the number of entries that each two trials share, or of the correlation of their BLUEs."""
    names = list(links.loc[links["trial"] == links["other"], "trial"])[:MOST_TRIALS]
    square = links[links["trial"] != links["other"]].pivot(index="trial", columns="other", values=column)
    labels = [plain(name) for name in names]
    if column == "r":
        colours = {"colorscale": DIVERGING, "zmin": -1, "zmax": 1}
        cell_text = "%{z:.2f}"
    else:
        colours = {"colorscale": "Blues", "zmin": 0, "zmax": square.max(axis=None)}
        cell_text = "%{z}"
    figure = new_figure("", "", height=440).add_heatmap(
        x=labels,
        y=labels,
        z=square.reindex(index=names, columns=names).to_numpy(float),
        texttemplate=cell_text if len(names) <= 8 else None,
        hoverongaps=False,
        name="",
        colorbar={"thickness": 10},
        **colours,
    )
    figure.update_xaxes(type="category", showgrid=False)
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)
