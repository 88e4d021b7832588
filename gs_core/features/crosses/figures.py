"""Figures for crosses, mating plans and training sets."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import tr
from gs_core.features.common.style import BLUE, GREY, ORANGE, new_figure, plain, scatter_type
from gs_core.features.common.table_words import column_word

MOST_USEFUL = 10


def mean_against_sd(crosses: pd.DataFrame, label: str) -> go.Figure:
    """Plot each cross's SD against its mean, and highlight the best. `crosses` come best first."""
    figure = new_figure(tr("Mean of the cross, {trait}", trait=label), tr("SD among its progeny"))
    rows = crosses.dropna(subset="sd")
    merit, best = ("distance", tr("Nearest the optimum")) if "distance" in rows else ("usefulness", tr("Most useful"))
    values = tr("mean {mean}, SD {sd}", mean="%{x:.4g}", sd="%{y:.4g}")
    values += f"<br>{column_word(merit)} %{{customdata[2]:.4g}}"
    for name, group, marker in (
        (
            tr("Other crosses"),
            rows[MOST_USEFUL:],
            {"color": BLUE, "size": 6 if len(rows) < 1500 else 4, "opacity": 0.5},
        ),
        (best, rows[:MOST_USEFUL], {"color": ORANGE, "size": 10, "symbol": "diamond"}),
    ):
        figure.add_trace(
            scatter_type(len(rows))(
                x=group["mean"],
                y=group["sd"],
                mode="markers",
                name=name,
                marker=marker,
                customdata=group[["parent_1", "parent_2"]].map(plain).assign(merit=group[merit]),
                hovertemplate="%{customdata[0]} × %{customdata[1]}<br>" + values + "<extra></extra>",
            )
        )
    return figure


def gain_against_coancestry(frontier: pd.DataFrame, limit: float, label: str) -> go.Figure:
    """Plot the gain and coancestry of the best plan under each limit, and highlight the plan for `limit`."""
    figure = new_figure(tr("Coancestry of the plan (lower keeps more diversity)"), label)
    values = tr(
        "coancestry {x}<br>gain {y}<br>{n_parents} parents", x="%{x:.4f}", y="%{y:.4g}", n_parents="%{customdata}"
    )
    for name, rows, mode, marker in (
        (tr("Best found under each limit"), frontier, "lines+markers", {"color": BLUE, "size": 7}),
        (
            tr("This plan"),
            frontier[frontier["limit"] == limit],
            "markers",
            {"color": ORANGE, "size": 14, "symbol": "diamond"},
        ),
    ):
        figure.add_scatter(
            x=rows["coancestry"],
            y=rows["gain"],
            mode=mode,
            name=name,
            marker=marker,
            customdata=rows["parents"],
            hovertemplate=values + "<extra></extra>",
        )
    return figure.add_vline(limit, line={"color": GREY, "dash": "dash", "width": 1})


def cdmean_by_size(lines: pd.DataFrame) -> go.Figure:
    """Plot CDmean against the number of lines phenotyped, for the chosen lines and for random sets."""
    figure = new_figure(tr("Lines phenotyped"), tr("Mean reliability of the candidates (CDmean)"))
    sizes = lines["order"]
    edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    figure.add_scatter(x=sizes, y=lines["random_low"], showlegend=False, **edge)
    figure.add_scatter(
        x=sizes,
        y=lines["random_high"],
        fill="tonexty",
        fillcolor="rgba(140,140,140,0.25)",
        name=tr("Their range"),
        **edge,
    )
    figure.add_scatter(x=sizes, y=lines["random_mean"], mode="lines", name=tr("Random sets"), line={"color": GREY})
    figure.add_scatter(x=sizes, y=lines["cdmean"], mode="lines", name=tr("Chosen lines"), line={"color": BLUE})
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=".3f")
