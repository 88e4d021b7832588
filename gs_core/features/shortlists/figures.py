"""Figures for a shortlist."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.messages import phrase, tr
from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.style import BLUE, GREY, ORANGE, VERMILION, new_figure, plain, scatter_type
from gs_core.features.common.wording import worded_table
from gs_core.features.shortlists.result import VALUE, ShortlistResult

# Names the index where an axis is named by a trait's label. No trait has an empty label.
INDEX = ""
GROUP_MARKERS = {
    phrase("Not candidates"): {"color": GREY, "size": 4, "opacity": 0.3, "symbol": "x-thin-open"},
    phrase("Left out"): {"color": GREY, "size": 5, "opacity": 0.45},
    phrase("Checks and parents"): {"color": ORANGE, "size": 8, "symbol": "diamond"},
    phrase("Shortlist"): {"color": BLUE, "size": 8},
}
LIMIT_LINE = {"color": VERMILION, "dash": "dash", "width": 1.5}
OPTIMUM_LINE = {"color": BLUE, "dash": "dot", "width": 1.5}


def groups_of(shortlist: ShortlistResult) -> dict[str, pd.DataFrame]:
    """Split the entries into the traces of `trait_against_trait`, in the order in which they are drawn."""
    entries = shortlist.entries
    is_out = ~entries["selected"]
    is_under_test = entries["entry_type"] == CANDIDATE
    return {
        "Not candidates": entries[is_out & is_under_test & ~shortlist.is_candidate],
        "Left out": entries[is_out & shortlist.is_candidate],
        "Checks and parents": entries[is_out & ~is_under_test],
        "Shortlist": entries[~is_out],
    }


def trait_against_trait(shortlist: ShortlistResult, x: str, y: str, max_points: int | None = None) -> go.Figure:
    """Plot the entries on two axes, each a trait or `INDEX`, with limits dashed and optima dotted.

    With `max_points`, a random sample stands for any larger group.
    """
    across, up = (shortlist.summary.heading_of(axis) or tr("Index") for axis in (x, y))
    figure = new_figure(across, up, 460)
    scatter = go.Scatter if max_points else scatter_type(len(shortlist.entries))
    for group, rows in groups_of(shortlist).items():
        name = tr(group)
        if max_points and len(rows) > max_points:
            name = tr("{group} ({shown:,} of {total:,})", group=name, shown=max_points, total=len(rows))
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
    for level, line in _lines_on(x, shortlist):
        figure.add_shape(type="line", line=line, x0=level, x1=level, y0=0, y1=1, yref="paper")
    for level, line in _lines_on(y, shortlist):
        figure.add_shape(type="line", line=line, y0=level, y1=level, x0=0, x1=1, xref="paper")
    return figure.update_layout(showlegend=True)


def _column_of(axis: str) -> str:
    return "index" if axis == INDEX else VALUE + axis


def _lines_on(axis: str, shortlist: ShortlistResult) -> list[tuple[float, dict]]:
    """List the limits and the optimum of an axis, each with the style of its line."""
    bounds = shortlist.summary.bounds.get(axis)
    limits = (bounds.least, bounds.most) if bounds else ()
    lines = [(limit, LIMIT_LINE) for limit in limits if limit is not None]
    if axis in shortlist.optima:
        lines.append((shortlist.optima[axis], OPTIMUM_LINE))
    return lines


def expected_changes(shortlist: ShortlistResult) -> go.Figure:
    """Draw a bar for each trait's expected change, coloured by whether the list is better for it than the rest."""
    gains = shortlist.gains
    figure = new_figure(tr("Expected change, in standard deviations of the candidates"), "", 110 + 34 * len(gains))
    improves = (gains["change"] < 0) == gains["lower_is_better"]
    if "progress" in gains:
        improves = gains["progress"] >= 0
    titles = gains["trait"].map(shortlist.summary.spec.title_of).map(plain)
    has_weight = gains["trait"].isin(shortlist.summary.weighted)
    kinds = {
        tr("As wanted"): (BLUE, has_weight & improves),
        tr("The wrong way"): (VERMILION, has_weight & ~improves),
        tr("No weight"): (GREY, ~has_weight),
    }
    for name, (colour, members) in kinds.items():
        rows = gains[members]
        figure.add_bar(
            x=rows["in_sd"],
            y=titles[members],
            name=name,
            orientation="h",
            marker_color=colour,
            customdata=rows["change"],
            hovertemplate=tr("{change} in the trait's unit", change="%{customdata:+.4g}") + "<extra></extra>",
        )
    figure.update_yaxes(type="category", categoryorder="array", categoryarray=titles[::-1])
    return figure.update_xaxes(zeroline=True).update_layout(barmode="overlay", showlegend=True)


def predicted_against_realised(pairs: pd.DataFrame, trait: str) -> go.Figure:
    """Plot the retested entries' new values against their predictions, from the `pairs` of `realised_gains`.

    If the list was compared with both other candidates and checks, the other candidates are drawn.
    """
    pairs = pairs[pairs["trait"] == trait]
    pairs = pairs[pairs["against"] == pairs["against"].iloc[0]]
    figure = new_figure(tr("{trait}, as predicted", trait=trait), tr("{trait}, in the new records", trait=trait))
    values = tr("predicted {x}<br>observed {y}", x="%{x:.5g}", y="%{y:.5g}")
    for name, colour, rows in (
        (tr("Others"), GREY, pairs[~pairs["selected"]]),
        (tr("Shortlist"), BLUE, pairs[pairs["selected"]]),
    ):
        trace = scatter_type(len(pairs))(
            x=rows["predicted"],
            y=rows["observed"],
            name=name,
            mode="markers",
            marker_color=colour,
            customdata=rows["entry"].map(plain),
            hovertemplate="%{customdata}<br>" + values + "<extra></extra>",
        )
        figure.add_trace(trace)
    return figure
