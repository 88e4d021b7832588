"""Figures for trials and families."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.features.common.style import BLUE, DIVERGING, GREY, ORANGE, new_figure, plain

MOST_FAMILIES, MOST_TRIALS, FEW_CELLS = 150, 60, 8000


def field_map(plots: pd.DataFrame, column: str) -> go.Figure:
    """One grid. Trend and residuals are coloured about zero, and flagged plots are crossed."""
    spots = plots.dropna(subset=["x", "y", column]).groupby(["x", "y"], as_index=False)
    cells = spots.agg(z=(column, "mean"), line=("line", "first"), outlier=("outlier", "any"))
    figure = new_figure("Column", "Row")
    colours = {"colorscale": "Viridis"} if column == "value" else {"colorscale": DIVERGING, "cmid": 0}
    figure.update_layout(coloraxis=colours | {"colorbar": {"thickness": 10}}, showlegend=False)
    shared = {"x": cells["x"], "y": cells["y"], "text": cells["line"].map(plain), "name": ""}
    if cells["x"].nunique() * cells["y"].nunique() <= max(4 * len(cells), FEW_CELLS):
        hover = "%{text}<br>row %{y}, column %{x}<br>%{z:.4g}"
        figure.add_heatmap(**shared, z=cells["z"], coloraxis="coloraxis", hoverongaps=False, hovertemplate=hover)
    else:
        marker = {"color": cells["z"], "coloraxis": "coloraxis", "symbol": "square", "size": 5}
        figure.add_scattergl(**shared, mode="markers", marker=marker)
    flagged = cells[cells["outlier"]]
    cross = {"symbol": "x", "color": "black", "size": 9, "line": {"color": "white", "width": 1}}
    figure.add_scatter(x=flagged["x"], y=flagged["y"], mode="markers", marker=cross, hoverinfo="skip")
    return figure.update_xaxes(showgrid=False).update_yaxes(showgrid=False)


def trial_links(links: pd.DataFrame, column: str) -> go.Figure:
    """The number of entries shared by each two trials, or the correlation of their BLUEs."""
    names = list(links.loc[links["trial"] == links["other"], "trial"])[:MOST_TRIALS]
    square = links[links["trial"] != links["other"]].pivot(index="trial", columns="other", values=column)
    labels, most = [plain(name) for name in names], square.max(axis=None)
    colours = (
        {"colorscale": DIVERGING, "zmin": -1, "zmax": 1}
        if column == "r"
        else {"colorscale": "Blues", "zmin": 0, "zmax": most}
    )
    figure = new_figure("", "", height=440).add_heatmap(
        x=labels,
        y=labels,
        z=square.reindex(index=names, columns=names).to_numpy(float),
        texttemplate=("%{z:.2f}" if column == "r" else "%{z}") if len(names) <= 8 else None,
        hoverongaps=False,
        name="",
        colorbar={"thickness": 10},
        **colours,
    )
    figure.update_xaxes(type="category", showgrid=False)
    return figure.update_yaxes(type="category", autorange="reversed", showgrid=False)


def family_effects(families: pd.DataFrame, label: str) -> go.Figure:
    rows = families.head(MOST_FAMILIES)
    shown = (
        f"The best {MOST_FAMILIES} of {len(families):,} families" if len(rows) < len(families) else "Family, best first"
    )
    figure = new_figure(shown, f"Effect on {label}")
    reach = {"array": rows["high"] - rows["effect"], "color": GREY, "thickness": 1, "width": 0}
    figure.add_scatter(
        x=rows["family"].map(plain), y=rows["effect"], error_y=reach, mode="markers", marker_color=BLUE, name=""
    )
    figure.add_hline(0, line={"color": GREY, "dash": "dot", "width": 1})
    return figure.update_xaxes(type="category").update_yaxes(hoverformat=".4g")


def plants_by_method(counts: pd.DataFrame) -> go.Figure:
    figure = new_figure("Family, best first", "Plants taken", height=320)
    for column, name, colour in (("blupis", "Quota (BLUPIS)", BLUE), ("blupi", "By individual BLUP", ORANGE)):
        figure.add_bar(x=counts.index.map(plain), y=counts[column], name=name, marker_color=colour)
    return figure.update_xaxes(type="category")
