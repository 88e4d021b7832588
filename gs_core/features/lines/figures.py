"""The figure of a line's card."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import tr
from gs_core.features.common.style import BLUE, GREY, SYMBOLS, new_figure, plain

MOST_CHECKS_IN_LEGEND = len(SYMBOLS)


def by_year(line: str, years: pd.DataFrame, checks: pd.DataFrame, trait: str) -> go.Figure:
    """Plot a line's mean in each year, labelled with its rank, over the checks' means in grey."""
    figure = new_figure(tr("Year"), trait, 300)
    is_named = checks["line"].nunique() <= MOST_CHECKS_IN_LEGEND
    for position, (check, rows) in enumerate(checks.groupby("line")):
        figure.add_scatter(
            x=rows["year"],
            y=rows["value"],
            name=plain(check),
            mode="lines+markers",
            line={"color": GREY, "width": 1, "dash": "dot"},
            marker={"symbol": SYMBOLS[position % len(SYMBOLS)]},
            showlegend=is_named,
        )
    ranks = zip(years[tr("Rank")], years[tr("Candidates")], strict=True)
    figure.add_scatter(
        x=years[tr("Year")],
        y=years[tr("Mean")],
        name=plain(line),
        text=["" if pd.isna(rank) else tr("{rank:,.0f} of {count:,}", rank=rank, count=count) for rank, count in ranks],
        textposition="top center",
        cliponaxis=False,
        mode="lines+markers+text",
        line={"color": BLUE, "width": 3},
        marker={"size": 10},
        legendrank=1,
    )
    span = [years[tr("Year")].min() - 0.5, years[tr("Year")].max() + 0.5]
    return figure.update_xaxes(tickvals=list(years[tr("Year")]), tickformat="d", range=span)
