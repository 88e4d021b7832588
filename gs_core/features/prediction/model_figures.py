"""Figures that compare models, and those that only some models have."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import phrase, tr
from gs_core.features.common.style import BLUE, DIVERGING, GREY, PALETTE, SYMBOLS, new_figure, plain, scatter_type
from gs_core.features.common.table_words import code_word
from gs_core.features.prediction.curves import LINES, MARKERS
from gs_core.features.prediction.stored_words import class_title
from gs_core.methods.catalogue import title_of

MOST_PARENTS = 150
MOST_POINTS = 20_000
CURVE_AXES = {LINES: phrase("Training lines"), MARKERS: phrase("Markers")}


def gains_over_reference(board: pd.DataFrame) -> go.Figure:
    """Plot each model's gain over its reference, with its 95% interval, from one trait's leaderboard."""
    # The axis runs upwards, so the best model comes last.
    rows = board.dropna(subset="gain")[::-1]
    references = board["against"].unique()
    if len(references) == 1:
        axis_title = tr("r, less that of {model}, with its 95% interval", model=title_of(references[0]))
    else:
        axis_title = tr("r, less that of its reference, with its 95% interval")
    figure = new_figure(axis_title, "", 120 + 32 * len(rows))
    errors = {"array": rows["high"] - rows["gain"]}
    figure.add_scatter(x=rows["gain"], y=rows["model"].map(title_of), error_x=errors, mode="markers", name="")
    figure.update_traces(marker={"color": BLUE, "size": 9}, xhoverformat="+.3f")
    return figure.add_vline(0, line={"color": GREY, "dash": "dot"}).update_xaxes(rangemode="tozero")


def accuracy_curve(points: pd.DataFrame, axis: str) -> go.Figure:
    """Plot each model's predictive ability against the number of training lines or markers, as `axis` says."""
    figure = new_figure(tr(CURVE_AXES[axis]), tr("Predictive ability (r)"))
    for position, (model, rows) in enumerate(points.groupby("model", sort=False)):
        marker = {"color": PALETTE[position % len(PALETTE)], "symbol": SYMBOLS[position % len(SYMBOLS)], "size": 8}
        errors = {"array": rows["se"], "thickness": 1}
        figure.add_scatter(x=rows["size"], y=rows["r"], error_y=errors, name=title_of(model), marker=marker)
    figure.update_xaxes(type="log", tickvals=points["size"].unique(), tickformat=",d")
    return figure.update_yaxes(rangemode="tozero", hoverformat=".3f").update_layout(showlegend=True)


def confusion_matrix(counts: pd.DataFrame) -> go.Figure:
    """Draw the number of held-out lines for each observed and predicted class."""
    figure = new_figure(tr("Predicted while held out"), tr("Observed"), 320)
    figure.add_heatmap(
        x=counts["predicted"].map(class_title),
        y=counts["observed"].map(class_title),
        z=counts["lines"],
        colorscale=["#F7F7F7", BLUE],
        zmin=0,
        name="",
    )
    figure.update_traces(texttemplate="%{z:.0f}", showscale=False)
    return figure.update_xaxes(type="category").update_yaxes(type="category")


def traces(trace: pd.DataFrame, name: str, burn_in: int) -> go.Figure:
    """Plot the Markov chains of one parameter, with the burn-in shaded."""
    figure = new_figure(tr("Iteration"), code_word(name).capitalize(), 280)
    for chain, rows in trace.groupby("chain"):
        figure.add_scatter(x=rows["iteration"], y=rows["value"], name=tr("Chain {number}", number=chain), line_width=1)
    return figure.add_vrect(0, burn_in, fillcolor=GREY, opacity=0.15, line_width=0)


def along_the_genome(markers: pd.DataFrame, column: str, label: str) -> go.Figure:
    """Plot a column for the markers in the table's order. Of very many markers, only the highest are drawn."""
    rows = markers.assign(place=np.arange(len(markers))).nlargest(MOST_POINTS, column)
    has_map = "chromosome" in rows and rows["chromosome"].notna().any()
    figure = new_figure(tr("Chromosome") if has_map else tr("Marker, in the order of the file"), label, 320)
    colours = np.full(len(rows), BLUE)
    if has_map:
        middles = rows.groupby("chromosome")["place"].median().sort_values()
        colours = np.where(middles.index.get_indexer(rows["chromosome"]) % 2, GREY, BLUE)
        figure.update_xaxes(tickvals=middles, ticktext=middles.index.map(plain))
    trace = scatter_type(len(rows))(
        x=rows["place"],
        y=rows[column],
        mode="markers",
        marker={"color": colours, "size": 4},
        customdata=rows["marker"].map(plain),
        hovertemplate="%{customdata}<br>%{y:.3g}<extra></extra>",
    )
    return figure.add_trace(trace).update_yaxes(rangemode="tozero")


def cross_map(hybrids: pd.DataFrame, column: str, label: str, *, lower_is_better: bool) -> go.Figure:
    """Draw a column as a heat map of mothers × fathers, the best first, with a dot on each cross that was tested.

    A diallel is mirrored, so that each parent stands on both sides.
    """
    is_diallel = hybrids["mother"].isin(hybrids["father"]).any()
    if is_diallel:
        swapped = {"mother": "father", "father": "mother", "gca_mother": "gca_father", "gca_father": "gca_mother"}
        hybrids = pd.concat([hybrids, hybrids.rename(columns=swapped)])

    def best_parents(side: str) -> pd.Index:
        gca = hybrids.groupby(side)[f"gca_{side}"].first()
        return gca.sort_values(ascending=lower_is_better).index[:MOST_PARENTS]

    mothers = best_parents("mother")
    fathers = best_parents("father")
    grid = hybrids.pivot_table(values=column, index="mother", columns="father").reindex(index=mothers, columns=fathers)
    figure = new_figure(tr("Father, best first"), tr("Mother, best first"), int(np.clip(18 * len(mothers), 350, 750)))
    figure.add_heatmap(
        x=fathers.map(plain),
        y=mothers.map(plain),
        z=grid,
        zmid=0,
        colorscale=DIVERGING[::-1] if lower_is_better else DIVERGING,
        colorbar_title=plain(label),
        hovertemplate="%{y} × %{x}<br>%{z:.4g}<extra></extra>",
    )
    tested = hybrids[hybrids["phenotyped"] & hybrids["mother"].isin(mothers) & hybrids["father"].isin(fathers)]
    dots = {"color": "black", "size": 3}
    figure.add_scatter(
        x=tested["father"].map(plain),
        y=tested["mother"].map(plain),
        mode="markers",
        marker=dots,
        name=tr("Tested"),
        hoverinfo="skip",
    )
    figure.update_xaxes(type="category", range=[-0.5, len(fathers) - 0.5]).update_layout(showlegend=True)
    return figure.update_yaxes(type="category", range=[len(mothers) - 0.5, -0.5], showgrid=False)
