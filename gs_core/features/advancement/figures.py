"""The plot of what a meeting expected of each line against what the line then did."""

import plotly.graph_objects as go

from gs_core.features.advancement.outcomes import TraitOutcome
from gs_core.features.advancement.records import KINDS
from gs_core.features.common.style import BLUE, GREEN, GREY, ORANGE, PINK, SYMBOLS, new_figure, plain, scatter_type

COLOURS = dict(zip(KINDS, (GREEN, BLUE, ORANGE, PINK, GREY), strict=True))
MARKERS = dict(zip(("advance", "release", "repeat", "parent", "drop"), SYMBOLS, strict=True))


def expected_against_result(outcome: TraitOutcome) -> go.Figure:
    """Plot each retested line by its kind of decision, with the line on which results equal expectations."""
    against = "over the checks" if outcome.checks else "over the retested lines"
    figure = new_figure(f"Expected {outcome.trait}, {against}", f"Result, {against}")
    lines = outcome.lines
    for kind, rows in lines.groupby("decision", sort=False):
        trace = scatter_type(len(lines))(
            x=rows["expected"],
            y=rows["result"],
            name=kind,
            mode="markers",
            marker={"color": COLOURS[kind], "symbol": MARKERS[kind], "size": 8},
            customdata=rows["line"].map(plain),
            hovertemplate="%{customdata}<br>expected %{x:.3g}, result %{y:.3g}<extra></extra>",
        )
        figure.add_trace(trace)
    ends = [lines["expected"].min(), lines["expected"].max()]
    dashes = {"color": GREY, "dash": "dash", "width": 1}
    figure.add_scatter(x=ends, y=ends, mode="lines", line=dashes, name="as expected", hoverinfo="skip")
    return figure
