"""The plots of the funnel and of the parents' combining abilities."""

import pandas as pd
import plotly.graph_objects as go

from gs_core.domain.language import local_number
from gs_core.domain.messages import tr
from gs_core.features.common.style import BLUE, GREY, new_figure, plain
from gs_core.methods.mixed.intervals import NORMAL_REACH

MOST_PARENTS = 30


def funnel_bars(overall: pd.DataFrame) -> go.Figure:
    """Draw a bar for each step of `Funnel.overall`, with the number that reached it and their rate."""
    figure = new_figure(tr("Number that reached the step"), "", height=110 + 42 * len(overall))
    counts = zip(overall[tr("Reached")], overall[tr("Went on (%)")], strict=True)
    labels = [
        local_number(count, ",") + ("" if pd.isna(rate) else f" ({local_number(rate, 'g')}%)") for count, rate in counts
    ]
    steps = overall[tr("Step")].map(plain)
    figure.add_bar(
        x=overall[tr("Reached")],
        y=steps,
        orientation="h",
        text=labels,
        marker_color=BLUE,
        hoverinfo="skip",
        cliponaxis=False,
    )
    return figure.update_yaxes(type="category", autorange="reversed")


def best_parents(parents: pd.DataFrame, trait: str) -> go.Figure:
    """Plot the first parents of `Abilities.parent_table`, each with the 95% interval of its GCA."""
    best = parents.dropna(subset=tr("GCA")).head(MOST_PARENTS)
    figure = new_figure(tr("GCA for {trait}, with its 95% interval", trait=trait), "", height=130 + 20 * len(best))
    figure.add_scatter(
        x=best[tr("GCA")],
        y=best[tr("Parent")].map(plain),
        mode="markers",
        marker={"color": BLUE, "size": 8},
        error_x={"array": NORMAL_REACH * best[tr("SE")], "color": GREY, "thickness": 1, "width": 0},
        hovertemplate="%{y}: %{x:.3g}<extra></extra>",
    )
    return figure.update_yaxes(type="category", autorange="reversed", dtick=1)
