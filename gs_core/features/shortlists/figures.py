"""Figures for a shortlist."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.phenotypes import CANDIDATE
from gs_core.features.common.outcome import Outcome
from gs_core.features.common.style import BLUE, GREY, ORANGE, VERMILION, new_figure, plain, scatter_type
from gs_core.features.shortlists.record import VALUE

INDEX = ""


def groups_of(entries: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The traces of `trait_against_trait`, in order."""
    out, is_candidate = ~entries["selected"], entries["entry_type"] == CANDIDATE
    return {
        "Left out": entries[out & is_candidate],
        "Checks and parents": entries[out & ~is_candidate],
        "Shortlist": entries[~out],
    }


def trait_against_trait(shortlist: Outcome, x: str, y: str, most: int | None = None) -> go.Figure:
    """An axis is a trait, or `INDEX`. With `most`, a random sample stands for a larger group."""
    figure, entries = new_figure(x or "Index", y or "Index", 460), shortlist.tables["entries"]
    marks = (
        {"color": GREY, "size": 5, "opacity": 0.45},
        {"color": ORANGE, "size": 8, "symbol": "diamond"},
        {"color": BLUE, "size": 8},
    )
    for (name, rows), mark in zip(groups_of(entries).items(), marks, strict=True):
        if most and len(rows) > most:
            name, rows = f"{name} ({most:,} of {len(rows):,})", rows.sample(most, random_state=0)
        trace = (go.Scatter if most else scatter_type(len(entries)))(
            x=rows[VALUE + x if x else "index"],
            y=rows[VALUE + y if y else "index"],
            name=name,
            mode="markers",
            marker=mark,
            customdata=[
                [plain(entry), plain(why)]
                for entry, why in zip(rows["entry"].tolist(), rows["reason"].tolist(), strict=True)
            ],
            hovertemplate="%{customdata[0]}<br>%{x:.5g}, %{y:.5g}<br>%{customdata[1]}<extra></extra>",
        )
        figure.add_trace(trace)
    for trait, axis, across in ((x, "x", "y"), (y, "y", "x")):
        limits = shortlist.summary["bounds"].get(trait, {})
        for at in (limits[side] for side in ("least", "most") if limits.get(side) is not None):
            place = {f"{axis}0": at, f"{axis}1": at, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
            figure.add_shape(type="line", line={"color": VERMILION, "dash": "dash", "width": 1.5}, **place)
    return figure.update_layout(showlegend=True)


def expected_changes(gains: pd.DataFrame, weighted: list[str]) -> go.Figure:
    figure = new_figure("Expected change, in standard deviations of the candidates", "", 110 + 34 * len(gains))
    right, aimed = (gains["change"] < 0) == gains["lower_is_better"], gains["trait"].isin(weighted)
    kinds = {
        "As wanted": (BLUE, aimed & right),
        "The wrong way": (VERMILION, aimed & ~right),
        "No weight": (GREY, ~aimed),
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
