"""Figures for a shortlist."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.style import BLUE, GREY, ORANGE, VERMILION, new_figure, plain, scatter_type
from gs_core.features.common.wording import worded_table
from gs_core.features.shortlists.result import VALUE, ShortlistResult

# Names the index where an axis is named by a trait's label. No trait has an empty label.
INDEX = ""
GROUP_MARKERS = {
    "Left out": {"color": GREY, "size": 5, "opacity": 0.45},
    "Checks and parents": {"color": ORANGE, "size": 8, "symbol": "diamond"},
    "Shortlist": {"color": BLUE, "size": 8},
}
LIMIT_LINE = {"color": VERMILION, "dash": "dash", "width": 1.5}


def groups_of(entries: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split the entries into the traces of `trait_against_trait`, in the order in which they are drawn."""
    is_selected = entries["selected"]
    is_candidate = entries["entry_type"] == CANDIDATE
    return {
        "Left out": entries[~is_selected & is_candidate],
        "Checks and parents": entries[~is_selected & ~is_candidate],
        "Shortlist": entries[is_selected],
    }


def trait_against_trait(shortlist: ShortlistResult, x: str, y: str, max_points: int | None = None) -> go.Figure:
    """Plot the entries on two axes, each a trait or `INDEX`, with the limits as dashed lines.

    With `max_points`, a random sample stands for any larger group.
    """
    figure = new_figure(x or "Index", y or "Index", 460)
    scatter = go.Scatter if max_points else scatter_type(len(shortlist.entries))
    for group, rows in groups_of(shortlist.entries).items():
        name = group
        if max_points and len(rows) > max_points:
            name = f"{group} ({max_points:,} of {len(rows):,})"
            rows = rows.sample(max_points, random_state=0)
        reasons = worded_table(rows[["reason"]], "page")["reason"]
        hover = zip(rows["entry"].tolist(), reasons.tolist(), strict=True)
        trace = scatter(
            x=rows[_column_of(x)],
            y=rows[_column_of(y)],
            name=name,
            mode="markers",
            marker=GROUP_MARKERS[group],
            customdata=[[plain(entry), plain(reason)] for entry, reason in hover],
            hovertemplate="%{customdata[0]}<br>%{x:.5g}, %{y:.5g}<br>%{customdata[1]}<extra></extra>",
        )
        figure.add_trace(trace)
    for limit in _limits_on(x, shortlist):
        figure.add_shape(type="line", line=LIMIT_LINE, x0=limit, x1=limit, y0=0, y1=1, yref="paper")
    for limit in _limits_on(y, shortlist):
        figure.add_shape(type="line", line=LIMIT_LINE, y0=limit, y1=limit, x0=0, x1=1, xref="paper")
    return figure.update_layout(showlegend=True)


def _column_of(axis: str) -> str:
    return "index" if axis == INDEX else VALUE + axis


def _limits_on(axis: str, shortlist: ShortlistResult) -> list[float]:
    bounds = shortlist.summary.bounds.get(axis)
    if bounds is None:
        return []
    return [limit for limit in (bounds.least, bounds.most) if limit is not None]


def expected_changes(gains: pd.DataFrame, weighted: Sequence[str]) -> go.Figure:
    """Draw a bar for each trait's expected change, coloured by whether it goes the way that was wanted."""
    figure = new_figure("Expected change, in standard deviations of the candidates", "", 110 + 34 * len(gains))
    improves = (gains["change"] < 0) == gains["lower_is_better"]
    has_weight = gains["trait"].isin(weighted)
    kinds = {
        "As wanted": (BLUE, has_weight & improves),
        "The wrong way": (VERMILION, has_weight & ~improves),
        "No weight": (GREY, ~has_weight),
    }
    for name, (colour, members) in kinds.items():
        rows = gains[members]
        figure.add_bar(
            x=rows["in_sd"],
            y=rows["trait"].map(plain),
            name=name,
            orientation="h",
            marker_color=colour,
            customdata=rows["change"],
            hovertemplate="%{customdata:+.4g} in the trait's unit<extra></extra>",
        )
    figure.update_yaxes(type="category", categoryorder="array", categoryarray=gains["trait"].map(plain)[::-1])
    return figure.update_xaxes(zeroline=True).update_layout(barmode="overlay", showlegend=True)


def predicted_against_realised(pairs: pd.DataFrame, trait: str) -> go.Figure:
    """Plot the retested entries' new values against their predictions, from the `pairs` of `realised_gains`.

    If the list was compared with both other candidates and checks, the other candidates are drawn.
    """
    pairs = pairs[pairs["trait"] == trait]
    pairs = pairs[pairs["against"] == pairs["against"].iloc[0]]
    figure = new_figure(f"{trait}, as predicted", f"{trait}, in the new records")
    for name, colour, rows in (
        ("Others", GREY, pairs[~pairs["selected"]]),
        ("Shortlist", BLUE, pairs[pairs["selected"]]),
    ):
        trace = scatter_type(len(pairs))(
            x=rows["predicted"],
            y=rows["observed"],
            name=name,
            mode="markers",
            marker_color=colour,
            customdata=rows["entry"].map(plain),
            hovertemplate="%{customdata}<br>predicted %{x:.5g}<br>observed %{y:.5g}<extra></extra>",
        )
        figure.add_trace(trace)
    return figure
