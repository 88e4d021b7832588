"""The plot of what a meeting expected of each line against what the line then did."""

import plotly.graph_objects as go

from gs_core.domain.messages import tr
from gs_core.features.advancement.outcomes import TraitOutcome
from gs_core.features.advancement.records import KINDS
from gs_core.features.common.style import BLUE, GREEN, GREY, ORANGE, PINK, SYMBOLS, new_figure, plain, scatter_type
from gs_core.features.common.table_words import code_word

COLOURS = dict(zip(KINDS, (GREEN, BLUE, ORANGE, PINK, GREY), strict=True))
MARKERS = dict(zip(("advance", "release", "repeat", "parent", "drop"), SYMBOLS, strict=True))


def expected_against_result(outcome: TraitOutcome) -> go.Figure:
    """Plot each retested line by its kind of decision, with the line on which results equal expectations."""
    if outcome.checks:
        titles = tr("Expected {trait}, over the checks", trait=outcome.trait), tr("Result, over the checks")
    else:
        titles = (
            tr("Expected {trait}, over the retested lines", trait=outcome.trait),
            tr("Result, over the retested lines"),
        )
    figure = new_figure(*titles)
    values = tr("expected {x}, result {y}", x="%{x:.3g}", y="%{y:.3g}")
    lines = outcome.lines
    for kind, rows in lines.groupby("decision", sort=False):
        trace = scatter_type(len(lines))(
            x=rows["expected"],
            y=rows["result"],
            name=code_word(str(kind)),
            mode="markers",
            marker={"color": COLOURS[kind], "symbol": MARKERS[kind], "size": 8},
            customdata=rows["line"].map(plain),
            hovertemplate="%{customdata}<br>" + values + "<extra></extra>",
        )
        figure.add_trace(trace)
    ends = [lines["expected"].min(), lines["expected"].max()]
    dashes = {"color": GREY, "dash": "dash", "width": 1}
    figure.add_scatter(x=ends, y=ends, mode="lines", line=dashes, name=tr("as expected"), hoverinfo="skip")
    return figure
