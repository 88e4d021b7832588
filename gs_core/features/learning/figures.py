"""The figure of a lesson's finding."""

import plotly.graph_objects as go

from gs_core.domain.messages import tr
from gs_core.features.common.style import SYMBOLS, new_figure
from gs_core.features.learning.result import Finding


def finding_figure(finding: Finding, height: int = 360) -> go.Figure:
    """Draw each series of a finding as points, a line or bars."""
    figure = new_figure(tr(finding.x_title), tr(finding.y_title), height)
    for (name, rows), symbol in zip(finding.points.groupby("series", sort=False), SYMBOLS, strict=False):
        x = rows["x"].map(lambda place: tr(place) if isinstance(place, str) else place)
        trace = {"x": x, "y": rows["y"], "name": tr(name)}
        if finding.kind == "bars":
            figure.add_bar(**trace, texttemplate="%{y:.2f}")
        elif finding.kind == "points":
            figure.add_scatter(**trace, mode="markers", marker={"symbol": symbol, "size": 5})
        else:
            figure.add_scatter(**trace, mode="lines+markers", marker={"symbol": symbol, "size": 8})
    series_share_an_x = finding.points["x"].duplicated().any()
    figure.update_layout(barmode="group" if series_share_an_x else "overlay")
    return figure.update_yaxes(rangemode="tozero", hoverformat=".2f")
