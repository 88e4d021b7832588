"""A map of the sites whose coordinates a fetch sends. Plotly's own maps load their outlines from the network."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from gs_core.domain.language import reader
from gs_core.domain.messages import tr
from gs_core.features.common.style import BLUE, GREY, VERMILION, new_figure, plain
from gs_core.features.fetching.weather_outline import outline
from gs_core.features.fetching.weather_sites import Site

MARGIN_DEGREES = 6
MOST_LABELS = 30


def site_map(sites: Sequence[Site]) -> go.Figure:
    """Draw the sites among coasts and borders, on axes that are true to scale at the sites."""
    figure = new_figure(tr("Longitude"), tr("Latitude"), 400)
    for points, width in ((outline("coasts"), 1.1), (outline("borders"), 0.6)):
        # A line that crosses the date line would be drawn across the whole map.
        jumps = np.flatnonzero(np.abs(np.diff(points[:, 0])) > 180) + 1
        x, y = np.insert(points, jumps, np.nan, axis=0).astype(np.float32).T
        line = {"color": GREY, "width": width}
        figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    looks = ((False, tr("Site"), BLUE, "circle"), (True, tr("Looks wrong"), VERMILION, "x"))
    for is_doubtful, name, colour, symbol in looks:
        drawn = [site for site in sites if site.is_doubtful == is_doubtful]
        figure.add_scatter(
            x=[site.longitude for site in drawn],
            y=[site.latitude for site in drawn],
            text=[plain(", ".join(site.names)) for site in drawn],
            name=name,
            mode="markers+text" if is_doubtful or len(sites) <= MOST_LABELS else "markers",
            textposition="top center",
            marker={"color": colour, "symbol": symbol, "size": 10},
            hovertemplate="%{text}<br>"
            + ("%{y}; %{x}" if reader().decimal_mark == "," else "%{y}, %{x}")
            + "<extra></extra>",
        )
    latitudes = [site.latitude for site in sites]
    longitudes = [site.longitude for site in sites]
    stretch = 1 / np.cos(np.radians(min(60, abs(sum(latitudes)) / len(sites))))
    figure.update_xaxes(range=[min(longitudes) - MARGIN_DEGREES, max(longitudes) + MARGIN_DEGREES], showgrid=False)
    figure.update_yaxes(
        range=[min(latitudes) - MARGIN_DEGREES, max(latitudes) + MARGIN_DEGREES],
        showgrid=False,
        scaleanchor="x",
        scaleratio=stretch,
    )
    return figure
