"""Figures for a prediction run."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import phrase, tr, tr_as
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.domain.traits import Target
from gs_core.features.common.style import BLUE, GREY, ORANGE, PALETTE, SYMBOLS, new_figure, plain, scatter_type
from gs_core.features.prediction.stored_words import fold_title
from gs_core.features.prediction.units import with_unit
from gs_core.methods.catalogue import title_of
from gs_core.methods.validation.scoring import GROUPED_BY

MOST_FAMILIES = 60
MOST_MARKERS = 25
# From this many points on, they are drawn smaller or not at all.
MANY_POINTS = 1500
# The titles of the axes for predicted and observed values, by the group from whose mean they are deviations.
HELD_OUT_AXES = {
    None: (phrase("Predicted while held out"), phrase("Observed {trait}")),
    "family": (
        phrase("Predicted while held out, from the family's mean"),
        phrase("Observed {trait}, from the family's mean"),
    ),
    "environment": (
        phrase("Predicted while held out, from the environment's mean"),
        phrase("Observed {trait}, from the environment's mean"),
    ),
}


def observed_against_predicted(predictions: pd.DataFrame, trait: str, scope: str, unit: str = "") -> go.Figure:
    """Plot one model's first repeat. In a scope within families or environments, points are deviations from those."""
    within = GROUPED_BY.get(scope)
    rows = predictions[predictions["repeat"] == predictions["repeat"].min()]
    # The offset brings a fold's predictions to the level of the observed values.
    predicted = rows["predicted"] if within == "environment" else rows["predicted"] + rows["offset"]
    points = pd.DataFrame({"x": predicted, "y": rows["observed"]})
    if within:
        rows = rows[rows[within] != ""]
        points = points.loc[rows.index]
        points = points - points.groupby(rows[within]).transform("mean")
    x_title, y_title = HELD_OUT_AXES[within]
    figure = new_figure(with_unit(tr(x_title), unit), with_unit(tr(y_title, trait=trait), unit))
    values = tr("predicted {x}<br>observed {y}", x="%{x:.4g}", y="%{y:.4g}")
    span = [points["x"].min(), points["x"].max()]
    figure.add_trace(
        scatter_type(len(points))(
            x=points["x"],
            y=points["y"],
            mode="markers",
            name=tr("Lines"),
            marker={"color": BLUE, "size": 6 if len(points) < MANY_POINTS else 4, "opacity": 0.55},
            customdata=rows[["line", within or "family"]].map(plain),
            hovertemplate="%{customdata[0]} %{customdata[1]}<br>" + values + "<extra></extra>",
        )
    )
    # The line is the same type of trace as the points, or WebGL would draw them over it.
    equal = scatter_type(len(points))(
        x=span, y=span, mode="lines", name=tr("Observed = predicted"), line={"color": ORANGE}
    )
    return figure.add_trace(equal)


def models_by_fold(fold_metrics: pd.DataFrame) -> go.Figure:
    """Plot each model's predictive ability in each fold, from the rows of one trait and one scope."""
    figure = new_figure(tr("Fold"), tr("Predictive ability (r)"))
    repeated = fold_metrics["repeat"].nunique() > 1
    for position, (model, rows) in enumerate(fold_metrics.groupby("model", sort=False)):
        folds = rows["fold"].map(fold_title)
        if repeated:
            folds = rows["repeat"].astype(str) + "." + folds
        marker = {"color": PALETTE[position % len(PALETTE)], "symbol": SYMBOLS[position % len(SYMBOLS)], "size": 10}
        figure.add_scatter(x=folds.map(plain), y=rows["r"], name=title_of(model), mode="markers", marker=marker)
    figure.update_layout(showlegend=True, scattermode="group", scattergap=0.7, yaxis_hoverformat=".3f")
    figure.update_xaxes(type="category", title=tr("Repeat.fold") if repeated else tr("Fold"))
    return figure.update_yaxes(rangemode="tozero")


def gebv_by_family(ranking: pd.DataFrame, label: str, target: Target) -> go.Figure:
    """Draw a box plot of the candidates' GEBVs for each family, the best family first."""
    rows = ranking[(ranking["family"] != "") & (ranking["entry_type"] == CANDIDATE)]
    order = target.merits(rows.groupby("family")["gebv"].mean()).sort_values(ascending=False).index
    rows = rows[rows["family"].isin(order[:MOST_FAMILIES])]
    axis_title = tr("Family, best first")
    if len(order) > MOST_FAMILIES:
        axis_title = tr("The best {n_shown} of {total:,} families", n_shown=MOST_FAMILIES, total=len(order))
    figure = new_figure(axis_title, label, height=420)
    figure.add_box(
        x=rows["family"].map(plain),
        y=rows["gebv"],
        text=rows["line"].map(plain),
        name="",
        boxmean=True,
        boxpoints="all" if len(rows) < MANY_POINTS else "outliers",
        pointpos=0,
        jitter=0.6,
        marker={"color": BLUE, "size": 4, "opacity": 0.6},
    )
    figure.add_hline(0, line={"color": GREY, "dash": "dot", "width": 1})
    figure.update_yaxes(hoverformat=".4g")
    return figure.update_xaxes(type="category", categoryarray=[plain(family) for family in order[:MOST_FAMILIES]])


def histogram(values: pd.Series, label: str, counted: str, height: int = 300) -> go.Figure:
    """Draw a histogram. `label` names the values, and `counted` the things that have them."""
    counts, edges = np.histogram(values.dropna(), bins=40)
    figure = new_figure(label, counted, height)
    return figure.add_bar(x=(edges[1:] + edges[:-1]) / 2, y=counts, marker_color=BLUE, name="")


def largest_effects(effects: pd.DataFrame, unit: str = "") -> go.Figure:
    """Draw the marker effects that are largest in size."""
    rows = effects.loc[effects["effect"].abs().nlargest(MOST_MARKERS).index]
    figure = new_figure(tr("Marker"), with_unit(tr("Effect of one more copy"), unit))
    figure.add_bar(x=rows["marker"].map(plain), y=rows["effect"], marker_color=BLUE, name="")
    return figure.update_xaxes(type="category")


def loss_curve(losses: list[list]) -> go.Figure:
    """Plot a network's losses, from rows of its name, the epoch, the training loss and the validation loss."""
    _, epochs, training, validation = zip(*losses, strict=True)
    figure = new_figure(tr("Epoch"), tr("Loss"), height=260)
    figure.add_scatter(x=epochs, y=training, name=tr_as("loss", "Trained on"), mode="lines", line={"color": BLUE})
    line = {"color": ORANGE, "dash": "dash"}
    return figure.add_scatter(x=epochs, y=validation, name=tr("Set aside to stop on"), mode="lines", line=line)
